//! One MCP server's settings. An error never quotes a value, which may be a key.

use std::fmt;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::field;

const MAX_NAME_BYTES: usize = 64;
const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;
const MAX_TIMEOUT_SECONDS: f64 = 3600.0;

/// A valid row of `mcp_servers`.
#[derive(Clone, Debug, PartialEq)]
pub struct McpSettings {
    /// Letters, digits, `_` and `-`.
    pub name: String,
    /// How it is reached.
    pub transport: McpTransport,
    /// Whether sessions connect to it.
    pub enabled: bool,
    /// How long connecting, and each call, may take.
    pub timeout: Duration,
}

/// How an MCP server is reached.
#[derive(Clone, PartialEq)]
pub enum McpTransport {
    /// A child process.
    Stdio { command: String, args: Vec<String>, env: Vec<(String, String)> },
    /// Streamable HTTP.
    Http { url: Url, headers: Vec<(String, String)> },
}

impl McpTransport {
    /// Its name on the wire.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Stdio { .. } => "stdio",
            Self::Http { .. } => "http",
        }
    }
}

impl fmt::Debug for McpTransport {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl McpSettings {
    pub(super) fn read(row: &Value) -> Result<Self, String> {
        if !row.is_object() {
            return Err("it must be an object, between { and }".to_owned());
        }
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        let name = name(row).filter(|name| name.len() <= MAX_NAME_BYTES && name.bytes().all(is_plain));
        let name = name.ok_or("`name` must be 1 to 64 letters, digits, `_` or `-`")?.to_owned();
        let enabled = match word(row, "enabled")?.as_deref() {
            None | Some("true") => true,
            Some("false") => false,
            Some(_) => return Err("`enabled` must be true or false".to_owned()),
        };
        let seconds = word(row, "timeout_seconds")?.map_or(Some(DEFAULT_TIMEOUT_SECONDS), |text| text.parse().ok());
        let seconds = seconds.filter(|it| !it.is_nan()).ok_or("`timeout_seconds` must be a number from 1 to 3600")?;
        let timeout = Duration::from_secs_f64(seconds.clamp(1.0, MAX_TIMEOUT_SECONDS));
        let server = Self { name, transport: transport(row)?, enabled, timeout };
        server.remember_secrets();
        Ok(server)
    }
}

pub(super) fn name(row: &Value) -> Option<&str> {
    field(row, "name")?.as_str().map(str::trim)
}

fn transport(row: &Value) -> Result<McpTransport, String> {
    let (command, url) = (word(row, "command")?, word(row, "url")?);
    let likely = if command.is_none() && url.is_some() { "http" } else { "stdio" };
    let kind = word(row, "transport")?.or(word(row, "type")?).map(|kind| kind.to_lowercase().replace('_', "-"));
    match kind.as_deref().unwrap_or(likely) {
        "stdio" => {
            let command = command.ok_or("`command` is missing")?;
            let is_variable = |name: &str, value: &str| !name.contains(['=', '\0']) && !value.contains('\0');
            Ok(McpTransport::Stdio { command, args: args(row)?, env: pairs(row, "env", is_variable)? })
        }
        "http" | "streamable-http" => {
            let url = Url::parse(&url.ok_or("`url` is missing")?).ok();
            let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
            let url = url.ok_or("`url` must be an address that starts with http:// or https://")?;
            Ok(McpTransport::Http { url, headers: pairs(row, "headers", is_header)? })
        }
        _ => Err("`transport` must be stdio or http".to_owned()),
    }
}

fn is_header(name: &str, value: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
        && !value.trim().contains(char::is_control)
}

/// Numbers and flags count as text, since ports and switches are often written without quotes.
fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn word(row: &Value, key: &str) -> Result<Option<String>, String> {
    let read = |value| scalar(value).map(|text| text.trim().to_owned()).ok_or(format!("`{key}` must be one value"));
    field(row, key).map(read).transpose()
}

fn args(row: &Value) -> Result<Vec<String>, String> {
    let Some(args) = field(row, "args") else { return Ok(Vec::new()) };
    let args = args.as_array().and_then(|args| args.iter().map(scalar).collect());
    args.ok_or_else(|| "`args` must be a list of texts".to_owned())
}

fn pairs(row: &Value, key: &str, is_valid: impl Fn(&str, &str) -> bool) -> Result<Vec<(String, String)>, String> {
    let Some(pairs) = field(row, key) else { return Ok(Vec::new()) };
    let pairs = pairs.as_object().ok_or(format!("`{key}` must be an object, between {{ and }}"))?;
    let read = |(name, value): (&String, &Value)| {
        let value = scalar(value).filter(|value| !name.is_empty() && is_valid(name, value));
        Ok((name.clone(), value.ok_or(format!("an entry of `{key}` has a name or a value that it can't have"))?))
    };
    pairs.iter().filter(|(_, value)| !value.is_null()).map(read).collect()
}
