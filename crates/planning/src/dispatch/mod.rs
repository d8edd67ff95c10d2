//! Dispatches: a reserved agent splits a batch of requests into tasks, and each task runs in a session.
//!
//! Ops and tools only record what is wanted. `follow` then makes it so, and reads what became of it from the sessions'
//! journals. It does the same after a crash as before one.

mod board;
mod entry;
mod file;
mod follow;
mod places;
mod tools;

use std::{collections::HashSet, sync::Arc};

use jucode_agents::Host;
use jucode_config::{Home, redact};
use jucode_engine::AgentRef;
use jucode_outbox::{Clients, Reply, Text};
use jucode_protocol::{
    ApprovalMode, Confinement, DispatchConfirm, DispatchConfirmed, DispatchSend, DispatchStarted, Dispatches, Error,
    Result, Role, SandboxMode, SessionCreate, SessionDelete, SessionId,
};
use jucode_sessions::{AgentTerms, Happening, News, SessionService};
use jucode_store::{blocking, create_private_dir, now_ms};
use parking_lot::Mutex;
use tokio::sync::{Notify, SetOnce};

pub use self::entry::{DispatchAlert, DispatchEvent};
use self::{board::Board, entry::Entry, follow::Subject, tools::DispatchTools};
use crate::RequirementService;

const AGENT: &str = "dispatch";
const TEXT_BYTES: usize = 64 * 1024;
const NOTE_BYTES: usize = 8 * 1024;

/// Every dispatch of one home. Clones share them.
#[derive(Clone)]
pub struct DispatchService(Arc<Shared>);

struct Shared {
    home: Home,
    host: Arc<dyn Host>,
    alert: Box<dyn Fn(DispatchAlert) + Send + Sync>,
    board: Board,
    /// There from the moment that sessions have recovered.
    started: SetOnce<Started>,
    /// What has to be looked at again.
    due: Mutex<HashSet<Subject>>,
    wake: Notify,
    /// The messages that an earlier daemon left under way, and that have not been seen to run since.
    inherited: Mutex<HashSet<String>>,
}

struct Started {
    sessions: SessionService,
    requirements: RequirementService,
}

impl DispatchService {
    /// Reads the dispatches, before sessions recover. Damage is added to `warnings`. It blocks.
    pub fn open(
        home: Home,
        clients: Clients,
        host: Arc<dyn Host>,
        alert: impl Fn(DispatchAlert) + Send + Sync + 'static,
        warnings: &mut Vec<String>,
    ) -> Self {
        let board = Board::new(home.daemon().join("dispatches.json"), clients);
        let (started, due, wake, inherited) = Default::default();
        let service =
            Self(Arc::new(Shared { home, host, alert: Box::new(alert), board, started, due, wake, inherited }));
        warnings.extend(service.load().err().map(|error| error.message));
        service
    }

    /// Reads the file, unless that has worked before (blocking).
    fn load(&self) -> Result<()> {
        self.0.board.load(|entry| {
            self.0.inherited.lock().extend(entry.keys_under_way());
            self.look_again(Subject::all_of(entry));
        })
    }

    /// Settles what a crash cut off, so that no client sees it running. Nothing is sent until [`DispatchService::run`].
    pub async fn start(&self, sessions: SessionService, requirements: RequirementService) {
        let _ = self.0.started.set(Started { sessions, requirements });
        self.take_stock().await;
    }

    async fn started(&self) -> &Started {
        self.0.started.wait().await
    }

    /// What this agent's sessions run under, if it is the dispatcher.
    pub fn terms(&self, agent: &AgentRef) -> Option<AgentTerms> {
        // It has no tool that runs a command, so it also works where no sandbox can.
        let no_sandbox = || Confinement { sandbox: SandboxMode::FullAccess, network: false, ..Confinement::default() };
        (agent.id == AGENT).then(|| AgentTerms {
            confinement: Arc::new(no_sandbox),
            lent: Some(Arc::new(DispatchTools(self.clone()))),
            mode: ApprovalMode::Manual,
        })
    }

    /// Whether this is news of a dispatcher, which is no other agent's concern.
    pub fn is_dispatchers(news: &News) -> bool {
        news.agent.as_ref().is_some_and(|agent| agent.id == AGENT)
    }

    /// Whether a dispatch tells the user of this session's work, so that the session need not.
    pub fn speaks_for(&self, news: &News) -> bool {
        let has_task = |entry: &Entry| !entry.is_over() && entry.task_in(&news.session).is_some();
        Self::is_dispatchers(news) || self.0.board.entries().iter().any(has_task)
    }

    /// A deferred action changes no session's state, so only its news tells of it. It does not block.
    pub fn hear(&self, news: &News) {
        if matches!(news.what, Happening::Waits { .. }) {
            self.glance_again(&news.session);
        }
    }

    /// Takes note that a session may have changed. It does not block.
    pub fn glance_again(&self, session: &SessionId) {
        for entry in self.0.board.entries().iter() {
            let task = entry.task_in(session).map(|task| Subject::Task(entry.row.id.clone(), task.id));
            self.look_again(
                task.into_iter().chain((entry.row.id == *session).then(|| Subject::Dispatcher(session.clone()))),
            );
        }
    }

    /// The list with which a client is greeted.
    pub fn greeting(&self) -> Text {
        Text::of(&self.dispatch_list())
    }

    /// Handles `dispatch_list`.
    pub fn dispatch_list(&self) -> Dispatches {
        board::list(&self.0.board.entries())
    }

    /// Handles `dispatch_send`.
    pub async fn dispatch_send(&self, role: Role, op: DispatchSend) -> Result<DispatchStarted> {
        check_text("text", &op.text, TEXT_BYTES)?;
        if op.approval_mode == Some(ApprovalMode::Plan) {
            return Err(Error::bad_request(
                "`approval_mode` is manual, auto-edit, auto or full-access; for a plan, set `plan`",
            ));
        }
        let Started { sessions, requirements } = self.started().await;
        if let Some(requirement) = &op.requirement {
            requirements.check(requirement).await?;
        }
        let id = self.new_dispatcher(role).await?;
        let entry = Entry::new(id.clone(), role, DispatchSend { text: redact(&op.text).into_owned(), ..op }, now_ms());
        let (service, dispatch) = (self.clone(), entry.row.clone());
        if let Err(error) = blocking(move || service.0.board.add(entry)).await {
            sessions.session_delete(SessionDelete { session: id }, Reply::new(drop)).await;
            return Err(error);
        }
        self.look_again([Subject::Dispatcher(id)]);
        Ok(DispatchStarted { dispatch })
    }

    async fn new_dispatcher(&self, role: Role) -> Result<SessionId> {
        let (service, folder) = (self.clone(), self.0.home.root().join("agents").join(AGENT));
        let op = SessionCreate { cwd: Some(folder.to_string_lossy().into_owned()), ..SessionCreate::default() };
        blocking(move || service.load().and_then(|()| Ok(create_private_dir(&folder)?))).await?;
        let (agent, (reply, created)) = (AgentRef { id: AGENT.to_owned(), generation: 0 }, Reply::channel());
        self.started().await.sessions.create(role, op, Some(agent), |_| async { Ok(()) }, reply).await;
        Ok(created.await?.session)
    }

    /// Handles `dispatch_confirm`.
    pub async fn dispatch_confirm(&self, op: DispatchConfirm) -> Result<DispatchConfirmed> {
        let note = redact(op.note.as_deref().unwrap_or_default().trim()).into_owned();
        check_size("note", &note, NOTE_BYTES)?;
        self.change(&op.dispatch, move |entry, _| entry.decide(op.approve, &note)).await?;
        Ok(DispatchConfirmed { dispatch: op.dispatch })
    }

    /// Changes a dispatch on disk, and only then tells clients and the user. `edit` also sees every dispatch as it was.
    async fn change<T: Send + 'static>(
        &self,
        dispatch: &SessionId,
        edit: impl FnOnce(&mut Entry, &[Entry]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (service, dispatch) = (self.clone(), dispatch.clone());
        blocking(move || {
            let (outcome, changed) = service.0.board.change(&dispatch, edit)?;
            if let Some(entry) = changed {
                service.look_again(Subject::all_of(&entry));
                entry.alerts.into_iter().for_each(&service.0.alert);
            }
            Ok(outcome)
        })
        .await
    }

    fn look_again(&self, subjects: impl IntoIterator<Item = Subject>) {
        for subject in subjects {
            self.0.due.lock().insert(subject);
            self.0.wake.notify_one();
        }
    }
}

fn check_size(name: &str, text: &str, most: usize) -> Result<()> {
    match text.len() > most {
        true => Err(Error::too_large(format!("`{name}` may be at most {most} bytes"))),
        false => Ok(()),
    }
}

fn check_text(name: &str, text: &str, most: usize) -> Result<()> {
    match text.trim().is_empty() {
        true => Err(Error::bad_request(format!("`{name}` is empty"))),
        false => check_size(name, text, most),
    }
}
