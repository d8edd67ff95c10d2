//! A deferred action's way from the call that nobody could approve to the message that tells the model its outcome.
//!
//! Each step follows from the action's stage in the journal, so after a crash it goes on where it stopped.

use jucode_engine::{Call, Command, Origin, Record, ToolResult, ToolStatus, Verdict};
use jucode_protocol::{Action, DecideAction, Decision, Done, Error, Event, Result};
use jucode_store::{now_ms, random_hex};

use super::Actor;
use crate::{Happening, actions, state::Stage};

impl Actor {
    /// A call that can't be recorded must neither run nor be promised.
    pub(super) async fn defer(&mut self, call: &Call) -> Verdict {
        match self.record_action(call).await {
            Ok(action) => Verdict::Deferred { action },
            Err(error) => {
                self.stream.emit_error(&error);
                let why =
                    format!("This call has not run: it needs approval, and could not be kept for that ({error}).");
                Verdict::NotDeferred { why }
            }
        }
    }

    async fn record_action(&mut self, call: &Call) -> Result<String> {
        let digest = actions::digest(&call.name, &call.arguments, &self.place.cwd);
        if let Some(same) = self.shared.actions.open_of(&self.id).into_iter().find(|open| open.digest == digest) {
            return Ok(same.id);
        }
        let action = Action {
            id: format!("a-{}", random_hex(8)),
            session_id: self.id.clone(),
            cwd: self.place.cwd.clone(),
            call_id: call.id.clone(),
            name: call.name.clone(),
            arguments: jucode_config::redact(&call.arguments).into_owned(),
            summary: jucode_config::redact(&call.summary).into_owned(),
            subagent_id: call.subagent.clone(),
            digest,
            created_at: now_ms(),
        };
        self.recorder.commit(Record::ActionDeferred(action.clone())).await?;
        self.shared.actions.defer(action.clone()).await?;
        self.stream.emit(Event::ActionDeferred(action.clone()));
        self.tell(Happening::Waits { summary: format!("{}: {}", action.name, action.summary) });
        Ok(action.id)
    }

    pub(super) async fn decide_action(&mut self, op: DecideAction) -> Result<Done> {
        self.check_ability("decide_action")?;
        let action = self.shared.actions.find_open(&op.action)?;
        if action.session_id != self.id {
            return Err(Error::not_found("that action belongs to another session"));
        }
        self.reopen().await?;
        if op.decision == Decision::Allow && self.is_held_back(&action) {
            return Err(crate::hold::refusal("this action from before it stays open"));
        }
        // The journal may have known better.
        self.shared.actions.find_open(&action.id)?;
        self.mark_unfinished().await?;
        // An earlier program deferred it.
        if !self.recorder.state.actions.contains_key(&action.id) {
            self.recorder.commit(Record::ActionDeferred(action)).await?;
        }
        let allow = op.decision == Decision::Allow;
        self.shared.actions.decide(op.action.clone(), allow).await?;
        self.recorder.note(Record::ActionDecided { action: op.action, allow });
        if allow && !self.recorder.state.uncertain.is_empty() {
            self.stream.emit(Event::info("The action runs once the session is unblocked with /ack."));
        }
        Ok(Done {})
    }

    /// Reports the actions that are over, and runs the next that is allowed.
    pub(super) async fn advance_actions(&mut self) -> Result<()> {
        let report = |(action, stage): &(Action, Stage)| Some((action.id.clone(), outcome(action, stage)?));
        while let Some((action, (message, event))) = self.recorder.state.actions.values().find_map(report) {
            self.admit(message, Vec::new(), None, Origin::Action { action }).await?;
            self.stream.emit(event);
        }
        let state = &self.recorder.state;
        let may_run = |(action, stage): &&(Action, Stage)| *stage == Stage::Allowed && !self.is_held_back(action);
        let next = state.actions.values().find(may_run).map(|(action, _)| action.clone());
        let free = self.running_action.is_none() && state.uncertain.is_empty();
        if let Some(action) = next.filter(|_| free && self.may_work()) {
            self.running_action = Some(action.id.clone());
            self.interrupting &= self.recorder.state.turn.is_some();
            self.tell_engine(Command::RunAction(action));
        }
        Ok(())
    }

    /// Ends the action of an engine that has stopped. One that never started stays allowed.
    pub(super) async fn abandon_action(&mut self) {
        let Some(id) = self.running_action.take() else { return };
        if let Some((action, Stage::Started)) = self.recorder.state.actions.get(&id) {
            self.finish_tool(ToolResult::failure(&id, &action.name, "The session closed while this ran.")).await;
        }
    }
}

/// What the model and the clients are told of an action that is over. Clients match the first line.
fn outcome(action: &Action, stage: &Stage) -> Option<(String, Event)> {
    let Action { id, name, summary, .. } = action;
    let (decision, message, output, is_error) = match stage {
        Stage::Undecided | Stage::Allowed | Stage::Started => return None,
        Stage::Denied => {
            let message = format!("declined]\nThe user declined `{name}` ({summary}). Do not try it again unasked.");
            (Decision::Deny, message, String::new(), false)
        }
        Stage::Finished(result) => {
            let is_error = result.status == ToolStatus::Error;
            let (failed, output) =
                (if is_error { ", failed" } else { "" }, result.for_model.as_ref().unwrap_or(&result.text));
            let message = format!("approved and executed{failed}]\n`{name}` ({summary})\nresult:\n{output}");
            (Decision::Allow, message, result.text.clone(), is_error)
        }
        Stage::Uncertain => {
            let note = "JuCode stopped while it ran. Check what it did before you go on.";
            (
                Decision::Allow,
                format!("approved, outcome unknown]\n`{name}` ({summary})\n{note}"),
                note.to_owned(),
                true,
            )
        }
    };
    Some((
        format!("[deferred action {id} {message}"),
        Event::ActionDecided { id: id.clone(), decision, output, is_error },
    ))
}
