//! Measures what the sandbox adds to a command, from the model's call to `tool_output`. Fails if the target is missed.
//!
//! `$JUCODE` names the binary; without it, the one of this profile is built. `$COMMANDS` sets how many are run.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::fs;
use std::process::ExitCode;
use std::time::Instant;

use jucode_testkit::measure::{median, size};
use jucode_testkit::{Client, Daemon, bash, gate};
use serde_json::json;

const COMMANDS: usize = 200;
const TARGET_MS: f64 = 15.0;
/// Each has three levels of this many folders, with this many files in each of the last.
const PROJECTS: [(&str, usize); 2] = [("empty", 0), ("20,736 files", 12)];

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let commands = size("COMMANDS", COMMANDS);
    println!("the median of {commands} runs of `true`, in ms");
    println!("{:<14}{:>9}{:>8}{:>8}", "project", "outside", "inside", "added");
    let mut met = true;
    for (name, width) in PROJECTS {
        let [outside, inside] = measure(width, commands).await;
        println!("{name:<14}{outside:>9.2}{inside:>8.2}{:>8.2}", inside - outside);
        met &= inside - outside <= TARGET_MS;
    }
    println!("target: {TARGET_MS} ms added");
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The two are taken in turns, so that other load on the machine falls on both alike.
async fn measure(width: usize, commands: usize) -> [f64; 2] {
    let mut daemon = Daemon::started().await;
    for secret in [".ssh", ".gnupg", ".aws", ".npm", "project/.git"] {
        fs::create_dir(daemon.home.join(secret)).unwrap();
    }
    for file in 0..width.pow(4) {
        let [a, b, c, name] = [3, 2, 1, 0].map(|level| file / width.pow(level) % width);
        let folder = daemon.project.join(format!("{a}/{b}/{c}"));
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name.to_string()), "")).unwrap();
    }
    let mut client = daemon.connect().await;
    let outside = client.session(&daemon.project).await;
    daemon.configure(json!({"sandbox": "workspace-write"}));
    let sessions = [outside, client.session(&daemon.project).await];
    let mut times = [Vec::new(), Vec::new()];
    for run in 0..commands {
        for (session, times) in sessions.iter().zip(&mut times) {
            times.push(time(&daemon, &mut client, session, &format!("{session}-{run}")).await);
        }
    }
    assert!(!client.frames.iter().any(|frame| frame["type"] == "info"), "no sandbox can run here");
    times.map(median)
}

async fn time(daemon: &Daemon, client: &mut Client, session: &str, name: &str) -> f64 {
    let execution = client.start(session, &[gate(name).then(bash("true"))]).await;
    daemon.model.reached(name).await;
    let began = Instant::now();
    daemon.model.open(name);
    let output = client.take(json!({"type": "tool_output", "session": session})).await;
    let elapsed = began.elapsed();
    assert_eq!(output["is_error"], false, "{output}");
    client.finish(&execution, "completed").await;
    elapsed.as_secs_f64() * 1000.0
}
