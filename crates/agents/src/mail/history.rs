//! Reads settled messages back from the log.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use jucode_protocol::{MessageRow, MessageStatus, Result, SessionId, limits, text};
use jucode_store::Log;

use super::{Line, Mail};
use crate::message::Message;

impl Mail {
    /// A way to list the messages that does not keep the router waiting.
    pub(crate) fn history(&self) -> History {
        let reasons = self.pending().filter_map(|it| Some((it.message.id.clone(), it.reason.clone()?))).collect();
        History { log: Log::new(self.path.clone()), reasons, unwritten: self.unwritten.clone() }
    }
}

pub(crate) struct History {
    log: Log,
    reasons: HashMap<String, String>,
    unwritten: Vec<Line>,
}

impl History {
    /// The session of each message from this sender that was delivered, oldest first.
    pub(crate) fn sessions_reached_by(self, sender: &str) -> Result<Vec<SessionId>> {
        let (mut unsettled, mut sessions) = (HashSet::new(), Vec::new());
        self.log.read(|line| match line {
            Ok(Line::Message(message)) if message.from == sender => drop(unsettled.insert(message.id.clone())),
            Ok(Line::Delivered { id, session, .. }) if unsettled.remove(&id) => sessions.push(session),
            _ => {}
        })?;
        Ok(sessions)
    }

    /// Newest first.
    pub(crate) fn list(mut self, agent: Option<&str>, limit: usize) -> Result<Vec<MessageRow>> {
        let (mut rows, mut settled) = (Vec::new(), HashMap::new());
        let mut take = |line| {
            match line {
                Line::Delivered { id, session, at, .. } => {
                    settled.insert(id, (MessageStatus::Delivered, Some(session), None, Some(at)));
                }
                Line::Undeliverable { id, reason, at } => {
                    settled.entry(id).or_insert((MessageStatus::Undeliverable, None, Some(reason), Some(at)));
                }
                Line::Message(message) => {
                    let Message { id, to, from, body, at, .. } = Arc::unwrap_or_clone(message);
                    let waiting = || (MessageStatus::Pending, None, self.reasons.remove(&id), None);
                    let (status, session, reason, settled_at) = settled.remove(&id).unwrap_or_else(waiting);
                    if agent.is_none_or(|agent| agent == to) && rows.len() < limit {
                        let body = text::head(&body, limits::ITEM_BYTES).to_owned();
                        rows.push(MessageRow { id, agent: to, from, body, at, status, session, reason, settled_at });
                    }
                }
                Line::Routed { .. } | Line::Unknown => {}
            }
            rows.len() < limit
        };
        self.unwritten.into_iter().for_each(|line| _ = take(line));
        self.log.read_back(take)?;
        Ok(rows)
    }
}
