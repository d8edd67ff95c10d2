//! The real `codex` against the scripted model.

mod approvals;
mod history;
mod mcp;
pub(super) mod puppet;
mod settings;
mod subagents;
mod turns;

use std::{fs, path::PathBuf};

use jucode_testkit::{Client, Daemon, Step, tool};
use serde_json::{Value, json};

use super::support::create;

/// Everything that would dial out is off, and a failed request is tried only once more.
const CONFIG: &str = include_str!("config.toml");

/// A daemon that finds the real program and is not yet started, and the fields for `session_create` but `cwd`.
pub(super) async fn daemon() -> (Daemon, Value) {
    let mut daemon = Daemon::new().await;
    set_up(&mut daemon);
    (daemon, json!({"engine": "codex", "options": {"approval_mode": "manual"}}))
}

/// Has a daemon find the real program, which then talks to the scripted model alone.
pub(crate) fn set_up(daemon: &mut Daemon) {
    daemon.find_real_engines();
    fs::create_dir(daemon.home.join(".codex")).unwrap();
    fs::write(config(daemon), CONFIG.replace("BASE_URL", &daemon.model.base_url())).unwrap();
}

/// A step that runs a command outside the sandbox, which needs approval.
pub(super) fn shell(command: &str) -> Step {
    tool("exec_command", json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "needed"}))
}

/// A step that runs a command inside the sandbox.
fn sandboxed(command: &str) -> Step {
    tool("exec_command", json!({"cmd": command}))
}

fn config(daemon: &Daemon) -> PathBuf {
    daemon.home.join(".codex/config.toml")
}

/// A started daemon, and a client that watches a new session in this mode.
async fn begin(mode: &str) -> (Daemon, Client, String) {
    begin_with(mode, str::to_owned).await
}

async fn begin_with(mode: &str, edit_config: impl FnOnce(&str) -> String) -> (Daemon, Client, String) {
    let (mut daemon, mut fields) = daemon().await;
    fs::write(config(&daemon), edit_config(&fs::read_to_string(config(&daemon)).unwrap())).unwrap();
    daemon.start().await;
    let mut client = daemon.connect().await;
    fields["options"]["approval_mode"] = json!(mode);
    let session = create(&daemon, &mut client, &fields).await;
    (daemon, client, session)
}

async fn command(client: &mut Client, session: &str, input: &str) {
    client.send("command", json!({"session": session, "input": input})).await;
}

async fn set_mode(client: &mut Client, session: &str, mode: &str) {
    client.send("set_approval_mode", json!({"session": session, "mode": mode})).await;
    client.take(json!({"type": "status", "message": format!("approval mode: {mode}")})).await;
}

/// The newest request of a turn.
fn last_request(daemon: &Daemon) -> Value {
    daemon.model.turn_requests().pop().unwrap().body
}
