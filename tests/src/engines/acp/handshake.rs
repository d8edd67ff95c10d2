//! Starting and resuming: versions, logins, ids, models and modes.

use serde_json::{Value, json};

use super::fake::{Agent, Stage};
use crate::engines::support::*;

fn with_choices() -> Value {
    let models = [json!({"modelId": "small", "name": "Small"}), json!({"modelId": "large", "name": "Very Large"})];
    let modes = ["plan", "default", "yolo"].map(|id| json!({"id": id, "name": id}));
    json!({
        "sessionId": "chooser",
        "models": {"currentModelId": "small", "availableModels": models},
        "modes": {"currentModeId": "default", "availableModes": modes},
    })
}

/// The refusal of a new session whose agent does this.
async fn refusal(stage: &mut Stage, options: Value, play: impl AsyncFnOnce(&mut Agent)) -> Value {
    let fields = stage.fields(options);
    let play = async {
        let mut agent = Agent::started(&mut stage.puppet).await;
        play(&mut agent).await;
        agent
    };
    let (refusal, agent) = tokio::join!(stage.client.refusal("session_create", fields), play);
    assert!(!agent.process.is_alive());
    refusal
}

#[tokio::test]
async fn a_failed_handshake_says_what_to_do_and_leaves_nothing() {
    let stage = &mut Stage::new().await;
    let bare = json!({"engine": "acp", "cwd": stage.daemon.project});
    assert_says(&stage.client.refusal("session_create", bare).await, "needs the option `command`");
    for (offer, advice) in
        [(json!(2), "update JuCode"), (json!(0), "update the agent"), (json!(null), "check `command`")]
    {
        let play = async |agent: &mut Agent| drop(agent.answer("initialize", json!({"protocolVersion": offer})).await);
        assert_says(&refusal(stage, json!({}), play).await, advice);
    }

    let signed_out = async |agent: &mut Agent| {
        let logins = json!([{"id": "a", "name": "A", "description": "Run `fake login`"}]);
        agent.answer("initialize", json!({"protocolVersion": 1, "authMethods": logins})).await;
        agent.refuse("session/new", -32000, "Authentication required").await;
    };
    let error = refusal(stage, json!({}), signed_out).await;
    ["Authentication required", "Sign in", "Run `fake login`"].iter().for_each(|words| assert_says(&error, words));

    for (options, opened, words) in [
        (json!({"model": "huge"}), with_choices(), "no model `huge`; it has small, large"),
        (json!({"approval_mode": "plan"}), json!({"sessionId": "a"}), "has no plan mode"),
        (json!({}), json!({}), "without giving its id"),
    ] {
        let play = async |agent: &mut Agent| {
            agent.answer("initialize", json!({"protocolVersion": 1})).await;
            agent.open(opened).await;
        };
        assert_says(&refusal(stage, options, play).await, words);
    }
    assert_eq!(stage.client.call("session_list", json!({})).await["sessions"], json!([]));
}

#[tokio::test]
async fn any_id_of_an_agent_resumes_and_no_two_sessions_share_one() {
    let stage = &mut Stage::new().await;
    let (odd, mut sessions) = (format!("../a b/项\n{}", "x".repeat(300)), Vec::new());
    for id in ["1", "1", &odd, ""] {
        let (session, mut agent) = stage.session(id).await;
        assert!(!sessions.contains(&session));
        stage.turn(&session, &mut agent, "first").await;
        close(&mut stage.client, &session).await;

        let open = stage.client.call("session_open", json!({"session": session}));
        let (_, mut agent) = tokio::join!(open, Agent::resumed(&mut stage.puppet, id));
        stage.turn(&session, &mut agent, "second").await;
        sessions.push(session);
    }
    assert_eq!(sessions[0], "1");
}

#[tokio::test]
async fn replayed_history_is_not_shown_again() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("twice").await;
    stage.turn(&session, &mut agent, "first").await;
    close(&mut stage.client, &session).await;

    let open = stage.client.call("session_open", json!({"session": session}));
    let (_, mut agent) = tokio::join!(open, Agent::resumed(&mut stage.puppet, "twice"));
    stage.turn(&session, &mut agent, "second").await;
    assert!(!json!(stage.client.frames).to_string().contains("replayed"));
    let items = stage.daemon.connect().await.transcript(&session).await;
    assert_eq!((said(&items, "assistant"), items.len()), (vec!["first", "second"], 4));
}

#[tokio::test]
async fn a_conversation_that_can_t_be_resumed_starts_over_with_a_notice() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("first").await;
    stage.turn(&session, &mut agent, "one").await;
    for (can_load, id, notice) in [(true, "second", "it is gone"), (false, "third", "can't resume")] {
        close(&mut stage.client, &session).await;
        let play = async {
            let mut agent = Agent::initialized(&mut stage.puppet, json!({"loadSession": can_load})).await;
            if can_load {
                agent.refuse("session/load", -32002, "it is gone").await;
            }
            agent.open(json!({"sessionId": id})).await;
            agent
        };
        let (opened, mut agent) = tokio::join!(stage.client.call("session_open", json!({"session": session})), play);
        assert_eq!(opened["session"], "first");
        assert_says(&told(&mut stage.client, "info", notice).await, "This is a new one");
        stage.turn(&session, &mut agent, id).await;
    }

    // Signing in brings the conversation back, so it is not given up.
    close(&mut stage.client, &session).await;
    let play = async {
        let mut agent = Agent::initialized(&mut stage.puppet, json!({"sessionCapabilities": {"resume": {}}})).await;
        agent.refuse("session/resume", -32000, "Authentication required").await;
    };
    let (refused, ()) = tokio::join!(stage.client.refusal("session_open", json!({"session": session})), play);
    assert_says(&refused, "Sign in");
    tokio::join!(
        stage.client.call("session_open", json!({"session": session})),
        Agent::resumed(&mut stage.puppet, "third")
    );
}

#[tokio::test]
async fn a_model_is_in_force_before_the_next_prompt_and_after_reopening() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session_with(json!({}), json!({}), with_choices()).await;
    stage.client.send("command", json!({"session": session, "input": "/model"})).await;
    let models =
        json!([{"model": "small", "active": true}, {"model": "large", "label": "Very Large", "active": false}]);
    assert_has(&stage.client.take(json!({"type": "model_view"})).await, json!({"models": models}));

    stage.client.send("command", json!({"session": session, "input": "/model very large"})).await;
    let execution = send(&mut stage.client, &session, "never sent").await;
    stage.client.call("interrupt", json!({"session": session})).await;
    let change = agent.process.take(json!({"method": "session/set_model", "params": {"modelId": "large"}})).await;
    // The answer to a request of its own shows that the interrupt has arrived, and that no prompt came first.
    agent.process.write(json!({"id": "probe", "method": "probe"})).await;
    assert_eq!(agent.process.take(json!({})).await["id"], "probe");
    agent.process.write(json!({"id": change["id"], "result": {}})).await;
    stage.client.finish(&execution, "interrupted").await;
    stage.client.take(json!({"type": "model_status", "model": "large"})).await;

    stage.client.send("command", json!({"session": session, "input": "/model small"})).await;
    agent.refuse("session/set_model", -32603, "not on your plan").await;
    told(&mut stage.client, "error", "not on your plan").await;
    close(&mut stage.client, &session).await;
    let play = async {
        let mut agent = Agent::initialized(&mut stage.puppet, json!({})).await;
        agent.open(with_choices()).await;
        agent.answer("session/set_model", json!({})).await
    };
    let (_, change) = tokio::join!(stage.client.call("session_open", json!({"session": session})), play);
    assert_eq!(change["modelId"], "large");
}

#[tokio::test]
async fn plan_mode_follows_the_agent_s_both_ways() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session_with(json!({"approval_mode": "auto"}), json!({}), with_choices()).await;
    for (ours, theirs) in [("plan", "plan"), ("auto-edit", "default"), ("plan", "plan")] {
        stage.client.send("set_approval_mode", json!({"session": session, "mode": ours})).await;
        assert_eq!(agent.answer("session/set_mode", json!({})).await["modeId"], theirs);
        stage.client.take(json!({"type": "approval_mode", "mode": ours})).await;
    }
    agent.update(json!({"sessionUpdate": "current_mode_update", "currentModeId": "default"})).await;
    stage.client.take(json!({"type": "approval_mode", "mode": "manual"})).await;

    stage.client.send("command", json!({"session": session, "input": "/mode yolo"})).await;
    assert_eq!(agent.answer("session/set_mode", json!({})).await["modeId"], "yolo");
    told(&mut stage.client, "info", "mode is yolo").await;
}
