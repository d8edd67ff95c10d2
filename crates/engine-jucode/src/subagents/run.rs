//! Runs a team's members beside the model that leads it.

use std::pin::pin;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use jucode_models::Request;
use jucode_protocol::{ApprovalMode, Outcome, Result};
use tokio::sync::watch;

use super::{Child, State, Team};
use crate::calls::Caller;
use crate::context::Memory;
use crate::tools::Toolbox;
use crate::turn::Turn;

const ROLE: &str = include_str!("../prompt/subagent.md");
const ONLY_LOOK: &str = "The session is in plan mode: read and search, but change nothing.\n";

impl Team {
    /// Does the leader's `work`, then stops the subagents that it left running and waits until they are gone.
    pub(crate) async fn lead<T>(&self, tools: &Toolbox, work: impl Future<Output = T>) -> T {
        let (mut work, mut serving) = (pin!(work), FuturesUnordered::new());
        let mut known = self.members.borrow().len();
        let done = loop {
            tokio::select! {
                done = &mut work => break done,
                () = self.until(move |members| members.len() > known) => {
                    serving.push(self.serve(known, tools));
                    known += 1;
                }
                Some(()) = serving.next() => {}
            }
        };
        let size = self.members.borrow().len();
        (0..size).for_each(|at| self.child(at).cancel.cancel());
        serving.extend((known..size).map(|at| self.serve(at, tools)));
        while serving.next().await.is_some() {}
        done
    }

    /// A member's whole life: it works whenever it has a message, until it is closed.
    fn serve<'a>(&'a self, at: usize, tools: &'a Toolbox) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let child = self.child(at);
            let Child { id, model, host, inbox, cancel, .. } = &*child;
            let team = Team {
                shared: self.shared.clone(),
                model: model.clone(),
                leader: Some(id.clone()),
                depth: self.depth + 1,
                members: watch::Sender::default(),
            };
            let mode = if host.mode().await == ApprovalMode::Plan { ONLY_LOOK } else { "" };
            let system = [&self.shared.system, ROLE, mode].concat();
            let request = Request { system, cache_key: Some(id.clone()), ..Request::default() };
            let caller = Caller { tools, host, cancel: cancel.clone(), team: Some(&team) };
            let mut turn = Turn::new(model, caller, Memory::apart(inbox), request);
            let has_work = || !inbox.lock().is_empty() && !cancel.is_cancelled();
            while self.members.borrow()[at].is_running() {
                let outcome = team.lead(tools, turn.run_direct()).await;
                let ended = ending(&outcome, &mut turn);
                host.end_turn(outcome).await;
                // No await lies between this look and the new state, so no message can slip in between.
                if !has_work() {
                    self.set_state(at, ended);
                    cancel.run_until_cancelled(self.until(|members| members[at].is_running())).await;
                }
            }
        })
    }
}

fn ending(outcome: &Result<Outcome>, turn: &mut Turn) -> State {
    let context = &turn.memory.context;
    let mut replies = context.exchanges().filter(|(at, it)| *at > context.current_start() && it.has_words());
    let said = replies.next_back().map(|(_, reply)| reply.texts().collect::<String>());
    let (status, words) = match outcome {
        Ok(Outcome::Completed) => ("completed", said),
        Ok(Outcome::Interrupted) => ("stopped", said),
        Ok(Outcome::NeedsInput | Outcome::Failed) => ("failed", turn.pause.take().or(said)),
        Err(error) => ("failed", Some(error.message.clone())),
    };
    State::Ended { status, words, is_reported: false }
}
