//! From the first line to an open conversation.

use jucode_engine::{
    Channel,
    child::{
        LENT_SERVER, Output, Ready,
        json::{first_text, items},
        rpc::Failure,
    },
};
use jucode_protocol::{ApprovalMode, Error, Event};
use serde_json::{Value, json};

use crate::{
    agent::{AUTH_REQUIRED, Agent, Purpose},
    changes::Change,
    settings::Setting,
};

const VERSION: u64 = 1;

/// What an agent says of itself.
#[derive(Default)]
pub(crate) struct Offer {
    pub(crate) name: Option<String>,
    /// The request that takes up an earlier conversation.
    pub(crate) resume_method: Option<&'static str>,
    pub(crate) images: bool,
    /// It takes MCP servers by their address.
    mcp_over_http: bool,
    /// Its ways to sign in, for people.
    pub(crate) logins: Vec<String>,
}

impl Offer {
    fn read(result: &Value) -> Self {
        let can = &result["agentCapabilities"];
        let resumes = can["sessionCapabilities"]["resume"].is_object();
        let login = |way| first_text(way, &["description", "name"]).map(str::to_owned);
        Self {
            name: first_text(&result["agentInfo"], &["title", "name"]).map(str::to_owned),
            resume_method: (can["loadSession"] == true)
                .then_some("session/load")
                .or(resumes.then_some("session/resume")),
            images: can["promptCapabilities"]["image"] == true,
            mcp_over_http: can["mcpCapabilities"]["http"] == true,
            logins: items(&result["authMethods"]).filter_map(login).collect(),
        }
    }
}

impl Agent {
    pub(crate) fn initialize(&mut self, out: &mut Vec<Output>) {
        let params = json!({
            "protocolVersion": VERSION,
            // The agent runs on this computer, and has its own ways to files and commands.
            "clientCapabilities": {"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false},
            "clientInfo": {"name": "jucode", "title": "JuCode", "version": env!("CARGO_PKG_VERSION")},
        });
        self.request("initialize", params, Purpose::Initialize, out);
    }

    pub(crate) fn initialized(&mut self, result: Result<Value, Failure>, out: &mut Vec<Output>) {
        let result = match result {
            Ok(result) => result,
            Err(failure) => return out.push(Output::Refused(self.error(&failure))),
        };
        self.offer = Offer::read(&result);
        let version = &result["protocolVersion"];
        if *version != VERSION {
            let advice = match version.as_u64() {
                Some(0) => "speaks an older version of ACP than JuCode's, which is 1: update the agent".to_owned(),
                Some(later) => format!("speaks version {later} of ACP, and JuCode version 1: update JuCode"),
                None => "does not answer as an ACP agent: check `command` and `args`".to_owned(),
            };
            return out.push(Output::Refused(Error::unavailable(format!("{} {advice}", self.name()))));
        }
        match (self.start.bookmark.clone(), self.offer.resume_method) {
            (Some(id), Some(method)) => {
                let mut params = self.place();
                params["sessionId"] = id.into();
                self.deaf = true;
                self.request(method, params, Purpose::Load, out);
            }
            (Some(_), None) => self.start_over(&format!("{} can't resume a conversation", self.name()), out),
            (None, _) => self.create(out),
        }
    }

    fn place(&self) -> Value {
        let servers = self.start.lent.iter().filter(|_| self.offer.mcp_over_http).map(|server| {
            let headers = json!([{"name": "Authorization", "value": server.authorization}]);
            json!({"type": "http", "name": LENT_SERVER, "url": server.url, "headers": headers})
        });
        json!({"cwd": self.start.cwd.to_string_lossy(), "mcpServers": servers.collect::<Vec<_>>()})
    }

    fn create(&mut self, out: &mut Vec<Output>) {
        self.spent_usd = Some(0.0);
        self.request("session/new", self.place(), Purpose::New, out);
    }

    fn start_over(&mut self, why: &str, out: &mut Vec<Output>) {
        let notice = format!("{why}. This is a new one: the agent does not know the messages above.");
        out.push(Output::Event(Event::info(notice)));
        self.create(out);
    }

    pub(crate) fn loaded(&mut self, result: Result<Value, Failure>, out: &mut Vec<Output>) {
        match result {
            Ok(result) => self.opened(self.start.bookmark.clone(), &result, out),
            // The conversation is still there for whoever signs in.
            Err(failure) if failure.code == AUTH_REQUIRED => out.push(Output::Refused(self.error(&failure))),
            Err(failure) => {
                self.start_over(&format!("The conversation could not be resumed ({})", self.error(&failure)), out)
            }
        }
    }

    pub(crate) fn created(&mut self, result: Result<Value, Failure>, out: &mut Vec<Output>) {
        let refusal = match result {
            Ok(result) => match result["sessionId"].as_str() {
                Some(id) => return self.opened(Some(id.to_owned()), &result, out),
                None => Error::unavailable(format!("{} opened a conversation without giving its id", self.name())),
            },
            Err(failure) => self.error(&failure),
        };
        out.push(Output::Refused(refusal));
    }

    fn opened(&mut self, conversation: Option<String>, result: &Value, out: &mut Vec<Output>) {
        self.conversation = conversation;
        self.settings.read(result);
        if self.settings.is_planning() {
            self.mode = ApprovalMode::Plan;
        }
        let options = &self.start.options;
        self.changes.extend(options.model.clone().map(|model| Change::Pick(Setting::Model, model)));
        self.changes.extend(options.effort.clone().map(|effort| Change::Pick(Setting::Effort, effort)));
        self.changes.extend(options.approval_mode.map(Change::Approval));
        self.advance(out);
    }

    pub(crate) fn become_ready(&mut self, out: &mut Vec<Output>) {
        self.ready = true;
        self.show_model(out);
        out.push(Output::Event(self.settings.command_list()));
        let own_id = self.conversation.as_deref().and_then(|id| id.parse().ok());
        out.push(Output::Ready(Ready {
            engine_session: own_id.unwrap_or_else(|| self.start.session.clone()),
            mode: self.mode,
            channel: Channel { channel_kind: "third_party".to_owned(), channel: self.name().to_owned() },
        }));
    }
}
