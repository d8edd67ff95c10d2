//! Ops and frames about dispatches: batches of requests that a reserved agent splits into tasks.

use macro_rules_attribute::apply;

use crate::{ApprovalMode, SessionId};

#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum DispatchStatus {
    Planning,
    /// Its plan waits for the user.
    Awaiting,
    Running,
    Done,
    Cancelled,
    /// The dispatcher's turn failed.
    Failed,
}

#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    Planned,
    Sent,
    Running,
    /// An approval in its session waits for the user.
    Waiting,
    Done,
    Failed,
}

/// One piece of a dispatch, for one session.
#[apply(wire!)]
pub struct DispatchTask {
    pub id: u32,
    pub title: String,
    /// The project's directory.
    pub project: String,
    pub session: Option<SessionId>,
    pub engine: Option<String>,
    pub status: TaskStatus,
    /// The end of its session's last reply.
    #[serde(default)]
    pub reply: String,
}

#[apply(wire!)]
pub struct Dispatch {
    /// The dispatcher's session.
    pub id: SessionId,
    pub text: String,
    pub plan: bool,
    /// Every task runs in it.
    pub mode: ApprovalMode,
    pub status: DispatchStatus,
    pub tasks: Vec<DispatchTask>,
    #[serde(default)]
    pub summary: String,
    /// The requirement to which its tasks' sessions are linked.
    pub requirement: Option<String>,
    pub created_at: u64,
    pub updated_at: u64,
}

#[apply(request!)]
pub struct DispatchList {}

/// The latest 50, newest first. Also sent on connect, and broadcast on every change.
#[apply(wire!)]
pub struct Dispatches {
    pub dispatches: Vec<Dispatch>,
}

#[apply(request!)]
#[derive(Default)]
pub struct DispatchSend {
    pub text: String,
    /// If so, no task starts before `dispatch_confirm`.
    pub plan: Option<bool>,
    /// `manual`, `auto-edit`, `auto` (the default) or `full-access`.
    pub approval_mode: Option<ApprovalMode>,
    pub requirement: Option<String>,
}

#[apply(wire!)]
pub struct DispatchStarted {
    pub dispatch: Dispatch,
}

#[apply(request!)]
pub struct DispatchConfirm {
    pub dispatch: SessionId,
    pub approve: bool,
    /// For the dispatcher.
    pub note: Option<String>,
}

#[apply(wire!)]
pub struct DispatchConfirmed {
    pub dispatch: SessionId,
}

#[apply(request!)]
pub struct DispatchCancel {
    pub dispatch: SessionId,
}

#[apply(wire!)]
pub struct DispatchCancelled {
    pub dispatch: SessionId,
}
