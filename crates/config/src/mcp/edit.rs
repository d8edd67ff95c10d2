//! Changes one row of `mcp_servers`, and keeps the comments and unknown keys in and around it.

use jsonc_parser::cst::{CstNode, CstObject, CstObjectProp};
use jucode_protocol::McpServerConfig;
use serde_json::Value;

use super::{KEY, field, parse, row, to_json};
use crate::document::same_name;
use crate::save::{change, edit, input};
use crate::{Error, Home};

/// What a new version of a row replaces. `type` is another name for `transport`.
const FIELDS: [&str; 10] =
    ["type", "transport", "command", "args", "env", "url", "headers", "oauth", "enabled", "timeout_seconds"];

/// A change to the MCP servers in config.json.
#[derive(Clone)]
pub enum McpChange {
    /// Adds a server, or replaces the one with its name.
    Set(Box<McpServerConfig>),
    /// Removes the server with this name.
    Remove(String),
    /// Turns the server with this name on or off.
    Toggle(String, bool),
}

impl McpChange {
    /// The server's name.
    pub fn name(&self) -> &str {
        match self {
            Self::Set(server) => server.name.trim(),
            Self::Remove(name) | Self::Toggle(name, _) => name,
        }
    }

    /// Saves the change; false if it needs a server that the file does not have (blocking).
    pub fn save(&self, home: &Home) -> Result<bool, Error> {
        edit(home, home.config(), |settings| {
            let mut rows = self.rows(settings).into_iter().peekable();
            match (self, rows.peek().and_then(Row::fields)) {
                (Self::Set(server), Some(fields)) => replace(&fields, &to_json(server)),
                (Self::Set(server), None) => {
                    rows.for_each(Row::remove);
                    add(settings, self.name(), to_json(server));
                }
                (Self::Toggle(_, enabled), Some(fields)) => change(&fields, "enabled", (*enabled).into()),
                (Self::Remove(_), _) if rows.peek().is_some() => rows.for_each(Row::remove),
                _ => return false,
            }
            true
        })
    }

    fn rows(&self, settings: &CstObject) -> Vec<Row> {
        let Some(servers) = servers(settings) else { return Vec::new() };
        let listed = servers.array_value().map(|list| list.elements()).unwrap_or_default().into_iter();
        let listed = listed.filter(|node| row::name(&parse(&node.to_string())) == Some(self.name())).map(Row::Listed);
        let keyed = servers.object_value().map(|by_name| by_name.properties()).unwrap_or_default().into_iter();
        listed.chain(keyed.filter(|it| it.decoded_name().as_deref() == Some(self.name())).map(Row::Keyed)).collect()
    }
}

enum Row {
    Listed(CstNode),
    Keyed(CstObjectProp),
}

impl Row {
    fn fields(&self) -> Option<CstObject> {
        match self {
            Self::Listed(node) => node.as_object(),
            Self::Keyed(entry) => entry.object_value(),
        }
    }

    fn remove(self) {
        match self {
            Self::Listed(node) => node.remove(),
            Self::Keyed(entry) => entry.remove(),
        }
    }
}

fn servers(settings: &CstObject) -> Option<CstObjectProp> {
    settings.properties().into_iter().find(|entry| entry.decoded_name().is_some_and(|name| same_name(&name, KEY)))
}

fn add(settings: &CstObject, name: &str, mut row: Value) {
    let servers = servers(settings).unwrap_or_else(|| settings.append(KEY, input(Value::Array(Vec::new()))));
    match servers.object_value().filter(|by_name| !by_name.properties().is_empty()) {
        Some(by_name) => {
            row.as_object_mut().map(|fields| fields.shift_remove("name"));
            by_name.append(name, input(row));
        }
        None => drop(servers.array_value_or_set().append(input(row))),
    }
}

fn replace(fields: &CstObject, new: &Value) {
    let old = parse(&fields.to_string());
    // A value that stays keeps the comments inside it.
    for name in FIELDS.into_iter().filter(|name| field(&old, name) != field(new, name)) {
        change(fields, name, new[name].clone());
    }
}
