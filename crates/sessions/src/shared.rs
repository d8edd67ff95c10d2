//! What all sessions have in common.

use std::path::{Path, PathBuf};

use jucode_config::{Config, Home};
use jucode_engine::{Engine, Setup, Started};
use jucode_outbox::Clients;
use jucode_process::{Scope, Supervisor};
use jucode_protocol::{Error, ProgramOptions, Result, Role, SessionId, SessionOptions, text};
use jucode_store::{Fold, StateLog, blocking, random_hex};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    AgentTerms, SessionPolicy,
    actions::ActionLog,
    activity::Activity,
    catalog::{BUILT_IN, Place},
    gate,
    ledger::Ledger,
    listing::Listing,
    mailboxes::Mailboxes,
    saved,
};

/// Which kind of process holds the sessions.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hosting {
    Daemon,
    /// It writes nothing in the daemon's folder.
    Embedded,
}

impl Hosting {
    /// Opens one of the daemon's logs.
    pub(crate) fn log<S: Fold>(self, path: PathBuf, warnings: &mut Vec<String>) -> Result<StateLog<S>> {
        Ok(match self {
            Self::Daemon => StateLog::open(path, warnings)?,
            Self::Embedded => StateLog::copy_of(path)?,
        })
    }
}

pub(crate) struct Shared {
    pub(crate) hosting: Hosting,
    pub(crate) home: Home,
    pub(crate) epoch: String,
    pub(crate) clients: Clients,
    pub(crate) engines: Vec<Box<dyn Engine>>,
    pub(crate) policy: Box<dyn SessionPolicy>,
    pub(crate) supervisor: Supervisor,
    pub(crate) listing: Listing,
    pub(crate) actions: ActionLog,
    pub(crate) ledger: Ledger,
    pub(crate) mailboxes: Mailboxes,
    pub(crate) activity: Activity,
    pub(crate) tasks: TaskTracker,
    pub(crate) stopping: CancellationToken,
}

/// A conversation that goes on.
pub(crate) struct Resumed {
    pub(crate) session: SessionId,
    pub(crate) engine_session: SessionId,
    /// A start gate stands.
    pub(crate) held: bool,
}

impl Shared {
    /// Reads the logs (blocking).
    pub(crate) fn open(
        hosting: Hosting,
        home: Home,
        clients: Clients,
        engines: Vec<Box<dyn Engine>>,
        policy: Box<dyn SessionPolicy>,
        damage: &mut Vec<String>,
    ) -> Result<Self> {
        // Before any journal is written, whatever its engine.
        Config::remember_keys(&home);
        // A front hears only of its own sessions, and so of no list.
        let told_of_lists = if hosting == Hosting::Daemon { clients.clone() } else { Clients::default() };
        Ok(Self {
            epoch: random_hex(8),
            supervisor: Supervisor::new(&home),
            listing: Listing::open(hosting, &home, told_of_lists.clone(), damage)?,
            actions: ActionLog::open(hosting, &home, told_of_lists, damage)?,
            ledger: Ledger::open(hosting, &home, damage)?,
            mailboxes: Default::default(),
            activity: Default::default(),
            tasks: Default::default(),
            stopping: Default::default(),
            hosting,
            home,
            clients,
            engines,
            policy,
        })
    }

    /// Naming a program is the same as running any code, without a terminal that shows it.
    pub(crate) fn check_may_start(&self, role: Role, engine: &str, options: &SessionOptions) -> Result<()> {
        if role == Role::Local {
            Ok(())
        } else if options.program != ProgramOptions::default() {
            Err(Error::forbidden("only a local client may pass `command`, `args`, `bin`, `env` or `mcp_servers`"))
        } else if self.engine(engine)?.abilities().local_only {
            Err(Error::forbidden(format!("only a local client may start or reopen a session on `{engine}`")))
        } else {
            Ok(())
        }
    }

    /// Runs background work that the daemon need not finish before it stops.
    pub(crate) fn spawn_until_stopped(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }

    pub(crate) fn engine(&self, name: &str) -> Result<&dyn Engine> {
        self.engines.iter().find(|engine| engine.name() == name).map(Box::as_ref).ok_or_else(|| {
            let known: Vec<_> = self.engines.iter().map(|engine| engine.name()).collect();
            let name = text::head(name, 64);
            Error::bad_request(format!("this daemon has no engine `{name}`; it has {}", known.join(", ")))
        })
    }

    pub(crate) fn agent_terms(&self, place: &Place) -> Result<Option<AgentTerms>> {
        let Some(agent) = &place.agent else { return Ok(None) };
        if !self.engine(&place.engine)?.abilities().agents {
            return Err(Error::unavailable(format!("the engine `{}` can't run an agent", place.engine)));
        }
        self.policy.agent_terms(agent).map(Some)
    }

    /// Starts an engine on a new conversation, or on the one that is resumed.
    pub(crate) async fn start_engine(
        &self,
        resumed: Option<Resumed>,
        place: &Place,
        mut options: SessionOptions,
    ) -> Result<(Started, Scope)> {
        let terms = self.agent_terms(place)?;
        options.approval_mode = options.approval_mode.or(terms.as_ref().map(|terms| terms.mode));
        let engine = self.engine(&place.engine)?;
        let proxy = self.proxy_for(&place.engine, &options)?;
        options.approval_mode.map_or(Ok(()), |mode| gate::check_mode(mode, engine.abilities()))?;
        let (home, cwd, reads_config) = (self.home.clone(), place.cwd.clone(), place.engine == BUILT_IN);
        let (cwd, languages) = blocking(move || {
            // A key may have been saved since the daemon started.
            if !reads_config {
                Config::remember_keys(&home);
            }
            let cwd = saved::resolve_dir(&home, &cwd)?;
            let languages = jucode_notebook::installed(&home, Path::new(&cwd));
            Ok::<_, Error>((cwd, languages))
        })
        .await?;
        let chat = Path::new(&cwd).starts_with(&self.listing.chats);
        let processes = self.supervisor.scope();
        let held = resumed.as_ref().is_some_and(|it| it.held);
        let mut confinement = terms.as_ref().map(|terms| terms.confinement.clone());
        if held && engine.abilities().own_approvals && engine.abilities().agents {
            confinement = Some(crate::hold::read_only(confinement));
        }
        let setup = Setup {
            home: self.home.clone(),
            title: resumed.as_ref().and_then(|it| self.listing.catalog().meta(&it.session).client_title()),
            engine_session: resumed.as_ref().map(|it| it.engine_session.clone()),
            session: resumed.map(|it| it.session),
            extra_dirs: self.policy.extra_dirs(cwd.clone().into()).await,
            cwd: cwd.into(),
            confinement,
            held,
            lent: terms.and_then(|terms| terms.lent),
            languages,
            chat,
            options,
            proxy,
            processes: processes.clone(),
        };
        Ok((engine.start(setup).await?, processes))
    }
}
