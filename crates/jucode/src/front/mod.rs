//! What `run`, `serve`, `acp` and the chat stand on: the built-in engine's sessions, in this process.

pub(crate) mod pipes;
pub(crate) mod seat;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use futures_util::FutureExt;
use jucode_config::Home;
use jucode_engine::{BoxFuture, Engine};
use jucode_engine_jucode::BuiltIn;
use jucode_outbox::{Client, Clients, Closing, Reply, Text};
use jucode_protocol::{
    ApprovalMode, Error, Event, Frame, HistoryRow, Result, Role, SessionClosed, SessionCreate, SessionHistory,
    SessionId, SessionOptions, Subscribe, limits::BACKLOG_BYTES,
};
use jucode_sessions::{Embedded, News, Resume, SessionOp, SessionPolicy, SessionService};
use serde::Deserialize;

use crate::session::{absolute, by_prefix};

/// How long work that nobody awaits, such as a read of stdin, may hold up the exit.
const EXIT_DEADLINE: Duration = Duration::from_millis(20);
/// How long the reader has to take the last output after a signal.
const FAREWELL: Duration = Duration::from_secs(5);
/// The length of the built-in engine's ids.
const WHOLE_ID_BYTES: usize = 32;

/// The approval modes, each with a name and its meaning for people.
pub(crate) const MODES: [(ApprovalMode, &str, &str); 5] = [
    (ApprovalMode::Manual, "Manual", "Asks before each edit and command"),
    (ApprovalMode::Plan, "Plan", "Only reads, and proposes a plan"),
    (ApprovalMode::AutoEdit, "Auto-edit", "Edits the workspace and runs sandboxed commands unasked"),
    (ApprovalMode::Auto, "Auto", "Also lets a safety model allow commands outside the sandbox"),
    (ApprovalMode::FullAccess, "Full access", "Never asks"),
];

/// Runs a front on this thread and its sessions on another, so that a terminal which blocks stalls no turn.
pub(crate) fn block_on<T>(front: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    // Standard error is the person's, unless they ask for the log.
    if std::env::var_os("JUCODE_LOG").is_some() {
        crate::logging::start(None)?;
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = runtime.block_on(front);
    runtime.block_on(jucode_gateway::finish_refresh());
    runtime.shutdown_timeout(EXIT_DEADLINE);
    outcome
}

/// The sessions, and their one client. Clones share both.
#[derive(Clone)]
pub(crate) struct Front {
    pub(crate) home: Home,
    pub(crate) sessions: Embedded,
    pub(crate) client: Arc<Client>,
    clients: Clients,
}

/// A frame, as far as a front acts on it.
pub(crate) enum Heard {
    /// A session's event, or the refusal of an op.
    Event(Option<SessionId>, Box<Event>),
    Closed(SessionId),
}

impl Front {
    pub(crate) async fn start(home: Home) -> Result<Self> {
        let clients = Clients::default();
        let policy = Box::new(Projects(home.clone()));
        let sessions = Embedded::start(home.clone(), clients.clone(), vec![Box::new(BuiltIn)], policy).await?;
        Ok(Self { home, sessions, client: clients.join(None, &Subscribe::default()), clients })
    }

    pub(crate) fn service(&self) -> &SessionService {
        self.sessions.service()
    }

    pub(crate) async fn ask<O: SessionOp>(&self, op: O) -> Result<O::Reply> {
        op.ask(self.service()).await
    }

    /// Starts a session in a directory, or else a chat.
    pub(crate) async fn create(
        &self,
        cwd: Option<String>,
        options: SessionOptions,
        attended: bool,
    ) -> Result<SessionId> {
        let op = SessionCreate { chat: Some(cwd.is_none()), cwd, options: Some(options), ..SessionCreate::default() };
        let (reply, created) = Reply::channel();
        self.service().session_create(Role::Local, op, reply).await;
        let session = created.await?.session;
        self.sessions.attend(&session, attended).await?;
        Ok(session)
    }

    /// Opens a saved session, and returns its directory.
    pub(crate) async fn resume(&self, session: &SessionId, resume: Resume) -> Result<String> {
        self.sessions.resume(session, &here().unwrap_or_default(), resume).await
    }

    /// The session that a person means: by its id, a unique start of that, or as the `last` one of a directory.
    pub(crate) async fn find(&self, typed: &str, cwd: &str) -> Result<SessionId> {
        if typed.len() >= WHOLE_ID_BYTES || typed.is_empty() {
            return typed.parse();
        }
        let saved = self.sessions.list().await;
        if typed == "last" {
            let last = saved.into_iter().find(|(_, workspace)| same_dir(workspace, cwd));
            return last.map(|(id, _)| id).ok_or_else(|| Error::not_found(format!("there is no session in {cwd} yet")));
        }
        let found = by_prefix(&saved, typed, |(id, _)| id.as_str()).map_err(|it| Error::bad_request(it.to_string()))?;
        found.map_or_else(|| typed.parse(), |(id, _)| Ok(id.clone()))
    }

    /// The conversations of a directory that can be resumed here, newest first.
    pub(crate) async fn conversations(&self, cwd: String) -> Result<Vec<HistoryRow>> {
        let mut rows = self.service().session_history(SessionHistory { cwd }).await?.sessions;
        rows.retain(|row| row.engine == BuiltIn.name() && row.agent.is_none() && row.entries != Some(0));
        Ok(rows)
    }

    /// Waits for frames. There are none once the front has stopped. Cancelling the wait loses nothing.
    pub(crate) async fn frames(&self) -> Result<Vec<Text>> {
        let mut frames = Vec::new();
        match self.client.next(&mut frames).await {
            Err(Closing::Behind) => {
                Err(Error::unavailable(format!("the reader of stdout fell {} MiB behind", BACKLOG_BYTES >> 20)))
            }
            Ok(()) | Err(_) => Ok(frames),
        }
    }

    /// The frames that wait now.
    pub(crate) fn waiting(&self) -> Vec<Text> {
        let batch = || self.frames().now_or_never()?.ok().filter(|frames| !frames.is_empty());
        std::iter::from_fn(batch).flatten().collect()
    }

    /// Listens from now on, after frames were lost.
    pub(crate) fn rejoin(&mut self) {
        self.clients.leave(&self.client);
        self.client = self.clients.join(None, &Subscribe::default());
    }

    /// Interrupts every turn, ends every process and lets go of every journal. Queued messages wait there.
    pub(crate) async fn stop(&self) {
        self.service().shutdown().await;
        self.client.close(Closing::Shutdown);
    }
}

impl Heard {
    pub(crate) fn read(frame: Text) -> Option<Self> {
        #[derive(Deserialize)]
        struct Head<'a> {
            r#type: &'a str,
            session: Option<SessionId>,
        }
        let Head { r#type, session } = serde_json::from_slice(frame.as_bytes()).ok()?;
        match r#type {
            SessionClosed::TYPE => session.map(Self::Closed),
            _ => serde_json::from_slice(frame.as_bytes()).ok().map(|event| Self::Event(session, event)),
        }
    }
}

/// Waits for a signal to stop that comes from now on.
pub(crate) async fn next_signal() {
    match crate::daemon::stop_signal() {
        Ok(signal) => signal.await,
        Err(_) => std::future::pending().await,
    }
}

/// Writes the last output. A reader who has stalled keeps no process alive that is told to stop, or has been.
pub(crate) async fn farewell<T>(writing: impl Future<Output = T>, is_signalled: bool) -> Option<T> {
    tokio::select! {
        written = writing => Some(written),
        () = next_signal() => None,
        () = tokio::time::sleep(FAREWELL), if is_signalled => None,
    }
}

/// The current directory.
pub(crate) fn here() -> anyhow::Result<String> {
    absolute(".".as_ref())
}

/// What a command that names a session needs besides, if sessions are kept in this folder.
pub(crate) fn sessions_dir_flag(folder: Option<&Path>) -> String {
    let flag = |folder: &Path| Some(format!(" --sessions-dir {}", shlex::try_quote(folder.to_str()?).ok()?));
    folder.and_then(flag).unwrap_or_default()
}

/// Whether a path leads to a session's directory.
pub(crate) fn same_dir(workspace: &str, path: &str) -> bool {
    workspace == path || std::fs::canonicalize(path).is_ok_and(|path| path.as_os_str() == workspace)
}

/// Lets a session work in all of its project's directories, as the daemon does.
struct Projects(Home);

impl SessionPolicy for Projects {
    fn extra_dirs(&self, cwd: PathBuf) -> BoxFuture<Vec<PathBuf>> {
        let home = self.0.clone();
        Box::pin(jucode_store::blocking(move || jucode_workspace::saved_extra_dirs(&home, &cwd)))
    }

    fn hear(&self, _: News) {}
}
