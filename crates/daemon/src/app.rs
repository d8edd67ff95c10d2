//! Wires the features together. They never see this, or each other.

use std::{
    net::SocketAddr,
    sync::{Arc, OnceLock},
};

use jucode_agents::{AgentService, Opened};
use jucode_config::Home;
use jucode_gateway::Proxy;
use jucode_outbox::{Client, Clients, Closing, Reply, Text};
use jucode_page::Page;
use jucode_planning::{DispatchService, RequirementService};
use jucode_protocol::{
    Device, DeviceRevoke, DeviceRevoked, Hello, Login, PROTOCOL, Pairing, Result, Role, TermOpen, TermOpened,
};
use jucode_sessions::SessionService;
use jucode_terminals::Terminals;
use jucode_workspace::Workspace;
use tokio::sync::Notify;
use tokio_util::task::TaskTracker;

use crate::{
    Options, agents::Surroundings, devices::DeviceLog, engines, metrics::Metrics, pairing::Codes, push::Push,
    relay::RelayLink, restart::Restart, token::Token,
};

const FEATURES: &[&str] = &[
    "admission",
    "cursor",
    "subscribe",
    "transcript_pages",
    "session_changes",
    "devices",
    "engines",
    "login",
    "worktrees",
    "terminals",
    "persistent_terminals",
    "session_tui",
    "relay",
    "push",
    "search",
    "usage",
    "skills",
    "agents",
    "requirements",
    "dispatch",
    "gateway",
    "notebook",
    "artifacts",
    "http",
];

pub(crate) struct App {
    pub(crate) home: Home,
    pub(crate) token: Token,
    pub(crate) page: Page,
    pub(crate) clients: Clients,
    pub(crate) connections: TaskTracker,
    pub(crate) metrics: Metrics,
    pub(crate) devices: DeviceLog,
    pub(crate) codes: Codes,
    pub(crate) login_codes: Codes,
    pub(crate) relay: RelayLink,
    pub(crate) push: Push,
    pub(crate) proxy: Proxy,
    /// Wakes the upload of usage.
    pub(crate) turn_ended: Arc<Notify>,
    pub(crate) restart: Restart,
    pub(crate) sessions: SessionService,
    pub(crate) agents: AgentService,
    pub(crate) requirements: RequirementService,
    pub(crate) dispatches: DispatchService,
    pub(crate) workspace: Workspace,
    pub(crate) terminals: Terminals,
    warnings: Vec<String>,
}

/// Who holds a token: a paired device, or else a local client.
#[derive(Debug, PartialEq)]
pub(crate) struct Identity {
    pub(crate) device: Option<String>,
}

impl App {
    pub(crate) async fn start(
        home: Home,
        token: Token,
        page: Page,
        address: SocketAddr,
        options: &Options,
    ) -> Result<Self> {
        let (clients, mut warnings) = (Clients::default(), Vec::new());
        let devices = DeviceLog::open(&home, clients.clone(), &mut warnings)?;
        let relay = RelayLink::new(home.clone(), clients.clone(), options.relay.clone(), &mut warnings);
        let (proxy, turn_ended) = (Proxy::new(&home, address), Arc::<Notify>::default());
        let (push, notifier) = Push::new(&home);
        // Each asks the other: projects add to sessions' and agents' directories, and those to what clients may read.
        let started = Arc::new(OnceLock::<(SessionService, AgentService)>::new());
        let hosted = started.clone();
        let session_dirs = move || {
            hosted
                .get()
                .map_or(Vec::new(), |(sessions, agents)| [sessions.directories(), agents.directories()].concat())
        };
        let workspace = Workspace::open(home.clone(), clients.clone(), session_dirs).await;
        let host = Arc::new(Surroundings {
            home: home.clone(),
            engines: engines::all(),
            workspace: workspace.clone(),
            notifier: notifier.clone(),
        });
        // Before sessions recover, since they must do so within their agent's limits and behind their gate.
        let requirements = RequirementService::open(home.clone(), host.clone(), clients.clone());
        let opened = Opened::read(home.clone(), host.clone(), &mut warnings)?;
        let alert = crate::dispatches::alerts_to(notifier.clone());
        let dispatches = DispatchService::open(home.clone(), clients.clone(), host, alert, &mut warnings);
        let metrics = Metrics::default();
        let policy = Box::new(engines::Policy {
            metrics: metrics.clone(),
            proxy: proxy.clone(),
            turn_ended: turn_ended.clone(),
            workspace: workspace.clone(),
            agents: opened.service.clone(),
            requirements: requirements.clone(),
            dispatches: dispatches.clone(),
            notifier,
        });
        let sessions =
            SessionService::start(home.clone(), clients.clone(), engines::all(), policy, &mut warnings).await?;
        requirements.start(sessions.clone(), dispatches.task_sessions()).await;
        // Before agents, which would report a dispatcher that a crash has blocked.
        dispatches.start(sessions.clone(), requirements.clone()).await;
        let agents = opened.start(sessions.clone(), clients.clone()).await;
        started.get_or_init(|| (sessions.clone(), agents.clone()));
        warnings
            .iter()
            .chain(&workspace.warnings())
            .chain(&requirements.warning())
            .for_each(|warning| tracing::warn!("{warning}"));
        Ok(Self {
            home,
            token,
            page,
            clients,
            connections: TaskTracker::new(),
            metrics,
            devices,
            codes: Codes::default(),
            login_codes: Codes::default(),
            relay,
            push,
            proxy,
            turn_ended,
            restart: Restart::new(options.supervised),
            sessions,
            agents,
            requirements,
            dispatches,
            workspace,
            terminals: Terminals::default(),
            warnings,
        })
    }

    pub(crate) fn identify(&self, token: &str) -> Option<Identity> {
        if self.token.matches(token) {
            return Some(Identity { device: None });
        }
        self.devices.holder_of(token.as_bytes()).map(|device| Identity { device: Some(device.id) })
    }

    pub(crate) fn greeting(&self, client: &Client) -> Vec<Text> {
        let hello = Hello {
            role: client.role(),
            host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            home: self.home.user().display().to_string(),
            protocol: PROTOCOL,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            epoch: self.sessions.epoch().to_owned(),
            features: FEATURES.iter().map(|&name| name.to_owned()).collect(),
            warnings: self.warnings(),
        };
        let [agents, schedules, questions] = self.agents.greeting();
        vec![
            Text::of(&hello),
            self.sessions.greeting(client),
            Text::of(&self.workspace.workspaces()),
            agents,
            schedules,
            questions,
            Text::of(&self.sessions.actions_list()),
            self.dispatches.greeting(),
            self.requirements.greeting(),
        ]
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        [self.warnings.clone(), self.workspace.warnings(), Vec::from_iter(self.requirements.warning())].concat()
    }

    pub(crate) fn start_login(&self) -> Login {
        let Pairing { code, expires_at } = self.login_codes.issue(jucode_store::now_ms());
        Login { code, expires_at }
    }

    pub(crate) async fn client_left(&self, client: &Arc<Client>) {
        self.clients.leave(client);
        self.terminals.client_left(client);
        self.sessions.client_left(client).await;
    }

    /// The code is spent only if the device is recorded.
    pub(crate) async fn pair_device(&self, code: &str, name: Option<&str>, credential: &[u8]) -> Result<Device> {
        let code = self.codes.redeem(code, jucode_store::now_ms())?;
        self.devices.pair(name.unwrap_or_default(), credential).await.inspect_err(|_| self.codes.restore(code))
    }

    pub(crate) async fn revoke_device(&self, op: DeviceRevoke) -> Result<DeviceRevoked> {
        self.devices.revoke(op.device.clone()).await?;
        self.clients.close(Closing::Revoked, |client| client.device() == Some(&op.device));
        self.terminals.device_revoked(&op.device);
        self.push.forget(op.device.clone()).await;
        Ok(DeviceRevoked { device: op.device })
    }

    pub(crate) async fn open_terminal(&self, client: &Arc<Client>, op: TermOpen, reply: Reply<TermOpened>) {
        let directory = match op.cwd.as_deref() {
            None | Some("~") => Ok(self.home.user().to_owned()),
            Some(cwd) => self.workspace.checked_dir(cwd).await.map(|checked| checked.as_path().to_owned()),
        };
        match directory {
            Ok(directory) => self.terminals.open(client, op, directory, reply).await,
            Err(error) => reply.send(Err(error)),
        }
    }

    /// Ends what the old token gave, except the connection that asked, which is still to be answered.
    pub(crate) async fn rotate_token(&self, asker: &Client) -> Result<()> {
        self.token.rotate(&self.home).await?;
        self.codes.void_all();
        self.login_codes.void_all();
        self.clients.close(Closing::Revoked, |client| client.role() == Role::Local && client.id() != asker.id());
        self.terminals.token_rotated();
        Ok(())
    }

    pub(crate) async fn shutdown(&self) {
        tokio::join!(self.sessions.shutdown(), self.terminals.shutdown());
    }
}
