//! How the daemon runs, and what it finds around it.

use macro_rules_attribute::apply;

#[apply(request!)]
pub struct DaemonStatusGet {}

/// The daemon's process.
#[apply(wire!)]
pub struct DaemonStatus {
    pub pid: u32,
    pub started_at: u64,
    /// A service manager starts it again when it exits.
    pub supervised: bool,
    /// The file of its program has been replaced since it started.
    pub outdated: bool,
    /// Its `PATH`.
    pub path: String,
    /// The names of the variables that give it provider keys.
    pub key_variables: Vec<String>,
}

#[apply(request!)]
pub struct Doctor {}

/// What sessions need, as the daemon finds it.
#[apply(wire!)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
}

/// The outcome of one check.
#[apply(wire!)]
pub struct Finding {
    /// What was checked, such as `model` or `sandbox`. Several findings may share one.
    pub subject: String,
    pub health: Health,
    pub detail: String,
    /// What to do, unless all is well.
    pub fix: Option<String>,
}

/// How a check came out.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    /// Something optional is not set up.
    Off,
    /// It works, but not as well as it should.
    Warning,
    Failed,
}

impl Finding {
    /// All is well.
    pub fn ok(subject: &str, detail: impl Into<String>) -> Self {
        Self { subject: subject.to_owned(), health: Health::Ok, detail: detail.into(), fix: None }
    }

    /// Something can be done.
    pub fn new(subject: &str, health: Health, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { health, fix: Some(fix.into()), ..Self::ok(subject, detail) }
    }
}
