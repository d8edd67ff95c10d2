//! Whether the daemon runs, and why not.

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::Result;
use jucode_client::{Client, Daemon, Error};
use jucode_config::Home;
use jucode_protocol::{DaemonStatus, DaemonStatusGet, EventScope};
use serde_json::json;

use super::{Manager, log_file};
use crate::{
    daemon::FAILED_START,
    display::{
        screen::{DIM, PLAIN, Screen},
        text::ago,
    },
};

/// As `systemctl status` exits for a service that is stopped.
const NOT_RUNNING: u8 = 3;

/// This home's daemon, which answers.
pub(crate) struct Running {
    pub(crate) client: Client,
    pub(crate) address: String,
    /// An older daemon does not tell.
    pub(crate) status: Option<DaemonStatus>,
}

impl Running {
    pub(crate) async fn find(home: &Home) -> Result<Option<Self>, Error> {
        let mut client = match Client::connect(&Daemon::local(home), EventScope::Watched).await {
            Err(Error::NoDaemon) => return Ok(None),
            connected => connected?,
        };
        let status = match client.call(&DaemonStatusGet {}).await {
            Err(Error::Refused(_)) => None,
            answer => Some(answer?),
        };
        let address = fs::read_to_string(home.address()).unwrap_or_default().trim().to_owned();
        Ok(Some(Self { client, address, status }))
    }

    pub(crate) fn is_supervised(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.supervised)
    }

    /// Whether it runs another build than a restart would.
    pub(crate) fn is_outdated(&self) -> bool {
        self.client.hello().version != env!("CARGO_PKG_VERSION") || self.status.as_ref().is_none_or(|it| it.outdated)
    }

    pub(super) fn is_current_service(&self) -> bool {
        self.is_supervised() && !self.is_outdated()
    }

    /// Such as `running on 127.0.0.1:7788 (pid 41)`.
    pub(crate) fn describe(&self) -> String {
        let pid = self.status.as_ref().map(|status| format!(" (pid {})", status.pid));
        format!("running on {}{}", self.address, pid.unwrap_or_default())
    }
}

/// A place in the service's log.
pub(crate) struct LogMark {
    file: PathBuf,
    offset: usize,
}

impl LogMark {
    pub(crate) fn start(home: &Home) -> Self {
        Self { file: log_file(home), offset: 0 }
    }

    pub(super) fn now(home: &Home) -> Self {
        let file = log_file(home);
        Self { offset: fs::metadata(&file).map_or(0, |file| file.len() as usize), file }
    }

    /// Why the daemon could not start, if that is the last thing logged since.
    pub(crate) fn failed_start(&self) -> Option<String> {
        let log = fs::read(&self.file).ok()?;
        // A shorter log is a new one.
        let since = String::from_utf8_lossy(log.get(self.offset..).unwrap_or(&log));
        Some(since.lines().next_back()?.split_once(FAILED_START)?.1.to_owned())
    }
}

pub(super) async fn show(as_json: bool, home: &Home, screen: &mut Screen) -> Result<ExitCode> {
    let (running, manager, log) = (Running::find(home).await?, Manager::find(), log_file(home));
    let file = manager.file(home);
    let state = file.exists().then(|| manager.state().unwrap_or_else(|error| format!("unknown: {error}")));
    let failure = LogMark::start(home).failed_start().filter(|_| running.is_none() && state.is_some());
    let code = if running.is_some() { ExitCode::SUCCESS } else { ExitCode::from(NOT_RUNNING) };
    if as_json {
        let (process, version) = running.as_ref().map(|it| (it.status.as_ref(), &it.client.hello().version)).unzip();
        let process = process.flatten();
        let report = json!({
            "running": running.is_some(),
            "address": running.as_ref().map(|it| &it.address),
            "version": version,
            "pid": process.map(|it| it.pid),
            "started_at": process.map(|it| it.started_at),
            "outdated": running.as_ref().map(Running::is_outdated),
            "error": failure,
            "service": state.map(|state| json!({
                "manager": manager.name(), "state": state, "file": file.to_string_lossy(), "log": log.to_string_lossy(),
            })),
        });
        screen.json(&report.to_string());
        return Ok(code);
    }
    let mut row = |name: &str, text: &str| screen.show(&[(DIM, &format!("{name:9}")), (PLAIN, text)]);
    match (&running, failure) {
        (Some(running), _) => {
            let started = running.status.as_ref().map(|status| format!(", started {}", ago(status.started_at)));
            row("daemon", &(running.describe() + &started.unwrap_or_default().replace("now", "just now")));
            let note = if running.is_outdated() { "; another build is installed, so restart it" } else { "" };
            row("version", &format!("{}{note}", running.client.hello().version));
        }
        (None, Some(cause)) => row("daemon", &format!("can't start: {cause}")),
        (None, None) => row("daemon", "not running"),
    }
    match state {
        Some(state) => {
            row("service", &format!("{state}, under {}: {}", manager.name(), file.display()));
            row("log", &log.display().to_string());
        }
        None => row("service", "not installed; `jucode daemon install` starts the daemon at every login"),
    }
    Ok(code)
}
