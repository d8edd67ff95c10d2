//! Keeps a session read-only while a start gate stands.
//!
//! An engine takes its limits when it starts, so it starts again when the gate comes and when it goes. That also ends
//! whatever it had left running, and the grants that lived in its process.

use jucode_engine::{Ask, Command, Origin, Record};
use jucode_protocol::{Action, ApprovalMode, Done, Event, Result, SessionOptions, SetApprovalMode};
use jucode_store::blocking;

use super::{Actor, queue::check_message};
use crate::{GateMessage, hold, titles};

const ONLY_WHAT_IT_ASKS: &str = "This engine has no sandbox of JuCode's. Until the start gate is confirmed, whatever it \
    asks permission for is refused, but what it does without asking can't be stopped.";

impl Actor {
    /// Whether the gate stands, or the engine still runs as if it did.
    pub(super) fn is_held(&self) -> bool {
        self.held_since.is_some() || self.shared.policy.holds(&self.id) == Some(true)
    }

    pub(super) fn check_not_held(&self, what: &str) -> Result<()> {
        if self.is_held() { Err(hold::refusal(what)) } else { Ok(()) }
    }

    /// No work starts while this is so.
    pub(super) fn hold_has_changed(&self) -> bool {
        self.engine.is_some()
            && self.shared.policy.holds(&self.id).is_some_and(|held| held != self.held_since.is_some())
    }

    /// A running turn may end first, unless a gate has come and only its engine decides what the turn may do.
    pub(super) fn must_follow_hold(&self) -> bool {
        self.hold_has_changed() && (!self.is_running() || (self.abilities.own_approvals && self.held_since.is_none()))
    }

    /// An action from before the gate was meant for a writable session, so it waits for one.
    pub(super) fn is_held_back(&self, action: &Action) -> bool {
        self.is_held() && self.held_since.is_none_or(|since| action.created_at < since)
    }

    /// Only a question, or a command that a read-only sandbox will hold, is worth a person's answer.
    pub(super) fn hold_refuses(&self, ask: &Ask) -> bool {
        let is_confined = self.abilities.agents && self.held_since.is_some();
        // Leaving plan mode would offer to begin the work, which only the gate's confirmation does.
        let is_harmless = is_confined && !ask.card.name.starts_with("mcp") && ask.card.name != "ExitPlanMode";
        self.is_held() && ask.card.questions.is_empty() && !is_harmless
    }

    /// Takes back a mode that the engine went into by itself.
    pub(super) fn hold_mode(&self, change: &mut SessionOptions) {
        let is_loose = |mode: &mut ApprovalMode| !matches!(mode, ApprovalMode::Manual | ApprovalMode::Plan);
        if self.is_held() && change.approval_mode.take_if(is_loose).is_some() {
            self.tell_engine(Command::SetMode(ApprovalMode::Manual));
        }
    }

    /// Before the engine starts.
    pub(super) async fn settle_hold(&mut self) -> Result<()> {
        let (folder, is_held) = (self.folder.clone(), self.shared.policy.holds(&self.id));
        self.held_since = blocking(move || hold::settle_mark(&folder, is_held)).await?;
        if self.held_since.is_some() && !self.abilities.agents {
            self.stream.emit(Event::info(ONLY_WHAT_IT_ASKS));
        }
        Ok(())
    }

    pub(super) async fn follow_hold(&mut self) {
        if let Err(error) = self.change_hold(SessionOptions::default()).await {
            self.stream.emit_error(&error);
        }
        self.advance().await;
    }

    /// If it fails, the session is closed.
    async fn change_hold(&mut self, options: SessionOptions) -> Result<()> {
        let changed = match self.abilities.agents {
            true => self.restart_engine(options).await,
            false => self.change_hold_in_place().await,
        };
        if changed.is_err() {
            self.stop_engine(None).await;
            self.release();
        }
        changed
    }

    async fn restart_engine(&mut self, options: SessionOptions) -> Result<()> {
        self.stop_engine(None).await;
        self.state_events.retain(|event| !matches!(event, Event::ApprovalModePending { .. }));
        self.resume(options).await
    }

    /// For an engine that takes no limits, and that might lose its conversation with its process.
    async fn change_hold_in_place(&mut self) -> Result<()> {
        self.settle_hold().await?;
        if self.held_since.is_some() {
            self.close_notebook().await;
            self.interrupt(jucode_protocol::Interrupt { session: self.id.clone() }).await?;
            self.tell_engine(Command::SetMode(ApprovalMode::Manual));
        }
        Ok(())
    }

    pub(super) async fn hear_of_gate(&mut self, message: Option<GateMessage>) -> Result<Done> {
        self.check_hosted()?;
        if self.hold_has_changed() {
            self.refuse_held_cards();
        }
        match message {
            Some(message) => self.take_gate_message(message).await?,
            None if self.engine.is_none() => self.settle_hold().await?,
            None => {}
        }
        Ok(Done {})
    }

    async fn take_gate_message(&mut self, GateMessage { key, text, images, label, mode }: GateMessage) -> Result<()> {
        self.check_not_in_tui()?;
        check_message(&text, images.len(), Some(&key))?;
        self.peek_if_closed().await?;
        if self.recorder.state.admissions.contains_key(&key) {
            return Ok(());
        }
        self.check_queue_room()?;
        self.check_fits(&text)?;
        let options = SessionOptions { approval_mode: mode, ..SessionOptions::default() };
        // The work needs its mode now, so a turn that has slipped in since the confirmation is not waited for.
        if self.must_follow_hold() || (mode.is_some() && self.hold_has_changed()) {
            self.change_hold(options.clone()).await?;
        }
        self.open(options.clone()).await?;
        self.check_fits(&text)?;
        if let Some(mode) = mode.filter(|&mode| mode != self.mode && !self.is_held()) {
            self.recorder.commit(Record::Options(options)).await?;
            self.set_approval_mode(SetApprovalMode { session: self.id.clone(), mode }).await?;
        }
        let images = self.attach(images).await?;
        self.admit(text, images, Some(key), Origin::Person).await?;
        titles::label(&self.shared, &self.id, &label).await;
        Ok(())
    }
}
