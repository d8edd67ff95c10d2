//! `mcp_servers` in config.json.

mod edit;
mod row;
mod secrets;

use jucode_protocol::McpServerConfig;
use serde_json::Value;

pub use self::edit::McpChange;
pub use self::row::{McpSettings, McpTransport};
use crate::document::{Document, same_name};
use crate::{Error, Home};

const KEY: &str = "mcp_servers";

/// The MCP servers that a session is to have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct McpConfig {
    /// In the file's order, each name once.
    pub servers: Vec<McpSettings>,
    /// For each row that was left out, why.
    pub skipped: Vec<String>,
}

impl McpConfig {
    /// Reads config.json, and remembers the servers' keys for redaction (blocking).
    pub fn load(home: &Home) -> Result<Self, Error> {
        let document = Document::open(home.config())?;
        document.read(|_| Ok(()))?;
        let mut config = Self::default();
        for (index, row) in rows(parse(&document.text)).iter().enumerate() {
            let read = McpSettings::read(row).and_then(|server| match config.find(&server.name) {
                Some(_) => Err("an earlier row has that name".to_owned()),
                None => Ok(server),
            });
            match read {
                Ok(server) => config.servers.push(server),
                Err(cause) => {
                    let label = row::name(row).map_or(format!("number {}", index + 1), |name| format!("{name:.64?}"));
                    config.skipped.push(format!("The MCP server {label} in config.json was skipped: {cause}."));
                }
            }
        }
        Ok(config)
    }

    /// Adds a session's own servers. Each takes the place of one with its name.
    pub fn with(mut self, own: &[McpSettings]) -> Self {
        for server in own {
            self.servers.retain(|known| known.name != server.name);
            self.servers.push(server.clone());
        }
        self
    }

    /// The server with this name.
    pub fn find(&self, name: &str) -> Option<&McpSettings> {
        self.servers.iter().find(|server| server.name == name)
    }
}

impl TryFrom<&McpServerConfig> for McpSettings {
    type Error = String;

    fn try_from(row: &McpServerConfig) -> Result<Self, String> {
        Self::read(&to_json(row)).map_err(|cause| format!("the MCP server {:.64?} is not valid: {cause}", row.name))
    }
}

/// A row without the fields that are not set.
fn to_json(row: &McpServerConfig) -> Value {
    fn drop_nulls(value: &mut Value) {
        if let Value::Object(fields) = value {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
    }
    let mut json = serde_json::to_value(row).unwrap_or_default();
    drop_nulls(&mut json);
    json
}

fn parse(text: &str) -> Value {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default()
}

fn field<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let is_present = |value: &Value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty());
    object.as_object()?.iter().find(|(key, value)| same_name(key, name) && is_present(value)).map(|(_, value)| value)
}

/// Servers' own guides show an object keyed by name, so that form is read as well as the list.
fn rows(file: Value) -> Vec<Value> {
    let named = |(name, mut row): (String, Value)| {
        if let Some(fields) = row.as_object_mut() {
            fields.insert("name".to_owned(), name.into());
        }
        row
    };
    match field(&file, KEY).cloned() {
        None => Vec::new(),
        Some(Value::Array(rows)) => rows,
        Some(Value::Object(by_name)) => by_name.into_iter().map(named).collect(),
        Some(other) => vec![other],
    }
}
