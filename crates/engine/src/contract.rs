//! What an engine implements.

use std::{
    path::{Path, PathBuf},
    pin::Pin,
    sync::Arc,
};

use jucode_config::Home;
use jucode_process::Scope;
use jucode_protocol::{
    Action, ApprovalMode, Confinement, EngineInfo, Event, Language, ProgramOptions, Result, SessionId, SessionOptions,
};
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};

use crate::{Host, Input, Lent, Record};

/// A future that a trait object can return.
pub type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// A kind of engine.
pub trait Engine: Send + Sync {
    /// The value of `engine` on the wire.
    fn name(&self) -> &'static str;

    /// What sets it apart from other engines.
    fn abilities(&self) -> Abilities;

    /// Whether it can run here: the `ready`, `detail` and `models` of its row. It may block, and starts nothing.
    fn describe(&self, home: &Home) -> EngineInfo;

    /// The conversations that it keeps by itself, if it does.
    fn archive(&self) -> Option<&dyn Archive> {
        None
    }

    /// Refuses an agent's limits if it can't enforce every one of them. It starts nothing and does not block.
    fn check_confinement(&self, _confinement: &Confinement) -> Result<()> {
        Ok(())
    }

    /// How its own terminal interface takes up a conversation, if it lists `session_tui` among its ops. It may block.
    fn tui(&self, _handover: &crate::Handover) -> Result<crate::TuiCommand> {
        Err(jucode_protocol::Error::bad_request("this engine has no terminal interface"))
    }

    /// Gets a conversation ready. An error refuses the op that asked for it, and leaves nothing behind.
    fn start(&self, setup: Setup) -> BoxFuture<Result<Started>>;
}

/// What sets an engine apart.
#[derive(Debug, Clone, Copy, Default)]
pub struct Abilities {
    /// The ops that it takes beyond those of every engine: `steer`, `decide_action`, `approve_plan`, `session_tui`,
    /// `set_gateway`, and those of [`EngineOp`].
    pub ops: &'static [&'static str],
    /// It has the approval mode `plan`.
    pub plan_mode: bool,
    /// It decides by itself what to ask, so a mode is in force only once it reports that.
    pub own_approvals: bool,
    /// The journal is all that it knows of a conversation, so the session branches it, and keeps its plans and subagents.
    pub lives_in_journal: bool,
    /// Starting it runs whatever program a client names.
    pub local_only: bool,
    /// It honours [`Setup::confinement`] and [`Setup::lent`]. No other engine is asked to start an agent's session.
    pub agents: bool,
}

/// The conversations that an engine keeps in files of its own. Every method blocks.
pub trait Archive {
    /// Those of one directory, without reading any of them whole.
    fn list(&self, home: &Home, cwd: &Path) -> Vec<SavedConversation>;

    /// The `user`, `reply` and `tool_finished` records of one, oldest first; `None` if it is not there or not wanted.
    fn read(&self, wanted: &Wanted) -> Result<Option<Vec<Record>>>;

    /// The conversation that a terminal interface began by itself, when it was started at `changed_after`.
    fn begun_in_tui(&self, _wanted: &Wanted) -> Option<SessionId> {
        None
    }
}

/// A conversation in an [`Archive`].
#[derive(Debug, Clone, PartialEq)]
pub struct SavedConversation {
    /// The engine's id for it.
    pub session: SessionId,
    /// Its name, or else its first message.
    pub title: Option<String>,
    /// Milliseconds since 1970.
    pub updated_at: u64,
}

/// Which conversation to read from an [`Archive`].
#[derive(Clone)]
pub struct Wanted {
    /// The user's folders.
    pub home: Home,
    /// Where it works.
    pub cwd: PathBuf,
    /// The engine's id for it.
    pub engine_session: SessionId,
    /// Their `env` may move the engine's files.
    pub program: ProgramOptions,
    /// It is wanted only if it was written after this time, in milliseconds since 1970.
    pub changed_after: u64,
}

/// An agent's limits as they are now. It is asked at each turn, so it must not block.
pub type CurrentConfinement = Arc<dyn Fn() -> Confinement + Send + Sync>;

/// What an engine starts from.
#[derive(Clone)]
pub struct Setup {
    /// The user's folders.
    pub home: Home,
    /// The conversation to resume. Without one, the engine names a new one.
    pub session: Option<SessionId>,
    /// The engine's own id for that conversation: the session's, until the engine moves on.
    pub engine_session: Option<SessionId>,
    /// The title that a client gave it.
    pub title: Option<String>,
    /// Where it works, with symlinks resolved.
    pub cwd: PathBuf,
    /// The other directories of its project, which count as its workspace too.
    pub extra_dirs: Vec<PathBuf>,
    /// Given for an agent's session. It alone rules then, and an engine that can't enforce it refuses to start.
    pub confinement: Option<CurrentConfinement>,
    /// A start gate stands: nothing may be written, and no command may leave the sandbox. An engine that is another
    /// program is also given a read-only `confinement`.
    pub held: bool,
    /// Given for an agent's session: its brief and its tools.
    pub lent: Option<Arc<dyn Lent>>,
    /// The languages that have a kernel, and so a tool that runs cells.
    pub languages: Vec<Language>,
    /// A conversation with no project.
    pub chat: bool,
    /// What clients have asked for, now or earlier.
    pub options: SessionOptions,
    /// Given if the engine is to run on the gateway. Each of its processes gets a key of its own.
    pub proxy: Option<jucode_gateway::Proxy>,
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

    /// The limits of its commands, if it has other ones than [`Setup::confinement`] or config.json. Cells keep to them.
    fn confinement(&self) -> Option<CurrentConfinement> {
        None
    }

    /// What a person's message must pass before the session admits it.
    fn message_check(&self) -> Option<MessageCheck> {
        None
    }
}

/// Refuses a text that the engine could never take. It must not block.
pub type MessageCheck = Box<dyn Fn(&str) -> Result<()> + Send + Sync>;

/// What a session asks of its engine.
#[derive(Debug)]
pub enum Command {
    /// Runs a turn, and ends it with one [`Host::end_turn`]. The message is already in the journal.
    Turn(Input),
    /// Runs an allowed action, beside any turn, as a tool call whose id is the action's. One runs at a time.
    RunAction(Action),
    /// Stops the running turn and the running action. Does nothing when neither runs.
    Interrupt,
    /// A slash command, with its slash, that the session does not handle itself.
    Slash(String),
    /// Moves a queued message into the running turn. An engine says when the model has read it, or else takes it with
    /// [`Host::take_steered`]. One that is unread at the turn's end is the next [`Command::Turn`], at once.
    Steer(Input),
    /// For an engine with its own approvals: changes the mode.
    SetMode(ApprovalMode),
    /// A client has named the session.
    Rename(String),
    /// An op that the engine lists among its abilities.
    Op(EngineOp),
    /// Does nothing. Dropping it tells that the commands before it have been obeyed.
    Barrier(oneshot::Sender<()>),
}

/// An op that only some engines take. An event answers it.
#[derive(Debug, Clone, PartialEq)]
pub enum EngineOp {
    StopTask {
        task_id: String,
    },
    TaskOutput {
        task_id: String,
    },
    McpList,
    McpToggle {
        name: String,
        enabled: bool,
    },
    /// The row with this name was added to config.json, changed or removed.
    McpChanged {
        name: String,
    },
    McpReconnect {
        name: String,
    },
    McpLogin {
        name: String,
    },
    AgentRuns,
    SubagentTranscript {
        agent_id: String,
    },
    PermissionRules,
}
