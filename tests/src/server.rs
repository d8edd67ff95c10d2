//! The daemon as a server: getting in, bad frames, limits, and stopping.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use jucode_testkit::*;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

fn one_line(output: &std::process::Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!((output.status.code(), text.lines().count()), (Some(1), 1), "{text}");
    text
}

#[tokio::test]
async fn the_greeting_comes_in_order_to_those_with_the_token() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    client.take(json!({"type": "requirements"})).await;
    let types: Vec<_> = client.frames.iter().map(|frame| frame["type"].as_str().unwrap()).collect();
    assert_eq!(types.join(" "), "hello sessions workspaces agents schedules questions actions dispatches requirements");
    assert!(contains(&client.hello, &json!({"protocol": 2, "warnings": [], "role": "local"})));
    let version = daemon.cli(&["--version"]).await.stdout;
    assert_eq!(String::from_utf8(version).unwrap(), format!("jucode {}\n", client.hello["version"].as_str().unwrap()));

    for token in ["", "wrong", &daemon.token()[1..]] {
        assert_eq!(Client::connect(daemon.address(), token, "").await.unwrap_err(), 401);
    }
    assert_eq!(Client::connect(daemon.address(), &daemon.token(), "events=some").await.unwrap_err(), 400);
}

#[tokio::test]
async fn a_bad_frame_gets_an_error_that_the_log_has_too() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let deep = format!(r#"{{"op":"ping","a":{}{}}}"#, "[".repeat(200), "]".repeat(200));
    for (frame, code) in [
        ("{not json", "bad_request"),
        ("[]", "bad_request"),
        (r#"{"op":"nothing"}"#, "unknown_op"),
        (r#"{"op":"watch","session":"../up"}"#, "bad_request"),
        (r#"{"op":"session_create","cwd":"relative"}"#, "bad_request"),
        (r#"{"op":"session_create","cwd":"/no/such/folder"}"#, "not_found"),
        (r#"{"op":"session_create","cwd":"/","engine":"other"}"#, "bad_request"),
        (r#"{"op":"session_create","cwd":"/","options":{"jucode_gateway":true}}"#, "bad_request"),
        (r#"{"op":"set_attended","session":"s1","attended":true}"#, "bad_request"),
        (&deep, "too_large"),
    ] {
        client.send_raw(frame).await;
        let error = client.take(json!({"type": "error"})).await;
        assert_eq!(error["code"], code, "{frame}");
        assert!(daemon.log().contains(error["request_id"].as_str().unwrap()));
    }
    client.send_raw(r#"{"op":"interrupt","session":"nobody","id":{"any":["value"]}}"#).await;
    client.take(json!({"type": "error", "code": "not_found", "session": "nobody", "id": {"any": ["value"]}})).await;
    client.call("ping", json!({})).await;
}

#[tokio::test]
async fn half_a_surrogate_pair_is_mended() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    client.send_raw(format!(r#"{{"op":"user_message","session":"{session}","content":"cut \ud83d"}}"#)).await;
    client.take(json!({"type": "user_message", "content": "cut \u{fffd}"})).await;
    client.take(json!({"type": "turn_ended"})).await;
    assert!(!client.frames.iter().any(|frame| frame["type"] == "admitted"), "it had neither an id nor a key");
}

#[tokio::test]
async fn a_frame_past_the_limit_closes_its_connection_alone() {
    let daemon = Daemon::started().await;
    let (mut client, mut other) = (daemon.connect().await, daemon.connect().await);
    client.call("ping", json!({"padding": "x".repeat((8 << 20) - 100)})).await;
    client.send("ping", json!({"padding": "x".repeat(8 << 20)})).await;
    assert_eq!(client.closed().await, 1009);
    other.call("ping", json!({})).await;
}

#[tokio::test]
async fn connections_are_limited_and_silent_ones_lose_their_place() {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let raised = rustix::process::Rlimit { current: limit.maximum.or(Some(10_240)), ..limit };
    rustix::process::setrlimit(rustix::process::Resource::Nofile, raised).unwrap();
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let mut silent = Vec::new();
    for count in 1..1024 {
        silent.push(TcpStream::connect(daemon.address()).await.unwrap());
        // Lets the daemon accept them before the listener's backlog fills.
        if count % 64 == 0 {
            daemon.http("GET /", &[], "").await;
        }
    }
    silent[0].write_all(b"GET / HT").await.unwrap();
    assert_eq!(Client::connect(daemon.address(), &daemon.token(), "").await.unwrap_err(), 429);
    client.call("ping", json!({})).await;
    for stream in &mut silent[..64] {
        let _ = within("a silent connection is dropped", stream.read_to_end(&mut Vec::new())).await;
    }
    daemon.connect().await.call("ping", json!({})).await;
}

#[tokio::test]
async fn a_port_in_use_or_a_second_daemon_gets_one_line() {
    let mut daemon = Daemon::new().await;
    let taken = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let reason = one_line(&daemon.cli(&["daemon", "--no-relay", "--listen", &address]).await);
    assert!(reason.contains(&address) && reason.contains("in use"), "{reason}");

    daemon.start().await;
    let reason = one_line(&daemon.cli(&["daemon", "--no-relay", "--listen", "127.0.0.1:0"]).await);
    assert!(reason.contains("already running") && reason.contains(&daemon.address().to_string()), "{reason}");
    daemon.connect().await.call("ping", json!({})).await;
}

#[tokio::test]
async fn a_signal_ends_turns_and_commands_and_keeps_the_queue() {
    for signal in [Signal::INT, Signal::TERM] {
        let mut daemon = Daemon::started().await;
        let mut client = daemon.connect().await;
        let session = client.session(&daemon.project).await;
        let running = client.start(&session, &[bash("sleep 81.5")]).await;
        eventually("the command starts", || daemon.running("81.5") == 1).await;
        let queued = script("later", &[say("after the restart")]);
        client.call("user_message", json!({"session": session, "content": queued, "dedupe_key": "k"})).await;

        assert!(daemon.signal(signal).await.success());
        client.finish(&running, "interrupted").await;
        assert_eq!((client.closed().await, daemon.processes().len()), (1001, 0));

        daemon.start().await;
        let mut client = daemon.connect().await;
        crate::sessions::until_admission(&mut client, &session, "k", "completed").await;
        assert_eq!(client.transcript(&session).await.last().unwrap()["content"], "after the restart");
    }
}

#[tokio::test]
async fn a_restart_waits_for_the_running_turn() {
    let mut daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let turn = client.start(&session, &[gate("end").then(say("whole"))]).await;
    client.call("restart_when_idle", json!({})).await;
    daemon.model.reached("end").await;
    client.call("ping", json!({})).await;
    daemon.model.open("end");
    client.take(json!({"type": "daemon_restarting"})).await;
    assert!(client.frames.iter().any(|frame| frame["type"] == "turn_ended"));
    assert_eq!(text_of(&client.finish(&turn, "completed").await), "whole");
    assert!(daemon.exited().await.success());
}

#[tokio::test]
async fn under_a_login_service_the_same_binary_does_not_restart() {
    let mut daemon = Daemon::new().await;
    daemon.flags(&["--supervised"]).start().await;
    let mut client = daemon.connect().await;
    client.call("restart_when_idle", json!({})).await;
    let session = client.session(&daemon.project).await;
    assert_eq!(text_of(&client.turn(&session, &[say("still here")]).await), "still here");
}

#[tokio::test]
async fn state_is_private_and_no_secret_reaches_a_log_or_a_journal() {
    fn check_private(path: &Path) {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        fs::read_dir(path).into_iter().flatten().for_each(|entry| check_private(&entry.unwrap().path()));
    }
    let mut daemon = Daemon::new().await;
    daemon.env("JUCODE_LOG", "trace").start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let content = script(&format!("{API_KEY} {}", daemon.token()), &[bash("seq 100000"), fail_saying(400, API_KEY)]);
    client.call("user_message", json!({"session": session, "content": content})).await;
    client.take(json!({"type": "turn_ended"})).await;
    client.refusal(API_KEY, json!({})).await;

    check_private(&daemon.state());
    check_private(&daemon.home.join(".jucode/sessions"));
    let files = [daemon.journal(&session), daemon.state().join("sessions.jsonl")];
    for text in files.map(|path| fs::read_to_string(path).unwrap()).into_iter().chain([daemon.log()]) {
        assert!(!text.contains(API_KEY) && !text.contains(&daemon.token()), "{text}");
    }
}

#[tokio::test]
async fn health_needs_no_token() {
    assert_eq!(Daemon::started().await.http("GET /health", &[], "").await.json(), json!({"status": "ok"}));
}

#[tokio::test]
async fn an_error_repeats_only_the_start_of_a_long_field() {
    let daemon = Daemon::started().await;
    let (mut client, long) = (daemon.connect().await, "x".repeat(100_000));
    for (op, fields) in [
        ("session_create", json!({"cwd": long})),
        ("session_create", json!({"cwd": format!("/{long}")})),
        ("session_create", json!({"cwd": daemon.project, "engine": long})),
        ("project_create", json!({"parent": daemon.project, "name": long})),
    ] {
        let refusal = client.refusal(op, fields).await;
        assert!(refusal["code"] == "bad_request" && refusal.to_string().len() < 500, "{op}");
    }
}
