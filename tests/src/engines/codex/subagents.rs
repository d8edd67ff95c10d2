//! Subagents, which are threads of their own.

use jucode_testkit::{Step, eventually, gate, say, script, stall, tool};
use serde_json::json;

use super::{begin, sandboxed, shell};
use crate::engines::support::{answer, assert_has, close, of_type, said};

fn spawn(steps: &[Step]) -> Step {
    tool("multi_agent_v1::spawn_agent", json!({"message": script("Look around\n", steps)}))
}

#[tokio::test]
async fn a_subagent_outlasts_the_turn_with_its_approval_and_stays_out_of_the_conversation() {
    let (daemon, mut client, session) = begin("manual").await;
    let work = [gate("turn over").then(shell("touch by-subagent")), say("found it")];
    client.turn(&session, &[spawn(&work), say("sent")]).await;
    let began = client.take(json!({"type": "subagent_lifecycle", "status": "running"})).await;
    daemon.model.open("turn over");
    let card = answer(&mut client, &session, json!({"decision": "allow"})).await;
    assert_eq!(card["subagent_id"], began["path"]);
    client.take(json!({"type": "subagent_lifecycle", "status": "completed", "message": "found it"})).await;
    let run = json!({"id": began["path"], "label": "Look around", "status": "completed"});
    let runs = client.take(json!({"type": "agent_runs", "agents": [run]})).await;
    assert_has(&runs["agents"][0], json!({"tokens": 220, "tool_calls": 1, "model": "scripted"}));
    assert!(daemon.project.join("by-subagent").exists());
    let items = client.transcript(&session).await;
    assert_has(&json!(items), json!([{"role": "user"}, {"name": "spawn_agent"}, {"content": "sent"}]));
    client.turn(&session, &[say("thanks")]).await;
    assert_eq!(of_type(&client.frames, "usage").len(), daemon.model.turn_requests().len());

    close(&mut client, &session).await;
    let mut client = daemon.connect().await;
    client.call("session_open", json!({"session": session})).await;
    client.send("agent_runs", json!({"session": session})).await;
    client.take(json!({"type": "agent_runs", "agents": [run]})).await;
    client.send("subagent_transcript", json!({"session": session, "agent_id": began["path"]})).await;
    let own = client.take(json!({"type": "subagent_transcript"})).await;
    assert_has(&own["items"], json!([{"role": "user"}, {"name": "bash", "running": false}, {"content": "found it"}]));
    assert_eq!(said(&client.transcript(&session).await, "assistant"), ["sent", "thanks"]);
    let history = client.call("session_history", json!({"cwd": daemon.project})).await;
    assert_has(&history["sessions"], json!([{"session": session}]));

    client.send("subagent_transcript", json!({"session": session, "agent_id": session})).await;
    let refused = client.take(json!({"type": "subagent_transcript", "items": []})).await;
    assert!(refused["error"].as_str().unwrap().contains("no subagent"));
}

#[tokio::test]
async fn an_interrupt_ends_subagents_and_their_commands() {
    let (daemon, mut client, session) = begin("full-access").await;
    let execution = client.start(&session, &[spawn(&[sandboxed("sleep 773")]), stall()]).await;
    eventually("the subagent's command runs", || daemon.running("773") == 1).await;
    client.send("interrupt", json!({"session": session})).await;
    client.finish(&execution, "interrupted").await;
    client.take(json!({"type": "subagent_lifecycle", "status": "stopped"})).await;
    eventually("the subagent's command ends", || daemon.running("773") == 0).await;
}
