//! Which calls ask, and what answers do.

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{after_crash, in_mode, snapshot, types};

fn write(path: &str) -> Step {
    tool("write", json!({"path": path, "content": "x"}))
}

async fn card(client: &mut Client) -> Value {
    client.take(json!({"type": "approval_request"})).await["call_id"].take()
}

#[tokio::test]
async fn each_mode_asks_for_its_own_calls() {
    let (daemon, mut client, _) = in_mode("manual").await;
    let steps = [tool("ls", json!({})), write("inside"), write("../outside"), bash("true")];
    for (mode, asking) in [("manual", 3), ("auto-edit", 2), ("auto", 2), ("full-access", 0)] {
        let session = client.session_in_mode(&daemon.project, mode).await;
        let turn = client.start(&session, &steps).await;
        for _ in 0..asking {
            let call_id = card(&mut client).await;
            assert_eq!(client.row(&session).await["state"], "waiting");
            client.call("approve", json!({"session": session, "call_id": call_id, "decision": "allow"})).await;
        }
        let frames = client.finish(&turn, "completed").await;
        assert_eq!(frames.iter().filter(|frame| frame["is_error"] == false).count(), 4, "{mode}");
    }
}

#[tokio::test]
async fn old_names_of_modes_work() {
    let (_daemon, mut client, session) = in_mode("auto").await;
    for (old, mode) in [("full-auto", "full-access"), ("read-only", "manual")] {
        client.send("set_approval_mode", json!({"session": session, "mode": old})).await;
        client.take(json!({"type": "status", "message": format!("approval mode: {mode}")})).await;
    }
}

#[tokio::test]
async fn the_first_good_answer_wins_and_clears_every_card() {
    let (daemon, mut first, session) = in_mode("manual").await;
    let turn = first.start(&session, &[bash("touch ran"), echo()]).await;
    let call_id = card(&mut first).await;
    let mut second = daemon.connect().await;
    assert!(
        types(&snapshot(&mut second, json!({"session": session})).await).ends_with("status approval_request attended")
    );
    let answer = |decision| json!({"session": session, "call_id": call_id, "decision": decision});
    for (field, bad) in [
        ("decision", json!("maybe")),
        ("hunks", json!(["h1"])),
        ("always_scope", json!("user")),
        ("call_id", json!("other")),
    ] {
        let mut fields = answer("allow");
        fields[field] = bad;
        first.refusal("approve", fields).await;
    }
    second.call("approve", answer("deny")).await;
    assert_eq!(first.refusal("approve", answer("allow")).await["message"], "that call was already denied");
    for client in [&mut first, &mut second] {
        client.take(json!({"type": "approval_resolved", "call_id": call_id, "outcome": "deny"})).await;
    }
    first.finish(&turn, "completed").await;
    assert!(!daemon.project.join("ran").exists());
}

#[tokio::test]
async fn always_lasts_for_that_tool_in_that_session() {
    let (mut daemon, mut client, session) = in_mode("manual").await;
    let turn = client.start(&session, &[write("a"), write("b")]).await;
    let call_id = card(&mut client).await;
    client.call("approve", json!({"session": session, "call_id": call_id, "decision": "allow", "always": true})).await;
    client.finish(&turn, "completed").await;

    let mut client = after_crash(&mut daemon).await;
    client.transcript(&session).await;
    client.start(&session, &[write("c"), bash("true")]).await;
    assert_eq!(client.take(json!({"type": "approval_request"})).await["name"], "bash");
    assert!(["a", "b", "c"].iter().all(|name| daemon.project.join(name).exists()));
}

#[tokio::test]
async fn a_wider_mode_runs_the_call_that_waits() {
    let (daemon, mut client, session) = in_mode("manual").await;
    let turn = client.start(&session, &[bash("touch ran")]).await;
    card(&mut client).await;
    client.call("set_approval_mode", json!({"session": session, "mode": "auto-edit"})).await;
    assert_eq!(client.row(&session).await["state"], "waiting");
    client.call("set_approval_mode", json!({"session": session, "mode": "full-access"})).await;
    client.take(json!({"type": "approval_resolved", "outcome": "allow"})).await;
    client.finish(&turn, "completed").await;
    assert!(daemon.project.join("ran").exists());
}

#[tokio::test]
async fn an_interrupt_or_a_crash_expires_the_card() {
    let (mut daemon, mut client, session) = in_mode("manual").await;
    let turn = client.start(&session, &[bash("touch ran")]).await;
    card(&mut client).await;
    client.call("interrupt", json!({"session": session})).await;
    client.take(json!({"type": "approval_resolved", "outcome": "expired"})).await;
    client.finish(&turn, "interrupted").await;

    client.start(&session, &[bash("touch ran")]).await;
    let call_id = card(&mut client).await;
    let mut client = after_crash(&mut daemon).await;
    client.refusal("approve", json!({"session": session, "call_id": call_id, "decision": "allow"})).await;
    client.take(json!({"type": "approval_resolved", "call_id": call_id, "outcome": "expired"})).await;
    assert_eq!(client.row(&session).await["state"], "interrupted");
    assert!(!daemon.project.join("ran").exists());
}
