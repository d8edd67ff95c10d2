//! `jucode serve`.

use jucode_testkit::{Daemon, Signal, Step, bash, contains, eventually, gate, say, script, stall, text_of};
use serde_json::{Value, json};

use super::{Pipe, file, propose, run};

/// A program that has started, and its session.
async fn serve(daemon: &Daemon) -> (Pipe, String) {
    let mut serve = Pipe::start(daemon, &["serve"]);
    let startup = serve.take(json!({"type": "startup"})).await;
    serve.take(json!({"type": "mcp_servers"})).await;
    (serve, startup["session"].as_str().unwrap().to_owned())
}

fn message(steps: &[Step]) -> Value {
    json!({"op": "user_message", "content": script("please", steps)})
}

fn command(input: &str) -> Value {
    json!({"op": "command", "input": input, "id": input})
}

#[tokio::test]
async fn a_turn_has_the_daemons_frames() {
    let daemon = Daemon::new().await;
    let (mut serve, session) = serve(&daemon).await;
    let types: Vec<_> = serve.seen.iter().map(|frame| frame["type"].as_str().unwrap()).collect();
    assert_eq!(types, ["hello", "startup", "model_status", "command_list", "approval_mode", "mcp_servers"]);

    serve.send(message(&[bash("echo x >> ran"), gate("go").then(say("done"))])).await;
    let call_id = serve.take(json!({"type": "approval_request", "session": session})).await["call_id"].clone();
    serve.send(json!({"op": "approve", "call_id": call_id, "decision": "allow"})).await;
    daemon.model.reached("go").await;
    serve.send(json!({"op": "user_message", "content": "later", "dedupe_key": "k"})).await;
    serve.take(json!({"type": "admitted", "duplicate": false})).await;
    serve.send(json!({"op": "unqueue"})).await;
    serve.take(json!({"type": "unqueued", "content": "later"})).await;
    daemon.model.open("go");
    assert_eq!(text_of(&serve.until(json!({"type": "turn_ended", "outcome": "completed"})).await), "done");

    serve.send(json!({"op": "mcp_set", "server": {"name": "off", "command": "true", "enabled": false}})).await;
    serve.take(json!({"type": "mcp_servers", "servers": [{"name": "off", "state": "disabled"}]})).await;
    serve.send(command("/quit")).await;
    assert_eq!((serve.exited().await.code(), file(&daemon, "ran").as_str()), (Some(0), "x\n"));
    let numbers: Vec<_> = serve.seen.iter().filter_map(|frame| frame["seq"].as_u64()).collect();
    assert_eq!(numbers, (1..=numbers.len() as u64).collect::<Vec<_>>());
}

#[tokio::test]
async fn each_bad_line_gets_one_error() {
    let daemon = Daemon::new().await;
    let (mut serve, _) = serve(&daemon).await;
    let too_long = vec![b'x'; 9 << 20];
    for (line, code) in [
        (&b"nonsense"[..], "bad_request"),
        (b"\n  \n\xff\xfe", "bad_request"),
        (b"[]", "bad_request"),
        (&too_long, "too_large"),
        (br#"{"op":"user_message"}"#, "bad_request"),
        (br#"{"op":"dance"}"#, "unknown_op"),
        (br#"{"op":"device_list"}"#, "unknown_op"),
        (br#"{"op":"interrupt","session":"other"}"#, "not_found"),
    ] {
        serve.send_raw(line).await;
        serve.send(json!({"op": "ping"})).await;
        let answers = json!(serve.until(json!({"type": "pong"})).await);
        assert!(contains(&answers, &json!([{"type": "error", "code": code}, {}])), "{answers}");
    }
    serve.send(json!({"op": "shutdown"})).await;
    assert!(serve.exited().await.success());
}

#[tokio::test]
async fn what_nobody_attends_is_deferred() {
    let daemon = Daemon::new().await;
    let (mut serve, _) = serve(&daemon).await;
    serve.send(message(&[bash("echo x >> ran")])).await;
    serve.take(json!({"type": "approval_request"})).await;
    serve.send(json!({"op": "set_attended", "attended": false})).await;
    serve.take(json!({"type": "attended", "attended": false})).await;
    let action = serve.take(json!({"type": "action_deferred"})).await["id"].clone();
    serve.take(json!({"type": "turn_ended"})).await;
    serve.send(json!({"op": "decide_action", "action": action, "decision": "allow"})).await;
    serve.take(json!({"type": "action_decided", "is_error": false})).await;
    assert_eq!(file(&daemon, "ran"), "x\n");
}

#[tokio::test]
async fn new_and_resume_move_between_sessions() {
    let daemon = Daemon::new().await;
    let (mut serve, first) = serve(&daemon).await;
    serve.send(json!({"op": "user_message", "content": script("The first\n", &[gate("go").then(say("one"))])})).await;
    serve.send(command("/new")).await;
    serve.take(json!({"type": "error", "id": "/new", "code": "conflict"})).await;
    daemon.model.open("go");
    serve.take(json!({"type": "turn_ended"})).await;

    serve.send(command("/new")).await;
    assert_ne!(serve.take(json!({"type": "startup"})).await["session"], first);
    serve.send(command("/resume nope")).await;
    serve.take(json!({"type": "error", "code": "not_found"})).await;
    assert_eq!(run(&daemon, &["--session", &first]).await.summary(), "one");
    serve.send(command("/resume")).await;
    serve.take(json!({"type": "resume_view", "items": [{"id": first, "label": "The first", "active": false}]})).await;
    serve.send(command(&format!("/resume {first}"))).await;
    serve.take(json!({"type": "transcript", "session": first, "items": [{"role": "user"}, {"content": "one"}]})).await;
    serve.send(json!({"op": "user_message", "content": "more"})).await;
    serve.take(json!({"type": "turn_ended", "session": first})).await;
}

#[tokio::test]
async fn every_end_interrupts_the_turn_and_keeps_the_queue() {
    let ends: [fn(&mut Pipe); 2] = [Pipe::end_input, |serve| serve.signal(Signal::TERM)];
    for end in ends {
        let daemon = Daemon::new().await;
        let (mut serve, session) = serve(&daemon).await;
        serve.send(message(&[say("half").then(stall())])).await;
        serve.take(json!({"type": "assistant_delta"})).await;
        serve.send(message(&[say("the second")])).await;
        serve.take(json!({"type": "status", "message": "queued: 1"})).await;
        end(&mut serve);
        serve.take(json!({"type": "turn_ended", "outcome": "interrupted"})).await;
        assert!(serve.exited().await.success());
        assert_eq!(run(&daemon, &["--session", &session]).await.summary(), "the second");
    }
}

#[tokio::test]
async fn it_ends_with_its_commands_when_nobody_reads() {
    let daemon = Daemon::new().await;
    let mut serve = Pipe::start(&daemon, &["serve", "--chat"]);
    serve.take(json!({"type": "startup", "cwd": daemon.home.join(".jucode/chats")})).await;
    serve.send(json!({"op": "set_approval_mode", "mode": "full-access"})).await;
    serve.send(message(&[bash("sleep 617; true")])).await;
    eventually("the command runs", || daemon.running("617") == 1).await;
    serve.stop_reading();
    // One answer might still be written: a fork of another test holds our end of the pipe until its exec.
    serve.repeat(json!({"op": "ping"})).await;
    assert_eq!((serve.exited().await.code(), daemon.running("617")), (Some(0), 0));
}

#[tokio::test]
async fn a_plan_may_be_named_by_the_frames_id() {
    let daemon = Daemon::new().await;
    let (mut serve, _) = serve(&daemon).await;
    serve.send(json!({"op": "set_approval_mode", "mode": "plan"})).await;
    serve.send(message(&[propose()])).await;
    let plan = serve.take(json!({"type": "proposed_plan", "status": "pending"})).await["id"].clone();
    serve.send(json!({"op": "approve_plan", "id": plan, "decision": "approve"})).await;
    serve.take(json!({"type": "approval_mode", "mode": "auto-edit"})).await;
}
