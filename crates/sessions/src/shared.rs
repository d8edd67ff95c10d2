//! What all sessions have in common.

use std::{path::Path, sync::Arc};

use jucode_config::Home;
use jucode_engine::{Engine, Setup, Started};
use jucode_outbox::Clients;
use jucode_process::{Scope, Supervisor};
use jucode_protocol::{Error, Result, SessionId, SessionOptions};
use jucode_store::blocking;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    actions::ActionLog, activity::Activity, catalog::Place, gate, ledger::Ledger, listing::Listing,
    mailboxes::Mailboxes, saved,
};

pub(crate) struct Shared {
    pub(crate) home: Home,
    pub(crate) epoch: String,
    pub(crate) clients: Clients,
    pub(crate) engines: Vec<Box<dyn Engine>>,
    pub(crate) supervisor: Supervisor,
    pub(crate) listing: Listing,
    pub(crate) actions: ActionLog,
    pub(crate) ledger: Ledger,
    pub(crate) mailboxes: Mailboxes,
    pub(crate) activity: Activity,
    pub(crate) tasks: TaskTracker,
    pub(crate) stopping: CancellationToken,
}

impl Shared {
    /// Runs background work that the daemon need not finish before it stops.
    pub(crate) fn spawn_until_stopped(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }

    pub(crate) fn engine(&self, name: &str) -> Result<&dyn Engine> {
        self.engines.iter().find(|engine| engine.name() == name).map(Box::as_ref).ok_or_else(|| {
            let known: Vec<_> = self.engines.iter().map(|engine| engine.name()).collect();
            Error::bad_request(format!("this daemon has no engine `{name}`; it has {}", known.join(", ")))
        })
    }

    /// Starts an engine on a new conversation, or on the one named.
    pub(crate) async fn start_engine(
        self: &Arc<Self>,
        session: Option<SessionId>,
        place: &Place,
        options: SessionOptions,
    ) -> Result<(Started, Scope)> {
        let engine = self.engine(&place.engine)?;
        options.approval_mode.map_or(Ok(()), gate::check_mode)?;
        let (home, cwd) = (self.home.clone(), place.cwd.clone());
        let cwd = blocking(move || saved::resolve_dir(&home, &cwd)).await?;
        let chat = Path::new(&cwd).starts_with(&self.listing.chats);
        let processes = self.supervisor.scope();
        let setup =
            Setup { home: self.home.clone(), session, cwd: cwd.into(), chat, options, processes: processes.clone() };
        Ok((engine.start(setup).await?, processes))
    }
}
