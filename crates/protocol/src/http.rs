//! What only the routes of `/api/v1` send.

use macro_rules_attribute::apply;

use crate::{Admission, ErrorCode, Frame, SessionRow, SessionState};

/// The body of every failure.
#[apply(wire!)]
pub struct HttpError {
    /// For people.
    pub error: String,
    pub code: ErrorCode,
    /// Finds this failure in the daemon's log.
    pub request_id: String,
}

/// Sessions, newest first.
#[apply(wire!)]
pub struct SessionPage {
    pub sessions: Vec<SessionRow>,
    /// The `cursor` of the next page; `null` on the last.
    pub next_cursor: Option<String>,
    pub has_more: bool,
}

/// An `admission`, with what came of the message.
#[apply(wire!)]
pub struct MessageResult {
    #[serde(flatten)]
    pub admission: Admission,
    pub dedupe_key: String,
    /// In the answer to a message: whether its key was seen before, so that nothing ran again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duplicate: Option<bool>,
    /// Until the turn has ended: what the session is doing, which may be why the message waits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session_state: Option<SessionState>,
    #[serde(flatten)]
    pub turn: TurnResult,
}

impl Frame for MessageResult {
    const TYPE: &'static str = Admission::TYPE;
}

/// What a turn that has ended left behind.
#[apply(wire!)]
#[derive(Default)]
pub struct TurnResult {
    /// The last that the model said in the turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// Why the turn failed or paused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The actions that the turn deferred, for `decide_action`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<String>,
}
