//! The hold of a start gate: what it lets through, its mark on disk, and what the keeper of gates asks of sessions.

use std::{fs, io::ErrorKind, path::PathBuf, sync::Arc};

use jucode_engine::{Call, CurrentConfinement, Effect, Folder};
use jucode_outbox::Reply;
use jucode_protocol::{
    ApprovalMode, Confinement, Done, Error, Result, Role, RuleAction, SandboxMode, SessionId, SessionState,
};
use jucode_store::{now_ms, write_atomic};

use crate::{SessionService, actor::Message, gate::Needs};

/// The message that begins a step of a start gate, or the work after it.
#[derive(Debug)]
pub struct GateMessage {
    /// Its admission key. With one that the session has seen, nothing happens.
    pub key: String,
    pub text: String,
    pub images: Vec<String>,
    /// Names a session that has no title yet.
    pub label: String,
    /// The mode to work in, once the gate is gone.
    pub mode: Option<ApprovalMode>,
}

/// A session as the list has it, hidden or not.
#[derive(Debug, Clone, PartialEq)]
pub struct Glance {
    pub cwd: String,
    pub engine: String,
    pub open: bool,
    pub state: SessionState,
    /// Whether a deferred action waits for a person.
    pub undecided: bool,
}

impl SessionService {
    /// `None` for a session that the daemon does not host.
    pub fn glance(&self, session: &SessionId) -> Option<Glance> {
        let (place, open, state) = {
            let catalog = self.0.listing.catalog();
            let hosted = catalog.hosted.get(session)?;
            (hosted.place.clone(), hosted.live.open, hosted.state())
        };
        let undecided = !self.0.actions.open_of(session).is_empty();
        Some(Glance { cwd: place.cwd, engine: place.engine, open, state, undecided })
    }

    /// Brings a session under the hold that the policy now names, or out of it, and queues the message.
    pub async fn take_gate_message(&self, role: Role, session: &SessionId, message: GateMessage) -> Result<()> {
        let (reply, taken) = Reply::channel();
        self.deliver(session, self.hosted(session), reply, |reply| Message::Gate(role, Some(message), reply)).await;
        taken.await.map(drop)
    }

    /// Tells a session that its gate has come or gone.
    pub async fn gate_changed(&self, session: &SessionId) {
        let reply = Reply::<Done>::new(drop);
        self.deliver(session, self.hosted(session), reply, |reply| Message::Gate(Role::Local, None, reply)).await;
    }
}

pub(crate) fn refusal(what: &str) -> Error {
    Error::conflict(format!("the session is read-only until its requirement's start gate is confirmed, so {what}"))
}

/// No mode, grant or rule counts. `in_sandbox` says whether the engine runs read-only already.
pub(crate) fn needs(call: &Call, in_sandbox: bool) -> Needs {
    match call.effect {
        Effect::Read | Effect::Internal => Needs::Nothing,
        Effect::Sandboxed | Effect::AlwaysAsks | Effect::Mcp { read_only: true } if in_sandbox => Needs::Person,
        _ => Needs::NoGate,
    }
}

/// The limits of a session that is held: its agent's, if it has one, with nothing writable and no way out.
pub(crate) fn read_only(agents: Option<CurrentConfinement>) -> CurrentConfinement {
    Arc::new(move || {
        let unruled = || Confinement { command_rules: Vec::new(), ..Confinement::default() };
        let mut limits = agents.as_ref().map_or_else(unruled, |current| current());
        limits.command_rules.retain(|rule| rule.action != RuleAction::Allow);
        Confinement { sandbox: SandboxMode::ReadOnly, ..limits }
    })
}

/// Brings the mark up to date, and gives the time at which the hold began (blocking).
///
/// The mark decides where the policy can't: in a process without a daemon, or while the requirements can't be read.
pub(crate) fn settle_mark(folder: &Folder, is_held: Option<bool>) -> Result<Option<u64>> {
    let path = mark(folder);
    let since = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        found => Some(found.ok().and_then(|time| time.trim().parse().ok()).unwrap_or_else(now_ms)),
    };
    match (is_held, since) {
        (Some(true), None) => {
            let now = now_ms();
            write_atomic(&path, now.to_string().as_bytes())?;
            Ok(Some(now))
        }
        (Some(false), Some(_)) => {
            fs::remove_file(&path).map_err(jucode_store::Error::io("remove", &path))?;
            Ok(None)
        }
        _ => Ok(since),
    }
}

fn mark(folder: &Folder) -> PathBuf {
    folder.path().join("held")
}
