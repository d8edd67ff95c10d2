//! An agent's requests for permission, and what our modes make of them.

use serde_json::{Value, json};

use super::fake::{Agent, Stage, command};
use crate::engines::support::*;

#[tokio::test]
async fn several_cards_survive_a_reload_and_each_answer_reaches_its_request() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("cards").await;
    stage.prompt(&session, &mut agent, "go").await;
    for id in 0..3 {
        agent.ask(id, command(&format!("p{id}"))).await;
    }
    stage
        .client
        .take(json!({"type": "approval_request", "summary": "p2", "name": "bash", "scopes": ["session"]}))
        .await;

    stage.client = stage.daemon.connect().await;
    stage.client.transcript(&session).await;
    for (id, decision, always, option) in
        [(2, "allow", true, "allow_always"), (0, "deny", false, "reject_once"), (1, "allow", false, "allow_once")]
    {
        let card = stage.client.take(json!({"type": "approval_request", "summary": format!("p{id}")})).await;
        let fields = json!({"session": session, "call_id": card["call_id"], "decision": decision, "always": always});
        stage.client.call("approve", fields.clone()).await;
        assert_eq!(agent.picked(id).await, option);
        assert_says(&stage.client.refusal("approve", fields).await, "already");
    }
}

#[tokio::test]
async fn an_old_card_never_answers_a_new_process() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("again").await;
    stage.prompt(&session, &mut agent, "go").await;
    agent.ask(0, command("harmless")).await;
    let old = stage.client.take(json!({"type": "approval_request"})).await;
    stage.daemon.crash().await;
    stage.daemon.start().await;

    stage.client = stage.daemon.connect().await;
    let (_, mut agent) =
        tokio::join!(send(&mut stage.client, &session, "go"), Agent::resumed(&mut stage.puppet, "again"));
    agent.prompted().await;
    agent.ask(0, command("harmful")).await;
    stage.client.take(json!({"type": "approval_request", "summary": "harmful"})).await;
    let late = json!({"session": session, "call_id": old["call_id"], "decision": "allow"});
    assert_says(&stage.client.refusal("approve", late).await, "expired");

    stage.client.send("interrupt", json!({"session": session})).await;
    assert_eq!(agent.process.take(json!({"method": "session/cancel"})).await, *agent.process.lines.last().unwrap());
    assert_eq!(agent.picked(0).await, "cancelled");
    agent.ask(1, command("late")).await;
    assert_eq!(agent.picked(1).await, "cancelled");
}

#[tokio::test]
async fn full_access_answers_commands_and_leaves_questions_and_plans() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("choices").await;
    stage.prompt(&session, &mut agent, "go").await;
    let colours: Value =
        ["Red", "Blue"].map(|name| json!({"optionId": &name[..1], "name": name, "kind": "allow_once"})).into();
    agent.ask_with(0, json!({"toolCallId": "q", "title": "Red or blue?"}), colours).await;
    agent.ask(1, json!({"toolCallId": "p", "title": "Ready to code?", "kind": "switch_mode"})).await;
    agent.ask(2, command("ls")).await;
    stage.client.take(json!({"type": "approval_request", "summary": "ls"})).await;
    stage.client.send("set_approval_mode", json!({"session": session, "mode": "full-access"})).await;
    assert_eq!(agent.picked(2).await, "allow_once");

    let card =
        answer(&mut stage.client, &session, json!({"decision": "allow", "answers": {"Red or blue?": "Blue"}})).await;
    assert_has(
        &card,
        json!({"name": "ask_question", "questions": [{"options": [{"label": "Red"}, {"label": "Blue"}]}]}),
    );
    assert_eq!(agent.picked(0).await, "B");
    let card = stage.client.take(json!({"type": "approval_request", "summary": "Ready to code?", "scopes": []})).await;
    agent.process.write(json!({"method": "$/cancel_request", "params": {"requestId": 1}})).await;
    stage.client.take(json!({"type": "approval_resolved", "call_id": card["call_id"], "outcome": "expired"})).await;
    assert_eq!(agent.picked(1).await, "cancelled");
}

#[tokio::test]
async fn auto_edit_allows_only_edits_of_plain_files_in_the_workspace() {
    let stage = &mut Stage::new().await;
    let options = json!({"approval_mode": "auto-edit"});
    let (session, mut agent) = stage.session_with(options, json!({}), json!({"sessionId": "edits"})).await;
    stage.prompt(&session, &mut agent, "go").await;
    let (inside, outside) = (stage.daemon.project.join("src/a.rs"), stage.daemon.home.join("project2/a.rs"));
    let cases = [
        ("edit", json!([inside, "b.rs"]), true),
        ("edit", json!([inside, outside]), false),
        ("edit", json!(["src/../../a.rs"]), false),
        ("edit", json!([".git/hooks/pre-commit"]), false),
        ("edit", json!([]), false),
        ("execute", json!([inside]), false),
    ];
    for (id, (kind, paths, is_allowed)) in (0..).zip(cases) {
        let locations: Vec<_> = paths.as_array().unwrap().iter().map(|path| json!({"path": path})).collect();
        agent.ask(id, json!({"toolCallId": id.to_string(), "kind": kind, "locations": locations})).await;
        if !is_allowed {
            answer(&mut stage.client, &session, json!({"decision": "deny"})).await;
        }
        assert_eq!(agent.picked(id).await, if is_allowed { "allow_once" } else { "reject_once" }, "{paths}");
    }
}

#[tokio::test]
async fn behind_a_start_gate_every_request_is_refused() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("gated").await;
    stage.client.call("set_approval_mode", json!({"session": session, "mode": "full-access"})).await;
    stage.client.call("requirement_create", json!({"text": "Add a health check"})).await;
    stage.client.call("requirement_begin", json!({"requirement": "R-1", "session": session, "mode": "all"})).await;
    told(&mut stage.client, "info", "what it does without asking can't be stopped").await;
    agent.prompted().await;
    agent.ask(0, command("touch early")).await;
    assert_eq!(agent.picked(0).await, "reject_once");
    agent.stop("end_turn").await;
    crate::requirements::until(&mut stage.client, "R-1", json!({"status": "confirm"})).await;

    stage.client.call("requirement_confirm", json!({"requirement": "R-1"})).await;
    agent.prompted().await;
    agent.ask(1, command("touch built")).await;
    assert_eq!(agent.picked(1).await, "allow_once");
}
