//! Ops and frames about what agents leave for the user: questions and reports.

use macro_rules_attribute::apply;

use crate::SessionId;

/// How much a question matters.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "snake_case")]
pub enum Importance {
    Low,
    #[default]
    Normal,
    High,
}

/// What an agent has asked without waiting. A text that it left out is empty.
#[apply(wire!)]
pub struct AgentQuestion {
    pub id: String,
    pub agent: String,
    pub session: SessionId,
    pub title: String,
    pub body: String,
    /// What it assumes in the meantime.
    pub assumption: String,
    /// What it does if `due_at` passes.
    pub default: String,
    pub importance: Importance,
    pub due_at: Option<u64>,
    pub asked_at: u64,
}

/// A question that was put aside without an answer.
#[apply(wire!)]
pub struct ClosedQuestion {
    #[serde(flatten)]
    pub question: AgentQuestion,
    /// `user`, `agent:<id>` or `superseded`.
    pub closed_by: String,
    pub closed_reason: String,
    pub closed_at: u64,
}

#[apply(request!)]
pub struct QuestionList {}

/// The open questions, oldest first, and those closed in the last 7 days, newest first. Also sent on connect, and
/// broadcast on every change.
#[apply(wire!)]
pub struct Questions {
    pub questions: Vec<AgentQuestion>,
    pub closed: Vec<ClosedQuestion>,
}

#[apply(request!)]
pub struct QuestionAnswer {
    pub question: String,
    pub answer: String,
}

#[apply(wire!)]
pub struct QuestionAnswered {
    pub question: String,
}

/// Something for the user to read, from an agent or about one.
#[apply(wire!)]
pub struct AgentReport {
    pub id: String,
    pub agent: String,
    /// `null` in a report of the daemon's that is about no one session.
    pub session: Option<SessionId>,
    pub title: String,
    pub body: String,
    pub at: u64,
    pub read: bool,
}

#[apply(request!)]
#[derive(Default)]
pub struct ReportList {
    /// 50 by default, and at most 1000.
    pub limit: Option<usize>,
}

/// Newest first.
#[apply(wire!)]
pub struct Reports {
    pub reports: Vec<AgentReport>,
}

/// A new report. Every client receives it.
#[apply(wire!)]
pub struct ReportPosted {
    pub report: AgentReport,
}

#[apply(request!)]
pub struct ReportRead {
    pub report: String,
}

/// A report has been read. The first time, every client receives it too.
#[apply(wire!)]
pub struct ReportWasRead {
    pub report: String,
}
