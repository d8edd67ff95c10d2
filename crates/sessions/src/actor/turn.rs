//! A turn's start and end.

use jucode_engine::{Command, Record, ToolResult, Turn};
use jucode_protocol::{Done, Event, Interrupt, Outcome, Result};
use jucode_store::{Durability, blocking, now_ms, random_hex};

use super::{Actor, queue::user_event};
use crate::{handover, ledger::Row, titles};

pub(super) fn new_execution_id() -> String {
    format!("e-{}", random_hex(8))
}

impl Actor {
    /// Starts the next message's turn, if nothing stands in its way.
    pub(super) async fn start_turn(&mut self) -> Result<()> {
        let state = &self.recorder.state;
        if state.turn.is_some() || !state.uncertain.is_empty() {
            return Ok(());
        }
        // A steered message that the last turn never read goes first.
        let steered = state.queue.iter().find(|input| Some(&input.execution_id) == self.steered.first());
        let Some(input) = steered.or(state.queue.front()).cloned() else { return Ok(()) };
        if !self.may_work() {
            return Ok(());
        }
        let execution_id = input.execution_id.clone();
        let turn = self.new_turn(execution_id.clone());
        self.mark_unfinished().await?;
        // Our own tools sync before a side effect, so a turn that a power cut loses had none, and may run afresh.
        let durability = if self.abilities.own_approvals { Durability::Synced } else { Durability::Written };
        self.recorder.write(vec![Record::TurnStarted(turn), Record::User(input.clone())], durability).await?;
        self.steered.retain(|id| *id != execution_id);
        self.show_queue();
        self.show_usage();
        self.stream.emit(Event::TurnStarted { execution_id });
        self.stream.emit(user_event(&input));
        self.interrupting = false;
        self.tell_of_work(true);
        self.tell_engine(Command::Turn(input));
        Ok(())
    }

    /// Shows a turn that the engine began by itself, unless a message's turn is there to show what it says.
    pub(super) async fn start_own_turn(&mut self) {
        if self.recorder.state.turn.is_some() {
            return;
        }
        // It is running already, so neither a stopping daemon nor the disk can refuse it.
        self.may_work();
        if let Err(error) = self.mark_unfinished().await {
            self.stream.emit_error(&error);
        }
        let execution_id = new_execution_id();
        self.recorder.note(Record::TurnStarted(self.new_turn(execution_id.clone())));
        self.show_usage();
        self.stream.emit(Event::TurnStarted { execution_id });
        (self.own_turn, self.interrupting) = (true, false);
    }

    pub(super) fn new_turn(&self, execution_id: String) -> Turn {
        let turn_id = format!("t-{}", random_hex(12));
        self.engine.iter().for_each(|engine| engine.latest_turn.set(&turn_id));
        Turn {
            execution_id,
            turn_id,
            started_at: now_ms(),
            model: self.model().to_owned(),
            channel: self.engine.as_ref().map(|engine| engine.channel.clone()).unwrap_or_default(),
        }
    }

    /// Has the ledger's readers count the running turn as it stands.
    pub(super) fn show_usage(&self) {
        if let Some(running) = &self.recorder.state.turn {
            self.shared.ledger.show_running(Row::new(&self.id, &self.place, running));
        }
    }

    fn model(&self) -> &str {
        let mut models = self.state_events.iter().filter_map(|event| match event {
            Event::ModelStatus(status) => Some(status.model.as_str()),
            _ => None,
        });
        models.next().unwrap_or_default()
    }

    pub(super) async fn interrupt(&mut self, _: Interrupt) -> Result<Done> {
        // A turn's interrupt reaches its own cells, and spares a person's.
        if !self.is_running() {
            self.interrupt_running_cell().await;
        } else if !self.interrupting {
            self.interrupting = self.tell_engine(Command::Interrupt);
        }
        self.expire_approvals(|_| true);
        Ok(Done {})
    }

    /// No turn begins while the journal is read, so only this message's is interrupted.
    pub(super) async fn stop_course(&mut self, key: &str) -> Result<Done> {
        let trail = crate::course::Trail::of_key(self.folder.clone(), key).await?.unwrap_or_default();
        if trail.in_turn {
            self.interrupt(Interrupt { session: self.id.clone() }).await?;
        }
        for queued in trail.queued {
            let op = jucode_protocol::Unqueue { session: self.id.clone(), index: None, execution_id: Some(queued) };
            self.unqueue(op).await?;
        }
        Ok(Done {})
    }

    pub(super) async fn end_turn(&mut self, outcome: Result<Outcome>) {
        let Some(running) = self.recorder.state.turn.clone() else { return };
        (self.own_turn, self.plan_draft) = (false, None);
        self.end_subagents().await;
        // An engine with its own approvals withdraws them itself: a subagent's may outlast the turn.
        let own_approvals = self.abilities.own_approvals;
        self.expire_approvals(|_| !own_approvals);
        self.cut_off_reply();
        for call in self.recorder.state.running_tools.clone() {
            if self.running_action.as_ref() != Some(&call.call_id) {
                self.finish_tool(ToolResult::failure(&call.call_id, &call.tool, "The turn ended before this did."))
                    .await;
            }
        }
        // The ledger first: recovery adds a row that is missing, but only for a turn that the journal shows as running.
        if let Err(error) = self.shared.ledger.add(Row::new(&self.id, &self.place, &running)).await {
            let folder = self.folder.clone();
            blocking(move || handover::mark_for_ledger(&folder)).await;
            self.stream.emit_error(&error.into());
        }

        let execution_id = running.turn.execution_id.clone();
        let outcome = self.record_end(&execution_id, outcome).await;
        self.save_rest_state().await;
        if outcome == Outcome::Interrupted {
            self.stream.emit(Event::info("Interrupted."));
        }
        self.stream.emit(Event::status(if outcome == Outcome::Interrupted { "interrupted" } else { "ready" }));
        self.stream.emit(Event::TurnEnded { execution_id, outcome });
        self.active = true;
        self.tell_of_end();
        titles::after_turn(
            &self.shared,
            &self.id,
            self.recorder.state.turns,
            &self.recorder.state.excerpts,
            &running.turn,
        );
    }

    /// A turn whose end can't be written has failed, whatever the engine says.
    async fn record_end(&mut self, execution_id: &str, outcome: Result<Outcome>) -> Outcome {
        let error = match outcome {
            Ok(outcome) => match self.commit_end(execution_id, outcome).await {
                Ok(()) => return outcome,
                Err(error) => error,
            },
            Err(error) => error,
        };
        self.stream.emit_error(&error);
        let (execution_id, error) = (execution_id.to_owned(), jucode_config::redact(&error.message).into_owned());
        self.recorder.note(Record::TurnEnded { execution_id, outcome: Outcome::Failed, error: Some(error) });
        // If this fails, the step's next write tries again and tells of it.
        let _ = self.recorder.flush(Durability::Synced).await;
        Outcome::Failed
    }

    /// The last reply, the delivery and the end reach the disk in one write, and only then is a link announced.
    async fn commit_end(&mut self, execution_id: &str, outcome: Outcome) -> Result<()> {
        let delivers = std::mem::take(&mut self.ran_cells) && outcome == Outcome::Completed;
        let delivery = if delivers { self.prepare_delivery(execution_id).await? } else { None };
        let end = Record::TurnEnded { execution_id: execution_id.to_owned(), outcome, error: None };
        let records = delivery.clone().map(Record::Delivered).into_iter().chain([end]).collect();
        self.recorder.write(records, Durability::Synced).await?;
        delivery.into_iter().for_each(|delivery| self.stream.emit(Event::Delivered(delivery)));
        Ok(())
    }

    pub(super) async fn save_rest_state(&self) {
        if let Err(error) = self.shared.listing.save_state(&self.id, self.recorder.state.at_rest()).await {
            tracing::warn!(session = %self.id, %error, "the list will show an older state after a restart");
        }
    }
}
