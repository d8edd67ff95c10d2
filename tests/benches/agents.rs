//! Starts a daemon with 100 agents, 1,000 scheduled tasks and 100,000 logged messages, and lets it idle.
//!
//! Fails if the start takes over 300 ms, or idling over 0.5% of a core. `$JUCODE` names the binary; without it, the one
//! of this profile is built. `$AGENTS` scales it all down, for a quick look.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::{
    fmt::Write,
    fs,
    process::ExitCode,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use jucode_testkit::measure::{cpu_seconds, megabytes, size};
use jucode_testkit::{Daemon, Signal};
use serde_json::{Value, json};

const TASKS_AN_AGENT: usize = 10;
const MESSAGES_AN_AGENT: usize = 1000;
const STARTS: usize = 7;
const START_TARGET: Duration = Duration::from_millis(300);
const IDLE_TARGET_PERCENT: f64 = 0.5;

#[tokio::main]
async fn main() -> ExitCode {
    let agents = size("AGENTS", 100);
    let mut daemon = Daemon::new().await;
    fill(&daemon, agents);
    // The first start works out each task's next run, and writes that down.
    daemon.start().await;
    let tasks = daemon.connect().await.call("schedule_list", json!({})).await["schedules"].take();
    assert_eq!(
        tasks.as_array().unwrap().iter().filter(|task| task["next_run_at"].is_u64()).count(),
        agents * TASKS_AN_AGENT
    );

    let mut starts = Vec::new();
    for _ in 0..STARTS {
        daemon.signal(Signal::TERM).await;
        let began = Instant::now();
        daemon.start().await;
        let greeting = daemon.connect().await.take(json!({"type": "agents"})).await;
        starts.push(began.elapsed());
        assert_eq!(greeting["agents"].as_array().unwrap().len(), agents);
    }
    starts.sort();
    let start = starts[STARTS / 2];

    let mut client = daemon.connect().await;
    let resent = client.call("message_send", json!({"agent": "agent-0", "body": "again", "dedupe_key": "key-0"})).await;
    assert_eq!(resent["duplicate"], true);
    let (before, idled) = (cpu_seconds(daemon.pid()), Duration::from_secs(if agents < 100 { 10 } else { 60 }));
    tokio::time::sleep(idled).await;
    let idle = (cpu_seconds(daemon.pid()) - before) / idled.as_secs_f64() * 100.0;

    println!("{agents} agents, {} tasks, {} messages", agents * TASKS_AN_AGENT, agents * MESSAGES_AN_AGENT);
    println!(
        "start to greeting, median of {STARTS}: {} ms; target: {} ms",
        start.as_millis(),
        START_TARGET.as_millis()
    );
    println!("idle for {} s: {idle:.2}% of a core; target: {IDLE_TARGET_PERCENT}%", idled.as_secs());
    println!("memory: {:.1} MB", megabytes(daemon.pid()));
    if start <= START_TARGET && idle < IDLE_TARGET_PERCENT { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn fill(daemon: &Daemon, agents: usize) {
    let now = Timestamp::now().as_millisecond();
    // Half a day away, so that none runs.
    let hour = (now / 3_600_000 + 12) % 24;
    for agent in 0..agents {
        let folder = daemon.home.join(format!(".jucode/agents/agent-{agent}"));
        let task = |task| {
            json!({
                "id": format!("sch-{agent:08x}{task:08x}"), "agent": format!("agent-{agent}"), "name": format!("Task {task}"),
                "prompt": "Look at the night's builds, and report those that failed.", "repeat": "daily", "time": format!("{hour:02}:{task:02}"),
            })
        };
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("agent.json"), json!({"cwd": daemon.project}).to_string()).unwrap();
        fs::write(folder.join("schedules.json"), format!("{:#}", (0..TASKS_AN_AGENT).map(task).collect::<Value>()))
            .unwrap();
        for file in ["role.md", "capabilities.md", "policy.md", "state.md"] {
            fs::write(folder.join(file), "Keep the builds green.\n".repeat(20)).unwrap();
        }
    }
    let mut log = String::new();
    for number in 0..agents * MESSAGES_AN_AGENT {
        let (at, session) = (now - 86_400_000 + number as i64, format!("{number:032x}"));
        let (id, to) = (format!("m-{at}-{number}"), format!("agent-{}", number % agents));
        let body = "Please look at last night's build, and tell me what broke. ".repeat(3);
        let message = json!({
            "kind": "message", "id": id, "to": to, "from": "user", "body": body, "session": null, "reply_to": null,
            "dedupe_key": format!("key-{number}"), "at": at,
        });
        let [routed, delivered] =
            ["routed", "delivered"].map(|kind| json!({"kind": kind, "id": id, "session": session, "at": at}));
        writeln!(log, "{message}\n{routed}\n{delivered}").unwrap();
    }
    fs::create_dir_all(daemon.state()).unwrap();
    fs::write(daemon.state().join("messages.jsonl"), log).unwrap();
}
