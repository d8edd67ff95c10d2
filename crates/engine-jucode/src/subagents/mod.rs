//! Subagents: nested runs of the direct loop, each with a conversation of its own, that live as long as one turn.
//!
//! A [`Team`] is the subagents of one model. Its tools only change the list of members; `run` polls their futures
//! beside that model's own, so a turn has no task that could outlive it.

mod models;
mod run;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use jucode_engine::{Host, Input, Subagent};
use jucode_models::Model;
use jucode_store::{now_ms, random_hex};
use serde::Deserialize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_util::sync::CancellationToken;

pub(crate) use self::models::Models;
use crate::context::Inbox;
use crate::tools::Run;

/// In a whole turn, at every depth. One more is refused, and never waits for a place that its parent may hold.
const MAX_RUNNING: usize = 6;
const MAX_STARTED: usize = 32;
/// A subagent's subagent starts none.
pub(crate) const MAX_DEPTH: usize = 2;
const MAX_NAME_BYTES: usize = 64;
const MAX_UNREAD_MESSAGES: usize = 16;

/// What a model asks `spawn_agent` for.
#[derive(Deserialize)]
pub(crate) struct Assignment {
    #[serde(alias = "name")]
    pub(crate) task_name: String,
    #[serde(alias = "prompt")]
    message: String,
    model: Option<String>,
    reasoning_effort: Option<String>,
}

/// What a model is told of a subagent.
pub(crate) struct Standing {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) status: &'static str,
    /// Its report, or why it failed.
    pub(crate) words: Option<String>,
}

pub(crate) struct Team {
    shared: Arc<Shared>,
    /// The model that leads it, and the id of that subagent unless it is the session's own.
    model: Arc<Model>,
    leader: Option<String>,
    /// 0 for the session's own.
    pub(crate) depth: usize,
    members: watch::Sender<Vec<Member>>,
}

/// What all the teams of a turn have in common.
struct Shared {
    /// The start of each system prompt.
    system: String,
    models: Models,
    places: Arc<Semaphore>,
    started: AtomicUsize,
}

struct Member {
    child: Arc<Child>,
    state: State,
}

enum State {
    Running { _place: OwnedSemaphorePermit },
    Ended { status: &'static str, words: Option<String>, is_reported: bool },
}

struct Child {
    id: String,
    name: String,
    model: Arc<Model>,
    host: Host,
    inbox: Inbox,
    cancel: CancellationToken,
}

impl Team {
    pub(crate) fn new(model: Arc<Model>, models: Models, system: String) -> Self {
        let shared = Shared { system, models, places: Arc::new(Semaphore::new(MAX_RUNNING)), started: 0.into() };
        Self { shared: Arc::new(shared), model, leader: None, depth: 0, members: watch::Sender::default() }
    }

    /// Errors here are worded for the model.
    pub(crate) async fn spawn(&self, assignment: Assignment, run: &Run<'_>) -> Result<Standing, String> {
        let Assignment { task_name, message, model, reasoning_effort } = assignment;
        let name = task_name.trim().to_owned();
        if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
            return Err(format!("`task_name` must be one line of at most {MAX_NAME_BYTES} bytes."));
        }
        if self.find(&name).is_ok() {
            return Err(format!("You have a subagent `{name}` already: use `send_message`, or another name."));
        }
        let model = self.shared.models.choose(&self.model, model.as_deref(), reasoning_effort.as_deref())?;
        let (task, place) = (request(message)?, self.take_place()?);
        if self.shared.started.fetch_add(1, Ordering::Relaxed) >= MAX_STARTED {
            return Err(format!("A turn may start at most {MAX_STARTED} subagents. Do the rest yourself."));
        }
        let subagent = Subagent {
            id: format!("agent-{}", random_hex(4)),
            label: name.clone(),
            parent: self.leader.clone(),
            call_id: run.call.id.clone(),
            model: model.settings().name.clone(),
            effort: model.settings().reasoning_effort.clone(),
            prompt: jucode_config::redact(&task.text).into_owned(),
            started_at: now_ms(),
        };
        let (id, host) = (subagent.id.clone(), run.host.start_subagent(subagent).await);
        let child = Child { id, name, model, host, inbox: vec![task].into(), cancel: run.cancel.child_token() };
        let member = Member { child: Arc::new(child), state: State::Running { _place: place } };
        let standing = member.standing();
        self.members.send_modify(|members| members.push(member));
        Ok(standing)
    }

    /// Waits until the targets have all ended. With none named, they are those whose report is still to be had.
    pub(crate) async fn wait(&self, targets: &[String], patience: Duration) -> Result<Vec<Standing>, String> {
        let mut wanted = targets.iter().map(|target| self.find(target)).collect::<Result<Vec<_>, _>>()?;
        if wanted.is_empty() {
            let members = self.members.borrow();
            wanted.extend((0..members.len()).filter(|&at| !members[at].is_reported()));
        }
        let _ = tokio::time::timeout(patience, self.ended(&wanted)).await;
        Ok(wanted.into_iter().map(|at| self.report(at)).collect())
    }

    pub(crate) fn list(&self) -> Vec<Standing> {
        self.members.borrow().iter().map(|member| Standing { words: None, ..member.standing() }).collect()
    }

    /// One that has ended takes up its conversation again.
    pub(crate) fn send(&self, target: &str, message: String) -> Result<Standing, String> {
        let (at, message) = (self.find(target)?, request(message)?);
        let child = self.child(at);
        if child.cancel.is_cancelled() {
            return Err(format!("`{}` has been closed.", child.name));
        }
        if child.inbox.lock().len() >= MAX_UNREAD_MESSAGES {
            return Err(format!("`{}` has not read your last {MAX_UNREAD_MESSAGES} messages yet.", child.name));
        }
        let is_running = self.members.borrow()[at].is_running();
        if !is_running {
            self.set_state(at, State::Running { _place: self.take_place()? });
        }
        child.inbox.lock().push(message);
        Ok(self.members.borrow()[at].standing())
    }

    /// Returns once its commands and its own subagents are gone.
    pub(crate) async fn close(&self, target: &str) -> Result<Standing, String> {
        let at = self.find(target)?;
        self.child(at).cancel.cancel();
        self.ended(&[at]).await;
        Ok(self.report(at))
    }

    fn find(&self, target: &str) -> Result<usize, String> {
        let members = self.members.borrow();
        members.iter().position(|it| [&it.child.name, &it.child.id].contains(&&target.trim().into())).ok_or_else(|| {
            let names: Vec<_> = members.iter().map(|member| &member.child.name).collect();
            format!("You have no subagent `{target}`. Those of this turn are {names:?}; earlier ones are gone.")
        })
    }

    fn child(&self, at: usize) -> Arc<Child> {
        self.members.borrow()[at].child.clone()
    }

    fn set_state(&self, at: usize, state: State) {
        self.members.send_modify(|members| members[at].state = state);
    }

    fn take_place(&self) -> Result<OwnedSemaphorePermit, String> {
        let full = |_| format!("{MAX_RUNNING} subagents are running already. Wait for one, or close one.");
        self.shared.places.clone().try_acquire_owned().map_err(full)
    }

    async fn until(&self, holds: impl Fn(&[Member]) -> bool) {
        // The sender is ours, so the channel can't close.
        let _ = self.members.subscribe().wait_for(|members| holds(members)).await;
    }

    async fn ended(&self, wanted: &[usize]) {
        self.until(|members| wanted.iter().all(|&at| !members[at].is_running())).await;
    }

    fn report(&self, at: usize) -> Standing {
        self.members.send_modify(|members| {
            if let State::Ended { is_reported, .. } = &mut members[at].state {
                *is_reported = true;
            }
        });
        self.members.borrow()[at].standing()
    }
}

impl Member {
    fn is_running(&self) -> bool {
        matches!(self.state, State::Running { .. })
    }

    fn is_reported(&self) -> bool {
        matches!(self.state, State::Ended { is_reported: true, .. })
    }

    fn standing(&self) -> Standing {
        let (status, words) = match &self.state {
            State::Running { .. } => ("running", None),
            State::Ended { status, words, .. } => (*status, words.clone()),
        };
        Standing { id: self.child.id.clone(), name: self.child.name.clone(), status, words }
    }
}

/// To a subagent its leader is what a person is to the session, so these words are pinned.
fn request(message: String) -> Result<Input, String> {
    match message.trim().is_empty() {
        true => Err("`message` is empty.".to_owned()),
        false => Ok(Input { execution_id: format!("e-{}", random_hex(8)), ..Input::imported(message) }),
    }
}
