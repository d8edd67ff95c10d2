//! A session's notebook: who may run a cell, and under which terms. There is none until the first cell.

use std::path::PathBuf;

use jucode_config::Config;
use jucode_engine::{CellCall, Effect, Ran, new_cell_id};
use jucode_notebook::{Asker, CurrentTerms, NewCell, Notebook, Order, Report, Setting, Terms};
use jucode_outbox::Reply;
use jucode_protocol::{
    self as wire, CellAccepted, CellInterrupt, CellRun, Confinement, Done, Error, KernelRestart, Language,
    NotebookExport, NotebookFile, NotebookGet, NotebookRecover, RecoveryAccepted, Result, Role, SandboxMode, SessionId,
    limits,
};
use jucode_sandbox::Site;
use jucode_store::blocking;
use tokio::sync::oneshot;

use super::{Actor, Message, turn::new_execution_id};
use crate::{SessionService, service::check_label, stream::Stream};

/// A notebook that can run cells.
pub(super) struct OpenNotebook {
    handle: Notebook,
    site: Site,
    /// The sandbox of config.json, for an engine that names none.
    usual: Confinement,
}

pub(crate) enum NotebookOp {
    Run(CellRun, Reply<CellAccepted>),
    Interrupt(CellInterrupt, Reply<Done>),
    Restart(KernelRestart, Reply<Done>),
    Get(NotebookGet, Reply<wire::Notebook>),
    Recover(NotebookRecover, Reply<RecoveryAccepted>),
    Export(NotebookExport, Reply<NotebookFile>),
}

/// What the notebook keeps while it works, so that a daemon which is to restart when idle waits.
type Held = Box<dyn Send + Sync>;

impl SessionService {
    /// Handles [`CellRun`].
    pub async fn cell_run(&self, role: Role, op: CellRun, reply: Reply<CellAccepted>) {
        self.to_notebook(role, op.session.clone(), reply, |reply| NotebookOp::Run(op, reply)).await;
    }

    /// Handles [`CellInterrupt`].
    pub async fn cell_interrupt(&self, role: Role, op: CellInterrupt, reply: Reply<Done>) {
        self.to_notebook(role, op.session.clone(), reply, |reply| NotebookOp::Interrupt(op, reply)).await;
    }

    /// Handles [`KernelRestart`].
    pub async fn kernel_restart(&self, role: Role, op: KernelRestart, reply: Reply<Done>) {
        self.to_notebook(role, op.session.clone(), reply, |reply| NotebookOp::Restart(op, reply)).await;
    }

    /// Handles [`NotebookGet`].
    pub async fn notebook_get(&self, role: Role, op: NotebookGet, reply: Reply<wire::Notebook>) {
        self.to_notebook(role, op.session.clone(), reply, |reply| NotebookOp::Get(op, reply)).await;
    }

    /// Handles [`NotebookRecover`].
    pub async fn notebook_recover(&self, role: Role, op: NotebookRecover, reply: Reply<RecoveryAccepted>) {
        self.to_notebook(role, op.session.clone(), reply, |reply| NotebookOp::Recover(op, reply)).await;
    }

    /// Handles [`NotebookExport`].
    pub async fn notebook_export(&self, role: Role, op: NotebookExport, reply: Reply<NotebookFile>) {
        self.to_notebook(role, op.session.clone(), reply, |reply| NotebookOp::Export(op, reply)).await;
    }

    async fn to_notebook<T>(
        &self,
        role: Role,
        id: SessionId,
        reply: Reply<T>,
        op: impl FnOnce(Reply<T>) -> NotebookOp,
    ) {
        self.deliver(&id, self.hosted(&id), reply, |reply| Message::Notebook(role, op(reply))).await;
    }
}

impl OpenNotebook {
    /// Waits for reports; for ever if there is no notebook.
    pub(super) async fn receive(notebook: &mut Option<Box<Self>>) -> Vec<Report> {
        let mut reports = Vec::new();
        match notebook {
            Some(open) => open.handle.receive(&mut reports).await,
            None => std::future::pending().await,
        }
        reports
    }
}

impl Actor {
    pub(super) async fn handle_notebook_op(&mut self, op: NotebookOp) {
        let (home, cwd) = (self.shared.home.clone(), PathBuf::from(&self.place.cwd));
        let (is_open, hosted) = (self.notebook.is_some(), self.check_hosted());
        let order = match op {
            NotebookOp::Run(op, reply) => match self.prepare_cell(&op).await {
                Ok((terms, held)) => {
                    let (CellRun { language, code, .. }, execution_id) = (op.clone(), new_execution_id());
                    let asker = Asker::Person(op.dedupe_key.filter(|key| !key.is_empty()), reply);
                    Order::Run(
                        Box::new(NewCell { cell: new_cell_id(), execution_id, language, code, asker }),
                        terms,
                        held,
                    )
                }
                Err(error) => return self.answer(reply, Err(error)).await,
            },
            NotebookOp::Recover(op, reply) => match self.prepare_work(None).await {
                Ok((terms, held)) => Order::Recover(op.language, reply, terms, held),
                Err(error) => return self.answer(reply, Err(error)).await,
            },
            NotebookOp::Interrupt(op, reply) if is_open => Order::Interrupt(op.cell, reply),
            NotebookOp::Restart(op, reply) if is_open => Order::Restart(op.language, reply),
            NotebookOp::Get(op, reply) if is_open => Order::Get(op, reply),
            NotebookOp::Export(_, reply) if is_open => Order::Export(reply),
            NotebookOp::Interrupt(op, reply) => {
                let known = blocking(move || jucode_notebook::check_known(&home, &op.session, &op.cell)).await;
                return reply.send(hosted.and(known).map(|()| Done {}));
            }
            NotebookOp::Restart(_, reply) => return reply.send(hosted.map(|()| Done {})),
            NotebookOp::Get(op, reply) => {
                return reply.send(hosted.and(blocking(move || jucode_notebook::read(&home, &cwd, op)).await));
            }
            NotebookOp::Export(op, reply) => {
                return reply.send(hosted.and(blocking(move || jucode_notebook::export(&home, op.session)).await));
            }
        };
        // The session may just have opened.
        self.advance().await;
        self.order(order).await;
    }

    async fn prepare_cell(&mut self, op: &CellRun) -> Result<(CurrentTerms, Held)> {
        check_code(&op.code)?;
        check_label("dedupe_key", op.dedupe_key.as_deref().unwrap_or_default())?;
        self.prepare_work(Some(op.language)).await
    }

    /// For a person's cell or recovery, which opens a closed session.
    async fn prepare_work(&mut self, language: Option<Language>) -> Result<(CurrentTerms, Held)> {
        self.check_hosted()?;
        self.check_not_in_tui()?;
        self.check_not_held("no cell can be run")?;
        if let Some(language) = language.filter(|_| self.notebook.is_none()) {
            let (home, cwd) = (self.shared.home.clone(), PathBuf::from(&self.place.cwd));
            blocking(move || jucode_notebook::check_installed(language, &home, &cwd)).await?;
        }
        let busy = self.shared.activity.enter().ok_or_else(Error::stopping)?;
        self.reopen().await?;
        // The opening may have found the mark of a gate.
        self.check_not_held("no cell can be run")?;
        self.active = true;
        Ok((self.open_notebook().await?.1, Box::new(busy)))
    }

    /// Gives the terms of the next cell, and where it works.
    async fn open_notebook(&mut self) -> Result<(Site, CurrentTerms)> {
        let current = self.engine.as_ref().filter(|_| self.engine_listens()).map(|engine| engine.confinement.clone());
        let current = current.ok_or_else(|| Error::unavailable("the session is closing"))?;
        let open = match self.notebook.take() {
            Some(open) => open,
            None => Box::pin(self.new_notebook()).await?,
        };
        // A gate that comes or goes closes the notebook, so only the sandbox can change under a job that waits.
        let (is_held, is_agents, usual) = (self.is_held(), self.place.agent.is_some(), open.usual.clone());
        let terms = move || {
            let mut confinement = current.as_ref().map_or_else(|| usual.clone(), |current| current());
            if is_held {
                confinement.sandbox = SandboxMode::ReadOnly;
            }
            Terms { confinement, is_strict: is_held || is_agents }
        };
        Ok((self.notebook.insert(open).site.clone(), Box::new(terms)))
    }

    async fn new_notebook(&mut self) -> Result<Box<OpenNotebook>> {
        let (home, cwd) = (self.shared.home.clone(), PathBuf::from(&self.place.cwd));
        let extra_dirs = self.shared.policy.extra_dirs(cwd.clone()).await;
        let site = Site { home: home.clone(), cwd, extra_dirs, artifacts: Some(self.folder.artifacts()) };
        let config =
            blocking(move || Config::load(&home)).await.map_err(|error| Error::unavailable(error.to_string()))?;
        let mut hidden_variables = config.key_variables();
        if self.abilities.own_approvals && self.place.agent.is_some() {
            // As from that engine's own commands.
            let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
            hidden_variables.extend(names.filter(|name| jucode_engine::child::is_secret(name)));
        }
        let (session, processes) = (self.id.clone(), self.shared.supervisor.scope());
        let handle = Notebook::open(Setting { session, site: site.clone(), hidden_variables, processes }).await?;
        Ok(Box::new(OpenNotebook { handle, site, usual: config.confinement }))
    }

    pub(super) async fn cell_effect(&mut self, language: Language) -> Result<Effect> {
        let (site, terms) = self.open_notebook().await?;
        blocking(move || {
            jucode_notebook::check_installed(language, &site.home, &site.cwd)?;
            terms().effect(language, &site)
        })
        .await
    }

    /// The engine has had the call allowed.
    pub(super) async fn run_agents_cell(&mut self, call: CellCall, done: oneshot::Sender<Result<Ran>>) {
        let CellCall { cell, language, code } = call;
        let terms = match self.open_notebook().await.and_then(|(_, terms)| check_code(&code).map(|()| terms)) {
            Ok(terms) => terms,
            Err(error) => return drop(done.send(Err(error))),
        };
        self.ran_cells = true;
        let turn = self.recorder.state.turn.as_ref();
        let execution_id = turn.map_or_else(new_execution_id, |running| running.turn.execution_id.clone());
        let cell = NewCell { cell, execution_id, language, code, asker: Asker::Agent(done) };
        self.order(Order::Run(Box::new(cell), terms, Box::new(()))).await;
    }

    pub(super) async fn interrupt_agents_cell(&mut self, cell: String) {
        self.order(Order::Interrupt(cell, Reply::new(drop))).await;
    }

    pub(super) async fn interrupt_running_cell(&mut self) {
        self.order(Order::InterruptOwner).await;
    }

    async fn order(&mut self, order: Order) {
        if let Some(open) = &mut self.notebook {
            open.handle.order(order, |report| pass_on(&mut self.stream, report)).await;
        }
    }

    pub(super) fn take_notebook_reports(&mut self, reports: Vec<Report>) {
        if reports.is_empty() {
            self.notebook = None;
            self.stream.emit_error(&Error::internal("the session's notebook failed; the daemon's log has the cause"));
        }
        reports.into_iter().for_each(|report| pass_on(&mut self.stream, report));
    }

    pub(super) fn runs_cells(&self) -> bool {
        self.notebook.as_ref().is_some_and(|open| open.handle.is_busy())
    }

    /// Ends the cells and the kernels.
    pub(super) async fn close_notebook(&mut self) {
        if let Some(open) = self.notebook.take() {
            open.handle.close(|report| pass_on(&mut self.stream, report)).await;
        }
    }
}

fn pass_on(stream: &mut Stream, report: Report) {
    match report {
        Report::Event(event) => stream.emit(*event),
        Report::Failure(error) => stream.emit_error(&error),
        Report::Answer(answer) => {
            stream.flush();
            answer();
        }
    }
}

fn check_code(code: &str) -> Result<()> {
    if code.len() > limits::MESSAGE_BYTES {
        return Err(Error::too_large(format!("a cell's code may be at most {} MiB", limits::MESSAGE_BYTES >> 20)));
    }
    if code.trim().is_empty() { Err(Error::bad_request("the cell is empty")) } else { Ok(()) }
}
