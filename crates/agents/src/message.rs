//! A message to an agent, as `messages.jsonl` keeps it and as the agent reads it.

use jucode_engine::{Chain, Origin};
use jucode_protocol::SessionId;
use jucode_store::{now_ms, timed_id};
use serde::{Deserialize, Serialize};

pub(crate) const USER: &str = "user";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Message {
    pub(crate) id: String,
    pub(crate) to: String,
    pub(crate) from: String,
    pub(crate) body: String,
    pub(crate) session: Option<SessionId>,
    pub(crate) reply_to: Option<String>,
    pub(crate) dedupe_key: Option<String>,
    #[serde(default)]
    pub(crate) at: u64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) new_session: bool,
    /// A person answered the question, or asked for the run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) by_person: bool,
    /// Names a session that it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) title: Option<String>,
    /// Where an agent wrote it, for the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) from_session: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) chain: Option<Chain>,
}

/// What `from` says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sender<'a> {
    User,
    Agent(&'a str),
    Timer(&'a str),
    Schedule(&'a str),
    Question(&'a str),
    Task(&'a str),
    Other(&'a str),
}

impl<'a> Sender<'a> {
    pub(crate) fn of(from: &'a str) -> Self {
        match from.split_once(':') {
            None if from == USER => Self::User,
            Some(("agent", id)) => Self::Agent(id),
            Some(("timer", id)) => Self::Timer(id),
            Some(("schedule", id)) => Self::Schedule(id),
            Some(("question", id)) => Self::Question(id),
            Some(("task", id)) => Self::Task(id),
            _ => Self::Other(from),
        }
    }
}

/// Whether no person asked for a turn that a message started. [`Message::chain`] tells a task's own runs from theirs.
pub(crate) fn is_unasked(from: &str, chain: &Chain) -> bool {
    !matches!(Sender::of(from), Sender::Schedule(_)) || chain.root == from
}

impl Message {
    pub(crate) fn new(from: String, to: String, body: String) -> Self {
        let body = jucode_config::redact(&body).into_owned();
        Self { id: timed_id("m"), to, from, body, at: now_ms(), ..Self::default() }
    }

    /// The one message that a timer or a question ever sends.
    pub(crate) fn only_one_from(from: String, to: String, body: String) -> Self {
        Self { dedupe_key: Some(from.clone()), ..Self::new(from, to, body) }
    }

    pub(crate) fn sender(&self) -> Sender<'_> {
        Sender::of(&self.from)
    }

    /// No brake holds such a message.
    pub(crate) fn is_wanted_by_person(&self) -> bool {
        self.by_person || self.sender() == Sender::User
    }

    /// A run that a person asked for starts a chain of its own.
    pub(crate) fn chain(&self) -> Chain {
        let root = if self.by_person { &self.id } else { &self.from };
        self.chain.clone().unwrap_or_else(|| Chain { root: root.clone(), hops: 0 })
    }

    /// A scheduled task's prompt was not typed for this run, whoever started that.
    pub(crate) fn origin(&self) -> Origin {
        match self.is_wanted_by_person() && !matches!(self.sender(), Sender::Schedule(_)) {
            true => Origin::Person,
            false => Origin::Message { from: self.from.clone(), chain: self.chain() },
        }
    }

    /// What goes before the body. Clients match these.
    pub(crate) fn delivery_line(&self) -> Option<String> {
        let source = match self.sender() {
            Sender::User => return None,
            Sender::Agent(id) => format!("message from agent {id}"),
            Sender::Timer(id) => format!("timer {id} fired"),
            Sender::Schedule(id) => format!("scheduled task {id}"),
            Sender::Question(id) => format!("answer to your question {id}"),
            Sender::Task(id) => format!("task {id} update"),
            Sender::Other(from) => format!("message from {from}"),
        };
        Some(format!("[{source} · {}]", self.id))
    }
}
