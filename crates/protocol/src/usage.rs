//! What turns have used, and what that cost.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;
use serde_json::Value;

use crate::{SessionId, Tokens};

#[apply(request!)]
pub struct SessionUsageGet {
    pub session: SessionId,
}

#[apply(request!)]
pub struct ScheduleUsageGet {
    /// The scheduled task's id.
    pub schedule: String,
}

/// A session's usage. One that is not known has used nothing.
#[apply(wire!)]
pub struct SessionUsage {
    pub session: SessionId,
    #[serde(flatten)]
    pub usage: UsageReport,
}

/// The usage of the sessions that a scheduled task has run in, each counted once and whole.
#[apply(wire!)]
pub struct ScheduleUsage {
    pub schedule: String,
    #[serde(flatten)]
    pub usage: UsageReport,
}

/// The turns of some sessions, the running ones too.
#[apply(wire!)]
#[derive(Default)]
pub struct UsageReport {
    pub totals: UsageTotals,
    pub sessions: Vec<SessionTotals>,
    /// Oldest first.
    pub turns: Vec<TurnTotals>,
    /// Why the gateway's charges could not be read. The rest of the reply holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub billing_error: Option<String>,
}

/// Cached input is part of the input, and reasoning is part of the output. Points and dollars are never added up.
#[apply(wire!)]
#[derive(Copy, Default)]
pub struct UsageTotals {
    #[serde(flatten)]
    pub tokens: Tokens,
    pub turns: u64,
    /// Points that the gateway has settled, with each group's multiplier already in them. `null` while there are none.
    pub gateway_cost: Option<f64>,
    /// US dollars at reference prices, for the requests that had one. `null` if none had.
    pub estimated_cost_usd: Option<f64>,
    /// Requests through the gateway whose charge is not known yet.
    pub pending_requests: u64,
    /// Requests that `estimated_cost_usd` leaves out.
    pub unpriced_requests: u64,
    /// Requests that went through the gateway.
    pub gateway_requests: u64,
    /// Whether one of the turns is still running.
    pub running: bool,
}

#[apply(wire!)]
pub struct SessionTotals {
    pub session: SessionId,
    /// When its first turn began, in milliseconds since 1970.
    pub started_at: Option<u64>,
    #[serde(flatten)]
    pub totals: UsageTotals,
}

#[apply(wire!)]
pub struct TurnTotals {
    /// The `billing_turn` of its `usage` events.
    pub turn_id: String,
    pub session: SessionId,
    #[serde(flatten)]
    pub totals: UsageTotals,
}

#[apply(request!)]
pub struct UsageLocal {
    /// How many days, today among them: 30 by default, and from 1 to 3,660.
    pub days: Option<u32>,
    /// The minutes by which UTC is ahead of the client's clock, as JavaScript's `getTimezoneOffset` gives them.
    pub tz_offset: Option<i32>,
}

/// What this computer's turns have used, the running ones too. Every list but `days` has the most tokens first.
#[apply(wire!)]
#[derive(Default)]
pub struct LocalUsage {
    pub totals: UsageSum,
    /// Oldest first. A day without usage has no row.
    pub days: Vec<DayUsage>,
    pub by_project: Vec<ProjectUsage>,
    pub by_channel: Vec<ChannelUsage>,
    pub by_model: Vec<ModelUsage>,
    pub by_engine: Vec<EngineUsage>,
    /// What is wrong with the ledger, such as a damaged line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[apply(wire!)]
#[derive(Copy, Default)]
pub struct UsageSum {
    #[serde(flatten)]
    pub tokens: Tokens,
    pub turns: u64,
    /// US dollars at reference prices, for the requests that had one. `null` if none had.
    pub estimated_cost_usd: Option<f64>,
    /// Requests that `estimated_cost_usd` leaves out.
    pub unpriced_requests: u64,
}

#[apply(wire!)]
pub struct DayUsage {
    /// `YYYY-MM-DD`, on the client's clock.
    pub day: String,
    #[serde(flatten)]
    pub sum: UsageSum,
}

#[apply(wire!)]
pub struct ProjectUsage {
    pub cwd: String,
    #[serde(flatten)]
    pub sum: UsageSum,
}

#[apply(wire!)]
pub struct ChannelUsage {
    /// `jucode` (the gateway), `third_party`, `local` (an engine's own login), or `legacy` for imported days.
    pub channel_kind: String,
    pub channel: String,
    #[serde(flatten)]
    pub sum: UsageSum,
}

#[apply(wire!)]
pub struct ModelUsage {
    /// Empty if the engine did not say.
    pub model: String,
    #[serde(flatten)]
    pub sum: UsageSum,
}

#[apply(wire!)]
pub struct EngineUsage {
    pub engine: String,
    #[serde(flatten)]
    pub sum: UsageSum,
}

#[apply(request!)]
pub struct UsageImportLegacy {
    /// By `YYYY-MM-DD`.
    pub days: BTreeMap<String, LegacyDay>,
}

/// A day that JuCode Desktop counted by itself.
#[apply(request!)]
pub struct LegacyDay {
    #[serde(rename = "in")]
    pub input: Option<u64>,
    #[serde(rename = "out")]
    pub output: Option<u64>,
    /// `{in, out}` by provider.
    pub prov: Option<Value>,
    /// `{in, out}` by model.
    pub models: Option<Value>,
    /// `{in, out}` by engine.
    pub agents: Option<Value>,
}

#[apply(wire!)]
pub struct UsageImported {
    /// False if there has been an import before: nothing was added.
    pub imported: bool,
}
