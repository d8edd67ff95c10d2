//! The upload of usage.

use std::fs;

use jucode_testkit::{Daemon, Gateway, Signal, eventually, say};
use serde_json::{Value, json};

const UPLOAD: &str = "/v1/oauth/agent-usage";

fn row(number: usize, kind: &str) -> String {
    let row = json!({
        "turn_id": format!("t-{number}"), "session": "s", "engine": "codex", "cwd": "/private", "started_at": 1,
        "ended_at": 2, "requests": 1, "model": "m", "channel_kind": kind, "channel": kind, "upload": true,
        "input_tokens": 5, "cached_input_tokens": 4, "cache_write_tokens": 3, "output_tokens": 2, "reasoning_tokens": 1,
    });
    format!("{row}\n")
}

async fn with_ledger(rows: impl Iterator<Item = String>) -> (Daemon, Gateway) {
    let mut daemon = Daemon::new().await;
    let gateway = Gateway::signed_in(&mut daemon).await;
    fs::create_dir(daemon.state()).unwrap();
    fs::write(daemon.state().join("usage.jsonl"), rows.collect::<String>()).unwrap();
    (daemon, gateway)
}

async fn all_is_marked(daemon: &Daemon) {
    let length = fs::metadata(daemon.state().join("usage.jsonl")).unwrap().len().to_string();
    let mark = daemon.state().join("usage.sent");
    eventually("the mark is at the end", || fs::read_to_string(&mark).is_ok_and(|at| at == length)).await;
}

fn batches(gateway: &Gateway) -> Vec<Vec<Value>> {
    gateway.requests(UPLOAD).iter().map(|request| request.body["turns"].as_array().unwrap().clone()).collect()
}

#[tokio::test]
async fn only_the_gateways_turns_are_sent_in_pages_and_once() {
    let (mut daemon, gateway) = with_ledger((0..500).map(|n| row(n, ["jucode", "third_party"][n % 2]))).await;
    daemon.start().await;
    all_is_marked(&daemon).await;
    let sent = batches(&gateway);
    assert_eq!(sent.iter().map(Vec::len).collect::<Vec<_>>(), [200, 50]);
    let last = json!({
        "turn_id": "t-498", "session_id": "s", "engine": "codex", "started_at": 1, "ended_at": 2, "requests": 1,
        "model": "m", "channel_kind": "jucode", "channel": "jucode",
        "input_tokens": 5, "cached_input_tokens": 4, "cache_write_tokens": 3, "output_tokens": 2, "reasoning_tokens": 1,
    });
    assert_eq!(sent[1][49], last);

    daemon.signal(Signal::TERM).await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    client.turn(&session, &[say("on another provider")]).await;
    all_is_marked(&daemon).await;
    assert_eq!(gateway.requests("/").len(), 2);
}

#[tokio::test]
async fn a_failure_is_tried_again_and_a_400_is_not() {
    let (mut daemon, gateway) = with_ledger([row(1, "jucode")].into_iter()).await;
    let statuses = std::sync::Mutex::new(vec![400, 500]);
    gateway.answer_json(UPLOAD, move |_| (statuses.lock().unwrap().pop().unwrap_or(200), json!({})));
    gateway.hold(UPLOAD);
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    client.turn(&session, &[say("not held up")]).await;
    gateway.release(UPLOAD);
    all_is_marked(&daemon).await;
    assert_eq!(batches(&gateway).concat().iter().map(|turn| &turn["turn_id"]).collect::<Vec<_>>(), ["t-1", "t-1"]);
}

#[tokio::test]
async fn a_turn_whose_model_is_not_known_is_sent_too() {
    let unknown = row(1, "jucode").replace(r#""model":"m""#, r#""model":null"#);
    let (mut daemon, gateway) = with_ledger([unknown].into_iter()).await;
    daemon.start().await;
    all_is_marked(&daemon).await;
    assert_eq!(batches(&gateway).concat().iter().map(|turn| &turn["model"]).collect::<Vec<_>>(), [""]);
}
