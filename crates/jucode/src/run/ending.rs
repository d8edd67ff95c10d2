//! How a run ended, for a program or for a person.

use std::path::Path;

use jucode_engine::{Folder, ToolCall};
use jucode_protocol::{Action, Error, Outcome, SessionId};
use jucode_sessions::{LastTurn, Standing};
use serde::Serialize;
use serde_json::json;

use super::records::transient;
use crate::display::{
    screen::{DIM, PLAIN, RED, Screen, Stream, YELLOW},
    text,
};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Completed,
    Compacted,
    NeedsInput,
    /// The turn failed, or a tool's outcome is unknown.
    Blocked,
    Cancelled,
    /// The command could not do its job.
    Error,
}

impl From<Outcome> for Status {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Completed => Self::Completed,
            Outcome::NeedsInput => Self::NeedsInput,
            Outcome::Failed => Self::Blocked,
            Outcome::Interrupted => Self::Cancelled,
        }
    }
}

pub(super) struct Ending {
    status: Status,
    summary: String,
    /// The summary is on the screen already.
    is_shown: bool,
    error: Option<Error>,
    uncertain: Vec<ToolCall>,
    undecided: Vec<Action>,
    session: Option<(SessionId, Folder)>,
    /// What a command that names the session needs besides.
    flags: String,
}

impl Ending {
    pub(super) fn new(status: Status, summary: &str) -> Self {
        Self {
            status,
            summary: jucode_config::redact(summary).into_owned(),
            is_shown: false,
            error: None,
            uncertain: Vec::new(),
            undecided: Vec::new(),
            session: None,
            flags: String::new(),
        }
    }

    pub(super) fn refused(error: &anyhow::Error) -> Self {
        Self::failed(&error.downcast_ref().cloned().unwrap_or_else(|| Error::bad_request(format!("{error:#}"))))
    }

    pub(super) fn failed(error: &Error) -> Self {
        Self { error: Some(error.clone()), ..Self::new(Status::Error, &error.message) }
    }

    pub(super) fn blocked(uncertain: Vec<ToolCall>) -> Self {
        let summary = "A crash left the outcome of a tool call unknown, so nothing was run. \
            Check what it did, then add --ack-interrupted.";
        Self { uncertain, ..Self::new(Status::Blocked, summary) }
    }

    /// For a session at rest. What only an earlier turn put off does not keep a later one from completing.
    pub(super) fn after(standing: Standing, LastTurn { answer, put_off }: LastTurn) -> Self {
        let waits = standing.undecided.iter().any(|action| put_off.contains(&action.id));
        let status = match standing.outcome.map(Status::from) {
            None if answer.is_empty() => {
                return Self::failed(&Error::bad_request("the session is empty: give a prompt"));
            }
            None | Some(Status::Completed) if waits => Status::NeedsInput,
            status => status.unwrap_or(Status::Completed),
        };
        Self { undecided: standing.undecided, ..Self::new(status, &standing.failure.unwrap_or(answer)) }
    }

    pub(super) fn shown(self) -> Self {
        Self { is_shown: true, ..self }
    }

    pub(super) fn of(self, session: SessionId, folder: Folder) -> Self {
        Self { session: Some((session, folder)), ..self }
    }

    pub(super) fn kept_in(self, sessions_dir: Option<&Path>) -> Self {
        Self { flags: crate::front::sessions_dir_flag(sessions_dir), ..self }
    }

    pub(super) fn print(&self, screen: &mut Screen, json: bool) -> Status {
        if json {
            self.print_json(screen)
        } else {
            self.print_text(screen)
        }
        self.status
    }

    fn print_json(&self, screen: &mut Screen) {
        let (session, folder) = self.session.as_ref().map(|(id, folder)| (id, folder.path().to_string_lossy())).unzip();
        if let Some(Error { code, .. }) = &self.error {
            screen.json(&transient(
                session,
                "error",
                json!({"stage": "setup", "error": code, "message": self.summary}),
            ));
        }
        let mut result =
            json!({"session_id": session, "status": self.status, "summary": self.summary, "session_dir": folder});
        if !self.uncertain.is_empty() {
            let row = |call: &ToolCall| json!({"call_id": call.call_id, "tool": call.tool, "target": call.target});
            result["uncertain"] = self.uncertain.iter().map(row).collect();
        }
        if !self.undecided.is_empty() {
            let row = |action: &Action| json!({"id": action.id, "tool": action.name, "target": action.summary});
            result["actions"] = self.undecided.iter().map(row).collect();
        }
        screen.json(&transient(session, "result", result));
    }

    fn print_text(&self, screen: &mut Screen) {
        match self.status {
            _ if self.is_shown => {}
            Status::Error => screen.line(Stream::Err, &[(RED, "jucode: "), (PLAIN, &text::one_line(&self.summary))]),
            Status::Blocked | Status::Cancelled => screen.line(Stream::Err, &[(YELLOW, &self.summary)]),
            Status::Completed | Status::Compacted | Status::NeedsInput => screen.reply(&self.summary),
        }
        screen.end_reply();
        let Some((session, _)) = self.session.as_ref().filter(|_| self.status != Status::Error) else { return };
        let mut call = |tool: &str, target: &str| screen.note(&format!("  {tool} {}", text::one_line(target)));
        self.uncertain.iter().for_each(|it| call(&it.tool, &it.target));
        let flags = &self.flags;
        let advice = if !self.undecided.is_empty() {
            screen.line(Stream::Err, &[(YELLOW, "Not run, since nobody could be asked:")]);
            for Action { name, summary, .. } in &self.undecided {
                screen.note(&format!("  {name} {}", text::one_line(summary)));
            }
            format!("Decide with `jucode --resume {session}{flags}`. --approval-mode lets calls run unasked.")
        } else if !self.uncertain.is_empty() {
            format!("Go on with `jucode run --session {session}{flags} --ack-interrupted`.")
        } else if matches!(self.status, Status::Blocked | Status::Cancelled) {
            format!("Try again with `jucode run --session {session}{flags}`.")
        } else {
            format!("Go on with `jucode run --session {session}{flags} \"…\"`.")
        };
        screen.line(Stream::Err, &[(DIM, &advice)]);
    }
}
