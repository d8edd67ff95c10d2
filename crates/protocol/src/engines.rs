//! Ops that only some engines take, and what their events hold.

use macro_rules_attribute::apply;

use crate::SessionId;

#[apply(request!)]
pub struct EngineList {}

/// The engines that this daemon has, and whether each can run here.
#[apply(wire!)]
pub struct Engines {
    pub engines: Vec<EngineInfo>,
}

/// One engine.
#[apply(wire!)]
#[derive(Default)]
pub struct EngineInfo {
    pub engine: String,
    /// Its program or its model's key was found. Whether a program is signed in shows only in a turn.
    pub ready: bool,
    /// What was found, or what to do.
    pub detail: String,
    /// The models that are known without starting it, the default first.
    pub models: Vec<String>,
    /// Only a local client may start it.
    pub local_only: bool,
    /// The ops that it takes beyond those of every engine.
    pub ops: Vec<String>,
    pub plan_mode: bool,
    /// An agent can run on it.
    pub agents: bool,
}

#[apply(request!)]
pub struct StopTask {
    pub session: SessionId,
    pub task_id: String,
}

#[apply(request!)]
pub struct TaskOutput {
    pub session: SessionId,
    pub task_id: String,
}

#[apply(request!)]
pub struct McpList {
    pub session: SessionId,
}

#[apply(request!)]
pub struct McpReconnect {
    pub session: SessionId,
    pub name: String,
}

#[apply(request!)]
pub struct McpLogin {
    pub session: SessionId,
    pub name: String,
}

#[apply(request!)]
pub struct AgentRuns {
    pub session: SessionId,
}

#[apply(request!)]
pub struct SubagentTranscript {
    pub session: SessionId,
    pub agent_id: String,
}

#[apply(request!)]
pub struct PermissionRules {
    pub session: SessionId,
}

/// A shell, subagent or workflow that runs beside the conversation.
#[apply(wire!)]
pub struct BackgroundTask {
    pub id: String,
    pub kind: String,
    pub description: String,
}

/// What a subagent or a workflow has used so far.
#[apply(wire!)]
#[derive(Default)]
pub struct RunTotals {
    pub started_at: Option<u64>,
    pub duration_ms: Option<u64>,
    pub tokens: Option<u64>,
    pub tool_calls: Option<u64>,
}

/// A subagent.
#[apply(wire!)]
#[derive(Default)]
pub struct AgentRun {
    pub id: String,
    pub label: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// The call that started it.
    pub tool_use_id: Option<String>,
    /// `running`, `completed`, `failed` or `stopped`.
    pub status: String,
    /// The same as `status`; clients read one or the other.
    pub state: String,
    pub model: Option<String>,
    pub effort: Option<String>,
    /// Its latest tool call, while it runs.
    pub activity: Option<String>,
    /// In a workflow: the index of its phase.
    pub phase: Option<u64>,
    #[serde(flatten)]
    pub totals: RunTotals,
    pub prompt: Option<String>,
    pub result: Option<String>,
    pub error: Option<String>,
}

/// Subagents that a script runs in phases.
#[apply(wire!)]
#[derive(Default)]
pub struct Workflow {
    pub id: String,
    pub tool_use_id: Option<String>,
    pub name: String,
    pub description: String,
    pub status: String,
    #[serde(flatten)]
    pub totals: RunTotals,
    pub phases: Vec<Phase>,
    pub agents: Vec<AgentRun>,
}

/// A workflow's phase.
#[apply(wire!)]
pub struct Phase {
    pub index: u64,
    pub title: String,
}

/// One entry of a subagent's own conversation.
#[apply(wire!)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum SubagentItem {
    User { content: String },
    Assistant { content: String },
    Reasoning { content: String },
    Tool { call_id: String, name: String, output: String, is_error: bool, running: bool },
}

/// One of an engine's own permission rules.
#[apply(wire!)]
pub struct PermissionRule {
    pub behavior: String,
    pub source: String,
    pub rule: String,
    pub editability: String,
}

/// A model that can be picked.
#[apply(wire!)]
#[derive(Default)]
pub struct ModelChoice {
    pub model: String,
    /// A name for people, where the engine has one.
    pub label: Option<String>,
    pub active: bool,
    pub context_window: u64,
    pub max_output_tokens: u64,
    pub reasoning_efforts: Vec<String>,
}

/// A step of the agent's plan.
#[apply(wire!)]
pub struct PlanStep {
    pub step: String,
    /// `pending`, `in_progress` or `completed`.
    pub status: String,
}

/// The switches of a model that only some engines have.
#[apply(wire!)]
#[derive(Default)]
pub struct ModelSwitches {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ultracode: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ultracode_available: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fast: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fast_state: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fast_available: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thinking_summaries: Option<bool>,
}
