//! Plans that wait for a person, and the branches of a conversation.

use macro_rules_attribute::apply;

use crate::{ApprovalMode, SessionId};

/// What the model means to do, which it proposes in the mode `plan`.
#[apply(wire!)]
pub struct ProposedPlan {
    pub id: String,
    pub title: String,
    pub markdown: String,
    pub status: PlanStatus,
}

/// How far a proposed plan has come. One that a newer plan replaces is `revising`.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum PlanStatus {
    Pending,
    Approved,
    Revising,
}

#[apply(request!)]
pub struct ApprovePlan {
    pub session: SessionId,
    /// The plan's id. Without it, the frame's `id` is taken for that.
    pub plan: String,
    pub decision: PlanDecision,
    /// The mode in which an approved plan is carried out: `auto-edit` by default.
    pub mode: Option<ApprovalMode>,
    /// What to change, which `revise` needs; with `approve`, a remark for the model.
    pub feedback: Option<String>,
}

/// A person's answer to a plan.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum PlanDecision {
    Approve,
    Revise,
}

/// A message of the conversation on any branch, or a branch's name. `/checkout ID` goes on from it.
#[apply(wire!)]
pub struct TreeNode {
    pub id: String,
    pub parent_id: Option<String>,
    pub label: String,
    /// The conversation goes on from this one.
    pub active: bool,
}

/// A request that `/rewind ID` can go back to.
#[apply(wire!)]
pub struct Checkpoint {
    pub id: String,
    pub label: String,
    /// How many requests going back would set aside.
    pub detail: String,
}
