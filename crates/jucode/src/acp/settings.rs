//! What a client can pick for a session: its mode, model and effort, its commands, and its MCP servers.

use std::collections::BTreeMap;

use jucode_protocol::{ApprovalMode, CommandInfo, Error, McpServerConfig, ModelStatus, Result, text};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::front::MODES;

pub(super) const MODE: &str = "mode";
const MODEL: &str = "model";
const EFFORT: &str = "effort";
/// Leaves room for the number that tells two servers of one name apart.
const SERVER_NAME_CHARS: usize = 56;

#[derive(Default)]
pub(super) struct Settings {
    pub(super) mode: ApprovalMode,
    pub(super) model: ModelStatus,
    pub(super) models: Vec<String>,
    commands: Vec<CommandInfo>,
}

impl Settings {
    pub(super) fn modes(&self) -> Value {
        let modes = MODES.map(|(id, name, description)| json!({"id": id, "name": name, "description": description}));
        json!({"currentModeId": self.mode, "availableModes": modes})
    }

    pub(super) fn options(&self) -> Value {
        let select = |id, name, category, current: &str, options: Vec<Value>| {
            json!({
                "id": id, "name": name, "category": category,
                "type": "select", "currentValue": current, "options": options,
            })
        };
        let plain = |value: &String| json!({"value": value, "name": value});
        let ModelStatus { model, reasoning_effort, reasoning_efforts, .. } = &self.model;
        let modes = MODES.map(|(id, name, description)| json!({"value": id, "name": name, "description": description}));
        let models = self.models.iter().chain(Some(model).filter(|it| !self.models.contains(it))).map(plain);
        let mut options = vec![
            select(MODE, "Approval mode", "mode", &self.mode.to_string(), modes.into()),
            select(MODEL, "Model", "model", model, models.collect()),
        ];
        if reasoning_efforts.contains(reasoning_effort) {
            let efforts = reasoning_efforts.iter().map(plain).collect();
            options.push(select(EFFORT, "Effort", "thought_level", reasoning_effort, efforts));
        }
        options.into()
    }

    /// The slash command that gives an option this value.
    pub(super) fn command(&self, option: &str, value: &str) -> Result<String> {
        let is_among = |offered: &[String]| offered.iter().any(|it| it == value);
        match option {
            MODEL if is_among(&self.models) || value == self.model.model => Ok(format!("/model {value}")),
            EFFORT if is_among(&self.model.reasoning_efforts) => Ok(format!("/model {} {value}", self.model.model)),
            _ => Err(Error::bad_request(format!("`{}` can't be `{}`", text::head(option, 64), text::head(value, 64)))),
        }
    }

    /// Takes the session's commands, and returns the update that offers them. A client has its own ways to do some.
    pub(super) fn offer(&mut self, mut commands: Vec<CommandInfo>) -> Value {
        commands.retain(|known| !matches!(known.command.as_str(), "/quit" | "/transcript"));
        self.commands = commands;
        let offered = self.commands.iter().map(|CommandInfo { command, args, description, .. }| {
            let input = (!args.is_empty()).then(|| json!({"hint": args}));
            json!({"name": command.trim_start_matches('/'), "description": description, "input": input})
        });
        json!({"sessionUpdate": "available_commands_update", "availableCommands": offered.collect::<Vec<_>>()})
    }

    pub(super) fn is_command(&self, prompt: &str) -> bool {
        self.commands.iter().any(|known| Some(known.command.as_str()) == prompt.split_whitespace().next())
    }
}

#[derive(Deserialize)]
pub(super) struct McpServer {
    name: String,
    r#type: Option<String>,
    command: Option<String>,
    args: Option<Vec<String>>,
    env: Option<Vec<Pair>>,
    url: Option<String>,
    headers: Option<Vec<Pair>>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: String,
}

/// A client's servers as ours. Their names are free text, and ours become part of a tool's name.
pub(super) fn mcp_servers(servers: Vec<McpServer>) -> Result<Vec<McpServerConfig>> {
    let map = |pairs: Vec<Pair>| pairs.into_iter().map(|pair| (pair.name, pair.value)).collect::<BTreeMap<_, _>>();
    let mut configs = Vec::<McpServerConfig>::new();
    for McpServer { name, r#type, command, args, env, url, headers } in servers {
        let transport = r#type.unwrap_or_else(|| "stdio".to_owned());
        if !matches!(transport.as_str(), "stdio" | "http") {
            return Err(Error::bad_request(format!(
                "the MCP server `{name}` uses {transport}: only stdio and http work"
            )));
        }
        let plain = |it: char| if it.is_ascii_alphanumeric() || it == '_' { it } else { '-' };
        let mut name: String = name.chars().take(SERVER_NAME_CHARS).map(plain).collect();
        if name.is_empty() || configs.iter().any(|other| other.name == name) {
            name += &format!("-{}", configs.len() + 1);
        }
        let (transport, env, headers) = (Some(transport), env.map(map), headers.map(map));
        configs.push(McpServerConfig {
            name,
            transport,
            command,
            args,
            env,
            url,
            headers,
            ..McpServerConfig::default()
        });
    }
    Ok(configs)
}
