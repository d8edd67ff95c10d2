//! The op table. An op is declared here once: its name, who may call it, its request and its reply.
//!
//! `on socket` marks one that is of use only to a connection that stays open, so that it has no route in `/api/v1`.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::*;

/// Who is at the other end of a connection.
#[macro_rules_attribute::apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Holds the daemon's own token.
    Local,
    /// A paired device.
    Device,
}

/// Who may call an op.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Every client.
    Any,
    /// Local clients only.
    Local,
    /// Paired devices only.
    Device,
}

/// A request, tied to its name and its reply.
pub trait Op: Serialize + DeserializeOwned {
    /// The value of `op`.
    const NAME: &'static str;
    /// What answers it.
    type Reply: Frame;
}

/// A frame from the daemon that is not a session's event.
pub trait Frame: Serialize + DeserializeOwned + Send + 'static {
    /// The value of `type`.
    const TYPE: &'static str;
}

macro_rules! ops {
    ($($(#[doc = $doc:literal])+ $name:literal, $access:ident, $op:ident => $reply:ident $(on $only:ident)?;)*) => {
        /// Any op, with its fields.
        #[derive(Debug, Clone, PartialEq)]
        pub enum Request {
            $($(#[doc = $doc])+ $op($op),)*
        }

        $(impl Op for $op {
            const NAME: &'static str = $name;
            type Reply = $reply;
        })*

        impl Request {
            /// Checks the caller's rights, and only then reads the op's fields.
            pub(crate) fn read(name: &str, role: Role, fields: Value) -> Result<Self> {
                match name {
                    $($name => read_op($name, Access::$access, role, fields).map(Self::$op),)*
                    _ => Err(Error::unknown_op(format!("there is no op named `{}`", text::head(name, 64)))),
                }
            }
        }

        /// Whether an op is marked `on socket`.
        pub(crate) fn needs_socket(name: &str) -> bool {
            matches!((name, "socket"), $($(| ($name, stringify!($only)))?)*)
        }

        #[cfg(test)]
        pub(crate) fn describe_ops(into: &mut crate::generate::Description) {
            $(into.op::<$op>(Access::$access, concat!($($doc),+));)*
        }
    };
}

macro_rules! frames {
    ($($name:literal => $frame:ident,)*) => {
        $(impl Frame for $frame {
            const TYPE: &'static str = $name;
        })*

        #[cfg(test)]
        pub(crate) fn describe_frames(into: &mut crate::generate::Description) {
            $(into.frame::<$frame>();)*
        }
    };
}

fn read_op<T: DeserializeOwned>(name: &str, access: Access, role: Role, fields: Value) -> Result<T> {
    if access == Access::Local && role != Role::Local {
        return Err(Error::forbidden(format!("only a local client may send `{name}`")));
    }
    if access == Access::Device && role != Role::Device {
        return Err(Error::forbidden(format!("only a paired device may send `{name}`")));
    }
    serde_path_to_error::deserialize(fields)
        .map_err(|error| Error::bad_request(format!("{name}: {}", text::head(&error.to_string(), 400))))
}

ops! {
    /// Checks that the connection is alive.
    "ping", Any, Ping => Pong;
    /// Chooses which broadcasts this connection receives.
    "subscribe", Any, Subscribe => Subscribed on socket;
    /// Has the daemon exit once no session is running.
    "restart_when_idle", Local, RestartWhenIdle => Done;
    /// Describes the daemon's process.
    "daemon_status", Local, DaemonStatusGet => DaemonStatus;
    /// Checks the model, engines, sandbox, kernels, relay and state files from inside the daemon. It spends no token.
    "doctor", Local, Doctor => Diagnosis;

    /// Makes a code that pairs one device within 5 minutes.
    "pair_start", Local, PairStart => Pairing;
    /// Makes a code that signs one browser in as a local client within 5 minutes, through `POST /api/login`.
    "login_start", Local, LoginStart => Login;
    /// Lists the paired devices.
    "device_list", Local, DeviceList => Devices;
    /// Unpairs a device, and ends its connections and terminals at once.
    "device_revoke", Local, DeviceRevoke => DeviceRevoked;
    /// Replaces the daemon's token, voids the open pairing codes, and ends every local connection and terminal.
    "token_rotate", Local, TokenRotate => Done;

    /// Says whether the link to the relay is on and connected.
    "relay_status", Local, RelayStatusGet => RelayStatus;
    /// Turns the link to the relay on or off, for good.
    "relay_set", Local, RelaySet => RelayStatus;
    /// Makes a link that pairs one device through the relay within 5 minutes.
    "pair_link", Local, PairLinkGet => PairLink;
    /// Gets the key with which a browser subscribes to the relay's notifications.
    "push_key", Any, PushKeyGet => PushKey;
    /// Has notifications sent to this device. A subscription that another device had moves to this one.
    "push_subscribe", Device, PushSubscribe => PushSubscribed;
    /// Removes one of this device's subscriptions.
    "push_unsubscribe", Device, PushUnsubscribe => PushUnsubscribed;
    /// Sends a notification to each of this device's subscriptions.
    "push_test", Device, PushTest => PushTested;

    /// Lists the sessions.
    "session_list", Any, SessionList => Sessions;
    /// Lists the conversations saved for a directory, whoever ran them.
    "session_history", Any, SessionHistory => History;
    /// Finds messages in every session that is not hidden, whatever its engine.
    "session_search", Any, SessionSearch => Hits;
    /// Starts a session. Its startup events follow the reply.
    "session_create", Any, SessionCreate => SessionCreated;
    /// Reopens a closed session, or takes up a saved conversation.
    "session_open", Any, SessionOpen => SessionOpened;
    /// Ends a session's turn and processes, and broadcasts `session_closed`. Its conversation and queue stay.
    "session_close", Any, SessionClose => Done;
    /// Erases a session that is not running.
    "session_delete", Any, SessionDelete => SessionDeleted;
    /// Renames, archives, hides or groups a session.
    "session_meta", Any, SessionMeta => Done;

    /// Attends a session. A snapshot or a replay follows the reply.
    "watch", Any, Watch => Watching on socket;
    /// Stops attending a session.
    "unwatch", Any, Unwatch => Watching on socket;
    /// Reads a conversation backwards, a page at a time.
    "transcript_page", Any, TranscriptPage => Page;
    /// Reads the whole of an item that was cut, a page at a time.
    "output_read", Any, OutputRead => Output;

    /// Starts a turn, or queues behind the running one. Reopens a closed session.
    "user_message", Any, UserMessage => Admitted;
    /// Tells what became of a message.
    "admission_get", Any, AdmissionGet => Admission;
    /// Runs a slash command.
    "command", Any, SlashCommand => Done;
    /// Moves a queued message into the running turn.
    "steer", Any, Steer => Done;
    /// Withdraws a queued message.
    "unqueue", Any, Unqueue => Done;
    /// Ends the running turn. The queue goes on.
    "interrupt", Any, Interrupt => Done;
    /// Unblocks a session in which a tool's outcome is unknown.
    "ack_interrupted", Any, AckInterrupted => Done;
    /// Answers an `approval_request`.
    "approve", Any, Approve => Done;
    /// Answers a `proposed_plan`, and starts the turn that carries it out or revises it.
    "approve_plan", Any, ApprovePlan => Done;
    /// Changes which tool calls ask, from the next call on.
    "set_approval_mode", Any, SetApprovalMode => Done;
    /// Always refused by the daemon, where a session is attended while it is watched.
    "set_attended", Any, SetAttended => Done;

    /// Queues a cell behind those of the agent and of other clients. Reopens a closed session.
    "cell_run", Any, CellRun => CellAccepted;
    /// Interrupts a cell if it runs, and withdraws it if it waits.
    "cell_interrupt", Any, CellInterrupt => Done;
    /// Ends a kernel with its variables, and the cell that runs in it. The next cell starts a new one.
    "kernel_restart", Any, KernelRestart => Done;
    /// Reads a notebook backwards, a page at a time. It starts no kernel.
    "notebook_get", Any, NotebookGet => Notebook;
    /// Gives a notebook as an `.ipynb` file.
    "notebook_export", Any, NotebookExport => NotebookFile;
    /// Brings back what an ended kernel held, by running again the cells that are known to be safe.
    "notebook_recover", Any, NotebookRecover => RecoveryAccepted;
    /// Lists the versions of the files that a session's cells wrote, with their comments and deliveries.
    "artifact_list", Any, ArtifactList => Artifacts;
    /// Reads a version's bytes, a part at a time.
    "artifact_read", Any, ArtifactRead => ArtifactBytes;
    /// Pins a comment on a version. It reaches the agent with the `user_message` that names it.
    "comment_pin", Any, CommentPin => CommentPinned;
    /// Removes a comment that no message has taken.
    "comment_remove", Any, CommentRemove => Done;

    /// Lists the engines, and says which can run here.
    "engine_list", Any, EngineList => Engines;
    /// Stops a background task. `background_tasks` and `task_done` follow.
    "stop_task", Any, StopTask => Done;
    /// Asks for a `task_output` event.
    "task_output", Any, TaskOutput => Done on socket;
    /// Asks for an `mcp_servers` event.
    "mcp_list", Any, McpList => Done on socket;
    /// Adds an MCP server to config.json, or replaces it. Without `session` the answer is `mcp_saved`. `mcp_servers` follows in every open session of the built-in engine.
    "mcp_set", Local, McpSet => Done;
    /// Removes an MCP server from config.json. Answered as `mcp_set` is.
    "mcp_remove", Local, McpRemove => Done;
    /// Turns an MCP server on or off: in config.json, or for the session if the server is its own or its engine's. Answered as `mcp_set` is.
    "mcp_toggle", Local, McpToggle => Done;
    /// Connects to an MCP server again. `mcp_servers` follows.
    "mcp_reconnect", Any, McpReconnect => Done;
    /// Asks for an `mcp_login` event.
    "mcp_login", Any, McpLogin => Done on socket;
    /// Asks for an `agent_runs` event.
    "agent_runs", Any, AgentRuns => Done on socket;
    /// Asks for a `subagent_transcript` event.
    "subagent_transcript", Any, SubagentTranscript => Done on socket;
    /// Asks for a `permission_rules` event.
    "permission_rules", Any, PermissionRules => Done on socket;
    /// Says whether the daemon's computer is signed in to the JuCode gateway, and lists its models and groups.
    "gateway_catalog", Any, GatewayCatalogGet => GatewayCatalog;
    /// Moves a Claude Code or Codex session onto the gateway or off it, once no turn runs. Its row's `gateway` follows.
    "set_gateway", Any, SetGateway => Done;

    /// Counts a session's tokens and costs, turn by turn, with what the gateway has charged.
    "session_usage", Any, SessionUsageGet => SessionUsage;
    /// The same for the sessions that a scheduled task has run in.
    "schedule_usage", Any, ScheduleUsageGet => ScheduleUsage;
    /// Sums this computer's usage by day, project, channel, model and engine.
    "usage_local", Any, UsageLocal => LocalUsage;
    /// Adds the days that JuCode Desktop counted by itself to the ledger, once.
    "usage_import_legacy", Local, UsageImportLegacy => UsageImported;

    /// Lists the skills of the JuCode marketplace and of Anthropic's repository.
    "skills_catalog", Local, SkillsCatalogGet => SkillsCatalog;
    /// Downloads a skill of the catalog. It replaces an older install only once it is whole.
    "skill_install", Local, SkillInstall => SkillInstalled;
    /// Deletes an installed skill's folder, with any changes made to it.
    "skill_remove", Local, SkillRemove => Done;

    /// Lists the deferred actions.
    "actions_list", Any, ActionsList => Actions;
    /// Runs or declines a deferred action. Reopens a closed session.
    "decide_action", Any, DecideAction => Done;
    /// Puts an open item aside without answering it.
    "item_close", Any, ItemClose => ItemClosed;
    /// Puts a closed item back, and takes its session out of the archive.
    "item_reopen", Any, ItemReopen => ItemReopened;

    /// Lists the long-lived agents.
    "agent_list", Any, AgentList => Agents;
    /// Makes an agent and its folder.
    "agent_create", Any, AgentCreate => AgentCreated;
    /// Reads an agent's settings, brief, memory index and sessions.
    "agent_get", Any, AgentGet => AgentDetail;
    /// Changes an agent's settings or role.
    "agent_update", Any, AgentUpdate => AgentUpdated;
    /// Removes an agent that is not working, with its folder, timers and questions. Its sessions stay listed.
    "agent_delete", Any, AgentDelete => AgentDeleted;
    /// Reads one of an agent's notes.
    "agent_memory_read", Any, AgentMemoryRead => AgentMemory;
    /// Rewrites a file of an agent's brief or memory.
    "agent_file_save", Any, AgentFileSave => Done;
    /// Records a message to an agent. `message_delivered` tells when it has reached a session.
    "message_send", Any, MessageSend => MessageAccepted;
    /// Lists the latest messages to agents, and what became of each.
    "message_list", Any, MessageList => Messages;
    /// Lists the agents' active timers.
    "timer_list", Any, TimerList => Timers;
    /// Cancels a timer that has not fired.
    "timer_cancel", Any, TimerCancel => TimerCancelled;
    /// Lists the scheduled tasks.
    "schedule_list", Any, ScheduleList => Schedules;
    /// Makes or changes a scheduled task.
    "schedule_save", Any, ScheduleSave => ScheduleSaved;
    /// Removes a scheduled task.
    "schedule_delete", Any, ScheduleDelete => ScheduleDeleted;
    /// Runs a scheduled task now, enabled or not. Its next run stays as it is.
    "schedule_run", Any, ScheduleRun => ScheduleStarted;
    /// Lists the agents' questions.
    "question_list", Any, QuestionList => Questions;
    /// Answers a question, and wakes the session that asked it.
    "question_answer", Any, QuestionAnswer => QuestionAnswered;
    /// Lists the latest reports.
    "report_list", Any, ReportList => Reports;
    /// Marks a report as read.
    "report_read", Any, ReportRead => ReportWasRead;

    /// Lists the requirements.
    "requirement_list", Any, RequirementList => Requirements;
    /// Notes a requirement.
    "requirement_create", Any, RequirementCreate => RequirementCreated;
    /// Changes a requirement's words, project or state.
    "requirement_update", Any, RequirementUpdate => RequirementSaved;
    /// Removes a requirement and its images. Its sessions stay.
    "requirement_delete", Any, RequirementDelete => RequirementDeleted;
    /// Has a session work on a requirement, which becomes open. The session leaves any other, and that one's gate.
    "requirement_link", Any, RequirementLink => RequirementLinked;
    /// Takes a session off a requirement, and ends a gate on it.
    "requirement_unlink", Any, RequirementUnlink => RequirementUnlinked;
    /// Reads one of a requirement's images.
    "requirement_image", Any, RequirementImageGet => RequirementImage;
    /// Starts a session on a requirement behind the gate: read-only, it explains its understanding.
    "requirement_begin", Any, RequirementBegin => RequirementBegun;
    /// Confirms the gate's step. The last confirmation sends the session to work.
    "requirement_confirm", Any, RequirementConfirm => RequirementConfirmed;
    /// Sends words to a requirement's latest session, or starts a new one behind the gate.
    "requirement_reply", Any, RequirementReply => RequirementReplied;
    /// Decides an agent's proposal to note or close a requirement.
    "requirement_proposal", Any, RequirementProposal => RequirementProposalDecided;

    /// Lists the dispatches.
    "dispatch_list", Any, DispatchList => Dispatches;
    /// Hands over a batch of requests, to be split into tasks.
    "dispatch_send", Any, DispatchSend => DispatchStarted;
    /// Approves or turns down a dispatch's plan, while it is `awaiting`.
    "dispatch_confirm", Any, DispatchConfirm => DispatchConfirmed;
    /// Ends a dispatch, and stops its tasks that are under way.
    "dispatch_cancel", Any, DispatchCancel => DispatchCancelled;

    /// Lists the workspaces and their projects.
    "workspaces", Any, WorkspacesGet => Workspaces;
    /// Replaces the workspaces, unless another client has changed them since `rev`.
    "workspaces_set", Any, WorkspacesSet => Workspaces;
    /// Adds an existing directory as a project.
    "project_add", Any, ProjectAdd => Workspaces;
    /// Makes a folder and adds it as a project.
    "project_create", Any, ProjectCreate => Workspaces;
    /// Takes a project off the list. Its files stay.
    "project_remove", Any, ProjectRemove => Workspaces;

    /// Lists a folder, without `.git` and what git ignores.
    "fs_list", Any, FsList => Listing;
    /// Reads the start of a file as text.
    "fs_read", Any, FsRead => FileText;
    /// Reads an image.
    "fs_image", Any, FsImage => FileImage;
    /// Lists the changed files in a directory.
    "git_status", Any, GitStatus => Changes;
    /// Shows the changes in a directory, untracked files included.
    "git_diff", Any, GitDiff => UnifiedDiff;
    /// Sends a chunk of a file. Each but the last is answered by `upload_part` instead.
    "upload", Any, Upload => Uploaded;

    /// Runs the user's login shell on a pty. Its output follows the reply.
    "term_open", Any, TermOpen => TermOpened on socket;
    /// Writes to a terminal's program, in order.
    "term_input", Any, TermInput => Done on socket;
    /// Changes a terminal's size.
    "term_resize", Any, TermResize => Done on socket;
    /// Ends a terminal's shell. `term_exit` follows.
    "term_close", Any, TermClose => Done on socket;
    /// Lists the terminals that the caller holds or may attach.
    "term_list", Any, TermList => Terms;
    /// Takes a persistent terminal, also from another connection. Its screen follows the reply.
    "term_attach", Any, TermAttach => TermOpened on socket;
    /// Lets go of a persistent terminal, which runs on.
    "term_detach", Any, TermDetach => Done on socket;
    /// Moves a conversation into its engine's own terminal interface, until that terminal ends.
    "session_tui", Any, SessionTui => TermOpened on socket;
}

frames! {
    "hello" => Hello,
    "ok" => Done,
    "error" => ErrorFrame,
    "pong" => Pong,
    "daemon_status" => DaemonStatus,
    "diagnosis" => Diagnosis,
    "subscribed" => Subscribed,
    "daemon_restarting" => DaemonRestarting,

    "pairing" => Pairing,
    "login" => Login,
    "devices" => Devices,
    "device_revoked" => DeviceRevoked,
    "relay_status" => RelayStatus,
    "pair_link" => PairLink,
    "push_key" => PushKey,
    "push_subscribed" => PushSubscribed,
    "push_unsubscribed" => PushUnsubscribed,
    "push_tested" => PushTested,

    "sessions" => Sessions,
    "session_updated" => SessionUpdated,
    "session_removed" => SessionRemoved,
    "session_history" => History,
    "session_search" => Hits,
    "session_created" => SessionCreated,
    "session_opened" => SessionOpened,
    "session_closed" => SessionClosed,
    "session_deleted" => SessionDeleted,

    "watching" => Watching,
    "replay_begin" => ReplayBegin,
    "replay_end" => ReplayEnd,
    "gap" => Gap,
    "transcript_page" => Page,
    "output_read" => Output,
    "admitted" => Admitted,
    "admission" => Admission,
    "engines" => Engines,
    "gateway_catalog" => GatewayCatalog,

    "cell_accepted" => CellAccepted,
    "notebook" => Notebook,
    "notebook_file" => NotebookFile,
    "recovery_accepted" => RecoveryAccepted,
    "artifacts" => Artifacts,
    "artifact_read" => ArtifactBytes,
    "comment_pinned" => CommentPinned,

    "session_usage" => SessionUsage,
    "schedule_usage" => ScheduleUsage,
    "usage_local" => LocalUsage,
    "usage_imported" => UsageImported,
    "skills_catalog" => SkillsCatalog,
    "skill_installed" => SkillInstalled,

    "actions" => Actions,
    "item_closed" => ItemClosed,
    "item_reopened" => ItemReopened,

    "agents" => Agents,
    "agent_created" => AgentCreated,
    "agent" => AgentDetail,
    "agent_updated" => AgentUpdated,
    "agent_deleted" => AgentDeleted,
    "agent_memory" => AgentMemory,
    "message_accepted" => MessageAccepted,
    "message_delivered" => MessageDelivered,
    "messages" => Messages,
    "timers" => Timers,
    "timer_cancelled" => TimerCancelled,
    "schedules" => Schedules,
    "schedule_saved" => ScheduleSaved,
    "schedule_deleted" => ScheduleDeleted,
    "schedule_started" => ScheduleStarted,
    "questions" => Questions,
    "question_answered" => QuestionAnswered,
    "reports" => Reports,
    "report_posted" => ReportPosted,
    "report_read" => ReportWasRead,

    "requirements" => Requirements,
    "requirement_created" => RequirementCreated,
    "requirement_saved" => RequirementSaved,
    "requirement_deleted" => RequirementDeleted,
    "requirement_linked" => RequirementLinked,
    "requirement_unlinked" => RequirementUnlinked,
    "requirement_image" => RequirementImage,
    "requirement_begun" => RequirementBegun,
    "requirement_confirmed" => RequirementConfirmed,
    "requirement_replied" => RequirementReplied,
    "requirement_proposal_decided" => RequirementProposalDecided,
    "dispatches" => Dispatches,
    "dispatch_started" => DispatchStarted,
    "dispatch_confirmed" => DispatchConfirmed,
    "dispatch_cancelled" => DispatchCancelled,

    "workspaces" => Workspaces,
    "fs_list" => Listing,
    "fs_read" => FileText,
    "fs_image" => FileImage,
    "git_status" => Changes,
    "git_diff" => UnifiedDiff,
    "mcp_saved" => McpSaved,
    "upload_part" => UploadPart,
    "uploaded" => Uploaded,

    "term_opened" => TermOpened,
    "term_output" => TermOutput,
    "term_exit" => TermExit,
    "term_taken" => TermTaken,
    "terms" => Terms,
}
