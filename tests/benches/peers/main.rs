//! Measures the daemon beside `codex app-server` and `opencode serve`, against the same scripted model. Linux only.
//!
//! `$JUCODE` names the binary; without it, the one of this profile is built. Arguments choose among the hosts.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

mod hosts;

use std::time::{Duration, Instant};

use jucode_testkit::measure::{self, cpu_seconds, median};
use jucode_testkit::{count, counted, script};

use self::hosts::Host;

const HOSTS: [&str; 3] = ["jucode", "codex", "opencode"];
const FIGURES: [&str; 6] =
    ["start-up, ms", "idle memory, MB", "memory a session, MB", "first delta, ms", "CPU a turn, ms", "CPU a delta, µs"];
const RUNS: usize = 3;
const SESSIONS: usize = 50;
/// CPU time comes in ticks of 10 ms, so it is summed over many turns and deltas.
const ROUNDS: usize = 4;
const DELTAS: usize = 20_000;
const SETTLE: Duration = Duration::from_secs(3);

#[tokio::main]
async fn main() {
    let chosen =
        |host: &&str| !std::env::args().any(|arg| HOSTS.contains(&&*arg)) || std::env::args().any(|arg| arg == *host);
    let mut columns = Vec::new();
    for name in HOSTS.into_iter().filter(chosen) {
        let mut runs = Vec::new();
        for _ in 0..RUNS {
            runs.push(measure(name).await);
        }
        columns.push((name, std::array::from_fn::<_, 6, _>(|at| median(runs.iter().map(|run| run[at]).collect()))));
    }
    println!(
        "{:<22}{}{:>10}",
        "median of 3 runs",
        columns.iter().map(|(name, _)| format!("{name:>10}")).collect::<String>(),
        "ratio"
    );
    for (at, figure) in FIGURES.iter().enumerate() {
        let cells: String = columns.iter().map(|(_, values)| format!("{:>10.3}", values[at])).collect();
        let better_peer = columns[1..].iter().map(|(_, values)| values[at]).reduce(f64::min);
        println!("{figure:<22}{cells}{:>10.3}", better_peer.map_or(f64::NAN, |peer| columns[0].1[at] / peer));
    }
}

async fn measure(name: &str) -> [f64; 6] {
    let (mut host, start_up) = Host::start(name).await;
    let idle = settled_megabytes(&host).await;
    // One turn pays for what is loaded lazily, which is no cost of a session.
    let first = host.new_session().await;
    turn(&mut host, &first, 1).await;
    let warm = settled_megabytes(&host).await;

    let mut sessions = Vec::new();
    for _ in 0..SESSIONS {
        let session = host.new_session().await;
        turn(&mut host, &session, 1).await;
        sessions.push(session);
    }
    let per_session = (settled_megabytes(&host).await - warm) / SESSIONS as f64;

    let (before, mut waits) = (cpu_seconds(host.pid()), Vec::new());
    for session in sessions.iter().cycle().take(ROUNDS * SESSIONS) {
        waits.push(turn(&mut host, session, 1).await);
    }
    let per_turn = (cpu_seconds(host.pid()) - before) * 1e3 / waits.len() as f64;

    let before = cpu_seconds(host.pid());
    for session in &sessions[..ROUNDS] {
        turn(&mut host, session, DELTAS).await;
    }
    let per_delta = (cpu_seconds(host.pid()) - before) * 1e6 / (ROUNDS * DELTAS) as f64;
    [start_up.as_secs_f64() * 1e3, idle, per_session, median(waits), per_turn, per_delta]
}

/// Has the model count, checks the text, and returns the milliseconds to the first delta.
async fn turn(host: &mut Host, session: &str, deltas: usize) -> f64 {
    let (began, mut first, mut text) = (Instant::now(), None, String::new());
    host.send(session, &script("please", &[count(deltas)])).await;
    while let Some(delta) = host.next_delta(session).await {
        first.get_or_insert_with(|| began.elapsed());
        text += &delta;
    }
    assert!(text == counted(deltas), "a damaged reply of {} bytes", text.len());
    first.unwrap().as_secs_f64() * 1e3
}

async fn settled_megabytes(host: &Host) -> f64 {
    tokio::time::sleep(SETTLE).await;
    measure::megabytes(host.pid())
}
