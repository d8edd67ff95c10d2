//! What a session lends its engine.

use std::collections::BTreeMap;

use jucode_gateway::LatestTurn;
use jucode_protocol::{
    AlwaysScope, ApprovalMode, ApprovalRequest, Error, Event, Hunk, Language, Outcome, PlanStep, Result, SessionId,
    SessionOptions,
};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::{CellCall, Folder, Input, Ran, Record, Subagent, ToolCall, ToolResult, Usage};

/// Reports that may wait for the session. When they are that many, the engine waits.
const WAITING_REPORTS: usize = 256;

/// What a tool call can do, which decides whether it needs approval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Effect {
    /// It changes nothing.
    #[default]
    Read,
    /// It acts only inside the daemon, as a lent tool does.
    Internal,
    /// It writes a file in the workspace.
    Edit,
    /// It can do what the sandbox lets it.
    Sandboxed,
    /// A command that a rule lets leave the sandbox.
    AllowedByRule,
    /// A command outside any sandbox, which the safety model has not seen.
    Escalated,
    /// It acts outside the sandbox, and no model may vouch for it.
    Unsandboxed,
    /// A command of which a rule says `ask`. Neither a mode nor a grant answers for the person.
    AlwaysAsks,
    /// An MCP tool, and whether its server gives it `readOnlyHint`.
    Mcp { read_only: bool },
}

/// A tool call that the model has asked for.
#[derive(Debug, Clone, Default)]
pub struct Call {
    /// Unique in the session.
    pub id: String,
    /// The tool.
    pub name: String,
    /// JSON text.
    pub arguments: String,
    /// What it acts on, for people: a path or a command.
    pub summary: String,
    /// What it can do.
    pub effect: Effect,
    /// It is a command that is known to change nothing, which plan mode lets run.
    pub only_looks: bool,
    /// What an edit would change, as a unified diff.
    pub diff: Option<String>,
    /// The parts of an edit that can be allowed one by one.
    pub hunks: Vec<Hunk>,
    /// The subagent that asks. The session fills it in.
    pub subagent: Option<String>,
}

/// Whether a call may run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    /// Run it.
    Allow,
    /// Run it, though only a command rule says so.
    AllowByRule,
    /// Make only the hunks with these ids.
    AllowHunks(Vec<String>),
    /// Run it, in a sandbox where nothing is writable.
    AllowReadOnly,
    /// Plan mode forbids it.
    Refuse,
    /// A start gate forbids it.
    Held,
    /// A person said no.
    Deny,
    /// Run it if the safety model clearly says yes. Otherwise ask again, as [`Effect::Unsandboxed`].
    Review,
    /// Nobody is there to ask, so it became this deferred action. The turn goes on.
    Deferred { action: String },
    /// Nobody is there to ask, and no action could be recorded. The reason is worded for the model.
    NotDeferred { why: String },
    /// The turn is being interrupted.
    Expired,
}

impl Verdict {
    /// What the model is told of [`Verdict::Held`].
    pub const WHY_HELD: &str = "Refused: the session is read-only until the user has confirmed the start gate. No file \
        can change, and no command runs outside the sandbox. Say what you would do instead.";
}

/// A card of an engine with its own approvals. It waits for a person, also while nobody watches.
#[derive(Debug, Clone, PartialEq)]
pub struct Ask {
    /// What clients show.
    pub card: ApprovalRequest,
    /// Full access never answers it: it is a question, an elicitation or a plan.
    pub for_person: bool,
}

/// The answer to an [`Ask`].
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// `always` is one of the card's scopes. `answers` has one for each of its questions, under the question's text.
    Allow { always: Option<AlwaysScope>, answers: BTreeMap<String, String> },
    /// A person said no, and the turn goes on.
    Deny,
    /// The turn is being interrupted.
    Expired,
}

/// What an engine tells its session.
#[derive(Debug)]
pub enum Report {
    /// See [`Host::emit`].
    Event(Event),
    /// See [`Host::text`].
    Text(String),
    /// See [`Host::reasoning`].
    Reasoning(String),
    /// See [`Host::reply`]. `uuid` is the engine's id for the message, if it can resume from there.
    Reply { blocks: Option<Value>, cut_off: bool, uuid: Option<String> },
    /// See [`Host::usage`].
    Usage(Usage),
    /// See [`Host::context`].
    Context { tokens: u64, tokenizer: &'static str },
    /// See [`Host::permit`].
    Permit(Call, oneshot::Sender<Verdict>),
    /// Opens a card, whose `call_id` no earlier one had.
    Ask(Box<Ask>, oneshot::Sender<Answer>),
    /// The engine no longer waits for the card with this `call_id`.
    Withdraw(String),
    /// See [`Host::tool_started`].
    ToolStarted(ToolCall, Option<oneshot::Sender<Result<()>>>),
    /// See [`Host::tool_finished`].
    ToolFinished(ToolResult),
    /// See [`Host::cell_effect`].
    CellEffect(Language, oneshot::Sender<Result<Effect>>),
    /// See [`Host::run_cell`].
    Cell(Box<CellCall>, oneshot::Sender<Result<Ran>>),
    /// Interrupts or withdraws the cell with this id.
    InterruptCell(String),
    /// See [`Host::take_steered`].
    TakeSteered(oneshot::Sender<Result<Vec<Input>>>),
    /// The model has read the steered message with this execution id.
    SteerRead(String),
    /// A slash command is to be queued as a message.
    Message(String),
    /// These options are now in force, and are kept for the next start.
    Options(Box<SessionOptions>),
    /// The engine goes on under this id of its own.
    EngineSession(SessionId),
    /// The name that the engine has for the conversation.
    Title(String),
    /// Asks whether nothing waits for the engine, so that its process may stop.
    MayRest(oneshot::Sender<bool>),
    /// See [`Host::keep`].
    Keep(Option<Box<Record>>, oneshot::Sender<Result<()>>),
    /// See [`Host::mode`].
    Mode(oneshot::Sender<ApprovalMode>),
    /// See [`Host::steps`].
    Steps(Vec<PlanStep>),
    /// See [`Host::propose_plan`].
    ProposePlan { title: String, markdown: String, kept: oneshot::Sender<Result<()>> },
    /// See [`Host::start_subagent`].
    SubagentStarted(Box<Subagent>),
    /// A report of the subagent with this id.
    OfSubagent(String, Box<Report>),
    /// See [`Host::failure`].
    Failure(Error),
    /// The engine began a turn by itself. If a message's turn is running, that one shows what it says.
    OwnTurnStarted,
    /// Ends such a turn, and never a message's.
    OwnTurnEnded(Result<Outcome>),
    /// See [`Host::end_turn`].
    TurnEnded(Result<Outcome>),
}

/// An engine's handle on its session. Reports take effect in the order in which they are made.
#[derive(Debug, Clone)]
pub struct Host {
    reports: mpsc::Sender<Report>,
    folder: Folder,
    latest_turn: LatestTurn,
    /// Whose reports these are, if not those of the session's own conversation.
    subagent: Option<String>,
}

impl Host {
    /// A handle, and the session's end of it.
    pub fn new(folder: Folder) -> (Self, mpsc::Receiver<Report>) {
        let (reports, receiver) = mpsc::channel(WAITING_REPORTS);
        (Self { reports, folder, latest_turn: LatestTurn::default(), subagent: None }, receiver)
    }

    /// The session's folder.
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// The ledger's name for the turn that requests to a model belong to.
    pub fn latest_turn(&self) -> &LatestTurn {
        &self.latest_turn
    }

    /// Passes on an event that no other method makes, such as `connecting`, `retrying`, `tool_update` or `info`.
    ///
    /// `retrying` cuts off the reply that is being streamed.
    pub async fn emit(&self, event: Event) {
        self.report(Report::Event(event)).await;
    }

    /// More of the reply. The session announces its start, and keeps it even if the turn never ends.
    pub async fn text(&self, delta: String) {
        self.report(Report::Text(delta)).await;
    }

    /// More of the reasoning.
    pub async fn reasoning(&self, delta: String) {
        self.report(Report::Reasoning(delta)).await;
    }

    /// Ends the model's message, whose text is what was streamed. `cut_off` says that the model ran out of room.
    pub async fn reply(&self, blocks: Option<Value>, cut_off: bool) {
        self.report(Report::Reply { blocks, cut_off, uuid: None }).await;
    }

    /// Counts one request to the model.
    pub async fn usage(&self, usage: Usage) {
        self.report(Report::Usage(usage)).await;
    }

    /// Says how full the model's context is, and who counted.
    pub async fn context(&self, tokens: u64, tokenizer: &'static str) {
        self.report(Report::Context { tokens, tokenizer }).await;
    }

    /// Asks whether a call may run, which may wait for a person.
    pub async fn permit(&self, call: &Call) -> Verdict {
        self.ask(|answer| Report::Permit(call.clone(), answer)).await.unwrap_or(Verdict::Expired)
    }

    /// Announces a call. One with side effects is on disk when this returns, and must not run if this fails.
    ///
    /// The session fails a turn's calls that are still unfinished when the turn ends.
    pub async fn tool_started(&self, call: &Call) -> Result<()> {
        self.start_tool(call, !matches!(call.effect, Effect::Read | Effect::Mcp { read_only: true })).await
    }

    /// Ends a call that was announced. An action's call must be ended even if announcing it failed.
    pub async fn tool_finished(&self, result: ToolResult) {
        self.report(Report::ToolFinished(result)).await;
    }

    /// Shows a call that did not run, such as an invalid, denied or deferred one, with what the model is told.
    pub async fn tool_skipped(&self, call: &Call, result: ToolResult) {
        // Without side effects nothing depends on the disk.
        let _ = self.start_tool(call, false).await;
        self.tool_finished(result).await;
    }

    /// Takes the messages that were steered into the turn. They are in the journal when this returns.
    pub async fn take_steered(&self) -> Result<Vec<Input>> {
        self.ask(Report::TakeSteered).await?
    }

    /// Adds a record of the engine's own to the journal.
    pub async fn keep(&self, record: Record) -> Result<()> {
        self.ask(|kept| Report::Keep(Some(Box::new(record)), kept)).await?
    }

    /// Returns once the journal's file holds all that was reported.
    pub async fn flush(&self) -> Result<()> {
        self.ask(|kept| Report::Keep(None, kept)).await?
    }

    /// Says that these options are now in force, so that they are kept for the next start.
    pub async fn keep_options(&self, change: SessionOptions) {
        self.report(Report::Options(Box::new(change))).await;
    }

    /// Queues the message that a slash command stands for.
    pub async fn queue_message(&self, text: String) {
        self.report(Report::Message(text)).await;
    }

    /// The approval mode in force.
    pub async fn mode(&self) -> ApprovalMode {
        self.ask(Report::Mode).await.unwrap_or_default()
    }

    /// Shows and keeps the model's list of steps.
    pub async fn steps(&self, plan: Vec<PlanStep>) {
        self.report(Report::Steps(plan)).await;
    }

    /// Puts a plan before the user, under the id of the latest `plan_draft`. It is on disk when this returns.
    pub async fn propose_plan(&self, title: String, markdown: String) -> Result<()> {
        self.ask(|kept| Report::ProposePlan { title, markdown, kept }).await?
    }

    /// Announces a subagent, and gives the handle for its own conversation, whose [`Host::end_turn`] ends only its run.
    pub async fn start_subagent(&self, subagent: Subagent) -> Self {
        let host = Self { subagent: Some(subagent.id.clone()), ..self.clone() };
        let _ = self.reports.send(Report::SubagentStarted(Box::new(subagent))).await;
        host
    }

    /// Tells the user of a failure that ends no turn, such as an unknown command.
    pub async fn failure(&self, error: Error) {
        self.report(Report::Failure(error)).await;
    }

    /// Ends the turn. An error fails it, and is shown to the user.
    pub async fn end_turn(&self, outcome: Result<Outcome>) {
        self.report(Report::TurnEnded(outcome)).await;
    }

    async fn start_tool(&self, call: &Call, side_effects: bool) -> Result<()> {
        let call =
            ToolCall { call_id: call.id.clone(), tool: call.name.clone(), target: call.summary.clone(), side_effects };
        self.ask(|answer| Report::ToolStarted(call, Some(answer))).await?
    }

    pub(crate) async fn report(&self, report: Report) {
        let report = match &self.subagent {
            Some(id) => Report::OfSubagent(id.clone(), Box::new(report)),
            None => report,
        };
        // A session that no longer listens has closed the commands too, which ends the engine.
        let _ = self.reports.send(report).await;
    }

    pub(crate) async fn ask<T>(&self, report: impl FnOnce(oneshot::Sender<T>) -> Report) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        self.report(report(answer)).await;
        answered.await.map_err(|_| Error::unavailable("the session has closed"))
    }
}
