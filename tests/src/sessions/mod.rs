//! Hosted sessions on the built-in engine.

mod actions;
mod approvals;
mod crash;
mod cursor;
mod lifecycle;
mod listing;
pub(crate) mod paging;
mod queue;
mod random_kills;
mod state_files;
mod usage;

use std::{fs, io::Write, path::Path};

use jucode_testkit::{Client, Daemon, within};
use serde_json::{Value, json};

/// A daemon, a client, and a session that it watches.
async fn in_mode(mode: &str) -> (Daemon, Client, String) {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let session = client.session_in_mode(&daemon.project, mode).await;
    (daemon, client, session)
}

/// As [`in_mode`] with full access, on a model that has room for the longest message.
async fn with_large_window() -> (Daemon, Client, String) {
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"context_window_overrides": {"scripted": 1_000_000}})).start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    (daemon, client, session)
}

/// Kills the daemon, starts another, and connects to that.
async fn after_crash(daemon: &mut Daemon) -> Client {
    daemon.crash().await;
    daemon.start().await;
    daemon.connect().await
}

/// Waits for a message to come this far, which may have happened before the client connected.
pub(crate) async fn until_admission(client: &mut Client, session: &str, key: &str, state: &str) {
    within("the admission's state", async {
        while client.call("admission_get", json!({"session": session, "dedupe_key": key})).await["state"] != state {
            client.take(json!({"session": session, "type": "turn_ended"})).await;
        }
    })
    .await;
}

/// Watches a session, and returns the frames that answer that.
async fn snapshot(client: &mut Client, fields: Value) -> Vec<Value> {
    let watching = client.call("watch", fields).await;
    client.call("ping", json!({})).await;
    let frames =
        client.frames.iter().skip_while(|frame| **frame != watching).take_while(|frame| frame["type"] != "pong");
    frames.filter(|frame| frame["session"] == watching["session"]).cloned().collect()
}

fn types(frames: &[Value]) -> String {
    frames.iter().map(|frame| frame["type"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// The first word of each message in a transcript.
fn requests(items: &[Value]) -> Vec<&str> {
    let messages = items.iter().filter(|item| item["role"] == "user");
    messages.map(|item| item["content"].as_str().unwrap().split(' ').next().unwrap()).collect()
}

fn lines(path: &Path) -> Vec<Value> {
    fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub(crate) fn append(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::OpenOptions::new().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

/// Makes the daemon's writes fail past this size of file, as on a full disk.
#[cfg(target_os = "linux")]
pub(crate) fn limit_file_size(daemon: &Daemon, bytes: Option<u64>) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    prlimit(Pid::from_raw(daemon.pid() as i32), Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
}
