//! The reminders that agents set, and `timers.jsonl`.

use std::collections::HashMap;

use jucode_engine::Chain;
use jucode_protocol::{Error, Result, SessionId, Timer, Timers, limits::check_text};
use jucode_store::{Fold, now_ms};
use serde::{Deserialize, Serialize};

use crate::{desk::Desk, message::Message};

/// Timers of one agent that are active, or have fired and still wait. One more is refused.
const TIMERS_AN_AGENT: usize = 100;
const BODY_BYTES: usize = 16 << 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reminder {
    pub(crate) id: String,
    pub(crate) agent: String,
    pub(crate) session: Option<SessionId>,
    pub(crate) fire_at: u64,
    pub(crate) body: String,
    #[serde(default)]
    pub(crate) at: u64,
    /// Waiting a moment does not start a chain afresh.
    pub(crate) chain: Option<Chain>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Line {
    Set(Reminder),
    Done {
        id: String,
        #[serde(default)]
        reason: String,
        #[serde(default)]
        at: u64,
    },
    #[serde(other)]
    Unknown,
}

/// The active timers, by id.
#[derive(Default)]
pub(crate) struct Active(HashMap<String, Reminder>);

impl Fold for Active {
    type Record = Line;

    fn apply(&mut self, line: Line) {
        match line {
            Line::Set(timer) => drop(self.0.insert(timer.id.clone(), timer)),
            Line::Done { id, .. } => drop(self.0.remove(&id)),
            Line::Unknown => {}
        }
    }
}

impl Active {
    /// Soonest first.
    fn chosen(&self, wanted: impl Fn(&Reminder) -> bool) -> Vec<Reminder> {
        let mut timers: Vec<_> = self.0.values().filter(|timer| wanted(timer)).cloned().collect();
        timers.sort_by(|one, other| (one.fire_at, &one.id).cmp(&(other.fire_at, &other.id)));
        timers
    }

    pub(crate) fn list(&self, agent: Option<&str>) -> Timers {
        let row =
            |Reminder { id, agent, session, fire_at, body, .. }| Timer { timer: id, agent, session, fire_at, body };
        Timers {
            timers: self.chosen(|timer| agent.is_none_or(|agent| agent == timer.agent)).into_iter().map(row).collect(),
        }
    }

    pub(crate) fn next_due(&self) -> Option<u64> {
        self.0.values().map(|timer| timer.fire_at).min()
    }
}

fn done(id: &str, reason: &str) -> Line {
    Line::Done { id: id.to_owned(), reason: reason.to_owned(), at: now_ms() }
}

impl Desk {
    pub(crate) fn set_timer(&mut self, timer: Reminder) -> Result<()> {
        check_text("body", &timer.body, BODY_BYTES)?;
        let fired =
            self.mail.pending().filter(|it| it.message.to == timer.agent && it.message.from.starts_with("timer:"));
        if fired.count() + self.timers.0.values().filter(|other| other.agent == timer.agent).count() >= TIMERS_AN_AGENT
        {
            return Err(Error::rate_limited(format!("an agent has at most {TIMERS_AN_AGENT} timers")));
        }
        self.changed.timers = true;
        self.timers.commit(Line::Set(timer))
    }

    /// With `agent`, only one of that agent's.
    pub(crate) fn cancel_timer(&mut self, id: &str, agent: Option<&str>) -> Result<()> {
        if self.timers.0.get(id).is_none_or(|timer| agent.is_some_and(|agent| agent != timer.agent)) {
            return Err(Error::not_found("no such timer is active: it has fired, was cancelled, or never was"));
        }
        self.changed.timers = true;
        self.timers.commit(done(id, "cancelled"))
    }

    pub(crate) fn cancel_timers_of(&mut self, agent: &str) -> Result<()> {
        self.timers.chosen(|timer| timer.agent == agent).iter().try_for_each(|timer| self.cancel_timer(&timer.id, None))
    }

    /// The message first: if a crash follows, its key keeps it from being sent again.
    pub(crate) fn fire_due_timers(&mut self, now: u64) -> Result<()> {
        for Reminder { id, agent, session, body, chain, .. } in self.timers.chosen(|timer| timer.fire_at <= now) {
            self.mail.post(Message { session, chain, ..Message::only_one_from(format!("timer:{id}"), agent, body) })?;
            self.timers.note(done(&id, "fired"));
            self.changed.timers = true;
        }
        Ok(())
    }

    /// Ends the timers that a crash left active after their message was recorded.
    pub(crate) fn settle_fired_timers(&mut self) {
        let has_fired = |timer: &Reminder| {
            let from = format!("timer:{}", timer.id);
            self.mail.has_seen(&from, &from)
        };
        for timer in self.timers.chosen(has_fired) {
            self.timers.note(done(&timer.id, "fired"));
        }
    }
}
