//! What the crates above hear of a session's life.

use jucode_engine::{AgentRef, Origin};
use jucode_protocol::{Outcome, SessionId, Spending};

/// Something that a session has done. It is told once, after it is recorded; a crash in between loses only the telling.
#[derive(Debug, Clone, PartialEq)]
pub struct News {
    /// Which session.
    pub session: SessionId,
    /// The agent whose session it is.
    pub agent: Option<AgentRef>,
    /// Who wrote the latest message that its model has read.
    pub origin: Option<Origin>,
    /// Its title, if it has one yet.
    pub title: Option<String>,
    /// Whether a client is watching it.
    pub watched: bool,
    /// What happened.
    pub what: Happening,
}

/// What a session has done.
#[derive(Debug, Clone, PartialEq)]
pub enum Happening {
    /// It is at work. Told again at each turn's start, before the engine hears of the turn.
    Works,
    /// It has stopped working, for whatever reason. One follows every run of `Works`.
    Rests,
    /// The model has answered a request. This is what the running turn has used so far.
    Spent(Spending),
    /// A card or a deferred action waits for a person. Told again when the last watcher leaves a card open.
    Waits { summary: String },
    /// A turn is over, perhaps since a crash cut it off.
    TurnEnded {
        outcome: Outcome,
        /// The start of its last reply, or else why it failed.
        summary: String,
        /// Whether messages are queued behind it.
        more: bool,
        /// Whether a deferred action still waits for a person.
        undecided: bool,
    },
    /// A crash left the outcome of a call unknown, and messages wait until a person has checked it.
    Blocked { summary: String },
}
