//! Asks at the terminal about the tool calls that wait for approval, one at a time.

use std::io;

use jucode_protocol::{ApprovalRequest, Approve, Decision, Event, Resolution, SessionId};

use super::{
    card::Card,
    keyboard::Keyboard,
    screen::{BOLD, DIM, PLAIN},
    text,
    view::View,
};

/// What a person typed at a question.
pub(crate) enum Answer {
    Decide { decision: Decision, always: bool },
    Later,
    Unclear,
}

/// A session's open approvals, oldest first.
pub(crate) struct Approvals {
    keyboard: Option<Keyboard>,
    open: Vec<ApprovalRequest>,
    /// The call whose card is on the screen.
    shown: Option<String>,
}

impl Approvals {
    pub(crate) fn new(keyboard: Option<Keyboard>) -> Self {
        Self { keyboard, open: Vec::new(), shown: None }
    }

    /// Starts again from a snapshot's events.
    pub(crate) fn reset(&mut self, events: &[Event], view: &mut View) {
        self.open.clear();
        events.iter().for_each(|event| self.observe(event, view));
        if self.shown.take_if(|shown| self.open.first().is_none_or(|first| first.call_id != *shown)).is_some() {
            view.aside("The question is no longer open.");
        }
    }

    pub(crate) fn observe(&mut self, event: &Event, view: &mut View) {
        match event {
            Event::ApprovalRequest(ApprovalRequest { questions, summary, .. }) if !questions.is_empty() => {
                view.aside(&format!("A question waits on the page (`jucode open`): {}", text::one_line(summary)));
            }
            Event::ApprovalRequest(request) if self.keyboard.is_some() => self.open.push(request.clone()),
            Event::ApprovalRequest(ApprovalRequest { name, summary, .. }) => {
                view.aside(&format!("Another client is asked to approve {name}: {}", text::one_line(summary)));
            }
            Event::ApprovalResolved { call_id, outcome } => {
                self.open.retain(|request| request.call_id != *call_id);
                match (self.shown.take_if(|shown| shown == call_id), outcome) {
                    (Some(_), Resolution::Allow) => view.aside("Allowed in another client."),
                    (Some(_), Resolution::Deny) => view.aside("Denied in another client."),
                    // The deferred action, or the turn's end, says the rest.
                    (Some(_), Resolution::Deferred | Resolution::Expired) | (None, _) => {}
                }
            }
            _ => {}
        }
    }

    /// Puts the oldest question on the screen, unless the cursor stands behind it already.
    pub(crate) fn ask(&mut self, view: &mut View) -> io::Result<()> {
        let (Some(keyboard), Some(request)) = (&self.keyboard, self.open.first()) else { return Ok(()) };
        if self.shown.is_none() {
            keyboard.discard()?;
            view.proposal(&Card::asked(request));
            self.shown = Some(request.call_id.clone());
        }
        if !view.screen.is_asking() {
            let choices = format!(" [y]es, [n]o, [a]lways for {}", text::one_line(&request.name));
            view.screen.ask(&[(BOLD, "  Allow?"), (DIM, &choices), (PLAIN, " › ")]);
        }
        Ok(())
    }

    /// Waits for an answer to the question on the screen, and for good if there is none.
    pub(crate) async fn answer(&self) -> Answer {
        let (Some(keyboard), Some(_)) = (&self.keyboard, &self.shown) else { return std::future::pending().await };
        let Some(line) = keyboard.line().await else { return Answer::Later };
        match line.trim().to_lowercase().as_str() {
            "y" | "yes" => Answer::Decide { decision: Decision::Allow, always: false },
            "a" | "always" => Answer::Decide { decision: Decision::Allow, always: true },
            "n" | "no" => Answer::Decide { decision: Decision::Deny, always: false },
            _ => Answer::Unclear,
        }
    }

    /// The op that answers the question on the screen.
    pub(crate) fn op(&self, session: &SessionId, decision: Decision, always: bool) -> Option<Approve> {
        let call_id = self.shown.clone()?;
        Some(Approve {
            session: session.clone(),
            call_id,
            decision,
            always: always.then_some(true),
            always_scope: None,
            hunks: None,
            answers: None,
        })
    }

    /// Asks no more about the calls that are open now.
    pub(crate) fn forget(&mut self) {
        self.open.clear();
        self.shown = None;
    }

    /// Takes the question on the screen as answered.
    pub(crate) fn settle(&mut self) {
        let shown = self.shown.take();
        self.open.retain(|request| Some(&request.call_id) != shown.as_ref());
    }
}
