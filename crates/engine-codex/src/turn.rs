//! The turns of the conversation's own thread: starting, steering, interrupting and ending them.

use std::mem;

use jucode_engine::child::{Output, Prompt};
use jucode_protocol::{Error, Event, Outcome, PlanStep, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    commands::COMPACT,
    failure::{self, TurnError},
    item::snake_case,
    translator::{AppServer, Purpose, Response, read},
};

#[derive(Default)]
pub(crate) struct Turns {
    /// The turn that Codex runs now.
    pub(crate) running: Option<String>,
    /// Its model, which `/model` does not change.
    pub(crate) model: String,
    ordered: Option<Ordered>,
    /// The running turn was announced as Codex's own.
    own: bool,
    interrupting: bool,
    compacting: bool,
    retries: u32,
    /// Steered messages that wait for the turn's id.
    unsent: Vec<Value>,
    /// The execution ids of the steered messages that the model has not read.
    unread: Vec<String>,
    /// The last turn, in case its end overtakes the answer that names it.
    ended: Option<(String, Result<Outcome>)>,
}

/// Which of Codex's turns is the one that the session ordered.
#[derive(PartialEq)]
enum Ordered {
    /// The one that the answer to `turn/start` will name, which may be running already.
    Asked,
    /// The next to start: the answer to a compaction names none.
    Next,
    Known(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TurnNews {
    #[serde(default)]
    thread_id: String,
    turn: Turn,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Turn {
    pub(crate) id: String,
    pub(crate) status: String,
    pub(crate) error: Option<TurnError>,
    /// In seconds.
    pub(crate) started_at: Option<u64>,
    pub(crate) duration_ms: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RequestFailed {
    thread_id: String,
    error: TurnError,
    will_retry: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlanNews {
    thread_id: String,
    plan: Vec<PlanStep>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Rerouted {
    thread_id: String,
    from_model: String,
    to_model: String,
    reason: String,
}

impl Turns {
    pub(crate) fn is_busy(&self) -> bool {
        self.ordered.is_some() || self.running.is_some()
    }
}

impl AppServer {
    pub(crate) fn start_turn(&mut self, prompt: &Prompt) {
        self.turns.ended = None;
        if prompt.text.trim() == COMPACT && prompt.images.is_empty() {
            self.turns.ordered = Some(Ordered::Next);
            return self.request("thread/compact/start", json!({ "threadId": self.thread }), Purpose::Turn);
        }
        self.turns.ordered = Some(Ordered::Asked);
        let mut turn = with_message(self.settings.params(&self.thread), prompt);
        self.add_context(&mut turn);
        if self.account.signed_out {
            self.request("account/read", json!({}), Purpose::Account { turn });
        } else {
            self.request("turn/start", turn, Purpose::Turn);
        }
    }

    /// Signed out, Codex would retry for a long time before it said so.
    pub(crate) fn account_checked(&mut self, turn: Value, response: Response) {
        self.account.note(response);
        if self.account.signed_out {
            self.end_ordered(Err(failure::signed_out()));
        } else {
            self.request("turn/start", turn, Purpose::Turn);
        }
    }

    pub(crate) fn turn_accepted(&mut self, response: Response) {
        if response.is_ok() && self.turns.ordered != Some(Ordered::Asked) {
            return;
        }
        match (read::<TurnNews>(response), self.turns.ended.take()) {
            (Ok(news), Some((ended, outcome))) if ended == news.turn.id => self.end_ordered(outcome),
            (Ok(news), _) => self.turns.ordered = Some(Ordered::Known(news.turn.id)),
            (Err(why), _) => {
                self.end_ordered(Err(Error::unavailable(format!("Codex could not start the turn: {why}"))))
            }
        }
    }

    pub(crate) fn turn_started(&mut self, TurnNews { thread_id, turn }: TurnNews) {
        if thread_id != self.thread {
            return self.subagent_turn_started(&thread_id, turn);
        }
        match self.turns.ordered {
            Some(Ordered::Next) => self.turns.ordered = Some(Ordered::Known(turn.id.clone())),
            Some(_) => {}
            None => self.announce_own_turn(),
        }
        (self.turns.running, self.turns.retries) = (Some(turn.id), 0);
        self.turns.model.clone_from(&self.settings.model);
        self.emit(Event::Connecting);
        self.bill();
        if self.turns.interrupting { self.interrupt() } else { self.send_steered() }
    }

    fn announce_own_turn(&mut self) {
        self.turns.own = true;
        self.out.push(Output::OwnTurnStarted);
    }

    pub(crate) fn steer(&mut self, prompt: &Prompt) {
        self.turns.unread.push(prompt.execution_id.clone());
        self.turns.unsent.push(with_message(json!({ "threadId": self.thread }), prompt));
        self.send_steered();
    }

    /// One that Codex refuses stays unread, and so becomes the next turn.
    fn send_steered(&mut self) {
        let Some(turn) = self.turns.running.clone().filter(|_| !self.turns.interrupting) else { return };
        for mut params in mem::take(&mut self.turns.unsent) {
            params["expectedTurnId"] = json!(turn);
            self.request("turn/steer", params, Purpose::Attempt);
        }
    }

    pub(crate) fn message_read(&mut self, execution_id: &str) {
        if let Some(at) = self.turns.unread.iter().position(|unread| unread == execution_id) {
            self.cut_reply_off();
            self.out.push(Output::SteerRead(self.turns.unread.remove(at)));
        }
    }

    pub(crate) fn interrupt(&mut self) {
        self.turns.interrupting = self.turns.is_busy();
        if let Some(turn) = &self.turns.running {
            self.request("turn/interrupt", json!({ "threadId": self.thread, "turnId": turn }), Purpose::Attempt);
        }
        self.interrupt_subagents();
    }

    pub(crate) fn turn_completed(&mut self, TurnNews { thread_id, turn }: TurnNews) {
        if turn.status != "completed" {
            self.withdraw_cards_of(&thread_id);
            self.end_escalations(&thread_id);
        }
        if thread_id != self.thread {
            return self.subagent_turn_ended(&thread_id, turn);
        }
        self.turns.running.take_if(|running| *running == turn.id);
        if self.turns.interrupting || turn.status == "interrupted" {
            // Codex leaves the turn's commands running.
            self.interrupt_subagents();
            return self.end_commands(&thread_id, Purpose::Clean { turn: turn.id });
        }
        let outcome = match &*turn.status {
            "failed" => Err(turn.error.unwrap_or_default().explain(&self.settings)),
            _ => Ok(Outcome::Completed),
        };
        if outcome.is_ok() {
            self.end_reply();
        }
        self.leave_commands_running();
        self.end_turn(&turn.id, outcome);
    }

    pub(crate) fn end_commands(&mut self, thread: &str, purpose: Purpose) {
        self.request("thread/backgroundTerminals/clean", json!({ "threadId": thread }), purpose);
    }

    pub(crate) fn end_turn(&mut self, turn: &str, outcome: Result<Outcome>) {
        if mem::take(&mut self.turns.compacting) {
            let error = outcome.as_ref().err().map_or("interrupted", |error| &error.message).to_owned();
            self.emit(Event::CompactionFailed { error });
        }
        self.reply = Default::default();
        self.calls.forget(&self.thread);
        if matches!(&self.turns.ordered, Some(Ordered::Known(ordered)) if ordered == turn) {
            return self.end_ordered(outcome);
        }
        self.turns.ended = Some((turn.to_owned(), outcome.clone()));
        self.settle();
        if self.turns.running.is_none() && mem::take(&mut self.turns.own) {
            self.out.push(Output::OwnTurnEnded(outcome));
        }
    }

    fn end_ordered(&mut self, outcome: Result<Outcome>) {
        (self.turns.ordered, self.turns.own) = (None, false);
        self.settle();
        self.out.push(Output::TurnEnded(outcome));
        if self.turns.running.is_some() {
            self.announce_own_turn();
        }
    }

    fn settle(&mut self) {
        if self.turns.ordered.is_none() {
            (self.turns.interrupting, self.turns.unsent, self.turns.unread) = Default::default();
        }
        if !self.turns.is_busy() {
            self.apply_pending_mode();
        }
    }

    /// The last failure comes again with the turn's end.
    pub(crate) fn request_failed(&mut self, RequestFailed { thread_id, error, will_retry }: RequestFailed) {
        if will_retry && thread_id == self.thread {
            self.reply = Default::default();
            self.turns.retries = self.turns.retries.saturating_add(1);
            self.emit(Event::Retrying { attempt: self.turns.retries });
            // Codex waits for a network without end, so the cause must not wait for the turn's end.
            if self.turns.retries == 1 {
                self.emit(Event::info(jucode_config::redact(&error.words())));
            }
        }
    }

    pub(crate) fn set_compacting(&mut self, compacting: bool) {
        self.turns.compacting = compacting;
        self.emit(if compacting { Event::CompactionStart } else { Event::CompactionEnd });
    }

    pub(crate) fn plan_updated(&mut self, PlanNews { thread_id, mut plan }: PlanNews) {
        if thread_id == self.thread {
            plan.iter_mut().for_each(|step| step.status = snake_case(&step.status));
            self.emit(Event::Plan { plan });
        }
    }

    pub(crate) fn rerouted(&mut self, Rerouted { thread_id, from_model, to_model, reason }: Rerouted) {
        if thread_id == self.thread {
            self.emit(Event::ModelFallback { from: from_model, to: to_model, reason });
        }
    }
}

/// Codex echoes the execution id when the model reads the message.
fn with_message(mut params: Value, prompt: &Prompt) -> Value {
    let text = (!prompt.text.is_empty()).then(|| json!({ "type": "text", "text": prompt.text }));
    let images =
        prompt.images.iter().map(|image| json!({ "type": "localImage", "path": image.path.to_string_lossy() }));
    params["input"] = text.into_iter().chain(images).collect();
    params["clientUserMessageId"] = json!(prompt.execution_id);
    params
}
