//! Where messages go, and when.

use super::*;
use crate::support::{assert_has, text};

#[tokio::test]
async fn a_message_goes_to_the_session_named_replied_to_most_recent_or_new() {
    let mut it = Office::open().await;
    let first = it.send(&[], json!({"body": "The first words\nand more"})).await;
    let one = it.delivered(&first).await;
    let read = it.finish(&first, "completed").await.into_iter().find(|frame| frame["type"] == "user_message");
    assert_eq!(read.unwrap()["content"], "The first words\nand more");
    let (two, _) = it.run_with(&[], json!({"new_session": true})).await;
    assert_ne!(one, two);
    assert_eq!(it.run(&[]).await.0, two);
    assert_eq!(it.run_with(&[], json!({"reply_to": first})).await.0, one);
    assert_eq!(it.run(&[]).await.0, one);
    assert_eq!(it.run_with(&[], json!({"session": two, "reply_to": first})).await.0, two);

    it.restart().await;
    assert_eq!(it.run_with(&[], json!({"reply_to": first})).await.0, one);
    it.client.call("session_delete", json!({"session": one})).await;
    assert_eq!(it.run_with(&[], json!({"reply_to": first})).await.0, two);
    let listed = it.client.call("message_list", json!({"agent": "ops", "limit": 2})).await;
    assert_has(&listed["messages"], json!([{"from": "user", "status": "delivered", "session": two}, {"session": one}]));
}

#[tokio::test]
async fn messages_sent_at_once_keep_their_order_in_one_session() {
    let mut it = Office::open().await;
    let words = ["a", "b", "c", "d"];
    for word in words {
        it.client.send("message_send", json!({"agent": "ops", "body": word})).await;
    }
    let last =
        it.daemon.model.request(|request| request.has_tools() && request.user_messages().contains(&"d".into())).await;
    assert_eq!(last.user_messages(), words);
}

#[tokio::test]
async fn bad_messages_are_refused_and_a_key_counts_once() {
    let mut it = Office::open().await;
    let plain = it.client.session(&it.daemon.project).await;
    for (fields, code, words) in [
        (json!({"agent": "nobody"}), "not_found", "no agent"),
        (json!({"body": " \n"}), "bad_request", "empty"),
        (json!({"body": "x".repeat((1 << 20) + 1)}), "too_large", "body"),
        (json!({"session": plain}), "not_found", "no such session"),
        (json!({"reply_to": "m-1", "new_session": true}), "bad_request", "new_session"),
    ] {
        it.refused("message_send", with(json!({"agent": "ops", "body": "hi"}), fields), code, words).await;
    }
    it.run_with(&[], json!({"dedupe_key": "k"})).await;
    it.update(json!({"enabled": false})).await;
    it.refused("message_send", json!({"agent": "ops", "body": "hi"}), "conflict", "disabled").await;
    it.restart().await;
    assert_eq!(
        it.client.call("message_send", json!({"agent": "ops", "body": "hi", "dedupe_key": "k"})).await["duplicate"],
        true
    );
    assert_eq!(it.list("message_list").await.len(), 1);
}

#[tokio::test]
async fn agents_write_to_each_other_and_a_reply_finds_its_conversation() {
    let mut it = Office::open().await;
    it.hire("docs", json!({})).await;
    it.daemon.model.answer_titles(fail(400));
    let (own, _) = it.run_with(&[], json!({"agent": "docs"})).await;
    let letter = |agent: &str| tool("message_agent", json!({"agent": agent, "body": "Proofread it"}));
    let (asker, sent) = it.run(&[letter("docs"), letter("nobody"), letter("ops")]).await;
    assert!(text(&sent[1]["error"]).contains("no agent") && text(&sent[2]["error"]).contains("timer"));
    let (session, read) = it.woken_by("agent:ops", "completed").await;
    assert_eq!(read, "[message from agent ops · M]\nProofread it");
    assert!(session != own && it.client.row(&session).await["title"] == "Proofread it");

    let reply = tool("message_agent", json!({"agent": "ops", "body": "Done", "reply_to": sent[0]["message"]}));
    it.client.turn(&session, &[reply]).await;
    assert_eq!(it.woken_by("agent:docs", "completed").await.0, asker);
    let origins = lines(&it.daemon.journal(&asker)).into_iter().filter(|record| record["kind"] == "admitted");
    assert_eq!(
        origins.map(|record| text(&record["data"]["origin"]["type"])).collect::<Vec<_>>(),
        ["person", "message"]
    );
}

#[tokio::test]
async fn a_fifth_run_waits_until_one_ends_in_any_way() {
    let mut it = Office::open().await;
    let (mut messages, mut sessions) = (Vec::new(), Vec::new());
    for run in 0..8 {
        messages.push(it.send(&[gate(&run.to_string()), fail(400)], json!({"new_session": true})).await);
    }
    for message in &messages[..4] {
        sessions.push(it.delivered(message).await);
    }
    for next in 4..8 {
        it.until(
            "message_list",
            json!({"id": messages[next], "status": "pending", "reason": "4 runs are in progress"}),
        )
        .await;
        assert_eq!(it.list("agent_list").await[0]["running"].as_array().unwrap().len(), 4);
        let session = json!({"session": sessions[next - 4]});
        match next {
            4 => {
                // One that only joins a queue starts no run.
                let queued = it.send(&[], session).await;
                it.delivered(&queued).await;
                it.daemon.model.open("0");
            }
            5 => drop(it.client.call("interrupt", session).await),
            6 => drop(it.client.call("session_close", session).await),
            _ => it.daemon.model.open("3"),
        }
        it.delivered(&messages[next]).await;
    }
}

#[tokio::test]
async fn a_turn_that_an_engine_starts_by_itself_holds_a_run_until_it_ends_or_the_engine_dies() {
    let mut daemon = Daemon::new().await;
    let mut puppet = Puppet::new(&daemon);
    daemon.env("CLAUDE_BIN", &puppet.path);
    let mut it = Office::of(daemon).await;
    it.hire("guest", json!({"engine": "claude", "sandbox": "full-access"})).await;
    let handshake = async {
        let mut engine = puppet.started().await;
        loop {
            let asked = engine.take(json!({"type": "control_request"})).await;
            let response = json!({"subtype": "success", "request_id": asked["request_id"]});
            engine.write(json!({"type": "control_response", "response": response})).await;
            if asked["request"]["subtype"] == "get_context_usage" {
                return engine;
            }
        }
    };
    let (created, mut engine) = tokio::join!(it.client.call("session_create", json!({"agent": "guest"})), handshake);
    for _ in 0..3 {
        let message = it.send(&[stall()], json!({"new_session": true})).await;
        it.delivered(&message).await;
    }
    for dies in [false, true] {
        let content = json!([{"type": "text", "text": "A task is done."}]);
        engine.write(json!({"type": "assistant", "message": {"id": dies.to_string(), "content": content}})).await;
        it.until("agent_list", json!({"running": [created["session"]]})).await;
        let fifth = it.send(&[], json!({"new_session": true})).await;
        it.until("message_list", json!({"id": fifth, "reason": "4 runs are in progress"})).await;
        let origin = json!({"kind": "task-notification"});
        match dies {
            true => engine.exit(1, "gone").await,
            false => engine.write(json!({"type": "result", "subtype": "success", "origin": origin})).await,
        }
        it.finish(&fifth, "completed").await;
    }
}

#[tokio::test]
async fn queues_that_a_restart_takes_up_count_as_runs_and_stay_within_their_limits() {
    let mut it = Office::open().await;
    it.update(json!({"sandbox": "read-only"})).await;
    for _ in 0..4 {
        let first = it.send(&[stall()], json!({"new_session": true})).await;
        let session = it.delivered(&first).await;
        let second = it.send(&[bash("touch made"), gate("recovered")], json!({"session": session})).await;
        it.delivered(&second).await;
    }
    let fifth = it.send(&[], json!({"new_session": true})).await;
    it.restart().await;
    it.until("message_list", json!({"id": fifth, "status": "pending", "reason": "4 runs are in progress"})).await;
    it.daemon.model.reached("recovered").await;
    assert!(it.prompt().contains("The role of ops") && !it.daemon.project.join("made").exists());
    it.daemon.model.open("recovered");
    it.delivered(&fifth).await;
}

#[tokio::test]
async fn a_message_whose_session_cannot_start_is_kept_and_reported() {
    let mut it = Office::open().await;
    fs::remove_dir(&it.daemon.project).unwrap();
    let message = it.send(&[], json!({})).await;
    let report = it.client.take(json!({"type": "report_posted"})).await;
    assert!(text(&report["report"]["body"]).contains("can't work in"), "{report}");
    assert_eq!(it.list("message_list").await[0]["status"], "pending");
    fs::create_dir(&it.daemon.project).unwrap();
    it.update(json!({"name": "Try now"})).await;
    it.finish(&message, "completed").await;
    assert_eq!((it.list("report_list").await.len(), it.list("session_list").await.len()), (1, 1));
}

#[tokio::test]
async fn a_message_that_could_never_fit_is_undeliverable_and_holds_up_none() {
    let mut it = Office::open().await;
    let huge = it.send(&[], json!({"body": "word ".repeat(200_000)})).await;
    it.run(&[]).await;
    assert_has(&it.list("message_list").await[1], json!({"id": huge, "status": "undeliverable"}));
    assert_has(&json!(it.list("report_list").await), json!([{"title": "A message was not delivered"}]));
}

#[tokio::test]
async fn sessions_that_pile_up_are_closed_oldest_first() {
    let mut it = Office::open().await;
    let (oldest, _) = it.run(&[]).await;
    for _ in 0..32 {
        it.client.call("session_create", json!({"agent": "ops"})).await;
    }
    it.run(&[]).await;
    it.client.take(json!({"type": "session_closed", "session": oldest})).await;
    assert_eq!(it.list("session_list").await.iter().filter(|row| row["open"] == true).count(), 32);
    assert_eq!(it.run_with(&[], json!({"session": oldest})).await.0, oldest);
}
