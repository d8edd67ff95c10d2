//! Cards that wait for a person, and the mode that decides which calls get one.

use std::collections::BTreeMap;

use jucode_engine::{Answer, Ask, Call, Command, Record, Verdict};
use jucode_protocol::{
    AlwaysScope, ApprovalMode, ApprovalRequest, Approve, Decision, Done, Error, Event, Question, Resolution, Result,
    SessionOptions, SetApprovalMode, text::head,
};
use jucode_store::Durability;
use tokio::sync::oneshot;

use super::Actor;
use crate::gate::{self, Needs};

/// A card that is open.
pub(super) struct Approval {
    pub(super) card: ApprovalRequest,
    waiter: Waiter,
}

enum Waiter {
    /// A call that our own gate holds.
    Call(Call, oneshot::Sender<Verdict>),
    /// An engine with its own approvals.
    Engine { for_person: bool, answer: oneshot::Sender<Answer> },
}

impl Actor {
    pub(super) async fn permit(&mut self, mut call: Call, verdict: oneshot::Sender<Verdict>) {
        let needs = self.needs(&call);
        let decided = if self.interrupting {
            Verdict::Expired
        } else if needs == Needs::Nothing {
            Verdict::Allow
        } else if let Some(verdict) = while_planning(needs) {
            verdict
        } else if needs == Needs::Rule {
            Verdict::AllowByRule
        } else if needs == Needs::Review {
            Verdict::Review
        } else if self.watchers.is_empty() && !self.abilities.own_approvals {
            self.defer(&call).await
        } else {
            let card = ApprovalRequest {
                call_id: call.id.clone(),
                name: call.name.clone(),
                summary: call.summary.clone(),
                arguments: call.arguments.clone(),
                subagent_id: call.subagent.clone(),
                hunks: Some(std::mem::take(&mut call.hunks)).filter(|hunks| !hunks.is_empty()),
                diff: call.diff.take(),
                scopes: gate::grant(&call)
                    .filter(|_| !self.is_held())
                    .map(|_| AlwaysScope::Session)
                    .into_iter()
                    .collect(),
                ..ApprovalRequest::default()
            };
            return self.open_card(Approval { card, waiter: Waiter::Call(call, verdict) }).await;
        };
        let _ = verdict.send(decided);
    }

    pub(super) async fn ask(&mut self, ask: Ask, answer: oneshot::Sender<Answer>) {
        if self.hold_refuses(&ask) {
            self.stream.emit(Event::info(format!("Refused until the start gate is confirmed: {}", ask.card.name)));
            return drop(answer.send(Answer::Deny));
        }
        let approval = Approval { card: ask.card, waiter: Waiter::Engine { for_person: ask.for_person, answer } };
        if self.interrupting && self.is_running() {
            approval.answer(Answer::Expired);
        } else if self.asks(&approval) {
            self.open_card(approval).await;
        } else {
            approval.answer(allow_once());
        }
    }

    async fn open_card(&mut self, approval: Approval) {
        // Only so that it is known as expired after a crash, which is not worth refusing the card for.
        self.recorder.note(Record::ApprovalAsked { call_id: approval.card.call_id.clone() });
        let _ = self.recorder.flush(Durability::Written).await;
        self.stream.emit(Event::ApprovalRequest(approval.card.clone()));
        self.tell_of_card(&approval.card);
        self.approvals.push(approval);
    }

    fn needs(&self, call: &Call) -> Needs {
        if self.is_held() {
            return crate::hold::needs(call, self.held_since.is_some());
        }
        gate::needs(self.mode, call, |grant| self.recorder.state.granted.contains(grant))
    }

    fn asks(&self, approval: &Approval) -> bool {
        match &approval.waiter {
            Waiter::Call(call, _) => self.needs(call) != Needs::Nothing,
            Waiter::Engine { for_person, .. } => {
                *for_person || self.is_held() || self.coming_mode() != ApprovalMode::FullAccess
            }
        }
    }

    /// The mode that was last asked for, which an engine may still be waiting to apply.
    fn coming_mode(&self) -> ApprovalMode {
        let mut pending = self.state_events.iter().filter_map(|event| match event {
            Event::ApprovalModePending { mode } => *mode,
            _ => None,
        });
        pending.next().unwrap_or(self.mode)
    }

    pub(super) async fn approve(&mut self, op: Approve) -> Result<Done> {
        let Some(at) = self.approvals.iter().position(|open| open.card.call_id == op.call_id) else {
            self.peek_if_closed().await?;
            return Err(self.late_answer(op.call_id));
        };
        if op.hunks.is_some() {
            let hunks = read_hunks(&self.approvals[at], op)?;
            self.settle_call(at, Resolution::Allow, Verdict::AllowHunks(hunks));
            return Ok(Done {});
        }
        let answer = read_answer(&self.approvals[at].card, op)?;
        if let (Answer::Allow { always: Some(_), .. }, Waiter::Call(call, _)) = (&answer, &self.approvals[at].waiter)
            && let Some(tool) = gate::grant(call)
        {
            self.recorder.commit(Record::Granted { tool }).await?;
        }
        let approval = self.approvals.remove(at);
        self.resolve(approval, answer);
        self.allow_what_no_longer_asks();
        Ok(Done {})
    }

    fn late_answer(&mut self, call_id: String) -> Error {
        match self.recorder.state.cards.iter().rfind(|(id, _)| *id == call_id).map(|(_, outcome)| *outcome) {
            Some(Some(Resolution::Allow)) => Error::conflict("that call was already allowed"),
            Some(Some(Resolution::Deny)) => Error::conflict("that call was already denied"),
            Some(Some(Resolution::Deferred)) => {
                Error::conflict("that call became a deferred action: use `decide_action`")
            }
            Some(Some(Resolution::Expired) | None) => {
                // A client that kept the card across a restart has not heard this yet.
                self.stream.emit(Event::ApprovalResolved { call_id, outcome: Resolution::Expired });
                Error::conflict("that approval has expired")
            }
            None => Error::not_found("no approval with that `call_id` is open"),
        }
    }

    pub(super) async fn set_approval_mode(&mut self, mut op: SetApprovalMode) -> Result<Done> {
        gate::check_mode(op.mode, self.abilities)?;
        if self.is_held() && op.mode != ApprovalMode::Manual {
            self.stream.emit(Event::info("The session stays read-only until its start gate is confirmed."));
            op.mode = ApprovalMode::Manual;
        }
        // Given at the opening too, so that a queue which the opening starts runs in the new mode.
        let change = SessionOptions { approval_mode: Some(op.mode), ..SessionOptions::default() };
        self.open(change.clone()).await?;
        if self.abilities.own_approvals {
            return self.pass_to_engine(Command::SetMode(op.mode));
        }
        if self.recorder.state.options.approval_mode != Some(op.mode) {
            self.recorder.commit(Record::Options(change)).await?;
        }
        self.enter_mode(op.mode);
        Ok(Done {})
    }

    pub(super) fn enter_mode(&mut self, mode: ApprovalMode) {
        self.mode = mode;
        self.stream.emit(Event::status(format!("approval mode: {mode}")));
        self.emit_state(Event::ApprovalMode { mode });
        for at in (0..self.approvals.len()).rev() {
            if let Waiter::Call(call, _) = &self.approvals[at].waiter
                && let Some(verdict) = while_planning(self.needs(call))
            {
                let outcome = if verdict == Verdict::AllowReadOnly { Resolution::Allow } else { Resolution::Deny };
                self.settle_call(at, outcome, verdict);
            }
        }
        self.allow_what_no_longer_asks();
    }

    /// A card from before the start gate offers what can no longer be allowed.
    pub(super) fn refuse_held_cards(&mut self) {
        for at in (0..self.approvals.len()).rev() {
            if matches!(&self.approvals[at].waiter, Waiter::Call(call, _) if self.needs(call) == Needs::NoGate) {
                self.settle_call(at, Resolution::Deny, Verdict::Held);
            }
        }
    }

    pub(super) fn allow_what_no_longer_asks(&mut self) {
        while let Some(at) = self.approvals.iter().position(|open| !self.asks(open)) {
            let approval = self.approvals.remove(at);
            self.resolve(approval, allow_once());
        }
    }

    /// Nobody is left to answer. The cards of an engine with its own approvals wait all the same.
    pub(super) async fn defer_approvals(&mut self) {
        for approval in std::mem::take(&mut self.approvals) {
            let (call, waiting) = match approval.waiter {
                Waiter::Call(call, waiting) if !self.abilities.own_approvals => (call, waiting),
                _ => {
                    self.tell_of_card(&approval.card);
                    self.approvals.push(approval);
                    continue;
                }
            };
            let verdict = self.defer(&call).await;
            let is_deferred = matches!(verdict, Verdict::Deferred { .. });
            self.close_card(call.id, if is_deferred { Resolution::Deferred } else { Resolution::Expired });
            let _ = waiting.send(verdict);
        }
    }

    pub(super) fn expire_approvals(&mut self, which: impl Fn(&ApprovalRequest) -> bool) {
        for approval in self.approvals.extract_if(.., |open| which(&open.card)).collect::<Vec<_>>() {
            self.resolve(approval, Answer::Expired);
        }
    }

    fn resolve(&mut self, approval: Approval, answer: Answer) {
        let outcome = match answer {
            Answer::Allow { .. } => Resolution::Allow,
            Answer::Deny => Resolution::Deny,
            Answer::Expired => Resolution::Expired,
        };
        self.close_card(approval.card.call_id.clone(), outcome);
        approval.answer(answer);
    }

    /// For a card of our own gate.
    fn settle_call(&mut self, at: usize, outcome: Resolution, verdict: Verdict) {
        let Approval { card, waiter } = self.approvals.remove(at);
        self.close_card(card.call_id, outcome);
        if let Waiter::Call(_, waiting) = waiter {
            let _ = waiting.send(verdict);
        }
    }

    fn close_card(&mut self, call_id: String, outcome: Resolution) {
        self.recorder.note(Record::ApprovalResolved { call_id: call_id.clone(), outcome });
        self.stream.emit(Event::ApprovalResolved { call_id, outcome });
    }
}

impl Approval {
    /// An engine that has stopped waiting needs no answer.
    fn answer(self, given: Answer) {
        match (self.waiter, given) {
            (Waiter::Engine { answer, .. }, given) => drop(answer.send(given)),
            (Waiter::Call(_, verdict), Answer::Allow { .. }) => drop(verdict.send(Verdict::Allow)),
            (Waiter::Call(_, verdict), Answer::Deny) => drop(verdict.send(Verdict::Deny)),
            (Waiter::Call(_, verdict), Answer::Expired) => drop(verdict.send(Verdict::Expired)),
        }
    }
}

fn allow_once() -> Answer {
    Answer::Allow { always: None, answers: BTreeMap::new() }
}

/// Plan mode asks nobody, nor does a start gate about what it forbids.
fn while_planning(needs: Needs) -> Option<Verdict> {
    match needs {
        Needs::ReadOnly => Some(Verdict::AllowReadOnly),
        Needs::OtherMode => Some(Verdict::Refuse),
        Needs::NoGate => Some(Verdict::Held),
        _ => None,
    }
}

/// The ids of the hunks that an answer chooses.
fn read_hunks(approval: &Approval, op: Approve) -> Result<Vec<String>> {
    let (Some(offered), Waiter::Call(..)) = (&approval.card.hunks, &approval.waiter) else {
        return Err(Error::bad_request("that request offers no hunks: allow or deny the whole call"));
    };
    let (chosen, ids) = (op.hunks.unwrap_or_default(), offered.iter().map(|hunk| hunk.id.as_str()).collect::<Vec<_>>());
    if op.decision == Decision::Deny || chosen.is_empty() {
        return Err(Error::bad_request("`hunks` names the hunks to allow; to apply none, deny without it"));
    }
    if op.always == Some(true) || op.always_scope.is_some() {
        return Err(Error::bad_request("`hunks` can't be combined with `always`"));
    }
    match chosen.iter().find(|id| !ids.contains(&id.as_str())) {
        Some(id) => Err(Error::bad_request(format!("there is no hunk `{}`, only {}", head(id, 64), ids.join(", ")))),
        None => Ok(chosen),
    }
}

/// Checks an answer against its card.
fn read_answer(card: &ApprovalRequest, op: Approve) -> Result<Answer> {
    if op.decision == Decision::Deny {
        return Ok(Answer::Deny);
    }
    if op.always_scope.is_some_and(|scope| !card.scopes.contains(&scope)) {
        return Err(Error::bad_request("`always_scope` is not among that request's `scopes`"));
    }
    // A client that knows no scopes offers "always" on every card; where there is none, it allows this call.
    let for_session = (op.always == Some(true)).then_some(AlwaysScope::Session).filter(|it| card.scopes.contains(it));
    let answers = read_answers(&card.questions, op.answers.unwrap_or_default())?;
    Ok(Answer::Allow { always: op.always_scope.or(for_session), answers })
}

/// Puts each answer under its question's text. A header may stand for that; a question left out is answered by nothing.
fn read_answers(questions: &[Question], mut given: BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    if given.is_empty() && !questions.is_empty() {
        return Err(Error::bad_request("that request has questions: give `answers`, or deny it"));
    }
    let mut take = |asked: &Question| given.remove(&asked.question).or_else(|| given.remove(&asked.header));
    let answers = questions.iter().map(|asked| (asked.question.clone(), take(asked).unwrap_or_default())).collect();
    match given.keys().next() {
        Some(unknown) => Err(Error::bad_request(format!("that request has no question `{unknown}`"))),
        None => Ok(answers),
    }
}
