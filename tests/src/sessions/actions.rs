//! Calls that nobody was there to approve.

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{after_crash, append, in_mode, lines};

/// A session that nobody watches, and the action that its one turn left.
async fn deferred(command: &str) -> (Daemon, Client, String, Value) {
    let (daemon, mut client, session) = in_mode("manual").await;
    client.call("unwatch", json!({"session": session})).await;
    client.turn(&session, &[bash(command), bash(command)]).await;
    let actions = client.call("actions_list", json!({})).await["actions"].take();
    assert!(contains(&actions, &json!([{"session_id": session, "name": "bash", "cwd": daemon.project}])), "{actions}");
    (daemon, client, session, actions[0]["id"].clone())
}

fn decision(session: &str, action: &Value, decision: &str) -> Value {
    json!({"session": session, "action": action, "decision": decision})
}

/// What the model is told of an action's outcome.
async fn told(daemon: &Daemon) -> String {
    let last = |request: &Recorded| request.user_messages().pop().unwrap_or_default();
    last(&daemon.model.request(|request| last(request).starts_with("[deferred action")).await)
}

#[tokio::test]
async fn the_last_watcher_leaving_defers_the_open_card() {
    let (daemon, mut leaving, session) = in_mode("manual").await;
    let mut client = daemon.connect().await;
    let turn = leaving.start(&session, &[bash("touch ran")]).await;
    leaving.take(json!({"type": "approval_request"})).await;
    drop(leaving);
    let action = client.take(json!({"type": "action_deferred"})).await;
    assert!(contains(
        &lines(&daemon.state().join("actions.jsonl"))[0],
        &json!({"kind": "deferred", "action": {"id": action["id"]}})
    ));
    client.take(json!({"type": "attended", "attended": false})).await;
    client.take(json!({"type": "approval_resolved", "outcome": "deferred"})).await;
    client.take(json!({"type": "actions", "actions": [{"id": action["id"], "digest": action["digest"]}]})).await;
    client.finish(&turn, "completed").await;
    assert!(!daemon.project.join("ran").exists());
}

#[tokio::test]
async fn a_call_that_can_t_be_deferred_is_not_said_to_be_denied() {
    let (daemon, mut client, session) = in_mode("manual").await;
    client.call("unwatch", json!({"session": session})).await;
    fs::create_dir(daemon.state().join("actions.jsonl")).unwrap();
    let told = text_of(&client.turn(&session, &[bash("touch ran"), echo()]).await);
    assert!(told.contains("has not run") && told.contains("actions.jsonl") && !told.contains("denied"), "{told}");
    assert!(!daemon.project.join("ran").exists());
}

#[tokio::test]
async fn an_allowed_action_runs_once_and_the_same_call_asks_again() {
    let (daemon, mut client, session, action) = deferred("echo x >> ran; echo finished").await;
    client.call("session_close", json!({"session": session})).await;
    client.call("decide_action", decision(&session, &action, "allow")).await;
    assert_eq!(client.refusal("decide_action", decision(&session, &action, "allow")).await["code"], "conflict");
    client.take(json!({"type": "action_decided", "id": action, "decision": "allow", "is_error": false})).await;
    let message = told(&daemon).await;
    let start = format!("[deferred action {} approved and executed]\n`bash` (", action.as_str().unwrap());
    assert!(message.starts_with(&start) && message.contains("\nresult:\n"), "{message}");

    client.turn(&session, &[bash("echo x >> ran; echo finished")]).await;
    assert_ne!(client.call("actions_list", json!({})).await["actions"][0]["id"], action);
    assert_eq!(fs::read_to_string(daemon.project.join("ran")).unwrap(), "x\n");
}

#[tokio::test]
async fn a_declined_action_tells_the_model() {
    let (daemon, mut client, session, action) = deferred("touch ran").await;
    client.call("decide_action", decision(&session, &action, "deny")).await;
    client.take(json!({"type": "action_decided", "decision": "deny"})).await;
    assert!(told(&daemon).await.contains("declined]\nThe user declined `bash`"));
    assert!(!daemon.project.join("ran").exists());
}

#[tokio::test]
async fn a_closed_action_waits_aside_until_it_is_reopened() {
    let (mut daemon, mut client, session, action) = deferred("touch ran").await;
    let item = json!({"kind": "action", "item": action, "reason": "stale"});
    client.call("item_close", item.clone()).await;
    client.call("session_meta", json!({"session": session, "archived": true})).await;

    let mut client = after_crash(&mut daemon).await;
    let closed = json!([{"id": action, "closed_by": "user", "closed_reason": "stale"}]);
    client.take(json!({"type": "actions", "actions": [], "closed": closed})).await;
    assert_eq!(client.refusal("decide_action", decision(&session, &action, "allow")).await["code"], "conflict");
    assert_eq!(client.refusal("item_close", json!({"kind": "question", "item": action})).await["code"], "not_found");
    client.call("item_reopen", item).await;
    assert_eq!(client.row(&session).await["archived"], false);
    client.call("decide_action", decision(&session, &action, "allow")).await;
    client.take(json!({"type": "action_decided"})).await;
    assert!(daemon.project.join("ran").exists());
}

#[tokio::test]
async fn an_action_allowed_just_before_a_crash_runs_if_it_never_started() {
    let (mut daemon, _client, _, action) = deferred("echo x >> ran").await;
    daemon.crash().await;
    append(
        &daemon.state().join("actions.jsonl"),
        &format!("{}\n", json!({"kind": "decided", "id": action, "allow": true, "at": 1})),
    );
    daemon.start().await;
    assert!(told(&daemon).await.contains("approved and executed]"));
    after_crash(&mut daemon).await;
    assert_eq!(fs::read_to_string(daemon.project.join("ran")).unwrap(), "x\n");
}

#[tokio::test]
async fn an_action_that_a_crash_cut_off_is_uncertain() {
    let (mut daemon, mut client, session, action) = deferred("echo x >> ran; sleep 83.5").await;
    client.call("decide_action", decision(&session, &action, "allow")).await;
    eventually("the action starts", || daemon.running("83.5") == 1).await;
    let mut client = after_crash(&mut daemon).await;
    assert_eq!(client.row(&session).await["state"], "blocked");
    client.call("ack_interrupted", json!({"session": session})).await;
    assert!(told(&daemon).await.contains("outcome unknown]"));
    assert_eq!(fs::read_to_string(daemon.project.join("ran")).unwrap(), "x\n");
}

#[tokio::test]
async fn an_action_that_finished_just_before_a_crash_is_only_reported() {
    let (mut daemon, mut client, session, action) = deferred("echo x >> ran; echo $((6 * 7))").await;
    client.call("decide_action", decision(&session, &action, "allow")).await;
    client.take(json!({"type": "action_decided"})).await;
    daemon.crash().await;
    let records = lines(&daemon.journal(&session));
    let finished = records.iter().rposition(|record| record["kind"] == "tool_finished").unwrap();
    fs::write(
        daemon.journal(&session),
        records[..=finished].iter().map(|record| format!("{record}\n")).collect::<String>(),
    )
    .unwrap();

    daemon.start().await;
    let items = daemon.connect().await.transcript(&session).await;
    let reports: Vec<_> = items.iter().filter_map(|item| item["content"].as_str()?.split_once("\nresult:\n")).collect();
    assert!(reports.len() == 1 && reports[0].1.contains("42"), "{items:?}");
    assert_eq!(fs::read_to_string(daemon.project.join("ran")).unwrap(), "x\n");
}

#[tokio::test]
async fn an_action_whose_decision_is_damaged_cannot_run_again() {
    let (mut daemon, mut client, session, action) = deferred("echo x >> ran").await;
    client.call("decide_action", decision(&session, &action, "allow")).await;
    client.take(json!({"type": "action_decided"})).await;
    client.call("session_close", json!({"session": session})).await;
    daemon.crash().await;
    let log = daemon.state().join("actions.jsonl");
    fs::write(&log, format!("{}\n{}\n", lines(&log)[0], "\0".repeat(512))).unwrap();

    daemon.start().await;
    let mut client = daemon.connect().await;
    let refusal = client.refusal("decide_action", decision(&session, &action, "allow")).await;
    assert_eq!(refusal["message"], "that action was already allowed");
    assert_eq!(client.call("actions_list", json!({})).await["actions"], json!([]));
    assert_eq!(fs::read_to_string(daemon.project.join("ran")).unwrap(), "x\n");
}

#[tokio::test]
async fn a_deleted_session_leaves_neither_title_nor_action_on_disk() {
    let (mut daemon, mut client, session, action) = deferred("echo private").await;
    client.call("item_close", json!({"kind": "action", "item": action, "reason": "private"})).await;
    let other = client.session_in_mode(&daemon.project, "manual").await;
    client.call("unwatch", json!({"session": other})).await;
    client.turn(&other, &[bash("true")]).await;
    client.call("session_meta", json!({"session": session, "title": "private"})).await;
    client.call("session_delete", json!({"session": session})).await;
    client.call("session_meta", json!({"session": other, "title": "kept"})).await;

    for log in ["sessions.jsonl", "actions.jsonl"] {
        assert!(!fs::read_to_string(daemon.state().join(log)).unwrap().contains("private"), "{log}");
    }
    for restarted in [false, true] {
        let mut client = if restarted { after_crash(&mut daemon).await } else { daemon.connect().await };
        client.take(json!({"type": "sessions", "sessions": [{"session": other, "title": "kept"}]})).await;
        client.take(json!({"type": "actions", "actions": [{"session_id": other}], "closed": []})).await;
    }
}
