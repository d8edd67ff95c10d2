use std::time::Duration;

use jucode_models::Progress;
use jucode_testkit::*;
use serde_json::json;

use crate::{PROTOCOLS, Rig, calls, carry_on, request, streamed_text};

async fn retrying(protocol: &str) -> Rig {
    Rig::configured(json!({"protocol": protocol, "retry_attempts": 2})).await
}

#[tokio::test]
async fn passing_failures_are_retried_after_the_time_that_the_provider_names() {
    for status in [408, 409, 429, 500, 529] {
        let step = fail(status).header("retry-after-ms", "3").only_first(2).then(say("fine"));
        let (steps, reply) = retrying("chat").await.run(&request(&[step])).await;
        let cause = format!("openai answered HTTP {status}: scripted failure");
        let retry = |attempt| Progress::Retrying { attempt, delay: Duration::from_millis(3), cause: cause.clone() };
        assert_eq!(steps, [retry(1), retry(2), Progress::Text("fine".into())]);
        assert_eq!(reply.unwrap().text(), "fine");
    }
}

#[tokio::test]
async fn retries_stop_at_the_limit_and_where_they_cannot_help() {
    for (step, requests, words) in [
        (fail(503).retry_after(0), 3, "HTTP 503: scripted failure"),
        (fail(400), 1, "HTTP 400: scripted failure"),
        (fail(401), 1, "check the API key"),
        (fail(404), 1, "base_url usually ends in /v1"),
        (fail(429).retry_after(3_600), 1, "it asks to wait 60 minutes"),
        (respond(429, r#"{"error": {"code": "insufficient_quota", "message": "Pay up."}}"#), 1, "Pay up."),
        (respond(200, r#"{"error": "No model is loaded."}"#), 1, "No model is loaded. (that is no stream"),
        (respond(200, "<html><style>p{}</style><p>Sign\n in</p></html>"), 1, "HTTP 200: Sign in (that is no stream"),
    ] {
        let rig = retrying("chat").await;
        let error = rig.error(step).await.to_string();
        assert!(error.contains(words), "{error}");
        assert_eq!(rig.server.requests().len(), requests, "{error}");
    }
}

#[tokio::test]
async fn a_broken_stream_starts_over_and_never_ends_in_half_a_call() {
    let check = async |protocol, fault: Step| {
        let broken = say("lost").then(tool("read", json!({}))).then(fault);
        let request = request(&[broken.only_first(1).then(say("whole"))]);
        let (steps, reply) = retrying(protocol).await.run(&request).await;
        assert!(matches!(steps[1], Progress::Retrying { attempt: 1, .. }), "{steps:?}");
        let reply = reply.unwrap();
        assert_eq!((streamed_text(&steps), reply.text(), calls(&reply).len()), ("lostwhole".into(), "whole".into(), 0));
    };
    let cases = PROTOCOLS.into_iter().flat_map(|protocol| [check(protocol, cut()), check(protocol, overloaded())]);
    futures_util::future::join_all(cases).await;
}

#[tokio::test]
async fn a_silent_provider_is_given_up_on() {
    let rig = Rig::configured(json!({"read_timeout_seconds": 0.05})).await;
    assert_eq!(rig.error(stall()).await.to_string(), "The provider sent nothing for 0.05 s.");
}

#[tokio::test]
async fn a_dropped_connection_is_retried() {
    let mut rig = retrying("anthropic").await;
    let proxy = FaultProxy::start(rig.server.address()).await;
    rig.settings.base_url = format!("http://{}/v1", proxy.address());
    let (model, request) = (rig.model(), request(&[say("one").then(stall())]));
    let mut stream = model.stream(&request);
    assert_eq!(stream.next().await.unwrap(), Progress::Text("one".into()));
    proxy.cut();
    let step = within("a retry", stream.next()).await.unwrap();
    assert!(matches!(&step, Progress::Retrying { cause, .. } if cause.contains("cut off")), "{step:?}");
}

#[tokio::test]
async fn a_server_that_is_not_listening_is_named_and_retried() {
    let mut rig = retrying("chat").await;
    let silent = tokio::net::TcpSocket::new_v4().unwrap();
    silent.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let host = format!("http://{}", silent.local_addr().unwrap());
    (rig.settings.base_url, rig.settings.connect_timeout) = (format!("{host}/v1"), Duration::from_secs(1));
    let step = rig.model().stream(&request(&[])).next().await.unwrap();
    assert!(matches!(&step, Progress::Retrying { cause, .. } if cause.contains(&host)), "{step:?}");
}

#[tokio::test]
async fn an_errors_words_are_bounded_and_hold_no_key() {
    let rig = Rig::new("chat").await;
    let error = rig.error(fail_saying(400, &format!("{}{API_KEY}{}", "é".repeat(494), "é".repeat(9_000)))).await;
    let error = error.to_string();
    assert!(error.len() < 1_100 && error.contains("[redacted]") && !error.contains("sk-"), "{error}");
}

#[tokio::test]
async fn an_overflowing_context_is_told_from_other_errors() {
    let rig = Rig::new("responses").await;
    let failed = json!({"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}});
    for (step, is_overflow) in [
        (fail_saying(400, "prompt is too long: 210000 tokens > 200000 maximum"), true),
        (fail_saying(400, "This model's maximum context length is 8192 tokens."), true),
        (respond(200, &format!("data: {failed}\n\n")), true),
        (fail(413), true),
        (fail_saying(429, "Too many tokens per minute for this context window."), false),
        (fail(400), false),
    ] {
        let error = rig.error(step).await;
        assert_eq!(error.is_context_overflow(), is_overflow, "{error}");
    }
}

#[tokio::test]
async fn reasoning_that_is_refused_is_left_out_once() {
    let rig = Rig::new("anthropic").await;
    let refusal = || fail_saying(400, "Invalid `signature` in `thinking` block");
    let first = think("hm", "stale").then(tool("read", json!({})));
    let mut request = request(&[first, refusal().only_first(1).then(say("fine"))]);
    let reply = rig.run(&request).await.1.unwrap();
    carry_on(&mut request, &reply);
    assert!(contains(&rig.sent(&request).await["messages"][1], &json!({"content": [{"type": "tool_use"}]})));
    assert!(rig.error(refusal()).await.to_string().contains("Invalid `signature`"));
    assert_eq!(rig.server.requests().len(), 5);
}
