//! Ops and frames about long-lived agents: their settings, brief and memory.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use crate::{ApprovalMode, CommandRule, Confinement, Directory, SandboxMode, SessionId, SessionRow, nullable};

/// What clients draw for an agent.
#[apply(wire!)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Icon {
    Builtin {
        id: String,
    },
    /// At most 32 UTF-16 units, such as an emoji.
    Slug {
        value: String,
    },
    /// At most 8192 bytes. The daemon does not sanitize it.
    Svg {
        markup: String,
    },
}

/// An agent's settings.
#[apply(wire!)]
pub struct Agent {
    pub id: String,
    pub name: String,
    pub cwd: String,
    /// Whether it takes messages and runs its scheduled tasks. False while it has a `problem`.
    pub enabled: bool,
    pub approval_mode: ApprovalMode,
    #[serde(flatten)]
    pub confinement: Confinement,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub icon: Option<Icon>,
    /// `#rrggbb`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub color: Option<String>,
    /// Seeds the avatar that is drawn when there is no icon. Without one, the id does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub avatar_seed: Option<String>,
    /// A project's id.
    pub project: Option<String>,
    /// The engine of its new sessions.
    pub engine: String,
    /// `null` is the engine's default.
    pub model: Option<String>,
    /// Input and output tokens in a local day, after which only the user's messages run.
    pub daily_token_budget: Option<u64>,
    /// The same for the estimated cost.
    pub daily_cost_budget_usd: Option<f64>,
    /// How many agents' messages may follow each other with no person among them.
    pub max_hops: u32,
    /// How many messages that are not the user's may wake it in an hour.
    pub max_wakeups_per_hour: u32,
    /// Which of its files is broken, and how. It is disabled until the file is mended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// One agent in the list.
#[apply(wire!)]
pub struct AgentRow {
    #[serde(flatten)]
    pub agent: Agent,
    /// The first line of its role.
    pub summary: String,
    /// How many sessions it has.
    pub sessions: usize,
    pub busy: bool,
    pub running: Vec<SessionId>,
    /// Which brake holds its messages back, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<String>,
}

#[apply(request!)]
pub struct AgentList {}

/// Every agent, by id. Also sent on connect, and broadcast when one changes, starts work or stops.
#[apply(wire!)]
pub struct Agents {
    pub agents: Vec<AgentRow>,
}

/// Settings to change. One that is left out stays; `null` clears one that an agent can do without.
#[apply(request!)]
#[derive(Default)]
#[serde(default)]
pub struct AgentChange {
    pub name: Option<String>,
    /// The whole of `role.md`.
    pub role: Option<String>,
    pub enabled: Option<bool>,
    pub approval_mode: Option<ApprovalMode>,
    pub sandbox: Option<SandboxMode>,
    pub network: Option<bool>,
    pub directories: Option<Vec<Directory>>,
    pub command_rules: Option<Vec<CommandRule>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub icon: Option<Option<Icon>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub color: Option<Option<String>>,
    pub avatar_seed: Option<String>,
    /// Also moves `cwd` to the project's main directory.
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub project: Option<Option<String>>,
    /// One whose row in `engines` has `agents`.
    pub engine: Option<String>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub model: Option<Option<String>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub daily_token_budget: Option<Option<u64>>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub daily_cost_budget_usd: Option<Option<f64>>,
    pub max_hops: Option<u32>,
    pub max_wakeups_per_hour: Option<u32>,
}

/// Flattening would hide which field an error is about.
fn naming_the_field<'de, D: serde::Deserializer<'de>>(fields: D) -> Result<AgentChange, D::Error> {
    serde_path_to_error::deserialize(fields).map_err(serde::de::Error::custom)
}

#[apply(request!)]
pub struct AgentCreate {
    /// The new id: 1 to 40 small letters, digits and `-`.
    pub agent: String,
    /// An absolute path, or one that starts with `~`. Not needed with `project`.
    pub cwd: Option<String>,
    #[serde(flatten)]
    #[serde(deserialize_with = "naming_the_field")]
    pub settings: AgentChange,
}

#[apply(wire!)]
pub struct AgentCreated {
    pub agent: Agent,
}

#[apply(request!)]
pub struct AgentGet {
    pub agent: String,
}

/// All about one agent.
#[apply(wire!)]
pub struct AgentDetail {
    pub agent: Agent,
    /// The texts of `role.md`, `capabilities.md`, `policy.md` and `state.md`.
    pub brief: BTreeMap<String, String>,
    /// Its notes, as `memory/<name>.md`.
    pub memory: Vec<String>,
    pub sessions: Vec<SessionRow>,
    /// What its finished turns have used since local midnight.
    pub spent_today: Spending,
}

/// What counts against a budget.
#[apply(wire!)]
#[derive(Copy, Default)]
pub struct Spending {
    pub tokens: u64,
    pub cost_usd: f64,
}

#[apply(request!)]
pub struct AgentUpdate {
    pub agent: String,
    #[serde(flatten)]
    #[serde(deserialize_with = "naming_the_field")]
    pub change: AgentChange,
}

#[apply(wire!)]
pub struct AgentUpdated {
    pub agent: Agent,
}

#[apply(request!)]
pub struct AgentDelete {
    pub agent: String,
}

#[apply(wire!)]
pub struct AgentDeleted {
    pub agent: String,
}

#[apply(request!)]
pub struct AgentMemoryRead {
    pub agent: String,
    /// `<name>.md` or `memory/<name>.md`.
    pub file: String,
}

#[apply(wire!)]
pub struct AgentMemory {
    pub agent: String,
    pub file: String,
    pub content: String,
}

#[apply(request!)]
pub struct AgentFileSave {
    pub agent: String,
    /// One of the brief's four files, or `memory/<name>.md`.
    pub file: String,
    /// Empty text removes a note.
    pub content: String,
    /// The text that was edited. If the file has changed since, the answer is a `conflict`.
    pub base: Option<String>,
}
