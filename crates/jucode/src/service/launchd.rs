//! The service as a launchd agent.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

use super::{definition::Definition, manager::ask};

pub(super) const FILE: &str = "Library/LaunchAgents/cn.jucode.daemon.plist";
const LABEL: &str = "cn.jucode.daemon";
/// launchd kills a daemon that has not ended after 20 seconds.
const UNLOAD_DEADLINE: Duration = Duration::from_secs(25);
const POLL: Duration = Duration::from_millis(100);

/// `Interactive`, or launchd would throttle every build that a session runs.
pub(super) fn render(definition: &Definition) -> String {
    let words = definition.command.iter().map(|word| format!("    <string>{}</string>\n", escaped(word)));
    let variable = |(name, value): (_, &String)| format!("    <key>{name}</key><string>{}</string>\n", escaped(value));
    let (command, environment): (String, String) =
        (words.collect(), definition.environment.iter().map(variable).collect());
    let home = escaped(&definition.home);
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>
{command}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{environment}  </dict>
  <key>WorkingDirectory</key><string>{home}</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>2</integer>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    )
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn target() -> String {
    format!("{}/{LABEL}", domain())
}

fn launchctl(arguments: &[&str]) -> Result<String> {
    ask("launchctl", arguments)
}

/// Fails, with what to do, unless an agent can be loaded from here.
pub(super) fn check() -> Result<()> {
    // Unloading the agent would end this command before it had loaded the new one.
    let is_inside = std::env::var_os("XPC_SERVICE_NAME").is_some_and(|name| name == LABEL);
    ensure!(!is_inside, "this shell is one of the service's own: run the command in another terminal");
    let advice = "launchd has no login session for this user: log in at the Mac's screen once, and try again";
    launchctl(&["print", &domain()]).map(drop).context(advice)
}

pub(super) fn start(file: &Path, must_restart: bool) -> Result<()> {
    if must_restart {
        stop()?;
    }
    launchctl(&["enable", &target()])?;
    if !is_loaded() {
        launchctl(&["bootstrap", &domain(), &file.to_string_lossy()])?;
    }
    Ok(())
}

/// `bootout` returns before the agent is gone, and until then it can't be loaded again.
pub(super) fn stop() -> Result<()> {
    let (asked, began) = (launchctl(&["bootout", &target()]), Instant::now());
    while is_loaded() {
        if began.elapsed() > UNLOAD_DEADLINE {
            asked?;
            anyhow::bail!("launchd has not unloaded {LABEL}");
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}

fn is_loaded() -> bool {
    launchctl(&["print", &target()]).is_ok()
}

pub(super) fn state() -> String {
    let report = launchctl(&["print", &target()]).unwrap_or_default();
    report.lines().find_map(|line| line.trim().strip_prefix("state = ")).unwrap_or("not loaded").to_owned()
}
