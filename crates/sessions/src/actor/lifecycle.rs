//! Opening, closing and deleting a session.

use std::time::Duration;

use jucode_engine::{Channel, Command, Host, Record, Report, Started};
use jucode_process::Scope;
use jucode_protocol::{
    ApprovalMode, CommandInfo, Done, Error, Event, Outcome, Result, SessionClose, SessionClosed, SessionOptions,
};
use jucode_store::{Durability, blocking};
use tokio::{sync::mpsc, time::Instant};
use tokio_util::task::AbortOnDropHandle;

use super::{Actor, Message, REPORTS_PER_STEP, Timers};
use crate::{gate, legacy, recorder::Recorder, state::merged, unfinished};

/// Commands that may wait for the engine. Slash commands, the only kind without a bound of its own, get half.
const WAITING_COMMANDS: usize = 16;
/// How long an engine has to stop by itself.
const STOP_DEADLINE: Duration = Duration::from_secs(5);

pub(super) struct RunningEngine {
    /// Dropped to tell the engine to stop.
    commands: Option<mpsc::Sender<Command>>,
    reports: mpsc::Receiver<Report>,
    processes: Scope,
    pub(super) channel: Channel,
    _task: AbortOnDropHandle<()>,
}

impl RunningEngine {
    /// Waits for reports. It leaves none when the engine has ended.
    pub(super) async fn receive(engine: &mut Option<Self>, reports: &mut Vec<Report>) {
        match engine {
            Some(engine) => drop(engine.reports.recv_many(reports, REPORTS_PER_STEP).await),
            None => std::future::pending().await,
        }
    }
}

impl Actor {
    /// Tells the engine something, and returns whether it had room. An engine that has ended is noticed by its reports.
    pub(super) fn tell_engine(&self, command: Command) -> bool {
        let Some(commands) = self.engine.as_ref().and_then(|engine| engine.commands.as_ref()) else { return false };
        let crowded = matches!(command, Command::Slash(_)) && commands.capacity() <= WAITING_COMMANDS / 2;
        !crowded && commands.try_send(command).is_ok()
    }

    pub(super) async fn create(
        &mut self,
        (started, processes): (Started, Scope),
        options: SessionOptions,
    ) -> Result<()> {
        let recorded = async {
            self.recorder = Recorder::lock(self.folder.clone(), self.id.clone()).await?;
            self.record_opening(options).await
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

    /// Opens the session if it is closed. One that is open stays as it is.
    pub(super) async fn open(&mut self, options: SessionOptions) -> Result<()> {
        if self.engine.is_some() {
            return Ok(());
        }
        let opened = async {
            self.shared.engine(&self.place.engine)?;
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
    pub(super) async fn resume(&mut self, options: SessionOptions) -> Result<()> {
        let all_options = merged(&self.recorder.state.options, &options);
        let (started, processes) = self.shared.start_engine(Some(self.id.clone()), &self.place, all_options).await?;
        if let Err(error) = self.record_opening(options).await {
            processes.end().await;
            return Err(error);
        }
        self.run_engine(started, processes);
        Ok(())
    }

    async fn record_opening(&mut self, options: SessionOptions) -> Result<()> {
        if !self.recorder.state.begun {
            let (workspace, engine) = (self.place.cwd.clone(), self.place.engine.clone());
            self.recorder.note(Record::Session { session_id: self.id.clone(), workspace, engine });
        }
        if merged(&self.recorder.state.options, &options) != self.recorder.state.options {
            self.recorder.note(Record::Options(options));
        }
        self.recorder.flush(Durability::Synced).await?;
        if self.recorder.state.has_work() {
            self.mark_unfinished().await?;
        }
        self.shared.listing.opened(&self.id, &self.place).await
    }

    fn run_engine(&mut self, started: Started, processes: Scope) {
        let (host, reports) = Host::new(self.folder.clone());
        let (commands, receiver) = mpsc::channel(WAITING_COMMANDS);
        let task = AbortOnDropHandle::new(tokio::spawn(started.conversation.run(host, receiver)));
        let channel = started.channel;
        self.engine = Some(RunningEngine { commands: Some(commands), reports, processes, channel, _task: task });

        let refused = gate::check_mode(started.mode).err();
        self.mode = if refused.is_some() { ApprovalMode::Manual } else { started.mode };
        for mut event in started.state {
            let is_commands = matches!(&event, Event::CommandList { .. });
            if let Event::CommandList { commands } = &mut event {
                add_own_commands(commands);
            }
            self.emit_state(event);
            if is_commands {
                self.emit_state(Event::ApprovalMode { mode: self.mode });
            }
        }
        let notices = refused.map(|error| Event::info(error.message)).into_iter().chain(self.blocked_events());
        notices.for_each(|event| self.stream.emit(event));
        tracing::info!(session = %self.id, engine = self.place.engine, "opened");
    }

    pub(super) async fn session_close(&mut self, _: SessionClose) -> Result<Done> {
        if self.engine.is_some() {
            // First, so that a crash while the engine stops does not reopen the session for its queue.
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
    async fn stop_engine(&mut self, failure: Option<Error>) {
        let Some(engine) = &mut self.engine else { return };
        engine.commands = None;
        self.expire_approvals();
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
        if let Some(processes) = self.engine.take().map(|engine| engine.processes) {
            processes.end().await;
        }
    }

    /// Lets go of the journal and tells every client.
    pub(super) fn release(&mut self) {
        self.recorder = Recorder::default();
        (self.state_events, self.shown_queue, self.steered, self.unsaved, self.tool_updates) = Default::default();
        (self.approvals, self.running_action, self.interrupting, self.busy) = Default::default();
        self.timers = Timers::default();
        self.stream.flush();
        self.stream.forget_ended_turns();
        self.show_row();
        self.shared.clients.broadcast(&SessionClosed { session: self.id.clone() });
        tracing::info!(session = %self.id, "closed");
    }

    pub(super) async fn delete(&mut self) -> Result<()> {
        if self.is_running() {
            return Err(Error::conflict("the session is running: interrupt or close it first"));
        }
        if self.engine.is_some() {
            self.session_close(SessionClose { session: self.id.clone() }).await?;
        }
        let (home, folder, id, cwd) =
            (self.shared.home.clone(), self.folder.clone(), self.id.clone(), self.place.cwd.clone());
        blocking(move || -> Result<()> {
            legacy::erase(&home, &cwd, &id)?;
            // Only a folder with a journal is a session's.
            if folder.journal().exists() {
                let _no_other_writer = jucode_store::FileLock::take(&folder.journal())?;
                std::fs::remove_dir_all(folder.path()).map_err(jucode_store::Error::io("remove", folder.path()))?;
            }
            Ok(())
        })
        .await?;
        for action in self.shared.actions.open_of(&self.id) {
            self.shared.actions.close(action.id, "Its session was deleted.".to_owned()).await?;
        }
        self.shared.listing.deleted(&self.id).await?;
        unfinished::clear(&self.shared.home, &self.id).await;
        self.marked_unfinished = false;
        self.watchers.clear();
        Ok(())
    }
}

fn add_own_commands(commands: &mut Vec<CommandInfo>) {
    for (command, description) in
        [("/ack", "Go on after a crash left a tool's outcome unknown"), ("/quit", "Close the session")]
    {
        if !commands.iter().any(|known| known.command == command) {
            commands.push(CommandInfo {
                command: command.into(),
                marker: None,
                args: String::new(),
                description: description.into(),
            });
        }
    }
}
