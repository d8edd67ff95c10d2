//! Deferred actions: tool calls that needed approval while nobody watched.

use macro_rules_attribute::apply;

use crate::{Decision, SessionId};

/// A tool call that waits for a person's decision.
#[apply(wire!)]
pub struct Action {
    pub id: String,
    pub session_id: SessionId,
    pub cwd: String,
    pub call_id: String,
    pub name: String,
    /// The call's arguments, as JSON text.
    pub arguments: String,
    pub summary: String,
    pub subagent_id: Option<String>,
    /// The same for calls with the same tool, arguments and directory.
    pub digest: String,
    pub created_at: u64,
}

/// An action that was put aside without a decision.
#[apply(wire!)]
pub struct ClosedAction {
    #[serde(flatten)]
    pub action: Action,
    /// `user`, `agent:<id>` or `superseded`.
    pub closed_by: String,
    pub closed_reason: String,
    pub closed_at: u64,
}

#[apply(request!)]
pub struct ActionsList {}

/// The open actions, oldest first, and those closed in the last 7 days, newest first.
#[apply(wire!)]
pub struct Actions {
    pub actions: Vec<Action>,
    pub closed: Vec<ClosedAction>,
}

#[apply(request!)]
pub struct DecideAction {
    pub session: SessionId,
    pub action: String,
    pub decision: Decision,
}

/// What `item_close` and `item_reopen` act on.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Question,
    Action,
}

#[apply(request!)]
pub struct ItemClose {
    pub kind: ItemKind,
    pub item: String,
    pub reason: Option<String>,
}

#[apply(wire!)]
pub struct ItemClosed {
    pub item: String,
}

#[apply(request!)]
pub struct ItemReopen {
    pub kind: ItemKind,
    pub item: String,
}

#[apply(wire!)]
pub struct ItemReopened {
    pub item: String,
}
