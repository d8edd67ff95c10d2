//! What an engine that is another program implements.

use std::{fmt, path::PathBuf};

use jucode_config::Home;
use jucode_protocol::{ApprovalMode, EngineInfo, Error, Event, Outcome, Result, SessionId, SessionOptions};
use serde_json::Value;

use super::{Act, Executable, Judgement, Terms};
use crate::{Abilities, Answer, Archive, Ask, Channel, EngineOp, Handover, Setup, ToolResult, Usage};

/// A kind of program. Its methods may block.
pub trait Program: Send + Sync + 'static {
    /// The value of `engine` on the wire.
    fn name(&self) -> &'static str;

    /// What sets it apart.
    fn abilities(&self) -> Abilities;

    /// Whether it can run here: see [`Executable::describe`].
    fn describe(&self, home: &Home) -> EngineInfo;

    /// The conversations that it keeps by itself, if it does.
    fn archive(&self) -> Option<&dyn Archive> {
        None
    }

    /// How to start one process, and the translator for it. `setup` holds the options and the id in force now.
    fn launch(&self, setup: &Setup, terms: &Terms) -> Result<(Invocation, Box<dyn Translator>)>;

    /// Whether only a new process can put another brief in the place of the old.
    fn fixes_brief(&self) -> bool {
        false
    }

    /// Whether it can be lent tools only by an MCP server with an address.
    fn borrows_over_http(&self) -> bool {
        false
    }

    /// Whether one request may bear the cost of others, so that a list of prices can't fill in for one that has none.
    fn prices_whole_turns(&self) -> bool {
        false
    }

    /// How to start its terminal interface, and [`TuiCommand::conversation`](crate::TuiCommand::conversation).
    fn tui(&self, _handover: &Handover) -> Result<(Invocation, Option<SessionId>)> {
        Err(Error::bad_request("this engine has no terminal interface"))
    }
}

/// A command line. It runs in the session's directory, with the daemon's environment and the session's `env`.
#[derive(Debug, Clone, PartialEq)]
pub struct Invocation {
    /// What to run.
    pub executable: Executable,
    /// Its arguments.
    pub args: Vec<String>,
    /// More variables, which the session's own override.
    pub env: Vec<(String, String)>,
}

/// Speaks to one process. Its state follows from what it was given, and it does no I/O.
pub trait Translator: Send {
    /// The process has started. [`Output::Ready`] or [`Output::Refused`] must follow, now or after some lines.
    fn start(&mut self, out: &mut Vec<Output>);

    /// The process wrote a line: valid Unicode and not blank, but perhaps not JSON. No line may end the session.
    fn line(&mut self, line: &str, out: &mut Vec<Output>);

    /// The session wants something. None comes before [`Output::Ready`].
    fn order(&mut self, order: Order, out: &mut Vec<Output>);

    /// Whether another process could take up the conversation and lose nothing.
    ///
    /// The driver itself knows of turns, cards and the tasks of the last `background_tasks`. This is about the rest:
    /// requests that are unanswered, subagents, a program that can't resume.
    fn can_rest(&self) -> bool;
}

/// What a session wants of a process.
#[derive(Debug, Clone, PartialEq)]
pub enum Order {
    /// Run a turn, and end it with one [`Output::TurnEnded`]. It may cross a turn that the process began by itself.
    Turn(Prompt),
    /// Add this to the running turn. If that ends before [`Output::SteerRead`], the same prompt is the next turn, and
    /// the session starts that turn before it takes any later output.
    Steer(Prompt),
    /// End the running turn. If it is not over within five seconds, the driver ends the process.
    Interrupt,
    /// The answer to the card whose `call_id` the translator chose. There is none for a card that it withdrew.
    Answer { call_id: String, answer: Answer },
    /// Change the mode. Report it by [`Output::Options`] once it is in force, and emit `approval_mode_pending` if that
    /// must wait for the turn's end. While full access is in force or pending, the session answers cards by itself.
    SetMode(ApprovalMode),
    /// A slash command, with its slash. Those of the built-in engine alone have already been refused.
    Slash(String),
    /// A client has named the session.
    Rename(String),
    /// An op that the program lists among its abilities.
    Op(EngineOp),
    /// The brief for the turn that follows. It may be the same as before.
    Brief(String),
    /// Answers [`Output::Call`]. An error is worded for the model.
    Called { token: Value, result: super::LentResult },
    /// Answers [`Output::Judge`].
    Judged { token: Value, judgement: Judgement },
    /// See [`Output::Remind`].
    Reminder,
}

/// A message to the model.
#[derive(Debug, Clone, PartialEq)]
pub struct Prompt {
    /// Names the message.
    pub execution_id: String,
    /// What it says; empty if it is only images.
    pub text: String,
    /// What is attached.
    pub images: Vec<PromptImage>,
}

/// An attached image.
#[derive(Debug, Clone, PartialEq)]
pub struct PromptImage {
    /// The session's copy.
    pub path: PathBuf,
    /// Its media type.
    pub mime: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// A process can take orders.
#[derive(Debug, Clone, PartialEq)]
pub struct Ready {
    /// Its id for the conversation. A new session takes it if it is free; otherwise it is only recorded.
    pub engine_session: SessionId,
    /// The mode in force.
    pub mode: ApprovalMode,
    /// Who bills its requests.
    pub channel: Channel,
}

/// What follows from a line or an order.
pub enum Output {
    /// Write this line to the process.
    Line(String),
    /// The handshake is over. Emit `model_status`, `command_list` and `mcp_servers` before it; the driver adds `startup`.
    Ready(Ready),
    /// The handshake failed, for a reason that says what to do.
    Refused(Error),
    /// An event that no other output makes, a subagent's `tool_start` and `tool_output` among them.
    /// `retrying` cuts off the reply that is being streamed.
    Event(Event),
    /// More of the reply.
    Text(String),
    /// More of the reasoning.
    Reasoning(String),
    /// Ends the model's message, whose text is what was streamed. One that the turn's end finds open is cut off.
    Reply { uuid: Option<String> },
    /// Ends the model's message as cut off, though the turn goes on.
    ReplyCutOff,
    /// One request to the model. It must come before the end of its turn.
    Usage(Usage),
    /// How many tokens the model's context holds.
    Context(u64),
    /// A tool call begins. One that the turn's end finds unfinished is failed.
    ToolStarted { call_id: String, name: String, summary: String },
    /// A tool call ends. The driver cuts a long `text` and keeps the whole. One that is not running is ignored.
    ToolFinished(ToolResult),
    /// Runs a lent tool. The token comes back with the result.
    Call { token: Value, tool: String, arguments: Value },
    /// Asks what the agent's limits say of a call. The token comes back with the answer.
    Judge { token: Value, act: Act },
    /// Opens a card. Its `call_id` need be unique only in this process.
    Ask(Box<Ask>),
    /// The process no longer waits for the card with this `call_id`. Cards outlast their turn unless withdrawn.
    Withdraw(String),
    /// The model has read the steered prompt with this execution id.
    SteerRead(String),
    /// Queue this slash command as a message. It comes back as an [`Order::Turn`].
    Message(String),
    /// These options are now in force, and are kept for the next process. A mode is announced to clients.
    Options(Box<SessionOptions>),
    /// Once no turn runs, replace the process by one with these options changed. If that one does not start, the user
    /// is told why and the options stay as they were. Either way `approval_mode_pending` is cleared.
    Restart(Box<SessionOptions>),
    /// The process goes on under this id.
    EngineSession(SessionId),
    /// What a later process needs to find the conversation, where that may be any text. It is on disk, as
    /// [`Folder::bookmark`](crate::Folder::bookmark), before the process gets another line.
    Bookmark(String),
    /// The name that the process has for the conversation.
    Title(String),
    /// Tells the user of a failure that ends no turn.
    Failure(Error),
    /// The process began a turn by itself. Say it before any text that belongs to no ordered turn.
    OwnTurnStarted,
    /// Ends such a turn, and never an ordered one.
    OwnTurnEnded(Result<Outcome>),
    /// Ends the ordered turn. An error fails it, and is shown to the user.
    TurnEnded(Result<Outcome>),
    /// Send an [`Order::Reminder`] in a moment, to ask again about what the process does not announce.
    Remind,
    /// Run this, which may read files, off the runtime's threads, and emit its event.
    Read(Box<dyn FnOnce() -> Event + Send + Sync>),
}

/// Names the variant alone, so that no conversation reaches a log.
impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        std::mem::discriminant(self).fmt(f)
    }
}
