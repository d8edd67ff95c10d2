// Generated from the op table by scripts/generate. Do not edit.

export type AckInterrupted = { session: SessionId, };

/**
 * A tool call that waits for a person's decision.
 */
export type Action = { id: string, session_id: SessionId, cwd: string, call_id: string, name: string,
/**
 * The call's arguments, as JSON text.
 */
arguments: string, summary: string, subagent_id: string | null,
/**
 * The same for calls with the same tool, arguments and directory.
 */
digest: string, created_at: number, };

/**
 * The open actions, oldest first, and those closed in the last 7 days, newest first.
 */
export type Actions = { actions: Array<Action>, closed: Array<ClosedAction>, };

export type ActionsList = object;

/**
 * What became of a message.
 */
export type Admission = { session: SessionId, state: AdmissionState, execution_id?: string | null, };

export type AdmissionGet = { session: SessionId, dedupe_key: string, };

/**
 * How far a message has come. One that was steered into a turn shares that turn's outcome.
 */
export type AdmissionState = "unknown" | "queued" | "running" | "withdrawn" | "completed" | "failed" | "interrupted" | "needs_input";

/**
 * A message is on disk. Sent if the op carried an `id` or a `dedupe_key`.
 */
export type Admitted = { session: SessionId, execution_id: string, duplicate: boolean, dedupe_key?: string | null, };

/**
 * An agent's settings.
 */
export type Agent = { id: string, name: string, cwd: string,
/**
 * Whether it takes messages and runs its scheduled tasks. False while it has a `problem`.
 */
enabled: boolean, approval_mode: ApprovalMode, icon?: Icon | null,
/**
 * `#rrggbb`.
 */
color?: string | null,
/**
 * Seeds the avatar that is drawn when there is no icon. Without one, the id does.
 */
avatar_seed?: string | null,
/**
 * A project's id.
 */
project: string | null,
/**
 * The engine of its new sessions.
 */
engine: string,
/**
 * `null` is the engine's default.
 */
model: string | null,
/**
 * Input and output tokens in a local day, after which only the user's messages run.
 */
daily_token_budget: number | null,
/**
 * The same for the estimated cost.
 */
daily_cost_budget_usd: number | null,
/**
 * How many agents' messages may follow each other with no person among them.
 */
max_hops: number,
/**
 * How many messages that are not the user's may wake it in an hour.
 */
max_wakeups_per_hour: number,
/**
 * Which of its files is broken, and how. It is disabled until the file is mended.
 */
problem?: string | null, sandbox: SandboxMode,
/**
 * Whether sandboxed commands may connect out.
 */
network: boolean, directories: Array<Directory>, command_rules: Array<CommandRule>, };

export type AgentCreate = {
/**
 * The new id: 1 to 40 small letters, digits and `-`.
 */
agent: string,
/**
 * An absolute path, or one that starts with `~`. Not needed with `project`.
 */
cwd?: string | null, name?: string | null,
/**
 * The whole of `role.md`.
 */
role?: string | null, enabled?: boolean | null, approval_mode?: ApprovalMode | null, sandbox?: SandboxMode | null, network?: boolean | null, directories?: Array<Directory> | null, command_rules?: Array<CommandRule> | null, icon?: Icon | null | null, color?: string | null | null, avatar_seed?: string | null,
/**
 * Also moves `cwd` to the project's main directory.
 */
project?: string | null | null,
/**
 * One whose row in `engines` has `agents`.
 */
engine?: string | null, model?: string | null | null, daily_token_budget?: number | null | null, daily_cost_budget_usd?: number | null | null, max_hops?: number | null, max_wakeups_per_hour?: number | null, };

export type AgentCreated = { agent: Agent, };

export type AgentDelete = { agent: string, };

export type AgentDeleted = { agent: string, };

/**
 * All about one agent.
 */
export type AgentDetail = { agent: Agent,
/**
 * The texts of `role.md`, `capabilities.md`, `policy.md` and `state.md`.
 */
brief: { [key in string]: string },
/**
 * Its notes, as `memory/<name>.md`.
 */
memory: Array<string>, sessions: Array<SessionRow>,
/**
 * What its finished turns have used since local midnight.
 */
spent_today: Spending, };

export type AgentFileSave = { agent: string,
/**
 * One of the brief's four files, or `memory/<name>.md`.
 */
file: string,
/**
 * Empty text removes a note.
 */
content: string,
/**
 * The text that was edited. If the file has changed since, the answer is a `conflict`.
 */
base?: string | null, };

export type AgentGet = { agent: string, };

export type AgentList = object;

export type AgentMemory = { agent: string, file: string, content: string, };

export type AgentMemoryRead = { agent: string,
/**
 * `<name>.md` or `memory/<name>.md`.
 */
file: string, };

/**
 * What an agent has asked without waiting. A text that it left out is empty.
 */
export type AgentQuestion = { id: string, agent: string, session: SessionId, title: string, body: string,
/**
 * What it assumes in the meantime.
 */
assumption: string,
/**
 * What it does if `due_at` passes.
 */
default: string, importance: Importance, due_at: number | null, asked_at: number, };

/**
 * Something for the user to read, from an agent or about one.
 */
export type AgentReport = { id: string, agent: string,
/**
 * `null` in a report of the daemon's that is about no one session.
 */
session: SessionId | null, title: string, body: string, at: number, read: boolean, };

/**
 * One agent in the list.
 */
export type AgentRow = {
/**
 * The first line of its role.
 */
summary: string,
/**
 * How many sessions it has.
 */
sessions: number, busy: boolean, running: Array<SessionId>,
/**
 * Which brake holds its messages back, if one does.
 */
held?: string | null, id: string, name: string, cwd: string,
/**
 * Whether it takes messages and runs its scheduled tasks. False while it has a `problem`.
 */
enabled: boolean, approval_mode: ApprovalMode, icon?: Icon | null,
/**
 * `#rrggbb`.
 */
color?: string | null,
/**
 * Seeds the avatar that is drawn when there is no icon. Without one, the id does.
 */
avatar_seed?: string | null,
/**
 * A project's id.
 */
project: string | null,
/**
 * The engine of its new sessions.
 */
engine: string,
/**
 * `null` is the engine's default.
 */
model: string | null,
/**
 * Input and output tokens in a local day, after which only the user's messages run.
 */
daily_token_budget: number | null,
/**
 * The same for the estimated cost.
 */
daily_cost_budget_usd: number | null,
/**
 * How many agents' messages may follow each other with no person among them.
 */
max_hops: number,
/**
 * How many messages that are not the user's may wake it in an hour.
 */
max_wakeups_per_hour: number,
/**
 * Which of its files is broken, and how. It is disabled until the file is mended.
 */
problem?: string | null, sandbox: SandboxMode,
/**
 * Whether sandboxed commands may connect out.
 */
network: boolean, directories: Array<Directory>, command_rules: Array<CommandRule>, };

/**
 * A subagent.
 */
export type AgentRun = { id: string, label: string, type: string | null,
/**
 * The call that started it.
 */
tool_use_id: string | null,
/**
 * `running`, `completed`, `failed` or `stopped`.
 */
status: string,
/**
 * The same as `status`; clients read one or the other.
 */
state: string, model: string | null, effort: string | null,
/**
 * Its latest tool call, while it runs.
 */
activity: string | null,
/**
 * In a workflow: the index of its phase.
 */
phase: number | null, prompt: string | null, result: string | null, error: string | null, started_at: number | null, duration_ms: number | null, tokens: number | null, tool_calls: number | null, };

export type AgentRuns = { session: SessionId, };

export type AgentUpdate = { agent: string, name?: string | null,
/**
 * The whole of `role.md`.
 */
role?: string | null, enabled?: boolean | null, approval_mode?: ApprovalMode | null, sandbox?: SandboxMode | null, network?: boolean | null, directories?: Array<Directory> | null, command_rules?: Array<CommandRule> | null, icon?: Icon | null | null, color?: string | null | null, avatar_seed?: string | null,
/**
 * Also moves `cwd` to the project's main directory.
 */
project?: string | null | null,
/**
 * One whose row in `engines` has `agents`.
 */
engine?: string | null, model?: string | null | null, daily_token_budget?: number | null | null, daily_cost_budget_usd?: number | null | null, max_hops?: number | null, max_wakeups_per_hour?: number | null, };

export type AgentUpdated = { agent: Agent, };

/**
 * Every agent, by id. Also sent on connect, and broadcast when one changes, starts work or stops.
 */
export type Agents = { agents: Array<AgentRow>, };

/**
 * How far an `always` reaches.
 */
export type AlwaysScope = "session" | "project" | "user" | "rule";

/**
 * The place that a comment is about.
 */
export type Anchor = { "kind": "line", line: number, } | { "kind": "point", x: number, y: number, };

/**
 * Which tool calls need a person's approval. `read-only` is read as `manual`, and `full-auto` as `full-access`.
 */
export type ApprovalMode = "manual" | "plan" | "auto-edit" | "auto" | "full-access";

/**
 * A card that asks a person about a tool call, or puts questions.
 */
export type ApprovalRequest = { call_id: string,
/**
 * The tool; `ask_question` or `mcp_elicitation` for questions.
 */
name: string, summary: string,
/**
 * The call's arguments, as JSON text.
 */
arguments: string, subagent_id: string | null,
/**
 * The parts of an edit that can be approved one by one.
 */
hunks: Array<Hunk> | null,
/**
 * What an edit would change, as a unified diff.
 */
diff?: string | null,
/**
 * The values of `always_scope` that the answer may use. Empty if the call can't be allowed for good.
 */
scopes: Array<AlwaysScope>,
/**
 * Answered with `answers`.
 */
questions?: Array<Question>,
/**
 * A page that an MCP server asks the user to open.
 */
url?: string | null, };

export type Approve = { session: SessionId, call_id: string, decision: Decision,
/**
 * Allows this tool for the rest of the session.
 */
always?: boolean | null,
/**
 * As `always`, with one of the card's `scopes`.
 */
always_scope?: AlwaysScope | null,
/**
 * The hunks to apply, if the request offered any.
 */
hunks?: Array<string> | null,
/**
 * By question: an option's label, several joined by `, `, or free text.
 */
answers?: { [key in string]: string } | null, };

export type ApprovePlan = { session: SessionId,
/**
 * The plan's id. Without it, the frame's `id` is taken for that.
 */
plan: string, decision: PlanDecision,
/**
 * The mode in which an approved plan is carried out: `auto-edit` by default.
 */
mode?: ApprovalMode | null,
/**
 * What to change, which `revise` needs; with `approve`, a remark for the model.
 */
feedback?: string | null, };

/**
 * A part of a version's bytes.
 */
export type ArtifactBytes = { version: string, offset: number,
/**
 * Base64.
 */
data: string,
/**
 * Where the next part starts; `null` at the end.
 */
next_offset: number | null,
/**
 * The whole version's size.
 */
size: number, };

export type ArtifactList = { session: SessionId, };

export type ArtifactRead = { version: string,
/**
 * In bytes; 0 by default.
 */
offset?: number | null, };

/**
 * A file's bytes as a cell left them. They never change.
 */
export type ArtifactVersion = {
/**
 * Unique on this computer. `GET /api/v1/artifacts/<version>` downloads it.
 */
version: string,
/**
 * Relative to the session's directory.
 */
path: string,
/**
 * 1, 2, 3 … for each path.
 */
number: number, size: number, sha256: string, mime: string,
/**
 * The cell that produced it.
 */
cell: string, created_at: number,
/**
 * Later cells that wrote the same bytes.
 */
also_by: Array<string>, };

/**
 * Each list has its oldest first.
 */
export type Artifacts = { session: SessionId, versions: Array<ArtifactVersion>, comments: Array<Comment>, deliveries: Array<Delivery>, };

/**
 * A shell, subagent or workflow that runs beside the conversation.
 */
export type BackgroundTask = { id: string, kind: string, description: string, };

export type CatalogSkill = { id: string, name: string, description: string, tags: Array<string>, source: SkillSource,
/**
 * Whether the marketplace recommends it to everybody.
 */
isDefault: boolean,
/**
 * Whether its folder in `installDir` has a `SKILL.md`.
 */
installed: boolean,
/**
 * Empty when the source does not say.
 */
license: string,
/**
 * `skill_install` refuses one that is not.
 */
redistributable: boolean,
/**
 * Empty when there is none.
 */
homepage: string, };

/**
 * A cell and what it has put out so far.
 */
export type Cell = { cell: string,
/**
 * The turn's for the agent's cell, and otherwise its own.
 */
execution_id: string, language: Language, code: string, author: CellAuthor, status: CellStatus, outputs: Array<CellOutput>, execution_count: number | null, queued_at: number, duration_ms: number | null,
/**
 * The artifact versions that it wrote.
 */
artifacts: Array<string>, };

/**
 * A cell is on disk.
 */
export type CellAccepted = { session: SessionId, cell: string, execution_id: string, duplicate: boolean, };

/**
 * Who asked for a cell.
 */
export type CellAuthor = "user" | "agent";

export type CellInterrupt = { session: SessionId, cell: string, };

/**
 * An output, as nbformat 4 has it. `data` maps media types to text, base64 or JSON.
 */
export type CellOutput = { "output_type": "stream", name: string, text: string, } | { "output_type": "display_data", data: { [key in string]: JsonValue }, metadata: { [key in string]: JsonValue }, } | { "output_type": "execute_result", data: { [key in string]: JsonValue }, metadata: { [key in string]: JsonValue }, execution_count: number | null, } | { "output_type": "error", ename: string, evalue: string, traceback: Array<string>, };

export type CellRun = { session: SessionId, language: Language, code: string,
/**
 * A cell whose key was seen before, even before a restart, does not run.
 */
dedupe_key?: string | null, };

/**
 * How far a cell has come. `cell_finished` has one of the last three.
 */
export type CellStatus = "queued" | "running" | "ok" | "error" | "interrupted";

/**
 * One file of `git status`.
 */
export type ChangedFile = {
/**
 * Relative to the directory that was asked for.
 */
path: string,
/**
 * Git's two porcelain letters without trailing spaces, such as `M`, ` M` or `??`.
 */
status: string,
/**
 * The former path of a file that was renamed or copied.
 */
from: string | null, };

/**
 * What differs from the last commit, in and below a directory.
 */
export type Changes = { path: string,
/**
 * Whether the directory lies in a git work tree.
 */
repo: boolean,
/**
 * `HEAD` when no branch is checked out; absent outside a work tree.
 */
branch?: string | null, files: Array<ChangedFile>,
/**
 * More files have changed than are listed.
 */
truncated?: boolean, };

export type ChannelUsage = {
/**
 * `jucode` (the gateway), `third_party`, `local` (an engine's own login), or `legacy` for imported days.
 */
channel_kind: string, channel: string, turns: number,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

/**
 * A request that `/rewind ID` can go back to.
 */
export type Checkpoint = { id: string, label: string,
/**
 * How many requests going back would set aside.
 */
detail: string, };

/**
 * An action that was put aside without a decision.
 */
export type ClosedAction = {
/**
 * `user`, `agent:<id>` or `superseded`.
 */
closed_by: string, closed_reason: string, closed_at: number, id: string, session_id: SessionId, cwd: string, call_id: string, name: string,
/**
 * The call's arguments, as JSON text.
 */
arguments: string, summary: string, subagent_id: string | null,
/**
 * The same for calls with the same tool, arguments and directory.
 */
digest: string, created_at: number, };

/**
 * A question that was put aside without an answer.
 */
export type ClosedQuestion = {
/**
 * `user`, `agent:<id>` or `superseded`.
 */
closed_by: string, closed_reason: string, closed_at: number, id: string, agent: string, session: SessionId, title: string, body: string,
/**
 * What it assumes in the meantime.
 */
assumption: string,
/**
 * What it does if `due_at` passes.
 */
default: string, importance: Importance, due_at: number | null, asked_at: number, };

/**
 * A slash command.
 */
export type CommandInfo = { command: string, marker: string | null, args: string, description: string, };

/**
 * What happens to the commands that start with some words. `forbid` wins, and otherwise the longest prefix.
 */
export type CommandRule = {
/**
 * Whole words, such as `git push`.
 */
prefix: string, action: RuleAction, };

/**
 * A person's remark on an artifact, for the agent.
 */
export type Comment = { comment: string, version: string, text: string, anchor: Anchor | null, state: CommentState,
/**
 * The key of the message that took it.
 */
dedupe_key: string | null, created_at: number, };

export type CommentPin = { session: SessionId, version: string, text: string, anchor?: Anchor | null, };

/**
 * A comment is on disk.
 */
export type CommentPinned = { session: SessionId, comment: Comment, };

export type CommentRemove = { session: SessionId, comment: string, };

/**
 * Whether a turn has had a comment.
 */
export type CommentState = "pinned" | "reserved" | "sent";

/**
 * The daemon is about to exit, so that a newer one can start.
 */
export type DaemonRestarting = object;

/**
 * The daemon's process.
 */
export type DaemonStatus = { pid: number, started_at: number,
/**
 * A service manager starts it again when it exits.
 */
supervised: boolean,
/**
 * The file of its program has been replaced since it started.
 */
outdated: boolean,
/**
 * Its `PATH`.
 */
path: string,
/**
 * The names of the variables that give it provider keys.
 */
key_variables: Array<string>, };

export type DaemonStatusGet = object;

export type DayUsage = {
/**
 * `YYYY-MM-DD`, on the client's clock.
 */
day: string, turns: number,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

export type DecideAction = { session: SessionId, action: string, decision: Decision, };

/**
 * A person's answer to an approval or a deferred action.
 */
export type Decision = "allow" | "deny";

/**
 * What a turn handed over. Its versions were checked against their checksums first.
 */
export type Delivery = { delivery_id: string, execution_id: string, links: Array<DeliveryLink>, };

/**
 * One file of a delivery.
 */
export type DeliveryLink = { version: string, path: string,
/**
 * The download's path on the daemon.
 */
url: string, size: number, sha256: string, };

/**
 * A paired device.
 */
export type Device = { id: string, name: string, paired_at: number, };

export type DeviceList = object;

export type DeviceRevoke = { device: string, };

export type DeviceRevoked = { device: string, };

/**
 * The paired devices, oldest first. Local clients also receive it when it changes.
 */
export type Devices = { devices: Array<Device>, };

/**
 * What sessions need, as the daemon finds it.
 */
export type Diagnosis = { findings: Array<Finding>, };

/**
 * A directory outside the working directory.
 */
export type Directory = {
/**
 * An absolute path.
 */
path: string, mode: DirectoryMode, };

/**
 * Whether a directory may be read, or read and written.
 */
export type DirectoryMode = "ro" | "rw";

export type Dispatch = {
/**
 * The dispatcher's session.
 */
id: SessionId, text: string, plan: boolean,
/**
 * Every task runs in it.
 */
mode: ApprovalMode, status: DispatchStatus, tasks: Array<DispatchTask>, summary: string,
/**
 * The requirement to which its tasks' sessions are linked.
 */
requirement: string | null, created_at: number, updated_at: number, };

export type DispatchCancel = { dispatch: SessionId, };

export type DispatchCancelled = { dispatch: SessionId, };

export type DispatchConfirm = { dispatch: SessionId, approve: boolean,
/**
 * For the dispatcher.
 */
note?: string | null, };

export type DispatchConfirmed = { dispatch: SessionId, };

export type DispatchList = object;

export type DispatchSend = { text: string,
/**
 * If so, no task starts before `dispatch_confirm`.
 */
plan?: boolean | null,
/**
 * `manual`, `auto-edit`, `auto` (the default) or `full-access`.
 */
approval_mode?: ApprovalMode | null, requirement?: string | null, };

export type DispatchStarted = { dispatch: Dispatch, };

export type DispatchStatus = "planning" | "awaiting" | "running" | "done" | "cancelled" | "failed";

/**
 * One piece of a dispatch, for one session.
 */
export type DispatchTask = { id: number, title: string,
/**
 * The project's directory.
 */
project: string, session: SessionId | null, engine: string | null, status: TaskStatus,
/**
 * The end of its session's last reply.
 */
reply: string, };

/**
 * The latest 50, newest first. Also sent on connect, and broadcast on every change.
 */
export type Dispatches = { dispatches: Array<Dispatch>, };

export type Doctor = object;

/**
 * Answers an op that has no reply of its own, if the op carried an `id`.
 */
export type Done = object;

/**
 * One engine.
 */
export type EngineInfo = { engine: string,
/**
 * Its program or its model's key was found. Whether a program is signed in shows only in a turn.
 */
ready: boolean,
/**
 * What was found, or what to do.
 */
detail: string,
/**
 * The models that are known without starting it, the default first.
 */
models: Array<string>,
/**
 * Only a local client may start it.
 */
local_only: boolean,
/**
 * The ops that it takes beyond those of every engine.
 */
ops: Array<string>, plan_mode: boolean,
/**
 * An agent can run on it.
 */
agents: boolean, };

export type EngineList = object;

export type EngineUsage = { engine: string, turns: number,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

/**
 * The engines that this daemon has, and whether each can run here.
 */
export type Engines = { engines: Array<EngineInfo>, };

/**
 * What kind of failure it is, for programs to branch on.
 */
export type ErrorCode = "bad_request" | "unknown_op" | "forbidden" | "not_found" | "conflict" | "too_large" | "rate_limited" | "unavailable" | "internal";

/**
 * An op was refused or failed.
 */
export type ErrorFrame = { message: string, code: ErrorCode,
/**
 * Finds this failure in the daemon's log.
 */
request_id: string,
/**
 * The session that the op named.
 */
session?: SessionId | null, };

/**
 * A session's event. On the wire it also has `session` and, unless it is part of a snapshot, `seq`.
 */
export type Event = { "type": "startup" } & Startup | { "type": "model_status" } & ModelStatus | { "type": "command_list", commands: Array<CommandInfo>, } | { "type": "approval_mode", mode: ApprovalMode, } | { "type": "approval_mode_pending", mode: ApprovalMode | null, } | { "type": "model_view", models: Array<ModelChoice>, active_effort: string, } | { "type": "resume_view", items: Array<ResumeItem>, } | { "type": "tree_view", nodes: Array<TreeNode>, } | { "type": "checkpoint_view", items: Array<Checkpoint>, } | { "type": "fill_input", content: string, } | { "type": "model_fallback", from: string, to: string, reason: string, } | { "type": "mcp_servers", servers: Array<McpServer>, } | { "type": "trust_prompt", cwd: string, repo_root: string | null, } | { "type": "trust_decided", trusted: boolean, } | { "type": "surface", surface: Surface, term?: string | null, client?: number | null, } | { "type": "attended", attended: boolean, } | { "type": "transcript", items: Array<Item>, before: string | null, } | { "type": "turn_started", execution_id: string, } | { "type": "turn_ended", execution_id: string, outcome: Outcome, } | { "type": "user_message", content: string, images?: Array<string>, execution_id: string, dedupe_key?: string | null, } | { "type": "pending_messages", messages: Array<string>, execution_ids: Array<string>, } | { "type": "unqueued", content: string, images: Array<string>, } | { "type": "connecting" } | { "type": "retrying", attempt: number, } | { "type": "thinking_start" } | { "type": "reasoning_delta", delta: string, } | { "type": "assistant_start" } | { "type": "assistant_delta", delta: string, } | { "type": "assistant_uuid", uuid: string, } | { "type": "plan", plan: Array<PlanStep>, } | { "type": "plan_draft", id: string, title: string, append: string, } | { "type": "proposed_plan" } & ProposedPlan | { "type": "compaction_start" } | { "type": "compaction_end" } | { "type": "compaction_failed", error: string, } | { "type": "tool_start", call_id: string, name: string, summary: string,
/**
 * The subagent that made the call, whose calls are not in the transcript.
 */
subagent?: string | null, } | { "type": "tool_update", call_id: string, name: string, output: string, } | { "type": "tool_output", call_id: string, name: string, output: string, is_error: boolean,
/**
 * Set if the output was cut: `output_read` gives the whole.
 */
output_id?: string | null, } | { "type": "tool_uncertain", call_id: string, name: string, summary: string, } | { "type": "approval_request" } & ApprovalRequest | { "type": "approval_resolved", call_id: string, outcome: Resolution, } | { "type": "action_deferred" } & Action | { "type": "action_decided", id: string, decision: Decision, output: string, is_error: boolean, } | { "type": "cell_queued" } & Cell | { "type": "cell_started", cell: string, execution_id: string, } | { "type": "cell_output", cell: string, output: CellOutput, } | { "type": "cell_outputs", cell: string, outputs: Array<CellOutput>, } | { "type": "cell_finished", cell: string, status: CellStatus, execution_count: number | null, duration_ms: number | null, artifacts: Array<string>, } | { "type": "kernel_status" } & KernelStatus | { "type": "notebook_recovered" } & Recovery | { "type": "artifact_saved" } & ArtifactVersion | { "type": "comment" } & Comment | { "type": "comment_removed", comment: string, } | { "type": "delivered" } & Delivery | { "type": "background_tasks", tasks: Array<BackgroundTask>, } | { "type": "task_progress", task_id: string, message: string, } | { "type": "task_done", task_id: string, kind: string, status: string, summary: string, } | { "type": "task_output", task_id: string, output: string, truncated: boolean, error?: string | null, } | { "type": "subagent_lifecycle", path: string, status: string, message: string, label: string, model: string | null, tool_use_id: string | null, } | { "type": "agent_runs", workflows: Array<Workflow>, agents: Array<AgentRun>, } | { "type": "subagent_transcript", agent_id: string, items: Array<SubagentItem>, error?: string | null, } | { "type": "side_answer", question: string, answer?: string | null, error?: string | null, } | { "type": "prompt_suggestion", text: string, } | { "type": "permission_rules", rules: Array<PermissionRule>, directories: Array<string>, } | { "type": "mcp_login", name: string, url: string, } | { "type": "usage",
/**
 * The turn's key in the usage ledger.
 */
billing_turn: string, billing_gateway: boolean, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, } | { "type": "context_usage", tokens: number, tokenizer: string, cost: number, } | { "type": "status", message: string, } | { "type": "info", message: string, } | { "type": "error", message: string, code: ErrorCode, request_id: string, };

/**
 * Which sessions' events a client receives.
 */
export type EventScope = "all" | "watched";

/**
 * A whole image.
 */
export type FileImage = { path: string,
/**
 * A `data:` URL.
 */
data: string, };

/**
 * The start of a file.
 */
export type FileText = { path: string,
/**
 * Of the whole file, in bytes.
 */
size: number, binary: boolean,
/**
 * At most 1 MiB, whatever the file's encoding; null for a binary file.
 */
text: string | null, truncated: boolean, };

/**
 * The outcome of one check.
 */
export type Finding = {
/**
 * What was checked, such as `model` or `sandbox`. Several findings may share one.
 */
subject: string, health: Health, detail: string,
/**
 * What to do, unless all is well.
 */
fix: string | null, };

export type FsImage = {
/**
 * An image in a known directory, an upload, or an image that is kept with a session.
 */
path: string, };

export type FsList = { path: string,
/**
 * Lists folders only, and may then look anywhere under the home directory.
 */
dirs_only?: boolean | null, };

export type FsRead = { path: string, };

/**
 * The cursor can't be placed, so a snapshot follows.
 */
export type Gap = { session: SessionId, };

/**
 * Holds one session read-only until the user has confirmed each step.
 */
export type Gate = { session: SessionId, stage: GateStage,
/**
 * Whether a plan follows the understanding.
 */
plan: boolean, mode: WorkMode,
/**
 * Whether a turn has answered this step.
 */
answered: boolean, };

/**
 * A step on the way to the work.
 */
export type GateStage = "understand" | "plan" | "go";

/**
 * Both lists are empty when the daemon's computer is signed out, or can't reach the gateway.
 */
export type GatewayCatalog = {
/**
 * Whether the daemon's computer has a login, which `jucode login` gives it.
 */
signed_in: boolean,
/**
 * `jucode_models` of config.json.
 */
models: Array<GatewayModel>,
/**
 * As the gateway gives them: `id`, `name`, `rate_multiplier`, and perhaps `description`, `billing_source` and `models`.
 */
groups: Array<JsonValue>,
/**
 * Why the lists are empty, if something failed.
 */
error?: string | null, };

export type GatewayCatalogGet = object;

export type GatewayModel = { name: string, display_name: string | null,
/**
 * 0 when it is unknown.
 */
context_window: number, };

export type GitDiff = { path: string,
/**
 * Only this file or folder, named as in `git_status`.
 */
file?: string | null, };

export type GitStatus = { path: string, };

/**
 * How a check came out.
 */
export type Health = "ok" | "off" | "warning" | "failed";

/**
 * The first frame of every connection.
 */
export type Hello = {
/**
 * Always 2.
 */
protocol: number, version: string,
/**
 * New at each start of the daemon. A cursor holds only within its epoch.
 */
epoch: string,
/**
 * Names of the optional parts that this daemon has.
 */
features: Array<string>,
/**
 * Damage that the daemon found in its state files.
 */
warnings: Array<string>,
/**
 * What this connection may do.
 */
role: Role,
/**
 * The computer's name.
 */
host: string,
/**
 * The user's home folder.
 */
home: string, };

/**
 * The conversations saved for a directory, newest first.
 */
export type History = { cwd: string, sessions: Array<HistoryRow>, };

/**
 * One saved conversation.
 */
export type HistoryRow = { session: SessionId, title: string | null, updated_at: number,
/**
 * How many items it has, where that is known.
 */
entries: number | null, archived: boolean, agent: string | null, open: boolean, engine: string, };

/**
 * A message that matches.
 */
export type Hit = { session: SessionId,
/**
 * `user` or `assistant`.
 */
role: string,
/**
 * One line of plain text around the first match.
 */
snippet: string,
/**
 * The matches in `snippet`, as `[start, end)` in UTF-16 code units.
 */
marks: Array<[number, number]>,
/**
 * When it was written, in milliseconds since 1970.
 */
at: number,
/**
 * With this as `before`, the last item of a `transcript_page` is the message.
 */
before: string,
/**
 * The session's title.
 */
title: string | null,
/**
 * Where the session works.
 */
cwd: string, engine: string,
/**
 * False for a session that is not in the list, such as one of `jucode run`: `session_open` takes it up.
 */
listed: boolean, };

/**
 * The messages that match, newest first.
 */
export type Hits = { hits: Array<Hit>,
/**
 * Whether `limit` left some out.
 */
has_more: boolean, };

/**
 * One part of an edit.
 */
export type Hunk = { id: string, file: string, header: string, lines: Array<string>, };

/**
 * What clients draw for an agent.
 */
export type Icon = { "kind": "builtin", id: string, } | { "kind": "slug", value: string, } | { "kind": "svg", markup: string, };

/**
 * How much a question matters.
 */
export type Importance = "low" | "normal" | "high";

export type Interrupt = { session: SessionId, };

/**
 * One entry of a conversation.
 */
export type Item = {
/**
 * Set if there is more of it: `output_read` gives the whole.
 */
output_id?: string | null, } & ({ "role": "user", content: string, images?: Array<string>, execution_id: string, } | { "role": "reasoning", content: string, } | { "role": "assistant", content: string,
/**
 * The reply stopped before its end.
 */
cut_off?: boolean,
/**
 * The engine's id for it, which `resume_at` takes.
 */
uuid?: string | null, } | { "role": "tool", call_id: string, name: string,
/**
 * What the call acted on, where that is known.
 */
summary: string, output: string, is_error: boolean, } | { "role": "branch", label: string, } | { "role": "compaction", summary: string, } | { "role": "plan", id: string, title: string, content: string, status: PlanStatus, } | { "role": "notice", content: string, });

export type ItemClose = { kind: ItemKind, item: string, reason?: string | null, };

export type ItemClosed = { item: string, };

/**
 * What `item_close` and `item_reopen` act on.
 */
export type ItemKind = "question" | "action";

export type ItemReopen = { kind: ItemKind, item: string, };

export type ItemReopened = { item: string, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type KernelRestart = { session: SessionId, language: Language, };

/**
 * What a kernel is doing.
 */
export type KernelState = "missing" | "off" | "starting" | "idle" | "busy";

/**
 * A session's kernel for one language.
 */
export type KernelStatus = { language: Language, state: KernelState,
/**
 * The command that installs a missing kernel.
 */
install: string | null,
/**
 * Cells ran in a kernel that has since ended, so `notebook_recover` has work.
 */
recoverable: boolean, };

/**
 * The language of what the daemon writes to a session.
 */
export type Lang = "zh" | "en";

/**
 * What a cell is written in. A session has one kernel for each.
 */
export type Language = "python" | "r";

/**
 * A day that JuCode Desktop counted by itself.
 */
export type LegacyDay = { in?: number | null, out?: number | null,
/**
 * `{in, out}` by provider.
 */
prov?: JsonValue | null,
/**
 * `{in, out}` by model.
 */
models?: JsonValue | null,
/**
 * `{in, out}` by engine.
 */
agents?: JsonValue | null, };

/**
 * How a client learns of changes to the session list.
 */
export type ListUpdates = "whole" | "changes";

/**
 * A folder's entries: folders first, each kind by name.
 */
export type Listing = { path: string,
/**
 * Whether the folder lies in a git work tree.
 */
git: boolean, entries: Array<ListingEntry>, truncated: boolean, };

/**
 * A file or folder. A symlink shows as its target if that may be read, else as an empty file.
 */
export type ListingEntry = { name: string, dir: boolean,
/**
 * In bytes; 0 for a folder.
 */
size: number, };

/**
 * What this computer's turns have used, the running ones too. Every list but `days` has the most tokens first.
 */
export type LocalUsage = { totals: UsageSum,
/**
 * Oldest first. A day without usage has no row.
 */
days: Array<DayUsage>, by_project: Array<ProjectUsage>, by_channel: Array<ChannelUsage>, by_model: Array<ModelUsage>, by_engine: Array<EngineUsage>,
/**
 * What is wrong with the ledger, such as a damaged line.
 */
warnings?: Array<string>, };

/**
 * A code for the link `<address>/remote#login=<code>`.
 */
export type Login = { code: string, expires_at: number, };

export type LoginStart = object;

export type McpList = { session: SessionId, };

export type McpLogin = { session: SessionId, name: string, };

/**
 * How another program signs in to an MCP server. It is only kept.
 */
export type McpOauth = { client_id?: string | null, token_url?: string | null, scope?: string | null, };

export type McpReconnect = { session: SessionId, name: string, };

export type McpRemove = { session?: SessionId | null, name: string, };

/**
 * config.json has the change, and the open sessions have been told.
 */
export type McpSaved = object;

/**
 * An MCP server.
 */
export type McpServer = { name: string, transport: string,
/**
 * `connecting`, `connected`, `failed` or `disabled`.
 */
state: string, tools: Array<McpTool>, error?: string | null, };

/**
 * An MCP server, as a row of `mcp_servers` in config.json.
 */
export type McpServerConfig = {
/**
 * Letters, digits, `_` and `-`.
 */
name: string,
/**
 * `stdio` or `http`. Left out, it is `stdio`, unless there is a `url` and no `command`.
 */
transport?: string | null,
/**
 * For `stdio`: the program.
 */
command?: string | null, args?: Array<string> | null, env?: { [key in string]: string } | null,
/**
 * For `http`: the endpoint of streamable HTTP.
 */
url?: string | null, headers?: { [key in string]: string } | null, oauth?: McpOauth | null,
/**
 * True if left out.
 */
enabled?: boolean | null,
/**
 * How long connecting, and each call, may take: 1 to 3600, and 60 if left out.
 */
timeout_seconds?: number | null, };

export type McpSet = { session?: SessionId | null, server: McpServerConfig, };

export type McpToggle = { session?: SessionId | null, name: string, enabled: boolean, };

/**
 * A tool of an MCP server.
 */
export type McpTool = { name: string, description: string, };

/**
 * A message is on disk.
 */
export type MessageAccepted = {
/**
 * Its id, which is also its `dedupe_key` in the session that receives it. A duplicate's names nothing.
 */
message: string, duplicate: boolean, };

/**
 * A message has entered a session's queue. Every client receives it.
 */
export type MessageDelivered = {
/**
 * The message's id.
 */
id: string, agent: string, from: string, session: SessionId, };

export type MessageList = { agent?: string | null,
/**
 * 50 by default, and at most 1000.
 */
limit?: number | null, };

/**
 * A message to an agent.
 */
export type MessageRow = { id: string, agent: string,
/**
 * `user`, or `agent:`, `timer:`, `schedule:` or `question:` and an id.
 */
from: string, body: string, at: number, status: MessageStatus,
/**
 * The session that received it.
 */
session: SessionId | null,
/**
 * Why it is undeliverable, or why it still waits.
 */
reason: string | null, settled_at: number | null, };

export type MessageSend = { agent: string, body: string,
/**
 * One of the agent's sessions.
 */
session?: SessionId | null,
/**
 * A message's id: this one goes to the session that received that one.
 */
reply_to?: string | null,
/**
 * A message whose key was seen before, even before a restart, is not sent.
 */
dedupe_key?: string | null,
/**
 * Starts a session, instead of going on in the most recently active one.
 */
new_session?: boolean | null, };

/**
 * How far a message has come.
 */
export type MessageStatus = "pending" | "delivered" | "undeliverable";

/**
 * Newest first. A long body is cut to 16 KiB.
 */
export type Messages = { messages: Array<MessageRow>, };

/**
 * A model that can be picked.
 */
export type ModelChoice = { model: string,
/**
 * A name for people, where the engine has one.
 */
label: string | null, active: boolean, context_window: number, max_output_tokens: number, reasoning_efforts: Array<string>, };

/**
 * A model and its limits, in tokens.
 */
export type ModelStatus = { provider: string, model: string, reasoning_effort: string, context_window: number, context_limit: number, max_output_tokens: number, reasoning_efforts: Array<string>, state: string, ultracode?: boolean | null, ultracode_available?: boolean | null, fast?: boolean | null, fast_state?: string | null, fast_available?: boolean | null, thinking_summaries?: boolean | null, };

export type ModelUsage = {
/**
 * Empty if the engine did not say.
 */
model: string, turns: number,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

/**
 * Cells in the order in which they were queued. The events that follow this reply are not in it.
 */
export type Notebook = { session: SessionId, cells: Array<Cell>,
/**
 * The cursor of the cells before these; `null` at the start of the notebook.
 */
before: string | null, kernels: Array<KernelStatus>,
/**
 * The latest recovery that has ended.
 */
recovery: Recovery | null, };

export type NotebookExport = { session: SessionId, };

/**
 * Every cell, as the text of an `.ipynb` file.
 */
export type NotebookFile = { session: SessionId, ipynb: string, };

export type NotebookGet = { session: SessionId,
/**
 * The `before` of the page that follows this one; the newest page without it.
 */
before?: string | null,
/**
 * 50 cells by default. A page of large outputs has fewer.
 */
limit?: number | null, };

export type NotebookRecover = { session: SessionId,
/**
 * Both without it.
 */
language?: Language | null, };

/**
 * How a turn ended.
 */
export type Outcome = "completed" | "failed" | "interrupted" | "needs_input";

/**
 * A part of an item's whole text.
 */
export type Output = { session: SessionId, output_id: string, offset: number, text: string,
/**
 * Where the next part starts; `null` at the end.
 */
next_offset: number | null,
/**
 * The whole text's size in bytes.
 */
size: number, };

export type OutputRead = { session: SessionId, output_id: string,
/**
 * In bytes; 0 by default.
 */
offset?: number | null, };

/**
 * Items in the order in which they happened.
 */
export type Page = { session: SessionId, items: Array<Item>,
/**
 * The cursor of the items before these; `null` at the start of the conversation.
 */
before: string | null, };

/**
 * A link that pairs one device through the relay.
 */
export type PairLink = { link: string, code: string, expires_at: number, };

export type PairLinkGet = object;

export type PairStart = object;

/**
 * A code that pairs one device, through `POST /api/pair`.
 */
export type Pairing = { code: string, expires_at: number, };

/**
 * One of an engine's own permission rules.
 */
export type PermissionRule = { behavior: string, source: string, rule: string, editability: string, };

export type PermissionRules = { session: SessionId, };

/**
 * A workflow's phase.
 */
export type Phase = { index: number, title: string, };

export type Ping = object;

/**
 * A person's answer to a plan.
 */
export type PlanDecision = "approve" | "revise";

/**
 * How far a proposed plan has come. One that a newer plan replaces is `revising`.
 */
export type PlanStatus = "pending" | "approved" | "revising";

/**
 * A step of the agent's plan.
 */
export type PlanStep = { step: string,
/**
 * `pending`, `in_progress` or `completed`.
 */
status: string, };

export type Pong = object;

/**
 * How far the work has come. The title model rewrites it after each turn.
 */
export type Progress = { goal: string, decided: Array<string>, done: Array<string>, doing: Array<string>, blocked: Array<string>, next: Array<string>, files: Array<string>, note: string, };

/**
 * A directory that someone works in. Keys that are not listed here are kept as the client sent them.
 */
export type Project = { id: string, name: string,
/**
 * The main directory.
 */
path: string,
/**
 * More directories, as absolute paths, that clients may read and engines may work in.
 */
dirs?: Array<string> | null,
/**
 * `#rrggbb`.
 */
color?: string | null,
/**
 * Shaped as an agent's icon.
 */
icon?: JsonValue | null, };

export type ProjectAdd = {
/**
 * An absolute path, or one that starts with `~`.
 */
path: string,
/**
 * A workspace's id; the default workspace when left out.
 */
workspace?: string | null,
/**
 * The folder's name by default.
 */
project_name?: string | null,
/**
 * Names the workspace that is made when there is none yet.
 */
workspace_name?: string | null, };

export type ProjectCreate = {
/**
 * An existing directory: an absolute path, or one that starts with `~`.
 */
parent: string,
/**
 * The new folder's name, which is also the project's.
 */
name: string, git_init?: boolean | null,
/**
 * A workspace's id; the default workspace when left out.
 */
workspace?: string | null,
/**
 * Names the workspace that is made when there is none yet.
 */
workspace_name?: string | null, };

export type ProjectRemove = {
/**
 * The workspace's id.
 */
workspace: string,
/**
 * The project's id.
 */
project: string, };

export type ProjectUsage = { cwd: string, turns: number,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

/**
 * What an agent asks the user to decide.
 */
export type Proposal = { kind: ProposalKind,
/**
 * For `close`: `done` or `parked`.
 */
outcome?: RequirementState | null, agent: string, session: SessionId, reason: string, at: number, };

export type ProposalKind = "create" | "close";

/**
 * What the model means to do, which it proposes in the mode `plan`.
 */
export type ProposedPlan = { id: string, title: string, markdown: string, status: PlanStatus, };

/**
 * The relay's VAPID key: a browser's `applicationServerKey`.
 */
export type PushKey = { key: string,
/**
 * The `host` by which notifications name this daemon.
 */
host: string, };

export type PushKeyGet = object;

/**
 * The keys of a browser's subscription, in base64 of the URL alphabet.
 */
export type PushKeys = { p256dh: string, auth: string, };

/**
 * A push service that is not a browser's.
 */
export type PushProvider = "getui";

/**
 * What became of one notification.
 */
export type PushResult = {
/**
 * The push service's host, or `getui`.
 */
service: string,
/**
 * The relay's answer, if there was one: 204 when it was sent.
 */
status: number | null,
/**
 * Why it was not sent.
 */
error: string | null, };

export type PushSubscribe = { subscription: PushSubscription, };

export type PushSubscribed = object;

/**
 * Where a device takes its notifications.
 */
export type PushSubscription = { provider: PushProvider, client_id: string, } | { endpoint: string, keys: PushKeys, };

export type PushTest = object;

export type PushTested = { results: Array<PushResult>, };

/**
 * Takes one of its fields.
 */
export type PushUnsubscribe = { endpoint?: string | null, client_id?: string | null, };

export type PushUnsubscribed = object;

/**
 * A question on a card.
 */
export type Question = {
/**
 * Also its key in `answers`.
 */
question: string, header: string,
/**
 * With none, the answer is free text.
 */
options: Array<QuestionOption>, multiSelect: boolean, };

export type QuestionAnswer = { question: string, answer: string, };

export type QuestionAnswered = { question: string, };

export type QuestionList = object;

/**
 * An answer on offer.
 */
export type QuestionOption = { label: string, description: string, };

/**
 * The open questions, oldest first, and those closed in the last 7 days, newest first. Also sent on connect, and
 * broadcast on every change.
 */
export type Questions = { questions: Array<AgentQuestion>, closed: Array<ClosedQuestion>, };

/**
 * What a recovery ran again.
 */
export type Recovery = { execution_id: string, status: RecoveryStatus, replayed: Array<string>, skipped: Array<SkippedCell>, };

/**
 * A recovery waits for its turn. `notebook_recovered` tells how it went.
 */
export type RecoveryAccepted = { session: SessionId, execution_id: string, };

/**
 * Whether a recovery brought everything back.
 */
export type RecoveryStatus = "complete" | "partial";

export type RelaySet = { enabled: boolean, };

/**
 * The daemon's link to its relay. Local clients also receive it when it changes.
 */
export type RelayStatus = { enabled: boolean, connected: boolean,
/**
 * The id by which the relay knows this daemon; null if its keys can't be read.
 */
host: string | null,
/**
 * Null with `--no-relay`.
 */
url: string | null,
/**
 * Why it is not connected, if it has tried.
 */
error: string | null, };

export type RelayStatusGet = object;

/**
 * How often a task runs.
 */
export type Repeat = "once" | "hourly" | "daily" | "weekdays" | "weekly";

/**
 * The events that the client missed follow.
 */
export type ReplayBegin = { session: SessionId, };

/**
 * Live events follow.
 */
export type ReplayEnd = { session: SessionId, };

export type ReportList = {
/**
 * 50 by default, and at most 1000.
 */
limit?: number | null, };

/**
 * A new report. Every client receives it.
 */
export type ReportPosted = { report: AgentReport, };

export type ReportRead = { report: string, };

/**
 * A report has been read. The first time, every client receives it too.
 */
export type ReportWasRead = { report: string, };

/**
 * Newest first.
 */
export type Reports = { reports: Array<AgentReport>, };

/**
 * A requirement as it is stored.
 */
export type Requirement = {
/**
 * `R-1`, `R-2` … never used twice.
 */
id: string, text: string, title: string,
/**
 * Whether the title model wrote the title.
 */
title_auto: boolean, images: Array<string>,
/**
 * A project's id.
 */
project: string | null, state: RequirementState,
/**
 * The latest is the last.
 */
sessions: Array<SessionId>, progress: Progress | null, progress_at: number | null, source: RequirementSource, source_session: SessionId | null, gate?: Gate | null, proposal?: Proposal | null, created_at: number, updated_at: number, };

export type RequirementBegin = { requirement: string, session: SessionId,
/**
 * Whether a plan follows the understanding. False by default.
 */
plan?: boolean | null,
/**
 * `auto` by default.
 */
mode?: WorkMode | null,
/**
 * The user's added words.
 */
text?: string | null,
/**
 * `zh` by default.
 */
lang?: Lang | null, };

export type RequirementBegun = { requirement: string, session: SessionId, };

export type RequirementConfirm = { requirement: string,
/**
 * Goes with the next message.
 */
text?: string | null,
/**
 * By default, the language in which the gate was begun.
 */
lang?: Lang | null,
/**
 * The step that the user saw. If the gate is at another, nothing is confirmed.
 */
stage?: GateStage | null, };

export type RequirementConfirmed = { requirement: string,
/**
 * `plan` or `go`.
 */
stage: GateStage, };

export type RequirementCreate = { text: string,
/**
 * A project's id, or `null` for none. Left out, it is the project whose main directory is `session`'s.
 */
project?: string | null | null,
/**
 * Up to 4 paths that `upload` gave.
 */
images?: Array<string> | null,
/**
 * By default `session` if there is one, else `phone` from a paired device, else `desktop`.
 */
source?: RequirementSource | null,
/**
 * The session in which it was noted.
 */
session?: SessionId | null, };

export type RequirementCreated = { requirement: Requirement, };

export type RequirementDelete = { requirement: string, };

export type RequirementDeleted = { requirement: string, };

export type RequirementImage = { requirement: string, index: number,
/**
 * A data URL.
 */
data: string, };

export type RequirementImageGet = { requirement: string,
/**
 * From 0, which is the default.
 */
index?: number | null, };

export type RequirementLink = { requirement: string, session: SessionId, };

export type RequirementLinked = { requirement: string, session: SessionId, };

export type RequirementList = object;

export type RequirementProposal = { requirement: string, accept: boolean, };

export type RequirementProposalDecided = { requirement: string, accept: boolean, };

export type RequirementReplied = { requirement: string, session: SessionId, };

/**
 * All but `text` and `new_session` count only when a session is started.
 */
export type RequirementReply = { requirement: string, text?: string | null, new_session?: boolean | null,
/**
 * By default the latest session's, else the project's main directory.
 */
cwd?: string | null,
/**
 * By default the latest session's, else `jucode`.
 */
engine?: string | null, plan?: boolean | null, mode?: WorkMode | null, lang?: Lang | null, };

/**
 * One requirement in the list.
 */
export type RequirementRow = { status: RequirementStatus,
/**
 * By session id.
 */
session_states: { [key in string]: WorkState },
/**
 * The end of the latest reply, with `review`, `confirm` and `failed`.
 */
last_reply?: string | null,
/**
 * `R-1`, `R-2` … never used twice.
 */
id: string, text: string, title: string,
/**
 * Whether the title model wrote the title.
 */
title_auto: boolean, images: Array<string>,
/**
 * A project's id.
 */
project: string | null, state: RequirementState,
/**
 * The latest is the last.
 */
sessions: Array<SessionId>, progress: Progress | null, progress_at: number | null, source: RequirementSource, source_session: SessionId | null, gate?: Gate | null, proposal?: Proposal | null, created_at: number, updated_at: number, };

export type RequirementSaved = { requirement: Requirement, };

/**
 * Where a requirement was noted.
 */
export type RequirementSource = "desktop" | "phone" | "session" | "agent";

/**
 * Where the user has put a requirement.
 */
export type RequirementState = "idea" | "open" | "done" | "parked" | "proposed";

/**
 * A requirement's state, or what it waits for.
 */
export type RequirementStatus = "idea" | "open" | "done" | "parked" | "proposed" | "proposal" | "approval" | "confirm" | "failed" | "running" | "review";

export type RequirementUnlink = { requirement: string, session: SessionId, };

export type RequirementUnlinked = { requirement: string, session: SessionId, };

export type RequirementUpdate = { requirement: string, text?: string | null,
/**
 * `null` leaves it unassigned.
 */
project?: string | null | null,
/**
 * Any but `open` ends its gate.
 */
state?: RequirementState | null, };

/**
 * Newest first. Also sent on connect, and broadcast on every change.
 */
export type Requirements = { requirements: Array<RequirementRow>, };

/**
 * How an approval was settled.
 */
export type Resolution = "allow" | "deny" | "deferred" | "expired";

export type RestartWhenIdle = object;

/**
 * A conversation that `/resume` can take up.
 */
export type ResumeItem = { id: SessionId, label: string, detail: string, active: boolean, };

/**
 * Who is at the other end of a connection.
 */
export type Role = "local" | "device";

/**
 * What a command rule says.
 */
export type RuleAction = "allow" | "ask" | "forbid";

/**
 * Where shell commands run.
 */
export type SandboxMode = "read-only" | "workspace-write" | "full-access";

/**
 * A prompt that an agent is sent at set local times.
 */
export type Schedule = { id: string, agent: string, name: string, prompt: string, enabled: boolean, repeat: Repeat,
/**
 * `HH:MM` in the computer's time zone. `hourly` uses only the minute.
 */
time: string,
/**
 * For `weekly`: 0 is Sunday.
 */
days: Array<number>,
/**
 * For `once`: `YYYY-MM-DD`.
 */
date: string | null,
/**
 * If not, a run goes on in `last_session`.
 */
new_session: boolean, created_at: number, last_run_at: number | null, last_session: SessionId | null,
/**
 * `null` while it is disabled, and for a `once` task whose time has passed.
 */
next_run_at: number | null, by_agent: boolean,
/**
 * Why it was disabled, if failed runs did that. Enabling it clears this.
 */
paused_reason?: string | null, };

/**
 * With `id`, the fields to change. Without, a new task: it needs `agent`, `name`, `prompt`, `repeat` and `time`.
 */
export type ScheduleChange = { id?: string | null, agent?: string | null, name?: string | null, prompt?: string | null, enabled?: boolean | null, repeat?: Repeat | null, time?: string | null, days?: Array<number> | null, date?: string | null, new_session?: boolean | null, };

export type ScheduleDelete = {
/**
 * The task's id. Without it, the request's `id` is taken.
 */
schedule?: string | null, };

export type ScheduleDeleted = { schedule: string, };

export type ScheduleList = { agent?: string | null, };

export type ScheduleRun = {
/**
 * The task's id. Without it, the request's `id` is taken.
 */
schedule?: string | null, };

export type ScheduleSave = { schedule: ScheduleChange, };

export type ScheduleSaved = { schedule: Schedule, };

export type ScheduleStarted = { schedule: string, };

/**
 * The usage of the sessions that a scheduled task has run in, each counted once and whole.
 */
export type ScheduleUsage = { schedule: string, totals: UsageTotals, sessions: Array<SessionTotals>,
/**
 * Oldest first.
 */
turns: Array<TurnTotals>,
/**
 * Why the gateway's charges could not be read. The rest of the reply holds.
 */
billing_error?: string | null, };

export type ScheduleUsageGet = {
/**
 * The scheduled task's id.
 */
schedule: string, };

/**
 * The scheduled tasks. Those of all agents are also sent on connect, and broadcast on every change, run or delivery.
 */
export type Schedules = { schedules: Array<Schedule>,
/**
 * The computer's time zone, if it has a name.
 */
time_zone: string | null, };

export type SessionClose = { session: SessionId, };

/**
 * A session's engine has stopped. Every client receives it.
 */
export type SessionClosed = { session: SessionId, };

export type SessionCreate = {
/**
 * An absolute path, or one that starts with `~`.
 */
cwd?: string | null,
/**
 * In place of `cwd`: a conversation with no project.
 */
chat?: boolean | null,
/**
 * In place of `cwd`: runs as this agent, in its directory and on its engine.
 */
agent?: string | null,
/**
 * Runs in a new git worktree and branch of `cwd`'s repository.
 */
worktree?: boolean | null,
/**
 * `jucode` (the default), `claude`, `codex` or `acp`.
 */
engine?: string | null, options?: SessionOptions | null, };

export type SessionCreated = { session: SessionId, };

export type SessionDelete = { session: SessionId, };

export type SessionDeleted = { session: SessionId, };

export type SessionHistory = { cwd: string, };

/**
 * A session's id: 1 to 128 letters, digits, `-` and `_`, not starting with `-`.
 *
 * The check makes every id safe as a folder name and as an argument.
 */
export type SessionId = string;

/**
 * With neither field, the whole list.
 */
export type SessionList = { limit?: number | null,
/**
 * The `next_cursor` of the page before.
 */
cursor?: string | null, };

export type SessionMeta = { session: SessionId,
/**
 * Empty goes back to the automatic title.
 */
title?: string | null, archived?: boolean | null,
/**
 * Leaves the lists; the conversation stays on disk.
 */
hidden?: boolean | null,
/**
 * Empty or `null` clears it.
 */
group?: string | null | null, };

export type SessionOpen = { session: SessionId,
/**
 * Where the session was saved, if this daemon never hosted it.
 */
cwd?: string | null, engine?: string | null, options?: SessionOptions | null, };

export type SessionOpened = { session: SessionId, };

/**
 * How a session's engine starts.
 */
export type SessionOptions = { approval_mode?: ApprovalMode | null, model?: string | null,
/**
 * The model's reasoning effort.
 */
effort?: string | null,
/**
 * Claude Code: go on from the reply with this `uuid`, leaving out what followed it.
 */
resume_at?: string | null,
/**
 * Claude Code: start with ultracode on.
 */
ultracode?: boolean | null,
/**
 * Start in fast mode.
 */
fast?: boolean | null,
/**
 * Whether summaries of the reasoning are shown.
 */
thinking?: boolean | null,
/**
 * Claude Code and Codex: `true` runs on the JuCode gateway, `false` on the engine's own login.
 */
jucode_gateway?: boolean | null,
/**
 * The built-in engine: `false` connects to no MCP server until the session closes. It is not remembered.
 */
mcp?: boolean | null,
/**
 * ACP: the agent's program.
 */
command?: string | null,
/**
 * ACP: its arguments.
 */
args?: Array<string> | null,
/**
 * Claude Code and Codex: the program to run in place of the one that is found.
 */
bin?: string | null,
/**
 * More environment variables: plain names, none starting with `LD_` or `DYLD_`.
 */
env?: { [key in string]: string } | null,
/**
 * The built-in engine: MCP servers for this session alone, beside those of config.json.
 */
mcp_servers?: Array<McpServerConfig> | null, };

/**
 * A row left the list.
 */
export type SessionRemoved = { session: SessionId, };

/**
 * One session in the list.
 */
export type SessionRow = { session: SessionId, cwd: string, chat: boolean, created_at: number, updated_at: number, title: string | null, archived: boolean, group: string | null, gateway: boolean, engine: string, agent: string | null, open: boolean, watchers: number, state: SessionState, };

export type SessionSearch = {
/**
 * Words that a message must all have, as plain text. The last one may be unfinished. A query with no word finds
 * nothing, but brings the index up to date.
 */
query: string,
/**
 * 20 hits by default, and at most 200.
 */
limit?: number | null, };

/**
 * What a session is doing, or how its last turn ended.
 */
export type SessionState = "idle" | "running" | "waiting" | "blocked" | "failed" | "interrupted";

export type SessionTotals = { session: SessionId,
/**
 * When its first turn began, in milliseconds since 1970.
 */
started_at: number | null, turns: number,
/**
 * Points that the gateway has settled, with each group's multiplier already in them. `null` while there are none.
 */
gateway_cost: number | null,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests through the gateway whose charge is not known yet.
 */
pending_requests: number,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number,
/**
 * Requests that went through the gateway.
 */
gateway_requests: number,
/**
 * Whether one of the turns is still running.
 */
running: boolean, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

export type SessionTui = { session: SessionId,
/**
 * 80 by default, and kept within 2–1000.
 */
cols?: number | null,
/**
 * 24 by default, and kept within 2–1000.
 */
rows?: number | null,
/**
 * Stops the running turn, which would otherwise refuse the op.
 */
force?: boolean | null, };

/**
 * A row was added or changed.
 */
export type SessionUpdated = { row: SessionRow, };

/**
 * A session's usage. One that is not known has used nothing.
 */
export type SessionUsage = { session: SessionId, totals: UsageTotals, sessions: Array<SessionTotals>,
/**
 * Oldest first.
 */
turns: Array<TurnTotals>,
/**
 * Why the gateway's charges could not be read. The rest of the reply holds.
 */
billing_error?: string | null, };

export type SessionUsageGet = { session: SessionId, };

/**
 * The whole list, first opened first; or a page of it, newest first.
 */
export type Sessions = { sessions: Array<SessionRow>,
/**
 * In a page: whether older sessions follow.
 */
has_more?: boolean | null, next_cursor?: string | null, };

export type SetApprovalMode = { session: SessionId, mode: ApprovalMode, };

export type SetAttended = { session: SessionId, attended: boolean, };

export type SetGateway = { session: SessionId,
/**
 * `true` for the gateway, `false` for the engine's own login.
 */
gateway: boolean,
/**
 * The model from then on.
 */
model?: string | null, };

export type SkillInstall = { source: SkillSource,
/**
 * Its `id` in the catalog.
 */
skill: string,
/**
 * As for `skills_catalog`.
 */
backend?: string | null, };

export type SkillInstalled = {
/**
 * The skill's folder.
 */
path: string, };

export type SkillRemove = {
/**
 * Its `id` in the catalog.
 */
skill: string,
/**
 * As for `skills_catalog`.
 */
backend?: string | null, };

export type SkillSource = "jucode" | "anthropic";

export type SkillsCatalog = {
/**
 * The marketplace's first, then Anthropic's; each by name.
 */
skills: Array<CatalogSkill>,
/**
 * Why some are missing, such as a marketplace that can't be reached.
 */
warnings: Array<string>, installDir: string, };

export type SkillsCatalogGet = {
/**
 * `claude` means `~/.claude/skills`; anything else means `~/.jucode/skills`.
 */
backend?: string | null, };

/**
 * A cell that a recovery did not bring back.
 */
export type SkippedCell = { cell: string, reason: string, };

export type SlashCommand = { session: SessionId,
/**
 * The command with its slash and arguments.
 */
input: string, };

/**
 * What counts against a budget.
 */
export type Spending = { tokens: number, cost_usd: number, };

/**
 * Where and on what a session runs.
 */
export type Startup = { version: string, session_id: SessionId, profile_dir: string, config_path: string, cwd: string, model: string, context_window: number, };

export type Steer = { session: SessionId,
/**
 * A place in the queue: 0 by default; negative counts from the end.
 */
index?: number | null,
/**
 * In place of `index`, which another client's message can shift.
 */
execution_id?: string | null, };

export type StopTask = { session: SessionId, task_id: string, };

/**
 * One entry of a subagent's own conversation.
 */
export type SubagentItem = { "role": "user", content: string, } | { "role": "assistant", content: string, } | { "role": "reasoning", content: string, } | { "role": "tool", call_id: string, name: string, output: string, is_error: boolean, running: boolean, };

export type SubagentTranscript = { session: SessionId, agent_id: string, };

/**
 * A field that is left out stays as it is.
 */
export type Subscribe = { events?: EventScope | null, sessions?: ListUpdates | null, };

export type Subscribed = { events: EventScope, sessions: ListUpdates, };

/**
 * Where a conversation goes on.
 */
export type Surface = "gui" | "tui";

export type TaskOutput = { session: SessionId, task_id: string, };

export type TaskStatus = "planned" | "sent" | "running" | "waiting" | "done" | "failed";

/**
 * A size is kept within 2–1000. One that is left out stays as it is.
 */
export type TermAttach = { term: string, cols?: number | null, rows?: number | null, };

export type TermClose = { term: string, };

export type TermDetach = { term: string, };

/**
 * The terminal's shell has ended, and all its output has been sent.
 */
export type TermExit = { term: string,
/**
 * Null when a signal ended it.
 */
code: number | null, };

export type TermInput = { term: string,
/**
 * Raw bytes in base64.
 */
data: string, };

export type TermList = object;

export type TermOpen = {
/**
 * A path in a known directory; `~`, the default, is the home directory.
 */
cwd?: string | null,
/**
 * 80 by default, and kept within 2–1000.
 */
cols?: number | null,
/**
 * 24 by default, and kept within 2–1000.
 */
rows?: number | null,
/**
 * Whether the terminal outlives its connection.
 */
persist?: boolean | null, };

/**
 * The connection now holds the terminal. Its output follows.
 */
export type TermOpened = { term: string, cols: number, rows: number, };

/**
 * What a terminal's program wrote. It may end inside a character or an escape sequence.
 */
export type TermOutput = { term: string,
/**
 * At most 64 KiB of raw bytes, in base64.
 */
data: string, };

/**
 * A size is kept within 2–1000. One that is left out stays as it is.
 */
export type TermResize = { term: string, cols?: number | null, rows?: number | null, };

/**
 * A terminal in a list.
 */
export type TermRow = { term: string,
/**
 * The directory in which it started.
 */
cwd: string, cols: number, rows: number, persist: boolean,
/**
 * Whether a connection holds it.
 */
attached: boolean,
/**
 * Whether its shell ended while it was detached. Attaching shows its last screen, then `term_exit`.
 */
exited: boolean, created_at: number, };

/**
 * Another connection attached the terminal, so this one no longer holds it.
 */
export type TermTaken = { term: string, };

/**
 * The terminals that the caller holds or may attach, oldest first.
 */
export type Terms = { terms: Array<TermRow>, };

/**
 * A reminder that an agent has set.
 */
export type Timer = { timer: string, agent: string,
/**
 * The session that it wakes; `null` starts one.
 */
session: SessionId | null, fire_at: number, body: string, };

export type TimerCancel = { timer: string, };

export type TimerCancelled = { timer: string, };

export type TimerList = { agent?: string | null, };

/**
 * The active timers, soonest first. Those of all agents are broadcast on every change.
 */
export type Timers = { timers: Array<Timer>, };

export type TokenRotate = object;

export type TranscriptPage = { session: SessionId,
/**
 * The `before` of the page that follows this one; the newest page without it.
 */
before?: string | null,
/**
 * 100 items by default.
 */
limit?: number | null, };

/**
 * A message of the conversation on any branch, or a branch's name. `/checkout ID` goes on from it.
 */
export type TreeNode = { id: string, parent_id: string | null, label: string,
/**
 * The conversation goes on from this one.
 */
active: boolean, };

export type TurnTotals = {
/**
 * The `billing_turn` of its `usage` events.
 */
turn_id: string, session: SessionId, turns: number,
/**
 * Points that the gateway has settled, with each group's multiplier already in them. `null` while there are none.
 */
gateway_cost: number | null,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests through the gateway whose charge is not known yet.
 */
pending_requests: number,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number,
/**
 * Requests that went through the gateway.
 */
gateway_requests: number,
/**
 * Whether one of the turns is still running.
 */
running: boolean, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

/**
 * Staged, unstaged and untracked changes against the last commit.
 */
export type UnifiedDiff = { path: string, file: string | null,
/**
 * At most 1 MiB.
 */
diff: string, truncated: boolean, };

export type Unqueue = { session: SessionId,
/**
 * A place in the queue: 0 by default; negative counts from the end.
 */
index?: number | null,
/**
 * In place of `index`, which another client's message can shift.
 */
execution_id?: string | null, };

export type Unwatch = { session: SessionId, };

/**
 * One chunk. The first has `name`; the others have `upload` and `offset`.
 */
export type Upload = {
/**
 * The file's name, which the daemon makes safe.
 */
name?: string | null,
/**
 * The id from the first reply. Any connection may go on with it.
 */
upload?: string | null,
/**
 * The bytes received so far.
 */
offset?: number | null,
/**
 * Base64 of at most 4 MiB.
 */
data: string,
/**
 * Ends the file. The reply is then `uploaded`.
 */
last?: boolean | null, };

/**
 * A chunk was received, and more are expected.
 */
export type UploadPart = { upload: string,
/**
 * The bytes received so far, and so the next chunk's `offset`.
 */
size: number, };

/**
 * The whole file is on disk.
 */
export type Uploaded = { upload: string, path: string, name: string, size: number,
/**
 * Whether its bytes are those of a PNG, JPEG, GIF or WebP file.
 */
image: boolean, };

export type UsageImportLegacy = {
/**
 * By `YYYY-MM-DD`.
 */
days: { [key in string]: LegacyDay }, };

export type UsageImported = {
/**
 * False if there has been an import before: nothing was added.
 */
imported: boolean, };

export type UsageLocal = {
/**
 * How many days, today among them: 30 by default, and from 1 to 3,660.
 */
days?: number | null,
/**
 * The minutes by which UTC is ahead of the client's clock, as JavaScript's `getTimezoneOffset` gives them.
 */
tz_offset?: number | null, };

export type UsageSum = { turns: number,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

/**
 * Cached input is part of the input, and reasoning is part of the output. Points and dollars are never added up.
 */
export type UsageTotals = { turns: number,
/**
 * Points that the gateway has settled, with each group's multiplier already in them. `null` while there are none.
 */
gateway_cost: number | null,
/**
 * US dollars at reference prices, for the requests that had one. `null` if none had.
 */
estimated_cost_usd: number | null,
/**
 * Requests through the gateway whose charge is not known yet.
 */
pending_requests: number,
/**
 * Requests that `estimated_cost_usd` leaves out.
 */
unpriced_requests: number,
/**
 * Requests that went through the gateway.
 */
gateway_requests: number,
/**
 * Whether one of the turns is still running.
 */
running: boolean, input_tokens: number, cached_input_tokens: number, cache_write_tokens: number, output_tokens: number, reasoning_tokens: number, };

export type UserMessage = { session: SessionId, content: string,
/**
 * Paths of PNG, JPEG, GIF or WebP files.
 */
images?: Array<string> | null,
/**
 * A message whose key this session has seen, even before a restart, runs nothing.
 */
dedupe_key?: string | null,
/**
 * Pinned comments, which go with this message and no other. They need a `dedupe_key`.
 */
comments?: Array<string> | null, };

export type Watch = { session: SessionId,
/**
 * Resumes after the event with this `seq`.
 */
after?: number | null,
/**
 * The epoch in which `after` was seen.
 */
epoch?: string | null,
/**
 * Limits a snapshot to the last so many items, and to 64 KiB.
 */
tail?: number | null, };

export type Watching = { session: SessionId, watching: boolean, epoch: string,
/**
 * The last event that the snapshot or replay covers.
 */
seq: number,
/**
 * Absent if there is no such session; nothing follows then.
 */
state?: SessionState | null,
/**
 * The turn that is running.
 */
execution_id?: string | null,
/**
 * Why the last turn failed, if it did.
 */
failure?: string | null, };

/**
 * The mode to work in, as a client or an engine names it.
 */
export type WorkMode = "ask" | "plan" | "auto" | "edits" | "all" | "manual" | "read-only" | "auto-edit" | "full-auto" | "full-access";

/**
 * What one of a requirement's sessions is doing.
 */
export type WorkState = "running" | "waiting" | "failed" | "idle";

/**
 * Subagents that a script runs in phases.
 */
export type Workflow = { id: string, tool_use_id: string | null, name: string, description: string, status: string, phases: Array<Phase>, agents: Array<AgentRun>, started_at: number | null, duration_ms: number | null, tokens: number | null, tool_calls: number | null, };

/**
 * A named group of projects. Keys that are not listed here are kept as the client sent them.
 */
export type WorkspaceRow = { id: string, name: string, is_default?: boolean | null,
/**
 * `#rrggbb`.
 */
color?: string | null,
/**
 * Shaped as an agent's icon.
 */
icon?: JsonValue | null, projects: Array<Project>, };

/**
 * Every workspace. Also sent on connect and broadcast on every change.
 */
export type Workspaces = {
/**
 * Counts the saves; 0 before the first.
 */
rev: number, workspaces: Array<WorkspaceRow>, };

export type WorkspacesGet = object;

export type WorkspacesSet = {
/**
 * The `rev` of the list that this one was made from.
 */
rev: number, workspaces: Array<WorkspaceRow>, };

/** Each op's request and reply, by its name. */
export type Ops = {
  /** Checks that the connection is alive. */
  ping: { request: Ping, reply: Frames["pong"] },
  /** Chooses which broadcasts this connection receives. */
  subscribe: { request: Subscribe, reply: Frames["subscribed"] },
  /** Has the daemon exit once no session is running. */
  restart_when_idle: { request: RestartWhenIdle, reply: Frames["ok"] },
  /** Describes the daemon's process. */
  daemon_status: { request: DaemonStatusGet, reply: Frames["daemon_status"] },
  /** Checks the model, engines, sandbox, kernels, relay and state files from inside the daemon. It spends no token. */
  doctor: { request: Doctor, reply: Frames["diagnosis"] },
  /** Makes a code that pairs one device within 5 minutes. */
  pair_start: { request: PairStart, reply: Frames["pairing"] },
  /** Makes a code that signs one browser in as a local client within 5 minutes, through `POST /api/login`. */
  login_start: { request: LoginStart, reply: Frames["login"] },
  /** Lists the paired devices. */
  device_list: { request: DeviceList, reply: Frames["devices"] },
  /** Unpairs a device, and ends its connections and terminals at once. */
  device_revoke: { request: DeviceRevoke, reply: Frames["device_revoked"] },
  /** Replaces the daemon's token, voids the open pairing codes, and ends every local connection and terminal. */
  token_rotate: { request: TokenRotate, reply: Frames["ok"] },
  /** Says whether the link to the relay is on and connected. */
  relay_status: { request: RelayStatusGet, reply: Frames["relay_status"] },
  /** Turns the link to the relay on or off, for good. */
  relay_set: { request: RelaySet, reply: Frames["relay_status"] },
  /** Makes a link that pairs one device through the relay within 5 minutes. */
  pair_link: { request: PairLinkGet, reply: Frames["pair_link"] },
  /** Gets the key with which a browser subscribes to the relay's notifications. */
  push_key: { request: PushKeyGet, reply: Frames["push_key"] },
  /** Has notifications sent to this device. A subscription that another device had moves to this one. */
  push_subscribe: { request: PushSubscribe, reply: Frames["push_subscribed"] },
  /** Removes one of this device's subscriptions. */
  push_unsubscribe: { request: PushUnsubscribe, reply: Frames["push_unsubscribed"] },
  /** Sends a notification to each of this device's subscriptions. */
  push_test: { request: PushTest, reply: Frames["push_tested"] },
  /** Lists the sessions. */
  session_list: { request: SessionList, reply: Frames["sessions"] },
  /** Lists the conversations saved for a directory, whoever ran them. */
  session_history: { request: SessionHistory, reply: Frames["session_history"] },
  /** Finds messages in every session that is not hidden, whatever its engine. */
  session_search: { request: SessionSearch, reply: Frames["session_search"] },
  /** Starts a session. Its startup events follow the reply. */
  session_create: { request: SessionCreate, reply: Frames["session_created"] },
  /** Reopens a closed session, or takes up a saved conversation. */
  session_open: { request: SessionOpen, reply: Frames["session_opened"] },
  /** Ends a session's turn and processes, and broadcasts `session_closed`. Its conversation and queue stay. */
  session_close: { request: SessionClose, reply: Frames["ok"] },
  /** Erases a session that is not running. */
  session_delete: { request: SessionDelete, reply: Frames["session_deleted"] },
  /** Renames, archives, hides or groups a session. */
  session_meta: { request: SessionMeta, reply: Frames["ok"] },
  /** Attends a session. A snapshot or a replay follows the reply. */
  watch: { request: Watch, reply: Frames["watching"] },
  /** Stops attending a session. */
  unwatch: { request: Unwatch, reply: Frames["watching"] },
  /** Reads a conversation backwards, a page at a time. */
  transcript_page: { request: TranscriptPage, reply: Frames["transcript_page"] },
  /** Reads the whole of an item that was cut, a page at a time. */
  output_read: { request: OutputRead, reply: Frames["output_read"] },
  /** Starts a turn, or queues behind the running one. Reopens a closed session. */
  user_message: { request: UserMessage, reply: Frames["admitted"] },
  /** Tells what became of a message. */
  admission_get: { request: AdmissionGet, reply: Frames["admission"] },
  /** Runs a slash command. */
  command: { request: SlashCommand, reply: Frames["ok"] },
  /** Moves a queued message into the running turn. */
  steer: { request: Steer, reply: Frames["ok"] },
  /** Withdraws a queued message. */
  unqueue: { request: Unqueue, reply: Frames["ok"] },
  /** Ends the running turn. The queue goes on. */
  interrupt: { request: Interrupt, reply: Frames["ok"] },
  /** Unblocks a session in which a tool's outcome is unknown. */
  ack_interrupted: { request: AckInterrupted, reply: Frames["ok"] },
  /** Answers an `approval_request`. */
  approve: { request: Approve, reply: Frames["ok"] },
  /** Answers a `proposed_plan`, and starts the turn that carries it out or revises it. */
  approve_plan: { request: ApprovePlan, reply: Frames["ok"] },
  /** Changes which tool calls ask, from the next call on. */
  set_approval_mode: { request: SetApprovalMode, reply: Frames["ok"] },
  /** Always refused by the daemon, where a session is attended while it is watched. */
  set_attended: { request: SetAttended, reply: Frames["ok"] },
  /** Queues a cell behind those of the agent and of other clients. Reopens a closed session. */
  cell_run: { request: CellRun, reply: Frames["cell_accepted"] },
  /** Interrupts a cell if it runs, and withdraws it if it waits. */
  cell_interrupt: { request: CellInterrupt, reply: Frames["ok"] },
  /** Ends a kernel with its variables, and the cell that runs in it. The next cell starts a new one. */
  kernel_restart: { request: KernelRestart, reply: Frames["ok"] },
  /** Reads a notebook backwards, a page at a time. It starts no kernel. */
  notebook_get: { request: NotebookGet, reply: Frames["notebook"] },
  /** Gives a notebook as an `.ipynb` file. */
  notebook_export: { request: NotebookExport, reply: Frames["notebook_file"] },
  /** Brings back what an ended kernel held, by running again the cells that are known to be safe. */
  notebook_recover: { request: NotebookRecover, reply: Frames["recovery_accepted"] },
  /** Lists the versions of the files that a session's cells wrote, with their comments and deliveries. */
  artifact_list: { request: ArtifactList, reply: Frames["artifacts"] },
  /** Reads a version's bytes, a part at a time. */
  artifact_read: { request: ArtifactRead, reply: Frames["artifact_read"] },
  /** Pins a comment on a version. It reaches the agent with the `user_message` that names it. */
  comment_pin: { request: CommentPin, reply: Frames["comment_pinned"] },
  /** Removes a comment that no message has taken. */
  comment_remove: { request: CommentRemove, reply: Frames["ok"] },
  /** Lists the engines, and says which can run here. */
  engine_list: { request: EngineList, reply: Frames["engines"] },
  /** Stops a background task. `background_tasks` and `task_done` follow. */
  stop_task: { request: StopTask, reply: Frames["ok"] },
  /** Asks for a `task_output` event. */
  task_output: { request: TaskOutput, reply: Frames["ok"] },
  /** Asks for an `mcp_servers` event. */
  mcp_list: { request: McpList, reply: Frames["ok"] },
  /** Adds an MCP server to config.json, or replaces it. Without `session` the answer is `mcp_saved`. `mcp_servers` follows in every open session of the built-in engine. */
  mcp_set: { request: McpSet, reply: Frames["ok"] },
  /** Removes an MCP server from config.json. Answered as `mcp_set` is. */
  mcp_remove: { request: McpRemove, reply: Frames["ok"] },
  /** Turns an MCP server on or off: in config.json, or for the session if the server is its own or its engine's. Answered as `mcp_set` is. */
  mcp_toggle: { request: McpToggle, reply: Frames["ok"] },
  /** Connects to an MCP server again. `mcp_servers` follows. */
  mcp_reconnect: { request: McpReconnect, reply: Frames["ok"] },
  /** Asks for an `mcp_login` event. */
  mcp_login: { request: McpLogin, reply: Frames["ok"] },
  /** Asks for an `agent_runs` event. */
  agent_runs: { request: AgentRuns, reply: Frames["ok"] },
  /** Asks for a `subagent_transcript` event. */
  subagent_transcript: { request: SubagentTranscript, reply: Frames["ok"] },
  /** Asks for a `permission_rules` event. */
  permission_rules: { request: PermissionRules, reply: Frames["ok"] },
  /** Says whether the daemon's computer is signed in to the JuCode gateway, and lists its models and groups. */
  gateway_catalog: { request: GatewayCatalogGet, reply: Frames["gateway_catalog"] },
  /** Moves a Claude Code or Codex session onto the gateway or off it, once no turn runs. Its row's `gateway` follows. */
  set_gateway: { request: SetGateway, reply: Frames["ok"] },
  /** Counts a session's tokens and costs, turn by turn, with what the gateway has charged. */
  session_usage: { request: SessionUsageGet, reply: Frames["session_usage"] },
  /** The same for the sessions that a scheduled task has run in. */
  schedule_usage: { request: ScheduleUsageGet, reply: Frames["schedule_usage"] },
  /** Sums this computer's usage by day, project, channel, model and engine. */
  usage_local: { request: UsageLocal, reply: Frames["usage_local"] },
  /** Adds the days that JuCode Desktop counted by itself to the ledger, once. */
  usage_import_legacy: { request: UsageImportLegacy, reply: Frames["usage_imported"] },
  /** Lists the skills of the JuCode marketplace and of Anthropic's repository. */
  skills_catalog: { request: SkillsCatalogGet, reply: Frames["skills_catalog"] },
  /** Downloads a skill of the catalog. It replaces an older install only once it is whole. */
  skill_install: { request: SkillInstall, reply: Frames["skill_installed"] },
  /** Deletes an installed skill's folder, with any changes made to it. */
  skill_remove: { request: SkillRemove, reply: Frames["ok"] },
  /** Lists the deferred actions. */
  actions_list: { request: ActionsList, reply: Frames["actions"] },
  /** Runs or declines a deferred action. Reopens a closed session. */
  decide_action: { request: DecideAction, reply: Frames["ok"] },
  /** Puts an open item aside without answering it. */
  item_close: { request: ItemClose, reply: Frames["item_closed"] },
  /** Puts a closed item back, and takes its session out of the archive. */
  item_reopen: { request: ItemReopen, reply: Frames["item_reopened"] },
  /** Lists the long-lived agents. */
  agent_list: { request: AgentList, reply: Frames["agents"] },
  /** Makes an agent and its folder. */
  agent_create: { request: AgentCreate, reply: Frames["agent_created"] },
  /** Reads an agent's settings, brief, memory index and sessions. */
  agent_get: { request: AgentGet, reply: Frames["agent"] },
  /** Changes an agent's settings or role. */
  agent_update: { request: AgentUpdate, reply: Frames["agent_updated"] },
  /** Removes an agent that is not working, with its folder, timers and questions. Its sessions stay listed. */
  agent_delete: { request: AgentDelete, reply: Frames["agent_deleted"] },
  /** Reads one of an agent's notes. */
  agent_memory_read: { request: AgentMemoryRead, reply: Frames["agent_memory"] },
  /** Rewrites a file of an agent's brief or memory. */
  agent_file_save: { request: AgentFileSave, reply: Frames["ok"] },
  /** Records a message to an agent. `message_delivered` tells when it has reached a session. */
  message_send: { request: MessageSend, reply: Frames["message_accepted"] },
  /** Lists the latest messages to agents, and what became of each. */
  message_list: { request: MessageList, reply: Frames["messages"] },
  /** Lists the agents' active timers. */
  timer_list: { request: TimerList, reply: Frames["timers"] },
  /** Cancels a timer that has not fired. */
  timer_cancel: { request: TimerCancel, reply: Frames["timer_cancelled"] },
  /** Lists the scheduled tasks. */
  schedule_list: { request: ScheduleList, reply: Frames["schedules"] },
  /** Makes or changes a scheduled task. */
  schedule_save: { request: ScheduleSave, reply: Frames["schedule_saved"] },
  /** Removes a scheduled task. */
  schedule_delete: { request: ScheduleDelete, reply: Frames["schedule_deleted"] },
  /** Runs a scheduled task now, enabled or not. Its next run stays as it is. */
  schedule_run: { request: ScheduleRun, reply: Frames["schedule_started"] },
  /** Lists the agents' questions. */
  question_list: { request: QuestionList, reply: Frames["questions"] },
  /** Answers a question, and wakes the session that asked it. */
  question_answer: { request: QuestionAnswer, reply: Frames["question_answered"] },
  /** Lists the latest reports. */
  report_list: { request: ReportList, reply: Frames["reports"] },
  /** Marks a report as read. */
  report_read: { request: ReportRead, reply: Frames["report_read"] },
  /** Lists the requirements. */
  requirement_list: { request: RequirementList, reply: Frames["requirements"] },
  /** Notes a requirement. */
  requirement_create: { request: RequirementCreate, reply: Frames["requirement_created"] },
  /** Changes a requirement's words, project or state. */
  requirement_update: { request: RequirementUpdate, reply: Frames["requirement_saved"] },
  /** Removes a requirement and its images. Its sessions stay. */
  requirement_delete: { request: RequirementDelete, reply: Frames["requirement_deleted"] },
  /** Has a session work on a requirement, which becomes open. The session leaves any other, and that one's gate. */
  requirement_link: { request: RequirementLink, reply: Frames["requirement_linked"] },
  /** Takes a session off a requirement, and ends a gate on it. */
  requirement_unlink: { request: RequirementUnlink, reply: Frames["requirement_unlinked"] },
  /** Reads one of a requirement's images. */
  requirement_image: { request: RequirementImageGet, reply: Frames["requirement_image"] },
  /** Starts a session on a requirement behind the gate: read-only, it explains its understanding. */
  requirement_begin: { request: RequirementBegin, reply: Frames["requirement_begun"] },
  /** Confirms the gate's step. The last confirmation sends the session to work. */
  requirement_confirm: { request: RequirementConfirm, reply: Frames["requirement_confirmed"] },
  /** Sends words to a requirement's latest session, or starts a new one behind the gate. */
  requirement_reply: { request: RequirementReply, reply: Frames["requirement_replied"] },
  /** Decides an agent's proposal to note or close a requirement. */
  requirement_proposal: { request: RequirementProposal, reply: Frames["requirement_proposal_decided"] },
  /** Lists the dispatches. */
  dispatch_list: { request: DispatchList, reply: Frames["dispatches"] },
  /** Hands over a batch of requests, to be split into tasks. */
  dispatch_send: { request: DispatchSend, reply: Frames["dispatch_started"] },
  /** Approves or turns down a dispatch's plan, while it is `awaiting`. */
  dispatch_confirm: { request: DispatchConfirm, reply: Frames["dispatch_confirmed"] },
  /** Ends a dispatch, and stops its tasks that are under way. */
  dispatch_cancel: { request: DispatchCancel, reply: Frames["dispatch_cancelled"] },
  /** Lists the workspaces and their projects. */
  workspaces: { request: WorkspacesGet, reply: Frames["workspaces"] },
  /** Replaces the workspaces, unless another client has changed them since `rev`. */
  workspaces_set: { request: WorkspacesSet, reply: Frames["workspaces"] },
  /** Adds an existing directory as a project. */
  project_add: { request: ProjectAdd, reply: Frames["workspaces"] },
  /** Makes a folder and adds it as a project. */
  project_create: { request: ProjectCreate, reply: Frames["workspaces"] },
  /** Takes a project off the list. Its files stay. */
  project_remove: { request: ProjectRemove, reply: Frames["workspaces"] },
  /** Lists a folder, without `.git` and what git ignores. */
  fs_list: { request: FsList, reply: Frames["fs_list"] },
  /** Reads the start of a file as text. */
  fs_read: { request: FsRead, reply: Frames["fs_read"] },
  /** Reads an image. */
  fs_image: { request: FsImage, reply: Frames["fs_image"] },
  /** Lists the changed files in a directory. */
  git_status: { request: GitStatus, reply: Frames["git_status"] },
  /** Shows the changes in a directory, untracked files included. */
  git_diff: { request: GitDiff, reply: Frames["git_diff"] },
  /** Sends a chunk of a file. Each but the last is answered by `upload_part` instead. */
  upload: { request: Upload, reply: Frames["uploaded"] },
  /** Runs the user's login shell on a pty. Its output follows the reply. */
  term_open: { request: TermOpen, reply: Frames["term_opened"] },
  /** Writes to a terminal's program, in order. */
  term_input: { request: TermInput, reply: Frames["ok"] },
  /** Changes a terminal's size. */
  term_resize: { request: TermResize, reply: Frames["ok"] },
  /** Ends a terminal's shell. `term_exit` follows. */
  term_close: { request: TermClose, reply: Frames["ok"] },
  /** Lists the terminals that the caller holds or may attach. */
  term_list: { request: TermList, reply: Frames["terms"] },
  /** Takes a persistent terminal, also from another connection. Its screen follows the reply. */
  term_attach: { request: TermAttach, reply: Frames["term_opened"] },
  /** Lets go of a persistent terminal, which runs on. */
  term_detach: { request: TermDetach, reply: Frames["ok"] },
  /** Moves a conversation into its engine's own terminal interface, until that terminal ends. */
  session_tui: { request: SessionTui, reply: Frames["term_opened"] },
};

/** Each frame's fields, by its type. */
export type Frames = {
  hello: Hello,
  ok: Done,
  error: ErrorFrame,
  pong: Pong,
  daemon_status: DaemonStatus,
  diagnosis: Diagnosis,
  subscribed: Subscribed,
  daemon_restarting: DaemonRestarting,
  pairing: Pairing,
  login: Login,
  devices: Devices,
  device_revoked: DeviceRevoked,
  relay_status: RelayStatus,
  pair_link: PairLink,
  push_key: PushKey,
  push_subscribed: PushSubscribed,
  push_unsubscribed: PushUnsubscribed,
  push_tested: PushTested,
  sessions: Sessions,
  session_updated: SessionUpdated,
  session_removed: SessionRemoved,
  session_history: History,
  session_search: Hits,
  session_created: SessionCreated,
  session_opened: SessionOpened,
  session_closed: SessionClosed,
  session_deleted: SessionDeleted,
  watching: Watching,
  replay_begin: ReplayBegin,
  replay_end: ReplayEnd,
  gap: Gap,
  transcript_page: Page,
  output_read: Output,
  admitted: Admitted,
  admission: Admission,
  engines: Engines,
  gateway_catalog: GatewayCatalog,
  cell_accepted: CellAccepted,
  notebook: Notebook,
  notebook_file: NotebookFile,
  recovery_accepted: RecoveryAccepted,
  artifacts: Artifacts,
  artifact_read: ArtifactBytes,
  comment_pinned: CommentPinned,
  session_usage: SessionUsage,
  schedule_usage: ScheduleUsage,
  usage_local: LocalUsage,
  usage_imported: UsageImported,
  skills_catalog: SkillsCatalog,
  skill_installed: SkillInstalled,
  actions: Actions,
  item_closed: ItemClosed,
  item_reopened: ItemReopened,
  agents: Agents,
  agent_created: AgentCreated,
  agent: AgentDetail,
  agent_updated: AgentUpdated,
  agent_deleted: AgentDeleted,
  agent_memory: AgentMemory,
  message_accepted: MessageAccepted,
  message_delivered: MessageDelivered,
  messages: Messages,
  timers: Timers,
  timer_cancelled: TimerCancelled,
  schedules: Schedules,
  schedule_saved: ScheduleSaved,
  schedule_deleted: ScheduleDeleted,
  schedule_started: ScheduleStarted,
  questions: Questions,
  question_answered: QuestionAnswered,
  reports: Reports,
  report_posted: ReportPosted,
  report_read: ReportWasRead,
  requirements: Requirements,
  requirement_created: RequirementCreated,
  requirement_saved: RequirementSaved,
  requirement_deleted: RequirementDeleted,
  requirement_linked: RequirementLinked,
  requirement_unlinked: RequirementUnlinked,
  requirement_image: RequirementImage,
  requirement_begun: RequirementBegun,
  requirement_confirmed: RequirementConfirmed,
  requirement_replied: RequirementReplied,
  requirement_proposal_decided: RequirementProposalDecided,
  dispatches: Dispatches,
  dispatch_started: DispatchStarted,
  dispatch_confirmed: DispatchConfirmed,
  dispatch_cancelled: DispatchCancelled,
  workspaces: Workspaces,
  fs_list: Listing,
  fs_read: FileText,
  fs_image: FileImage,
  git_status: Changes,
  git_diff: UnifiedDiff,
  mcp_saved: McpSaved,
  upload_part: UploadPart,
  uploaded: Uploaded,
  term_opened: TermOpened,
  term_output: TermOutput,
  term_exit: TermExit,
  term_taken: TermTaken,
  terms: Terms,
};

/** A session's event. It has no `seq` when it is part of a snapshot. */
export type SessionEvent = Event & { session: SessionId, seq?: number };

/** A frame that is no session's event. A reply echoes the request's `id`. */
export type DaemonFrame = { [T in keyof Frames]: { type: T, id?: unknown } & Frames[T] }[keyof Frames];

/** Anything that the daemon sends. */
export type ServerFrame = DaemonFrame | SessionEvent;

/** Anything that a client sends. */
export type ClientFrame = { [N in keyof Ops]: { op: N, id?: unknown } & Ops[N]["request"] }[keyof Ops];
