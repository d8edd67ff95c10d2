use futures_util::FutureExt;
use jucode_models::{Block, Message, Origin, Progress, Stop};
use jucode_protocol::Tokens;
use jucode_testkit::*;
use serde_json::json;

use crate::{PROTOCOLS, Rig, calls, request, streamed_text};

#[tokio::test]
async fn reasoning_text_and_usage_arrive_alike_on_every_api() {
    for protocol in PROTOCOLS {
        let step = think("hm 🦀", "signed").then(count(2_000));
        let (steps, reply) = Rig::new(protocol).await.run(&request(&[step])).await;
        let reply = reply.unwrap();
        assert_eq!(steps[0], Progress::Reasoning("hm 🦀".into()), "{protocol}");
        assert_eq!((streamed_text(&steps), reply.text(), reply.stop), (counted(2_000), counted(2_000), Stop::Finished));
        assert!(steps.len() < 500, "{protocol} merged 2000 deltas into {}", steps.len());
        let (input_tokens, cached_input_tokens, output_tokens, reasoning_tokens) = (100, 40, 10, 4);
        let tokens =
            Tokens { input_tokens, cached_input_tokens, cache_write_tokens: 0, output_tokens, reasoning_tokens };
        assert_eq!(reply.tokens, tokens, "{protocol}");
    }
}

#[tokio::test]
async fn no_delta_waits_for_the_next_and_an_abandoned_wait_loses_nothing() {
    for protocol in PROTOCOLS {
        let rig = Rig::new(protocol).await;
        let (model, request) = (rig.model(), request(&[say("one").then(gate("middle")).then(say("two"))]));
        let mut stream = model.stream(&request);
        assert_eq!(within("a delta", stream.next()).await.unwrap(), Progress::Text("one".into()));
        assert!(stream.next().now_or_never().is_none());
        rig.server.open("middle");
        assert_eq!(within("a delta", stream.next()).await.unwrap(), Progress::Text("two".into()));
        assert_eq!(rig.server.requests().len(), 1);
    }
}

#[tokio::test]
async fn dropping_a_stream_hangs_up() {
    let rig = Rig::new("chat").await;
    let (model, request) = (rig.model(), request(&[say("one").then(stall())]));
    let mut stream = model.stream(&request);
    assert_eq!(stream.next().await.unwrap(), Progress::Text("one".into()));
    drop(stream);
    rig.server.idle().await;
}

#[tokio::test]
async fn only_a_whole_reply_holds_tool_calls() {
    for protocol in PROTOCOLS {
        let rig = Rig::new(protocol).await;
        let whole = rig.reply(tool("read", json!({"path": "你好"})).then(raw_tool("ls", ""))).await;
        let made = Vec::from_iter(calls(&whole).into_iter().map(|[_, name, arguments]| [name, arguments]));
        assert_eq!((made, whole.stop), (vec![["read", r#"{"path":"你好"}"#], ["ls", "{}"]], Stop::ToolCalls));
        for (ending, stop) in [(output_limit(), Stop::OutputLimit), (refuse(), Stop::Refusal)] {
            let reply = rig.reply(say("so").then(raw_tool("read", "{\"pa")).then(ending)).await;
            assert_eq!((reply.blocks, reply.stop), (vec![Block::text("so")], stop), "{protocol}");
        }
    }
}

#[tokio::test]
async fn a_title_is_asked_for_with_no_tools() {
    for protocol in PROTOCOLS {
        let rig = Rig::new(protocol).await;
        rig.server.answer_titles(say("A ").then(say("title")));
        assert_eq!(rig.model().complete("Name it.", "hello").await.unwrap().text(), "A title");
        assert_eq!(rig.server.request(|_| true).await.body.get("tools"), None);
    }
}

#[test]
fn the_stored_form_stays_as_it_is() {
    let origin = Origin { api: "anthropic".into(), provider: "p".into(), model: "m".into() };
    let blocks = vec![
        Block::Reasoning {
            text: "hm".into(),
            signature: Some("s".into()),
            id: None,
            field: None,
            origin: origin.clone(),
        },
        Block::RedactedReasoning { data: "d".into(), origin },
        Block::text("hi"),
        Block::ToolCall { id: "c".into(), name: "ls".into(), arguments: "{".into() },
    ];
    let origin = json!({"api": "anthropic", "provider": "p", "model": "m"});
    let stored = json!([
        {"role": "user", "text": "go"},
        {"role": "assistant", "blocks": [
            {"type": "reasoning", "text": "hm", "signature": "s", "origin": origin},
            {"type": "redacted_reasoning", "data": "d", "origin": origin},
            {"type": "text", "text": "hi"},
            {"type": "tool_call", "id": "c", "name": "ls", "arguments": "{"},
        ]},
        {"role": "tool_result", "call_id": "c", "output": "no", "is_error": false},
    ]);
    let messages = [crate::user("go"), Message::Assistant { blocks }, crate::result("c", "no")];
    assert_eq!(json!(messages), stored);
    assert_eq!(serde_json::from_value::<Vec<Message>>(stored).unwrap(), messages);
}
