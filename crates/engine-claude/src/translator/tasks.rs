//! Shells, subagents and workflows that run beside the conversation.

use std::collections::HashMap;

use jucode_engine::child::{Output, lifecycle};
use jucode_protocol::{AgentRun, BackgroundTask, Error, Event, RunTotals, Workflow};
use serde::Deserialize;
use serde_json::json;

use super::{Claude, control::Asked};
use crate::{
    cards::Call,
    message::{self, Block, Message},
    runs::{self, Progress, RUNNING, Runs},
};

/// Further tasks are not followed while so many are.
const FOLLOWED_TASKS: usize = 1024;

pub(super) struct Tasks {
    pub(super) runs: Runs,
    /// Those that have not ended, by id.
    live: HashMap<String, Live>,
    background: Vec<BackgroundTask>,
}

struct Live {
    kind: String,
    in_background: bool,
}

/// Any of the frames about one task.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Task {
    task_id: String,
    task_type: String,
    tool_use_id: Option<String>,
    description: String,
    subagent_type: Option<String>,
    workflow_name: String,
    prompt: String,
    is_backgrounded: bool,
    /// Claude Code's own housekeeping.
    ambient: bool,
    status: String,
    summary: String,
    usage: Option<Used>,
    workflow_progress: Option<Vec<Progress>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Used {
    total_tokens: Option<u64>,
    tool_uses: Option<u64>,
    duration_ms: Option<u64>,
}

impl Task {
    fn count_into(&self, totals: &mut RunTotals) {
        if let Some(used) = &self.usage {
            (totals.tokens, totals.tool_calls, totals.duration_ms) =
                (used.total_tokens, used.tool_uses, used.duration_ms);
        }
    }
}

impl Tasks {
    pub(super) fn new(runs: Runs) -> Self {
        Self { runs, live: HashMap::new(), background: Vec::new() }
    }

    fn follow(&mut self, task: &Task, in_background: bool) {
        if self.live.len() < FOLLOWED_TASKS {
            let live = Live { kind: task.task_type.clone(), in_background };
            self.live.entry(task.task_id.clone()).or_insert(live).in_background |= in_background;
        }
    }
}

impl Claude {
    pub(super) fn background_changed(&mut self, mut tasks: Vec<Task>) {
        tasks.retain(|task| !task.ambient);
        tasks.iter().for_each(|task| self.tasks.follow(task, true));
        let shown =
            |task: Task| BackgroundTask { id: task.task_id, kind: task.task_type, description: task.description };
        self.show_background(tasks.into_iter().map(shown).collect());
    }

    fn show_background(&mut self, tasks: Vec<BackgroundTask>) {
        if tasks != self.tasks.background {
            self.tasks.background.clone_from(&tasks);
            self.emit(Event::BackgroundTasks { tasks });
        }
    }

    pub(super) fn task_started(&mut self, task: Task) {
        if task.ambient {
            return;
        }
        self.tasks.follow(&task, task.is_backgrounded);
        let Task { task_id: id, tool_use_id, description, .. } = task;
        let totals = RunTotals { started_at: Some(jucode_store::now_ms()), ..RunTotals::default() };
        match task.task_type.as_str() {
            "local_agent" => {
                let (kind, prompt) = (task.subagent_type, Some(runs::preview(&task.prompt)));
                let mut agent =
                    AgentRun { id, label: description, kind, tool_use_id, totals, prompt, ..AgentRun::default() };
                runs::set_status(&mut agent, RUNNING);
                self.emit(lifecycle(&agent, String::new()));
                self.tasks.runs.add_agent(agent);
            }
            "local_workflow" => {
                let (name, status) = (task.workflow_name, RUNNING.to_owned());
                let workflow = Workflow { id, tool_use_id, name, description, status, totals, ..Workflow::default() };
                self.tasks.runs.add_workflow(workflow);
            }
            _ => return,
        }
        self.emit(self.tasks.runs.event());
    }

    pub(super) fn task_progress(&mut self, mut task: Task) {
        if let Some(agent) = self.tasks.runs.agent(&task.task_id) {
            task.count_into(&mut agent.totals);
            self.emit(self.tasks.runs.event());
        } else if let Some(workflow) = self.tasks.runs.workflow(&task.task_id) {
            task.count_into(&mut workflow.totals);
            task.workflow_progress.take().into_iter().for_each(|progress| runs::set_progress(workflow, progress));
            self.emit(self.tasks.runs.event());
        }
        self.emit(Event::TaskProgress { task_id: task.task_id, message: task.description });
    }

    pub(super) fn task_ended(&mut self, task: Task) {
        self.end_calls_of(&task.task_id);
        if let Some(agent) = self.tasks.runs.agent(&task.task_id) {
            task.count_into(&mut agent.totals);
            runs::set_status(agent, &task.status);
            let summary = runs::preview(&task.summary);
            *(if task.status == "failed" { &mut agent.error } else { &mut agent.result }) = Some(summary.clone());
            let ended = lifecycle(agent, summary);
            self.emit(ended);
            self.emit(self.tasks.runs.event());
        } else if let Some(workflow) = self.tasks.runs.workflow(&task.task_id) {
            task.count_into(&mut workflow.totals);
            runs::end_workflow(workflow, &task.status);
            self.emit(self.tasks.runs.event());
        }
        // One that an earlier process left unfinished is reported too, and was never seen to start.
        let unseen = Live { kind: task.task_type, in_background: !task.ambient };
        let Live { kind, in_background } = self.tasks.live.remove(&task.task_id).unwrap_or(unseen);
        if in_background {
            self.show_background(self.tasks.background.iter().filter(|it| it.id != task.task_id).cloned().collect());
            self.emit(Event::TaskDone { task_id: task.task_id, kind, status: task.status, summary: task.summary });
        }
    }

    /// Claude Code says that it has stopped a task even if there is none.
    pub(super) fn stop_task(&mut self, task_id: &str) {
        if self.tasks.live.contains_key(task_id) {
            self.ask(Asked::StopTask, json!({"subtype": "stop_task", "task_id": task_id}));
        } else {
            self.out.push(Output::Failure(Error::not_found(format!("no task `{task_id:.80}` is running"))));
        }
    }

    /// Its calls are shown, and its words stay in its own transcript.
    pub(super) fn subagent_message(&mut self, agent_id: String, message: Message) {
        if let Some(agent) = self.tasks.runs.agent(&agent_id).filter(|_| !message.is_synthetic()) {
            agent.model = Some(message.model);
        }
        for block in message::blocks(message.content) {
            if let Block::Call { id, name, input } = block {
                self.call_began(id, Call { tool: name, input }, Some(agent_id.clone()));
            }
        }
    }

    /// The finished runs belong to the conversation that was left.
    pub(super) fn forget_runs(&mut self) {
        if !self.tasks.runs.is_empty() {
            self.tasks.runs.agents.retain(|agent| agent.status == RUNNING);
            self.tasks.runs.workflows.retain(|workflow| workflow.status == RUNNING);
            self.emit(self.tasks.runs.event());
        }
    }
}
