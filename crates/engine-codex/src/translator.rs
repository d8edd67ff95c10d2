//! The state of one `codex app-server`, and which part of it takes each line and order.

use std::{collections::HashSet, path::PathBuf};

use jucode_engine::{
    EngineOp, Setup,
    child::{
        Order, Output, Terms, Translator,
        rpc::{self, Message, Pending},
    },
};
use jucode_protocol::{Error, Event, Outcome, SubagentItem};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    approvals::Cards,
    calls::Calls,
    commands::Account,
    confine::Confined,
    guard::Guard,
    handshake::{Opening, Step},
    item::{Item, ItemNews},
    lent::Lending,
    mcp::Servers,
    reply::Reply,
    settings::Settings,
    subagents::Subagents,
    turn::Turns,
    usage::Meter,
};

/// How many different warnings are remembered, so as not to repeat them.
const WARNINGS: usize = 64;

/// The result of one of our requests.
pub(crate) type Response<'a> = Result<&'a RawValue, rpc::Failure>;

#[derive(Default)]
pub(crate) struct AppServer {
    /// The conversation's thread; empty until it is open. Any other thread is a subagent's.
    pub(crate) thread: String,
    /// The thread's name, as far as Codex knows it.
    pub(crate) name: Option<String>,
    pub(crate) cwd: PathBuf,
    pub(crate) opening: Opening,
    pub(crate) settings: Settings,
    pub(crate) account: Account,
    pub(crate) turns: Turns,
    pub(crate) reply: Reply,
    pub(crate) calls: Calls,
    pub(crate) cards: Cards,
    pub(crate) lending: Lending,
    pub(crate) guard: Guard,
    pub(crate) subagents: Subagents,
    pub(crate) servers: Servers,
    pub(crate) meter: Meter,
    pub(crate) pending: Pending<Purpose>,
    pub(crate) out: Vec<Output>,
    warned: HashSet<String>,
}

/// What one of our requests is for.
pub(crate) enum Purpose {
    Handshake(Step),
    /// Sees whether a turn can start after all, though Codex was signed out.
    Account {
        turn: Value,
    },
    Turn,
    /// Ends the commands of an interrupted turn, which is over only then.
    Clean {
        turn: String,
    },
    Login,
    Servers,
    Reconnect,
    ServerLogin {
        name: String,
    },
    Transcript {
        agent: String,
        newer: Vec<SubagentItem>,
    },
    FindTask {
        task: String,
    },
    /// Runs a command outside the sandbox, for the tool call with this id.
    Escalation {
        request: Value,
        thread: String,
        line: String,
    },
    /// Only its failure matters, as "Codex could not …".
    To(&'static str),
    /// Not even its failure matters.
    Attempt,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Warning {
    thread_id: Option<String>,
    #[serde(alias = "summary")]
    message: String,
    details: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Named {
    thread_id: String,
    thread_name: String,
}

impl Translator for AppServer {
    fn start(&mut self, out: &mut Vec<Output>) {
        self.initialize();
        out.append(&mut self.out);
    }

    fn line(&mut self, line: &str, out: &mut Vec<Output>) {
        match Message::parse(line) {
            Some(Message::Notification { method, params }) => _ = self.notified(&method, params),
            Some(Message::Request { id, method, params }) => self.asked(id, &method, params),
            Some(Message::Response { id, result }) => {
                if let Some(purpose) = self.pending.take(&id) {
                    self.answered(purpose, result);
                }
            }
            None => {}
        }
        out.append(&mut self.out);
    }

    fn order(&mut self, order: Order, out: &mut Vec<Output>) {
        match order {
            Order::Turn(prompt) => self.start_turn(&prompt),
            Order::Steer(prompt) => self.steer(&prompt),
            Order::Interrupt => self.interrupt(),
            Order::Answer { call_id, answer } => self.answer(&call_id, answer),
            Order::SetMode(mode) => self.set_mode(mode),
            Order::Slash(input) => self.slash(&input),
            Order::Rename(name) => self.rename(name),
            Order::Op(op) => self.run_op(op),
            Order::Brief(brief) => self.lending.brief = brief,
            Order::Called { token, result } => self.answer_tool(&token, result),
            Order::Judged { token, judgement } => self.judged(&token, judgement),
            Order::Reminder => {}
        }
        out.append(&mut self.out);
    }

    fn can_rest(&self) -> bool {
        self.pending.is_empty() && !self.subagents.any_running() && !self.account.signing_in && !self.servers.signing_in
    }
}

impl AppServer {
    pub(crate) fn new(setup: &Setup, terms: &Terms, confined: Option<Confined>) -> Self {
        Self {
            cwd: setup.cwd.clone(),
            opening: Opening::of(setup),
            settings: Settings::of(setup, confined),
            lending: Lending { tools: terms.tools.clone(), brief: terms.brief.clone() },
            ..Self::default()
        }
    }

    /// `None` if the notification can't be read.
    fn notified(&mut self, method: &str, params: &RawValue) -> Option<()> {
        match method {
            "item/agentMessage/delta" | "item/plan/delta" => self.more_text(rpc::read(params)?),
            "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta" => self.more_reasoning(rpc::read(params)?),
            "item/reasoning/summaryPartAdded" => self.break_reasoning(rpc::read(params)?),
            "item/commandExecution/outputDelta" => self.more_output(rpc::read(params)?),
            "item/fileChange/patchUpdated" => self.patch_updated(rpc::read(params)?),
            "item/started" => self.item_started(rpc::read(params)?),
            "item/completed" => self.item_completed(rpc::read(params)?),
            "turn/started" => self.turn_started(rpc::read(params)?),
            "turn/completed" => self.turn_completed(rpc::read(params)?),
            "turn/plan/updated" => self.plan_updated(rpc::read(params)?),
            "error" => self.request_failed(rpc::read(params)?),
            "model/rerouted" => self.rerouted(rpc::read(params)?),
            "thread/tokenUsage/updated" => self.count(rpc::read(params)?),
            "thread/name/updated" => self.named(rpc::read(params)?),
            "thread/closed" => self.subagent_closed(rpc::read(params)?),
            "serverRequest/resolved" => self.resolved(rpc::read(params)?),
            "mcpServer/startupStatus/updated" => self.server_changed(rpc::read(params)?),
            "mcpServer/oauthLogin/completed" => self.server_login_ended(rpc::read(params)?),
            "account/login/completed" => self.login_ended(rpc::read(params)?),
            "warning" | "configWarning" | "guardianWarning" | "deprecationNotice" => self.warn(rpc::read(params)?),
            _ => {}
        }
        Some(())
    }

    fn answered(&mut self, purpose: Purpose, response: Response) {
        match purpose {
            Purpose::Handshake(step) => self.step_done(step, response),
            Purpose::Account { turn } => self.account_checked(turn, response),
            Purpose::Turn => self.turn_accepted(response),
            Purpose::Clean { turn } => self.end_turn(&turn, Ok(Outcome::Interrupted)),
            Purpose::Login => self.login_begun(response),
            Purpose::Servers => self.servers_listed(response),
            Purpose::Reconnect => self.reconnected(response),
            Purpose::ServerLogin { name } => self.server_login_begun(name, response),
            Purpose::Transcript { agent, newer } => self.transcript_read(agent, newer, response),
            Purpose::FindTask { task } => self.task_found(&task, response),
            Purpose::Escalation { request, line, .. } => self.escalation_ended(&request, &line, response),
            Purpose::To(what) => _ = self.expect::<serde::de::IgnoredAny>(what, response),
            Purpose::Attempt => {}
        }
    }

    fn run_op(&mut self, op: EngineOp) {
        match op {
            EngineOp::AgentRuns => self.show_runs(),
            EngineOp::SubagentTranscript { agent_id } => self.read_transcript(agent_id),
            EngineOp::McpList => self.list_servers(),
            EngineOp::McpReconnect { name } => self.reconnect(&name),
            EngineOp::McpLogin { name } => self.server_login(name),
            EngineOp::StopTask { task_id } => self.stop_task(task_id),
            EngineOp::TaskOutput { task_id } => self.show_task_output(task_id),
            _ => self.fail(Error::bad_request("Codex does not take this op")),
        }
    }

    fn item_started(&mut self, ItemNews { thread_id, item }: ItemNews) {
        match item {
            Item::UserMessage { client_id: Some(id), .. } if thread_id == self.thread => self.message_read(&id),
            Item::ContextCompaction if thread_id == self.thread => self.set_compacting(true),
            item => self.call_started(thread_id, item),
        }
    }

    fn item_completed(&mut self, ItemNews { thread_id, item }: ItemNews) {
        self.watch_subagents(&thread_id, &item);
        match item {
            Item::AgentMessage { id, text } if thread_id == self.thread => self.text_done(&id, &text, true),
            Item::Plan { id, text } if thread_id == self.thread => self.text_done(&id, &text, false),
            Item::Reasoning { id, summary, content } if thread_id == self.thread => {
                self.reasoning_done(&id, [summary, content].concat().join("\n\n"));
            }
            Item::ContextCompaction if thread_id == self.thread => self.set_compacting(false),
            item => self.call_ended(&thread_id, &item),
        }
    }

    pub(crate) fn rename(&mut self, name: String) {
        if !name.is_empty() && self.name.as_ref() != Some(&name) {
            let params = json!({ "threadId": self.thread, "name": name });
            self.request("thread/name/set", params, Purpose::To("name the thread"));
            self.name = Some(name);
        }
    }

    fn named(&mut self, Named { thread_id, thread_name }: Named) {
        if thread_id == self.thread && self.name.as_ref() != Some(&thread_name) {
            self.name = Some(thread_name.clone());
            self.out.push(Output::Title(thread_name));
        }
    }

    /// Codex repeats some warnings at every turn.
    fn warn(&mut self, Warning { thread_id, message, details }: Warning) {
        if self.warned.len() >= WARNINGS {
            self.warned.clear();
        }
        if thread_id.is_none_or(|thread| !self.is_subagent(&thread)) && self.warned.insert(message.clone()) {
            self.emit(Event::info([message].into_iter().chain(details).collect::<Vec<_>>().join("\n")));
        }
    }

    pub(crate) fn is_subagent(&self, thread: &str) -> bool {
        !self.thread.is_empty() && thread != self.thread
    }

    pub(crate) fn request(&mut self, method: &str, params: Value, purpose: Purpose) {
        self.out.push(Output::Line(self.pending.request(method, params, purpose)));
    }

    /// Reads a result, or else tells the user that Codex could not do `what`.
    pub(crate) fn expect<'a, T: Deserialize<'a>>(&mut self, what: &str, response: Response<'a>) -> Option<T> {
        read(response).map_err(|why| self.fail(Error::unavailable(format!("Codex could not {what}: {why}")))).ok()
    }

    pub(crate) fn emit(&mut self, event: Event) {
        self.out.push(Output::Event(event));
    }

    pub(crate) fn fail(&mut self, error: Error) {
        self.out.push(Output::Failure(error));
    }
}

/// A result as a type, or why there is none.
pub(crate) fn read<'a, T: Deserialize<'a>>(response: Response<'a>) -> Result<T, String> {
    let raw = response.map_err(|failure| failure.message)?;
    serde_json::from_str(raw.get()).map_err(|error| format!("its answer can't be read ({error})"))
}

/// One page of a list.
#[derive(Deserialize)]
pub(crate) struct Page<T> {
    pub(crate) data: Vec<T>,
}
