//! Tells whose turn is running and which turn a result ends.
//!
//! Claude Code also starts turns by itself, and runs a message that came too late for one turn as the next. So every
//! prompt has a UUID, and a result ends only the turn whose prompt it has taken.

use std::{collections::VecDeque, mem};

use jucode_engine::child::{Output, Prompt};
use jucode_protocol::{Error, Outcome, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, control::Asked, prompt, reply::ApiError, usage::Spent};

const SIGN_IN: &str = "Claude Code is not signed in for the user that runs the daemon. \
    Run `claude auth login` in a terminal on that computer, or check its API key, then send the message again.";

pub(super) struct Turns {
    seed: String,
    prompts: u32,
    /// The prompt of the turn that the session ordered, or is about to.
    ordered: Option<Sent>,
    /// One at a time, since Claude Code would merge those that miss the turn, and the session runs each by itself.
    steered: Option<Sent>,
    unsent: VecDeque<Prompt>,
    /// A turn that Claude Code began by itself has been announced.
    own: bool,
    /// Claude Code is at work, so a result will come.
    working: bool,
    /// A steered prompt whose turn ended before the session could order it.
    ended_early: Option<(String, Result<Outcome>)>,
}

struct Sent {
    uuid: String,
    execution_id: String,
    stage: Stage,
    /// False for a steered prompt that missed its turn, until the session orders it as the next.
    ordered: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Queued,
    Started,
    Completed,
    Cancelled,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TurnResult {
    is_error: bool,
    result: String,
    errors: Vec<String>,
    terminal_reason: String,
    api_error_status: Option<u16>,
    origin: Value,
    user_message_uuids: Vec<String>,
    fast_mode_state: Option<String>,
    model_usage_since_last_result: Option<Spent>,
}

impl Turns {
    pub(super) fn new(seed: String) -> Self {
        let (ordered, steered, unsent, ended_early) = Default::default();
        Self { seed, prompts: 0, ordered, steered, unsent, own: false, working: false, ended_early }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.ordered.is_none() && !self.own
    }

    /// Whether the session has also heard of every turn that has run.
    pub(super) fn is_settled(&self) -> bool {
        self.is_idle() && self.ended_early.is_none()
    }

    fn ends_ordered(&self, result: &TurnResult) -> bool {
        let Some(sent) = &self.ordered else { return false };
        let unprompted = result.origin["kind"].as_str().is_some_and(|kind| kind != "human");
        let unclaimed = !unprompted && result.user_message_uuids.is_empty();
        result.user_message_uuids.contains(&sent.uuid)
            || matches!(sent.stage, Stage::Completed | Stage::Cancelled)
            || (unclaimed && (sent.stage == Stage::Started || !self.own))
    }
}

impl TurnResult {
    fn words(&self) -> String {
        let errors = self.errors.iter().map(String::as_str).filter(|error| !error.starts_with("[ede_diagnostic]"));
        let errors = errors.collect::<Vec<_>>().join("\n");
        let words = [&errors, &self.result, &self.terminal_reason].into_iter().find(|words| !words.is_empty());
        words.cloned().unwrap_or_else(|| "Claude Code ended the turn with an error, and gave no reason.".to_owned())
    }

    fn outcome(&self, error: Option<ApiError>) -> Result<Outcome> {
        if self.terminal_reason.starts_with("aborted") {
            return Ok(Outcome::Interrupted);
        }
        let error = match error {
            Some(error) if self.is_error || error.is_signed_out() => error,
            _ if self.is_error => ApiError { kind: String::new(), words: self.words() },
            _ => return Ok(Outcome::Completed),
        };
        let words = jucode_config::redact(&error.words);
        Err(match error.kind.as_str() {
            _ if error.is_signed_out() || self.api_error_status == Some(401) => {
                Error::unavailable(format!("{words}\n{SIGN_IN}"))
            }
            "rate_limit" => Error::rate_limited(words),
            "model_not_found" => Error::unavailable(format!("{words}\nPick another model with /model.")),
            _ => Error::unavailable(words),
        })
    }
}

impl Claude {
    pub(super) fn begin_turn(&mut self, mut prompt: Prompt) {
        if let Some((_, outcome)) = self.turns.ended_early.take().filter(|(id, _)| *id == prompt.execution_id) {
            return self.out.push(Output::TurnEnded(outcome));
        }
        match &mut self.turns.ordered {
            Some(sent) if sent.execution_id == prompt.execution_id => sent.ordered = true,
            _ => {
                self.lending.add_unread(&mut prompt);
                self.turns.ordered = Some(Sent { ordered: true, ..self.send_prompt(prompt) });
            }
        }
    }

    pub(super) fn steer(&mut self, prompt: Prompt) {
        // If the turn has just ended, the session orders this prompt as the next.
        if self.turns.own || self.turns.ordered.as_ref().is_some_and(|sent| sent.ordered) {
            self.turns.unsent.push_back(prompt);
            self.send_steered();
        }
    }

    pub(super) fn interrupt(&mut self) {
        self.turns.unsent.clear();
        self.ask(Asked::Nothing, json!({"subtype": "interrupt", "cancel_queued": true}));
    }

    fn send_steered(&mut self) {
        if self.turns.steered.is_none()
            && let Some(prompt) = self.turns.unsent.pop_front()
        {
            self.turns.steered = Some(self.send_prompt(prompt));
        }
    }

    fn send_prompt(&mut self, prompt: Prompt) -> Sent {
        self.turns.prompts += 1;
        let uuid = format!("{:.28}{:08x}", self.turns.seed, self.turns.prompts);
        let execution_id = prompt.execution_id.clone();
        self.send(&prompt::frame(&uuid, prompt));
        Sent { uuid, execution_id, stage: Stage::Queued, ordered: false }
    }

    /// Comes before anything that belongs to a turn.
    pub(super) fn working(&mut self) {
        self.turns.working = true;
        if self.turns.is_idle() {
            self.turns.own = true;
            self.out.push(Output::OwnTurnStarted);
        }
    }

    pub(super) fn lifecycle(&mut self, uuid: &str, state: &str) {
        let stage = match state {
            "started" => Stage::Started,
            "completed" => Stage::Completed,
            "cancelled" | "discarded" | "refused" => Stage::Cancelled,
            _ => return,
        };
        if let Some(steered) = self.turns.steered.take_if(|sent| sent.uuid == uuid) {
            if stage != Stage::Cancelled {
                self.out.push(Output::SteerRead(steered.execution_id));
                self.send_steered();
            }
        } else if let Some(sent) = self.turns.ordered.as_mut().filter(|sent| sent.uuid == uuid) {
            let unread = mem::replace(&mut sent.stage, stage) == Stage::Queued && stage == Stage::Cancelled;
            if unread && !sent.ordered {
                // It is sent again when the session orders it.
                self.turns.ordered = None;
            } else if stage == Stage::Cancelled && !self.turns.working {
                // No result comes for a prompt that never reached the model.
                let refused = Error::unavailable("Claude Code did not take the message. Send it again.");
                self.end_ordered(if state == "cancelled" { Ok(Outcome::Interrupted) } else { Err(refused) });
            }
        }
    }

    pub(super) fn result(&mut self, mut result: TurnResult) {
        if !self.ready {
            return if result.is_error {
                self.refuse_start(&result.words())
            };
        }
        self.settle_usage(result.model_usage_since_last_result.take());
        self.fast_state_is(result.fast_mode_state.take());
        let outcome = result.outcome(self.end_replies());
        let ends_ordered = self.turns.ends_ordered(&result);
        self.turns.working = false;
        if mem::take(&mut self.turns.own) {
            self.out.push(Output::OwnTurnEnded(outcome.clone()));
        }
        if ends_ordered {
            self.end_ordered(outcome);
        } else if self.turns.ordered.is_none() {
            self.carry_steered();
        }
        self.end_calls();
    }

    fn end_ordered(&mut self, outcome: Result<Outcome>) {
        match self.turns.ordered.take() {
            Some(sent) if !sent.ordered => self.turns.ended_early = Some((sent.execution_id, outcome)),
            _ => self.out.push(Output::TurnEnded(outcome)),
        }
        self.carry_steered();
    }

    /// A steered prompt that is still unread runs next, and must not be sent a second time.
    fn carry_steered(&mut self) {
        self.turns.ordered = self.turns.steered.take();
        self.turns.unsent.clear();
    }
}
