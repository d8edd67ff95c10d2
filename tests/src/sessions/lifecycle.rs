//! Creating, closing, reopening and deleting a session; its turns and their ledger.

use jucode_testkit::*;
use serde_json::json;

use super::{after_crash, in_mode, lines, snapshot, types};

#[tokio::test]
async fn a_new_session_announces_itself_and_runs_a_plain_turn() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let created = client.call("session_create", json!({"cwd": "~/project"})).await;
    let session = created["session"].as_str().unwrap();
    assert!(session.len() == 32 && session.bytes().all(|byte| byte.is_ascii_hexdigit()));
    client.turn(session, &[say("hello")]).await;

    let frames: Vec<_> = client.frames.iter().filter(|frame| frame["session"] == session).cloned().collect();
    assert_eq!(
        types(&frames),
        "session_created startup model_status command_list approval_mode mcp_servers admitted turn_started user_message \
         connecting assistant_start assistant_delta usage context_usage status turn_ended"
    );
    let numbers: Vec<_> = frames.iter().filter_map(|frame| frame["seq"].as_u64()).collect();
    assert_eq!(numbers, (1..=14).collect::<Vec<_>>());
}

#[tokio::test]
async fn each_turn_has_one_row_in_the_ledger() {
    let mut daemon = Daemon::new().await;
    let prices = json!({"name": "scripted", "input_cost": 10, "cached_input_cost": 5, "output_cost": 100});
    daemon.configure(json!({"model": "scripted", "models": [prices]})).start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let frames = client.turn(&session, &[tool("ls", json!({})), say("done")]).await;
    let usage = frames.iter().find(|frame| frame["type"] == "usage").unwrap();
    let row = json!({
        "turn_id": usage["billing_turn"], "session": session, "engine": "jucode", "cwd": daemon.project, "requests": 2,
        "model": "scripted", "upload": false, "input_tokens": 200, "cached_input_tokens": 80, "output_tokens": 20,
    });
    let ledger = daemon.state().join("usage.jsonl");
    assert!(contains(&json!(lines(&ledger)), &json!([row])), "{:?}", lines(&ledger));
    assert!((lines(&ledger)[0]["estimated_cost_usd"].as_f64().unwrap() - 0.0036).abs() < 1e-9);

    client.start(&session, &[tool("ls", json!({})), gate("cut")]).await;
    daemon.model.reached("cut").await;
    after_crash(&mut daemon).await;
    after_crash(&mut daemon).await;
    assert!(contains(&json!(lines(&ledger)), &json!([row, {"requests": 1}])), "{:?}", lines(&ledger));
}

#[tokio::test]
async fn closing_ends_the_turn_and_its_processes_and_a_message_reopens() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    client.turn(&session, &[bash("sleep 82.5 >/dev/null 2>&1 &"), say("first")]).await;
    let turn = client.start(&session, &[say("so far").then(gate("never"))]).await;
    client.take(json!({"delta": "so far"})).await;
    client.send("command", json!({"session": session, "input": "/quit"})).await;
    client.take(json!({"type": "session_closed", "session": session})).await;
    client.finish(&turn, "interrupted").await;
    assert_eq!(daemon.running("82.5"), 0);

    let frames = snapshot(&mut daemon.connect().await, json!({"session": session})).await;
    assert_eq!(types(&frames), "watching approval_mode transcript attended");
    assert!(contains(
        frames[2]["items"].as_array().unwrap().last().unwrap(),
        &json!({"content": "so far", "cut_off": true})
    ));
    assert!(contains(&client.row(&session).await, &json!({"open": false, "state": "interrupted"})));

    // It is still in full access, and its numbers go on.
    let frames = client.turn(&session, &[bash("echo again"), echo()]).await;
    assert!(text_of(&frames).contains("again"));
    let numbers: Vec<_> =
        client.frames.iter().filter(|it| it["type"] != "watching").filter_map(|it| it["seq"].as_u64()).collect();
    assert_eq!(numbers, (1..=numbers.len() as u64).collect::<Vec<_>>());
}

#[tokio::test]
async fn deleting_erases_a_session_that_is_not_running() {
    let (mut daemon, mut client, session) = in_mode("manual").await;
    let named = json!({"session": session});
    client.call("unwatch", named.clone()).await;
    let turn = client.start(&session, &[bash("true"), gate("end")]).await;
    assert_eq!(client.refusal("session_delete", named.clone()).await["code"], "conflict");
    daemon.model.open("end");
    client.finish(&turn, "completed").await;
    assert_eq!(client.call("session_delete", named.clone()).await["type"], "session_deleted");

    assert!(!daemon.journal(&session).parent().unwrap().exists());
    for restarted in [false, true] {
        let mut client = if restarted { after_crash(&mut daemon).await } else { daemon.connect().await };
        assert_eq!(client.call("session_list", json!({})).await["sessions"], json!([]));
        assert_eq!(client.call("actions_list", json!({})).await["actions"], json!([]));
        assert_eq!(client.refusal("session_open", named.clone()).await["code"], "not_found");
        assert!(contains(&client.call("watch", named.clone()).await, &json!({"type": "watching", "state": null})));
    }
}

#[tokio::test]
async fn a_chat_stays_a_chat() {
    let mut daemon = Daemon::started().await;
    let session = daemon.connect().await.call("session_create", json!({"chat": true})).await["session"].take();
    let mut client = after_crash(&mut daemon).await;
    client.call("session_open", json!({"session": session})).await;
    let row = client.row(session.as_str().unwrap()).await;
    assert!(contains(&row, &json!({"chat": true, "open": true, "cwd": daemon.home.join(".jucode/chats")})), "{row}");
}

#[tokio::test]
async fn commands_switch_the_model_for_good_and_keep_the_conversation() {
    let (mut daemon, mut client, session) = in_mode("manual").await;
    for input in ["/new", "/resume other", "no slash"] {
        assert_eq!(client.refusal("command", json!({"session": session, "input": input})).await["code"], "bad_request");
    }
    client.send("command", json!({"session": session, "input": "/model other"})).await;
    client.take(json!({"type": "model_status", "model": "other"})).await;
    client.send("command", json!({"session": session, "input": "/model"})).await;
    client.take(json!({"type": "model_view", "models": [{"active": false}, {"model": "other", "active": true}]})).await;
    after_crash(&mut daemon).await.turn(&session, &[say("hi")]).await;
    assert_eq!(daemon.model.turn_requests()[0].body["model"], "other");
}

#[tokio::test]
async fn a_projects_other_directories_are_workspace_too() {
    let daemon = Daemon::started().await;
    let (mut client, library) = (daemon.connect().await, daemon.home.join("library"));
    std::fs::create_dir(&library).unwrap();
    let project = json!({"id": "p1", "name": "app", "path": daemon.project, "dirs": [library]});
    client
        .call("workspaces_set", json!({"rev": 0, "workspaces": [{"id": "w1", "name": "w", "projects": [project]}]}))
        .await;
    let session = client.session_in_mode(&daemon.project, "auto-edit").await;
    let write = |path| tool("write", json!({"path": path, "content": "x"}));
    client.start(&session, &[write("../library/a"), write("../library/.git/config")]).await;
    let asked = client.take(json!({"type": "approval_request"})).await;
    assert!(library.join("a").exists() && asked["summary"].as_str().unwrap().contains(".git"));
}
