//! The system's service manager. All of it blocks.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Result, anyhow, ensure};
use jucode_config::Home;

use super::{definition::Definition, launchd, systemd};
use crate::display::text::one_line;

/// Who starts the daemon at login.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Manager {
    Systemd,
    Launchd,
}

impl Manager {
    pub(crate) fn find() -> Self {
        if jucode_sandbox::find_program("launchctl").is_some() { Self::Launchd } else { Self::Systemd }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Systemd => "systemd",
            Self::Launchd => "launchd",
        }
    }

    /// Where the service is written. JuCode Desktop looks for these very paths.
    pub(crate) fn file(self, home: &Home) -> PathBuf {
        home.user().join(match self {
            Self::Systemd => systemd::FILE,
            Self::Launchd => launchd::FILE,
        })
    }

    pub(super) fn render(self, definition: &Definition) -> String {
        match self {
            Self::Systemd => systemd::render(definition),
            Self::Launchd => launchd::render(definition),
        }
    }

    /// Fails, with what to do, if it can't take a service.
    pub(super) fn check(self, definition: &Definition) -> Result<()> {
        match self {
            Self::Systemd => systemd::check(definition),
            Self::Launchd => launchd::check(),
        }
    }

    /// Has the service run now and at every login.
    pub(super) fn start(self, file: &Path, must_restart: bool) -> Result<()> {
        match self {
            Self::Systemd => systemd::start(file, must_restart),
            Self::Launchd => launchd::start(file, must_restart),
        }
    }

    /// Stops the service for good.
    pub(super) fn stop(self) -> Result<()> {
        match self {
            Self::Systemd => systemd::stop(),
            Self::Launchd => launchd::stop(),
        }
    }

    /// Tells it that the file is gone.
    pub(super) fn forget(self) {
        if self == Self::Systemd {
            systemd::forget();
        }
    }

    /// What the service is doing, in the manager's own word.
    pub(super) fn state(self) -> Result<String> {
        match self {
            Self::Systemd => systemd::state(),
            Self::Launchd => Ok(launchd::state()),
        }
    }

    /// How to keep the service up after a logout, if it would stop then and need not.
    pub(super) fn logout_advice(self) -> Option<&'static str> {
        (self == Self::Systemd && !systemd::lingers())
            .then_some("It stops when you log out. To keep it running, and start it at boot: loginctl enable-linger")
    }
}

/// What a manager's own command prints, or its complaint.
pub(super) fn ask(program: &str, arguments: &[&str]) -> Result<String> {
    let ran = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    let output = ran.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => anyhow!("there is no `{program}`"),
        _ => anyhow!("can't run {program}: {error}"),
    })?;
    let complaint = one_line(&String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "`{program} {}` failed: {complaint}", arguments.join(" "));
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
