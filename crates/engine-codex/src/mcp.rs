//! The MCP servers in the user's Codex configuration.

use std::collections::BTreeMap;

use jucode_protocol::{Error, Event, McpServer, McpTool};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    commands::LoginEnded,
    translator::{AppServer, Page, Purpose, Response},
};

#[derive(Default)]
pub(crate) struct Servers {
    known: BTreeMap<String, McpServer>,
    pub(crate) signing_in: bool,
}

#[derive(Deserialize)]
pub(crate) struct Configured {
    url: Option<String>,
    enabled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServerNews {
    thread_id: Option<String>,
    name: String,
    status: String,
    error: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listed {
    name: String,
    runtime_status: Option<String>,
    http_origin: Option<String>,
    tools: BTreeMap<String, Tool>,
    tools_error: Option<String>,
}

#[derive(Deserialize)]
struct Tool {
    description: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LoginBegun {
    authorization_url: String,
}

impl Servers {
    pub(crate) fn configure(&mut self, configured: BTreeMap<String, Configured>) {
        for (name, Configured { url, enabled }) in configured {
            let server = self.entry(name);
            server.transport = transport(url.is_some());
            if enabled == Some(false) {
                server.state = "disabled".to_owned();
            }
        }
    }

    fn entry(&mut self, name: String) -> &mut McpServer {
        let state = "connecting".to_owned();
        let new = McpServer { name: name.clone(), transport: transport(false), state, tools: Vec::new(), error: None };
        self.known.entry(name).or_insert(new)
    }
}

impl Listed {
    fn into_server(self) -> McpServer {
        let signed_out = self.runtime_status.as_deref() == Some("authenticationRequired");
        let error = self.tools_error.or_else(|| signed_out.then(|| "it needs a sign-in".to_owned()));
        let status = self.runtime_status.as_deref().unwrap_or(if error.is_some() { "failed" } else { "connected" });
        let tool = |(name, tool): (_, Tool)| McpTool { name, description: tool.description.unwrap_or_default() };
        McpServer {
            name: self.name,
            transport: transport(self.http_origin.is_some()),
            state: state_of(status),
            tools: self.tools.into_iter().map(tool).collect(),
            error,
        }
    }
}

impl AppServer {
    pub(crate) fn show_servers(&mut self) {
        self.emit(Event::McpServers { servers: self.servers.known.values().cloned().collect() });
    }

    pub(crate) fn list_servers(&mut self) {
        let params = json!({ "threadId": self.thread, "detail": "toolsAndAuthOnly" });
        self.request("mcpServerStatus/list", params, Purpose::Servers);
    }

    /// Only a list names a server's tools, and it waits for every server to start.
    pub(crate) fn learn_tools(&mut self) {
        let listing =
            self.pending.purposes().any(|purpose| matches!(purpose, Purpose::Servers | Purpose::Handshake(_)));
        if !listing && self.servers.known.values().any(|server| server.state != "disabled") {
            self.list_servers();
        }
    }

    pub(crate) fn servers_listed(&mut self, response: Response) {
        let Some(Page::<Listed> { data }) = self.expect("list its MCP servers", response) else { return };
        self.servers.known.retain(|_, server| server.state == "disabled");
        self.servers.known.extend(data.into_iter().map(|listed| (listed.name.clone(), listed.into_server())));
        self.show_servers();
    }

    pub(crate) fn server_changed(&mut self, ServerNews { thread_id, name, status, error }: ServerNews) {
        if thread_id.is_some_and(|thread| self.is_subagent(&thread)) {
            return;
        }
        let (server, state) = (self.servers.entry(name), state_of(&status));
        if server.state != state {
            let connected = state == "connected";
            (server.state, server.error) = (state, error);
            self.show_servers();
            if connected {
                self.learn_tools();
            }
        }
    }

    /// Codex can only reload them all.
    pub(crate) fn reconnect(&mut self, name: &str) {
        if self.check_server(name) {
            self.request("config/mcpServer/reload", Value::Null, Purpose::Reconnect);
        }
    }

    pub(crate) fn reconnected(&mut self, response: Response) {
        if self.expect::<Value>("reconnect its MCP servers", response).is_some() {
            self.list_servers();
        }
    }

    pub(crate) fn server_login(&mut self, name: String) {
        if self.check_server(&name) {
            let params = json!({ "name": name, "threadId": self.thread });
            self.request("mcpServer/oauth/login", params, Purpose::ServerLogin { name });
        }
    }

    pub(crate) fn server_login_begun(&mut self, name: String, response: Response) {
        if let Some(LoginBegun { authorization_url }) = self.expect(&format!("sign in to {name}"), response) {
            self.servers.signing_in = true;
            self.emit(Event::McpLogin { name, url: authorization_url });
        }
    }

    pub(crate) fn server_login_ended(&mut self, ended: LoginEnded) {
        self.servers.signing_in = false;
        let name = ended.name.clone();
        if ended.success {
            self.emit(Event::info(format!("Codex is signed in to {name}.")));
            self.reconnect(&name);
        } else {
            self.fail(ended.failure(&name));
        }
    }

    fn check_server(&mut self, name: &str) -> bool {
        let known = self.servers.known.contains_key(name);
        if !known {
            self.fail(Error::not_found(format!("Codex has no MCP server `{name}`")));
        }
        known
    }
}

fn transport(is_http: bool) -> String {
    if is_http { "http" } else { "stdio" }.to_owned()
}

fn state_of(status: &str) -> String {
    match status {
        "ready" | "connected" => "connected",
        "notStarted" | "starting" => "connecting",
        "disabled" => "disabled",
        _ => "failed",
    }
    .to_owned()
}
