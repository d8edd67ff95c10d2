//! One session's actor: the only owner of its journal, its engine and the order of its events.
//!
//! Each step takes one message or some of the engine's reports, then does the work that has become possible, then
//! answers, and last sends the events. So a reply comes before the events that its op causes.

mod approvals;
mod archive;
mod artifacts;
mod branches;
mod commands;
mod deferred;
mod delivery;
mod engine_ops;
mod front;
mod gateway;
mod hold;
mod lifecycle;
mod mcp;
mod message;
mod news;
mod notebook;
mod plans;
mod queue;
mod recovery;
mod reports;
mod subagents;
pub(crate) mod tui;
mod turn;
mod watch;

use std::{
    collections::{HashMap, HashSet},
    panic::AssertUnwindSafe,
    sync::Arc,
    time::Duration,
};

use futures_util::FutureExt;
use jucode_engine::{Abilities, Folder};
use jucode_outbox::ClientId;
use jucode_protocol::{ApprovalMode, Error, Event, Result, Role, SessionId, SessionState};
use jucode_store::Durability;
use tokio::{sync::mpsc, time::Instant};

pub use self::message::SessionOp;
use self::{approvals::Approval, lifecycle::RunningEngine, notebook::OpenNotebook};
pub(crate) use self::{front::FrontOp, message::Message};
use crate::{
    activity::Busy,
    catalog::{Live, Place},
    recorder::Recorder,
    shared::{Hosting, Shared},
    state::Draft,
    stream::Stream,
    unfinished,
};

/// Reports that one step takes, so that a fast engine does not keep ops waiting.
const REPORTS_PER_STEP: usize = 128;
/// How long work that the disk refused waits before it is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// How long an idle session keeps its replay and its mark, so that a quick follow-up or resume finds both.
const REST_AFTER: Duration = Duration::from_secs(30);

pub(crate) struct Actor {
    shared: Arc<Shared>,
    id: SessionId,
    place: Place,
    folder: Folder,
    abilities: Abilities,
    /// Who sent the op that is being handled.
    asker: Role,
    recorder: Recorder,
    stream: Stream,
    /// There is one exactly while the session is open.
    engine: Option<RunningEngine>,
    /// In place of the engine, while a terminal has the conversation.
    tui: Option<tui::Tui>,
    /// From the first cell until the engine stops.
    notebook: Option<Box<OpenNotebook>>,
    watchers: HashSet<ClientId>,
    mode: ApprovalMode,
    /// When the start gate came, if the engine runs under one.
    held_since: Option<u64>,
    /// The latest event of each kind that a snapshot repeats.
    state_events: Vec<Event>,
    approvals: Vec<Approval>,
    /// Queued messages that the running turn is to read, by execution id.
    steered: Vec<String>,
    /// The queue as clients last saw it, by execution id.
    shown_queue: Vec<String>,
    /// The part of the reply being streamed that the journal lacks.
    unsaved: Draft,
    /// The latest `tool_update` of each running tool.
    tool_updates: HashMap<String, Event>,
    /// The whole of the plan that is being written, as one `plan_draft`.
    plan_draft: Option<Box<Event>>,
    subagents: HashMap<String, subagents::Unsaid>,
    running_action: Option<String>,
    /// The engine began the running turn by itself.
    own_turn: bool,
    interrupting: bool,
    /// The model has run a cell since the last turn ended, so there may be files to deliver.
    ran_cells: bool,
    busy: Option<Busy>,
    told_of_work: bool,
    marked_unfinished: bool,
    shown: Live,
    /// Something happened that moves the row's `updated_at`.
    active: bool,
    timers: Timers,
}

#[derive(Default)]
struct Timers {
    save_draft: Option<Instant>,
    /// Set while the disk refuses work.
    retry: Option<Instant>,
    rest: Option<Instant>,
}

impl Actor {
    pub(crate) fn new(shared: Arc<Shared>, id: SessionId, place: Place, seq: u64) -> Box<Self> {
        Box::new(Self {
            folder: Folder::of(&shared.home, &id),
            abilities: shared.engine(&place.engine).map(|engine| engine.abilities()).unwrap_or_default(),
            asker: Role::Device,
            stream: Stream::new(id.clone(), shared.clients.clone(), seq),
            shared,
            id,
            place,
            recorder: Recorder::default(),
            engine: None,
            tui: None,
            notebook: None,
            watchers: HashSet::new(),
            mode: ApprovalMode::default(),
            held_since: None,
            state_events: Vec::new(),
            approvals: Vec::new(),
            steered: Vec::new(),
            shown_queue: Vec::new(),
            unsaved: Draft::default(),
            tool_updates: HashMap::new(),
            plan_draft: None,
            subagents: HashMap::new(),
            running_action: None,
            own_turn: false,
            interrupting: false,
            ran_cells: false,
            busy: None,
            told_of_work: false,
            marked_unfinished: false,
            shown: Live::default(),
            active: false,
            timers: Timers::default(),
        })
    }

    pub(crate) async fn run(mut self: Box<Self>, mut mailbox: mpsc::Receiver<Box<Message>>) {
        while AssertUnwindSafe(self.serve(&mut mailbox)).catch_unwind().await.is_err() {
            Box::pin(self.survive_panic()).await;
        }
    }

    /// Each step's future is boxed, so that an idle actor holds only the small one that waits.
    async fn serve(&mut self, mailbox: &mut mpsc::Receiver<Box<Message>>) {
        let shared = self.shared.clone();
        let mut stopping = std::pin::pin!(shared.stopping.cancelled());
        loop {
            let Timers { save_draft, retry, rest } = self.timers;
            let due = [save_draft, retry, rest].into_iter().flatten().min();
            let mut reports = Vec::new();
            tokio::select! {
                Some(message) = mailbox.recv() => Box::pin(self.handle(*message)).await,
                () = RunningEngine::receive(&mut self.engine, &mut reports) => Box::pin(self.take_reports(reports)).await,
                reports = OpenNotebook::receive(&mut self.notebook) => self.take_notebook_reports(reports),
                () = tui::Tui::ended(&mut self.tui) => Box::pin(self.leave_tui()).await,
                () = wait_until(due) => Box::pin(self.wake()).await,
                () = &mut stopping => return Box::pin(self.shut_down(mailbox)).await,
            }
            if self.must_follow_hold() {
                Box::pin(self.follow_hold()).await;
            }
            self.stream.flush();
            let unneeded = !self.is_open() && self.watchers.is_empty();
            if unneeded && shared.mailboxes.retire(&self.id, mailbox, self.stream.seq()) {
                return;
            }
        }
    }

    async fn wake(&mut self) {
        let now = Instant::now();
        if self.timers.save_draft.is_some_and(|due| due <= now) {
            self.save_draft();
        }
        if self.timers.rest.take_if(|due| *due <= now).is_some() {
            self.stream.forget_ended_turns();
            if !self.recorder.state.has_work() {
                self.clear_mark().await;
            }
        }
        self.advance().await;
    }

    /// Does whatever has become possible, and shows the result.
    async fn advance(&mut self) {
        if self.engine_listens() && self.timers.retry.is_none_or(|due| due <= Instant::now()) {
            let was_refused = self.timers.retry.take().is_some();
            if let Err(error) = self.start_work().await {
                self.timers.retry = Some(Instant::now() + RETRY_AFTER);
                if !was_refused {
                    self.stream
                        .emit_error(&Error { message: format!("{error}; trying again until it works"), ..error });
                }
            }
        }
        self.show_queue();
        self.show_comments();
        self.show_row();
        let is_at_rest = !self.is_running();
        if let Some(_busy) = self.busy.take_if(|_| is_at_rest) {
            // A daemon that waits to restart says so only after the turn's last events.
            self.stream.flush();
            self.timers.rest = Some(Instant::now() + REST_AFTER);
        }
    }

    async fn start_work(&mut self) -> Result<()> {
        self.recorder.flush(Durability::Written).await?;
        if self.hold_has_changed() || self.is_moving() {
            return Ok(());
        }
        self.advance_actions().await?;
        self.start_turn().await
    }

    /// Takes the right to start work, which the daemon withholds once it is stopping.
    fn may_work(&mut self) -> bool {
        self.timers.rest = None;
        self.busy = self.shared.activity.enter().or(self.busy.take()).filter(|_| !self.shared.stopping.is_cancelled());
        self.busy.is_some()
    }

    fn is_open(&self) -> bool {
        self.engine.is_some() || self.tui.is_some()
    }

    fn is_running(&self) -> bool {
        self.engine.is_some() && (self.recorder.state.turn.is_some() || self.running_action.is_some())
    }

    fn session_state(&self) -> SessionState {
        match self.is_running() {
            _ if !self.approvals.is_empty() => SessionState::Waiting,
            true => SessionState::Running,
            false => self.recorder.state.at_rest(),
        }
    }

    fn show_row(&mut self) {
        let open = self.is_open();
        let live = Live { open, watchers: self.watchers.len(), state: open.then(|| self.session_state()) };
        if live != self.shown || self.active {
            self.shared.listing.show(&self.id, live, self.active);
            (self.shown, self.active) = (live, false);
            self.shared.policy.glance_again(&self.id);
        }
        if self.told_of_work != self.is_running() {
            self.tell_of_work(self.is_running());
        }
    }

    /// Must come before anything is recorded that a crash would leave half done.
    async fn mark_unfinished(&mut self) -> Result<()> {
        if !self.marked_unfinished && self.shared.hosting == Hosting::Daemon {
            unfinished::mark(&self.shared.home, &self.id).await?;
            self.marked_unfinished = true;
        }
        Ok(())
    }

    /// An open action keeps the mark, so that a decision which only `actions.jsonl` holds is found after a crash.
    async fn clear_mark(&mut self) {
        let settled = !self.is_running() && self.recorder.is_current();
        if self.marked_unfinished && settled && self.shared.actions.open_of(&self.id).is_empty() {
            unfinished::clear(&self.shared.home, &self.id).await;
            self.marked_unfinished = false;
        }
    }

    /// Sends an event that a snapshot repeats, if it says something new.
    fn emit_state(&mut self, event: Event) {
        let kind = std::mem::discriminant(&event);
        match self.state_events.iter_mut().find(|old| std::mem::discriminant(*old) == kind) {
            Some(old) if *old == event && matches!(event, Event::ModelStatus(_)) => return,
            Some(old) => *old = event.clone(),
            None => self.state_events.push(event.clone()),
        }
        self.stream.emit(event);
    }
}

async fn wait_until(due: Option<Instant>) {
    match due {
        Some(due) => tokio::time::sleep_until(due).await,
        None => std::future::pending().await,
    }
}
