//! Opening, closing and deleting a session.

use std::time::Duration;

use futures_util::future::OptionFuture;
use jucode_engine::{Channel, Command, CurrentConfinement, Host, MessageCheck, Record, Report, Started};
use jucode_process::Scope;
use jucode_protocol::{
    ApprovalMode, Done, Error, Event, Outcome, ProgramOptions, Result, SessionClose, SessionClosed, SessionOptions,
};
use jucode_store::{Durability, blocking};
use tokio::{sync::mpsc, time::Instant};
use tokio_util::task::AbortOnDropHandle;

use super::{Actor, Message, REPORTS_PER_STEP};
use crate::{catalog::Place, gate, legacy, program, recorder::Recorder, shared::Resumed, unfinished};

/// Commands that may wait for the engine. Those that a client can send without end get half of the room.
const WAITING_COMMANDS: usize = 32;
/// How long an engine has to stop by itself.
const STOP_DEADLINE: Duration = Duration::from_secs(5);

pub(super) struct RunningEngine {
    /// Dropped to tell the engine to stop.
    commands: Option<mpsc::Sender<Command>>,
    reports: mpsc::Receiver<Report>,
    processes: Scope,
    pub(super) channel: Channel,
    pub(super) latest_turn: jucode_gateway::LatestTurn,
    /// Set while it is to be replaced by one on the other side of the gateway: the options to fall back on.
    pub(super) moving_from: Option<Box<SessionOptions>>,
    pub(super) message_check: Option<MessageCheck>,
    /// The limits of its commands, unless they are those of config.json.
    pub(super) confinement: Option<CurrentConfinement>,
    _task: AbortOnDropHandle<()>,
}

impl RunningEngine {
    /// The reports that wait now.
    pub(super) fn waiting_reports(&mut self) -> Vec<Report> {
        (0..self.reports.len()).map_while(|_| self.reports.try_recv().ok()).collect()
    }

    /// Waits for reports. It leaves none when the engine has ended.
    pub(super) async fn receive(engine: &mut Option<Self>, reports: &mut Vec<Report>) {
        match engine {
            Some(engine) => drop(engine.reports.recv_many(reports, REPORTS_PER_STEP).await),
            None => std::future::pending().await,
        }
    }
}

impl Actor {
    fn commands(&self) -> Option<&mpsc::Sender<Command>> {
        self.engine.as_ref()?.commands.as_ref()
    }

    /// Whether there is an engine that has not been told to stop.
    pub(super) fn engine_listens(&self) -> bool {
        self.commands().is_some()
    }

    pub(super) fn engine_has_room(&self) -> bool {
        self.commands().is_some_and(|commands| commands.capacity() > WAITING_COMMANDS / 2)
    }

    /// Returns whether the engine got the command. An engine that has ended is noticed by its reports.
    pub(super) fn tell_engine(&self, command: Command) -> bool {
        self.commands().is_some_and(|commands| commands.try_send(command).is_ok())
    }

    pub(super) async fn create(
        &mut self,
        (started, processes): (Started, Scope),
        options: SessionOptions,
    ) -> Result<()> {
        if self.check_hosted().is_ok() {
            processes.end().await;
            return Err(Error::conflict("the engine named its new conversation like a session that exists"));
        }
        let recorded = async {
            self.recorder = Recorder::lock(self.folder.clone(), self.id.clone()).await?;
            self.take_over().await?;
            self.record_opening(options.clone(), &options.program).await
        };
        if let Err(error) = recorded.await {
            self.recorder = Recorder::default();
            processes.end().await;
            let _ = tokio::fs::remove_dir_all(self.folder.path()).await;
            return Err(error);
        }
        self.run_engine(started, processes);
        Ok(())
    }

    pub(super) async fn session_open(&mut self, options: SessionOptions) -> Result<()> {
        // Going back needs another process; other options leave an open session as it is.
        if let Some(uuid) = options.resume_at.clone().filter(|_| self.engine.is_some()) {
            if self.is_running() {
                return Err(Error::conflict("`resume_at` can't be used while a turn runs"));
            }
            self.shared.check_may_start(self.asker, &self.place.engine, &options)?;
            self.branch_at(uuid).await?;
            self.session_close(SessionClose { session: self.id.clone() }).await?;
        }
        if options.program != ProgramOptions::default() {
            self.shared.check_may_start(self.asker, &self.place.engine, &options)?;
        }
        self.open(options).await
    }

    /// Opens the session if it is closed. One that is open stays as it is.
    pub(super) async fn open(&mut self, options: SessionOptions) -> Result<()> {
        if self.engine.is_some() {
            return Ok(());
        }
        let opened = async {
            self.shared.engine(&self.place.engine)?;
            self.shared.check_may_start(self.asker, &self.place.engine, &options)?;
            self.take_journal().await?;
            self.resume(options).await
        };
        opened.await.inspect_err(|_| self.recorder = Recorder::default())
    }

    /// Opens the session as it last ran.
    pub(super) async fn reopen(&mut self) -> Result<()> {
        self.open(SessionOptions::default()).await
    }

    /// Starts the engine on a journal that is already taken.
    pub(super) async fn resume(&mut self, mut options: SessionOptions) -> Result<()> {
        self.settle_hold().await?;
        let held = self.held_since.is_some();
        if held {
            options.approval_mode = Some(ApprovalMode::Manual);
        }
        let (folder, state) = (self.folder.clone(), &self.recorder.state);
        let mut all =
            SessionOptions { program: blocking(move || program::load(&folder)).await?, ..state.options.clone() };
        if let Some(terms) = self.shared.agent_terms(&self.place)? {
            all.approval_mode = Some(terms.no_looser_than(all.approval_mode));
        }
        all.merge(&options);
        self.recall_gateway(&mut all);
        let engine_session = state.engine_session.clone().unwrap_or_else(|| self.id.clone());
        let resumed = Resumed { session: self.id.clone(), engine_session, held };
        let branch =
            OptionFuture::from(options.resume_at.clone().map(|uuid| self.branch_at(uuid))).await.transpose()?;

        let (started, processes) = self.shared.start_engine(Some(resumed), &self.place, all.clone()).await?;
        branch.iter().for_each(|branch| self.recorder.note(branch.clone()));
        if let Err(error) = self.record_opening(options, &all.program).await {
            processes.end().await;
            return Err(error);
        }
        self.run_engine(started, processes);
        if branch.is_some() {
            self.show_transcript().await;
        }
        Ok(())
    }

    /// Keeps the options that this opening changed; `program` is the whole of those that name the program.
    async fn record_opening(&mut self, mut change: SessionOptions, program: &ProgramOptions) -> Result<()> {
        // A journal's first line only repeats the listing's, which is synced, and it is written again if it is lost.
        let has_no_news =
            !self.recorder.state.begun && self.recorder.is_current() && change == SessionOptions::default();
        self.begin_journal();
        if std::mem::take(&mut change.program) != ProgramOptions::default() {
            let (folder, program) = (self.folder.clone(), program.clone());
            blocking(move || program::save(&folder, &program)).await?;
        }
        if change != SessionOptions::default() {
            self.recorder.note(Record::Options(change));
        }
        self.recorder.flush(if has_no_news { Durability::Written } else { Durability::Synced }).await?;
        if self.recorder.state.has_work() {
            self.mark_unfinished().await?;
        }
        self.shared.listing.opened(&self.id, &self.place).await?;
        self.list_gateway().await
    }

    pub(super) fn begin_journal(&mut self) {
        if !self.recorder.state.begun {
            let Place { cwd: workspace, engine, agent } = self.place.clone();
            self.recorder.note(Record::Session { session_id: self.id.clone(), workspace, engine, agent });
        }
    }

    fn run_engine(&mut self, started: Started, processes: Scope) {
        let (host, reports) = Host::new(self.folder.clone());
        let (commands, receiver) = mpsc::channel(WAITING_COMMANDS);
        let (message_check, latest_turn) = (started.conversation.message_check(), host.latest_turn().clone());
        let agents = || Some(self.shared.agent_terms(&self.place).ok()??.confinement);
        let confinement = started.conversation.confinement().or_else(agents);
        let task = AbortOnDropHandle::new(tokio::spawn(started.conversation.run(host, receiver)));
        let channel = started.channel;
        self.engine = Some(RunningEngine {
            commands: Some(commands),
            reports,
            processes,
            channel,
            latest_turn,
            moving_from: None,
            message_check,
            confinement,
            _task: task,
        });

        let refused = gate::check_mode(started.mode, self.abilities).err();
        self.mode = if refused.is_some() { ApprovalMode::Manual } else { started.mode };
        for mut event in started.state {
            let is_commands = matches!(&event, Event::CommandList { .. });
            if let Event::CommandList { commands } = &mut event {
                self.add_own_commands(commands);
            }
            self.emit_state(event);
            if is_commands {
                self.emit_state(Event::ApprovalMode { mode: self.mode });
            }
        }
        let notices = refused.map(|error| Event::info(error.message)).into_iter().chain(self.blocked_events());
        notices.for_each(|event| self.stream.emit(event));
        // It may have been renamed while it was closed.
        let title = self.shared.listing.catalog().meta(&self.id).client_title();
        if let Some(title) = title.filter(|title| self.recorder.state.engine_title.as_ref() != Some(title)) {
            self.tell_engine(Command::Rename(title));
        }
        tracing::info!(session = %self.id, engine = self.place.engine, "opened");
    }

    pub(super) async fn session_close(&mut self, _: SessionClose) -> Result<Done> {
        // First, and also for one that failed to reopen, so that no later start opens the session for its queue.
        if !self.shared.listing.is_closed_on_purpose(&self.id) {
            self.shared.listing.closed(&self.id).await?;
        }
        self.stop_engine(None).await;
        self.clear_mark().await;
        self.release();
        Ok(Done {})
    }

    /// Closes a session whose engine ended unasked.
    pub(super) async fn lose_engine(&mut self) {
        self.stop_engine(Some(Error::internal("the session's engine failed; the daemon's log has the cause"))).await;
        self.release();
    }

    pub(super) async fn shut_down(&mut self, mailbox: &mut mpsc::Receiver<Box<Message>>) {
        mailbox.close();
        while let Some(message) = mailbox.recv().await {
            self.handle(*message).await;
        }
        if self.engine.is_some() {
            self.stop_engine(None).await;
            if self.recorder.state.queue.is_empty() && !self.recorder.state.has_work() {
                self.clear_mark().await;
            }
            self.release();
        }
    }

    /// Ends the engine, its processes, and whatever it left unfinished.
    pub(super) async fn stop_engine(&mut self, failure: Option<Error>) {
        let Some(engine) = &mut self.engine else { return };
        engine.commands = None;
        self.close_notebook().await;
        self.expire_approvals(|_| true);
        let deadline = Instant::now() + STOP_DEADLINE;
        loop {
            let mut reports = Vec::new();
            let _ = tokio::time::timeout_at(deadline, RunningEngine::receive(&mut self.engine, &mut reports)).await;
            if reports.is_empty() {
                break;
            }
            self.apply_reports(reports).await;
        }
        self.end_engine().await;
        self.expire_approvals(|_| true);
        self.abandon_action().await;
        match failure {
            Some(error) if self.recorder.state.turn.is_none() => self.stream.emit_error(&error),
            failure => self.end_turn(failure.map_or(Ok(Outcome::Interrupted), Err)).await,
        }
        if let Err(error) = self.recorder.flush(Durability::Synced).await {
            self.stream.emit_error(&error);
        }
    }

    pub(super) async fn end_engine(&mut self) {
        self.close_notebook().await;
        if let Some(processes) = self.engine.take().map(|engine| engine.processes) {
            processes.end().await;
            let home = self.shared.home.clone();
            blocking(move || jucode_sandbox::sweep(&home)).await;
        }
    }

    /// Lets go of the journal, and of all that belonged to the engine's work.
    pub(super) fn let_go(&mut self) {
        self.show_comments();
        self.recorder = Recorder::default();
        (self.shown_queue, self.steered, self.unsaved, self.tool_updates) = Default::default();
        (self.approvals, self.running_action, self.own_turn, self.interrupting, self.busy) = Default::default();
        (self.notebook, self.timers) = Default::default();
    }

    /// Lets go, and tells every client.
    pub(super) fn release(&mut self) {
        self.let_go();
        self.state_events = Vec::new();
        self.stream.flush();
        self.stream.forget_ended_turns();
        self.show_row();
        self.shared.clients.broadcast(&SessionClosed { session: self.id.clone() });
        tracing::info!(session = %self.id, "closed");
    }

    pub(super) async fn delete(&mut self) -> Result<()> {
        self.check_not_in_tui()?;
        if self.is_running() || self.runs_cells() {
            return Err(Error::conflict("the session is running: interrupt or close it first"));
        }
        if self.engine.is_some() {
            self.session_close(SessionClose { session: self.id.clone() }).await?;
        }
        let (shared, folder, id, place) =
            (self.shared.clone(), self.folder.clone(), self.id.clone(), self.place.clone());
        blocking(move || -> Result<()> {
            legacy::erase(&shared.home, &place.cwd, &id)?;
            // Only a folder with a journal is a session's.
            if folder.journal().exists() {
                let _no_other_writer = jucode_store::FileLock::take(&folder.journal())?;
                shared.ledger.take_up(&folder, &id, &place)?;
                std::fs::remove_dir_all(folder.path()).map_err(jucode_store::Error::io("remove", folder.path()))?;
            }
            jucode_search::forget(&shared.home, &id)
        })
        .await?;
        self.shared.actions.erase(&self.id).await?;
        self.shared.listing.deleted(&self.id).await?;
        self.shared.policy.glance_again(&self.id);
        unfinished::clear(&self.shared.home, &self.id).await;
        self.marked_unfinished = false;
        self.watchers.clear();
        Ok(())
    }
}
