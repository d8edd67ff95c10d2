//! Approval modes. Claude Code treats root apart, and these tests pass as root and as anyone else.

use super::{approvals::red_or_blue, misbehaviour::Played, *};
use crate::engines::support::{engine_pids, write_script};

const REFUSAL: &str = "cannot be used with root/sudo privileges";

fn is_root() -> bool {
    rustix::process::getuid().is_root()
}

async fn switch(chat: &mut Chat, mode: &str) {
    chat.send("set_approval_mode", json!({"mode": mode})).await;
    chat.event("approval_mode", json!({"mode": mode})).await;
}

#[tokio::test]
async fn full_access_runs_the_command_and_leaves_the_question_to_the_user() {
    let (mut daemon, _) = daemon().await;
    daemon.without_privileges(&["claude"]);
    let mut chat = Chat::with(daemon, json!({})).await;
    chat.event("approval_mode", json!({"mode": "manual"})).await;
    let process = engine_pids(&chat.daemon);
    assert_eq!(process.len(), 1);
    let helper = json!({"description": "help", "prompt": script("please", &[shell("touch ran")])});
    let execution = chat.start(&[tool("Agent", helper), red_or_blue(), shell("touch later"), red_or_blue()]).await;
    chat.event("approval_request", json!({"name": "bash"})).await;
    let question = chat.event("approval_request", json!({"name": "ask_question"})).await;

    switch(&mut chat, "full-access").await;
    chat.event("tool_output", json!({"name": "bash", "is_error": false})).await;
    assert!(chat.daemon.project.join("ran").exists());
    chat.reload().await;
    chat.event("approval_request", json!({"call_id": question["call_id"]})).await;
    chat.allow(&question, json!({"answers": {"Red or blue?": "red"}})).await;
    let question = chat.card().await;
    assert!(question["name"] == "ask_question" && chat.daemon.project.join("later").exists());
    chat.allow(&question, json!({"answers": {"Red or blue?": "blue"}})).await;
    chat.finish(&execution).await;

    switch(&mut chat, "manual").await;
    chat.start(&[shell("touch asked")]).await;
    assert_eq!(chat.card().await["summary"], "touch asked");
    assert_eq!(engine_pids(&chat.daemon), process);
}

#[tokio::test]
async fn a_mode_applies_at_once_and_outlasts_the_process() {
    let mut chat = Chat::new().await;
    for mode in ["plan", "auto", "auto-edit", "auto-edit"] {
        switch(&mut chat, mode).await;
    }
    // No turn has run, so Claude Code has saved nothing to resume.
    chat.reopen(json!({})).await;
    let path = chat.daemon.project.join("a.txt");
    chat.turn(&[tool("Write", json!({"file_path": path, "content": "a"}))]).await;
    assert!(path.exists());
}

#[tokio::test]
async fn auto_mode_asks_about_what_it_can_t_check() {
    let mut chat = Chat::with(daemon().await.0, json!({"approval_mode": "auto"})).await;
    let execution = chat.start(&[shell("node -e 'console.log(6 * 7)'")]).await;
    let card = chat.card().await;
    chat.allow(&card, json!({})).await;
    assert_has(&json!(cards(&chat.finish(&execution).await)), json!([{"stdout": "42"}]));
}

#[tokio::test]
async fn the_refusal_of_full_access_to_root_is_passed_on() {
    let (mut daemon, _) = daemon().await;
    if !is_root() {
        let program = daemon.home.join("as-root");
        write_script(&program, &format!("#!/bin/sh\necho 'it {REFUSAL}' >&2\nexit 1\n"));
        daemon.env("CLAUDE_BIN", program);
    }
    daemon.start().await;
    let fields = json!({"cwd": daemon.project, "engine": "claude", "options": {"approval_mode": "full-access"}});
    let refusal = daemon.connect().await.refusal("session_create", fields).await;
    assert!(refusal["message"].as_str().unwrap().contains(REFUSAL), "{refusal}");
}

#[tokio::test]
async fn a_refused_switch_to_full_access_leaves_the_mode_as_it_was() {
    let mut chat = if is_root() { refused_by_a_restart().await } else { refused_by_the_process().await };
    assert!(chat.message("error").await.contains(REFUSAL));
    chat.reload().await;
    assert_eq!(chat.event("approval_mode", json!({})).await["mode"], "manual");
}

async fn refused_by_a_restart() -> Chat {
    let mut chat = Chat::new().await;
    let execution = chat.start(&[shell("touch unasked"), say("heron")]).await;
    let card = chat.card().await;
    chat.send("set_approval_mode", json!({"mode": "full-access"})).await;
    told(&mut chat.client, "info", "it asks as before").await;
    chat.client.call("approve", json!({"session": chat.session, "call_id": card["call_id"], "decision": "deny"})).await;
    chat.finish(&execution).await;
    assert!(!chat.daemon.project.join("unasked").exists());
    chat.turn(&[say("still here")]).await;
    assert!(chat.model_read("heron"));
    chat
}

async fn refused_by_the_process() -> Chat {
    let Played { mut chat, mut engine } = Played::new().await;
    chat.send("set_approval_mode", json!({"mode": "full-access"})).await;
    let asked = engine.take(json!({"request": {"mode": "bypassPermissions"}})).await;
    let response = json!({"subtype": "error", "request_id": asked["request_id"], "error": REFUSAL});
    engine.write(json!({"type": "control_response", "response": response})).await;
    chat
}
