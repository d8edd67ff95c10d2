//! Streams as real servers send them, which is not always as documented.

use jucode_models::{Block, Stop};
use jucode_testkit::*;
use serde_json::{Value, json};

use crate::{Rig, calls, carry_on, request, streamed_text, user};

fn events(events: impl IntoIterator<Item = impl std::fmt::Display>) -> Step {
    respond(200, &events.into_iter().map(|event| format!("data: {event}\r\n\r\n")).collect::<String>())
}

/// A chat stream of these deltas, with no `[DONE]`.
fn chat(deltas: impl IntoIterator<Item = Value>) -> Step {
    let chunks = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}], "usage": null, "error": null}));
    events(chunks.chain([json!({"choices": [{"delta": null, "finish_reason": "stop"}]})]))
}

#[tokio::test]
async fn calls_are_told_apart_whatever_the_server_leaves_out() {
    let part = |index: Value, id: Value, name: Value, arguments: Value| json!({"content": null, "tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]});
    for parts in [
        json!([[null, null, "a", "{\"n\""], [null, null, null, ":1}"], [null, null, "b", "{}"]]),
        json!([[0, "x", "a", "{\"n\":1}"], [0, "y", "b", "{}"]]),
        json!([[0, "x", "a", "{\"n\""], [1, "x", "b", null], [0, "", "", ":1}"]]),
        json!([[0, "x", "a", "{\"n\""], [0, "x", "a", ":1}"], [1, "y", "b", "{"], [1, "z", null, "}"]]),
        json!([[0, "", "a", {"n": 1}], [0, "", "b", {}]]),
    ] {
        let parts = serde_json::from_value::<Vec<[Value; 4]>>(parts).unwrap();
        let deltas = parts.into_iter().map(|[index, id, name, arguments]| part(index, id, name, arguments));
        let reply = Rig::new("chat").await.reply(chat(deltas)).await;
        let [[one, "a", "{\"n\":1}"], [other, "b", "{}"]] = calls(&reply)[..] else { panic!("{reply:?}") };
        assert!(one != other && !one.is_empty() && reply.stop == Stop::ToolCalls, "{reply:?}");
    }
}

#[tokio::test]
async fn reasoning_and_signatures_go_back_in_the_fields_that_they_came_in() {
    let rig = Rig::new("chat").await;
    let signed = json!({"google": {"thought_signature": "signed"}});
    let call = json!({"id": "c", "function": {"name": "read", "arguments": "{}"}, "extra_content": signed});
    let mut request =
        request(&[chat([json!({"reasoning_content": null, "reasoning": "hm"}), json!({"tool_calls": [call]})])]);
    let reply = rig.run(&request).await.1.unwrap();
    carry_on(&mut request, &reply);
    let expected = json!({"reasoning": "hm", "reasoning_content": null, "tool_calls": [call]});
    assert!(contains(&rig.sent(&request).await["messages"][2], &expected));
}

#[tokio::test]
async fn an_id_that_the_conversation_has_used_is_replaced() {
    let rig = Rig::new("chat").await;
    let step = chat([json!({"tool_calls": [{"id": "call_0", "function": {"name": "read"}}]})]);
    let mut request = request(&[step.clone(), step]);
    let first = rig.run(&request).await.1.unwrap();
    carry_on(&mut request, &first);
    assert_eq!(calls(&first)[0][0], "call_0");
    assert_ne!(calls(&rig.run(&request).await.1.unwrap())[0][0], "call_0");
}

#[tokio::test]
async fn odd_chat_streams_still_give_their_text() {
    let rig = Rig::new("chat").await;
    let parts = json!([{"type": "thinking", "thinking": [{"text": "hm"}]}, {"type": "text", "text": "hi"}]);
    for (step, text) in [
        (events([r#"{"choices":[{"delta":{"content":"a\ud83d b\ud83e\udd80"}}]}"#, "ping", "[DONE]"]), "a\u{fffd} b🦀"),
        (respond(200, r#"data:{"choices":[{"delta":{"content":"hi"},"finish_reason":"eos"}]}"#), "hi"),
        (chat([json!({"content": parts})]), "hi"),
    ] {
        assert_eq!(rig.reply(step).await.text(), text);
    }
}

#[tokio::test]
async fn done_after_half_a_call_is_a_cut() {
    let half = json!({"choices": [{"delta": {"tool_calls": [{"function": {"name": "read", "arguments": "{\"pa"}}]}}]});
    let error = Rig::new("chat").await.error(events([half.to_string(), "[DONE]".into()])).await;
    assert!(error.to_string().contains("cut off"), "{error}");
}

#[tokio::test]
async fn responses_text_that_was_never_streamed_arrives_and_keeps_its_phase() {
    let rig = Rig::new("responses").await;
    let message =
        json!({"type": "message", "phase": "final_answer", "content": [{"type": "output_text", "text": "hi"}]});
    let completed = json!({"type": "response.completed", "response": {"output": [{"type": "new"}, message]}});
    let mut request = request(&[events([json!({"type": "response.new", "delta": {"a": 1}}), completed])]);
    let (steps, reply) = rig.run(&request).await;
    let reply = reply.unwrap();
    assert_eq!(streamed_text(&steps), "hi");
    assert_eq!(reply.blocks, [Block::Text { text: "hi".into(), phase: Some("final_answer".into()) }]);
    carry_on(&mut request, &reply);
    request.messages.push(user("more"));
    assert_eq!(rig.sent(&request).await["input"][1]["phase"], "final_answer");
}

#[tokio::test]
async fn cache_writes_count_as_input() {
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300});
    let step = events([
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": null}}),
    ]);
    let tokens = Rig::new("anthropic").await.reply(step).await.tokens;
    assert_eq!((tokens.input_tokens, tokens.cached_input_tokens, tokens.cache_write_tokens), (321, 20, 300));
}
