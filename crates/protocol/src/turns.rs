//! Ops that drive one session.

use std::{fmt, str::FromStr};

use macro_rules_attribute::apply;

use crate::{Error, SessionId};

#[apply(request!)]
pub struct UserMessage {
    pub session: SessionId,
    pub content: String,
    /// Paths of PNG, JPEG, GIF or WebP files.
    pub images: Option<Vec<String>>,
    /// A message whose key this session has seen, even before a restart, runs nothing.
    pub dedupe_key: Option<String>,
    /// Pinned comments, which go with this message and no other. They need a `dedupe_key`.
    pub comments: Option<Vec<String>>,
}

impl UserMessage {
    /// A message that is only text.
    pub fn new(session: SessionId, content: impl Into<String>) -> Self {
        Self { session, content: content.into(), images: None, dedupe_key: None, comments: None }
    }
}

/// A message is on disk. Sent if the op carried an `id` or a `dedupe_key`.
#[apply(wire!)]
pub struct Admitted {
    pub session: SessionId,
    pub execution_id: String,
    pub duplicate: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dedupe_key: Option<String>,
}

#[apply(request!)]
pub struct AdmissionGet {
    pub session: SessionId,
    pub dedupe_key: String,
}

/// What became of a message.
#[apply(wire!)]
pub struct Admission {
    pub session: SessionId,
    pub state: AdmissionState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub execution_id: Option<String>,
}

/// How far a message has come. One that was steered into a turn shares that turn's outcome.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum AdmissionState {
    Unknown,
    Queued,
    Running,
    Withdrawn,
    Completed,
    Failed,
    Interrupted,
    NeedsInput,
}

/// How a turn ended.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Completed,
    Failed,
    Interrupted,
    NeedsInput,
}

impl From<Outcome> for AdmissionState {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Completed => Self::Completed,
            Outcome::Failed => Self::Failed,
            Outcome::Interrupted => Self::Interrupted,
            Outcome::NeedsInput => Self::NeedsInput,
        }
    }
}

#[apply(request!)]
pub struct SlashCommand {
    pub session: SessionId,
    /// The command with its slash and arguments.
    pub input: String,
}

#[apply(request!)]
pub struct Steer {
    pub session: SessionId,
    /// A place in the queue: 0 by default; negative counts from the end.
    pub index: Option<i64>,
    /// In place of `index`, which another client's message can shift.
    pub execution_id: Option<String>,
}

#[apply(request!)]
pub struct Unqueue {
    pub session: SessionId,
    /// A place in the queue: 0 by default; negative counts from the end.
    pub index: Option<i64>,
    /// In place of `index`, which another client's message can shift.
    pub execution_id: Option<String>,
}

#[apply(request!)]
pub struct Interrupt {
    pub session: SessionId,
}

#[apply(request!)]
pub struct AckInterrupted {
    pub session: SessionId,
}

/// Which tool calls need a person's approval. `read-only` is read as `manual`, and `full-auto` as `full-access`.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "kebab-case")]
pub enum ApprovalMode {
    #[default]
    #[serde(alias = "read-only")]
    Manual,
    Plan,
    AutoEdit,
    Auto,
    #[serde(alias = "full-auto")]
    FullAccess,
}

impl FromStr for ApprovalMode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        serde_json::from_value(name.into()).map_err(|_| {
            Error::bad_request(format!(
                "`{name}` is no approval mode: use manual, plan, auto-edit, auto or full-access"
            ))
        })
    }
}

impl fmt::Display for ApprovalMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

#[apply(request!)]
pub struct SetApprovalMode {
    pub session: SessionId,
    pub mode: ApprovalMode,
}

#[apply(request!)]
pub struct SetAttended {
    pub session: SessionId,
    pub attended: bool,
}
