//! Ops and frames that create, list and end sessions.

use std::{collections::BTreeMap, fmt, str::FromStr};

use macro_rules_attribute::apply;

use crate::{ApprovalMode, Error};

/// A session's id: 1 to 128 letters, digits, `-` and `_`, not starting with `-`.
///
/// The check makes every id safe as a folder name and as an argument.
#[apply(wire!)]
#[derive(Eq, Hash, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct SessionId(String);

impl SessionId {
    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for SessionId {
    type Error = Error;

    fn try_from(id: String) -> Result<Self, Error> {
        let plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        if plain && (1..=128).contains(&id.len()) && !id.starts_with('-') {
            Ok(Self(id))
        } else {
            Err(Error::bad_request("a session id is 1 to 128 letters, digits, `-` and `_`, not starting with `-`"))
        }
    }
}

impl FromStr for SessionId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self, Error> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a session is doing, or how its last turn ended.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "snake_case")]
pub enum SessionState {
    #[default]
    Idle,
    Running,
    /// An approval is open.
    Waiting,
    /// A tool's outcome is unknown; messages queue until `ack_interrupted`.
    Blocked,
    Failed,
    Interrupted,
}

/// One session in the list.
#[apply(wire!)]
pub struct SessionRow {
    pub session: SessionId,
    pub cwd: String,
    pub chat: bool,
    pub created_at: u64,
    pub updated_at: u64,
    pub title: Option<String>,
    pub archived: bool,
    pub group: Option<String>,
    pub gateway: bool,
    pub engine: String,
    pub agent: Option<String>,
    pub open: bool,
    pub watchers: usize,
    pub state: SessionState,
}

/// With neither field, the whole list.
#[apply(request!)]
#[derive(Default)]
pub struct SessionList {
    pub limit: Option<usize>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

/// The whole list, first opened first; or a page of it, newest first.
#[apply(wire!)]
pub struct Sessions {
    pub sessions: Vec<SessionRow>,
    /// In a page: whether older sessions follow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_more: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// A row was added or changed.
#[apply(wire!)]
pub struct SessionUpdated {
    pub row: SessionRow,
}

/// A row left the list.
#[apply(wire!)]
pub struct SessionRemoved {
    pub session: SessionId,
}

/// How a session's engine starts.
#[apply(request!)]
#[derive(Default)]
pub struct SessionOptions {
    pub approval_mode: Option<ApprovalMode>,
    pub model: Option<String>,
    /// The model's reasoning effort.
    pub effort: Option<String>,
    /// Claude Code: go on from the reply with this `uuid`, leaving out what followed it.
    pub resume_at: Option<String>,
    /// Claude Code: start with ultracode on.
    pub ultracode: Option<bool>,
    /// Start in fast mode.
    pub fast: Option<bool>,
    /// Whether summaries of the reasoning are shown.
    pub thinking: Option<bool>,
    /// Claude Code and Codex: `true` runs on the JuCode gateway, `false` on the engine's own login.
    pub jucode_gateway: Option<bool>,
    /// The built-in engine: `false` connects to no MCP server until the session closes. It is not remembered.
    pub mcp: Option<bool>,
    #[serde(flatten)]
    pub program: ProgramOptions,
}

impl SessionOptions {
    /// Takes over the options that `change` sets.
    pub fn merge(&mut self, change: &Self) {
        fn take<T: Clone>(own: &mut Option<T>, other: &Option<T>) {
            if other.is_some() {
                own.clone_from(other);
            }
        }
        take(&mut self.approval_mode, &change.approval_mode);
        take(&mut self.model, &change.model);
        take(&mut self.effort, &change.effort);
        take(&mut self.resume_at, &change.resume_at);
        take(&mut self.ultracode, &change.ultracode);
        take(&mut self.fast, &change.fast);
        take(&mut self.thinking, &change.thinking);
        take(&mut self.jucode_gateway, &change.jucode_gateway);
        take(&mut self.mcp, &change.mcp);
        take(&mut self.program.mcp_servers, &change.program.mcp_servers);
        take(&mut self.program.command, &change.program.command);
        take(&mut self.program.args, &change.program.args);
        take(&mut self.program.bin, &change.program.bin);
        take(&mut self.program.env, &change.program.env);
    }
}

/// Which program runs, and how. Only a local client may set these; they are remembered for the session.
#[apply(request!)]
#[derive(Default)]
pub struct ProgramOptions {
    /// ACP: the agent's program.
    pub command: Option<String>,
    /// ACP: its arguments.
    pub args: Option<Vec<String>>,
    /// Claude Code and Codex: the program to run in place of the one that is found.
    pub bin: Option<String>,
    /// More environment variables: plain names, none starting with `LD_` or `DYLD_`.
    pub env: Option<BTreeMap<String, String>>,
    /// The built-in engine: MCP servers for this session alone, beside those of config.json.
    pub mcp_servers: Option<Vec<crate::McpServerConfig>>,
}

#[apply(request!)]
#[derive(Default)]
pub struct SessionCreate {
    /// An absolute path, or one that starts with `~`.
    pub cwd: Option<String>,
    /// In place of `cwd`: a conversation with no project.
    pub chat: Option<bool>,
    /// In place of `cwd`: runs as this agent, in its directory and on its engine.
    pub agent: Option<String>,
    /// Runs in a new git worktree and branch of `cwd`'s repository.
    pub worktree: Option<bool>,
    /// `jucode` (the default), `claude`, `codex` or `acp`.
    pub engine: Option<String>,
    pub options: Option<SessionOptions>,
}

#[apply(wire!)]
pub struct SessionCreated {
    pub session: SessionId,
}

#[apply(request!)]
pub struct SessionOpen {
    pub session: SessionId,
    /// Where the session was saved, if this daemon never hosted it.
    pub cwd: Option<String>,
    pub engine: Option<String>,
    pub options: Option<SessionOptions>,
}

#[apply(wire!)]
pub struct SessionOpened {
    pub session: SessionId,
}

#[apply(request!)]
pub struct SessionClose {
    pub session: SessionId,
}

/// A session's engine has stopped. Every client receives it.
#[apply(wire!)]
pub struct SessionClosed {
    pub session: SessionId,
}

#[apply(request!)]
pub struct SessionDelete {
    pub session: SessionId,
}

#[apply(wire!)]
pub struct SessionDeleted {
    pub session: SessionId,
}

#[apply(request!)]
pub struct SessionMeta {
    pub session: SessionId,
    /// Empty goes back to the automatic title.
    pub title: Option<String>,
    pub archived: Option<bool>,
    /// Leaves the lists; the conversation stays on disk.
    pub hidden: Option<bool>,
    /// Empty or `null` clears it.
    #[serde(default, deserialize_with = "crate::nullable", skip_serializing_if = "Option::is_none")]
    pub group: Option<Option<String>>,
}

#[apply(request!)]
pub struct SessionHistory {
    pub cwd: String,
}

/// The conversations saved for a directory, newest first.
#[apply(wire!)]
pub struct History {
    pub cwd: String,
    pub sessions: Vec<HistoryRow>,
}

/// One saved conversation.
#[apply(wire!)]
pub struct HistoryRow {
    pub session: SessionId,
    pub title: Option<String>,
    pub updated_at: u64,
    /// How many items it has, where that is known.
    pub entries: Option<u64>,
    pub archived: bool,
    pub agent: Option<String>,
    pub open: bool,
    pub engine: String,
}
