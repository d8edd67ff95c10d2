//! What a branch of the conversation shows beside its transcript: the steps, the plan that waits, and the subagents.

use std::collections::HashMap;

use jucode_engine::{Folder, Record, Subagent};
use jucode_protocol::{AgentRun, Event, Outcome, PlanStatus, PlanStep, ProposedPlan, Result, RunTotals, text::head};

const KINDS: &[&str] = &["plan_steps", "plan_proposed", "subagent_started", "subagent", "branch"];
/// Older runs are dropped. Their transcripts stay.
const LISTED_RUNS: usize = 200;
/// Older runs lose their prompt and result, since each change repeats the whole list.
const DETAILED_RUNS: usize = 32;
const EXCERPT_BYTES: usize = 1024;
const ACTIVITY_BYTES: usize = 160;
pub(crate) const RUNNING: &str = "running";

#[derive(Debug, Default)]
pub(crate) struct Board {
    pub(crate) steps: Vec<PlanStep>,
    /// The plan that waits for a person.
    pub(crate) plan: Option<Box<ProposedPlan>>,
    pub(crate) runs: Vec<AgentRun>,
    /// The status of each plan that is no longer pending, on any branch.
    pub(crate) decided: HashMap<String, PlanStatus>,
    has_records: bool,
    /// The conversation has moved to another branch, which [`Board::of_branch`] must read.
    pub(crate) is_stale: bool,
}

impl Board {
    pub(crate) fn apply(&mut self, record: &Record) {
        match record {
            Record::PlanSteps { plan } => self.steps = plan.clone(),
            Record::PlanProposed { id, title, markdown } => {
                let (id, title, markdown) = (id.clone(), title.clone(), markdown.clone());
                let plan = ProposedPlan { id, title, markdown, status: PlanStatus::Pending };
                self.plan = (!self.decided.contains_key(&plan.id)).then(|| Box::new(plan));
            }
            Record::PlanDecided { id, status, .. } => {
                self.decided.insert(id.clone(), *status);
                self.plan.take_if(|plan| plan.id == *id);
            }
            Record::SubagentStarted(subagent) => self.start_run(subagent),
            Record::Subagent { agent, at, record } => {
                self.runs
                    .iter_mut()
                    .rfind(|run| run.id == *agent)
                    .into_iter()
                    .for_each(|run| advance(run, *at, record));
            }
            Record::Branch { .. } => return self.is_stale = self.has_records,
            _ => return,
        }
        self.has_records = true;
    }

    /// The board of the current branch, at a time when nothing runs (blocking).
    pub(crate) fn of_branch(folder: &Folder, decided: HashMap<String, PlanStatus>) -> Result<Self> {
        let mut newest_first = Vec::new();
        folder.skim_back(KINDS, |stored| {
            match stored.record {
                Record::Branch { .. } => {}
                Record::Subagent { record, .. } if matches!(*record, Record::ToolFinished(_)) => {}
                record => newest_first.push(record),
            }
            true
        })?;
        let mut board = Self { decided, has_records: true, ..Self::default() };
        newest_first.iter().rev().for_each(|record| board.apply(record));
        // A branch may leave a turn at a message that was steered into it.
        board.runs.iter_mut().filter(|run| run.state == RUNNING).for_each(|run| set_state(run, "stopped"));
        Ok(board)
    }

    pub(crate) fn run(&self, agent: &str) -> Option<&AgentRun> {
        self.runs.iter().rfind(|run| run.id == agent)
    }

    /// `plan` and `agent_runs`, where there is something to show.
    pub(crate) fn events(&self) -> impl Iterator<Item = Event> + use<> {
        let steps = (!self.steps.is_empty()).then(|| Event::Plan { plan: self.steps.clone() });
        steps.into_iter().chain((!self.runs.is_empty()).then(|| self.runs_event()))
    }

    pub(crate) fn plan_event(&self) -> Option<Event> {
        self.plan.as_deref().cloned().map(Event::ProposedPlan)
    }

    pub(crate) fn runs_event(&self) -> Event {
        let mut agents = self.runs.clone();
        for run in agents.iter_mut().filter(|run| run.state == RUNNING) {
            run.result = None;
            run.totals.duration_ms = run.totals.started_at.map(|start| jucode_store::now_ms().saturating_sub(start));
        }
        Event::AgentRuns { workflows: Vec::new(), agents }
    }

    fn start_run(&mut self, subagent: &Subagent) {
        let mut run = AgentRun {
            id: subagent.id.clone(),
            label: subagent.label.clone(),
            kind: Some("subagent".to_owned()),
            tool_use_id: Some(subagent.call_id.clone()),
            model: Some(subagent.model.clone()),
            effort: subagent.effort.clone(),
            prompt: Some(head(&subagent.prompt, EXCERPT_BYTES).to_owned()),
            totals: RunTotals {
                started_at: Some(subagent.started_at),
                duration_ms: Some(0),
                tokens: Some(0),
                tool_calls: Some(0),
            },
            ..AgentRun::default()
        };
        set_state(&mut run, RUNNING);
        self.runs.push(run);
        if let Some(old) = self.runs.iter_mut().nth_back(DETAILED_RUNS) {
            (old.prompt, old.result) = (None, None);
        }
        self.runs.drain(..self.runs.len().saturating_sub(LISTED_RUNS));
    }
}

fn advance(run: &mut AgentRun, at: u64, record: &Record) {
    let totals = &mut run.totals;
    totals.duration_ms = totals.duration_ms.max(totals.started_at.map(|start| at.saturating_sub(start)));
    match record {
        Record::User(_) => {
            (run.result, run.error) = (None, None);
            set_state(run, RUNNING);
        }
        Record::Reply(reply) if !reply.text.is_empty() => run.result = Some(head(&reply.text, EXCERPT_BYTES).into()),
        Record::Usage(usage) => {
            let used = usage.usage.input_tokens.saturating_add(usage.usage.output_tokens);
            totals.tokens = totals.tokens.map(|tokens| tokens.saturating_add(used));
        }
        Record::ToolStarted(call) => {
            totals.tool_calls = totals.tool_calls.map(|calls| calls + 1);
            let target = call.target.lines().next().unwrap_or_default();
            run.activity = Some(format!("{} {}", call.tool, head(target, ACTIVITY_BYTES)).trim_end().to_owned());
        }
        Record::TurnEnded { outcome, error, .. } => {
            run.error = error.as_deref().map(|error| head(error, EXCERPT_BYTES).to_owned());
            let state = match outcome {
                Outcome::Completed => "completed",
                Outcome::Interrupted => "stopped",
                Outcome::Failed | Outcome::NeedsInput => "failed",
            };
            set_state(run, state);
        }
        _ => {}
    }
}

fn set_state(run: &mut AgentRun, state: &str) {
    (run.state, run.status, run.activity) = (state.to_owned(), state.to_owned(), None);
}
