//! Measures what grows with use: the CPU of a late turn against an early one, and a search over many messages.
//!
//! Fails if a target is missed. `$TURNS` and `$MESSAGES` make it smaller. `$JUCODE` names the binary; without it, the
//! one of this profile is built. It reads `/proc`, so it needs Linux.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::{fs, process::ExitCode, time::Instant};

use jucode_testkit::measure::{cpu_ms_during, median, size};
use jucode_testkit::{Client, Daemon, Step, script, tool};
use serde_json::{Value, json};

const CONTEXT_WINDOW: u64 = 128_000;
/// The mean of these stands for turn 20.
const EARLY_TURNS: std::ops::Range<usize> = 10..30;
/// The mean of so many stands for the last turn. They take in whole cycles of compaction.
const LATE_TURNS: usize = 200;
const TARGET_RATIO: f64 = 2.0;
const MESSAGES_A_SESSION: usize = 100;
const SEARCHES: usize = 21;
const TARGET_MS: f64 = 50.0;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let turns = size("TURNS", 2000);
    println!("the daemon's CPU for a turn in ms, with a context window of {CONTEXT_WINDOW} tokens");
    println!("{:<12}{:>9}{:>11}{:>7}", "turn", "turn 20", format!("turn {turns}"), "ratio");
    let mut met = true;
    for (name, steps) in [("a reply", Vec::new()), ("a 2 KB read", vec![tool("read", json!({"path": "notes"}))])] {
        let (early, late) = turn_costs(turns, &steps).await;
        println!("{name:<12}{early:>9.2}{late:>11.2}{:>7.2}", late / early);
        met &= late / early <= TARGET_RATIO;
    }
    met &= search_times(size("MESSAGES", 100_000)).await <= TARGET_MS;
    println!("targets: a ratio of {TARGET_RATIO}, {TARGET_MS} ms a search");
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn turn_costs(turns: usize, steps: &[Step]) -> (f64, f64) {
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"models": [{"name": "scripted", "context_window": CONTEXT_WINDOW}]})).start().await;
    fs::write(daemon.project.join("notes"), "a line of forty bytes, with its line end\n".repeat(50)).unwrap();
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    // Then no turn asks for one.
    client.call("session_meta", json!({"session": session, "title": "Long"})).await;
    let mut costs = Vec::new();
    for number in 0..turns {
        let content = if steps.is_empty() { format!("go on with step {number}") } else { script("go on", steps) };
        let turn = async {
            let admitted = client.call("user_message", json!({"session": session, "content": content})).await;
            client.finish(admitted["execution_id"].as_str().unwrap(), "completed").await;
        };
        costs.push(cpu_ms_during(daemon.pid(), turn).await);
        daemon.model.forget_requests();
    }
    let mean = |costs: &[f64]| costs.iter().sum::<f64>() / costs.len() as f64;
    (mean(&costs[EARLY_TURNS]), mean(&costs[turns.saturating_sub(LATE_TURNS).max(EARLY_TURNS.end)..]))
}

/// Prints the median time of each query, and returns the worst.
async fn search_times(messages: usize) -> f64 {
    let daemon = Daemon::started().await;
    let sessions = messages / MESSAGES_A_SESSION;
    (0..sessions).for_each(|number| write_session(&daemon, number));
    let mut client = daemon.connect().await;
    let first = search_ms(&mut client, "", 0).await;
    let megabytes = fs::metadata(daemon.state().join("search.sqlite3")).unwrap().len() as f64 / 1e6;
    println!(
        "{messages} messages in {sessions} sessions: indexed by the first search in {first:.0} ms, {megabytes:.1} MB"
    );
    let mut worst: f64 = 0.0;
    for (query, hits) in [
        ("the", 20),
        ("word1", 20),
        ("the word7 word12", 20),
        ("迁移", 20),
        ("库", 20),
        ("only3", 20),
        ("onl", 20),
        ("absent", 0),
    ] {
        let mut times = Vec::new();
        for _ in 0..SEARCHES {
            times.push(search_ms(&mut client, query, hits).await);
        }
        let time = median(times);
        println!("{time:>8.1} ms  {query}");
        worst = worst.max(time);
    }
    worst
}

async fn search_ms(client: &mut Client, query: &str, hits: usize) -> f64 {
    let start = Instant::now();
    let found = client.call("session_search", json!({"query": query})).await;
    assert_eq!(found["hits"].as_array().unwrap().len(), hits, "{query}");
    start.elapsed().as_secs_f64() * 1e3
}

/// Messages of 40 words from 20,000, the first few of them far more often, as in any language.
fn write_session(daemon: &Daemon, number: usize) {
    let (session, mut random) = (format!("s{number}"), number as u64 + 1);
    let mut word = || {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        format!(" word{}", 20_000_f64.powf((random >> 40) as f64 / f64::from(1 << 24)) as u32)
    };
    let line = |seq: usize, kind: &str, data: Value| {
        let time = (1_700_000_000 + number * MESSAGES_A_SESSION + seq) as f64;
        json!({"version": 1, "session_id": session, "seq": seq, "time": time, "kind": kind, "data": data}).to_string()
            + "\n"
    };
    let mut journal =
        line(1, "session", json!({"session_id": session, "workspace": daemon.project, "engine": "jucode"}));
    for seq in 2..MESSAGES_A_SESSION + 2 {
        let text = format!("the only{number} 数据库迁移已经完成{}", (0..40).map(|_| word()).collect::<String>());
        journal += &match seq % 2 {
            0 => line(seq, "user", json!({"execution_id": "e", "text": text, "origin": {"type": "person"}})),
            _ => line(seq, "reply", json!({"text": text})),
        };
    }
    let path = daemon.journal(&session);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, journal).unwrap();
}
