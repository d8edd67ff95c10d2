//! Mutations of each API's stream.

use std::collections::HashSet;

use jucode_models::Stop;
use jucode_testkit::*;
use serde_json::{Value, json};

use crate::{PROTOCOLS, Rig, calls, carry_on, request, user};

/// The bytes with which the scripted model answers, had by sending it a request again.
async fn stream_of(rig: &Rig, step: Step) -> String {
    let _ = rig.run(&request(&[step])).await;
    let Recorded { path, body, .. } = rig.server.requests().pop().unwrap();
    let url = format!("http://{}{path}", rig.server.address()).parse().unwrap();
    let client = jucode_net::Route::to(&url).client().build().unwrap();
    client.post(url).json(&body).send().await.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn fuzz_streams() {
    for protocol in PROTOCOLS {
        let (rig, read) = (Rig::new(protocol).await, |path| tool("read", json!({"path": path})));
        let mut samples = Vec::new();
        for step in [
            think("Hm, 项目", "signed").then(redacted("hidden")).then(count(2)).then(read("a")).then(read("b")),
            say("Cut short").then(read("a")).then(output_limit()),
            say("No").then(refuse()),
            say("Busy").then(overloaded()),
        ] {
            // With these line ends, a mutation moves whole events.
            samples.push(stream_of(&rig, step).await.replace("\n\n", "\r\r\n").replace("\ndata", "\rdata"));
        }
        assert_eq!(calls(&rig.reply(respond(200, &samples[0])).await).len(), 2);
        for input in Fuzzer::new(&format!("{protocol} streams"), samples, 150) {
            let mut request = request(&[respond(200, &String::from_utf8_lossy(&input))]);
            let Ok(reply) = rig.run(&request).await.1 else { continue };
            let ids: HashSet<_> = calls(&reply).iter().map(|[id, ..]| *id).collect();
            assert!(ids.len() == calls(&reply).len() && !ids.contains(""), "ids are missing or repeated: {reply:?}");
            assert_eq!(reply.stop == Stop::ToolCalls, !ids.is_empty());

            // Whatever was accepted must be fit to store and to send back.
            carry_on(&mut request, &reply);
            request.messages.push(user("And now?"));
            assert_ne!(rig.sent(&request).await, Value::Null);
            rig.server.forget_requests();
        }
    }
}
