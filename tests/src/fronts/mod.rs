//! The built-in engine without a daemon: `jucode run`, `serve`, `acp` and the chat.

mod acp;
mod beside;
mod chat;
mod pipe;
mod run;
mod screen;
mod serve;

use std::fs;

use jucode_testkit::{Daemon, Signal, Step, bash, eventually, script, tool};
use serde_json::{Value, json};

use self::pipe::Pipe;
use crate::support::json_lines;

/// A GIF of one pixel.
const IMAGE: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0;";

/// What `jucode run --json` printed, and how it ended.
#[derive(Debug)]
struct Ran {
    code: i32,
    events: Vec<Value>,
}

impl Ran {
    fn result(&self) -> &Value {
        let last = self.events.last().unwrap();
        assert_eq!(last["kind"], "result");
        &last["data"]
    }

    fn outcome(&self) -> (i32, &str) {
        (self.code, self.result()["status"].as_str().unwrap())
    }

    fn summary(&self) -> &str {
        self.result()["summary"].as_str().unwrap()
    }

    fn session(&self) -> &str {
        self.result()["session_id"].as_str().unwrap()
    }

    fn first(&self, kind: &str) -> &Value {
        &self.events.iter().find(|event| event["kind"] == kind).unwrap_or_else(|| panic!("no {kind}: {self:?}"))["data"]
    }
}

async fn run(daemon: &Daemon, arguments: &[&str]) -> Ran {
    let output = daemon.cli(&[&["run", "--json"], arguments].concat()).await;
    Ran { code: output.status.code().unwrap(), events: json_lines(&String::from_utf8(output.stdout).unwrap()) }
}

/// Runs a new session in which nothing asks.
async fn run_steps(daemon: &Daemon, steps: &[Step]) -> Ran {
    run(daemon, &["--approval-mode", "full-access", &script("please", steps)]).await
}

/// Starts a run, and returns it with its session once it sleeps for so many seconds in a command.
async fn run_until_asleep(daemon: &Daemon, seconds: &str) -> (Pipe, String) {
    let prompt = script("please", &[bash(&format!("echo x >> ran; sleep {seconds}; true"))]);
    let mut running = Pipe::start(daemon, &["run", "--json", "--approval-mode", "full-access", &prompt]);
    let started = running.take(json!({"kind": "tool_started"})).await;
    eventually("the command runs", || daemon.running(seconds) == 1).await;
    (running, started["session_id"].as_str().unwrap().to_owned())
}

/// Kills a run in the middle of a command, and returns its session.
async fn crash_a_run(daemon: &Daemon, seconds: &str) -> String {
    let (mut running, session) = run_until_asleep(daemon, seconds).await;
    running.signal(Signal::KILL);
    running.exited().await;
    session
}

/// Proposes a plan whose text, once rendered, is nowhere in the script.
fn propose() -> Step {
    tool("propose_plan", json!({"title": "Tidy", "plan": "- **sweep** up"}))
}

fn file(daemon: &Daemon, name: &str) -> String {
    fs::read_to_string(daemon.project.join(name)).unwrap_or_default()
}
