//! Claude Code's own MCP servers.

use jucode_engine::child::{Output, json::text};
use jucode_protocol::{Event, McpServer, McpTool};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, control::Asked};

pub(super) const MCP_SIGN_IN: &str = "It needs a sign-in: run `claude` in a terminal, and then /mcp.";
/// How often servers that are connecting are asked about. One that never does must not keep the process awake.
const CHECKS: u32 = 120;

#[derive(Default)]
pub(super) struct Servers {
    /// As the last turn's start named them.
    named: Vec<Value>,
    shown: Vec<McpServer>,
    checks: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Status {
    mcp_servers: Vec<Server>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Server {
    name: String,
    status: String,
    /// `sdk` for the one that has the lent tools.
    source: String,
    config: Value,
    tools: Vec<Value>,
    error: Option<String>,
}

impl Claude {
    pub(super) fn list_servers(&mut self) {
        self.servers.checks = 0;
        self.ask(Asked::Servers, json!({"subtype": "mcp_status"}));
    }

    /// Claude Code does not say when a server has connected.
    pub(super) fn check_servers(&mut self) {
        self.servers.checks += 1;
        self.ask(Asked::ServerNews, json!({"subtype": "mcp_status"}));
    }

    pub(super) fn servers_are(&mut self, named: Value) {
        if let Value::Array(named) = named
            && named != self.servers.named
        {
            self.servers.named = named;
            self.check_servers();
        }
    }

    pub(super) fn server_changed(&mut self, answer: Result<Value, String>) {
        if let Err(error) = answer {
            self.refused(&error);
        }
        self.list_servers();
    }

    pub(super) fn show_servers(&mut self, status: Status, is_awaited: bool) {
        let servers: Vec<_> =
            status.mcp_servers.into_iter().filter(|server| server.source != "sdk").map(Server::shown).collect();
        if self.servers.checks < CHECKS && servers.iter().any(|server| server.state == "connecting") {
            self.out.push(Output::Remind);
        }
        if is_awaited || servers != self.servers.shown {
            self.servers.shown.clone_from(&servers);
            self.emit(Event::McpServers { servers });
        }
    }
}

impl Server {
    fn shown(self) -> McpServer {
        let (state, error) = match self.status.as_str() {
            "pending" => ("connecting", None),
            state @ ("connected" | "disabled") => (state, None),
            "needs-auth" => ("failed", Some(MCP_SIGN_IN)),
            _ => ("failed", self.error.as_deref()),
        };
        let tool = |it: &Value| McpTool {
            name: text(&it["name"]).to_owned(),
            description: text(&it["description"]).to_owned(),
        };
        McpServer {
            name: self.name,
            transport: self.config["type"].as_str().unwrap_or("stdio").to_owned(),
            state: state.to_owned(),
            tools: self.tools.iter().map(tool).collect(),
            error: error.map(|error| jucode_config::redact(error).into_owned()),
        }
    }
}
