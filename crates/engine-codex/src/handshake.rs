//! From a new process to an open thread.

use std::{collections::BTreeMap, mem};

use jucode_engine::{
    Setup,
    child::{Output, Ready, rpc},
};
use jucode_protocol::{Error, Event, SessionId};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    commands, failure, gateway, mcp,
    translator::{AppServer, Page, Purpose, Response, read},
};

pub(crate) const CLIENT_NAME: &str = "jucode";

/// A request of the handshake. Only those that open the thread must succeed.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Initialize,
    Config,
    Account,
    Models,
    Resume,
    Start,
    Subagents,
}

#[derive(Default)]
pub(crate) struct Opening {
    resume: Option<SessionId>,
    /// The thread goes on as a copy, on the provider of this process.
    forks: bool,
    title: Option<String>,
    opened: Option<SessionId>,
}

/// What matters here of the user's configuration.
#[derive(Default, Deserialize)]
pub(crate) struct Config {
    pub(crate) model_context_window: Option<u64>,
    pub(crate) model_reasoning_summary: Option<String>,
    pub(crate) sandbox_workspace_write: Option<Sandbox>,
    pub(crate) model_providers: Option<BTreeMap<String, Provider>>,
    pub(crate) openai_base_url: Option<String>,
    mcp_servers: Option<BTreeMap<String, mcp::Configured>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Sandbox {
    pub(crate) writable_roots: Vec<String>,
    pub(crate) network_access: bool,
    pub(crate) exclude_tmpdir_env_var: bool,
    pub(crate) exclude_slash_tmp: bool,
}

#[derive(Deserialize)]
pub(crate) struct Provider {
    pub(crate) base_url: Option<String>,
    pub(crate) env_key: Option<String>,
}

#[derive(Deserialize)]
struct ConfigRead {
    config: Config,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opened {
    thread: Thread,
    #[serde(default)]
    model: String,
    #[serde(default)]
    model_provider: String,
    reasoning_effort: Option<String>,
    service_tier: Option<String>,
}

#[derive(Deserialize)]
struct Thread {
    id: SessionId,
    name: Option<String>,
}

impl Opening {
    pub(crate) fn of(setup: &Setup) -> Self {
        Self {
            resume: setup.engine_session.clone(),
            forks: gateway::must_fork(setup),
            title: setup.title.clone(),
            opened: None,
        }
    }
}

impl AppServer {
    pub(crate) fn initialize(&mut self) {
        let client = json!({ "name": CLIENT_NAME, "title": "JuCode", "version": env!("CARGO_PKG_VERSION") });
        // Plan mode and ending a turn's commands are experimental.
        let params = json!({ "clientInfo": client, "capabilities": { "experimentalApi": true } });
        self.step(Step::Initialize, "initialize", params);
    }

    pub(crate) fn step_done(&mut self, step: Step, response: Response) {
        match (step, response) {
            (Step::Initialize, Ok(_)) => self.initialized(),
            (Step::Initialize, Err(failure)) => self.refuse(failure::to_open(&failure.message)),
            (Step::Resume, Err(failure)) if failure.message.contains("no rollout found") => {
                self.emit(Event::info("Codex has saved nothing of this session, so it begins a new thread."));
                self.start_thread();
            }
            (Step::Resume | Step::Start, response) => match read(response) {
                Ok(opened) => self.opened(opened, matches!(step, Step::Resume)),
                Err(why) => self.refuse(failure::to_open(&why)),
            },
            (Step::Config, response) => {
                let mut config = read(response).map(|ConfigRead { config }| config).unwrap_or_default();
                self.servers.configure(config.mcp_servers.take().unwrap_or_default());
                self.settings.config = config;
            }
            (Step::Account, response) => self.account.note(response),
            (Step::Models, response) => self.settings.models = read(response).map_or(Vec::new(), |Page { data }| data),
            (Step::Subagents, response) => self.recall_subagents(response),
        }
        if !self.pending.purposes().any(|purpose| matches!(purpose, Purpose::Handshake(_)))
            && let Some(thread) = self.opening.opened.take()
        {
            self.ready(thread);
        }
    }

    fn initialized(&mut self) {
        self.out.push(Output::Line(rpc::notification("initialized", json!({}))));
        self.step(Step::Config, "config/read", json!({ "cwd": self.cwd.to_string_lossy() }));
        self.step(Step::Account, "account/read", json!({}));
        self.step(Step::Models, "model/list", json!({}));
        let Some(thread) = &self.opening.resume else { return self.start_thread() };
        let mut params = self.thread_params();
        (params["threadId"], params["excludeTurns"]) = (json!(thread), json!(true));
        self.step(Step::Resume, if self.opening.forks { "thread/fork" } else { "thread/resume" }, params);
    }

    fn start_thread(&mut self) {
        let (mut params, tools) = (self.thread_params(), self.dynamic_tools());
        if !tools.is_empty() {
            params["dynamicTools"] = tools.into();
        }
        self.step(Step::Start, "thread/start", params);
    }

    /// A thread that opens writable makes Codex mark the project as trusted in the user's config.toml. So each opens
    /// read-only, and its turns bring the real mode.
    fn thread_params(&self) -> Value {
        json!({
            "cwd": self.cwd.to_string_lossy(),
            "model": Some(&self.settings.model).filter(|model| !model.is_empty()),
            "sandbox": "read-only",
            "approvalPolicy": "on-request",
            "approvalsReviewer": "user",
        })
    }

    fn opened(&mut self, opened: Opened, resumed: bool) {
        (self.thread, self.name) = (opened.thread.id.to_string(), opened.thread.name);
        self.opening.opened = Some(opened.thread.id);
        let settings = &mut self.settings;
        (settings.model, settings.provider) = (opened.model, opened.model_provider);
        settings.effort = settings.effort.take().or(opened.reasoning_effort);
        settings.fast_by_default = matches!(opened.service_tier.as_deref(), Some("fast" | "priority"));
        if resumed {
            self.step(Step::Subagents, "thread/list", self.subagents_query());
        }
    }

    fn ready(&mut self, engine_session: SessionId) {
        self.show_model();
        self.emit(Event::CommandList { commands: commands::COMMANDS.list() });
        self.show_servers();
        self.out.push(Output::Ready(Ready {
            engine_session,
            mode: self.settings.mode,
            channel: self.settings.channel(),
        }));
        self.learn_tools();
        if self.settings.confined.is_some() {
            // For a turn that Codex begins by itself.
            let params = self.settings.params(&self.thread);
            self.request("thread/settings/update", params, Purpose::To("apply the agent's limits"));
        }
        match mem::take(&mut self.opening.title) {
            Some(title) => self.rename(title),
            None => self.out.extend(self.name.clone().map(Output::Title)),
        }
    }

    fn step(&mut self, step: Step, method: &str, params: Value) {
        self.request(method, params, Purpose::Handshake(step));
    }

    fn refuse(&mut self, error: Error) {
        self.out.push(Output::Refused(error));
    }
}
