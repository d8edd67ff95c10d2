use jucode_models::{Block, Image, Message, Request};
use jucode_testkit::*;
use serde_json::{Value, json};

use crate::{PROTOCOLS, Rig, carry_on, request, result, user};

/// A conversation in which the model has reasoned in the open and in secret, spoken, and called a tool.
async fn after_a_tool_call(rig: &Rig) -> Request {
    let step = think("hm", "signed").then(redacted("sealed")).then(say("so")).then(tool("read", json!({"path": "a"})));
    let mut request = request(&[step]);
    let reply = rig.run(&request).await.1.unwrap();
    carry_on(&mut request, &reply);
    request
}

#[tokio::test]
async fn anthropic_gets_its_blocks_back_in_order_with_cache_breakpoints() {
    let rig = Rig::configured(json!({"model": "claude-opus-4-6"})).await;
    let body = rig.sent(&after_a_tool_call(&rig).await).await;
    let (cached, done) = (json!({"type": "ephemeral"}), json!([{"type": "text", "text": "done"}]));
    let reply = json!({"role": "assistant", "content": [
        {"type": "thinking", "thinking": "hm", "signature": "signed"},
        {"type": "redacted_thinking", "data": "sealed"},
        {"type": "text", "text": "so"},
        {"type": "tool_use", "id": "toolu_1_3", "name": "read", "input": {"path": "a"}},
    ]});
    let results = json!({"role": "user", "content": [
        {"type": "tool_result", "tool_use_id": "toolu_1_3", "is_error": false, "content": done, "cache_control": cached},
    ]});
    assert_eq!(body["messages"].as_array().unwrap()[1..], [reply, results]);
    assert_eq!(body["system"], json!([{"type": "text", "text": "Be brief.", "cache_control": cached}]));
    assert_eq!(body["messages"][0]["content"][0]["cache_control"], cached);
}

#[tokio::test]
async fn responses_gets_its_encrypted_reasoning_back_and_stores_nothing() {
    let rig = Rig::configured(json!({"model": "gpt-5"})).await;
    let body = rig.sent(&after_a_tool_call(&rig).await).await;
    let summary = json!([{"type": "summary_text", "text": "hm"}]);
    let expected = [
        json!({"type": "reasoning", "id": "item_1_0", "summary": summary, "encrypted_content": "signed"}),
        json!({"type": "reasoning", "id": "item_1_1", "summary": [], "encrypted_content": "sealed"}),
        json!({"type": "message", "role": "assistant", "content": "so"}),
        json!({"type": "function_call", "call_id": "call_1_3", "name": "read", "arguments": r#"{"path":"a"}"#}),
        json!({"type": "function_call_output", "call_id": "call_1_3", "output": "done"}),
    ];
    assert_eq!(body["input"].as_array().unwrap()[1..], expected);
    let options = json!({"store": false, "include": ["reasoning.encrypted_content"], "prompt_cache_key": "session"});
    assert!(contains(&body, &options), "{body}");
}

#[tokio::test]
async fn chat_gets_its_reasoning_back_beside_the_call() {
    let rig = Rig::new("chat").await;
    let body = rig.sent(&after_a_tool_call(&rig).await).await;
    let call =
        json!({"id": "call_1_3", "type": "function", "function": {"name": "read", "arguments": r#"{"path":"a"}"#}});
    let expected = [
        json!({"role": "assistant", "reasoning_content": "hm", "content": "so", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": "call_1_3", "content": "done"}),
    ];
    assert_eq!(body["messages"].as_array().unwrap()[2..], expected);
}

#[tokio::test]
async fn reasoning_goes_to_no_other_model_or_api() {
    for first in PROTOCOLS {
        let mut request = after_a_tool_call(&Rig::new(first).await).await;
        request.messages[0] = user("go");
        for second in PROTOCOLS {
            let model = if first == second { "another" } else { "scripted" };
            let body =
                Rig::configured(json!({"protocol": second, "model": model})).await.sent(&request).await.to_string();
            assert!(!["\"hm\"", "signed", "sealed"].iter().any(|thought| body.contains(thought)), "{body}");
            assert!(body.contains("\"so\""), "{body}");
        }
    }
}

#[tokio::test]
async fn effort_is_sent_in_the_form_that_the_model_takes_or_not_at_all() {
    let none = json!({"thinking": null, "output_config": null, "reasoning": null, "reasoning_effort": null});
    let budget = json!({"thinking": {"type": "enabled", "budget_tokens": 16_384}, "output_config": null});
    for (protocol, model, expected) in [
        (
            "anthropic",
            "claude-sonnet-5",
            json!({"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}),
        ),
        ("anthropic", "claude-haiku-4-5-20251001", budget.clone()),
        ("anthropic", "claude-sonnet-4-20250514", budget),
        ("anthropic", "claude-3-5-haiku-latest", none.clone()),
        ("responses", "gpt-5", json!({"reasoning": {"effort": "high", "summary": "auto"}})),
        ("responses", "gpt-4.1", none.clone()),
        ("chat", "o3", json!({"reasoning_effort": "high"})),
        ("chat", "scripted", none),
    ] {
        let rig = Rig::configured(json!({"protocol": protocol, "model": model, "reasoning_effort": "high"})).await;
        let body = rig.sent(&request(&[])).await;
        assert!(contains(&body, &expected), "{body}");
    }
}

#[tokio::test]
async fn a_thinking_budget_is_not_switched_on_in_the_middle_of_a_turn() {
    let rig = Rig::configured(json!({"model": "claude-haiku-4-5"})).await;
    assert_eq!(rig.sent(&after_a_tool_call(&rig).await).await["thinking"]["type"], "enabled");
    assert_eq!(rig.sent(&after_a_tool_call(&Rig::new("chat").await).await).await["thinking"], Value::Null);
}

#[tokio::test]
async fn images_reach_the_model_from_users_and_from_tools() {
    let images = vec![Image { mime: "image/png".into(), base64: "AAAA".into() }];
    let call = |id: &str| Block::ToolCall { id: id.into(), name: "read".into(), arguments: "{}".into() };
    let messages = vec![
        Message::User { text: String::new(), images: images.clone() },
        Message::Assistant { blocks: vec![call("a"), call("b")] },
        Message::ToolResult { call_id: "a".into(), output: "seen".into(), is_error: false, images },
        result("b", "done"),
    ];
    let request = Request { messages, ..request(&[]) };
    let url = "data:image/png;base64,AAAA";
    let (chat, responses) = (json!({"image_url": {"url": url}}), json!({"type": "input_image", "image_url": url}));
    let anthropic = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}});
    let expected = [
        json!({"messages": [{}, {"content": [chat]}, {}, {"role": "tool"}, {"role": "tool"}, {"content": [{}, chat]}]}),
        json!({"input": [{"content": [responses]}, {}, {}, {"output": [{"text": "seen"}, responses]}, {}]}),
        json!({"messages": [{"content": [anthropic]}, {}, {"content": [{"content": [{"text": "seen"}, anthropic]}, {}]}]}),
    ];
    for (protocol, expected) in PROTOCOLS.into_iter().zip(expected) {
        let body = Rig::new(protocol).await.sent(&request).await;
        assert!(contains(&body, &expected), "{body}");
    }
}

#[tokio::test]
async fn nothing_empty_or_malformed_is_sent() {
    let call = Block::ToolCall { id: "a.b:1".into(), name: "no such".into(), arguments: "{\"pa".into() };
    let messages = vec![
        user("go"),
        Message::Assistant { blocks: vec![Block::text(" \n")] },
        user(""),
        Message::Assistant { blocks: vec![Block::text(""), call] },
        result("a.b:1", ""),
    ];
    let request = Request { system: String::new(), messages, ..request(&[]) };
    let function = json!({"name": "no_such", "arguments": "{}"});
    let tool_use = json!({"id": "a_b_1", "name": "no_such", "input": {}});
    let tool_result = json!({"tool_use_id": "a_b_1", "content": [{"text": "(no output)"}]});
    let expected = [
        json!({"messages": [{}, {"content": null, "tool_calls": [{"function": function}]}, {"content": "(no output)"}]}),
        json!({"instructions": null, "input": [{}, function, {"output": "(no output)"}]}),
        json!({"system": null, "messages": [{}, {"content": [tool_use]}, {"content": [tool_result]}]}),
    ];
    for (protocol, expected) in PROTOCOLS.into_iter().zip(expected) {
        let body = Rig::new(protocol).await.sent(&request).await;
        assert!(contains(&body, &expected), "{body}");
    }
}
