//! Taking a journal, and settling what a crash left in it.

use jucode_engine::{Record, ToolResult};
use jucode_protocol::{AckInterrupted, Done, Error, ErrorCode, Event, Outcome, Result, SessionOptions};
use jucode_store::{Durability, blocking};

use super::Actor;
use crate::{Happening, ledger::Row, legacy, recorder::Recorder, saved, state::Stage};

impl Actor {
    /// At the daemon's start: settles the journal, and opens the session if it has work to do.
    pub(super) async fn recover(&mut self) -> Result<()> {
        // A client has opened it since an earlier attempt.
        if self.is_open() {
            return Ok(());
        }
        self.marked_unfinished = true;
        let recovered = async {
            match self.take_journal().await {
                // Another process is at work on it.
                Err(error) if error.code == ErrorCode::Conflict => return Ok(()),
                taken => taken?,
            }
            if self.recorder.state.has_work() && !self.shared.listing.is_closed_on_purpose(&self.id) {
                // An engine may take seconds to start, and the work is as good as begun.
                self.tell_of_work(true);
                return self.resume(SessionOptions::default()).await;
            }
            self.clear_mark().await;
            Ok(())
        };
        let recovered =
            recovered.await.inspect_err(|error| tracing::warn!(session = %self.id, %error, "not recovered"));
        if self.engine.is_none() {
            self.recorder = Recorder::default();
        }
        recovered
    }

    /// A panic is a crash of one session.
    pub(super) async fn survive_panic(&mut self) {
        self.stream.emit_error(&Error::internal("the session failed and is closed; the daemon's log has the cause"));
        self.end_engine().await;
        (self.recorder, self.unsaved) = Default::default();
        if let Err(error) = self.take_journal().await {
            self.stream.emit_error(&error);
        }
        self.release();
    }

    /// Reads a closed session's journal without taking it.
    pub(super) async fn peek_if_closed(&mut self) -> Result<()> {
        if self.engine.is_none() {
            self.import_legacy().await?;
            // An earlier program hosted it, and only its engine has the conversation.
            if self.has_archive() && self.journal_written_at().await == 0 {
                return self.with_journal(async |_| Ok(())).await;
            }
            self.recorder = Recorder::peek(self.folder.clone()).await?;
        }
        Ok(())
    }

    /// Takes a closed session's journal for one change, without starting its engine.
    pub(super) async fn with_journal<T>(&mut self, change: impl AsyncFnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let changed = match self.take_journal().await {
            Ok(()) => change(self).await,
            Err(error) => Err(error),
        };
        self.show_comments();
        self.recorder = Recorder::default();
        changed
    }

    /// Makes one change to the journal, and leaves the session as open or closed as it is.
    pub(super) async fn change_journal<T>(&mut self, change: impl AsyncFnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.engine.is_some() { change(self).await } else { self.with_journal(change).await }
    }

    async fn journal_written_at(&self) -> u64 {
        let folder = self.folder.clone();
        blocking(move || saved::written_at(&folder)).await
    }

    /// Locks the journal. Whoever wrote it last is gone, so what it shows as running was cut off.
    pub(super) async fn take_journal(&mut self) -> Result<()> {
        self.check_not_in_tui()?;
        self.import_legacy().await?;
        let written_at = self.journal_written_at().await;
        self.recorder = Recorder::lock(self.folder.clone(), self.id.clone()).await?;
        self.begin_journal();
        self.take_over().await?;
        self.adopt_decisions();
        self.restore_decisions().await?;
        self.cut_off_reply();
        let doubted_before = self.recorder.state.uncertain.len();
        self.settle_tools();
        self.settle_subagents();
        self.settle_turn().await?;
        self.follow_tui().await?;
        let imported = self.import_saved_turns(written_at).await;
        self.recorder.flush(Durability::Synced).await?;
        if let Some(call) = self.recorder.state.uncertain.get(doubted_before) {
            self.tell(Happening::Blocked { summary: format!("{}: {}", call.tool, call.target) });
        }
        if imported {
            self.label_imported().await;
            if !self.watchers.is_empty() {
                self.show_transcript().await;
            }
        }
        self.shared.listing.save_state(&self.id, self.recorder.state.at_rest()).await
    }

    async fn import_legacy(&self) -> Result<()> {
        let (home, cwd, id) = (self.shared.home.clone(), self.place.cwd.clone(), self.id.clone());
        blocking(move || legacy::import(&home, &cwd, &id)).await
    }

    /// Takes up the decisions that reached `actions.jsonl` and not the journal.
    fn adopt_decisions(&mut self) {
        let undecided = self.recorder.state.actions.iter().filter(|(_, (_, stage))| *stage == Stage::Undecided);
        let decided = |(id, _): (&String, _)| Some((id.clone(), self.shared.actions.decision(id)?));
        for (action, allow) in undecided.filter_map(decided).collect::<Vec<_>>() {
            self.recorder.note(Record::ActionDecided { action, allow });
        }
    }

    /// Writes again the decisions whose line in `actions.jsonl` is damaged, so that no action can be allowed twice.
    async fn restore_decisions(&self) -> Result<()> {
        for action in self.shared.actions.open_of(&self.id) {
            if let Some(&allow) = self.recorder.state.decisions.get(&action.id) {
                self.shared.actions.decide(action.id, allow).await?;
            }
        }
        Ok(())
    }

    fn settle_tools(&mut self) {
        let state = &self.recorder.state;
        let wait = state.turn.as_ref().and_then(|turn| turn.unfinished_wait.clone());
        let wait = wait.filter(|_| !state.running_tools.iter().any(|call| call.side_effects));
        if let Some(call) = wait {
            self.recorder.note(Record::ToolUncertain(call));
        }
        for call in self.recorder.state.running_tools.clone() {
            self.recorder.note(match call.side_effects {
                true => Record::ToolUncertain(call),
                false => Record::ToolFinished(ToolResult::failure(&call.call_id, &call.tool, "JuCode stopped.")),
            });
        }
    }

    async fn settle_turn(&mut self) -> Result<()> {
        let state = &mut self.recorder.state;
        // A turn whose message never left the queue was torn as it began. The message still runs.
        state.turn.take_if(|running| state.queue.iter().any(|input| input.execution_id == running.turn.execution_id));
        let Some(running) = &state.turn else { return Ok(()) };
        let (execution_id, outcome) = (running.turn.execution_id.clone(), Outcome::Interrupted);
        self.shared.ledger.add_missing(Row::new(&self.id, &self.place, running)).await?;
        self.release_unanswered_comments();
        self.recorder.commit(Record::TurnEnded { execution_id: execution_id.clone(), outcome, error: None }).await?;
        self.show_comments();
        self.stream.emit(Event::status("interrupted"));
        self.stream.emit(Event::TurnEnded { execution_id, outcome });
        self.tell_of_end();
        Ok(())
    }

    /// Why the session is blocked, if it is.
    pub(super) fn blocked_events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        for call in self.recorder.state.uncertain.iter().cloned() {
            let notice = format!(
                "JuCode stopped while `{}` was running ({}), so its outcome is unknown and it will not run again \
                 by itself. Check what it did, then send /ack to go on. Until then messages wait.",
                call.tool,
                jucode_protocol::text::head(&call.target, 200),
            );
            events.push(Event::ToolUncertain { call_id: call.call_id, name: call.tool, summary: call.target });
            events.push(Event::info(notice));
        }
        events
    }

    pub(super) async fn ack_interrupted(&mut self, _: AckInterrupted) -> Result<Done> {
        self.reopen().await?;
        if !self.recorder.state.uncertain.is_empty() {
            self.mark_unfinished().await?;
            self.recorder.commit(Record::Acknowledged {}).await?;
            self.save_rest_state().await;
            self.stream.emit(Event::info("Acknowledged. The model will be told that the outcome is unknown."));
            self.stream.emit(Event::status("ready"));
        }
        Ok(Done {})
    }
}
