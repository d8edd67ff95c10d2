//! The subagents and workflows of a conversation.

use jucode_protocol::{AgentRun, Event, Phase, RunTotals, Workflow, text::head};
use serde::Deserialize;

/// Of each kind, only so many of the newest are kept.
pub(crate) const KEPT_RUNS: usize = 200;
const PREVIEW_BYTES: usize = 1 << 10;
pub(crate) const RUNNING: &str = "running";

/// Oldest first.
#[derive(Default)]
pub(crate) struct Runs {
    pub(crate) workflows: Vec<Workflow>,
    pub(crate) agents: Vec<AgentRun>,
}

impl Runs {
    pub(crate) fn event(&self) -> Event {
        Event::AgentRuns { workflows: self.workflows.clone(), agents: self.agents.clone() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.workflows.is_empty() && self.agents.is_empty()
    }

    pub(crate) fn agent(&mut self, id: &str) -> Option<&mut AgentRun> {
        self.agents.iter_mut().find(|agent| agent.id == id)
    }

    pub(crate) fn workflow(&mut self, id: &str) -> Option<&mut Workflow> {
        self.workflows.iter_mut().find(|workflow| workflow.id == id)
    }

    /// A subagent that is sent more work starts again under its id.
    pub(crate) fn add_agent(&mut self, agent: AgentRun) {
        self.agents.retain(|old| old.id != agent.id);
        self.agents.drain(..(self.agents.len() + 1).saturating_sub(KEPT_RUNS));
        self.agents.push(agent);
    }

    pub(crate) fn add_workflow(&mut self, workflow: Workflow) {
        self.workflows.retain(|old| old.id != workflow.id);
        self.workflows.drain(..(self.workflows.len() + 1).saturating_sub(KEPT_RUNS));
        self.workflows.push(workflow);
    }
}

/// Claude Code's many words for how a task stands, as our four.
pub(crate) fn status(word: &str) -> &'static str {
    match word {
        "completed" | "done" => "completed",
        "failed" | "error" => "failed",
        "stopped" | "killed" | "cancelled" | "skipped" => "stopped",
        _ => RUNNING,
    }
}

pub(crate) fn set_status(agent: &mut AgentRun, word: &str) {
    agent.status = status(word).to_owned();
    agent.state.clone_from(&agent.status);
}

/// Ends a workflow, and with it those of its agents that still run.
pub(crate) fn end_workflow(workflow: &mut Workflow, word: &str) {
    workflow.status = status(word).to_owned();
    workflow.agents.iter_mut().filter(|agent| agent.status == RUNNING).for_each(|agent| set_status(agent, "stopped"));
}

pub(crate) fn preview(text: &str) -> String {
    head(text, PREVIEW_BYTES).to_owned()
}

/// A phase or an agent in a workflow's progress.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Progress {
    #[serde(rename = "type")]
    kind: String,
    index: u64,
    title: String,
    agent_id: Option<String>,
    label: String,
    phase_index: Option<u64>,
    model: Option<String>,
    state: String,
    started_at: Option<u64>,
    duration_ms: Option<u64>,
    tokens: Option<u64>,
    tool_calls: Option<u64>,
    prompt_preview: Option<String>,
    result_preview: Option<String>,
    error: Option<String>,
}

/// Replaces a workflow's phases and agents.
pub(crate) fn set_progress(workflow: &mut Workflow, progress: Vec<Progress>) {
    (workflow.phases, workflow.agents) = Default::default();
    for entry in progress {
        match entry.kind.as_str() {
            "workflow_phase" => workflow.phases.push(Phase { index: entry.index, title: entry.title }),
            "workflow_agent" => workflow.agents.push(entry.into_agent()),
            _ => {}
        }
    }
}

impl Progress {
    fn into_agent(self) -> AgentRun {
        let Self { started_at, duration_ms, tokens, tool_calls, .. } = self;
        let mut agent = AgentRun {
            // One that waits for its turn has no id yet.
            id: self.agent_id.unwrap_or_else(|| format!("queued-{}", self.index)),
            label: self.label,
            model: self.model,
            phase: self.phase_index,
            totals: RunTotals { started_at, duration_ms, tokens, tool_calls },
            prompt: self.prompt_preview,
            result: self.result_preview,
            error: self.error,
            ..AgentRun::default()
        };
        set_status(&mut agent, &self.state);
        agent
    }
}
