//! Admission, the queue, steering and interrupting.

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{after_crash, in_mode, requests, until_admission};

async fn queue(client: &mut Client, session: &str, key: &str) -> Value {
    client.call("user_message", json!({"session": session, "content": key, "dedupe_key": key})).await
}

#[tokio::test]
async fn one_key_is_one_run_whenever_it_is_sent_again() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    let content = script("add a line", &[bash("echo x >> ran"), gate("end")]);
    let message = |key| json!({"session": session, "content": content, "dedupe_key": key});
    let mut leaving = daemon.connect().await;
    leaving.send("user_message", message("k1")).await;
    drop(leaving);
    let execution = client.take(json!({"type": "turn_started"})).await["execution_id"].take();
    let duplicate = json!({"type": "admitted", "duplicate": true, "execution_id": execution});

    daemon.model.reached("end").await;
    assert!(contains(&client.call("user_message", message("k1")).await, &duplicate));
    until_admission(&mut client, &session, "k1", "running").await;
    daemon.model.open("end");
    until_admission(&mut client, &session, "k1", "completed").await;
    assert!(contains(&client.call("user_message", message("k1")).await, &duplicate));
    let mut client = after_crash(&mut daemon).await;
    assert!(contains(&client.call("user_message", message("k1")).await, &duplicate));
    until_admission(&mut client, &session, "k2", "unknown").await;
    assert_eq!(requests(&client.transcript(&session).await), ["add"]);

    assert_eq!(client.call("user_message", message("k2")).await["duplicate"], false);
    until_admission(&mut client, &session, "k2", "completed").await;
    assert_eq!(std::fs::read_to_string(daemon.project.join("ran")).unwrap(), "x\nx\n");
}

#[tokio::test]
async fn the_queue_drains_in_order_without_what_was_withdrawn() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    client.start(&session, &[gate("end")]).await;
    for key in ["a", "b", "c"] {
        queue(&mut client, &session, key).await;
    }
    let last = queue(&mut client, &session, "d").await["execution_id"].take();
    client.take(json!({"type": "status", "message": "queued: 4"})).await;
    for place in [json!({"index": 9}), json!({"index": -9}), json!({"index": -3}), json!({"execution_id": last})] {
        client
            .call(
                "unqueue",
                json!({"session": session, "index": place["index"], "execution_id": place["execution_id"]}),
            )
            .await;
    }
    client.take(json!({"type": "unqueued", "content": "b"})).await;
    client.take(json!({"type": "pending_messages", "messages": ["a", "c"]})).await;
    daemon.model.open("end");
    until_admission(&mut client, &session, "c", "completed").await;
    until_admission(&mut client, &session, "b", "withdrawn").await;
    assert_eq!(requests(&client.transcript(&session).await)[1..], ["a", "c"]);
}

#[tokio::test]
async fn a_steered_message_is_read_before_the_next_request() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    let turn = client.start(&session, &[gate("call").then(tool("ls", json!({})))]).await;
    daemon.model.reached("call").await;
    queue(&mut client, &session, "later").await;
    queue(&mut client, &session, "now").await;
    client.call("steer", json!({"session": session, "index": -1})).await;
    daemon.model.open("call");

    let frames = client.finish(&turn, "completed").await;
    for wanted in [
        json!({"message": "steering"}),
        json!({"messages": ["later"]}),
        json!({"type": "user_message", "content": "now"}),
    ] {
        assert!(frames.iter().any(|frame| contains(frame, &wanted)), "{wanted}");
    }
    assert_eq!(daemon.model.turn_requests()[1].user_messages().last().unwrap(), "now");
    until_admission(&mut client, &session, "later", "completed").await;
    until_admission(&mut client, &session, "now", "completed").await;
    assert_eq!(client.frames.iter().filter(|frame| frame["type"] == "turn_started").count(), 2);
}

#[tokio::test]
async fn a_steered_message_that_goes_unread_is_the_next_turn() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    let turn = client.start(&session, &[gate("never")]).await;
    daemon.model.reached("never").await;
    queue(&mut client, &session, "later").await;
    queue(&mut client, &session, "now").await;
    client.call("steer", json!({"session": session, "index": 1})).await;
    client.call("interrupt", json!({"session": session})).await;
    let frames = client.finish(&turn, "interrupted").await;
    assert!(contains(&json!(frames[frames.len() - 3..]), &json!([{"type": "info"}, {"message": "interrupted"}, {}])));
    until_admission(&mut client, &session, "later", "completed").await;
    assert_eq!(requests(&client.transcript(&session).await)[1..], ["now", "later"]);
}

#[tokio::test]
async fn a_closed_session_keeps_its_queue_and_stays_closed() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    client.start(&session, &[gate("never")]).await;
    queue(&mut client, &session, "unwanted").await;
    queue(&mut client, &session, "kept").await;
    client.call("session_close", json!({"session": session})).await;
    let mut client = after_crash(&mut daemon).await;
    client.call("unqueue", json!({"session": session})).await;
    assert_eq!(client.row(&session).await["open"], false);
    client.call("session_open", json!({"session": session})).await;
    until_admission(&mut client, &session, "kept", "completed").await;
    assert_eq!(requests(&client.transcript(&session).await)[1..], ["kept"]);
}

#[tokio::test]
async fn messages_have_limits_that_name_themselves() {
    let (_daemon, mut client, session) = super::with_large_window().await;
    client.start(&session, &[gate("never")]).await;
    let message = |content: String| json!({"session": session, "content": content});
    client.call("user_message", message("x".repeat(1 << 20))).await;
    for _ in 1..100 {
        client.call("user_message", message("more".into())).await;
    }
    for (content, code, limit) in [
        ("x".repeat((1 << 20) + 1), "too_large", "1 MiB"),
        ("more".into(), "rate_limited", "100"),
        (" ".into(), "bad_request", "empty"),
    ] {
        let refusal = client.refusal("user_message", message(content)).await;
        assert!(refusal["code"] == code && refusal["message"].as_str().unwrap().contains(limit), "{refusal}");
    }
}

#[tokio::test]
async fn an_image_that_cannot_be_attached_is_left_out() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    std::fs::write(daemon.project.join("fake.png"), "text").unwrap();
    let images = json!(["fake.png", "missing.png", "~/.jucode/config.json", "/dev/zero"]);
    client.call("user_message", json!({"session": session, "content": "look", "images": images})).await;
    client.take(json!({"type": "user_message", "images": null})).await;
    assert_eq!(client.frames.iter().filter(|frame| frame["type"] == "info").count(), 4);
}
