//! Files that are torn, damaged, unwritable, or from another version.

use std::fs;

use jucode_testkit::*;
use serde_json::json;

use super::{after_crash, append, in_mode, lines};

/// Adds a line to every log of the sessions, and returns the session.
async fn touch_every_log(daemon: &Daemon) -> String {
    let mut client = daemon.connect().await;
    let session =
        client.call("session_create", json!({"cwd": daemon.project})).await["session"].as_str().unwrap().to_owned();
    client.call("session_meta", json!({"session": session, "title": "t"})).await;
    client.turn(&session, &[bash("true")]).await;
    session
}

const LOGS: [&str; 3] = ["sessions.jsonl", "actions.jsonl", "usage.jsonl"];

#[tokio::test]
async fn a_torn_last_line_is_set_aside_and_damages_nothing() {
    let mut daemon = Daemon::started().await;
    touch_every_log(&daemon).await;
    daemon.crash().await;
    LOGS.iter().for_each(|log| append(&daemon.state().join(log), "{\"kind\":\"half"));
    daemon.start().await;
    touch_every_log(&daemon).await;

    let mut client = after_crash(&mut daemon).await;
    assert_eq!(client.hello["warnings"], json!([]));
    client.take(json!({"type": "sessions", "sessions": [{}, {}]})).await;
    client.take(json!({"type": "actions", "actions": [{}, {}]})).await;
    for log in LOGS {
        assert!(lines(&daemon.state().join(log)).len() >= 2);
        assert_eq!(fs::read_to_string(daemon.state().join(format!("{log}.torn"))).unwrap(), "{\"kind\":\"half\n");
    }
}

#[tokio::test]
async fn a_new_session_outlives_a_power_cut_that_takes_its_unsynced_journal() {
    let mut daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let mut sessions = Vec::new();
    for _ in 0..3 {
        let created = client.call("session_create", json!({"cwd": daemon.project})).await;
        sessions.push(created["session"].as_str().unwrap().to_owned());
    }
    daemon.crash().await;
    let journal = |at: usize| daemon.journal(&sessions[at]);
    fs::remove_file(journal(0)).unwrap();
    fs::write(journal(1), "").unwrap();
    fs::write(journal(2), [0; 200]).unwrap();

    daemon.start().await;
    let mut client = daemon.connect().await;
    for session in &sessions {
        client.transcript(session).await;
        client.call("session_open", json!({"session": session})).await;
        assert_eq!(text_of(&client.turn(session, &[say("here")]).await), "here");
    }
}

#[tokio::test]
async fn a_damaged_line_is_kept_and_reported_and_later_ones_load() {
    let mut daemon = Daemon::started().await;
    touch_every_log(&daemon).await;
    daemon.crash().await;
    let damage = format!("{}\n", "\0".repeat(512));
    LOGS.iter().for_each(|log| append(&daemon.state().join(log), &damage));
    daemon.start().await;
    touch_every_log(&daemon).await;

    let mut client = after_crash(&mut daemon).await;
    client.take(json!({"type": "sessions", "sessions": [{}, {}]})).await;
    client.take(json!({"type": "actions", "actions": [{}, {}]})).await;
    for log in LOGS {
        assert!(
            client.hello["warnings"].to_string().contains(&format!("{log} is damaged at line")),
            "{}",
            client.hello
        );
        assert!(fs::read_to_string(daemon.state().join(log)).unwrap().contains(&damage));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_failed_write_is_never_acknowledged_and_leaves_no_trace() {
    let (mut daemon, mut client, session) = in_mode("manual").await;
    client.call("unwatch", json!({"session": session})).await;
    client.turn(&session, &[bash("touch ran")]).await;
    let action = client.take(json!({"type": "action_deferred"})).await["id"].take();
    client.take(json!({"type": "sessions", "sessions": [{"title": "ok"}]})).await;
    let message = json!({"session": session, "content": "refused", "dedupe_key": "k"});
    for (file, op, fields) in [
        (daemon.journal(&session), "user_message", message.clone()),
        (daemon.journal(&session), "set_approval_mode", json!({"session": session, "mode": "full-access"})),
        (daemon.state().join("sessions.jsonl"), "session_meta", json!({"session": session, "title": "refused"})),
        (daemon.state().join("sessions.jsonl"), "session_create", json!({"cwd": daemon.project})),
        (
            daemon.state().join("actions.jsonl"),
            "decide_action",
            json!({"session": session, "action": action, "decision": "allow"}),
        ),
    ] {
        // Room for the start of a line alone.
        let before = fs::read(&file).unwrap();
        super::limit_file_size(&daemon, Some(before.len() as u64 + 10));
        assert_eq!(client.refusal(op, fields).await["code"], "unavailable", "{op}");
        assert_eq!(fs::read(&file).unwrap(), before, "{op}");
    }
    super::limit_file_size(&daemon, None);
    assert_eq!(client.call("user_message", message).await["duplicate"], false);

    let mut client = after_crash(&mut daemon).await;
    client.take(json!({"type": "sessions", "sessions": [{"title": "ok"}]})).await;
    client.take(json!({"type": "actions", "actions": [{"id": action}]})).await;
    assert!(!daemon.project.join("ran").exists());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_disk_that_fills_in_mid_turn_fails_the_turn_and_loses_nothing() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    let turn = client.start(&session, &[gate("full").then(say("said")).then(bash("touch ran"))]).await;
    client.call("user_message", json!({"session": session, "content": "queued", "dedupe_key": "k"})).await;
    daemon.model.reached("full").await;
    super::limit_file_size(&daemon, Some(1));
    daemon.model.open("full");
    client.finish(&turn, "failed").await;
    assert!(!daemon.project.join("ran").exists());

    super::limit_file_size(&daemon, None);
    super::until_admission(&mut client, &session, "k", "completed").await;
    let items = after_crash(&mut daemon).await.transcript(&session).await;
    assert_eq!(items[1]["content"], "said");
    assert_eq!(lines(&daemon.state().join("usage.jsonl")).len(), 2);
}

#[tokio::test]
async fn the_files_of_earlier_programs_open_whole_and_keep_what_we_do_not_know() {
    let mut daemon = Daemon::new().await;
    let (id, cwd) = ("s68f0a1b200000001", daemon.project.to_str().unwrap().to_owned());
    let text = |lines: &[serde_json::Value]| lines.iter().map(|line| format!("{line}\n")).collect::<String>();
    let log = text(&[
        json!({"kind": "open", "session": id, "cwd": cwd, "agent": null, "at": 5000, "gateway": true, "project": "p1"}),
        json!({"kind": "meta", "session": id, "title": "Old", "group": "g", "pinned": true}),
        json!({"kind": "starred", "session": id}),
        json!({"kind": "close", "session": id}),
    ]);
    append(&daemon.state().join("sessions.jsonl"), &log);

    let hash = cwd
        .bytes()
        .fold(14_695_981_039_346_656_037_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(1_099_511_628_211));
    let saved = daemon.home.join(format!(".jucode/sessions/{hash:016x}/{id}"));
    let reply = |text| json!({"type": "response_item", "item": {"type": "message", "role": "assistant", "content": [{"text": text}]}});
    let entry = |id, parent: Option<u64>, kind| json!({"id": id, "parent_id": parent, "created_at": 6, "kind": kind});
    append(
        &saved.with_extension("json"),
        &json!({"version": 3, "id": id, "updated_at": 7, "entries_count": 4, "label": "hello"}).to_string(),
    );
    append(
        &saved.with_extension("jsonl"),
        &text(&[
            json!({"type": "snapshot", "session": {"id": id, "leaf_id": 1, "entries": [entry(1, None, json!({"type": "user", "content": "hello"}))]}}),
            json!({"type": "entry", "entry": entry(2, Some(1), reply("another branch"))}),
            json!({"type": "entry", "entry": entry(3, Some(1), json!({"type": "tool_output", "call_id": "c", "name": "ls", "output": "{}"}))}),
            json!({"type": "entry", "entry": entry(4, Some(3), reply("the word is heron"))}),
            json!({"type": "state", "state": {"id": id, "leaf_id": 4}}),
        ]),
    );
    daemon.start().await;

    let mut client = daemon.connect().await;
    assert_eq!(client.hello["warnings"], json!([]));
    assert!(contains(
        &client.row(id).await,
        &json!({"title": "Old", "group": "g", "gateway": true, "created_at": 5000})
    ));
    let history = client.call("session_history", json!({"cwd": cwd})).await;
    assert!(contains(&history["sessions"], &json!([{"session": id, "updated_at": 7000, "entries": 4}])), "{history}");
    let items = json!([{"content": "hello"}, {"name": "ls"}, {"content": "the word is heron"}]);
    assert!(contains(&json!(client.transcript(id).await), &items));
    client.turn(id, &[say("again")]).await;
    assert!(daemon.model.turn_requests()[0].body.to_string().contains("heron"));
    assert!(fs::read_to_string(daemon.state().join("sessions.jsonl")).unwrap().starts_with(&log));
}
