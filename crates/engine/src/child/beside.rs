//! What clients were told is running beside the conversation. It ends with the process, which then can't say so.

use std::collections::BTreeMap;

use jucode_protocol::{AgentRun, Event, Workflow};
use serde_json::json;

const RUNNING: &str = "running";
const STOPPED: &str = "stopped";

#[derive(Default)]
pub(super) struct Beside {
    pub(super) has_tasks: bool,
    /// The names of subagents' calls, by id.
    calls: BTreeMap<String, String>,
    /// The last `agent_runs`, if anything in it was running.
    runs: Option<(Vec<Workflow>, Vec<AgentRun>)>,
}

impl Beside {
    pub(super) fn note(&mut self, event: &Event) {
        match event {
            Event::BackgroundTasks { tasks } => self.has_tasks = !tasks.is_empty(),
            Event::ToolStart { call_id, name, .. } => drop(self.calls.insert(call_id.clone(), name.clone())),
            Event::ToolOutput { call_id, .. } => drop(self.calls.remove(call_id)),
            Event::AgentRuns { workflows, agents } => {
                let mut statuses = workflows.iter().map(|it| &it.status).chain(agents.iter().map(|it| &it.status));
                self.runs = statuses.any(|status| status == RUNNING).then(|| (workflows.clone(), agents.clone()));
            }
            _ => {}
        }
    }

    /// The events that show all of it as over.
    pub(super) fn end(self) -> Vec<Event> {
        let output = json!({"error": "The engine's process ended before this call did."}).to_string();
        let failed = |(call_id, name)| Event::ToolOutput {
            call_id,
            name,
            output: output.clone(),
            is_error: true,
            output_id: None,
        };
        let mut events: Vec<_> = self.calls.into_iter().map(failed).collect();
        if let Some((mut workflows, mut agents)) = self.runs {
            events.extend(stop(&mut agents).map(|agent| lifecycle(agent, String::new())));
            for workflow in workflows.iter_mut().filter(|workflow| workflow.status == RUNNING) {
                STOPPED.clone_into(&mut workflow.status);
                stop(&mut workflow.agents).for_each(drop);
            }
            events.push(Event::AgentRuns { workflows, agents });
        }
        events.extend(self.has_tasks.then_some(Event::BackgroundTasks { tasks: Vec::new() }));
        events
    }
}

fn stop(agents: &mut [AgentRun]) -> impl Iterator<Item = &AgentRun> {
    agents.iter_mut().filter(|agent| agent.status == RUNNING).map(|agent| {
        (agent.status, agent.state) = (STOPPED.to_owned(), STOPPED.to_owned());
        &*agent
    })
}

/// The `subagent_lifecycle` that tells how a subagent stands.
pub fn lifecycle(agent: &AgentRun, message: String) -> Event {
    let AgentRun { id: path, status, label, model, tool_use_id, .. } = agent.clone();
    Event::SubagentLifecycle { path, status, message, label, model, tool_use_id }
}
