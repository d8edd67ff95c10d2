//! Checks what sessions need, from inside the process that would run them, and says how to fix what is amiss.
//!
//! It mends nothing and spends no token.

mod engines;
mod model;
mod probe;
mod state;
mod system;

use jucode_config::{Config, Home, redact};
use jucode_process::Supervisor;
use jucode_protocol::{Diagnosis, EngineInfo, Finding, Health, RelayStatus};
use jucode_store::blocking;

/// What is examined.
pub struct Patient {
    /// The user's folders.
    pub home: Home,
    /// As `engine_list` has them.
    pub engines: Vec<EngineInfo>,
    /// Whether there is a page to serve.
    pub has_page: bool,
    /// Absent outside a daemon.
    pub running: Option<Running>,
}

/// What only a running daemon knows.
pub struct Running {
    /// Its link to the relay.
    pub relay: RelayStatus,
    /// The damage that it has met in its files.
    pub warnings: Vec<String>,
}

/// Runs every check. Those that wait do so side by side.
pub async fn examine(patient: Patient) -> Diagnosis {
    let Patient { home, engines, has_page, running } = patient;
    let (scope, own_home) = (Supervisor::new(&home).scope(), home.clone());
    let config = blocking(move || Config::load(&own_home)).await;
    let confinement = config.as_ref().map(|config| config.confinement.clone()).unwrap_or_default();
    let own_home = home.clone();
    let surroundings = blocking(move || {
        let mut findings = vec![system::sandbox(&own_home, &confinement), system::git()];
        findings.extend(system::kernels(&own_home));
        findings.extend([system::page(has_page), system::relay(&own_home, running.as_ref().map(|it| &it.relay))]);
        findings.extend(state::check(&own_home, running.map(|it| it.warnings)));
        findings
    });
    let (mut model, gateway, engines, surroundings) =
        tokio::join!(model::check(&config), model::gateway(&home), engines::check(&engines, &scope), surroundings);
    scope.end().await;

    let lacks_key = config.is_ok_and(|config| config.model(None).missing_key().is_some());
    if lacks_key && engines.iter().any(|engine| engine.health == Health::Ok) {
        // Sessions can run on that other engine.
        model.health = Health::Warning;
    }
    let mut findings = [vec![model, gateway], engines, surroundings].concat();
    findings.iter_mut().for_each(|finding| finding.detail = redact(&finding.detail).into_owned());
    Diagnosis { findings }
}

/// A finding from one of our own messages, which give the cause, the separator and then what to do.
fn from_advice(subject: &str, health: Health, message: &str, separator: &str) -> Finding {
    let (cause, fix) = message.split_once(separator).unwrap_or((message, message));
    let mut letters = fix.chars();
    let fix: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    Finding::new(subject, health, cause, fix)
}
