//! The connection: lines in, lines out, and the requests that are open in either direction.

use std::collections::HashMap;

use futures_util::{FutureExt, future::LocalBoxFuture, stream::FuturesUnordered};
use jucode_engine::child::rpc::{self, Message, Pending};
use jucode_outbox::Text;
use jucode_protocol::{
    ApprovalMode, Approve, ApprovePlan, Decision, Done, Error, ErrorCode, PlanDecision, Result, SessionId, text,
};
use jucode_sessions::Standing;
use serde_json::{Value, json};

use super::session::{Out, Question, Session};
use crate::front::{Front, Heard};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const INTERNAL_ERROR: i64 = -32603;
const NOT_FOUND: i64 = -32002;

pub(super) struct Agent {
    pub(super) front: Front,
    pub(super) sessions: HashMap<SessionId, Session>,
    /// Lines that wait to be written.
    pub(super) out: Vec<String>,
    /// Each finds out whether a prompt is over.
    pub(super) checks: FuturesUnordered<LocalBoxFuture<'static, Check>>,
    /// Whether the client shows notices apart from the conversation.
    pub(super) takes_notices: bool,
    asked: Pending<(SessionId, Question)>,
}

pub(super) struct Check {
    session: SessionId,
    /// Only the latest of a session counts: more work may have begun since an earlier one looked.
    number: u64,
    standing: Result<Standing>,
}

impl Agent {
    pub(super) fn new(front: Front) -> Self {
        let (sessions, out, checks, asked) = Default::default();
        Self { front, sessions, out, checks, takes_notices: false, asked }
    }

    pub(super) async fn read(&mut self, line: Result<String>) {
        let line = match line {
            Ok(line) => text::mend_json(&line).into_owned(),
            Err(error) => return self.answer(&Value::Null, Err(error)),
        };
        match Message::parse(&line) {
            Some(Message::Request { id, method, params }) => self.request(id, &method, params).await,
            Some(Message::Notification { method, params }) => self.notification(&method, params).await,
            Some(Message::Response { id, result }) => {
                let picked = result.ok().and_then(rpc::read::<Value>).unwrap_or_default();
                self.decide(&id, picked["outcome"]["optionId"].as_str().unwrap_or_default()).await;
            }
            None if serde_json::from_str::<serde::de::IgnoredAny>(&line).is_ok() => {
                self.out.push(rpc::error(&Value::Null, INVALID_REQUEST, "the line is no JSON-RPC message"));
            }
            None => self.out.push(rpc::error(&Value::Null, PARSE_ERROR, "the line is not JSON")),
        }
    }

    pub(super) fn answer(&mut self, id: &Value, answer: Result<Value>) {
        self.out.push(answer.map_or_else(|error| refusal(id, &error), |result| rpc::response(id, result)));
    }

    pub(super) fn hear(&mut self, frames: Vec<Text>) {
        for heard in frames.into_iter().filter_map(Heard::read) {
            let (id, event) = match heard {
                Heard::Event(Some(id), event) => (id, Some(event)),
                Heard::Closed(id) => (id, None),
                Heard::Event(None, _) => continue,
            };
            let Some(session) = self.sessions.get_mut(&id) else { continue };
            let outs = match event {
                Some(event) => session.event(*event),
                None => vec![Out::Check],
            };
            self.send(&id, outs);
        }
    }

    /// Takes the events that the last op has caused.
    pub(super) fn catch_up(&mut self) {
        self.hear(self.front.waiting());
    }

    pub(super) fn send(&mut self, id: &SessionId, outs: Vec<Out>) {
        for out in outs {
            match out {
                Out::Update(update) => {
                    self.out.push(rpc::notification("session/update", json!({"sessionId": id, "update": update})));
                }
                Out::Ask(question, mut params) => {
                    params["sessionId"] = json!(id);
                    self.out.push(self.asked.request("session/request_permission", params, (id.clone(), question)));
                }
                Out::Withdraw(question) => {
                    let request = self.asked.withdraw(|asked| asked.0 == *id && asked.1 == question);
                    self.out.extend(request.map(|it| rpc::notification("$/cancel_request", json!({"requestId": it}))));
                }
                Out::Check => self.check(id),
            }
        }
    }

    /// Finds out, beside other work, whether the session's prompt is over.
    pub(super) fn check(&mut self, id: &SessionId) {
        let Some(session) = self.sessions.get_mut(id).filter(|session| session.prompt.is_some()) else { return };
        session.checks += 1;
        let (sessions, number, session) = (self.front.sessions.clone(), session.checks, id.clone());
        self.checks
            .push(async move { Check { standing: sessions.standing(&session).await, session, number } }.boxed_local());
    }

    pub(super) fn conclude(&mut self, check: Check) {
        self.catch_up();
        let Some(session) = self.sessions.get_mut(&check.session).filter(|it| it.checks == check.number) else {
            return;
        };
        if let Some((id, answer, outs)) = session.conclude(check.standing) {
            self.send(&check.session, outs);
            self.answer(&id, answer);
        }
    }

    async fn decide_plan(&mut self, session: &SessionId, plan: String, option: &str) -> Result<Done> {
        let mode = option.parse().ok().filter(|mode| matches!(mode, ApprovalMode::AutoEdit | ApprovalMode::Manual));
        let op = ApprovePlan { session: session.clone(), plan, decision: PlanDecision::Approve, mode, feedback: None };
        let decided = if mode.is_some() { self.front.ask(op).await } else { Ok(Done {}) };
        let outs = self.sessions.get_mut(session).map(|open| open.settle_plan(mode.is_some() && decided.is_ok()));
        self.send(session, outs.unwrap_or_default());
        decided
    }

    /// Acts on the option that the client picked. Any answer that is none of ours declines.
    async fn decide(&mut self, request: &Value, option: &str) {
        let Some((session, question)) = self.asked.take(request) else { return };
        let decided = match question {
            Question::Call(call_id) => {
                let decision = if matches!(option, "allow" | "always") { Decision::Allow } else { Decision::Deny };
                let (session, always) = (session.clone(), (option == "always").then_some(true));
                let op = Approve { session, call_id, decision, always, always_scope: None, hunks: None, answers: None };
                self.front.ask(op).await
            }
            Question::Plan(plan) => self.decide_plan(&session, plan, option).await,
        };
        // A conflict only says that the question expired while the answer was on its way.
        if let (Err(error), Some(open)) = (decided, self.sessions.get_mut(&session))
            && error.code != ErrorCode::Conflict
        {
            let outs = open.notice("error", &error.message);
            self.send(&session, outs);
        }
    }
}

fn refusal(id: &Value, error: &Error) -> String {
    let code = match error.code {
        ErrorCode::BadRequest | ErrorCode::TooLarge => rpc::INVALID_PARAMS,
        ErrorCode::UnknownOp => rpc::METHOD_NOT_FOUND,
        ErrorCode::NotFound => NOT_FOUND,
        ErrorCode::Conflict | ErrorCode::Forbidden => INVALID_REQUEST,
        ErrorCode::RateLimited | ErrorCode::Unavailable | ErrorCode::Internal => INTERNAL_ERROR,
    };
    rpc::error(id, code, &jucode_config::redact(&error.message))
}
