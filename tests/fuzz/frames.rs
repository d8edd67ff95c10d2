//! A client's frames: read by the codec, and then by a real daemon.

use jucode_protocol::{Envelope, Role, text::mend_json};
use jucode_testkit::{Daemon, Fuzzer};
use serde_json::{Value, json};

const FRAMES: &str = include_str!("samples/frames.jsonl");

#[test]
fn fuzz_the_codec() {
    Fuzzer::new("frames", FRAMES.replace('@', "").lines(), 5000).check(|input| {
        let frame = String::from_utf8_lossy(input);
        let (local, device) = (Envelope::read(&frame, Role::Local), Envelope::read(&frame, Role::Device));
        assert!(device.request.is_err() || device == local, "a device's frame means more than a local one");
        if let Ok(fields) = serde_json::from_str::<Value>(&frame) {
            assert_eq!(mend_json(&frame), frame, "whole JSON was mended");
            assert_eq!(local.id.unwrap_or_default(), fields["id"], "the reply would not echo the id");
        }
    });
}

/// Each frame gets its answer, and none is the daemon's own fault.
#[tokio::test]
async fn fuzz_a_daemon() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    client.turn(&session, &[]).await;
    client.call("agent_create", json!({"agent": "ops", "cwd": daemon.project})).await;
    let epoch = client.hello["epoch"].as_str().unwrap().to_owned();

    for input in Fuzzer::new("frames to a daemon", FRAMES.lines(), 600) {
        let frame = String::from_utf8_lossy(&input).replace("@session", &session).replace("@epoch", &epoch);
        let (fields, id) = (serde_json::from_str::<Value>(&mend_json(&frame)).unwrap_or_default(), json!("fuzzed"));
        match (fields["op"].as_str(), fields.as_object().cloned()) {
            // Ops that have no sample could start programs, or leave the temporary home.
            (Some(op), _) if !FRAMES.contains(&format!("\"op\":\"{op}\"")) => continue,
            (Some(_), Some(mut fields)) => {
                fields.insert("id".into(), id.clone());
                client.send_raw(Value::Object(fields).to_string()).await;
                let reply = client.take(json!({"id": id})).await;
                assert!(reply["code"] != "internal", "{reply}");
            }
            _ => {
                client.send_raw(frame).await;
                assert_ne!(client.take(json!({"type": "error", "seq": null})).await["code"], "internal");
            }
        }
        client.forget_frames();
        daemon.model.forget_requests();
        assert!(!daemon.log().contains("panicked"));
    }
}
