//! Models, efforts and switches.

use jucode_testkit::say;
use serde_json::json;

use super::{begin, command, daemon, last_request};
use crate::engines::support::{assert_has, close, create, send, told};

/// One that Codex lists, with a fast mode.
const LISTED: &str = "gpt-5.5";

#[tokio::test]
async fn a_model_and_its_switches_apply_from_the_next_turn_and_survive_a_reopening() {
    let (daemon, mut client, session) = begin("manual").await;
    command(&mut client, &session, "/model").await;
    let view = client.take(json!({"type": "model_view"})).await;
    assert_has(&view["models"][0], json!({"model": "scripted", "active": true}));
    assert!(view["models"].as_array().unwrap().iter().any(|choice| choice["model"] == LISTED));
    command(&mut client, &session, "/fast").await;
    told(&mut client, "info", "scripted has no fast mode").await;

    for input in [&format!("/model {LISTED}"), "/effort high", "/fast on", "/thinking off"] {
        command(&mut client, &session, input).await;
    }
    let status = json!({"model": LISTED, "reasoning_effort": "high", "fast": true, "thinking_summaries": false});
    assert_has(&client.take(json!({"type": "model_status", "thinking_summaries": false})).await, status);
    for _ in 0..2 {
        let execution = send(&mut client, &session, "hello").await;
        client.finish(&execution, "completed").await;
        let reasoning = json!({"effort": "high", "summary": null});
        let request = daemon.model.requests().pop().unwrap().body;
        assert_has(&request, json!({"model": LISTED, "service_tier": "priority", "reasoning": reasoning}));
        close(&mut client, &session).await;
    }
}

#[tokio::test]
async fn a_blank_model_or_effort_is_left_to_the_configuration() {
    let (mut daemon, mut fields) = daemon().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    fields["options"] = json!({"model": "", "effort": ""});
    let session = create(&daemon, &mut client, &fields).await;
    client.turn(&session, &[say("hi")]).await;
    assert_has(&last_request(&daemon), json!({"model": "scripted", "reasoning": {"effort": null}}));
}

#[tokio::test]
async fn options_set_how_a_session_starts_and_a_wrong_command_says_what_is_right() {
    let (mut daemon, mut fields) = daemon().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    fields["options"] = json!({"model": "other", "effort": "low"});
    let session = create(&daemon, &mut client, &fields).await;
    client.take(json!({"type": "approval_mode", "mode": "manual"})).await;

    let wrong =
        [("/effort loud", "use none, minimal"), ("/fast very", "usage: /fast [on|off]"), ("/x", "it has /model")];
    for (input, words) in wrong {
        command(&mut client, &session, input).await;
        told(&mut client, "error", words).await;
    }
    client.turn(&session, &[say("hi")]).await;
    assert_has(&last_request(&daemon), json!({"model": "other", "reasoning": {"effort": "low"}}));
}
