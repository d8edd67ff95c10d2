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
    ApprovalMode, Confinement, DispatchCancel, DispatchCancelled, DispatchConfirm, DispatchConfirmed, DispatchSend,
    DispatchStarted, Dispatches, Error, Requirement, Result, Role, SandboxMode, SessionCreate, SessionDelete,
    SessionId,
    limits::{check_size, check_text},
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
        Self::is_dispatchers(news) || self.task_sessions().contains(&news.session)
    }

    /// The sessions of the tasks that their dispatch tells the user of.
    pub fn task_sessions(&self) -> Vec<SessionId> {
        let entries = self.0.board.entries();
        let tasks = entries.iter().filter(|entry| !entry.is_over()).flat_map(Entry::tasks_under_way);
        tasks.filter_map(|task| task.session.clone()).collect()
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
        let briefing = match &op.requirement {
            Some(requirement) => briefing(&requirements.get(requirement).await?, &op.text),
            None => String::new(),
        };
        let id = self.new_dispatcher(role).await?;
        let op = DispatchSend { text: redact(&op.text).into_owned(), ..op };
        let entry = Entry::new(id.clone(), role, op, &redact(&briefing), now_ms());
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

    /// Handles `dispatch_cancel`.
    pub async fn dispatch_cancel(&self, DispatchCancel { dispatch }: DispatchCancel) -> Result<DispatchCancelled> {
        self.change(&dispatch, |entry, _| entry.cancel()).await?;
        Ok(DispatchCancelled { dispatch })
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
                entry.alerts.into_iter().filter(|alert| !service.is_watched(&alert.session)).for_each(&service.0.alert);
            }
            Ok(outcome)
        })
        .await
    }

    fn is_watched(&self, session: &SessionId) -> bool {
        self.0.started.get().and_then(|started| started.sessions.row(session)).is_some_and(|row| row.watchers > 0)
    }

    fn look_again(&self, subjects: impl IntoIterator<Item = Subject>) {
        for subject in subjects {
            self.0.due.lock().insert(subject);
            self.0.wake.notify_one();
        }
    }
}

/// What the dispatcher reads under a request that is for a requirement.
fn briefing(it: &Requirement, request: &str) -> String {
    let facts = [
        Some(format!("This is for the user's requirement {}.", it.id)),
        it.project.as_ref().map(|project| format!("It belongs to the project with the id `{project}`.")),
        (!it.images.is_empty()).then(|| "Its screenshots go to every task by themselves.".to_owned()),
        (!request.contains(&it.text)).then(|| format!("Its words:\n{}", it.text)),
        it.progress.as_ref().map(|progress| format!("Its progress so far:\n{}", serde_json::json!(progress))),
    ];
    format!("\n\n{}", facts.into_iter().flatten().collect::<Vec<_>>().join("\n"))
}
