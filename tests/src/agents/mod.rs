//! Long-lived agents on the built-in engine.

mod brakes;
mod cli;
mod crashes;
mod files;
mod inbox;
mod routing;
mod schedules;
mod settings;
mod timers;

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::Timestamp;
use jucode_testkit::*;
use serde_json::{Value, json};

use crate::support::{assert_error, cards, text};

/// A Monday, far from midnight and from any task's time.
const START: &str = "2027-01-04T10:00Z";

/// A daemon whose wall clock the test sets, a client, and the agent `ops`.
struct Office {
    daemon: Daemon,
    client: Client,
}

impl Office {
    async fn open() -> Self {
        Self::open_in("UTC", START).await
    }

    async fn open_in(zone: &str, time: &str) -> Self {
        let mut daemon = Daemon::new().await;
        set_clock(&daemon, time);
        let clock = clock_file(&daemon.home);
        daemon.env("TZ", zone).env("JUCODE_CLOCK_FILE", clock);
        Self::of(daemon).await
    }

    async fn of(mut daemon: Daemon) -> Self {
        daemon.start().await;
        let mut office = Self { client: daemon.connect().await, daemon };
        office.hire("ops", json!({})).await;
        office
    }

    async fn hire(&mut self, agent: &str, settings: Value) -> Value {
        let fields =
            json!({"agent": agent, "cwd": self.daemon.project, "role": format!("# The role of {agent}\nMore.")});
        self.client.call("agent_create", with(fields, settings)).await["agent"].take()
    }

    async fn update(&mut self, change: Value) -> Value {
        self.client.call("agent_update", with(json!({"agent": "ops"}), change)).await["agent"].take()
    }

    /// The monotonic clock stays as it is. Any op spares the wait for the daemon's next look at the time.
    async fn jump_to(&mut self, time: &str) {
        set_clock(&self.daemon, time);
        self.client.call("schedule_list", json!({})).await;
    }

    async fn restart(&mut self) {
        self.daemon.crash().await;
        self.resume().await;
    }

    async fn resume(&mut self) {
        self.daemon.start().await;
        self.client = self.daemon.connect().await;
    }

    /// Sends `ops` a message, and returns its id.
    async fn send(&mut self, steps: &[Step], more: Value) -> String {
        let fields = with(json!({"agent": "ops", "body": script("please", steps)}), more);
        text(&self.client.call("message_send", fields).await["message"])
    }

    /// The session that receives a message.
    async fn delivered(&mut self, message: &str) -> String {
        text(&self.client.take(json!({"type": "message_delivered", "id": message})).await["session"])
    }

    /// Waits for a message's turn to end in this outcome, and returns its frames.
    async fn finish(&mut self, message: &str, outcome: &str) -> Vec<Value> {
        let read = self.client.take(json!({"type": "user_message", "dedupe_key": message})).await;
        self.client.finish(&text(&read["execution_id"]), outcome).await
    }

    /// Runs a message to its end, and returns its session and its tools' outputs.
    async fn run_with(&mut self, steps: &[Step], more: Value) -> (String, Vec<Value>) {
        let message = self.send(steps, more).await;
        let session = self.delivered(&message).await;
        (session, cards(&self.finish(&message, "completed").await))
    }

    async fn run(&mut self, steps: &[Step]) -> (String, Vec<Value>) {
        self.run_with(steps, json!({})).await
    }

    /// Waits for the next message from a sender to run, and returns its session and what the model read.
    async fn woken_by(&mut self, from: &str, outcome: &str) -> (String, String) {
        let delivered = self.client.take(json!({"type": "message_delivered", "from": from})).await;
        let frames = self.finish(&text(&delivered["id"]), outcome).await;
        let read = frames.iter().find(|frame| frame["type"] == "user_message").unwrap();
        (text(&delivered["session"]), text(&read["content"]).replace(&text(&delivered["id"]), "M"))
    }

    /// The list that an op's reply holds under the name of its type.
    async fn list(&mut self, op: &str) -> Vec<Value> {
        let reply = self.client.call(op, json!({})).await;
        reply[text(&reply["type"])].as_array().unwrap().clone()
    }

    /// The first row of a list that matches, once there is one.
    async fn until(&mut self, op: &str, pattern: Value) -> Value {
        let poll = async {
            loop {
                match self.list(op).await.into_iter().find(|row| contains(row, &pattern)) {
                    Some(row) => return row,
                    None => tokio::time::sleep(Duration::from_millis(5)).await,
                }
            }
        };
        within(&format!("{op} has {pattern}"), poll).await
    }

    async fn messages_from(&mut self, from: &str) -> Vec<Value> {
        self.list("message_list").await.into_iter().filter(|row| row["from"] == from).collect()
    }

    /// Saves a task of `ops`, and returns it with what its messages have as `from`.
    async fn schedule(&mut self, fields: Value) -> (Value, String) {
        let task = with(
            json!({"agent": "ops", "name": "Check", "prompt": "look", "repeat": "daily", "time": "04:00"}),
            fields,
        );
        let saved = self.client.call("schedule_save", json!({"schedule": task})).await["schedule"].take();
        let from = format!("schedule:{}", text(&saved["id"]));
        (saved, from)
    }

    async fn refused(&mut self, op: &str, fields: Value, code: &str, words: &str) {
        assert_error(&self.client.refusal(op, fields).await, code, words);
    }

    fn file(&self, name: &str) -> PathBuf {
        self.daemon.home.join(".jucode/agents/ops").join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    /// In one step, as an editor does it.
    fn write(&self, name: &str, content: &str) {
        replace(&self.file(name), content);
    }

    fn log(&self, name: &str) -> Vec<Value> {
        lines(&self.daemon.state().join(name))
    }

    /// Takes a log back to before the last line of a kind, as if a crash had come just then.
    fn cut_log_before(&self, name: &str, kind: &str) {
        let lines = self.log(name);
        let kept = &lines[..lines.iter().rposition(|line| line["kind"] == kind).unwrap()];
        replace(&self.daemon.state().join(name), &kept.iter().map(|line| format!("{line}\n")).collect::<String>());
    }

    /// The system prompt of the latest request.
    fn prompt(&self) -> String {
        text(&self.daemon.model.turn_requests().pop().unwrap().body["messages"][0]["content"])
    }
}

fn clock_file(home: &Path) -> PathBuf {
    home.join("clock")
}

fn set_clock(daemon: &Daemon, time: &str) {
    let shift = seconds(time) * 1000 - Timestamp::now().as_millisecond();
    replace(&clock_file(&daemon.home), &shift.to_string());
}

fn replace(path: &Path, content: &str) {
    let beside = path.with_extension("new");
    fs::write(&beside, content).unwrap();
    fs::rename(beside, path).unwrap();
}

fn seconds(time: &str) -> i64 {
    time.parse::<Timestamp>().unwrap().as_second()
}

fn with(mut fields: Value, more: Value) -> Value {
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}

fn lines(path: &Path) -> Vec<Value> {
    fs::read_to_string(path).unwrap_or_default().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn set_timer(in_seconds: u64, body: &str) -> Step {
    tool("timer", json!({"action": "set", "in_seconds": in_seconds, "body": body}))
}

fn message_agent(agent: &str, steps: &[Step]) -> Step {
    tool("message_agent", json!({"agent": agent, "body": script("hello", steps)}))
}
