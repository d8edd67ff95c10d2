//! What a session tells its clients.

use std::ops::AddAssign;

use macro_rules_attribute::apply;

use crate::*;

/// A session's event. On the wire it also has `session` and, unless it is part of a snapshot, `seq`.
#[apply(wire!)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// The engine has started.
    Startup(Startup),
    /// The model in use.
    ModelStatus(ModelStatus),
    /// The slash commands on offer.
    CommandList { commands: Vec<CommandInfo> },
    /// The approval mode in force.
    ApprovalMode { mode: ApprovalMode },
    /// A mode that takes effect when the turn ends; `null` once it has, or has failed to.
    ApprovalModePending { mode: Option<ApprovalMode> },
    /// The models that `/model` can pick.
    ModelView { models: Vec<ModelChoice>, active_effort: String },
    /// The conversations that `/resume` can take up, outside the daemon. `detail` says how long ago each was used.
    ResumeView { items: Vec<ResumeItem> },
    /// The messages of every branch, each after its parent, for `/checkout`.
    TreeView { nodes: Vec<TreeNode> },
    /// The requests of this branch, oldest first, for `/rewind`.
    CheckpointView { items: Vec<Checkpoint> },
    /// Text for the input box: the request that `/rewind` took back.
    FillInput { content: String },
    /// The engine turned to another model by itself.
    ModelFallback { from: String, to: String, reason: String },
    /// The MCP servers and their tools.
    McpServers { servers: Vec<McpServer> },
    /// The project brings skills or commands, and `/trust` has not been answered for it. It is in the snapshot too.
    TrustPrompt { cwd: String, repo_root: Option<String> },
    /// The project is now trusted, or not. It clears `trust_prompt`.
    TrustDecided { trusted: bool },
    /// The conversation has moved into a terminal, which `client` holds, or back. The last one is in the snapshot too.
    Surface {
        surface: Surface,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        term: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        client: Option<u64>,
    },
    /// Whether any client watches. The last frame of a snapshot.
    Attended { attended: bool },
    /// The conversation so far. In mid-turn it ends with the reply so far. A live one replaces what a client shows.
    Transcript { items: Vec<Item>, before: Option<String> },
    /// A turn begins.
    TurnStarted { execution_id: String },
    /// A turn is over, and its reply, outcome and usage are on disk.
    TurnEnded { execution_id: String, outcome: Outcome },
    /// The model reads a message.
    UserMessage {
        content: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<String>,
        execution_id: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        dedupe_key: Option<String>,
    },
    /// The texts that wait in the queue, each cut at 16 KiB.
    PendingMessages { messages: Vec<String>, execution_ids: Vec<String> },
    /// A queued message was withdrawn.
    Unqueued { content: String, images: Vec<String> },
    /// A request to the model is on its way.
    Connecting,
    /// A failed request is made again. A reply that it had begun stays, cut off.
    Retrying { attempt: u32 },
    /// The model's reasoning begins.
    ThinkingStart,
    /// More of the reasoning.
    ReasoningDelta { delta: String },
    /// A reply begins.
    AssistantStart,
    /// More of the reply.
    AssistantDelta { delta: String },
    /// The engine's id for the reply that just ended, which `resume_at` takes.
    AssistantUuid { uuid: String },
    /// The agent's plan.
    Plan { plan: Vec<PlanStep> },
    /// More of a plan that is being written. `proposed_plan` replaces it; the turn's end or another `id` drops it.
    PlanDraft { id: String, title: String, append: String },
    /// A plan waits for `approve_plan`, or has a new status. One that waits is in the snapshot too.
    ProposedPlan(ProposedPlan),
    /// The engine begins to shorten its context.
    CompactionStart,
    /// The engine has shortened its context.
    CompactionEnd,
    /// The engine could not shorten its context.
    CompactionFailed { error: String },
    /// A tool call begins.
    ToolStart {
        call_id: String,
        name: String,
        summary: String,
        /// The subagent that made the call, whose calls are not in the transcript.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        subagent: Option<String>,
    },
    /// A running tool's latest output, which replaces the one before.
    ToolUpdate { call_id: String, name: String, output: String },
    /// A tool call is over.
    ToolOutput {
        call_id: String,
        name: String,
        output: String,
        is_error: bool,
        /// Set if the output was cut: `output_read` gives the whole.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        output_id: Option<String>,
    },
    /// A tool was running when the daemon died, and its outcome is unknown.
    ToolUncertain { call_id: String, name: String, summary: String },
    /// A tool call waits for `approve`.
    ApprovalRequest(ApprovalRequest),
    /// An approval is no longer open.
    ApprovalResolved { call_id: String, outcome: Resolution },
    /// A tool call was put off until a person decides.
    ActionDeferred(Action),
    /// A deferred action was declined, or was allowed and has run.
    ActionDecided { id: String, decision: Decision, output: String, is_error: bool },
    /// A cell waits for its turn.
    CellQueued(Cell),
    /// A cell begins to run.
    CellStarted { cell: String, execution_id: String },
    /// One more output of a cell. A stream's text goes on from the last output, if that is of the same stream.
    CellOutput { cell: String, output: CellOutput },
    /// A cell has cleared or redrawn its outputs. These replace them all.
    CellOutputs { cell: String, outputs: Vec<CellOutput> },
    /// A cell is over, and its outputs and artifacts are on disk.
    CellFinished {
        cell: String,
        status: CellStatus,
        execution_count: Option<u64>,
        duration_ms: Option<u64>,
        artifacts: Vec<String>,
    },
    /// A kernel's state has changed.
    KernelStatus(KernelStatus),
    /// A recovery is over.
    NotebookRecovered(Recovery),
    /// A cell wrote a file. A version that was there before has gained the cell in `also_by`.
    ArtifactSaved(ArtifactVersion),
    /// A comment was pinned, or has a new state.
    Comment(Comment),
    /// A comment was removed.
    CommentRemoved { comment: String },
    /// A turn hands over files. They are checked, and the delivery is on disk.
    Delivered(Delivery),
    /// The background tasks that are running, which replace those before.
    BackgroundTasks { tasks: Vec<BackgroundTask> },
    /// News of a background task.
    TaskProgress { task_id: String, message: String },
    /// A background task has ended.
    TaskDone { task_id: String, kind: String, status: String, summary: String },
    /// The last 8 KiB of a background task's output.
    TaskOutput {
        task_id: String,
        output: String,
        truncated: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    /// A subagent has started or ended. `path` is its id.
    SubagentLifecycle {
        path: String,
        status: String,
        message: String,
        label: String,
        model: Option<String>,
        tool_use_id: Option<String>,
    },
    /// Every workflow and subagent of the conversation.
    AgentRuns { workflows: Vec<Workflow>, agents: Vec<AgentRun> },
    /// The newest 600 items of a subagent's own conversation.
    SubagentTranscript {
        agent_id: String,
        items: Vec<SubagentItem>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    /// The answer to `/btw`, which is no part of the conversation.
    SideAnswer {
        question: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        answer: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    /// What the user is likely to send next.
    PromptSuggestion { text: String },
    /// The engine's own permission rules, and the directories in which it may work.
    PermissionRules { rules: Vec<PermissionRule>, directories: Vec<String> },
    /// Where to sign in to an MCP server.
    McpLogin { name: String, url: String },
    /// The tokens of one model request.
    Usage {
        #[serde(flatten)]
        tokens: Tokens,
        /// The turn's key in the usage ledger.
        billing_turn: String,
        billing_gateway: bool,
    },
    /// How full the model's context is, and the session's cost so far in USD (0 when unpriced).
    ContextUsage { tokens: u64, tokenizer: String, cost: f64 },
    /// `ready`, `streaming`, `queued: N`, `steering`, `interrupted` or `approval mode: …`.
    Status { message: String },
    /// A notice for the user.
    Info { message: String },
    /// Something failed in the session.
    Error { message: String, code: ErrorCode, request_id: String },
}

impl Event {
    /// A notice for the user.
    pub fn info(message: impl Into<String>) -> Self {
        Self::Info { message: message.into() }
    }

    /// A `status` event.
    pub fn status(message: impl Into<String>) -> Self {
        Self::Status { message: message.into() }
    }
}

/// Where and on what a session runs.
#[apply(wire!)]
pub struct Startup {
    pub version: String,
    pub session_id: SessionId,
    pub profile_dir: String,
    pub config_path: String,
    pub cwd: String,
    pub model: String,
    pub context_window: u64,
}

/// A model and its limits, in tokens.
#[apply(wire!)]
#[derive(Default)]
pub struct ModelStatus {
    pub provider: String,
    pub model: String,
    pub reasoning_effort: String,
    pub context_window: u64,
    pub context_limit: u64,
    pub max_output_tokens: u64,
    pub reasoning_efforts: Vec<String>,
    pub state: String,
    #[serde(flatten)]
    pub switches: ModelSwitches,
}

/// A slash command.
#[apply(wire!)]
pub struct CommandInfo {
    pub command: String,
    pub marker: Option<String>,
    pub args: String,
    pub description: String,
}

/// A conversation that `/resume` can take up.
#[apply(wire!)]
pub struct ResumeItem {
    pub id: SessionId,
    pub label: String,
    pub detail: String,
    pub active: bool,
}

/// An MCP server.
#[apply(wire!)]
pub struct McpServer {
    pub name: String,
    pub transport: String,
    /// `connecting`, `connected`, `failed` or `disabled`.
    pub state: String,
    pub tools: Vec<McpTool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A tool of an MCP server.
#[apply(wire!)]
pub struct McpTool {
    pub name: String,
    pub description: String,
}

/// Token counts. Cached and cache-write tokens are part of the input; reasoning tokens are part of the output.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(default)]
pub struct Tokens {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    pub reasoning_tokens: u64,
}

impl Tokens {
    /// What these have beyond a part of them.
    pub fn saturating_sub(self, part: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_sub(part.input_tokens),
            cached_input_tokens: self.cached_input_tokens.saturating_sub(part.cached_input_tokens),
            cache_write_tokens: self.cache_write_tokens.saturating_sub(part.cache_write_tokens),
            output_tokens: self.output_tokens.saturating_sub(part.output_tokens),
            reasoning_tokens: self.reasoning_tokens.saturating_sub(part.reasoning_tokens),
        }
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_input_tokens = self.cached_input_tokens.saturating_add(more.cached_input_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.reasoning_tokens = self.reasoning_tokens.saturating_add(more.reasoning_tokens);
    }
}
