//! The records of a session's journal. This is a stored format: it only ever gains kinds and optional fields.

use jucode_protocol::{
    Action, Anchor, ApprovalMode, Delivery, Outcome, PlanStatus, PlanStep, Resolution, SessionId, SessionOptions,
    Tokens,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Channel;

/// One fact about a session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "data", rename_all = "snake_case")]
pub enum Record {
    /// The first record.
    Session {
        session_id: SessionId,
        workspace: String,
        engine: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        agent: Option<AgentRef>,
    },
    /// Options changed. One that is not set stays as it was. Those of the program are kept apart: they may hold keys.
    Options(#[serde(serialize_with = "set_options")] SessionOptions),
    /// A tool is allowed for the rest of the session.
    Granted { tool: String },
    /// The engine goes on under another id of its own. The session's id stays.
    EngineSession { engine_session: String },
    /// The name that the engine has for the conversation.
    Named { title: String },
    /// A card was shown.
    ApprovalAsked { call_id: String },
    /// A card is no longer open.
    ApprovalResolved { call_id: String, outcome: Resolution },
    /// A message joined the queue.
    Admitted(Input),
    /// A message left the queue unread.
    Withdrawn { execution_id: String },
    /// A turn began.
    TurnStarted(Turn),
    /// A message left the queue and entered the conversation.
    User(Input),
    /// More of a reply that is being streamed. The `reply` that follows supersedes it.
    Partial {
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        reasoning: String,
    },
    /// One message of the model.
    Reply(Reply),
    /// What one request to the model used.
    Usage(Usage),
    /// A tool call began.
    ToolStarted(ToolCall),
    /// A tool call ended.
    ToolFinished(ToolResult),
    /// A crash left a tool call's outcome unknown.
    ToolUncertain(ToolCall),
    /// A person has seen every uncertain call so far.
    Acknowledged {},
    /// A tool call was put off.
    ActionDeferred(Action),
    /// A person decided an action. It is settled by the `admitted` message that tells the model.
    ActionDecided { action: String, allow: bool },
    /// A turn ended.
    TurnEnded {
        execution_id: String,
        outcome: Outcome,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    /// The conversation goes on from the record with `seq` equal to `from`. Those in between are another branch's.
    Branch { from: u64, label: String },
    /// The model's context was shortened.
    Compaction(Compaction),
    /// The requests before the record with this `seq` are no longer pinned.
    Unpinned { before: u64 },
    /// The router chose the next step. `stage` is `route`, `completion_review` or `reroute`.
    Route { stage: String, choice: String, confidence: f64, context_bytes: u64 },
    /// A tool's schema left no choice, so no model wrote its arguments.
    ArgumentOffload { backend: String, tool: String, policy: String, generation_call_skipped: bool, generator: String },
    /// Why the turn stops for a person.
    Paused { message: String },
    /// The model's list of steps, which replaces the one before.
    PlanSteps { plan: Vec<PlanStep> },
    /// A plan waits for a person.
    PlanProposed { id: String, title: String, markdown: String },
    /// A plan waits no longer. A person's answer also sets `mode` and queues `message`: all of it happens, or none.
    PlanDecided {
        id: String,
        status: PlanStatus,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        mode: Option<ApprovalMode>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<Input>,
    },
    /// A subagent began.
    SubagentStarted(Subagent),
    /// A record of a subagent's own conversation, made `at` so many milliseconds since 1970.
    Subagent { agent: String, at: u64, record: Box<Record> },
    /// A person pinned a comment on an artifact.
    CommentPinned(PinnedComment),
    /// A comment was removed before any message took it.
    CommentRemoved { comment: String },
    /// A crash cut off the turn that had these comments before its model answered, so they are pinned again.
    CommentsReleased { comments: Vec<String> },
    /// A turn handed over what its cells wrote. It is written together with the turn's end.
    Delivered(Delivery),
    /// A kind that a later version writes.
    #[serde(other, skip_serializing)]
    Unknown,
}

fn set_options<S: serde::Serializer>(options: &SessionOptions, serializer: S) -> Result<S::Ok, S::Error> {
    let options = SessionOptions { program: Default::default(), mcp: None, ..options.clone() };
    let all = serde_json::to_value(options).map_err(serde::ser::Error::custom)?;
    serializer.collect_map(all.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()))
}

/// The agent whose session it is.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AgentRef {
    pub id: String,
    /// How many agents with this id were deleted before it. A later one has no claim to its sessions.
    pub generation: u32,
}

/// A subagent of the built-in engine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Subagent {
    pub id: String,
    pub label: String,
    /// The subagent that started it, if the session's own model did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// The call that started it.
    pub call_id: String,
    pub model: String,
    pub effort: Option<String>,
    pub prompt: String,
    /// Milliseconds since 1970.
    pub started_at: u64,
}

/// A message to the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Names the message, and the turn that it starts.
    pub execution_id: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dedupe_key: Option<String>,
    pub origin: Origin,
    /// The pinned comments that it took. Their words are in `text`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<String>,
}

/// A person's remark on a version of an artifact.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedComment {
    pub id: String,
    pub version: String,
    pub text: String,
    pub anchor: Option<Anchor>,
    /// The file and the anchor in words, for the model.
    pub place: String,
    /// Milliseconds since 1970.
    pub created_at: u64,
}

/// Who wrote a message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Origin {
    /// A person typed it.
    Person,
    /// It reports the outcome of a deferred action.
    Action { action: String },
    /// An agent, a timer, a schedule or a deadline sent it. Its first line says which.
    Message {
        /// `agent:`, `timer:`, `schedule:` or `question:`, and an id.
        from: String,
        chain: Chain,
    },
}

/// Messages that led to each other with no person among them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    /// Names what began it.
    pub root: String,
    /// How many of them went from agent to agent.
    pub hops: u32,
}

impl Input {
    /// A message with nothing but its text.
    pub fn new(execution_id: String, text: String, origin: Origin) -> Self {
        Self { execution_id, text, images: Vec::new(), dedupe_key: None, origin, comments: Vec::new() }
    }

    /// A message that a person typed into another program.
    pub fn imported(text: String) -> Self {
        Self::new("imported".to_owned(), text, Origin::Person)
    }
}

/// An image that is kept with the session.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Where it came from.
    pub path: String,
    /// The copy's name among the session's artifacts.
    pub artifact: String,
    pub mime: String,
}

/// A turn, with what its row in the usage ledger needs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub execution_id: String,
    /// The key of its row in the usage ledger.
    pub turn_id: String,
    /// Milliseconds since 1970.
    pub started_at: u64,
    pub model: String,
    #[serde(flatten)]
    pub channel: Channel,
}

/// One message of the model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    /// It stopped before its end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_off: bool,
    /// The engine's own form of it, with signatures and tool calls, where the text alone is not enough.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blocks: Option<Value>,
    /// The engine's id for it, if a conversation can be resumed from there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uuid: Option<String>,
}

/// What one request to the model used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub provider: String,
    pub model: String,
    pub usage: Tokens,
    /// At the prices known at the time; `None` if there were none.
    pub cost_usd: Option<f64>,
    /// What the request was for, where the engine says.
    #[serde(flatten)]
    pub step: Option<Step>,
}

/// One request of the built-in engine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// `reply` in the direct loop; a [`Record::Route`]'s stage, `arguments` or `answer` in the routed one.
    pub stage: String,
    /// How long it took.
    pub seconds: f64,
}

/// A shortening of the model's context.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    /// Whose context it is.
    pub audience: String,
    /// The `seq` of the last record that the checkpoint covers.
    pub through: u64,
    /// The checkpoint's file in the session's folder: a cache, which the journal can replace.
    pub checkpoint: String,
    pub method: String,
    /// What it did, for people.
    pub summary: String,
}

/// A tool call that has begun.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub call_id: String,
    pub tool: String,
    /// What it acts on, for people: a path or a command.
    pub target: String,
    /// If so, a crash before its end leaves it uncertain.
    pub side_effects: bool,
}

/// What a tool call gave.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub tool: String,
    /// What the call acted on. The session fills it in from the call's start.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub target: String,
    pub status: ToolStatus,
    /// What clients show: a JSON object as text.
    pub text: String,
    /// What the model reads, where that differs from `text`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_model: Option<String>,
    /// A command's exit code; -1 while it is unfinished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// The name of the artifact that holds the whole output, if `text` is cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_output: Option<String>,
    /// The same for a command's stderr, if `full_output` is taken by its stdout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_stderr: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl ToolResult {
    /// A call that failed for this reason.
    pub fn failure(call_id: &str, tool: &str, reason: &str) -> Self {
        Self {
            call_id: call_id.to_owned(),
            tool: tool.to_owned(),
            status: ToolStatus::Error,
            text: serde_json::json!({ "error": reason }).to_string(),
            ..Self::default()
        }
    }
}

/// How a tool call ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    /// It reported no error.
    #[default]
    Ok,
    /// It failed, was refused or was interrupted.
    Error,
    /// It returned while its command still runs. If it is a turn's last call, a crash leaves it uncertain.
    Running,
}
