//! Snapshots, resuming by cursor, and clients that don't keep up.

use jucode_testkit::*;
use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};

use super::{in_mode, snapshot, types};

/// What a client shows of the replies, and its cursor.
#[derive(Default)]
struct Screen {
    text: String,
    seq: u64,
}

impl Screen {
    fn read(&mut self, frames: &[Value]) {
        let mut covered = 0;
        for frame in frames {
            match (frame["type"].as_str().unwrap(), frame["seq"].as_u64()) {
                ("watching", Some(seq)) => covered = seq,
                ("transcript", None) => {
                    let replies = frame["items"].as_array().unwrap().iter().filter(|item| item["role"] == "assistant");
                    *self =
                        Self { text: replies.map(|item| item["content"].as_str().unwrap()).collect(), seq: covered };
                }
                (kind, Some(seq)) => {
                    assert_eq!(seq, self.seq + 1, "no hole and no repeat: {frame}");
                    self.seq = seq;
                    self.text += frame["delta"].as_str().filter(|_| kind == "assistant_delta").unwrap_or_default();
                }
                _ => {}
            }
        }
    }
}

#[tokio::test]
async fn a_client_cut_off_at_any_event_ends_with_the_same_text() {
    const PARTS: usize = 25;
    let (daemon, mut staying, session) = in_mode("full-access").await;
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let part = |at: usize| gate(&at.to_string()).then(count_range(at * 20..(at + 1) * 20));
    let reply = |parts: std::ops::Range<usize>| parts.map(part).reduce(Step::then).unwrap();
    let turn = staying.start(&session, &[reply(0..10).then(tool("ls", json!({}))), reply(10..PARTS)]).await;

    let mut screens: Vec<_> = (0..8).map(|_| Screen::default()).collect();
    for at in 0..PARTS + 2 {
        daemon.model.open(&at.to_string());
        if at == PARTS {
            assert_eq!(text_of(&staying.finish(&turn, "completed").await), counted(500));
        }
        for screen in &mut screens {
            // Some have lost their cursor, and some reconnect to what they take for another daemon.
            let (after, epoch) = match random.random_range(0..8) {
                0 => (None, &staying.hello["epoch"]),
                1 => (Some(screen.seq), &json!("other")),
                _ => (Some(screen.seq).filter(|&seq| seq > 0), &staying.hello["epoch"]),
            };
            let mut client = daemon.connect_with("events=watched").await;
            let frames = snapshot(&mut client, json!({"session": session, "after": after, "epoch": epoch})).await;
            let cut = if at > PARTS { frames.len() } else { random.random_range(0..=frames.len()) };
            screen.read(&frames[..cut]);
            assert!(counted(500).starts_with(&screen.text), "{}", screen.text);
        }
    }
    screens.iter().for_each(|screen| assert_eq!(screen.text, counted(500)));
}

#[tokio::test]
async fn a_cursor_is_replayed_or_called_a_gap() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    let ended = client.turn(&session, &[say("one")]).await.last().unwrap()["seq"].as_u64().unwrap();
    client.start(&session, &[say("two").then(gate("never"))]).await;
    client.take(json!({"delta": "two"})).await;
    let mut other = daemon.connect_with("events=watched").await;
    let mut resume = async |after| {
        types(&snapshot(&mut other, json!({"session": session, "after": after, "epoch": client.hello["epoch"]})).await)
    };
    assert_eq!(
        resume(ended).await,
        "watching replay_begin turn_started user_message connecting assistant_start assistant_delta replay_end"
    );
    for unplaceable in [ended - 1, ended + 100] {
        assert!(resume(unplaceable).await.starts_with("watching gap startup"));
    }
}

#[tokio::test]
async fn a_snapshot_in_mid_turn_holds_the_running_tool_and_the_queue() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    let turn = client.start(&session, &[say("running it").then(bash("echo begun; sleep 86.5"))]).await;
    client.take(json!({"type": "tool_update"})).await;
    client.start(&session, &[say("next")]).await;
    let frames = snapshot(&mut daemon.connect().await, json!({"session": session})).await;
    assert_eq!(
        types(&frames),
        "watching startup model_status command_list approval_mode mcp_servers context_usage transcript status tool_start \
         tool_update pending_messages attended"
    );
    assert!(contains(&frames[0], &json!({"state": "running", "execution_id": turn})));
    assert!(frames[1..].iter().all(|frame| frame["seq"].is_null()));
}

#[tokio::test]
async fn a_client_can_limit_events_to_what_it_watches() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    let (mut by_url, mut by_op) = (daemon.connect_with("events=watched").await, daemon.connect().await);
    by_op.call("subscribe", json!({"events": "watched"})).await;
    client.turn(&session, &[say("unseen")]).await;
    for other in [&mut by_url, &mut by_op] {
        other.call("ping", json!({})).await;
        assert!(other.frames.iter().all(|frame| frame["seq"].is_null()));
    }
}

#[tokio::test]
async fn a_client_that_stops_reading_is_dropped_and_slows_nobody() {
    let (daemon, mut client, session) = super::with_large_window().await;
    let mut stalled = daemon.connect().await;
    stalled.transcript(&session).await;
    client.call("subscribe", json!({"events": "watched"})).await;
    client.start(&session, &[gate("never")]).await;
    let mut rows = daemon.connect_with("events=watched&sessions=changes").await;
    rows.take(json!({"type": "sessions", "sessions": [{"watchers": 2}]})).await;
    // Each comes back whole in `unqueued`.
    for _ in 0..30 {
        client.call("user_message", json!({"session": session, "content": "x".repeat(1 << 20)})).await;
        client.call("unqueue", json!({"session": session})).await;
    }
    rows.take(json!({"type": "session_updated", "row": {"watchers": 1}})).await;
    assert_eq!(stalled.closed().await, 1013);
}
