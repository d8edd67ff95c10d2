//! Ops and frames about the connection and the daemon itself.

use macro_rules_attribute::apply;

use crate::Role;

/// The first frame of every connection.
#[apply(wire!)]
pub struct Hello {
    /// Always 2.
    pub protocol: u32,
    pub version: String,
    /// New at each start of the daemon. A cursor holds only within its epoch.
    pub epoch: String,
    /// Names of the optional parts that this daemon has.
    pub features: Vec<String>,
    /// Damage that the daemon found in its state files.
    pub warnings: Vec<String>,
    /// What this connection may do.
    pub role: Role,
    /// The computer's name.
    pub host: String,
    /// The user's home folder.
    pub home: String,
}

/// Answers an op that has no reply of its own, if the op carried an `id`.
#[apply(wire!)]
pub struct Done {}

#[apply(request!)]
pub struct Ping {}

#[apply(wire!)]
pub struct Pong {}

/// Which sessions' events a client receives.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "snake_case")]
pub enum EventScope {
    #[default]
    All,
    Watched,
}

/// How a client learns of changes to the session list.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "snake_case")]
pub enum ListUpdates {
    /// The whole list, when a session opens, closes or has its meta changed.
    #[default]
    Whole,
    /// The newest 200 rows, then `session_updated` and `session_removed` for every change.
    Changes,
}

/// A field that is left out stays as it is.
#[apply(request!)]
#[derive(Default)]
pub struct Subscribe {
    pub events: Option<EventScope>,
    pub sessions: Option<ListUpdates>,
}

#[apply(wire!)]
#[derive(Copy, Default)]
pub struct Subscribed {
    pub events: EventScope,
    pub sessions: ListUpdates,
}

#[apply(request!)]
pub struct RestartWhenIdle {}

/// The daemon is about to exit, so that a newer one can start.
#[apply(wire!)]
pub struct DaemonRestarting {}
