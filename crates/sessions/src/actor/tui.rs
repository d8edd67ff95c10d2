//! Lends a conversation to its engine's own terminal interface, and takes it back.
//!
//! Meanwhile the session has no engine and does not hold its journal. It stays marked as unfinished, so that after a
//! stop or a crash the next daemon takes up what was typed there.

use std::{path::PathBuf, sync::Arc};

use jucode_engine::{BoxFuture, Folder, Handover, Pass, Record, TuiCommand, Wanted};
use jucode_outbox::{ClientId, Reply};
use jucode_process::Scope;
use jucode_protocol::{Error, Event, Op, Result, Role, SessionOptions, SessionTui, Surface, TermOpened};
use jucode_store::{Durability, blocking, now_ms, write_atomic};
use tokio::sync::oneshot;

use super::{Actor, Message};
use crate::{SessionService, activity::Busy, program};

/// Starts the terminal and answers the reply, before the terminal's first output.
pub type OpenTerminal = Box<dyn FnOnce(TuiStart, Reply<TermOpened>) -> BoxFuture<()> + Send + Sync>;

/// What a terminal is to run.
pub struct TuiStart {
    /// The program.
    pub command: TuiCommand,
    /// Its directory.
    pub cwd: PathBuf,
    /// Dropping this says that the terminal has ended.
    pub running: oneshot::Sender<()>,
}

pub(crate) struct TuiRequest {
    role: Role,
    client: ClientId,
    force: bool,
    open: OpenTerminal,
}

pub(super) struct Tui {
    ended: oneshot::Receiver<()>,
    processes: Scope,
    /// A daemon that is to restart when idle waits for it.
    _busy: Busy,
    /// Its key to the gateway, which ends with it.
    _pass: Option<Arc<Pass>>,
}

impl Tui {
    /// Waits until the terminal has ended; for ever if there is none.
    pub(super) async fn ended(tui: &mut Option<Self>) {
        match tui {
            Some(tui) => drop((&mut tui.ended).await),
            None => std::future::pending().await,
        }
    }
}

impl SessionService {
    /// Handles [`SessionTui`].
    pub async fn session_tui(
        &self,
        (role, client): (Role, ClientId),
        op: SessionTui,
        open: OpenTerminal,
        reply: Reply<TermOpened>,
    ) {
        let request = TuiRequest { role, client, force: op.force == Some(true), open };
        self.deliver(&op.session, self.hosted(&op.session), reply, |reply| Message::Tui(request, reply)).await;
    }
}

impl Actor {
    pub(super) fn check_not_in_tui(&self) -> Result<()> {
        match self.tui {
            Some(_) => Err(Error::conflict("the conversation is in its terminal interface: quit that first")),
            None => Ok(()),
        }
    }

    pub(super) async fn enter_tui(&mut self, request: TuiRequest, reply: Reply<TermOpened>) {
        self.asker = request.role;
        if self.engine.is_none()
            && let Err(error) = self.settle_hold().await
        {
            return reply.send(Err(error));
        }
        let was_open = self.engine.is_some();
        let prepared = match self.check_may_enter(request.force) {
            Ok(()) => self.prepare_tui().await,
            Err(error) => return reply.send(Err(error)),
        };
        let (reply, error) = match prepared {
            Ok((start, tui)) => match open_terminal(request.open, start, reply).await {
                Ok(term) => return self.show_tui(tui, term, request.client),
                Err(failure) => failure,
            },
            Err(error) => (reply, error),
        };
        if self.engine.is_none() {
            self.let_go();
            if was_open {
                self.open_after_tui().await;
            }
        }
        self.answer(reply, Err(error)).await;
    }

    fn check_may_enter(&self, force: bool) -> Result<()> {
        self.check_hosted()?;
        self.check_not_in_tui()?;
        self.check_ability(SessionTui::NAME)?;
        if self.place.agent.is_some() {
            return Err(Error::conflict(
                "an agent's session can't move to a terminal, where its limits would not hold",
            ));
        }
        self.check_not_held("it can't move to a terminal")?;
        if self.is_running() && !force {
            return Err(Error::conflict("a turn is running: wait for it, or stop it with `force`"));
        }
        Ok(())
    }

    /// Stops the engine, and returns only once its processes are gone: a conversation has one writer.
    async fn prepare_tui(&mut self) -> Result<(TuiStart, Tui)> {
        let busy = self.shared.activity.enter().ok_or_else(Error::stopping)?;
        let mode = self.engine.as_ref().map(|_| self.mode);
        if self.engine.is_none() {
            self.take_journal().await?;
        }
        // The engine's own file still ends with what was left out.
        if self.has_archive() && self.recorder.state.options.resume_at.is_some() {
            return Err(Error::conflict("the conversation was taken back to an earlier reply: send a message first"));
        }
        let pass = self.tui_pass().await?.map(Arc::new);
        self.mark_unfinished().await?;
        self.stop_engine(None).await;
        let mut command =
            self.tui_command(SessionOptions { approval_mode: mode, ..SessionOptions::default() }, pass.clone()).await?;
        match command.conversation.clone() {
            Some(id) if id == self.engine_session() => {}
            Some(id) => self.recorder.note(Record::EngineSession { engine_session: id.to_string() }),
            None => {
                let path = start_note(&self.folder);
                blocking(move || write_atomic(&path, now_ms().to_string().as_bytes())).await?;
            }
        }
        self.recorder.flush(Durability::Synced).await?;
        self.let_go();

        let processes = self.shared.supervisor.scope();
        let scope = processes.clone();
        let mark = blocking(move || scope.mark_for_outsider()).await;
        command.env.push(mark.map_err(|error| Error::unavailable(error.to_string()))?);
        let (running, ended) = oneshot::channel();
        Ok((
            TuiStart { command, cwd: self.place.cwd.clone().into(), running },
            Tui { ended, processes, _busy: busy, _pass: pass },
        ))
    }

    async fn tui_command(&self, change: SessionOptions, pass: Option<Arc<Pass>>) -> Result<TuiCommand> {
        let (shared, folder, engine) = (self.shared.clone(), self.folder.clone(), self.place.engine.clone());
        let cwd = PathBuf::from(&self.place.cwd);
        let mut handover = Handover {
            home: shared.home.clone(),
            engine_session: self.engine_session(),
            extra_dirs: shared.policy.extra_dirs(cwd.clone()).await,
            cwd,
            options: self.recorder.state.options.clone(),
            pass,
        };
        handover.options.merge(&change);
        blocking(move || {
            handover.options.program = program::load(&folder)?;
            shared.engine(&engine)?.tui(&handover)
        })
        .await
    }

    fn engine_session(&self) -> jucode_protocol::SessionId {
        self.recorder.state.engine_session.clone().unwrap_or_else(|| self.id.clone())
    }

    fn show_tui(&mut self, tui: Tui, term: String, client: ClientId) {
        self.tui = Some(tui);
        self.emit_state(Event::BackgroundTasks { tasks: Vec::new() });
        self.emit_state(Event::Surface { surface: Surface::Tui, term: Some(term), client: Some(client) });
        self.show_row();
    }

    pub(super) async fn leave_tui(&mut self) {
        let Some(tui) = self.tui.take() else { return };
        tui.processes.end().await;
        if self.shared.stopping.is_cancelled() {
            return;
        }
        self.open_after_tui().await;
        self.emit_state(Event::Surface { surface: Surface::Gui, term: None, client: None });
        self.show_transcript().await;
        self.active = true;
        self.advance().await;
    }

    /// If the engine does not start, the session is closed, and its next message tries again.
    async fn open_after_tui(&mut self) {
        match self.reopen().await {
            Ok(()) if self.recorder.state.has_work() => {}
            Ok(()) => self.clear_mark().await,
            Err(error) => {
                self.stream.emit_error(&error);
                self.release();
            }
        }
    }

    /// For a journal that was just locked: goes on with the conversation that a terminal interface began, if one did.
    pub(super) async fn follow_tui(&mut self) -> Result<()> {
        if !self.has_archive() {
            return Ok(());
        }
        let (shared, folder, place) = (self.shared.clone(), self.folder.clone(), self.place.clone());
        let engine_session = self.engine_session();
        let begun = blocking(move || -> Result<_> {
            let note = std::fs::read_to_string(start_note(&folder)).ok();
            let Some(changed_after) = note.and_then(|time| time.parse().ok()) else { return Ok(None) };
            let (home, program) = (shared.home.clone(), program::load(&folder)?);
            let wanted = Wanted { home, cwd: place.cwd.into(), engine_session, program, changed_after };
            Ok(Some(shared.engine(&place.engine)?.archive().and_then(|archive| archive.begun_in_tui(&wanted))))
        });
        let Some(begun) = begun.await? else { return Ok(()) };
        if let Some(id) = begun {
            self.recorder.commit(Record::EngineSession { engine_session: id.to_string() }).await?;
        }
        let path = start_note(&self.folder);
        Ok(blocking(move || std::fs::remove_file(&path).map_err(jucode_store::Error::io("remove", &path))).await?)
    }
}

/// Holds the time at which a terminal interface started with no conversation to resume.
fn start_note(folder: &Folder) -> PathBuf {
    folder.path().join("tui-started")
}

/// Returns the terminal's id. A failure comes back unanswered, to be told once the session works again.
async fn open_terminal(
    open: OpenTerminal,
    start: TuiStart,
    reply: Reply<TermOpened>,
) -> Result<String, (Reply<TermOpened>, Error)> {
    let (tell, told) = oneshot::channel();
    let first = Reply::new(move |answer: Result<TermOpened>| {
        let outcome = match answer {
            Ok(opened) => {
                let term = opened.term.clone();
                reply.send(Ok(opened));
                Ok(term)
            }
            Err(error) => Err((reply, error)),
        };
        drop(tell.send(outcome));
    });
    open(start, first).await;
    told.await.unwrap_or_else(|_| Err((Reply::new(drop), Error::stopping())))
}
