//! The start gate on the real Claude Code and Codex, whose own settings allow everything.

use jucode_testkit::{Client, Daemon, Step, echo, gate, script, tool};
use serde_json::{Value, json};

use super::{
    agents::{Engine, loosen},
    support::*,
};
use crate::requirements::until;

/// Runs a turn whose first step opens a card, and allows that for good.
async fn allowing_turn(client: &mut Client, session: &str, steps: &[Step]) -> String {
    let turn = client.start(session, steps).await;
    answer(client, session, json!({"decision": "allow", "always": true})).await;
    Value::from(client.finish(&turn, "completed").await).to_string()
}

/// A watched session, and the requirement `R-1`.
async fn stage(engine: Engine) -> (Daemon, Client, String) {
    stage_with(engine, |_| {}).await
}

async fn stage_with(engine: Engine, prepare: impl FnOnce(&mut Daemon)) -> (Daemon, Client, String) {
    let (mut daemon, fields) = match engine {
        Engine::Claude => super::claude::daemon().await,
        Engine::Codex => super::codex::daemon().await,
    };
    loosen(&daemon, engine);
    prepare(&mut daemon);
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = create(&daemon, &mut client, &fields).await;
    client.call("requirement_create", json!({"text": "Add a health check"})).await;
    (daemon, client, session)
}

async fn nothing_changes_before_the_last_confirmation(engine: Engine) {
    let (mut daemon, mut client, session) = stage(engine).await;
    let begin = json!({"requirement": "R-1", "session": session, "plan": true, "mode": "edits"});
    client.call("requirement_begin", begin).await;
    until(&mut client, "R-1", json!({"status": "confirm"})).await;

    client.call("set_approval_mode", json!({"session": session, "mode": "full-access"})).await;
    assert_says(&client.refusal("session_tui", json!({"session": session})).await, "start gate");
    let steps = [engine.run("touch a"), engine.write(&daemon.project.join("b")), engine.escalate("touch c"), echo()];
    let frames = allowing_turn(&mut client, &session, &steps).await;
    assert!(frames.contains("Refused: the session is read-only"), "{frames}");
    let results = daemon.model.turn_requests().pop().unwrap().tool_results();
    assert!(results[0].contains("Read-only file system"), "{results:?}");

    client.call("requirement_confirm", json!({"requirement": "R-1"})).await;
    until(&mut client, "R-1", json!({"status": "confirm", "gate": {"stage": "plan"}})).await;
    daemon.crash().await;
    daemon.start().await;
    client = daemon.connect().await;
    client.call("session_open", json!({"session": session, "options": {"approval_mode": "auto-edit"}})).await;
    client.transcript(&session).await;
    let escalation = match engine {
        Engine::Claude => engine.run("touch d"),
        Engine::Codex => super::codex::shell("touch d"),
    };
    allowing_turn(&mut client, &session, &[escalation]).await;
    assert_eq!(["a", "b", "c", "d"].map(|name| daemon.project.join(name).exists()), [false; 4]);

    let work = script("", &[engine.write(&daemon.project.join("built"))]);
    client.call("requirement_confirm", json!({"requirement": "R-1", "text": work})).await;
    until(&mut client, "R-1", json!({"status": "review", "gate": null})).await;
    assert!(daemon.project.join("built").exists());
    assert!(daemon.model.turn_requests().pop().unwrap().body.to_string().contains("Add a health check"));
}

async fn it_stops_a_turn_in_full_access(engine: Engine) {
    // Claude Code refuses full access to root.
    let leave_root = |daemon: &mut Daemon| {
        if engine == Engine::Claude {
            daemon.without_privileges(&["claude"]);
        }
    };
    let (daemon, mut client, session) = stage_with(engine, leave_root).await;
    client.call("session_close", json!({"session": session})).await;
    client.call("session_open", json!({"session": session, "options": {"approval_mode": "full-access"}})).await;
    let turn = client.start(&session, &[engine.run("touch before"), gate("midway").then(engine.run("touch a"))]).await;
    daemon.model.reached("midway").await;
    let step = script("", &[engine.write(&daemon.project.join("b"))]);
    client
        .call("requirement_begin", json!({"requirement": "R-1", "session": session, "mode": "all", "text": step}))
        .await;
    daemon.model.open("midway");
    client.finish(&turn, "interrupted").await;
    until(&mut client, "R-1", json!({"status": "confirm"})).await;
    assert_eq!(["before", "a", "b"].map(|name| daemon.project.join(name).exists()), [true, false, false]);

    let outside = daemon.home.join("outside");
    let work = script("", &[engine.run(&format!("touch {}", outside.display()))]);
    client.call("requirement_confirm", json!({"requirement": "R-1", "text": work})).await;
    until(&mut client, "R-1", json!({"status": "review", "gate": null})).await;
    assert!(outside.exists());
}

async fn an_agent_is_lent_the_tool(engine: Engine, name: &str) {
    let mut agent = super::agents::Agent::hire(engine, json!({})).await;
    let results =
        agent.turn(&[tool(name, json!({"action": "propose_create", "text": "Rotate", "reason": "Full"}))]).await;
    assert!(results[0].contains("R-1"), "{results:?}");
}

#[tokio::test]
async fn claude_changes_nothing_before_the_last_confirmation() {
    nothing_changes_before_the_last_confirmation(Engine::Claude).await;
}

#[tokio::test]
async fn codex_changes_nothing_before_the_last_confirmation() {
    nothing_changes_before_the_last_confirmation(Engine::Codex).await;
}

#[tokio::test]
async fn claudes_turn_in_full_access_stops_when_the_gate_comes() {
    it_stops_a_turn_in_full_access(Engine::Claude).await;
}

#[tokio::test]
async fn codexs_turn_in_full_access_stops_when_the_gate_comes() {
    it_stops_a_turn_in_full_access(Engine::Codex).await;
}

#[tokio::test]
async fn claude_gets_no_way_out_by_its_own_plan_mode_or_a_subagent() {
    let (daemon, mut client, session) = stage(Engine::Claude).await;
    let write = |name| Engine::Claude.write(&daemon.project.join(name));
    let helper = json!({"description": "scout", "prompt": script("do", &[write("b")]), "run_in_background": false});
    let steps = [tool("EnterPlanMode", json!({})), tool("ExitPlanMode", json!({})), write("a"), tool("Agent", helper)];
    client
        .call(
            "requirement_begin",
            json!({"requirement": "R-1", "session": session, "mode": "edits", "text": script("", &steps)}),
        )
        .await;
    until(&mut client, "R-1", json!({"status": "confirm"})).await;
    client.take(json!({"type": "info", "message": "Refused until the start gate is confirmed: ExitPlanMode"})).await;
    assert_eq!(["a", "b"].map(|name| daemon.project.join(name).exists()), [false; 2]);

    let work = script("", &[write("built")]);
    client.call("requirement_confirm", json!({"requirement": "R-1", "text": work})).await;
    until(&mut client, "R-1", json!({"status": "review", "gate": null})).await;
    assert!(daemon.project.join("built").exists());
}

#[tokio::test]
async fn an_agent_on_either_proposes_a_requirement() {
    an_agent_is_lent_the_tool(Engine::Claude, "mcp__jucode__requirements").await;
    an_agent_is_lent_the_tool(Engine::Codex, "requirements").await;
}
