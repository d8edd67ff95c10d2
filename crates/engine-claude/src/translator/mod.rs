//! Speaks Claude Code's `stream-json` protocol: one JSON object a line, both ways.

mod approvals;
mod commands;
mod control;
mod elicitation;
mod guard;
mod lent;
mod mcp;
mod model;
mod ops;
mod prompt;
mod reply;
mod tasks;
mod tools;
mod turns;
mod usage;

use std::path::PathBuf;

use jucode_engine::child::{Order, Output, Terms, Translator, json::text};
use jucode_protocol::{ApprovalMode, Event, SessionId, SessionOptions};
use serde::Deserialize;
use serde_json::{Value, json};

use self::control::Asked;
use crate::{
    launch::{self, Start},
    tolerant,
};

const FULL_ACCESS_WAITS: &str =
    "Full access takes a restart of Claude Code, after this turn, and it may refuse. Until then it asks as before.";

/// The state of one process.
pub(crate) struct Claude {
    /// What the present line or order has given so far.
    out: Vec<Output>,
    conversation: SessionId,
    folder: PathBuf,
    ready: bool,
    mode: ApprovalMode,
    may_bypass: bool,
    is_local: bool,
    /// The name that was last sent or heard.
    title: Option<String>,
    lending: lent::Lending,
    guard: Option<guard::Guard>,
    servers: mcp::Servers,
    requests: control::Requests,
    cards: approvals::Cards,
    model: model::Model,
    reply: reply::Streaming,
    tasks: tasks::Tasks,
    tools: tools::Tools,
    turns: turns::Turns,
    meter: usage::Meter,
}

impl Translator for Claude {
    fn start(&mut self, out: &mut Vec<Output>) {
        self.rename(self.title.clone().unwrap_or_default());
        self.ask(Asked::Nothing, model::thinking_request(self.model.thinking));
        self.list_servers();
        self.refresh_model();
        out.append(&mut self.out);
    }

    fn line(&mut self, line: &str, out: &mut Vec<Output>) {
        match serde_json::from_str(line) {
            Ok(frame) => self.frame(frame),
            Err(_) => self.damaged(line),
        }
        out.append(&mut self.out);
    }

    fn order(&mut self, order: Order, out: &mut Vec<Output>) {
        match order {
            Order::Turn(prompt) => self.begin_turn(prompt),
            Order::Steer(prompt) => self.steer(prompt),
            Order::Interrupt => self.interrupt(),
            Order::Answer { call_id, answer } => self.answer_card(&call_id, answer),
            Order::SetMode(mode) => self.set_mode(mode),
            Order::Slash(input) => self.slash(input),
            Order::Rename(title) => self.rename(title),
            Order::Op(op) => self.op(op),
            Order::Brief(brief) => self.lending.renew(brief),
            Order::Called { token, result } => self.lent_called(&token, result),
            Order::Judged { token, judgement } => self.judged(token, judgement),
            Order::Reminder => self.check_servers(),
        }
        out.append(&mut self.out);
    }

    fn can_rest(&self) -> bool {
        self.requests.is_empty() && self.turns.is_settled() && !self.tools.has_schedule
    }
}

impl Claude {
    pub(crate) fn new(start: Start, terms: &Terms) -> Self {
        Self {
            out: Vec::new(),
            conversation: start.conversation,
            folder: start.folder,
            ready: false,
            mode: start.options.approval_mode.unwrap_or_default(),
            may_bypass: start.may_bypass,
            is_local: start.is_local,
            title: start.title,
            lending: lent::Lending::new(terms.tools.clone(), terms.brief.clone()),
            guard: terms.limits.as_ref().map(|_| Default::default()),
            servers: Default::default(),
            requests: Default::default(),
            cards: Default::default(),
            model: model::Model::new(&start.options),
            reply: Default::default(),
            tasks: tasks::Tasks::new(start.runs),
            tools: Default::default(),
            turns: turns::Turns::new(start.seed),
            meter: Default::default(),
        }
    }

    fn frame(&mut self, mut frame: Value) {
        match tolerant::take(&mut frame, "type").as_str().unwrap_or_default() {
            "stream_event" if frame["parent_tool_use_id"].is_null() => {
                self.stream_event(tolerant::take(&mut frame, "event"));
            }
            "assistant" => self.assistant(tolerant::read(frame)),
            "user" => self.tool_results(tolerant::read(frame)),
            "result" => self.result(tolerant::read(frame)),
            "command_lifecycle" => self.lifecycle(text(&frame["command_uuid"]), text(&frame["state"])),
            "system" => self.system(frame),
            "control_request" => self.control_request(frame),
            "control_response" => self.control_response(tolerant::read(tolerant::take(&mut frame, "response"))),
            "control_cancel_request" => self.withdraw_card(&frame["request_id"]),
            "prompt_suggestion" => self.emit(Event::PromptSuggestion { text: text(&frame["suggestion"]).to_owned() }),
            "conversation_reset" => self.cleared(),
            _ => {}
        }
    }

    fn system(&mut self, mut frame: Value) {
        let subtype = tolerant::take(&mut frame, "subtype");
        let field = |name| text(&frame[name]).to_owned();
        match subtype.as_str().unwrap_or_default() {
            "init" => self.init(frame),
            "status" => self.status(&frame),
            "api_retry" => self.retrying(&frame),
            "compact_boundary" => self.compacted(&frame["compact_metadata"]),
            "model_fallback" | "model_refusal_fallback" => {
                let reason = frame["content"].as_str().map_or_else(|| field("trigger"), str::to_owned);
                self.emit(Event::ModelFallback { from: field("original_model"), to: field("fallback_model"), reason });
            }
            "session_title_changed" => self.renamed(field("title")),
            "commands_changed" => self.list_commands(tolerant::read(tolerant::take(&mut frame, "commands"))),
            "background_tasks_changed" => self.background_changed(tolerant::read(tolerant::take(&mut frame, "tasks"))),
            "task_started" => self.task_started(tolerant::read(frame)),
            "task_progress" => self.task_progress(tolerant::read(frame)),
            "task_notification" => self.task_ended(tolerant::read(frame)),
            "informational" if frame["level"] == "info" => {}
            "informational" | "local_command_output" | "model_refusal_no_fallback" => self.notice(field("content")),
            "notification" => self.notice(field("text")),
            _ => {}
        }
    }

    /// Comes with every turn, and says what may have changed since the last.
    fn init(&mut self, mut frame: Value) {
        if let Ok(id) = text(&frame["session_id"]).parse::<SessionId>()
            && id != self.conversation
        {
            self.conversation = id.clone();
            self.out.push(Output::EngineSession(id));
        }
        self.mode_is(text(&frame["permissionMode"]));
        self.model_is(text(&frame["model"]));
        self.servers_are(tolerant::take(&mut frame, "mcp_servers"));
    }

    fn status(&mut self, frame: &Value) {
        self.mode_is(text(&frame["permissionMode"]));
        match (text(&frame["status"]), text(&frame["compact_result"])) {
            (_, "success") => self.emit(Event::CompactionEnd),
            (_, "failed") => self.emit(Event::CompactionFailed { error: text(&frame["compact_error"]).to_owned() }),
            ("compacting", _) => self.emit(Event::CompactionStart),
            ("requesting", _) => {
                self.working();
                self.emit(Event::Connecting);
            }
            _ => {}
        }
    }

    /// A request that is too deep to be read still waits for an answer.
    fn damaged(&mut self, line: &str) {
        #[derive(Deserialize)]
        struct Outline {
            r#type: String,
            request_id: Value,
        }
        if let Ok(Outline { r#type, request_id }) = serde_json::from_str(line)
            && r#type == "control_request"
        {
            self.refuse_request(&request_id, "unreadable");
        }
    }

    fn cleared(&mut self) {
        self.notice("The context is cleared: Claude Code goes on without the conversation above.");
        self.out.push(Output::Context(0));
        self.forget_runs();
    }

    fn set_mode(&mut self, mode: ApprovalMode) {
        let change = Box::new(SessionOptions { approval_mode: Some(mode), ..SessionOptions::default() });
        if mode == ApprovalMode::FullAccess && !self.may_bypass {
            // Not `approval_mode_pending`, which would allow the turn's calls before Claude Code could refuse the mode.
            if !self.turns.is_idle() {
                self.notice(FULL_ACCESS_WAITS);
            }
            self.out.push(Output::Restart(change));
        } else if mode == self.mode && !self.requests.any(|asked| matches!(asked, Asked::Mode(_))) {
            self.out.push(Output::Options(change));
        } else {
            self.ask(Asked::Mode(mode), json!({"subtype": "set_permission_mode", "mode": self.mode_name(mode)}));
        }
    }

    fn mode_name(&self, mode: ApprovalMode) -> &'static str {
        launch::mode_name(mode, self.guard.is_some())
    }

    /// Two of an agent's modes share a name, so the answer to a change tells which it is.
    fn mode_is(&mut self, name: &str) {
        let is_asked = self.guard.is_some() && self.requests.any(|asked| matches!(asked, Asked::Mode(_)));
        if let Some(mode) = launch::mode_named(name).filter(|_| name != self.mode_name(self.mode) && !is_asked) {
            self.enter_mode(mode);
        }
    }

    fn enter_mode(&mut self, mode: ApprovalMode) {
        if mode != self.mode {
            self.mode = mode;
            if self.ready {
                self.keep(SessionOptions { approval_mode: Some(mode), ..SessionOptions::default() });
            }
        }
    }

    fn rename(&mut self, title: String) {
        if !title.is_empty() {
            self.ask(Asked::Rename, json!({"subtype": "rename_session", "title": title}));
            self.title = Some(title);
        }
    }

    /// Neither the echo of a name that was sent, nor one that it is about to replace, is news.
    fn renamed(&mut self, title: String) {
        let stale = self.requests.any(|asked| matches!(asked, Asked::Rename));
        if !stale && !title.is_empty() && self.title.as_ref() != Some(&title) {
            self.title = Some(title.clone());
            self.out.push(Output::Title(title));
        }
    }

    fn send(&mut self, frame: &Value) {
        self.out.push(Output::Line(frame.to_string()));
    }

    fn emit(&mut self, event: Event) {
        self.out.push(Output::Event(event));
    }

    fn notice(&mut self, message: impl Into<String>) {
        let message = message.into();
        if !message.is_empty() {
            self.emit(Event::info(jucode_config::redact(&message)));
        }
    }

    fn keep(&mut self, change: SessionOptions) {
        self.out.push(Output::Options(Box::new(change)));
    }
}
