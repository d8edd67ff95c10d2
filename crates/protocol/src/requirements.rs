//! Ops and frames about requirements: what the user means to get done, and the gate before the work.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use crate::{SessionId, nullable};

/// Where the user has put a requirement.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "snake_case")]
pub enum RequirementState {
    #[default]
    Idea,
    Open,
    Done,
    Parked,
    /// An agent has noted it, and the user has not accepted it yet.
    Proposed,
}

/// A requirement's state, or what it waits for.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum RequirementStatus {
    Idea,
    /// Open, with no session.
    Open,
    Done,
    Parked,
    Proposed,
    /// An agent proposes to close it.
    Proposal,
    /// One of its sessions waits for an approval.
    Approval,
    /// The user is to confirm the gate's step.
    Confirm,
    /// The latest session's turn failed.
    Failed,
    Running,
    /// The work is done, or the agent asks something.
    Review,
}

/// Where a requirement was noted.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "snake_case")]
pub enum RequirementSource {
    #[default]
    Desktop,
    Phone,
    Session,
    Agent,
}

/// What one of a requirement's sessions is doing.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum WorkState {
    Running,
    Waiting,
    Failed,
    Idle,
}

/// How far the work has come. The title model rewrites it after each turn.
#[apply(wire!)]
#[derive(Default)]
#[serde(default)]
pub struct Progress {
    pub goal: String,
    pub decided: Vec<String>,
    pub done: Vec<String>,
    pub doing: Vec<String>,
    pub blocked: Vec<String>,
    pub next: Vec<String>,
    pub files: Vec<String>,
    pub note: String,
}

/// A step on the way to the work.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum GateStage {
    Understand,
    Plan,
    /// Only in `requirement_confirmed`: the gate is gone.
    Go,
}

/// The mode to work in, as a client or an engine names it.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "kebab-case")]
pub enum WorkMode {
    Ask,
    Plan,
    #[default]
    Auto,
    Edits,
    All,
    Manual,
    ReadOnly,
    AutoEdit,
    FullAuto,
    FullAccess,
}

/// The language of what the daemon writes to a session.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "snake_case")]
pub enum Lang {
    #[default]
    Zh,
    En,
}

/// Holds one session read-only until the user has confirmed each step.
#[apply(wire!)]
pub struct Gate {
    pub session: SessionId,
    pub stage: GateStage,
    /// Whether a plan follows the understanding.
    #[serde(default)]
    pub plan: bool,
    #[serde(default)]
    pub mode: WorkMode,
    /// Whether a turn has answered this step.
    #[serde(default)]
    pub answered: bool,
}

#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum ProposalKind {
    Create,
    Close,
}

/// What an agent asks the user to decide.
#[apply(wire!)]
pub struct Proposal {
    pub kind: ProposalKind,
    /// For `close`: `done` or `parked`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<RequirementState>,
    pub agent: String,
    pub session: SessionId,
    #[serde(default)]
    pub reason: String,
    pub at: u64,
}

/// A requirement as it is stored.
#[apply(wire!)]
pub struct Requirement {
    /// `R-1`, `R-2` … never used twice.
    pub id: String,
    pub text: String,
    #[serde(default)]
    pub title: String,
    /// Whether the title model wrote the title.
    #[serde(default)]
    pub title_auto: bool,
    #[serde(default)]
    pub images: Vec<String>,
    /// A project's id.
    pub project: Option<String>,
    #[serde(default)]
    pub state: RequirementState,
    /// The latest is the last.
    #[serde(default)]
    pub sessions: Vec<SessionId>,
    pub progress: Option<Progress>,
    pub progress_at: Option<u64>,
    #[serde(default)]
    pub source: RequirementSource,
    pub source_session: Option<SessionId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Proposal>,
    #[serde(default)]
    pub created_at: u64,
    #[serde(default)]
    pub updated_at: u64,
}

/// One requirement in the list.
#[apply(wire!)]
pub struct RequirementRow {
    #[serde(flatten)]
    pub requirement: Requirement,
    pub status: RequirementStatus,
    /// By session id.
    pub session_states: BTreeMap<String, WorkState>,
    /// The end of the latest reply, with `review`, `confirm` and `failed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_reply: Option<String>,
}

#[apply(request!)]
pub struct RequirementList {}

/// Newest first. Also sent on connect, and broadcast on every change.
#[apply(wire!)]
pub struct Requirements {
    pub requirements: Vec<RequirementRow>,
}

#[apply(request!)]
#[derive(Default)]
pub struct RequirementCreate {
    pub text: String,
    /// A project's id, or `null` for none. Left out, it is the project whose main directory is `session`'s.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub project: Option<Option<String>>,
    /// Up to 4 paths that `upload` gave.
    pub images: Option<Vec<String>>,
    /// By default `session` if there is one, else `phone` from a paired device, else `desktop`.
    pub source: Option<RequirementSource>,
    /// The session in which it was noted.
    pub session: Option<SessionId>,
}

#[apply(wire!)]
pub struct RequirementCreated {
    pub requirement: Requirement,
}

#[apply(request!)]
#[derive(Default)]
pub struct RequirementUpdate {
    pub requirement: String,
    pub text: Option<String>,
    /// `null` leaves it unassigned.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub project: Option<Option<String>>,
    /// Any but `open` ends its gate.
    pub state: Option<RequirementState>,
}

#[apply(wire!)]
pub struct RequirementSaved {
    pub requirement: Requirement,
}

#[apply(request!)]
pub struct RequirementDelete {
    pub requirement: String,
}

#[apply(wire!)]
pub struct RequirementDeleted {
    pub requirement: String,
}

#[apply(request!)]
pub struct RequirementLink {
    pub requirement: String,
    pub session: SessionId,
}

#[apply(wire!)]
pub struct RequirementLinked {
    pub requirement: String,
    pub session: SessionId,
}

#[apply(request!)]
pub struct RequirementUnlink {
    pub requirement: String,
    pub session: SessionId,
}

#[apply(wire!)]
pub struct RequirementUnlinked {
    pub requirement: String,
    pub session: SessionId,
}

#[apply(request!)]
pub struct RequirementImageGet {
    pub requirement: String,
    /// From 0, which is the default.
    pub index: Option<usize>,
}

#[apply(wire!)]
pub struct RequirementImage {
    pub requirement: String,
    pub index: usize,
    /// A data URL.
    pub data: String,
}

#[apply(request!)]
pub struct RequirementBegin {
    pub requirement: String,
    pub session: SessionId,
    /// Whether a plan follows the understanding. False by default.
    pub plan: Option<bool>,
    /// `auto` by default.
    pub mode: Option<WorkMode>,
    /// The user's added words.
    pub text: Option<String>,
    /// `zh` by default.
    pub lang: Option<Lang>,
}

#[apply(wire!)]
pub struct RequirementBegun {
    pub requirement: String,
    pub session: SessionId,
}

#[apply(request!)]
pub struct RequirementConfirm {
    pub requirement: String,
    /// Goes with the next message.
    pub text: Option<String>,
    /// By default, the language in which the gate was begun.
    pub lang: Option<Lang>,
    /// The step that the user saw. If the gate is at another, nothing is confirmed.
    pub stage: Option<GateStage>,
}

#[apply(wire!)]
pub struct RequirementConfirmed {
    pub requirement: String,
    /// `plan` or `go`.
    pub stage: GateStage,
}

/// All but `text` and `new_session` count only when a session is started.
#[apply(request!)]
#[derive(Default)]
pub struct RequirementReply {
    pub requirement: String,
    pub text: Option<String>,
    pub new_session: Option<bool>,
    /// By default the latest session's, else the project's main directory.
    pub cwd: Option<String>,
    /// By default the latest session's, else `jucode`.
    pub engine: Option<String>,
    pub plan: Option<bool>,
    pub mode: Option<WorkMode>,
    pub lang: Option<Lang>,
}

#[apply(wire!)]
pub struct RequirementReplied {
    pub requirement: String,
    pub session: SessionId,
}

#[apply(request!)]
pub struct RequirementProposal {
    pub requirement: String,
    pub accept: bool,
}

#[apply(wire!)]
pub struct RequirementProposalDecided {
    pub requirement: String,
    pub accept: bool,
}
