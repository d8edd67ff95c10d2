//! The service as a systemd user unit.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::{definition::Definition, manager::ask};

pub(super) const FILE: &str = ".config/systemd/user/jucode-daemon.service";
const UNIT: &str = "jucode-daemon.service";

pub(super) fn render(definition: &Definition) -> String {
    let mut words: Vec<&str> = definition.command.iter().map(String::as_str).collect();
    // systemd refuses such a program, or garbles its name, but takes it as an argument.
    if words[0].contains(['"', '\'', '\\', '$']) {
        words.splice(..0, ["/bin/sh", "-c", "exec \"$@\"", "sh"]);
    }
    let command = words.iter().map(|word| quoted(&word.replace('$', "$$"))).collect::<Vec<_>>().join(" ");
    let variables = definition.environment.iter().map(|(name, value)| quoted(&format!("{name}={value}")));
    let environment: String = variables.map(|variable| format!("Environment={variable}\n")).collect();
    format!(
        "# Written by `jucode daemon install`. Put changes in a drop-in: systemctl --user edit jucode-daemon

[Unit]
Description=JuCode daemon
StartLimitIntervalSec=0

[Service]
ExecStart={command}
{environment}Restart=always
RestartSec=2
# The daemon ends its own processes, and spares what a person detached in a terminal.
KillMode=process
# A command that runs out of memory must not stop the other sessions.
OOMPolicy=continue

[Install]
WantedBy=default.target
"
    )
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    ask("systemctl", &[&["--user"], arguments].concat())
}

/// Fails, with what to do, unless a systemd runs for this user.
pub(super) fn check(definition: &Definition) -> Result<()> {
    let Err(cause) = systemctl(&["show", "--property=Version"]) else { return Ok(()) };
    let command = shlex::try_join(definition.command.iter().map(String::as_str))?;
    Err(anyhow!(
        "no systemd runs for this user, so nothing was installed ({cause})

  After `su` or `sudo`: log in as this user, such as with ssh, and try again.
  In WSL: put `systemd=true` under `[boot]` in /etc/wsl.conf, run `wsl --shutdown`, and try again.
  With another supervisor, such as runit or OpenRC, have it run this with your HOME and PATH:
    {command}
  With none, this keeps the daemon up until the computer stops:
    nohup sh -c 'while :; do \"$@\"; sleep 2; done' sh {command} >/dev/null 2>&1 &"
    ))
}

pub(super) fn start(file: &Path, must_restart: bool) -> Result<()> {
    // By its path, which also works for a systemd that looks in another folder.
    systemctl(&["enable", &file.to_string_lossy()])?;
    systemctl(&["daemon-reload"])?;
    systemctl(&[if must_restart { "restart" } else { "start" }, UNIT]).map(drop)
}

pub(super) fn stop() -> Result<()> {
    systemctl(&["disable", "--now", UNIT]).map(drop)
}

pub(super) fn forget() {
    let _ = systemctl(&["daemon-reload"]);
}

pub(super) fn state() -> Result<String> {
    systemctl(&["show", "--property=SubState", "--value", UNIT])
}

/// Whether systemd keeps this user's services running after the last logout.
pub(super) fn lingers() -> bool {
    let user = rustix::process::getuid().as_raw().to_string();
    ask("loginctl", &["show-user", "--property=Linger", "--value", &user]).is_ok_and(|answer| answer == "yes")
}
