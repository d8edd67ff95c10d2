//! The tools that an agent's sessions are lent.

use std::sync::LazyLock;

use jucode_engine::{AgentRef, BoxFuture, Chain, Lent, LentCall, LentTool, Preview};
use jucode_protocol::{Error, Result, SessionId};
use jucode_store::{blocking, now_ms, timed_id};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    AgentService,
    brief::{self, Page},
    desk::Desk,
    jsonc::typed,
    message::Message,
    prompt,
    questions::Asked,
    recurrence::local_time,
    register::Profile,
    reports::Notice,
    timers::Reminder,
};

/// Further off than this, a time was probably given in milliseconds.
const FURTHEST_SECONDS: f64 = 10.0 * 366.0 * 86_400.0;
/// A time that has only just passed still counts.
const LATE_SECONDS: f64 = 60.0;
const SECONDS_FIELDS: [&str; 3] = ["at", "due_in_seconds", "in_seconds"];

static TOOLS: LazyLock<Vec<LentTool>> =
    LazyLock::new(|| serde_json::from_str(include_str!("tools.json")).unwrap_or_default());

pub(crate) struct AgentTools {
    pub(crate) service: AgentService,
    pub(crate) agent: AgentRef,
}

impl Lent for AgentTools {
    fn tools(&self) -> &[LentTool] {
        &TOOLS
    }

    fn prompt(&self) -> BoxFuture<String> {
        let (service, key) = (self.service.clone(), self.agent.clone());
        Box::pin(async move {
            // Each turn takes up edits by hand. A session that recovers must not wait for the desk, which waits for it.
            if service.has_started() {
                let id = key.id.clone();
                service.at_desk(move |desk| drop(desk.agent(&id))).await;
            }
            blocking(move || {
                let all: Vec<_> = service.0.register.lock().profiles.values().cloned().collect();
                let own = all.iter().find(|profile| profile.key == key);
                own.map(|own| prompt::compose(own, &all, &service.0.host.projects())).unwrap_or_default()
            })
            .await
        })
    }

    fn preview(&self, call: &LentCall) -> Preview {
        let text = |key: &str| call.arguments[key].as_str().unwrap_or_default();
        let summary = match call.tool.as_str() {
            "message_agent" => format!("{}: {}", text("agent"), text("body")),
            "timer" => format!("{} {}{}", text("action"), text("body"), text("timer")),
            "brief" => format!("{} {}", text("action"), text("file")),
            _ => text("title").to_owned(),
        };
        let only_looks = matches!(call.tool.as_str(), "timer" | "brief") && matches!(text("action"), "read" | "list");
        Preview { summary: brief::summary(&summary), side_effects: !only_looks }
    }

    fn call(&self, call: LentCall) -> BoxFuture<Result<Value, String>> {
        let (service, agent) = (self.service.clone(), self.agent.clone());
        Box::pin(async move {
            service.at_desk(move |desk| desk.use_tool(&agent, call)).await.map_err(|error| error.message)
        })
    }
}

#[derive(Deserialize)]
struct Letter {
    agent: String,
    body: String,
    reply_to: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum TimerCall {
    Set {
        in_seconds: Option<f64>,
        at: Option<f64>,
        body: String,
        new_session: Option<bool>,
    },
    List,
    Cancel {
        #[serde(alias = "id")]
        timer: String,
    },
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum BriefCall {
    Read { file: String },
    Write { file: String, content: String },
    List,
}

#[derive(Deserialize)]
struct Deadline {
    due_in_seconds: Option<f64>,
}

#[derive(Deserialize)]
struct Written {
    title: String,
    #[serde(default)]
    body: String,
}

impl Desk {
    fn use_tool(&mut self, key: &AgentRef, LentCall { session, tool, mut arguments }: LentCall) -> Result<Value> {
        let own = self.agent(&key.id).ok().filter(|profile| profile.key == *key);
        let own = own.ok_or_else(|| Error::not_found("this session's agent has been deleted"))?;
        tidy(&mut arguments);
        match tool.as_str() {
            "message_agent" => self.message_agent(&own, session, typed(&arguments)?),
            "timer" => self.timer(&own, session, typed(&arguments)?),
            "brief" => self.brief(&own, typed(&arguments)?),
            "question" => self.question(&own, session, &arguments),
            "report" => {
                let Written { title, body } = typed(&arguments)?;
                let notice = Notice { agent: key.id.clone(), session: Some(session), title, body, about: None };
                Ok(json!({"report": self.report(notice)?}))
            }
            _ => Err(Error::not_found(format!("there is no tool `{tool}`"))),
        }
    }

    fn message_agent(&mut self, own: &Profile, session: SessionId, letter: Letter) -> Result<Value> {
        if letter.agent == own.key.id {
            return Err(Error::bad_request("that is you: to remind yourself, set a timer"));
        }
        let (recipient, chain) = (self.enabled_agent(&letter.agent)?, self.chain_of(&session));
        let message = Message {
            reply_to: letter.reply_to.filter(|id| !id.is_empty()),
            chain: Some(Chain { hops: chain.hops.saturating_add(1), ..chain }),
            from_session: Some(session),
            ..Message::new(format!("agent:{}", own.key.id), letter.agent, letter.body)
        };
        let (id, passed) = (message.id.clone(), self.hop_limit_passed(&message, &recipient));
        // Even one that goes no further, so that the user can read it.
        self.mail.post(message)?;
        match passed {
            None => Ok(json!({"message": id, "agent": recipient.key.id})),
            Some(most) => Err(Error::rate_limited(format!(
                "not delivered: {most} messages have gone from agent to agent with no person among them. The user is \
                 told. Don't try again."
            ))),
        }
    }

    fn timer(&mut self, own: &Profile, session: SessionId, call: TimerCall) -> Result<Value> {
        let (now, agent) = (now_ms(), own.key.id.clone());
        match call {
            TimerCall::Set { in_seconds, at, body, new_session } => {
                let fire_at = match (in_seconds, at.filter(|&at| at != 0.0)) {
                    (Some(seconds), None) => after(now, seconds, "in_seconds")?,
                    (None | Some(0.0), Some(at)) => after(now, at - now as f64 / 1000.0, "at")?,
                    _ => return Err(Error::bad_request("give either `in_seconds` or `at`")),
                };
                let (id, chain) = (timed_id("t"), Some(self.chain_of(&session)));
                let session = (new_session != Some(true)).then_some(session);
                self.set_timer(Reminder { id: id.clone(), agent, session, fire_at, body, at: now, chain })?;
                Ok(json!({"timer": id, "at": fire_at / 1000, "local_time": local_time(fire_at / 1000, &self.zone)}))
            }
            TimerCall::List => {
                let timers = self.timers.list(Some(&agent)).timers.into_iter();
                let timers: Vec<_> =
                    timers.map(|it| json!({"timer": it.timer, "at": it.fire_at / 1000, "body": it.body})).collect();
                Ok(json!({"timers": timers, "now": now / 1000, "local_time": local_time(now / 1000, &self.zone)}))
            }
            TimerCall::Cancel { timer } => {
                self.cancel_timer(&timer, Some(&agent)).map(|()| json!({"cancelled": timer}))
            }
        }
    }

    fn brief(&mut self, own: &Profile, call: BriefCall) -> Result<Value> {
        match call {
            BriefCall::Read { file } => {
                let page = Page::named(&own.folder, &file)?;
                Ok(json!({"content": page.read()?, "file": page.name}))
            }
            BriefCall::Write { file, content } => {
                let page = Page::named(&own.folder, &file)?;
                self.save_page(&own.key.id, &page, &content)?;
                Ok(json!({"file": page.name, "written_bytes": content.len()}))
            }
            BriefCall::List => {
                let notes: Vec<_> = brief::notes(&own.folder).into_iter().map(|note| note.name).collect();
                Ok(json!({"brief": brief::FILES, "memory": notes}))
            }
        }
    }

    fn question(&mut self, own: &Profile, session: SessionId, arguments: &Value) -> Result<Value> {
        let (id, now) = (timed_id("q"), now_ms());
        let due_in = typed::<Deadline>(arguments)?.due_in_seconds.filter(|&seconds| seconds != 0.0);
        self.ask(Asked {
            id: id.clone(),
            agent: own.key.id.clone(),
            wording: typed(arguments)?,
            due_at: due_in.map(|seconds| after(now, seconds, "due_in_seconds")).transpose()?,
            chain: Some(self.chain_of(&session)),
            session,
            at: now,
        })?;
        Ok(json!({"question": id, "note": "The answer will come as a message. Go on without it."}))
    }
}

/// Mends what some models send, `null` for a field they have no use for and numbers in quotes, and keeps known keys off
/// the disk.
fn tidy(arguments: &mut Value) {
    let Some(fields) = arguments.as_object_mut() else { return };
    fields.retain(|_, value| !value.is_null());
    for (name, value) in fields {
        let Value::String(text) = value else { continue };
        *value = match text.trim().parse::<f64>() {
            Ok(seconds) if SECONDS_FIELDS.contains(&name.as_str()) && seconds.is_finite() => seconds.into(),
            _ => jucode_config::redact(text).into(),
        };
    }
}

/// The time so many seconds after `now`, in milliseconds.
fn after(now: u64, seconds: f64, field: &str) -> Result<u64> {
    if !(-LATE_SECONDS..=FURTHEST_SECONDS).contains(&seconds) {
        let now = now / 1000;
        return Err(Error::bad_request(format!(
            "`{field}` must lie within the next ten years, in seconds; the Unix time is {now}"
        )));
    }
    Ok(now + (seconds.max(0.0) * 1000.0).round() as u64)
}
