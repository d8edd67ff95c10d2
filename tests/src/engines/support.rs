//! What the tests of several engines share.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use base64::prelude::*;
use jucode_testkit::{Client, Daemon};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

pub(super) use crate::support::{PNG, assert_has, cards, of_type};

pub(super) fn image(daemon: &Daemon) -> PathBuf {
    let path = daemon.project.join("pixel.png");
    fs::write(&path, BASE64_STANDARD.decode(PNG).unwrap()).unwrap();
    path
}

/// A script for `node`.
pub(super) fn mcp_server() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src/engines/mcp_server.mjs")
}

pub(super) fn write_script(path: &Path, text: &str) {
    fs::write(path, text).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The processes of this daemon's real engines.
pub(super) fn engine_pids(daemon: &Daemon) -> Vec<u32> {
    let is_engine = |argument: &String| matches!(argument.as_str(), "--print" | "app-server" | "acp");
    daemon.processes().into_iter().filter(|it| it.command.iter().any(is_engine)).map(|it| it.pid).collect()
}

/// Sends SIGKILL to the one that the daemon started.
pub(super) fn kill_engine(daemon: &Daemon) {
    let is_child = |pid: &u32| {
        let parent = Command::new("ps").args(["-o", "ppid=", "-p", &pid.to_string()]).output().unwrap().stdout;
        String::from_utf8_lossy(&parent).trim() == daemon.pid().to_string()
    };
    let pid = engine_pids(daemon).into_iter().find(is_child).unwrap();
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), Signal::KILL).unwrap();
}

/// Creates a session in the project from these fields, and watches it.
pub(super) async fn create(daemon: &Daemon, client: &mut Client, fields: &Value) -> String {
    let mut fields = fields.clone();
    fields["cwd"] = json!(daemon.project);
    let session = client.call("session_create", fields).await["session"].as_str().unwrap().to_owned();
    client.transcript(&session).await;
    session
}

/// Sends a message, and returns its execution id.
pub(super) async fn send(client: &mut Client, session: &str, content: &str) -> String {
    let admitted = client.call("user_message", json!({"session": session, "content": content})).await;
    admitted["execution_id"].as_str().unwrap().to_owned()
}

/// Answers the next card with these fields, and returns the card.
pub(super) async fn answer(client: &mut Client, session: &str, mut fields: Value) -> Value {
    let card = client.take(json!({"type": "approval_request", "session": session})).await;
    (fields["session"], fields["call_id"]) = (json!(session), card["call_id"].clone());
    client.call("approve", fields).await;
    card
}

pub(super) async fn close(client: &mut Client, session: &str) {
    client.send("session_close", json!({"session": session})).await;
    client.take(json!({"type": "session_closed", "session": session})).await;
}

/// Waits for a frame of this type whose message has these words.
pub(super) async fn told(client: &mut Client, kind: &str, words: &str) -> Value {
    loop {
        let frame = client.take(json!({"type": kind})).await;
        if frame["message"].as_str().unwrap().contains(words) {
            return frame;
        }
    }
}

/// The contents of a transcript's items in this role.
pub(super) fn said<'a>(items: &'a [Value], role: &str) -> Vec<&'a str> {
    items.iter().filter(|item| item["role"] == role).map(|item| item["content"].as_str().unwrap()).collect()
}

#[track_caller]
pub(super) fn assert_says(frame: &Value, words: &str) {
    assert!(frame["message"].as_str().is_some_and(|message| message.contains(words)), "{frame} does not say {words:?}");
}
