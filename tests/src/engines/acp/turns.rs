//! What an agent says in a turn, and how it ends one.

use jucode_testkit::text_of;
use serde_json::json;

use super::fake::{Stage, chunk};
use crate::engines::support::*;

#[tokio::test]
async fn thoughts_plans_titles_commands_and_cost_reach_the_client() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("talker").await;
    let commands = json!([{"name": "web", "description": "Search", "input": {"hint": "query"}}, 7]);
    agent.update(json!({"sessionUpdate": "available_commands_update", "availableCommands": commands})).await;
    let web = json!({"command": "/web", "args": "query", "description": "Search"});
    stage
        .client
        .take(json!({"type": "command_list", "commands": [web, {"command": "/ack"}, {"command": "/quit"}]}))
        .await;

    for spent in [0.25, 1.0] {
        stage.client.send("command", json!({"session": session, "input": "/web herons"})).await;
        assert_eq!(agent.prompted().await, json!([{"type": "text", "text": "/web herons"}]));
        agent.update(chunk("agent_thought_chunk", "hm")).await;
        for (id, text) in [("m1", "one"), ("m2", "tw"), ("m2", "o")] {
            agent.update(json!({"sessionUpdate": "agent_message_chunk", "messageId": id, "content": {"type": "text", "text": text}})).await;
        }
        agent.update(json!({"sessionUpdate": "plan", "entries": [{"content": "Look", "status": "in_progress"}]})).await;
        agent.update(json!({"sessionUpdate": "session_info_update", "title": "Herons"})).await;
        let cost = json!({"amount": spent, "currency": "USD"});
        agent.update(json!({"sessionUpdate": "usage_update", "used": 70, "size": 900, "cost": cost})).await;
        agent.stop("end_turn").await;
        stage.client.take(json!({"type": "context_usage", "tokens": 70, "cost": spent})).await;
        stage.client.take(json!({"type": "turn_ended", "outcome": "completed"})).await;
    }
    stage.client.take(json!({"type": "plan", "plan": [{"step": "Look", "status": "in_progress"}]})).await;
    stage.client.take(json!({"type": "model_status", "context_window": 900})).await;
    assert_eq!(stage.client.row(&session).await["title"], "Herons");
    let items = stage.daemon.connect().await.transcript(&session).await;
    assert_eq!(
        (said(&items, "reasoning"), said(&items, "assistant")),
        (vec!["hm"; 2], vec!["one", "two", "one", "two"])
    );

    stage.client.call("session_meta", json!({"session": session, "title": "Mine"})).await;
    let execution = stage.prompt(&session, &mut agent, "go").await;
    agent.update(json!({"sessionUpdate": "session_info_update", "title": "Storks"})).await;
    agent.stop("end_turn").await;
    stage.client.finish(&execution, "completed").await;
    assert_eq!(stage.client.row(&session).await["title"], "Mine");
}

#[tokio::test]
async fn tool_calls_of_every_kind_are_cards() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("tools").await;
    let execution = stage.prompt(&session, &mut agent, "work").await;
    let words = |text| json!([{"type": "content", "content": {"type": "text", "text": text}}]);
    let diff = json!([{"type": "diff", "path": "/p/f", "oldText": "a\n", "newText": "b\n"}]);
    let calls = [
        json!({"kind": "execute", "rawInput": {"command": ["ls", "-l"]}, "rawOutput": {"stdout": "f", "exit_code": 0}}),
        json!({"kind": "edit", "title": "Edit f", "content": diff}),
        json!({"kind": "edit", "title": "Edit g", "locations": [{"path": "/p/g"}], "content": words("no"), "status": "failed"}),
        json!({"kind": "fetch", "rawInput": {"url": "https://example.com"}, "content": words("page")}),
        json!({"kind": "dance", "title": "A new thing", "locations": 7, "rawOutput": {"steps": 3}}),
        json!({"title": "Never ends", "status": "in_progress"}),
    ];
    for (id, mut call) in calls.into_iter().enumerate() {
        (call["sessionUpdate"], call["toolCallId"]) = (json!("tool_call"), json!(id.to_string()));
        call["status"] = call.get("status").cloned().unwrap_or(json!("completed"));
        agent.update(call).await;
    }
    agent.update(json!({"sessionUpdate": "tool_call_update", "toolCallId": "0", "status": "completed"})).await;
    agent.stop("end_turn").await;

    let frames = stage.client.finish(&execution, "completed").await;
    let names: Vec<_> = of_type(&frames, "tool_start").iter().map(|start| &start["name"]).collect();
    assert_eq!(names, ["bash", "str_replace", "str_replace", "web_fetch", "dance", "tool"]);
    assert_has(
        &json!(cards(&frames)),
        json!([
            {"command": "ls -l", "stdout": "f", "exit_code": 0},
            {"path": "/p/f", "diff": "--- a/p/f\n+++ b/p/f\n@@ -1 +1 @@\n-a\n+b\n"},
            {"error": "no", "path": null},
            {"url": "https://example.com", "text": "page"},
            {"title": "A new thing", "text": r#"{"steps":3}"#},
            {"error": "The turn ended before this did."},
        ]),
    );
}

#[tokio::test]
async fn no_line_ends_a_session_and_every_request_is_answered() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("noisy").await;
    let execution = stage.prompt(&session, &mut agent, "go").await;
    agent.process.write_raw(b"Loaded credentials.\n\n\xff\xfe\n{\"method\":\n[]\n7\r\n").await;
    agent.process.write_all(&[
        json!({"method": "session/update"}),
        json!({"method": "session/update", "params": [1]}),
        json!({"method": "session/update", "params": {"sessionId": "a subagent", "update": chunk("agent_message_chunk", "no")}}),
        json!({"method": "future/news", "params": {}}),
        json!({"id": 999, "result": {"stopReason": "end_turn"}}),
        json!({"id": "a", "method": "future/confirm"}),
        json!({"id": "b", "method": "future/confirm"}),
        json!({"id": 5, "method": "session/request_permission", "params": "damaged"}),
    ]).await;
    for kind in [
        "future",
        "agent_message_chunk",
        "tool_call",
        "tool_call_update",
        "plan",
        "usage_update",
        "config_option_update",
    ] {
        agent
            .update(json!({"sessionUpdate": kind, "content": 7, "entries": {}, "used": "x", "configOptions": [null]}))
            .await;
    }
    let update = r#"{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"half \ud83d"}}"#;
    agent.process.write_raw(format!(r#"{{"method":"session/update","params":{{"update":{update}}}}}"#) + "\n").await;
    for id in ["a", "b"] {
        assert_eq!(agent.process.take(json!({"id": id})).await["error"]["code"], -32601);
    }
    assert_eq!(agent.picked(5).await, "cancelled");
    agent.stop("a_new_reason").await;

    let frames = stage.client.finish(&execution, "completed").await;
    assert_eq!(text_of(&frames), "half \u{fffd}");
    let notices = of_type(&frames, "info");
    assert_eq!(notices.len(), 3, "{notices:?}");
    for (notice, words) in notices.into_iter().zip(["Loaded credentials.", "`future/confirm`", "could not be shown"]) {
        assert_says(notice, words);
    }
}

#[tokio::test]
async fn each_stop_reason_has_its_outcome() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("stops").await;
    for (reason, outcome, words) in [
        ("max_tokens", "needs_input", "output limit"),
        ("max_turn_requests", "needs_input", "limit of model requests"),
        ("refusal", "needs_input", "declined"),
        ("cancelled", "interrupted", "Interrupted"),
    ] {
        let execution = stage.prompt(&session, &mut agent, "go").await;
        agent.say(reason).await;
        agent.stop(reason).await;
        assert_says(of_type(&stage.client.finish(&execution, outcome).await, "info")[0], words);
    }
    let items = stage.daemon.connect().await.transcript(&session).await;
    let cut_off: Vec<_> = items.iter().filter(|item| item["cut_off"] == true).map(|item| &item["content"]).collect();
    assert_eq!(cut_off, ["max_tokens", "cancelled"]);

    let execution = send(&mut stage.client, &session, "go").await;
    agent.refuse("session/prompt", -32000, "Token expired").await;
    assert_says(of_type(&stage.client.finish(&execution, "failed").await, "error")[0], "Run `fake login`");

    let execution = send(&mut stage.client, &session, "go").await;
    stage.client.send("interrupt", json!({"session": session})).await;
    agent.process.take(json!({"method": "session/cancel", "id": null, "params": {"sessionId": "stops"}})).await;
    agent.refuse("session/prompt", -32603, "AbortError").await;
    stage.client.finish(&execution, "interrupted").await;
}

#[tokio::test]
async fn text_between_turns_is_a_notice() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("chatty").await;
    agent.say("The index is built.").await;
    told(&mut stage.client, "info", "The index is built.").await;
    assert_eq!(text_of(&stage.turn(&session, &mut agent, "hi").await), "hi");
}

#[tokio::test]
async fn an_agent_that_takes_no_images_gets_a_link() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("blind").await;
    let image = image(&stage.daemon);
    stage.client.call("user_message", json!({"session": session, "content": "", "images": [image]})).await;
    let blocks = agent.prompted().await;
    assert_has(&blocks, json!([{"type": "resource_link", "mimeType": "image/png"}]));
    let copy = blocks[0]["uri"].as_str().unwrap().strip_prefix("file://").unwrap();
    assert_eq!(std::fs::read(copy).unwrap(), std::fs::read(image).unwrap());
}
