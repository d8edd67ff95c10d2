//! Keeps a session's MCP servers in step with config.json, and answers the ops and the command about them.

use std::fmt::Write;
use std::sync::Arc;

use jucode_config::{McpConfig, McpSettings};
use jucode_engine::{EngineOp, Host, Setup};
use jucode_mcp::{Launch, Servers};
use jucode_protocol::text::head;
use jucode_protocol::{Error, Event, McpServer, Result};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

const IS_OFF: &str = "MCP is turned off for this run";

pub(crate) struct Mcp {
    pub(crate) servers: Arc<Servers>,
    /// `None` while MCP is turned off.
    launch: Option<Arc<Launch>>,
    /// Those that a client gave for this session alone.
    own: Mutex<Vec<McpSettings>>,
    /// For each row of config.json that was left out, why.
    skipped: Mutex<Vec<String>>,
    /// What the last turn had to do without.
    told: Mutex<Vec<String>>,
}

impl Mcp {
    /// Starts connecting (blocking).
    pub(super) fn open(setup: &Setup, key_variables: Vec<String>) -> Result<Self> {
        let own = setup.options.program.mcp_servers.iter().flatten().map(McpSettings::try_from);
        let own = own.collect::<Result<Vec<_>, _>>().map_err(Error::bad_request)?;
        let has_no_use = setup.lent.as_ref().is_some_and(|lent| lent.are_the_only_tools());
        let launch = (setup.options.mcp != Some(false) && !has_no_use).then(|| {
            let (home, cwd, processes) = (setup.home.clone(), setup.cwd.clone(), setup.processes.clone());
            Arc::new(Launch { home, cwd, processes, key_variables })
        });
        let (servers, skipped, told) = Default::default();
        let mcp = Self { servers, launch, own: own.into(), skipped, told };
        if let Some(launch) = &mcp.launch {
            mcp.follow(load(launch)?, launch);
        }
        Ok(mcp)
    }

    pub(crate) fn event(&self) -> Event {
        Event::McpServers { servers: self.servers.status() }
    }

    /// Says once what the turn must do without, since nobody may have been watching when the session opened.
    pub(super) async fn begin_turn(&self, host: &Host, cancel: &CancellationToken) {
        self.servers.revive();
        if cancel.run_until_cancelled(self.servers.settled()).await.is_none() {
            return;
        }
        let absent = |McpServer { name, state, error, .. }| match state.as_str() {
            "connecting" => Some(format!("The MCP server {name} is still connecting; going on without it.")),
            "failed" => Some(format!("The MCP server {name} is not available: {}", error.unwrap_or_default())),
            _ => None,
        };
        let mut notices = self.skipped.lock().clone();
        notices.extend(self.servers.status().into_iter().filter_map(absent));
        let told = std::mem::replace(&mut *self.told.lock(), notices.clone());
        for notice in notices.into_iter().filter(|notice| !told.contains(notice)) {
            host.emit(Event::info(notice)).await;
        }
    }

    /// Answers an op about MCP with `mcp_servers`, or else with an error.
    pub(crate) async fn obey(&self, host: &Host, op: EngineOp) {
        let done = match op {
            EngineOp::McpList => Ok(()),
            EngineOp::McpChanged { name } => self.reload().await.map(|()| self.servers.retry(&name)),
            EngineOp::McpToggle { name, enabled } => self.toggle_own(&name, enabled).await,
            EngineOp::McpReconnect { name } => self.reconnect(&name).await,
            _ => return,
        };
        match done {
            Ok(()) => host.emit(self.event()).await,
            Err(error) => host.failure(error).await,
        }
    }

    pub(super) async fn command(&self, host: &Host, arguments: &str) -> Result<()> {
        match arguments.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["list"] => self.reload().await?,
            ["reconnect", name] => self.reconnect(name).await?,
            _ => return Err(Error::bad_request("use /mcp, or /mcp reconnect NAME")),
        }
        host.emit(self.event()).await;
        host.emit(Event::info(self.describe())).await;
        Ok(())
    }

    fn describe(&self) -> String {
        let mut text = String::new();
        for server in self.servers.status() {
            let tools: Vec<_> = server.tools.into_iter().map(|tool| tool.name).collect();
            let details = (!tools.is_empty()).then(|| tools.join(", ")).into_iter().chain(server.error);
            let details: String = details.map(|detail| format!("\n  {detail}")).collect();
            let _ = writeln!(text, "{} ({}): {}{details}", server.name, server.transport, server.state);
        }
        text.extend(self.skipped.lock().iter().flat_map(|row| [row, "\n"]));
        match text.trim_end() {
            _ if self.launch.is_none() => format!("{IS_OFF}."),
            "" => "There are no MCP servers. Add them under `mcp_servers` in ~/.jucode/config.json.".to_owned(),
            text => text.to_owned(),
        }
    }

    /// The settings are read again first: a changed row is the usual reason to reconnect.
    async fn reconnect(&self, name: &str) -> Result<()> {
        self.reload().await?;
        self.servers.reconnect(name).then_some(()).ok_or_else(|| self.unknown(name))
    }

    async fn toggle_own(&self, name: &str, enabled: bool) -> Result<()> {
        self.own.lock().iter_mut().find(|own| own.name == name).ok_or_else(|| self.unknown(name))?.enabled = enabled;
        self.reload().await
    }

    fn unknown(&self, name: &str) -> Error {
        match self.launch {
            Some(_) => Error::not_found(format!("there is no MCP server `{}`", head(name, 64))),
            None => Error::conflict(IS_OFF),
        }
    }

    async fn reload(&self) -> Result<()> {
        let Some(launch) = &self.launch else { return Ok(()) };
        let reader = launch.clone();
        self.follow(jucode_store::blocking(move || load(&reader)).await?, launch);
        Ok(())
    }

    fn follow(&self, config: McpConfig, launch: &Arc<Launch>) {
        let McpConfig { servers, skipped } = config.with(&self.own.lock());
        *self.skipped.lock() = skipped;
        self.servers.configure(servers, launch);
    }
}

fn load(launch: &Launch) -> Result<McpConfig> {
    McpConfig::load(&launch.home).map_err(|error| Error::unavailable(error.to_string()))
}
