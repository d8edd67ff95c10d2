//! What an engine implements.

use std::{path::PathBuf, pin::Pin};

use jucode_config::Home;
use jucode_process::Scope;
use jucode_protocol::{Action, ApprovalMode, Event, Result, SessionId, SessionOptions};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::{Host, Input};

/// A future that a trait object can return.
pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// A kind of engine.
pub trait Engine: Send + Sync {
    /// The value of `engine` on the wire.
    fn name(&self) -> &'static str;

    /// Gets a conversation ready. An error refuses the op that asked for it, and leaves nothing behind.
    fn start(&self, setup: Setup) -> BoxFuture<Result<Started>>;
}

/// What an engine starts from.
pub struct Setup {
    /// The user's folders.
    pub home: Home,
    /// The conversation to resume. Without one, the engine names a new one.
    pub session: Option<SessionId>,
    /// Where it works, with symlinks resolved.
    pub cwd: PathBuf,
    /// A conversation with no project.
    pub chat: bool,
    /// What clients have asked for, now or earlier.
    pub options: SessionOptions,
    /// Starts the engine's processes. The session ends them all when it closes.
    pub processes: Scope,
}

/// An engine that is ready.
pub struct Started {
    /// The conversation's id.
    pub session: SessionId,
    /// The mode in force: the one that was asked for, or the engine's default.
    pub mode: ApprovalMode,
    /// Who bills its requests.
    pub channel: Channel,
    /// `startup`, `model_status`, `command_list` and `mcp_servers`. The session adds its own commands and the mode.
    pub state: Vec<Event>,
    /// What the session runs as a task.
    pub conversation: Box<dyn Conversation>,
}

/// Who bills a turn, in the terms of the usage ledger.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    /// `jucode`, `third_party` or `local`.
    pub channel_kind: String,
    /// The provider's name.
    pub channel: String,
}

/// One conversation of an engine.
pub trait Conversation: Send {
    /// Obeys commands, at all times, until their channel closes. Then it stops as on an interrupt, and returns.
    fn run(self: Box<Self>, host: Host, commands: mpsc::Receiver<Command>) -> BoxFuture<()>;
}

/// What a session asks of its engine.
#[derive(Debug)]
pub enum Command {
    /// Runs a turn, and ends it with one [`Host::end_turn`]. The message is already the last of [`Host::history`].
    Turn(Input),
    /// Runs an allowed action, beside any turn, as a tool call whose id is the action's. One runs at a time.
    RunAction(Action),
    /// Stops the running turn and the running action. Does nothing when neither runs.
    Interrupt,
    /// A slash command, with its slash, that the session does not handle itself.
    Slash(String),
}
