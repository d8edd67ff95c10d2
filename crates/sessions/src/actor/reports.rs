//! Turns what the engine reports into records and events.

use std::{mem, time::Duration};

use jucode_engine::{Record, Reply, Report, ToolCall, ToolResult, ToolStatus, Usage};
use jucode_protocol::{Event, Result, SessionOptions, limits, text};
use jucode_store::Durability;
use tokio::time::Instant;

use super::Actor;
use crate::{catalog::MetaChange, ledger, outputs::OutputId};

/// The longest that streamed text stays out of the journal.
const SAVE_DRAFT_AFTER: Duration = Duration::from_millis(250);

impl Actor {
    pub(super) async fn take_reports(&mut self, reports: Vec<Report>) {
        if reports.is_empty() {
            return self.lose_engine().await;
        }
        self.apply_reports(reports).await;
        self.move_if_due().await.unwrap_or_else(|error| self.stream.emit_error(&error));
        self.advance().await;
    }

    pub(super) async fn apply_reports(&mut self, reports: Vec<Report>) {
        for report in reports {
            // Deltas are merged with those that already wait, and never wait for the disk.
            if !matches!(report, Report::Text(_) | Report::Reasoning(_)) {
                self.stream.flush();
            }
            self.apply_report(report).await;
        }
        // The end of a turn waits for the row that shows it.
        if self.recorder.state.turn.is_some() && self.approvals.is_empty() {
            self.stream.flush();
        }
    }

    async fn apply_report(&mut self, report: Report) {
        match report {
            Report::Event(event) => self.pass_on(event),
            Report::Text(delta) => self.stream_text(delta),
            Report::Reasoning(delta) => self.stream_reasoning(delta),
            Report::Reply { blocks, cut_off, uuid } => {
                self.end_reply(Reply { blocks, cut_off, uuid, ..Reply::default() })
            }
            Report::Usage(usage) => self.count(usage),
            Report::Context { tokens, tokenizer } => {
                let cost = self.recorder.state.spent.cost_usd.unwrap_or(0.0);
                self.emit_state(Event::ContextUsage { tokens, tokenizer: tokenizer.to_owned(), cost });
            }
            Report::Permit(call, verdict) => self.permit(call, verdict).await,
            Report::Ask(ask, answer) => self.ask(*ask, answer).await,
            Report::Withdraw(call_id) => self.expire_approvals(|card| card.call_id == call_id),
            Report::ToolStarted(call, waiting) => {
                let started = self.start_tool(call).await;
                drop(waiting.map(|waiting| waiting.send(started)));
            }
            Report::ToolFinished(result) => self.finish_tool(result).await,
            Report::CellEffect(language, effect) => drop(effect.send(self.cell_effect(language).await)),
            Report::Cell(call, done) => self.run_agents_cell(*call, done).await,
            Report::InterruptCell(cell) => self.interrupt_agents_cell(cell).await,
            Report::SteerRead(execution_id) => self.steer_read(&execution_id),
            Report::Message(input) => {
                let admitted = self.admit_command(input).await;
                admitted.unwrap_or_else(|error| self.stream.emit_error(&error));
            }
            Report::Options(change) => self.keep_options(*change).await,
            Report::EngineSession(id) => self.keep(Record::EngineSession { engine_session: id.to_string() }).await,
            Report::Title(title) => self.take_title(title).await,
            Report::MayRest(may) => drop(may.send(!self.is_running() && self.recorder.state.queue.is_empty())),
            Report::TakeSteered(taken) => drop(taken.send(self.take_steered().await)),
            Report::Keep(record, kept) => {
                let records = record.into_iter().map(|record| *record).collect();
                drop(kept.send(self.recorder.write(records, Durability::Written).await));
            }
            Report::Mode(mode) => drop(mode.send(self.mode)),
            Report::Steps(plan) => self.keep_steps(plan),
            Report::ProposePlan { title, markdown, kept } => drop(kept.send(self.propose_plan(title, markdown).await)),
            Report::SubagentStarted(subagent) => self.start_subagent(*subagent),
            Report::OfSubagent(agent, report) => self.apply_subagent_report(&agent, *report).await,
            Report::Failure(error) => self.stream.emit_error(&error),
            Report::OwnTurnStarted => self.start_own_turn().await,
            Report::OwnTurnEnded(_) if !self.own_turn => {}
            Report::OwnTurnEnded(outcome) | Report::TurnEnded(outcome) => {
                self.end_turn(outcome).await;
                // What the engine reports next may already belong to the next turn.
                self.advance().await;
            }
        }
    }

    /// Records what the next start depends on. If that fails, the step's next write tries again and tells of it.
    async fn keep(&mut self, record: Record) {
        self.recorder.note(record);
        let _ = self.recorder.flush(Durability::Synced).await;
    }

    async fn keep_options(&mut self, mut change: SessionOptions) {
        self.hold_mode(&mut change);
        let mode = change.approval_mode;
        self.keep(Record::Options(change)).await;
        mode.into_iter().for_each(|mode| self.enter_mode(mode));
    }

    /// A name that the engine only repeats must not undo a client's later one.
    async fn take_title(&mut self, title: String) {
        let title = text::head(title.trim(), limits::LABEL_BYTES).to_owned();
        if title.is_empty() || self.recorder.state.engine_title.as_ref() == Some(&title) {
            return;
        }
        self.recorder.note(Record::Named { title: title.clone() });
        let change = self.shared.listing.change_meta(&self.id, Durability::Written, |meta| {
            (meta.client_title().as_ref() != Some(&title))
                .then(|| MetaChange { title: Some(title), ..MetaChange::default() })
        });
        change.await.unwrap_or_else(|error| self.stream.emit_error(&error));
    }

    pub(super) fn pass_on(&mut self, mut event: Event) {
        if let Event::CommandList { commands } = &mut event {
            self.add_own_commands(commands);
        }
        match &event {
            Event::Startup(_)
            | Event::ModelStatus(_)
            | Event::CommandList { .. }
            | Event::McpServers { .. }
            | Event::TrustPrompt { .. }
            | Event::BackgroundTasks { .. }
            | Event::AgentRuns { .. }
            | Event::Plan { .. } => return self.emit_state(event),
            Event::ApprovalModePending { .. } => {
                self.emit_state(event);
                return self.allow_what_no_longer_asks();
            }
            // A subagent's calls are not the turn's own, so nothing else would drop their updates.
            Event::ToolOutput { call_id, .. } => drop(self.tool_updates.remove(call_id)),
            Event::ToolUpdate { call_id, .. } => drop(self.tool_updates.insert(call_id.clone(), event.clone())),
            Event::TrustDecided { .. } => self.state_events.retain(|it| !matches!(it, Event::TrustPrompt { .. })),
            Event::PlanDraft { .. } => self.extend_plan_draft(&event),
            Event::Retrying { .. } => self.cut_off_reply(),
            _ => {}
        }
        self.stream.emit(event);
    }

    fn stream_text(&mut self, delta: String) {
        if !delta.is_empty() {
            if self.recorder.state.draft.text.is_empty() && self.unsaved.text.is_empty() {
                self.stream.emit(Event::AssistantStart);
            }
            self.unsaved.text += &delta;
            self.stream_delta(Event::AssistantDelta { delta });
        }
    }

    fn stream_reasoning(&mut self, delta: String) {
        if !delta.is_empty() {
            if self.recorder.state.draft.reasoning.is_empty() && self.unsaved.reasoning.is_empty() {
                self.stream.emit(Event::ThinkingStart);
            }
            self.unsaved.reasoning += &delta;
            self.stream_delta(Event::ReasoningDelta { delta });
        }
    }

    fn stream_delta(&mut self, event: Event) {
        self.timers.save_draft.get_or_insert_with(|| Instant::now() + SAVE_DRAFT_AFTER);
        self.stream.emit(event);
    }

    pub(super) fn save_draft(&mut self) {
        self.timers.save_draft = None;
        let unsaved = mem::take(&mut self.unsaved);
        if !unsaved.is_empty() {
            self.recorder.note(Record::Partial { text: unsaved.text, reasoning: unsaved.reasoning });
        }
    }

    /// Keeps what was streamed of a reply that will not be finished.
    pub(super) fn cut_off_reply(&mut self) {
        self.end_reply(Reply { cut_off: true, ..Reply::default() });
    }

    /// Records the reply, with the text that was streamed.
    fn end_reply(&mut self, reply: Reply) {
        self.timers.save_draft = None;
        let (saved, unsaved) = (mem::take(&mut self.recorder.state.draft), mem::take(&mut self.unsaved));
        if reply.blocks.is_some() || reply.uuid.is_some() || !saved.is_empty() || !unsaved.is_empty() {
            let (text, reasoning) = (saved.text + &unsaved.text, saved.reasoning + &unsaved.reasoning);
            reply.uuid.iter().for_each(|uuid| self.stream.emit(Event::AssistantUuid { uuid: uuid.clone() }));
            self.recorder.note(Record::Reply(Reply { text, reasoning, ..reply }));
        }
    }

    pub(super) fn count(&mut self, usage: Usage) {
        let tokens = usage.usage;
        self.recorder.note(Record::Usage(usage));
        // Before the event, on which a client asks for the totals.
        self.show_usage();
        if let Some(running) = &self.recorder.state.turn {
            let (billing_turn, billing_gateway) =
                (running.turn.turn_id.clone(), ledger::is_gateway(&running.turn.channel));
            self.stream.emit(Event::Usage { tokens, billing_turn, billing_gateway });
        }
        self.tell_of_spending();
    }

    async fn start_tool(&mut self, call: ToolCall) -> Result<()> {
        let event = start_event(&call);
        if call.side_effects {
            self.recorder.commit(Record::ToolStarted(call)).await?;
        } else {
            self.recorder.note(Record::ToolStarted(call));
        }
        self.stream.emit(event);
        Ok(())
    }

    pub(super) async fn finish_tool(&mut self, mut result: ToolResult) {
        let call = self.recorder.state.running_tools.iter().find(|call| call.call_id == result.call_id);
        // An action's call is ended even if its start could not be recorded.
        if call.is_none() && self.running_action.as_ref() != Some(&result.call_id) {
            return;
        }
        let had_effects = call.is_some_and(|call| call.side_effects);
        result.target = call.map(|call| text::head(&call.target, limits::LABEL_BYTES).to_owned()).unwrap_or_default();
        let event = output_event(&result);
        self.tool_updates.remove(&result.call_id);
        self.running_action.take_if(|action| *action == result.call_id);
        self.recorder.note(Record::ToolFinished(result));
        // Before clients hear of it, or a crash would cast doubt on a call that they saw finish. If this fails, the
        // step's next write tries again and tells of it.
        let _ = self.recorder.flush(if had_effects { Durability::Synced } else { Durability::Written }).await;
        self.stream.emit(event);
    }
}

pub(super) fn start_event(call: &ToolCall) -> Event {
    Event::ToolStart {
        call_id: call.call_id.clone(),
        name: call.tool.clone(),
        summary: call.target.clone(),
        subagent: None,
    }
}

pub(super) fn output_event(result: &ToolResult) -> Event {
    Event::ToolOutput {
        call_id: result.call_id.clone(),
        name: result.tool.clone(),
        output: result.text.clone(),
        is_error: result.status == ToolStatus::Error,
        output_id: result.full_output.clone().map(|name| OutputId::Artifact(name).to_string()),
    }
}
