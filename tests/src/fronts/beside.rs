//! A front and the daemon in one home.

use std::{collections::BTreeMap, fs, path::PathBuf};

use jucode_testkit::{Client, Daemon, Signal, bash, contains, say, script};
use serde_json::{Value, json};

use super::{Pipe, crash_a_run, file, run, run_steps, run_until_asleep};
use crate::support::json_lines;

fn daemon_files(daemon: &Daemon) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = [daemon.state(), daemon.state().join("unfinished")].map(fs::read_dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.unwrap().path()).map(|path| (path.clone(), fs::read(path).ok())).collect()
}

fn ledger(daemon: &Daemon) -> Vec<Value> {
    json_lines(&fs::read_to_string(daemon.state().join("usage.jsonl")).unwrap_or_default())
}

#[tokio::test]
async fn the_daemon_takes_up_each_turn_and_action_once() {
    let mut daemon = Daemon::started().await;
    let before = daemon_files(&daemon);
    let ran = run(&daemon, &[&script("Fix the login\n", &[bash("echo x >> ran")])]).await;
    let session = ran.session();
    run(&daemon, &["--session", session, "second"]).await;
    assert_eq!(daemon_files(&daemon), before);

    let mut client = daemon.connect().await;
    let history = client.call("session_history", json!({"cwd": daemon.project})).await;
    assert!(contains(&history["sessions"], &json!([{"session": session, "title": "Fix the login", "open": false}])));
    client.call("session_open", json!({"session": session})).await;
    assert_eq!(client.row(session).await["title"], "Fix the login");
    assert!(contains(&json!(ledger(&daemon)), &json!([{"requests": 2, "input_tokens": 200}, {"requests": 1}])));
    client.call("session_close", json!({"session": session})).await;

    run(&daemon, &["--session", session, "third"]).await;
    daemon.crash().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    client.call("session_open", json!({"session": session})).await;
    assert_eq!(ledger(&daemon).len(), 3);
    let action = &ran.result()["actions"][0]["id"];
    assert!(contains(&client.call("actions_list", json!({})).await["actions"], &json!([{"id": action}])));
    client.call("decide_action", json!({"session": session, "action": action, "decision": "allow"})).await;
    client.take(json!({"type": "turn_ended"})).await;
    assert_eq!((file(&daemon, "ran").as_str(), ledger(&daemon).len()), ("x\n", 4));
}

#[tokio::test]
async fn an_action_that_a_front_decided_is_not_decided_again() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let session = client.call("session_create", json!({"cwd": daemon.project})).await["session"].clone();
    client.turn(session.as_str().unwrap(), &[bash("echo x >> ran")]).await;
    client.call("session_close", json!({"session": session})).await;

    let mut serve = Pipe::start(&daemon, &["serve"]);
    serve.send(json!({"op": "command", "input": format!("/resume {}", session.as_str().unwrap())})).await;
    let action = serve.take(json!({"type": "action_deferred"})).await["id"].clone();
    let mut allow = json!({"op": "decide_action", "session": session, "action": action, "decision": "allow"});
    serve.send(allow.clone()).await;
    serve.take(json!({"type": "turn_ended"})).await;
    serve.end_input();
    serve.exited().await;

    allow.as_object_mut().unwrap().remove("op");
    assert_eq!(client.refusal("decide_action", allow).await["message"], "that action was already allowed");
    assert_eq!(file(&daemon, "ran"), "x\n");
}

#[tokio::test]
async fn a_session_has_one_writer_and_nobody_sweeps_a_living_one() {
    let mut daemon = Daemon::new().await;
    let (mut running, session) = run_until_asleep(&daemon, "613").await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    let refusal = client.refusal("session_open", json!({"session": session})).await;
    assert!(
        refusal["code"] == "conflict" && refusal["message"].as_str().unwrap().contains("in use by another process")
    );
    assert!(run(&daemon, &["--session", &session, "more"]).await.summary().contains("in use by another process"));
    assert_eq!(daemon.running("613"), 1);

    running.signal(Signal::TERM);
    running.exited().await;
    client.call("session_open", json!({"session": session})).await;
    assert!(run(&daemon, &["--session", &session, "more"]).await.summary().contains("close it in the daemon"));
}

#[tokio::test]
async fn a_front_settles_only_the_session_that_it_opens() {
    let daemon = Daemon::new().await;
    let (first, second) = (crash_a_run(&daemon, "614").await, crash_a_run(&daemon, "615").await);
    let untouched = fs::read(daemon.journal(&second)).unwrap();
    assert_eq!(run_steps(&daemon, &[say("fine")]).await.code, 0);
    assert_eq!(run(&daemon, &["--session", &first]).await.outcome(), (2, "blocked"));
    assert_eq!((daemon.running("614"), daemon.running("615")), (0, 1));
    assert_eq!(fs::read(daemon.journal(&second)).unwrap(), untouched);
}

#[tokio::test]
async fn the_daemon_settles_a_front_that_crashed() {
    let daemon = Daemon::started().await;
    let session = crash_a_run(&daemon, "616").await;
    let mut client = daemon.connect().await;
    client.call("session_open", json!({"session": session})).await;
    assert_eq!((client.row(&session).await["state"].as_str(), daemon.running("616")), (Some("blocked"), 0));
    assert!(contains(&json!(ledger(&daemon)), &json!([{"session": session, "requests": 1}])));
}

async fn totals(client: &mut Client) -> (u64, u64) {
    let totals = client.call("usage_local", json!({})).await["totals"].take();
    (totals["turns"].as_u64().unwrap(), totals["input_tokens"].as_u64().unwrap())
}

#[tokio::test]
async fn usage_has_each_turn_of_a_front_once_whether_or_not_its_session_is_opened() {
    let mut daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let (first, second) = (run(&daemon, &["one"]).await, run(&daemon, &["two"]).await);
    let usage = client.call("session_usage", json!({"session": first.session()})).await;
    assert!(contains(&usage["totals"], &json!({"turns": 1, "input_tokens": 100})), "{usage}");
    assert_eq!(totals(&mut client).await, (2, 200));

    // A turn that still runs must not be written down with what it has used so far.
    let (mut running, _) = run_until_asleep(&daemon, "617").await;
    run(&daemon, &["--session", second.session(), "three"]).await;
    assert_eq!(totals(&mut client).await, (3, 300));
    running.signal(Signal::TERM);
    running.exited().await;
    assert_eq!(totals(&mut client).await, (4, 400));

    daemon.crash().await;
    fs::write(daemon.state().join("usage.seen"), "damaged").unwrap();
    daemon.start().await;
    let mut client = daemon.connect().await;
    client.call("session_open", json!({"session": second.session()})).await;
    assert_eq!((totals(&mut client).await, ledger(&daemon).len()), ((4, 400), 4));
}

#[tokio::test]
async fn the_usage_of_a_front_outlasts_damage_to_its_journal_and_its_deletion() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let (deleted, damaged) = (run(&daemon, &["one"]).await, run(&daemon, &["two"]).await);
    client.call("session_delete", json!({"session": deleted.session()})).await;
    let journal = daemon.journal(damaged.session());
    fs::write(&journal, fs::read_to_string(&journal).unwrap() + "damage\n").unwrap();
    for _ in 0..2 {
        let usage = client.call("usage_local", json!({})).await;
        assert_eq!(usage["totals"]["turns"], 2);
        assert!(usage["warnings"][0].as_str().unwrap().contains(damaged.session()), "{usage}");
    }
    client.call("session_delete", json!({"session": damaged.session()})).await;
    assert_eq!(client.call("usage_local", json!({})).await["warnings"], Value::Null);
    assert_eq!(totals(&mut client).await, (2, 200));
}
