//! Control requests, which go both ways, and the handshake that is made of them.

use std::collections::BTreeMap;

use jucode_engine::{
    Channel,
    child::{Output, Ready, json::text},
};
use jucode_protocol::{ApprovalMode, Error, SessionOptions};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Claude;
use crate::tolerant;

/// While so many requests are unanswered, clients get no more sent.
const UNANSWERED_REQUESTS: usize = 128;

/// What a request of ours was for.
pub(super) enum Asked {
    /// Its answer changes nothing.
    Nothing,
    Initialize,
    Settings,
    ContextWindow,
    Mode(ApprovalMode),
    /// These options are in force if it succeeds.
    Change(Box<SessionOptions>),
    Rename,
    Servers,
    /// As `Servers`, but nobody waits for it, so it is shown only if it is news.
    ServerNews,
    ServerChange,
    StopTask,
    TaskOutput(String),
    Rules,
    SideQuestion(String),
}

#[derive(Default)]
pub(super) struct Requests {
    sent: u64,
    unanswered: BTreeMap<u64, Asked>,
}

impl Requests {
    pub(super) fn is_empty(&self) -> bool {
        self.unanswered.is_empty()
    }

    pub(super) fn any(&self, matches: impl Fn(&Asked) -> bool) -> bool {
        self.unanswered.values().any(matches)
    }

    /// The changes that are on their way. A command builds on those, however quickly it follows them.
    pub(super) fn coming(&self) -> SessionOptions {
        let mut coming = SessionOptions::default();
        for asked in self.unanswered.values() {
            if let Asked::Change(change) = asked {
                coming.merge(change);
            }
        }
        coming
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Response {
    subtype: String,
    request_id: String,
    response: Value,
    error: String,
}

impl Claude {
    pub(super) fn ask(&mut self, asked: Asked, request: Value) {
        if self.requests.unanswered.len() >= UNANSWERED_REQUESTS {
            return self
                .out
                .push(Output::Failure(Error::rate_limited("Claude Code has not answered earlier requests")));
        }
        self.requests.sent += 1;
        let id = self.requests.sent;
        self.send(&json!({"type": "control_request", "request_id": id.to_string(), "request": request}));
        self.requests.unanswered.insert(id, asked);
    }

    pub(super) fn control_response(&mut self, response: Response) {
        let Some(asked) = response.request_id.parse().ok().and_then(|id| self.requests.unanswered.remove(&id)) else {
            return;
        };
        let answer = if response.subtype == "success" { Ok(response.response) } else { Err(response.error) };
        let about_model = asked.is_about_model();
        match (asked, answer) {
            (Asked::Initialize, Ok(answer)) => self.initialized(tolerant::read(answer)),
            (Asked::Initialize, Err(error)) if !self.ready => return self.refuse_start(&error),
            (Asked::Settings, Ok(mut answer)) => {
                self.model.apply(tolerant::read(tolerant::take(&mut answer, "applied")))
            }
            (Asked::ContextWindow, Ok(answer)) => self.model.measure(&answer),
            (Asked::Mode(mode), Ok(_)) => self.enter_mode(mode),
            (Asked::Change(change), Ok(_)) => self.changed(*change),
            (Asked::Servers, Ok(answer)) => self.show_servers(tolerant::read(answer), true),
            (Asked::ServerNews, Ok(answer)) => self.show_servers(tolerant::read(answer), false),
            (Asked::ServerChange, answer) => self.server_changed(answer),
            (Asked::TaskOutput(task_id), answer) => self.show_task_output(task_id, answer),
            (Asked::Rules, Ok(mut answer)) => self.show_rules(tolerant::read(tolerant::take(&mut answer, "state"))),
            (Asked::SideQuestion(question), answer) => self.show_side_answer(question, answer),
            (Asked::Mode(_) | Asked::Change(_) | Asked::StopTask | Asked::Rules, Err(error)) => self.refused(&error),
            (Asked::Servers, Err(error)) if self.ready => self.refused(&error),
            // An older version may lack the request, and works without it.
            _ => {}
        }
        if about_model && !self.requests.any(Asked::is_about_model) {
            self.model_refreshed();
        }
        if !self.ready && self.requests.is_empty() {
            self.become_ready();
        }
    }

    fn become_ready(&mut self) {
        self.ready = true;
        if !self.tasks.runs.is_empty() {
            self.emit(self.tasks.runs.event());
        }
        let channel_kind = if self.is_local { "local" } else { "third_party" }.to_owned();
        let channel = Channel { channel_kind, channel: self.model.status.provider.clone() };
        self.out.push(Output::Ready(Ready { engine_session: self.conversation.clone(), mode: self.mode, channel }));
    }

    pub(super) fn refuse_start(&mut self, reason: &str) {
        let reason = jucode_config::redact(reason);
        self.out.push(Output::Refused(Error::unavailable(format!("Claude Code did not start: {reason}"))));
    }

    pub(super) fn refused(&mut self, reason: &str) {
        let reason = jucode_config::redact(reason);
        self.out.push(Output::Failure(Error::bad_request(format!("Claude Code refused: {reason}"))));
    }

    pub(super) fn control_request(&mut self, mut frame: Value) {
        let (id, request) = (tolerant::take(&mut frame, "request_id"), tolerant::take(&mut frame, "request"));
        match text(&request["subtype"]) {
            "can_use_tool" => self.ask_permission(id, tolerant::read(request)),
            "elicitation" => self.ask_elicitation(id, tolerant::read(request)),
            "mcp_message" if !self.lending.tools.list().is_empty() => self.serve_lent(id, &request["message"]),
            "hook_callback" if self.guard.is_some() => self.guard_call(id, &request["input"]),
            other => self.refuse_request(&id, other),
        }
    }

    pub(super) fn respond(&mut self, id: &Value, response: Value) {
        let response = json!({"subtype": "success", "request_id": id, "response": response});
        self.send(&json!({"type": "control_response", "response": response}));
    }

    pub(super) fn refuse_request(&mut self, id: &Value, kind: &str) {
        let response = json!({"subtype": "error", "request_id": id, "error": "JuCode can't answer this request"});
        self.send(&json!({"type": "control_response", "response": response}));
        self.notice(format!("Claude Code made a request that JuCode can't answer ({kind:.80}), so it was refused."));
    }
}

impl Asked {
    pub(super) fn is_about_model(&self) -> bool {
        matches!(self, Self::Initialize | Self::Settings | Self::ContextWindow)
    }
}
