//! Each kind of harm, done on purpose, must be found: an audit that can't fail would prove nothing.

use std::{fs, path::Path, time::Duration};

use jucode_testkit::{PATIENCE, script, stall};
use serde_json::json;

use super::{
    audit::audit,
    ledger::Ledger,
    load::{ENGINES, Season},
    *,
};

/// Takes a log back to before the first line that has these words.
fn rewind(log: &Path, words: &str) {
    let whole = fs::read_to_string(log).unwrap();
    assert!(whole.contains(words));
    fs::write(log, whole.split_inclusive('\n').take_while(|line| !line.contains(words)).collect::<String>()).unwrap();
}

#[track_caller]
fn assert_found(findings: &[String], kinds: &[&str]) {
    for kind in kinds {
        assert!(findings.iter().any(|it| it.starts_with(kind)), "no `{kind}` among\n{}", findings.join("\n"));
    }
}

#[tokio::test]
async fn an_audit_finds_what_was_lost_repeated_stuck_or_leaked() {
    let Campaign { mut site, .. } = Campaign::start(None, 1).await;
    let mut season = Season::open(&site, 0, &[ENGINES[0]; 3]).await;
    let [forgetful, repeating, stuck] = [0, 1, 2].map(|at| season.sessions[at].0.clone());
    let mut client = site.daemon.connect().await;
    season.message(0).send(&mut client).await;
    season.message(1).send(&mut client).await;
    season.rename().send(&mut client).await;
    season.message(2).send(&mut client).await;
    let upload = season.ledger.enter(0, "upload", |key| json!({"name": key, "data": "AAAA", "last": true}));
    upload.send(&mut client).await;
    let uploaded = client.take(json!({"type": "uploaded"})).await;
    client.take(json!({"id": "k0-2"})).await;
    for session in [&forgetful, &repeating, &stuck] {
        client.take(json!({"type": "turn_ended", "session": session})).await;
    }
    season.ledger.hear(client.frames.clone());
    drop(client);
    assert_eq!(audit(&site, &mut season, PATIENCE).await, [""; 0]);

    site.daemon.crash().await;
    season.ledger.note_crash();
    rewind(&site.daemon.journal(&forgetful), r#""kind":"admitted""#);
    rewind(&site.daemon.journal(&repeating), r#""kind":"turn_started""#);
    rewind(&site.daemon.state().join("sessions.jsonl"), "k0-2");
    fs::remove_file(site.daemon.state().join("usage.jsonl")).unwrap();
    fs::write(uploaded["path"].as_str().unwrap(), "other").unwrap();
    site.daemon.start().await;
    let mut client = site.daemon.connect().await;
    client.call("session_open", json!({"session": repeating})).await;
    client.take(json!({"type": "turn_ended", "session": repeating})).await;
    client.call("user_message", json!({"session": stuck, "content": script("wait", &[stall()])})).await;
    season.ledger.hear(client.frames.clone());
    crate::relay_link::link_is(&mut client, true).await;
    let mut stray = tokio::process::Command::new("sleep");
    let _stray = stray.arg("85.5").current_dir(&site.daemon.home).kill_on_drop(true).spawn().unwrap();

    let kinds = [
        "lost: k0-0 is in no transcript",
        "lost: session_meta",
        "lost: upload",
        "lost: the usage",
        "twice: its call took effect",
        "twice: its turn started",
        "stuck: {",
        "stuck: its turn has no outcome",
        "leaked process",
        "leaked descriptor: the daemon holds",
    ];
    assert_found(&audit(&site, &mut season, Duration::ZERO).await, &kinds);
}

#[test]
fn a_ledger_finds_holes_differences_errors_and_warnings() {
    let event = |seq: u64, delta| json!({"type": "assistant_delta", "session": "s", "seq": seq, "delta": delta});
    let mut ledger = Ledger::default();
    ledger.hear(vec![event(1, "a"), event(2, "b")]);
    ledger.hear(vec![event(2, "b"), json!({"type": "gap", "session": "s"}), event(7, "c")]);
    assert_eq!(ledger.findings, [""; 0]);
    ledger.hear(vec![
        event(2, "x"),
        event(4, "d"),
        json!({"type": "error"}),
        json!({"type": "hello", "warnings": ["!"]}),
    ]);
    assert_found(&ledger.findings, &["misnumbered: {", "misnumbered: after 2", "error with room", "damaged"]);
}
