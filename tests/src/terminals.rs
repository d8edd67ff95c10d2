//! Shells on ptys, through the daemon.

mod persistent;
pub(crate) mod term;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use jucode_testkit::{Daemon, Signal, eventually, say, text_of};
use serde_json::{Value, json};

use self::term::{Term, data};

/// A daemon whose login shell is this script.
async fn daemon_running(script: &str) -> Daemon {
    let mut daemon = Daemon::new().await;
    let shell = daemon.home.join("shell");
    fs::write(&shell, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(&shell, fs::Permissions::from_mode(0o755)).unwrap();
    daemon.env("SHELL", shell).start().await;
    daemon
}

#[tokio::test]
async fn a_shell_has_its_directory_size_and_environment() {
    let mut daemon = Daemon::new().await;
    daemon.env("CLAUDECODE", "1").env("CLAUDE_CODE_CHILD_SESSION", "1").env("CLAUDE_CONFIG_DIR", "mine");
    fs::write(daemon.home.join(".profile"), "LOGIN=yes").unwrap();
    daemon.env("SHELL", "/no/such/shell").start().await;
    let client = &mut daemon.connect().await;
    client.call("project_add", json!({"path": daemon.project})).await;

    let mut term = Term::open(client, json!({"cwd": daemon.project, "cols": 5000, "rows": -1})).await;
    term.run(client, "stty size; pwd", &format!("2 1000\r\n{}\r\n", daemon.project.display())).await;
    term.run(client, "echo $TERM $COLORTERM $LANG", "xterm-256color truecolor en_US.UTF-8").await;
    term.run(client, "echo \"<$CLAUDECODE$CLAUDE_CODE_CHILD_SESSION$CLAUDE_CONFIG_DIR>\"", "<mine>").await;
    if cfg!(target_os = "linux") {
        term.run(client, "echo $SHELL $LOGIN", "/bin/bash yes").await;
    }
    client.send("term_resize", json!({"term": term.id, "cols": 101, "rows": 33})).await;
    term.run(client, "stty size", "33 101").await;
    term.press(client, "exit 3\n").await;
    assert_eq!(term.exit_code(client).await, 3);
    assert_eq!(client.refusal("term_close", term.named()).await["code"], "not_found");
}

#[tokio::test]
async fn refusals_name_their_cause() {
    let daemon = Daemon::started().await;
    let (client, other) = (&mut daemon.connect().await, &mut daemon.connect().await);
    assert_eq!(client.refusal("term_open", json!({"cwd": "/"})).await["code"], "forbidden");
    let term = Term::open(client, json!({})).await;
    for op in ["term_input", "term_resize", "term_close", "term_attach", "term_detach"] {
        assert_eq!(other.refusal(op, json!({"term": term.id, "data": ""})).await["code"], "forbidden", "{op}");
        assert_eq!(other.refusal(op, json!({"term": "t-0", "data": ""})).await["code"], "not_found", "{op}");
    }
    assert_eq!(other.call("term_list", json!({})).await["terms"], json!([]));
    assert_eq!(client.refusal("term_detach", term.named()).await["code"], "conflict");
    assert_eq!(client.refusal("term_input", json!({"term": term.id, "data": "?"})).await["code"], "bad_request");

    for _ in 0..3 {
        Term::open(client, json!({})).await;
    }
    assert_eq!(client.refusal("term_open", json!({})).await["code"], "rate_limited");
    let fifth = Term::open(other, json!({"persist": true})).await;
    assert_eq!(client.refusal("term_attach", fifth.named()).await["code"], "rate_limited");
    client.call("term_close", term.named()).await;
    fifth.attach(client).await;
}

#[tokio::test]
async fn all_output_comes_before_the_exit_though_a_background_job_holds_the_pty() {
    let daemon = daemon_running("trap '' HUP; sleep 601 & seq 200000; exit 7").await;
    let client = &mut daemon.connect().await;
    let term = Term::open(client, json!({})).await;
    assert_eq!(term.exit_code(client).await, 7);

    let frames = client.frames.iter().skip_while(|frame| frame["type"] != "term_opened");
    let chunks: Vec<_> = frames.filter(|frame| frame["type"] == "term_output").map(data).collect();
    assert!(chunks.iter().all(|chunk| chunk.len() <= 64 << 10));
    assert!(chunks.concat() == (1..=200_000).map(|line| format!("{line}\r\n")).collect::<String>().as_bytes());
    assert_eq!(daemon.running("601"), 1);
}

#[tokio::test]
async fn a_long_paste_arrives_whole_and_in_order() {
    let lines: Vec<String> = (0..40).map(|line| format!("{line:>9}项").repeat(2000)).collect();
    let size = lines.concat().len();
    let script = format!("stty raw -echo; echo ready; until [ -e go ]; do sleep 0.01; done; head -c {size} >pasted");
    let daemon = daemon_running(&script).await;
    let client = &mut daemon.connect().await;
    let mut term = Term::open(client, json!({})).await;
    term.expect(client, "ready").await;
    for line in &lines {
        term.press(client, line).await;
    }
    client.call("ping", json!({})).await;
    fs::write(daemon.home.join("go"), "").unwrap();
    assert_eq!(term.exit_code(client).await, 0);
    assert!(fs::read_to_string(daemon.home.join("pasted")).unwrap() == lines.concat());
}

#[tokio::test]
async fn closing_ends_a_stubborn_shell_and_its_job_and_spares_what_was_detached() {
    let daemon = Daemon::started().await;
    let client = &mut daemon.connect().await;
    let term = Term::open(client, json!({})).await;
    term.press(client, "nohup sleep 602 &\ntrap '' HUP; sleep 603\n").await;
    let sleeps = |seconds| daemon.processes().iter().any(|process| process.command == ["sleep", seconds]);
    eventually("both jobs run", || sleeps("602") && sleeps("603")).await;
    client.send("term_close", term.named()).await;
    assert_eq!(term.exit_code(client).await, Value::Null);
    assert_eq!((sleeps("602"), sleeps("603"), daemon.running("-l")), (true, false, 0));
}

#[tokio::test]
async fn a_terminal_ends_with_its_connection_and_a_persistent_one_with_the_daemon() {
    let mut daemon = daemon_running("trap '' HUP; exec sleep 604").await;
    let mut client = daemon.connect().await;
    Term::open(&mut client, json!({})).await;
    Term::open(&mut client, json!({"persist": true})).await;
    eventually("both run", || daemon.running("604") == 2).await;
    drop(client);
    eventually("one ends", || daemon.running("604") == 1).await;
    daemon.signal(Signal::TERM).await;
    assert_eq!(daemon.running("604"), 0);
}

#[tokio::test]
async fn a_flood_waits_for_a_stalled_reader_and_holds_up_nothing_else() {
    let daemon = Daemon::started().await;
    let (stalled, other) = (&mut daemon.connect().await, &mut daemon.connect().await);
    let mut flood = Term::open(stalled, json!({})).await;
    let mut quiet = Term::open(stalled, json!({})).await;
    let written = flood.flood(stalled, &daemon, "605").await;
    assert!(written < 16 << 20, "{written} bytes were taken");

    let session = other.session(&daemon.project).await;
    assert_eq!(text_of(&other.turn(&session, &[say("still here")]).await), "still here");
    quiet.press(stalled, "touch typed; echo $((6 * 7))\n").await;
    eventually("the other terminal takes input", || daemon.home.join("typed").exists()).await;
    flood.press(stalled, "\x03").await;
    eventually("Ctrl-C ends the flood", || daemon.running("605") == 0).await;

    quiet.expect(stalled, "42\r\n").await;
    flood.run(stalled, "echo calm-$((6 * 7))", "calm-42").await;
}
