//! Measures what the daemon adds to an engine: the time to pass on a delta, and memory for each live session.
//!
//! A puppet plays each engine, and is read once directly and once through the daemon. Fails if a target is missed.
//! `$JUCODE` names the binary; without it, the one of this profile is built.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::{
    fs,
    process::{Command, ExitCode, Stdio},
    time::{Duration, Instant},
};

use jucode_testkit::measure::median;
use jucode_testkit::{Client, Daemon, Puppet, PuppetProcess};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

const DELTAS: usize = 2000;
/// Sessions that pay for what all of them share, before memory is measured.
const FIRST_SESSIONS: usize = 5;
const SESSIONS: usize = 40;
const DELTAS_A_SESSION: usize = 100;
const TARGET_MS: f64 = 2.0;
const TARGET_KB: usize = 1000;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    println!(
        "the median of {DELTAS} deltas, in ms; resident memory for each of {SESSIONS} sessions in mid-turn, in kB"
    );
    println!("{:<8}{:>8}{:>9}{:>8}{:>8}", "engine", "direct", "through", "added", "memory");
    let mut met = true;
    for engine in ["claude", "codex", "acp"] {
        let mut bench = Bench::new(engine).await;
        let (direct, through) = bench.delta_times().await;
        let (added, memory) = (through - direct, bench.memory_a_session().await);
        println!("{engine:<8}{direct:>8.3}{through:>9.3}{added:>8.3}{memory:>8}");
        met &= added <= TARGET_MS && memory <= TARGET_KB;
    }
    println!("targets: {TARGET_MS} ms added, {TARGET_KB} kB");
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

struct Bench {
    engine: &'static str,
    daemon: Daemon,
    puppet: Puppet,
    sessions: usize,
}

/// A session in mid-turn, with its engine.
struct Turn {
    client: Client,
    process: PuppetProcess,
    delta: Value,
}

impl Bench {
    async fn new(engine: &'static str) -> Self {
        let mut daemon = Daemon::new().await;
        fs::create_dir(daemon.state()).unwrap();
        fs::write(daemon.state().join("settings.json"), r#"{"max_live_engines": 100}"#).unwrap();
        daemon.start().await;
        Self { engine, puppet: Puppet::new(&daemon), daemon, sessions: 0 }
    }

    /// The two are taken in turns, so that other load on the machine falls on both alike.
    async fn delta_times(&mut self) -> (f64, f64) {
        let mut turn = self.turn().await;
        let mut command = tokio::process::Command::new(&self.puppet.path);
        command.env_clear().current_dir(&self.daemon.project).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut lines = BufReader::new(command.spawn().unwrap().stdout.unwrap()).lines();
        let mut plain = self.puppet.started().await;
        let (mut direct, mut through) = (Vec::new(), Vec::new());
        for _ in 0..DELTAS {
            let start = Instant::now();
            plain.write(turn.delta.clone()).await;
            serde_json::from_str::<Value>(&lines.next_line().await.unwrap().unwrap()).unwrap();
            direct.push(start.elapsed());
            through.push(turn.pass_delta().await);
        }
        (median_ms(direct), median_ms(through))
    }

    async fn memory_a_session(&mut self) -> usize {
        let (mut turns, mut before) = (Vec::new(), 0);
        for number in 0..FIRST_SESSIONS + SESSIONS {
            if number == FIRST_SESSIONS {
                before = self.resident_kb();
            }
            let mut turn = self.turn().await;
            for _ in 0..DELTAS_A_SESSION {
                turn.pass_delta().await;
            }
            turns.push(turn);
        }
        self.resident_kb().saturating_sub(before) / SESSIONS
    }

    fn resident_kb(&self) -> usize {
        let output = Command::new("ps").args(["-o", "rss=", "-p", &self.daemon.pid().to_string()]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().parse::<usize>().unwrap() * 1024 / 1000
    }

    async fn turn(&mut self) -> Turn {
        self.sessions += 1;
        let (id, option) = (format!("s{}", self.sessions), if self.engine == "acp" { "command" } else { "bin" });
        let fields = json!({"engine": self.engine, "cwd": self.daemon.project, "options": {option: self.puppet.path}});
        let mut client = self.daemon.connect_with("events=watched").await;
        let begin = async {
            let session = client.call("session_create", fields).await["session"].clone();
            client.transcript(session.as_str().unwrap()).await;
            client.call("user_message", json!({"session": session, "content": "go"})).await;
        };
        let play = async {
            let mut process = self.puppet.started().await;
            let delta = match self.engine {
                "claude" => play_claude(&mut process).await,
                "codex" => play_codex(&mut process, &id).await,
                _ => play_acp(&mut process, &id).await,
            };
            (process, delta)
        };
        let ((), (process, delta)) = tokio::join!(begin, play);
        Turn { client, process, delta }
    }
}

impl Turn {
    async fn pass_delta(&mut self) -> Duration {
        let start = Instant::now();
        self.process.write(self.delta.clone()).await;
        self.client.take(json!({"type": "assistant_delta"})).await;
        start.elapsed()
    }
}

fn median_ms(times: Vec<Duration>) -> f64 {
    median(times.iter().map(Duration::as_secs_f64).collect()) * 1000.0
}

/// Each of these plays its engine until a reply has begun, and returns the line of a delta.
async fn play_claude(process: &mut PuppetProcess) -> Value {
    let message = loop {
        let line = process.take(json!({})).await;
        if line["type"] == "user" {
            break line;
        }
        let response = json!({"subtype": "success", "request_id": line["request_id"], "response": {}});
        process.write(json!({"type": "control_response", "response": response})).await;
    };
    let event = |event| json!({"type": "stream_event", "event": event, "parent_tool_use_id": null});
    let start = [
        json!({"type": "command_lifecycle", "command_uuid": message["uuid"], "state": "started"}),
        event(json!({"type": "message_start", "message": {"id": "m", "model": "puppet", "usage": {}}})),
        event(json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}})),
    ];
    process.write_all(&start).await;
    event(json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "word "}}))
}

async fn play_codex(process: &mut PuppetProcess, thread: &str) -> Value {
    let result = json!({"thread": {"id": thread}, "model": "puppet", "data": [], "turn": {"id": "t"}});
    let request = answer_until(process, "turn/start", &result).await;
    let start = [
        json!({"id": request["id"], "result": result}),
        json!({"method": "turn/started", "params": {"threadId": thread, "turn": {"id": "t"}}}),
    ];
    process.write_all(&start).await;
    let params = json!({"threadId": thread, "turnId": "t", "itemId": "i", "delta": "word "});
    json!({"method": "item/agentMessage/delta", "params": params})
}

async fn play_acp(process: &mut PuppetProcess, session: &str) -> Value {
    answer_until(process, "session/prompt", &json!({"protocolVersion": 1, "sessionId": session})).await;
    let update = json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "word "}});
    json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": session, "update": update}})
}

/// Gives every request the same result until one has this method, and returns that one.
async fn answer_until(process: &mut PuppetProcess, method: &str, result: &Value) -> Value {
    loop {
        let line = process.take(json!({})).await;
        if line["method"] == method {
            return line;
        }
        if !line["id"].is_null() {
            process.write(json!({"id": line["id"], "result": result})).await;
        }
    }
}
