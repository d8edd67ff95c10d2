//! Watching a session and reading its conversation.

use macro_rules_attribute::apply;

use crate::{PlanStatus, SessionId, SessionState};

#[apply(request!)]
pub struct Watch {
    pub session: SessionId,
    /// Resumes after the event with this `seq`.
    pub after: Option<u64>,
    /// The epoch in which `after` was seen.
    pub epoch: Option<String>,
    /// Limits a snapshot to the last so many items, and to 64 KiB.
    pub tail: Option<usize>,
}

#[apply(request!)]
pub struct Unwatch {
    pub session: SessionId,
}

#[apply(wire!)]
pub struct Watching {
    pub session: SessionId,
    pub watching: bool,
    pub epoch: String,
    /// The last event that the snapshot or replay covers.
    pub seq: u64,
    /// Absent if there is no such session; nothing follows then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<SessionState>,
    /// The turn that is running.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub execution_id: Option<String>,
    /// Why the last turn failed, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// The events that the client missed follow.
#[apply(wire!)]
pub struct ReplayBegin {
    pub session: SessionId,
}

/// Live events follow.
#[apply(wire!)]
pub struct ReplayEnd {
    pub session: SessionId,
}

/// The cursor can't be placed, so a snapshot follows.
#[apply(wire!)]
pub struct Gap {
    pub session: SessionId,
}

/// One entry of a conversation.
#[apply(wire!)]
pub struct Item {
    #[serde(flatten)]
    pub entry: Entry,
    /// Set if there is more of it: `output_read` gives the whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_id: Option<String>,
}

/// What an item holds. A client skips roles that it does not know.
#[apply(wire!)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Entry {
    User {
        content: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<String>,
        execution_id: String,
    },
    Reasoning {
        content: String,
    },
    Assistant {
        content: String,
        /// The reply stopped before its end.
        #[serde(default, skip_serializing_if = "crate::is_false")]
        cut_off: bool,
        /// The engine's id for it, which `resume_at` takes.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        uuid: Option<String>,
    },
    Tool {
        call_id: String,
        name: String,
        /// What the call acted on, where that is known.
        summary: String,
        output: String,
        is_error: bool,
    },
    Branch {
        label: String,
    },
    /// The model's context was shortened here. `summary` says by how much.
    Compaction {
        summary: String,
    },
    /// A plan that was proposed, with the status that it has now.
    Plan {
        id: String,
        title: String,
        content: String,
        status: PlanStatus,
    },
    /// Why a turn paused for a person.
    Notice {
        content: String,
    },
}

#[apply(request!)]
pub struct TranscriptPage {
    pub session: SessionId,
    /// The `before` of the page that follows this one; the newest page without it.
    pub before: Option<String>,
    /// 100 items by default.
    pub limit: Option<usize>,
}

/// Items in the order in which they happened.
#[apply(wire!)]
pub struct Page {
    pub session: SessionId,
    pub items: Vec<Item>,
    /// The cursor of the items before these; `null` at the start of the conversation.
    pub before: Option<String>,
}

#[apply(request!)]
pub struct OutputRead {
    pub session: SessionId,
    pub output_id: String,
    /// In bytes; 0 by default.
    pub offset: Option<u64>,
}

/// A part of an item's whole text.
#[apply(wire!)]
pub struct Output {
    pub session: SessionId,
    pub output_id: String,
    pub offset: u64,
    pub text: String,
    /// Where the next part starts; `null` at the end.
    pub next_offset: Option<u64>,
    /// The whole text's size in bytes.
    pub size: u64,
}
