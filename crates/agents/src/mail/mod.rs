//! `messages.jsonl`. Of all its history only a hash of each dedupe key is held in memory; the rest is read when asked for.

mod history;
mod start;

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    path::PathBuf,
    sync::Arc,
};

use indexmap::IndexMap;
use jucode_protocol::{
    Error, Result, SessionId,
    limits::{self, check_size, check_text},
};
use jucode_store::{Durability, Log, now_ms};
use serde::{Deserialize, Serialize};

use crate::message::{Message, Sender};

/// Messages that may wait for one agent, from the user and from other agents each. One more is refused.
const WAITING_MESSAGES: usize = 200;
const HOUR_MS: u64 = 3_600_000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Line {
    Message(Arc<Message>),
    /// Written before the session hears of it, so that a crash can't send it to a second one.
    Routed {
        id: String,
        session: SessionId,
        at: u64,
    },
    Delivered {
        id: String,
        session: SessionId,
        #[serde(default)]
        at: u64,
        /// The agent, if this counts among its wake-ups.
        #[serde(skip_serializing_if = "Option::is_none")]
        woke: Option<String>,
    },
    Undeliverable {
        id: String,
        #[serde(default)]
        reason: String,
        #[serde(default)]
        at: u64,
    },
    #[serde(other)]
    Unknown,
}

pub(crate) struct Mail {
    path: PathBuf,
    log: Log,
    keys: HashSet<u64>,
    pending: IndexMap<String, Pending>,
    /// When each agent was woken lately.
    wakeups: HashMap<String, Vec<u64>>,
    /// Deliveries that the disk refused, which go out with the next. It takes no new message meanwhile, so they are few.
    unwritten: Vec<Line>,
}

pub(crate) struct Pending {
    pub(crate) message: Arc<Message>,
    /// The session that may have it already.
    pub(crate) routed: Option<SessionId>,
    /// The sessions that received and wrote the message which it replies to, once they have been looked up.
    pub(crate) thread: Option<Vec<SessionId>>,
    /// Why it waits.
    pub(crate) reason: Option<String>,
    /// That reason is a brake.
    pub(crate) braked: bool,
}

impl Pending {
    fn new(message: Arc<Message>, routed: Option<SessionId>) -> Self {
        Self { message, routed, thread: None, reason: None, braked: false }
    }
}

impl Mail {
    /// Oldest first.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &Pending> {
        self.pending.values()
    }

    pub(crate) fn find(&mut self, id: &str) -> Option<&mut Pending> {
        self.pending.get_mut(id)
    }

    /// Keys are kept apart by sender, so that no client's key can pass for a timer's.
    pub(crate) fn has_seen(&self, from: &str, dedupe_key: &str) -> bool {
        self.keys.contains(&hash((hash(from), hash(dedupe_key))))
    }

    /// Records a message. Returns false, and records nothing, if its key was seen before.
    pub(crate) fn post(&mut self, message: Message) -> Result<bool> {
        if message.dedupe_key.as_ref().is_some_and(|key| self.has_seen(&message.from, key)) {
            return Ok(false);
        }
        self.check(&message)?;
        let message = Arc::new(message);
        self.log.append(&Line::Message(message.clone()), Durability::Synced)?;
        self.keys.extend(message.dedupe_key.as_ref().map(|key| hash((hash(&message.from), hash(key)))));
        self.pending.insert(message.id.clone(), Pending::new(message, None));
        Ok(true)
    }

    /// Timers, questions and schedules have limits of their own.
    fn check(&self, message: &Message) -> Result<()> {
        if !matches!(message.sender(), Sender::User | Sender::Agent(_)) {
            return Ok(());
        }
        check_text("body", &message.body, limits::MESSAGE_BYTES)?;
        check_size("dedupe_key", message.dedupe_key.as_deref().unwrap_or_default(), limits::LABEL_BYTES)?;
        check_size("reply_to", message.reply_to.as_deref().unwrap_or_default(), limits::LABEL_BYTES)?;
        let is_alike =
            |other: &Message| other.to == message.to && other.is_wanted_by_person() == message.is_wanted_by_person();
        match self.pending().filter(|other| is_alike(&other.message)).count() < WAITING_MESSAGES {
            true => Ok(()),
            false => Err(Error::rate_limited(format!("at most {WAITING_MESSAGES} messages may wait for an agent"))),
        }
    }

    pub(crate) fn route(&mut self, id: &str, session: SessionId) -> Result<()> {
        let pending = self.pending.get_mut(id).ok_or_else(|| Error::not_found("the message no longer waits"))?;
        if pending.routed.as_ref() != Some(&session) {
            let line = Line::Routed { id: id.to_owned(), session: session.clone(), at: now_ms() };
            self.log.append(&line, Durability::Synced)?;
            pending.routed = Some(session);
        }
        Ok(())
    }

    /// If this write is lost, the next start finds the message in the session that it was routed to.
    pub(crate) fn delivered(&mut self, message: &Message, session: SessionId) {
        let (at, woke) = (now_ms(), (!message.is_wanted_by_person()).then(|| message.to.clone()));
        woke.iter().for_each(|agent| self.wakeups.entry(agent.clone()).or_default().push(at));
        self.pending.shift_remove(&message.id);
        self.unwritten.push(Line::Delivered { id: message.id.clone(), session, at, woke });
        let write = |line: &Line| self.log.append(line, Durability::Written).inspect_err(|it| tracing::warn!("{it}"));
        let written = self.unwritten.iter().map(write).take_while(|written| written.is_ok()).count();
        self.unwritten.drain(..written);
    }

    pub(crate) fn give_up(&mut self, id: &str, reason: &str) -> Result<()> {
        let line = Line::Undeliverable { id: id.to_owned(), reason: reason.to_owned(), at: now_ms() };
        self.log.append(&line, Durability::Synced)?;
        self.pending.shift_remove(id);
        Ok(())
    }

    /// How often an agent was woken in the last hour. A clock that was set back holds nobody for longer.
    pub(crate) fn wakeups(&mut self, agent: &str, now: u64) -> usize {
        self.wakeups.get_mut(agent).map_or(0, |times| {
            times.iter_mut().for_each(|at| *at = now.min(*at));
            times.retain(|at| at + HOUR_MS > now);
            times.len()
        })
    }

    pub(crate) fn forget_wakeups(&mut self, agent: &str) {
        self.wakeups.remove(agent);
    }

    /// The session that received a message, and the one that wrote it.
    pub(crate) fn thread_of(&self, wanted: &str) -> Result<Vec<SessionId>> {
        let mut sessions = Vec::new();
        self.log.read_back(|line| {
            match line {
                Line::Delivered { id, session, .. } if id == wanted => sessions.push(session),
                Line::Message(message) if message.id == wanted => {
                    sessions.extend(message.from_session.clone());
                    return false;
                }
                _ => {}
            }
            true
        })?;
        Ok(sessions)
    }
}

/// Among a million keys, the chance that any two share a hash is one in 37 million.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
