//! Starts a daemon with and without 200,000 turns in its usage ledger, and asks for usage.
//!
//! Fails if the ledger slows the start by over 10 ms. `$JUCODE` names the binary; without it, the one of this profile
//! is built. `$TURNS` sets another size.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::{
    env, fs,
    process::ExitCode,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use jucode_testkit::{Daemon, Signal};
use serde_json::json;

const TURNS_A_SESSION: i64 = 20;
const RUNS: usize = 7;
const START_TARGET: Duration = Duration::from_millis(10);

#[tokio::main]
async fn main() -> ExitCode {
    let turns = env::var("TURNS").map_or(200_000, |count| count.parse().unwrap());
    let mut daemon = Daemon::started().await;
    let empty = start(&mut daemon).await;
    fill(&daemon, turns);
    let full = start(&mut daemon).await;
    println!("start: {empty:.1?} with no ledger, {full:.1?} with {turns} turns");

    let mut client = daemon.connect().await;
    for (op, fields, counted) in
        [("session_usage", json!({"session": "s0"}), TURNS_A_SESSION), ("usage_local", json!({"days": 3660}), turns)]
    {
        let ask = async || {
            let began = Instant::now();
            assert_eq!(client.call(op, fields.clone()).await["totals"]["turns"], counted);
            began.elapsed()
        };
        println!("{op}: {:.1?}", median(ask).await);
    }
    if full <= empty + START_TARGET { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn median(mut run: impl AsyncFnMut() -> Duration) -> Duration {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        times.push(run().await);
    }
    times.sort();
    times[RUNS / 2]
}

async fn start(daemon: &mut Daemon) -> Duration {
    median(async || {
        daemon.signal(Signal::TERM).await;
        let began = Instant::now();
        daemon.start().await;
        daemon.connect().await;
        began.elapsed()
    })
    .await
}

/// A turn a minute, until now.
fn fill(daemon: &Daemon, turns: i64) {
    let now = Timestamp::now().as_millisecond();
    let line = |turn: i64| {
        let at = now - (turns - turn) * 60_000;
        let row = json!({
            "turn_id": format!("t-{turn:024x}"), "session": format!("s{}", turn / TURNS_A_SESSION), "engine": "jucode",
            "cwd": format!("/projects/{}", turn % 30), "started_at": at, "ended_at": at, "requests": 4, "model": "m",
            "channel_kind": "third_party", "channel": "p", "upload": false, "input_tokens": 50_000,
            "cached_input_tokens": 40_000, "cache_write_tokens": 0, "output_tokens": 900, "reasoning_tokens": 300,
            "estimated_cost_usd": 0.04, "unpriced_requests": 0,
        });
        format!("{row}\n")
    };
    fs::write(daemon.state().join("usage.jsonl"), (0..turns).map(line).collect::<String>()).unwrap();
}
