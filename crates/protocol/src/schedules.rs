//! Ops and frames about scheduled tasks. Their times are in seconds.

use macro_rules_attribute::apply;

use crate::SessionId;

/// How often a task runs.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Repeat {
    Once,
    Hourly,
    Daily,
    /// Monday to Friday.
    Weekdays,
    Weekly,
}

/// A prompt that an agent is sent at set local times.
#[apply(wire!)]
pub struct Schedule {
    pub id: String,
    pub agent: String,
    pub name: String,
    pub prompt: String,
    pub enabled: bool,
    pub repeat: Repeat,
    /// `HH:MM` in the computer's time zone. `hourly` uses only the minute.
    pub time: String,
    /// For `weekly`: 0 is Sunday.
    pub days: Vec<u8>,
    /// For `once`: `YYYY-MM-DD`.
    pub date: Option<String>,
    /// If not, a run goes on in `last_session`.
    pub new_session: bool,
    pub created_at: u64,
    pub last_run_at: Option<u64>,
    pub last_session: Option<SessionId>,
    /// `null` while it is disabled, and for a `once` task whose time has passed.
    pub next_run_at: Option<u64>,
    pub by_agent: bool,
    /// Why it was disabled, if failed runs did that. Enabling it clears this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paused_reason: Option<String>,
}

#[apply(request!)]
#[derive(Default)]
pub struct ScheduleList {
    pub agent: Option<String>,
}

/// The scheduled tasks. Those of all agents are also sent on connect, and broadcast on every change, run or delivery.
#[apply(wire!)]
pub struct Schedules {
    pub schedules: Vec<Schedule>,
    /// The computer's time zone, if it has a name.
    pub time_zone: Option<String>,
}

/// With `id`, the fields to change. Without, a new task: it needs `agent`, `name`, `prompt`, `repeat` and `time`.
#[apply(request!)]
#[derive(Default)]
pub struct ScheduleChange {
    pub id: Option<String>,
    pub agent: Option<String>,
    pub name: Option<String>,
    pub prompt: Option<String>,
    pub enabled: Option<bool>,
    pub repeat: Option<Repeat>,
    pub time: Option<String>,
    pub days: Option<Vec<u8>>,
    pub date: Option<String>,
    pub new_session: Option<bool>,
}

#[apply(request!)]
pub struct ScheduleSave {
    pub schedule: ScheduleChange,
}

#[apply(wire!)]
pub struct ScheduleSaved {
    pub schedule: Schedule,
}

#[apply(request!)]
pub struct ScheduleDelete {
    /// The task's id. Without it, the request's `id` is taken.
    pub schedule: Option<String>,
}

#[apply(wire!)]
pub struct ScheduleDeleted {
    pub schedule: String,
}

#[apply(request!)]
pub struct ScheduleRun {
    /// The task's id. Without it, the request's `id` is taken.
    pub schedule: Option<String>,
}

#[apply(wire!)]
pub struct ScheduleStarted {
    pub schedule: String,
}
