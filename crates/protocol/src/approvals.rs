//! Cards that ask a person, and their answers.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use crate::SessionId;

/// A card that asks a person about a tool call, or puts questions.
#[apply(wire!)]
#[derive(Default)]
pub struct ApprovalRequest {
    pub call_id: String,
    /// The tool; `ask_question` or `mcp_elicitation` for questions.
    pub name: String,
    pub summary: String,
    /// The call's arguments, as JSON text.
    pub arguments: String,
    pub subagent_id: Option<String>,
    /// The parts of an edit that can be approved one by one.
    pub hunks: Option<Vec<Hunk>>,
    /// What an edit would change, as a unified diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The values of `always_scope` that the answer may use. Empty if the call can't be allowed for good.
    pub scopes: Vec<AlwaysScope>,
    /// Answered with `answers`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<Question>,
    /// A page that an MCP server asks the user to open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

/// One part of an edit.
#[apply(wire!)]
pub struct Hunk {
    pub id: String,
    pub file: String,
    pub header: String,
    pub lines: Vec<String>,
}

/// A question on a card.
#[apply(wire!)]
#[derive(Default)]
pub struct Question {
    /// Also its key in `answers`.
    pub question: String,
    pub header: String,
    /// With none, the answer is free text.
    pub options: Vec<QuestionOption>,
    #[serde(rename = "multiSelect")]
    pub multi_select: bool,
}

/// An answer on offer.
#[apply(wire!)]
pub struct QuestionOption {
    pub label: String,
    pub description: String,
}

/// How far an `always` reaches.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum AlwaysScope {
    Session,
    /// Claude Code: the project's `.claude/settings.local.json`.
    Project,
    /// Claude Code: `~/.claude/settings.json`.
    User,
    /// Codex: an exec rule of the user's.
    Rule,
}

/// A person's answer to an approval or a deferred action.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Deny,
}

#[apply(request!)]
pub struct Approve {
    pub session: SessionId,
    pub call_id: String,
    pub decision: Decision,
    /// Allows this tool for the rest of the session.
    pub always: Option<bool>,
    /// As `always`, with one of the card's `scopes`.
    pub always_scope: Option<AlwaysScope>,
    /// The hunks to apply, if the request offered any.
    pub hunks: Option<Vec<String>>,
    /// By question: an option's label, several joined by `, `, or free text.
    pub answers: Option<BTreeMap<String, String>>,
}

/// How an approval was settled.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    Allow,
    Deny,
    Deferred,
    Expired,
}
