//! What is known of one agent's process, and where each line and order goes.

use std::{
    collections::{BTreeSet, VecDeque},
    path::PathBuf,
};

use jucode_engine::child::{
    LentServer, Order, Output, Translator,
    json::first_text,
    rpc::{self, Failure, Message, Pending},
};
use jucode_protocol::{ApprovalMode, Error, Event, ModelStatus, SessionId, SessionOptions, text::head};
use serde_json::Value;

use crate::{changes::Change, handshake::Offer, permissions::Permissions, settings::Settings, turn::Turn};

/// The error with which an agent asks for a login.
pub(crate) const AUTH_REQUIRED: i64 = -32000;
/// Different things that the user is told of once. Past that, the agent is plainly not speaking our protocol.
const NOTICES: usize = 32;

/// What an agent's process starts from.
pub(crate) struct Start {
    pub(crate) command: String,
    pub(crate) is_new: bool,
    /// The session has a name, which one that the agent makes up must not replace.
    pub(crate) is_named: bool,
    /// For a new session, the id to use if the agent's own won't do.
    pub(crate) session: SessionId,
    /// The agent's id for the conversation, once something was said in it.
    pub(crate) bookmark: Option<String>,
    pub(crate) cwd: PathBuf,
    pub(crate) options: SessionOptions,
    /// Where the notebook's tools are.
    pub(crate) lent: Option<LentServer>,
}

/// What one of our requests is for.
pub(crate) enum Purpose {
    Initialize,
    Load,
    New,
    Change(Change),
    Prompt,
}

pub(crate) struct Agent {
    pub(crate) start: Start,
    pub(crate) pending: Pending<Purpose>,
    pub(crate) offer: Offer,
    /// The agent's id for the conversation, once it is open.
    pub(crate) conversation: Option<String>,
    pub(crate) ready: bool,
    pub(crate) settings: Settings,
    /// Made one at a time, since a model decides which efforts there are.
    pub(crate) changes: VecDeque<Change>,
    pub(crate) changing: bool,
    pub(crate) mode: ApprovalMode,
    pub(crate) shown_status: Option<ModelStatus>,
    pub(crate) turn: Option<Turn>,
    /// Between turns: what the agent says is history that it replays, or the rest of a turn that was cancelled.
    pub(crate) deaf: bool,
    /// What the conversation had cost when the last turn ended, if that is known.
    pub(crate) spent_usd: Option<f64>,
    pub(crate) permissions: Permissions,
    noticed: BTreeSet<String>,
}

impl Agent {
    pub(crate) fn new(start: Start) -> Self {
        Self {
            start,
            pending: Pending::default(),
            offer: Offer::default(),
            conversation: None,
            ready: false,
            settings: Settings::default(),
            changes: VecDeque::new(),
            changing: false,
            mode: ApprovalMode::Manual,
            shown_status: None,
            turn: None,
            deaf: false,
            spent_usd: None,
            permissions: Permissions::default(),
            noticed: BTreeSet::new(),
        }
    }

    /// What people call the agent.
    pub(crate) fn name(&self) -> &str {
        self.offer.name.as_deref().unwrap_or(&self.start.command)
    }

    pub(crate) fn request(&mut self, method: &str, params: Value, purpose: Purpose, out: &mut Vec<Output>) {
        out.push(Output::Line(self.pending.request(method, params, purpose)));
    }

    /// An agent's error in its own words, with how to sign in if that is what it wants.
    pub(crate) fn error(&self, failure: &Failure) -> Error {
        let detail = failure.data.as_str().or_else(|| first_text(&failure.data, &["details", "message"]));
        let mut words = format!("{}: {}", self.name(), failure.message);
        if let Some(detail) = detail.filter(|detail| !words.contains(detail)) {
            words = format!("{words}: {detail}");
        }
        if failure.code == AUTH_REQUIRED {
            let ways = self.offer.logins.iter().map(|way| format!("\n- {way}")).collect::<String>();
            let command = &self.start.command;
            words += &format!(
                "\nSign in to `{command}` in a terminal on the daemon's computer, or set its key in `env`.{ways}"
            );
        }
        Error::unavailable(jucode_config::redact(&words))
    }

    fn notice_once(&mut self, about: &str, notice: String, out: &mut Vec<Output>) {
        if self.noticed.len() < NOTICES && self.noticed.insert(about.to_owned()) {
            out.push(Output::Event(Event::info(notice)));
        }
    }

    fn refuse(&mut self, id: &Value, method: &str, out: &mut Vec<Output>) {
        out.push(Output::Line(rpc::error(id, rpc::METHOD_NOT_FOUND, "Method not found")));
        let method = head(method, 200);
        let notice = format!("{} asked for `{method}`, and was told that JuCode does not offer it.", self.name());
        self.notice_once(method, notice, out);
    }

    fn answered(&mut self, purpose: Purpose, result: Result<Value, Failure>, out: &mut Vec<Output>) {
        match purpose {
            Purpose::Initialize => self.initialized(result, out),
            Purpose::Load => self.loaded(result, out),
            Purpose::New => self.created(result, out),
            Purpose::Change(change) => self.changed(change, result, out),
            Purpose::Prompt => self.prompted(result, out),
        }
    }
}

impl Translator for Agent {
    fn start(&mut self, out: &mut Vec<Output>) {
        self.initialize(out);
    }

    fn line(&mut self, line: &str, out: &mut Vec<Output>) {
        let value = |raw| rpc::read::<Value>(raw).unwrap_or_default();
        match Message::parse(line) {
            Some(Message::Request { id, method, params }) => match &*method {
                "session/request_permission" => self.permission_asked(id, &value(params), out),
                method => self.refuse(&id, method, out),
            },
            Some(Message::Notification { method, params }) => match &*method {
                "session/update" => self.updated(&value(params), out),
                "$/cancel_request" => self.permissions.give_up(Some(&value(params)["requestId"]), out),
                _ => {}
            },
            Some(Message::Response { id, result }) => {
                if let Some(purpose) = self.pending.take(&id) {
                    self.answered(purpose, result.map(value), out);
                }
            }
            None => {
                let line = jucode_config::redact(line);
                let notice = format!(
                    "{} wrote a line that is not ACP. Such lines are skipped: {}",
                    self.name(),
                    head(&line, 500)
                );
                self.notice_once("", notice, out);
            }
        }
    }

    fn order(&mut self, order: Order, out: &mut Vec<Output>) {
        match order {
            Order::Turn(prompt) => self.turn = Some(Turn::new(prompt)),
            Order::Interrupt => self.interrupt(out),
            Order::Answer { call_id, answer } => self.permissions.answer(&call_id, &answer, out),
            Order::SetMode(mode) => self.want(Change::Approval(mode), out),
            Order::Slash(input) => self.slash(input, out),
            Order::Rename(_) => self.start.is_named = true,
            // The protocol has none of these. A steered message is the next turn.
            Order::Steer(_) | Order::Op(_) | Order::Reminder => {}
            // It has no brief and no limits, and calls its lent tools over HTTP.
            Order::Brief(_) | Order::Called { .. } | Order::Judged { .. } => {}
        }
        self.advance(out);
    }

    fn can_rest(&self) -> bool {
        self.offer.resume_method.is_some() && self.pending.is_empty()
    }
}
