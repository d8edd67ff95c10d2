//! Tool calls that wait for a person, and the mode that decides which do.

use std::collections::VecDeque;

use jucode_engine::{Call, Record, Verdict};
use jucode_protocol::{
    ApprovalRequest, Approve, Decision, Done, Error, Event, Resolution, Result, SessionOptions, SetApprovalMode,
};
use tokio::sync::oneshot;

use super::Actor;
use crate::gate;

/// How many settled approvals are remembered, to tell a late client what happened.
const REMEMBERED: usize = 32;

#[derive(Default)]
pub(super) struct Approvals {
    open: Vec<Open>,
    settled: VecDeque<(String, Resolution)>,
}

struct Open {
    call: Call,
    verdict: oneshot::Sender<Verdict>,
}

impl Approvals {
    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub(super) fn cards(&self) -> impl Iterator<Item = Event> {
        self.open.iter().map(|open| card(&open.call))
    }

    fn find(&self, call_id: &str) -> Result<usize> {
        self.open.iter().position(|open| open.call.id == call_id).ok_or_else(|| {
            match self.settled.iter().rfind(|(id, _)| id == call_id).map(|(_, resolution)| resolution) {
                Some(Resolution::Allow) => Error::conflict("that call was already allowed"),
                Some(Resolution::Deny) => Error::conflict("that call was already denied"),
                Some(Resolution::Deferred) => {
                    Error::conflict("that call became a deferred action: use `decide_action`")
                }
                Some(Resolution::Expired) => Error::conflict("that approval has expired"),
                None => Error::not_found("no approval with that `call_id` is open"),
            }
        })
    }
}

fn card(call: &Call) -> Event {
    Event::ApprovalRequest(ApprovalRequest {
        call_id: call.id.clone(),
        name: call.name.clone(),
        summary: call.summary.clone(),
        arguments: call.arguments.clone(),
        subagent_id: None,
        hunks: None,
    })
}

impl Actor {
    pub(super) async fn permit(&mut self, call: Call, verdict: oneshot::Sender<Verdict>) {
        let decided = if self.interrupting {
            Verdict::Expired
        } else if !self.asks(&call) {
            Verdict::Allow
        } else if self.watchers.is_empty() {
            self.defer(&call).await
        } else {
            self.stream.emit(card(&call));
            return self.approvals.open.push(Open { call, verdict });
        };
        let _ = verdict.send(decided);
    }

    fn asks(&self, call: &Call) -> bool {
        gate::asks(self.mode, call.effect, self.recorder.state.granted.contains(&call.name))
    }

    pub(super) async fn approve(&mut self, op: Approve) -> Result<Done> {
        let at = self.approvals.find(&op.call_id)?;
        if op.hunks.is_some() {
            return Err(Error::bad_request("that request offers no hunks: allow or deny the whole call"));
        }
        if op.always == Some(true) && op.decision == Decision::Allow {
            self.recorder.commit(Record::Granted { tool: self.approvals.open[at].call.name.clone() }).await?;
        }
        let open = self.approvals.open.remove(at);
        self.resolve(open, if op.decision == Decision::Allow { Verdict::Allow } else { Verdict::Deny });
        self.allow_what_no_longer_asks();
        Ok(Done {})
    }

    pub(super) async fn set_approval_mode(&mut self, op: SetApprovalMode) -> Result<Done> {
        gate::check_mode(op.mode)?;
        // Given at the opening too, so that a queue which the opening starts runs in the new mode.
        let change = SessionOptions { approval_mode: Some(op.mode), ..SessionOptions::default() };
        self.open(change.clone()).await?;
        if self.recorder.state.options.approval_mode != Some(op.mode) {
            self.recorder.commit(Record::Options(change)).await?;
        }
        self.mode = op.mode;
        self.stream.emit(Event::status(format!("approval mode: {}", op.mode)));
        self.emit_state(Event::ApprovalMode { mode: op.mode });
        self.allow_what_no_longer_asks();
        Ok(Done {})
    }

    fn allow_what_no_longer_asks(&mut self) {
        while let Some(at) = self.approvals.open.iter().position(|open| !self.asks(&open.call)) {
            let open = self.approvals.open.remove(at);
            self.resolve(open, Verdict::Allow);
        }
    }

    /// Nobody is left to answer.
    pub(super) async fn defer_approvals(&mut self) {
        for open in std::mem::take(&mut self.approvals.open) {
            let verdict = self.defer(&open.call).await;
            self.resolve(open, verdict);
        }
    }

    pub(super) fn expire_approvals(&mut self) {
        for open in std::mem::take(&mut self.approvals.open) {
            self.resolve(open, Verdict::Expired);
        }
    }

    fn resolve(&mut self, open: Open, verdict: Verdict) {
        let outcome = match verdict {
            Verdict::Allow => Resolution::Allow,
            Verdict::Deny => Resolution::Deny,
            Verdict::Deferred { .. } => Resolution::Deferred,
            Verdict::Expired => Resolution::Expired,
        };
        if self.approvals.settled.len() == REMEMBERED {
            self.approvals.settled.pop_front();
        }
        self.approvals.settled.push_back((open.call.id.clone(), outcome));
        self.stream.emit(Event::ApprovalResolved { call_id: open.call.id, outcome });
        let _ = open.verdict.send(verdict);
    }
}
