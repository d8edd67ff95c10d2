//! The notebook's tools, lent to the real Claude Code, Codex and OpenCode.

use jucode_testkit::{Client, Daemon, Step, say, tool};
use serde_json::{Value, json};

use super::support::*;

#[tokio::test]
async fn claude() {
    check(super::claude::daemon().await, "mcp__jucode__python").await;
}

#[tokio::test]
async fn codex() {
    check(super::codex::daemon().await, "python").await;
}

#[tokio::test]
async fn acp() {
    check(super::acp::daemon().await, "jucode_python").await;
}

/// Runs a turn whose call opens a card, and returns the call's own card.
async fn decide(client: &mut Client, session: &str, call: Step, decision: Value) -> Value {
    let turn = client.start(session, &[call, say("Done.")]).await;
    assert_eq!(answer(client, session, decision).await["name"], "python");
    let frames = client.finish(&turn, "completed").await;
    assert_has(&json!(of_type(&frames, "tool_start")), json!([{"name": "python"}]));
    cards(&frames).remove(0)
}

async fn check((mut daemon, fields): (Daemon, Value), name: &str) {
    let cell = |code: &str| tool(name, json!({"code": code}));
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = create(&daemon, &mut client, &fields).await;
    client.call("cell_run", json!({"session": session, "language": "python", "code": "x = 6"})).await;
    client.take(json!({"type": "cell_finished", "status": "ok"})).await;

    let denied = decide(&mut client, &session, cell("x = 0"), json!({"decision": "deny"})).await;
    assert!(denied.to_string().contains("The user denied"), "{denied}");
    let plot = format!("import base64, IPython\ndisplay(IPython.display.Image(base64.b64decode('{PNG}')))\nx * 7");
    let card = decide(&mut client, &session, cell(&plot), json!({"decision": "allow", "always": true})).await;
    let queued = client.take(json!({"type": "cell_queued", "author": "agent"})).await;
    assert_has(&card, json!({"cell": queued["cell"], "status": "ok"}));
    assert!(card["output"].as_str().unwrap().ends_with("42"), "{card}");
    assert!(daemon.model.turn_requests().pop().unwrap().body.to_string().contains("image/png"));

    let frames = client.turn(&session, &[cell("1 / 0"), say("Failed.")]).await;
    assert!(cards(&frames)[0]["cell"].is_string() && cards(&frames)[0]["status"] == "error", "{:?}", cards(&frames));

    let turn = client.start(&session, &[cell("import time\nprint('asleep', flush=True)\ntime.sleep(1000)")]).await;
    let asleep = client.take(json!({"type": "cell_output", "output": {"text": "asleep\n"}})).await;
    client.call("interrupt", json!({"session": session})).await;
    client.finish(&turn, "interrupted").await;
    client.take(json!({"type": "cell_finished", "cell": asleep["cell"], "status": "interrupted"})).await;

    client.call("set_approval_mode", json!({"session": session, "mode": "plan"})).await;
    client.take(json!({"type": "approval_mode", "mode": "plan"})).await;
    client.turn(&session, &[cell("x = 0"), say("Refused.")]).await;
    client
        .call("cell_run", json!({"session": session, "language": "python", "code": "print('x is', x, flush=True)"}))
        .await;
    client.take(json!({"type": "cell_output", "output": {"text": "x is 6\n"}})).await;
}
