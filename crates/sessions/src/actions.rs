//! Deferred actions across all sessions: `actions.jsonl`. Its `decided` line is the moment of decision.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
};

use indexmap::IndexMap;
use jucode_config::Home;
use jucode_outbox::{Clients, Text};
use jucode_protocol::{Action, Actions, ClosedAction, Error, Result, SessionId};
use jucode_store::{Durability, Fold, StateLog, now_ms};
use serde::{Deserialize, Serialize};

use crate::shared::Hosting;

/// How long a closed action stays in the list.
const CLOSED_SHOWN_MS: u64 = 7 * 24 * 60 * 60 * 1000;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Line {
    Deferred {
        action: Box<Action>,
    },
    Decided {
        id: String,
        allow: bool,
        #[serde(default)]
        at: u64,
    },
    Closed {
        id: String,
        by: String,
        reason: Option<String>,
        at: u64,
    },
    Reopened {
        id: String,
        at: u64,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Default)]
struct Known {
    open: IndexMap<String, Action>,
    closed: IndexMap<String, ClosedAction>,
    decided: HashMap<String, bool>,
}

impl Fold for Known {
    type Record = Line;

    fn apply(&mut self, line: Line) {
        match line {
            Line::Deferred { action } => drop(self.open.insert(action.id.clone(), *action)),
            Line::Decided { id, allow, .. } => {
                self.open.shift_remove(&id);
                self.closed.shift_remove(&id);
                self.decided.insert(id, allow);
            }
            Line::Closed { id, by, reason, at } => {
                let Some(action) = self.open.shift_remove(&id) else { return };
                let closed_reason = reason.unwrap_or_default();
                self.closed.insert(id, ClosedAction { action, closed_by: by, closed_reason, closed_at: at });
            }
            Line::Reopened { id, .. } => {
                self.open.extend(self.closed.shift_remove_entry(&id).map(|(id, it)| (id, it.action)))
            }
            Line::Unknown => {}
        }
    }
}

impl Known {
    fn find_open(&self, id: &str) -> Result<&Action> {
        self.open.get(id).ok_or_else(|| self.refusal(id))
    }

    fn refusal(&self, id: &str) -> Error {
        match self.decided.get(id) {
            Some(true) => Error::conflict("that action was already allowed"),
            Some(false) => Error::conflict("that action was already declined"),
            None if self.closed.contains_key(id) => Error::conflict("that action is closed; `item_reopen` reopens it"),
            None if self.open.contains_key(id) => Error::conflict("that action is open"),
            None => Error::not_found("there is no such action"),
        }
    }

    fn list(&self) -> Actions {
        let mut actions: Vec<_> = self.open.values().cloned().collect();
        actions.sort_by_key(|action| action.created_at);
        let since = now_ms().saturating_sub(CLOSED_SHOWN_MS);
        let mut closed: Vec<_> = self.closed.values().rev().filter(|it| it.closed_at >= since).cloned().collect();
        closed.sort_by_key(|closed| Reverse(closed.closed_at));
        Actions { actions, closed }
    }
}

pub(crate) struct ActionLog {
    log: StateLog<Known>,
    clients: Clients,
}

impl ActionLog {
    pub(crate) fn open(hosting: Hosting, home: &Home, clients: Clients, warnings: &mut Vec<String>) -> Result<Self> {
        Ok(Self { log: hosting.log(home.daemon().join("actions.jsonl"), warnings)?, clients })
    }

    pub(crate) fn list(&self) -> Actions {
        self.log.state().list()
    }

    pub(crate) fn open_of(&self, session: &SessionId) -> Vec<Action> {
        self.log.state().open.values().filter(|action| action.session_id == *session).cloned().collect()
    }

    pub(crate) fn find_open(&self, id: &str) -> Result<Action> {
        self.log.state().find_open(id).cloned()
    }

    pub(crate) fn find_closed(&self, id: &str) -> Result<Action> {
        let known = self.log.state();
        known.closed.get(id).map(|closed| closed.action.clone()).ok_or_else(|| known.refusal(id))
    }

    /// Whether an action is open, closed or decided.
    pub(crate) fn knows(&self, id: &str) -> bool {
        let known = self.log.state();
        known.open.contains_key(id) || known.closed.contains_key(id) || known.decided.contains_key(id)
    }

    /// Whether an action was allowed, if it was decided.
    pub(crate) fn decision(&self, id: &str) -> Option<bool> {
        self.log.state().decided.get(id).copied()
    }

    pub(crate) async fn defer(&self, action: Action) -> Result<()> {
        self.update(|_| Ok(Line::Deferred { action: Box::new(action) })).await
    }

    pub(crate) async fn decide(&self, id: String, allow: bool) -> Result<()> {
        self.update(move |known| known.find_open(&id).map(|_| Line::Decided { id, allow, at: now_ms() })).await
    }

    pub(crate) async fn close(&self, id: String, reason: String) -> Result<()> {
        let (by, reason) = ("user".to_owned(), Some(reason));
        self.update(move |known| known.find_open(&id).map(|_| Line::Closed { id, by, reason, at: now_ms() })).await
    }

    pub(crate) async fn reopen(&self, id: String) -> Result<()> {
        self.update(move |known| match known.closed.contains_key(&id) {
            true => Ok(Line::Reopened { id, at: now_ms() }),
            false => Err(known.refusal(&id)),
        })
        .await
    }

    /// Erases a session's actions, whose arguments are part of its conversation.
    pub(crate) async fn erase(&self, session: &SessionId) -> Result<()> {
        let (owner, session, mut erased) = (session.clone(), session.clone(), HashSet::new());
        let unwanted = move |line| match line {
            Line::Deferred { action } if action.session_id == owner => {
                erased.insert(action.id);
                true
            }
            Line::Decided { id, .. } | Line::Closed { id, .. } | Line::Reopened { id, .. } => erased.contains(&id),
            Line::Deferred { .. } | Line::Unknown => false,
        };
        let forget = move |known: &mut Known| {
            known.open.retain(|_, action| action.session_id != session);
            known.closed.retain(|_, closed| closed.action.session_id != session);
        };
        if self.log.erase(unwanted, forget).await? {
            self.broadcast();
        }
        Ok(())
    }

    async fn update(&self, decide: impl FnOnce(&Known) -> Result<Line> + Send + 'static) -> Result<()> {
        self.log.update(Durability::Synced, |known| decide(known).map(Some)).await?;
        self.broadcast();
        Ok(())
    }

    fn broadcast(&self) {
        let known = self.log.state();
        self.clients.broadcast_to(|_| true, || Text::of(&known.list()));
    }
}

/// The same for calls with the same tool, arguments and directory.
pub(crate) fn digest(name: &str, arguments: &str, cwd: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, format!("{name}\0{arguments}\0{cwd}\0").as_bytes());
    hex::encode(&digest.as_ref()[..12])
}
