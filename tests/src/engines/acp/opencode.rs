//! What only the real agent can show. It is slow to start, so one session does it all.

use std::fs;

use jucode_testkit::{Client, Daemon, USAGE, say, think, tool};
use serde_json::json;

use super::shell;
use crate::engines::support::*;

#[tokio::test]
async fn opencode_works_changes_its_model_and_mode_and_resumes() {
    let (mut daemon, fields) = super::daemon().await;
    daemon.start().await;
    let client = &mut daemon.connect().await;
    let session = &create(&daemon, client, &fields).await;
    assert!(session.starts_with("ses_"), "{session} is not the agent's id");
    client.take(json!({"type": "model_status", "provider": "OpenCode", "model": "s/scripted"})).await;

    reasons_and_counts(client, session).await;
    runs_commands(&daemon, client, session).await;
    edits_files(&daemon, client, session).await;
    client.send("command", json!({"session": session, "input": "/model s/thinker high"})).await;
    client.send("set_approval_mode", json!({"session": session, "mode": "plan"})).await;
    client.turn(session, &[say("planned")]).await;
    client.take(json!({"type": "model_status", "model": "s/thinker", "reasoning_effort": "high"})).await;
    assert_plans_with_the_thinker(&daemon);

    let before = daemon.connect().await.transcript(session).await;
    close(client, session).await;
    client.turn(session, &[say("resumed")]).await;
    assert_plans_with_the_thinker(&daemon);
    assert!(daemon.model.turn_requests().pop().unwrap().body.to_string().contains("Wrote file"));
    let after = daemon.connect().await.transcript(session).await;
    assert_eq!((&after[..before.len()], said(&after[before.len()..], "assistant")), (&before[..], vec!["resumed"]));
    assert_eq!(after.len(), before.len() + 2);
}

fn assert_plans_with_the_thinker(daemon: &Daemon) {
    let request = daemon.model.turn_requests().pop().unwrap();
    assert_has(&request.body, json!({"model": "thinker", "reasoning_effort": "high"}));
    let message = request.user_messages().pop().unwrap();
    assert!(message.to_lowercase().contains("plan mode"), "{message}");
}

async fn reasons_and_counts(client: &mut Client, session: &str) {
    let frames = client.turn(session, &[think("let me see", "signed").then(say("seen"))]).await;
    assert_eq!(of_type(&frames, "reasoning_delta")[0]["delta"], "let me see");
    assert_has(
        of_type(&frames, "usage")[0],
        json!({
            "input_tokens": USAGE.input,
            "cached_input_tokens": USAGE.cached,
            "output_tokens": USAGE.output,
            "reasoning_tokens": USAGE.reasoning,
        }),
    );
    client.take(json!({"type": "context_usage", "tokens": USAGE.input})).await;
    client.take(json!({"type": "model_status", "context_window": 90000})).await;
    assert!(json!(of_type(&client.frames, "command_list")).to_string().contains("/review"));
}

async fn runs_commands(daemon: &Daemon, client: &mut Client, session: &str) {
    let command = "echo early; until test -e seen; do sleep 0.01; done; echo late; false";
    let execution = client.start(session, &[shell(command), shell("echo again")]).await;
    let card = answer(client, session, json!({"decision": "allow", "always": true})).await;
    assert_has(&card, json!({"name": "bash", "summary": command, "scopes": ["session"]}));
    while !client.take(json!({"type": "tool_update"})).await["output"]
        .as_str()
        .unwrap()
        .contains(r#""stdout":"early\n""#)
    {}
    fs::write(daemon.project.join("seen"), "").unwrap();
    let frames = client.finish(&execution, "completed").await;
    assert_has(of_type(&frames, "tool_start")[0], json!({"name": "bash", "summary": command}));
    let first = json!({"command": command, "stdout": "early\nlate\n", "exit_code": 1});
    assert_has(&json!(cards(&frames)), json!([first, {"stdout": "again\n", "exit_code": 0}]));
}

async fn edits_files(daemon: &Daemon, client: &mut Client, session: &str) {
    let file = daemon.project.join("notes.txt");
    let execution = client.start(session, &[tool("write", json!({"filePath": file, "content": "one\ntwo\n"}))]).await;
    let card = answer(client, session, json!({"decision": "allow"})).await;
    assert!(card["name"] == "write" && card["diff"].as_str().unwrap().ends_with("+one\n+two\n"), "{card}");
    assert_has(
        &json!(cards(&client.finish(&execution, "completed").await)),
        json!([{"path": file, "diff": card["diff"]}]),
    );

    client.send("set_approval_mode", json!({"session": session, "mode": "auto-edit"})).await;
    let edit = tool("edit", json!({"filePath": file, "oldString": "two", "newString": "2"}));
    let cards = cards(&client.turn(session, &[tool("read", json!({"filePath": file})), edit]).await);
    assert_has(&cards[0], json!({"path": file, "kind": "text", "content": "one\ntwo"}));
    assert!(cards[1]["diff"].as_str().unwrap().ends_with(" one\n-two\n+2\n"), "{}", cards[1]);
    assert_eq!(fs::read_to_string(file).unwrap(), "one\n2\n");
}
