//! What the subagents of an engine with no files of its own report. Their records are wrapped, so that nothing which
//! reads the conversation sees them; their cards, usage and side effects are the session's.

use jucode_engine::{Call, Command, EngineOp, Input, Origin, Record, Reply, Report, Subagent, ToolCall, ToolResult};
use jucode_protocol::{AgentRuns, Done, Event, Op, Outcome, Result, SubagentTranscript, text::head};
use jucode_store::{Durability, blocking, now_ms};

use super::{Actor, reports::output_event, turn::new_execution_id};
use crate::{board::RUNNING, state::Draft, trace};

/// What a running subagent has said that is in no record yet.
#[derive(Default)]
pub(super) struct Unsaid {
    draft: Draft,
    /// Why it paused, which for a subagent is its end.
    pause: Option<String>,
}

impl Actor {
    pub(super) fn start_subagent(&mut self, mut subagent: Subagent) {
        if let Some(parent) = &subagent.parent {
            subagent.call_id = own_id(parent, &subagent.call_id);
        }
        let agent = subagent.id.clone();
        self.recorder.note(Record::SubagentStarted(subagent));
        self.show_lifecycle(&agent);
    }

    pub(super) async fn apply_subagent_report(&mut self, agent: &str, report: Report) {
        match report {
            Report::Text(delta) => self.unsaid(agent).draft.text += &delta,
            Report::Reasoning(delta) => self.unsaid(agent).draft.reasoning += &delta,
            Report::Reply { cut_off, .. } => self.end_subagent_reply(agent, cut_off),
            Report::Event(Event::Retrying { .. }) => self.end_subagent_reply(agent, true),
            Report::Event(Event::ToolUpdate { call_id, name, output }) => {
                self.pass_on(Event::ToolUpdate { call_id: own_id(agent, &call_id), name, output });
            }
            Report::Usage(usage) => {
                self.recorder.note(wrap(agent, Record::Usage(usage.clone())));
                self.count(usage);
            }
            Report::Mode(mode) => drop(mode.send(self.mode)),
            Report::Permit(call, verdict) => {
                let call = Call { id: own_id(agent, &call.id), subagent: Some(agent.to_owned()), ..call };
                self.permit(call, verdict).await;
            }
            Report::ToolStarted(call, waiting) => {
                let call = ToolCall { call_id: own_id(agent, &call.call_id), ..call };
                let started = self.start_subagent_tool(agent, call).await;
                drop(waiting.map(|waiting| waiting.send(started)));
            }
            Report::ToolFinished(result) => {
                self.finish_subagent_tool(agent, ToolResult { call_id: own_id(agent, &result.call_id), ..result }).await
            }
            Report::Keep(record, kept) => {
                record.into_iter().for_each(|record| self.keep_for_subagent(agent, *record));
                drop(kept.send(Ok(())));
            }
            Report::TurnEnded(outcome) => self.end_subagent(agent, outcome).await,
            // The rest describes a conversation that clients do not follow.
            _ => {}
        }
    }

    fn unsaid(&mut self, agent: &str) -> &mut Unsaid {
        self.subagents.entry(agent.to_owned()).or_default()
    }

    fn subagent_runs(&self, agent: &str) -> bool {
        self.recorder.state.board.run(agent).is_some_and(|run| run.state == RUNNING)
    }

    fn keep_for_subagent(&mut self, agent: &str, record: Record) {
        if let Record::Paused { message } = &record {
            self.unsaid(agent).pause = Some(message.clone());
        }
        let ran = self.subagent_runs(agent);
        self.recorder.note(wrap(agent, record));
        if self.subagent_runs(agent) != ran {
            self.show_lifecycle(agent);
        }
    }

    fn end_subagent_reply(&mut self, agent: &str, cut_off: bool) {
        let Draft { text, reasoning } = std::mem::take(&mut self.unsaid(agent).draft);
        if !text.is_empty() || !reasoning.is_empty() {
            self.recorder.note(wrap(agent, Record::Reply(Reply { text, reasoning, cut_off, ..Reply::default() })));
        }
    }

    async fn start_subagent_tool(&mut self, agent: &str, call: ToolCall) -> Result<()> {
        let event = start_event(agent, &call);
        match call.side_effects {
            true => self.recorder.commit(wrap(agent, Record::ToolStarted(call))).await?,
            false => self.recorder.note(wrap(agent, Record::ToolStarted(call))),
        }
        self.stream.emit(event);
        self.stream.emit(self.recorder.state.board.runs_event());
        Ok(())
    }

    async fn finish_subagent_tool(&mut self, agent: &str, result: ToolResult) {
        let had_effects = self
            .recorder
            .state
            .subagent_calls
            .get(agent)
            .is_some_and(|it| it.running.as_ref().is_some_and(|call| call.side_effects));
        let event = output_event(&result);
        // No model reads this record again.
        self.recorder.note(wrap(agent, Record::ToolFinished(ToolResult { for_model: None, ..result })));
        // As for the turn's own calls: on disk before clients hear of it.
        let _ = self.recorder.flush(if had_effects { Durability::Synced } else { Durability::Written }).await;
        self.pass_on(event);
    }

    async fn end_subagent(&mut self, agent: &str, outcome: Result<Outcome>) {
        self.expire_approvals(|card| card.subagent_id.as_deref() == Some(agent));
        self.end_subagent_reply(agent, true);
        if let Some(call) = self.recorder.state.subagent_calls.get(agent).and_then(|calls| calls.running.as_ref()) {
            let result = ToolResult::failure(&call.call_id, &call.tool, "The subagent ended before this did.");
            self.finish_subagent_tool(agent, result).await;
        }
        let pause = self.subagents.remove(agent).and_then(|unsaid| unsaid.pause);
        let (outcome, error) = outcome.map_or_else(|error| (Outcome::Failed, Some(error.message)), |it| (it, pause));
        let error = error.map(|error| jucode_config::redact(&error).into_owned());
        if self.subagent_runs(agent) {
            self.keep_for_subagent(agent, Record::TurnEnded { execution_id: agent.to_owned(), outcome, error });
        }
    }

    fn running_subagents(&self) -> Vec<String> {
        let runs = self.recorder.state.board.runs.iter();
        runs.filter(|run| run.state == RUNNING).map(|run| run.id.clone()).collect()
    }

    /// None outlasts its turn, even if the engine was lost.
    pub(super) async fn end_subagents(&mut self) {
        for agent in self.running_subagents() {
            self.end_subagent(&agent, Ok(Outcome::Interrupted)).await;
        }
        self.subagents = Default::default();
    }

    /// After a crash. A call with side effects is as uncertain as one of the turn's own, and the model is told of it.
    pub(super) fn settle_subagents(&mut self) {
        self.subagents = Default::default();
        // With no time of their own, these records add nothing to a run's duration.
        let late = |agent: &str, record| Record::Subagent { agent: agent.to_owned(), at: 0, record: Box::new(record) };
        for (agent, mut calls) in self.recorder.state.subagent_calls.clone() {
            if let Some(call) = calls.running.take_if(|call| !call.side_effects) {
                let result = ToolResult::failure(&call.call_id, &call.tool, "JuCode stopped.");
                self.recorder.note(late(&agent, Record::ToolFinished(result)));
            }
            let Some(call) = calls.running.or(calls.unfinished_wait) else { continue };
            let ToolCall { call_id, tool, target, .. } = &call;
            let text = format!(
                "[subagent {agent} stopped, outcome unknown]\nJuCode stopped while it ran `{tool}` ({}). Check what \
                 that did before you go on.",
                head(target, 1024)
            );
            let origin = Origin::Action { action: call_id.clone() };
            let notice = Input::new(new_execution_id(), text, origin);
            self.recorder.note(Record::ToolUncertain(call.clone()));
            self.recorder.note(late(&agent, Record::ToolUncertain(call)));
            self.recorder.note(Record::User(notice));
        }
        for agent in self.running_subagents() {
            let end = Record::TurnEnded { execution_id: agent.clone(), outcome: Outcome::Interrupted, error: None };
            self.recorder.note(late(&agent, end));
        }
    }

    fn show_lifecycle(&mut self, agent: &str) {
        let board = &self.recorder.state.board;
        let Some(run) = board.run(agent).cloned() else { return };
        let message = if run.state == RUNNING { run.prompt } else { run.error.or(run.result) };
        self.stream.emit(Event::SubagentLifecycle {
            path: run.id,
            status: run.state,
            message: message.unwrap_or_default(),
            label: run.label,
            model: run.model,
            tool_use_id: run.tool_use_id,
        });
        self.stream.emit(board.runs_event());
    }

    /// The calls that subagents are making, for a snapshot.
    pub(super) fn subagent_call_events(&self) -> impl Iterator<Item = Event> {
        let calls = self.recorder.state.subagent_calls.iter();
        calls.filter_map(|(agent, calls)| Some((agent, calls.running.as_ref()?))).flat_map(|(agent, call)| {
            [start_event(agent, call)].into_iter().chain(self.tool_updates.get(&call.call_id).cloned())
        })
    }

    pub(super) async fn agent_runs(&mut self, _: AgentRuns) -> Result<Done> {
        self.check_ability(AgentRuns::NAME)?;
        self.reopen().await?;
        if !self.abilities.lives_in_journal {
            return self.pass_to_engine(Command::Op(EngineOp::AgentRuns));
        }
        self.stream.emit(self.recorder.state.board.runs_event());
        Ok(Done {})
    }

    pub(super) async fn subagent_transcript(&mut self, op: SubagentTranscript) -> Result<Done> {
        self.check_ability(SubagentTranscript::NAME)?;
        self.reopen().await?;
        let agent_id = op.agent_id;
        if !self.abilities.lives_in_journal {
            return self.pass_to_engine(Command::Op(EngineOp::SubagentTranscript { agent_id }));
        }
        self.recorder.flush(Durability::Written).await?;
        let draft = self.subagents.get(&agent_id).map(|unsaid| unsaid.draft.clone()).unwrap_or_default();
        let (folder, wanted) = (self.folder.clone(), agent_id.clone());
        let items = blocking(move || trace::read(&folder, &wanted, draft)).await?;
        let error = items.is_none().then(|| "this session has no subagent with that id".to_owned());
        self.stream.emit(Event::SubagentTranscript { agent_id, items: items.unwrap_or_default(), error });
        Ok(Done {})
    }
}

/// Servers that count their calls up give each conversation the same ids.
fn own_id(agent: &str, call_id: &str) -> String {
    format!("{agent}:{call_id}")
}

fn wrap(agent: &str, record: Record) -> Record {
    Record::Subagent { agent: agent.to_owned(), at: now_ms(), record: Box::new(record) }
}

fn start_event(agent: &str, call: &ToolCall) -> Event {
    let (call_id, name, summary) = (call.call_id.clone(), call.tool.clone(), call.target.clone());
    Event::ToolStart { call_id, name, summary, subagent: Some(agent.to_owned()) }
}
