//! The built-in engine's MCP servers.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use crate::SessionId;

/// An MCP server, as a row of `mcp_servers` in config.json.
#[apply(request!)]
#[derive(Default)]
pub struct McpServerConfig {
    /// Letters, digits, `_` and `-`.
    pub name: String,
    /// `stdio` or `http`. Left out, it is `stdio`, unless there is a `url` and no `command`.
    pub transport: Option<String>,
    /// For `stdio`: the program.
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub env: Option<BTreeMap<String, String>>,
    /// For `http`: the endpoint of streamable HTTP.
    pub url: Option<String>,
    pub headers: Option<BTreeMap<String, String>>,
    pub oauth: Option<McpOauth>,
    /// True if left out.
    pub enabled: Option<bool>,
    /// How long connecting, and each call, may take: 1 to 3600, and 60 if left out.
    pub timeout_seconds: Option<u64>,
}

/// How another program signs in to an MCP server. It is only kept.
#[apply(request!)]
pub struct McpOauth {
    pub client_id: Option<String>,
    pub token_url: Option<String>,
    pub scope: Option<String>,
}

#[apply(request!)]
pub struct McpSet {
    pub session: Option<SessionId>,
    pub server: McpServerConfig,
}

#[apply(request!)]
pub struct McpRemove {
    pub session: Option<SessionId>,
    pub name: String,
}

#[apply(request!)]
pub struct McpToggle {
    pub session: Option<SessionId>,
    pub name: String,
    pub enabled: bool,
}

/// config.json has the change, and the open sessions have been told.
#[apply(wire!)]
pub struct McpSaved {}
