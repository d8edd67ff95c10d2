//! Ops and frames about messages to agents, and the timers that send some of them.

use macro_rules_attribute::apply;

use crate::SessionId;

#[apply(request!)]
#[derive(Default)]
pub struct MessageSend {
    pub agent: String,
    pub body: String,
    /// One of the agent's sessions.
    pub session: Option<SessionId>,
    /// A message's id: this one goes to the session that received that one.
    pub reply_to: Option<String>,
    /// A message whose key was seen before, even before a restart, is not sent.
    pub dedupe_key: Option<String>,
    /// Starts a session, instead of going on in the most recently active one.
    pub new_session: Option<bool>,
}

/// A message is on disk.
#[apply(wire!)]
pub struct MessageAccepted {
    /// Its id, which is also its `dedupe_key` in the session that receives it. A duplicate's names nothing.
    pub message: String,
    pub duplicate: bool,
}

/// A message has entered a session's queue. Every client receives it.
#[apply(wire!)]
pub struct MessageDelivered {
    /// The message's id.
    pub id: String,
    pub agent: String,
    pub from: String,
    pub session: SessionId,
}

/// How far a message has come.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum MessageStatus {
    Pending,
    Delivered,
    Undeliverable,
}

/// A message to an agent.
#[apply(wire!)]
pub struct MessageRow {
    pub id: String,
    pub agent: String,
    /// `user`, or `agent:`, `timer:`, `schedule:` or `question:` and an id.
    pub from: String,
    pub body: String,
    pub at: u64,
    pub status: MessageStatus,
    /// The session that received it.
    pub session: Option<SessionId>,
    /// Why it is undeliverable, or why it still waits.
    pub reason: Option<String>,
    pub settled_at: Option<u64>,
}

#[apply(request!)]
#[derive(Default)]
pub struct MessageList {
    pub agent: Option<String>,
    /// 50 by default, and at most 1000.
    pub limit: Option<usize>,
}

/// Newest first. A long body is cut to 16 KiB.
#[apply(wire!)]
pub struct Messages {
    pub messages: Vec<MessageRow>,
}

/// A reminder that an agent has set.
#[apply(wire!)]
pub struct Timer {
    pub timer: String,
    pub agent: String,
    /// The session that it wakes; `null` starts one.
    pub session: Option<SessionId>,
    pub fire_at: u64,
    pub body: String,
}

#[apply(request!)]
#[derive(Default)]
pub struct TimerList {
    pub agent: Option<String>,
}

/// The active timers, soonest first. Those of all agents are broadcast on every change.
#[apply(wire!)]
pub struct Timers {
    pub timers: Vec<Timer>,
}

#[apply(request!)]
pub struct TimerCancel {
    pub timer: String,
}

#[apply(wire!)]
pub struct TimerCancelled {
    pub timer: String,
}
