//! What `kill -9` leaves, and what the next daemon makes of it.

use std::fs;

use jucode_testkit::*;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;

use super::{after_crash, append, in_mode, lines, requests, snapshot, types, until_admission};

#[tokio::test]
async fn a_cut_off_reply_is_kept_and_the_queue_runs() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    let content = script("first", &[count(120).then(gate("never"))]);
    client.call("user_message", json!({"session": session, "content": content, "dedupe_key": "first"})).await;
    client.call("user_message", json!({"session": session, "content": "second", "dedupe_key": "second"})).await;
    let journal = daemon.journal(&session);
    eventually("the text is saved", || fs::read_to_string(&journal).unwrap().contains("119 ")).await;

    let mut client = after_crash(&mut daemon).await;
    until_admission(&mut client, &session, "second", "completed").await;
    until_admission(&mut client, &session, "first", "interrupted").await;
    let items =
        json!([{"role": "user"}, {"content": counted(120), "cut_off": true}, {"content": "second"}, {"cut_off": null}]);
    assert!(contains(&json!(client.transcript(&session).await), &items));
    assert!(daemon.model.turn_requests().last().unwrap().body.to_string().contains("118 119"));
}

#[tokio::test]
async fn a_queue_that_could_not_be_taken_up_is_kept_and_stays_put_once_closed() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    client.start(&session, &[gate("never")]).await;
    client.call("user_message", json!({"session": session, "content": "second", "dedupe_key": "k"})).await;
    fs::write(daemon.home.join(".jucode/config.json"), "{ broken").unwrap();
    let mut client = after_crash(&mut daemon).await;
    assert!(client.hello["warnings"][0].as_str().unwrap().contains("config.json"), "{}", client.hello);
    client.call("session_close", json!({"session": session})).await;

    let mut client = after_crash(daemon.configure(json!({}))).await;
    assert_eq!(client.row(&session).await["open"], false);
    client.call("session_open", json!({"session": session})).await;
    until_admission(&mut client, &session, "k", "completed").await;
}

#[tokio::test]
async fn a_command_that_was_running_blocks_the_session_until_it_is_acknowledged() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    client.start(&session, &[bash("echo x >> ran; setsid sleep 84.5 & sleep 84.5")]).await;
    eventually("the command starts", || daemon.running("84.5") == 2).await;
    let mut client = after_crash(&mut daemon).await;
    assert_eq!(daemon.running("84.5"), 0);
    client.call("user_message", json!({"session": session, "content": "go on", "dedupe_key": "k"})).await;

    let mut client = after_crash(&mut daemon).await;
    assert_eq!(client.row(&session).await["state"], "blocked");
    let frames = snapshot(&mut client, json!({"session": session})).await;
    assert!(types(&frames).contains("transcript pending_messages tool_uncertain info attended"), "{}", types(&frames));
    assert!(contains(&frames[2]["items"], &json!([{"role": "user"}, {"name": "bash", "is_error": true}])));
    until_admission(&mut client, &session, "k", "queued").await;

    client.call("command", json!({"session": session, "input": "/ack"})).await;
    until_admission(&mut client, &session, "k", "completed").await;
    assert_eq!(fs::read_to_string(daemon.project.join("ran")).unwrap(), "x\n");
}

#[tokio::test]
async fn a_last_wait_that_left_its_command_running_is_uncertain() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    client.start(&session, &[tool("bash", json!({"command": "sleep 85.5", "yield_time_ms": 10})), gate("never")]).await;
    daemon.model.reached("never").await;
    assert_eq!(after_crash(&mut daemon).await.row(&session).await["state"], "blocked");
}

#[tokio::test]
async fn a_journal_cut_at_any_byte_opens_and_runs_nothing_twice() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    let content = script("once", &[say("项目").then(bash("echo x >> ran")), say("done")]);
    let message = json!({"session": session, "content": content, "dedupe_key": "k"});
    client.call("user_message", message.clone()).await;
    until_admission(&mut client, &session, "k", "completed").await;
    client.call("session_close", json!({"session": session})).await;
    let whole = fs::read(daemon.journal(&session)).unwrap();
    let ends: Vec<_> = (1..=whole.len()).filter(|&end| whole[end - 1] == b'\n').collect();
    let end_of =
        |kind| ends[lines(&daemon.journal(&session)).iter().position(|record| record["kind"] == kind).unwrap()];
    let [admitted, read, started, finished] = ["admitted", "user", "tool_started", "tool_finished"].map(end_of);
    let (ran, mut random) = (daemon.project.join("ran"), TestRng::deterministic_rng(RngAlgorithm::ChaCha));

    // Each record's end, and a byte somewhere inside the next.
    for cut in ends
        .windows(2)
        .skip(1)
        .flat_map(|pair| [pair[0], random.random_range(pair[0] + 1..pair[1])])
        .collect::<Vec<_>>()
    {
        daemon.crash().await;
        fs::write(daemon.journal(&session), &whole[..cut]).unwrap();
        fs::write(&ran, if cut >= started { "x\n" } else { "" }).unwrap();
        daemon.start().await;
        let mut client = daemon.connect().await;
        client.call("session_open", json!({"session": session})).await;
        assert_eq!(client.call("user_message", message.clone()).await["duplicate"], cut >= admitted, "at {cut}");
        until_admission(&mut client, &session, "k", if cut < read { "completed" } else { "interrupted" }).await;

        assert_eq!(client.row(&session).await["state"] == "blocked", (started..finished).contains(&cut), "at {cut}");
        assert_eq!(requests(&client.transcript(&session).await), ["once"], "at {cut}");
        assert_eq!(
            fs::read_to_string(&ran).unwrap(),
            if (read..started).contains(&cut) { "" } else { "x\n" },
            "at {cut}"
        );
    }
}

#[tokio::test]
async fn a_damaged_journal_stops_its_own_session_alone() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    let other = client.session(&daemon.project).await;
    client.turn(&session, &[say("kept")]).await;
    daemon.crash().await;
    let place = format!("events.jsonl is damaged at line {}", lines(&daemon.journal(&session)).len() + 1);
    append(&daemon.journal(&session), &format!("{}\n", "\0".repeat(512)));
    let damaged = fs::read(daemon.journal(&session)).unwrap();
    daemon.start().await;

    let mut client = daemon.connect().await;
    assert!(client.hello["warnings"][0].as_str().unwrap().contains(&place));
    for op in ["session_open", "watch", "user_message"] {
        let refusal = client.refusal(op, json!({"session": session, "content": "hi"})).await;
        assert!(refusal["message"].as_str().unwrap().contains(&place), "{refusal}");
    }
    assert_eq!(fs::read(daemon.journal(&session)).unwrap(), damaged);
    client.turn(&other, &[say("fine")]).await;
}

#[tokio::test]
async fn a_journal_that_another_process_holds_is_left_alone() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    client.start(&session, &[gate("never")]).await;
    daemon.model.reached("never").await;
    daemon.crash().await;
    let held = fs::File::open(daemon.journal(&session)).unwrap();
    held.lock().unwrap();
    daemon.start().await;
    let mut client = daemon.connect().await;
    for op in ["session_open", "session_delete"] {
        assert_eq!(client.refusal(op, json!({"session": session})).await["code"], "conflict");
    }
    assert_eq!(lines(&daemon.journal(&session)).last().unwrap()["kind"], "user");
    held.unlock().unwrap();
    client.turn(&session, &[say("mine again")]).await;
}
