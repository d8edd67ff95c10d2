//! A dispatch's tasks on the real Claude Code and Codex.

use jucode_testkit::{Daemon, Step, say};
use serde_json::json;

use crate::dispatch::{Depot, session_of, statuses, task, task_in};

async fn check(engine: &str, daemon: Daemon, shell: fn(&str) -> Step) {
    let mut it = Depot::of(daemon).await;
    let mut first = task("shop", &[shell("touch asked"), say("made one")]);
    first["engine"] = engine.into();
    let id = it.run("manual", &[first]).await;
    let session = session_of(&it.until(&id, statuses(&["waiting"])).await, 1);
    let card = it.client.take(json!({"type": "approval_request", "session": session})).await;
    it.client.call("approve", json!({"session": session, "call_id": card["call_id"], "decision": "allow"})).await;
    it.until(&id, json!({"status": "done", "tasks": [{"status": "done", "engine": engine, "reply": "made one"}]}))
        .await;

    // The same session, closed meanwhile, takes the next dispatch's mode.
    it.client.call("session_close", json!({"session": session})).await;
    let id = it.run("auto-edit", &[task_in(&session, &[shell("touch unasked"), say("made two")])]).await;
    it.until(&id, json!({"status": "done", "tasks": [{"status": "done", "engine": engine, "reply": "made two"}]}))
        .await;
    assert!(it.dir("shop").join("asked").exists() && it.dir("shop").join("unasked").exists());
}

#[tokio::test]
async fn claude_code_takes_tasks() {
    check("claude", super::claude::daemon().await.0, super::claude::shell).await;
}

#[tokio::test]
async fn codex_takes_tasks() {
    let shell = |command: &str| match command {
        "touch asked" => super::codex::shell(command),
        _ => jucode_testkit::tool("exec_command", json!({"cmd": command})),
    };
    check("codex", super::codex::daemon().await.0, shell).await;
}
