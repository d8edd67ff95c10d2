//! The methods that a client calls.

use std::collections::BTreeSet;

use jucode_engine::child::rpc;
use jucode_protocol::{
    Error, Interrupt, McpServerConfig, ProgramOptions, Result, SessionClose, SessionId, SessionOptions,
    SetApprovalMode, SlashCommand, UserMessage, text,
};
use jucode_sessions::{Recap, Resume, Standing};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};

use super::{
    agent::Agent,
    prompt::{Content, Message},
    session::Session,
    settings::{self, McpServer},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    session_id: Option<SessionId>,
    cwd: String,
    #[serde(default)]
    mcp_servers: Vec<McpServer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Named {
    session_id: SessionId,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Prompting {
    session_id: SessionId,
    prompt: Vec<Content>,
}

/// The parameters of `session/set_config_option`, and of `session/set_mode`, which names no option.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Setting {
    session_id: SessionId,
    config_id: Option<String>,
    #[serde(alias = "modeId")]
    value: String,
}

#[derive(Deserialize)]
struct Listing {
    cwd: Option<String>,
}

impl Agent {
    pub(super) async fn request(&mut self, id: Value, method: &str, params: &RawValue) {
        let first_line = self.out.len();
        let answer = async {
            Ok(Some(match method {
                "initialize" => self.initialize(&read(params)?),
                "authenticate" => json!({}),
                "session/new" => self.new_session(read(params)?).await?,
                "session/load" => self.resume(read(params)?, Recap::Whole).await?,
                "session/resume" => self.resume(read(params)?, Recap::Nothing).await?,
                "session/list" => self.list(read::<Option<Listing>>(params)?.and_then(|it| it.cwd)).await?,
                "session/close" => self.close(read::<Named>(params)?.session_id).await?,
                "session/set_mode" | "session/set_config_option" => self.set(read(params)?).await?,
                "session/prompt" => return self.prompt(id.clone(), read(params)?).await.map(|()| None),
                _ => return Err(Error::unknown_op(format!("there is no method `{}`", text::head(method, 64)))),
            }))
        };
        if let Some(answer) = answer.await.transpose() {
            self.answer(&id, answer);
        }
        // A client can place no update of a session before it has the id.
        if method == "session/new" {
            self.out[first_line..].rotate_right(1);
        }
    }

    pub(super) async fn notification(&mut self, method: &str, params: &RawValue) {
        let session = match method {
            "session/cancel" => rpc::read(params).map(|named: Named| named.session_id),
            "$/cancel_request" => {
                let request = &rpc::read::<Value>(params).unwrap_or_default()["requestId"];
                let is_cancelled = |session: &Session| session.prompt.as_ref().is_some_and(|it| it.request == *request);
                self.sessions.iter().find(|(_, session)| is_cancelled(session)).map(|(id, _)| id.clone())
            }
            _ => None,
        };
        let Some((session, open)) = session.and_then(|id| self.sessions.get_mut(&id).map(|open| (id, open))) else {
            return;
        };
        let outs = open.cancel();
        // A session that can't be interrupted has stopped, which the check finds.
        let _ = self.front.ask(Interrupt { session: session.clone() }).await;
        self.send(&session, outs);
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.takes_notices = params["clientCapabilities"]["session"]["notices"].is_object();
        json!({
            "protocolVersion": 1,
            "agentInfo": {"name": "jucode", "title": "JuCode", "version": env!("CARGO_PKG_VERSION")},
            "authMethods": [],
            "agentCapabilities": {
                "loadSession": true,
                "promptCapabilities": {"image": true, "audio": false, "embeddedContext": true},
                "mcpCapabilities": {"http": true, "sse": false},
                "sessionCapabilities": {"list": {}, "resume": {}, "close": {}},
            },
        })
    }

    async fn new_session(&mut self, opening: Opening) -> Result<Value> {
        let servers = Some(settings::mcp_servers(opening.mcp_servers)?).filter(|servers| !servers.is_empty());
        let session = self.front.create(Some(opening.cwd), with_servers(servers), true).await?;
        let mut opened = self.opened(&session, false).await?;
        opened["sessionId"] = json!(session);
        Ok(opened)
    }

    async fn resume(&mut self, opening: Opening, recap: Recap) -> Result<Value> {
        let session = opening.session_id.ok_or_else(|| Error::bad_request("missing field `sessionId`"))?;
        // Even none replace those of the client before.
        let options = with_servers(Some(settings::mcp_servers(opening.mcp_servers)?));
        self.front.resume(&session, Resume { cwd: Some(opening.cwd), options, attended: true, recap }).await?;
        self.opened(&session, matches!(recap, Recap::Whole)).await
    }

    async fn opened(&mut self, id: &SessionId, replays: bool) -> Result<Value> {
        let engines = self.front.service().engine_list().await.engines;
        let session = self.sessions.entry(id.clone()).or_insert_with(|| Session::new(self.takes_notices));
        session.settings.models = engines.into_iter().flat_map(|engine| engine.models).collect();
        session.replays = replays;
        self.settle(id).await?;
        let settings = &self.session(id)?.settings;
        Ok(json!({"modes": settings.modes(), "configOptions": settings.options()}))
    }

    async fn list(&self, cwd: Option<String>) -> Result<Value> {
        let folders: BTreeSet<String> = match cwd {
            Some(cwd) => [cwd].into(),
            None => self.front.sessions.list().await.into_iter().map(|(_, cwd)| cwd).collect(),
        };
        let mut rows = Vec::new();
        for cwd in folders {
            let saved = self.front.conversations(cwd.clone()).await?;
            rows.extend(saved.into_iter().map(|row| (row, cwd.clone())));
        }
        rows.sort_by_key(|(row, _)| std::cmp::Reverse(row.updated_at));
        let sessions = rows.into_iter().map(|(row, cwd)| {
            let updated_at =
                jiff::Timestamp::from_millisecond(row.updated_at.cast_signed()).ok().map(|at| at.to_string());
            json!({"sessionId": row.session, "cwd": cwd, "title": row.title, "updatedAt": updated_at})
        });
        Ok(json!({"sessions": sessions.collect::<Vec<_>>()}))
    }

    async fn close(&mut self, session: SessionId) -> Result<Value> {
        let outs = self.session(&session)?.cancel();
        self.send(&session, outs);
        self.front.ask(SessionClose { session: session.clone() }).await?;
        self.front.sessions.attend(&session, false).await?;
        self.catch_up();
        if let Some(prompt) = self.sessions.remove(&session).and_then(|closed| closed.prompt) {
            self.answer(&prompt.request, Ok(json!({"stopReason": "cancelled"})));
        }
        Ok(json!({}))
    }

    async fn set(&mut self, Setting { session_id: session, config_id, value }: Setting) -> Result<Value> {
        let open = self.session(&session)?;
        match config_id.as_deref().filter(|option| *option != settings::MODE) {
            None => self.front.ask(SetApprovalMode { session: session.clone(), mode: value.parse()? }).await?,
            Some(option) => {
                let input = open.settings.command(option, &value)?;
                self.front.ask(SlashCommand { session: session.clone(), input }).await?
            }
        };
        self.settle(&session).await?;
        let options = self.session(&session)?.settings.options();
        Ok(if config_id.is_some() { json!({"configOptions": options}) } else { json!({}) })
    }

    /// Starts the work. [`Agent::conclude`] answers once that is over.
    async fn prompt(&mut self, request: Value, Prompting { session_id: session, prompt }: Prompting) -> Result<()> {
        if self.session(&session)?.prompt.is_some() {
            return Err(Error::conflict("that session is still at work on a prompt: wait for it, or cancel it"));
        }
        let uncertain = self.settle(&session).await?.uncertain;
        let message = Message::read(prompt)?;
        let is_command = self.session(&session)?.settings.is_command(&message.text);
        if is_command {
            self.front.ask(SlashCommand { session: session.clone(), input: message.text.trim().to_owned() }).await?;
        } else if let Some(call) = uncertain.first() {
            return Err(Error::conflict(format!(
                "a crash left the outcome of `{}` ({}) unknown: check what it did, then send /ack",
                call.tool,
                text::head(&call.target, 200)
            )));
        } else {
            let (content, images) = (message.text.clone(), Some(message.image_paths()));
            self.front.ask(UserMessage { images, ..UserMessage::new(session.clone(), content) }).await?;
        }
        self.session(&session)?.begin(request, is_command);
        self.check(&session);
        Ok(())
    }

    /// Takes every event of the ops so far.
    async fn settle(&mut self, session: &SessionId) -> Result<Standing> {
        let standing = self.front.sessions.standing(session).await?;
        self.catch_up();
        Ok(standing)
    }

    fn session(&mut self, id: &SessionId) -> Result<&mut Session> {
        self.sessions.get_mut(id).ok_or_else(|| Error::not_found(format!("session {id} is not open: load it first")))
    }
}

fn with_servers(mcp_servers: Option<Vec<McpServerConfig>>) -> SessionOptions {
    SessionOptions { program: ProgramOptions { mcp_servers, ..ProgramOptions::default() }, ..SessionOptions::default() }
}

fn read<T: DeserializeOwned>(params: &RawValue) -> Result<T> {
    serde_json::from_str(params.get()).map_err(|error| Error::bad_request(text::head(&error.to_string(), 400)))
}
