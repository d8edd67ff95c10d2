//! The built-in engine's context, its routed loop, and search.

mod compaction;
mod recall;
mod routed;
mod search;

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

/// A daemon with these settings, a client, and one session that it watches.
struct Rig {
    daemon: Daemon,
    client: Client,
    session: String,
}

/// A model that holds so many tokens.
fn window(tokens: u64) -> Value {
    json!({"models": [{"name": "scripted", "context_window": tokens, "max_output_tokens": 1000}]})
}

impl Rig {
    async fn new(settings: Value) -> Self {
        let mut daemon = Daemon::new().await;
        daemon.configure(settings);
        Self::start(daemon).await
    }

    async fn start(mut daemon: Daemon) -> Self {
        daemon.start().await;
        let mut client = daemon.connect().await;
        let session = client.session(&daemon.project).await;
        Self { daemon, client, session }
    }

    /// Kills the daemon, does something to its files, and opens the session in a new one.
    async fn restart(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.daemon.crash().await;
        meanwhile(self);
        self.daemon.start().await;
        self.client = self.daemon.connect().await;
        self.client.call("session_open", json!({"session": self.session})).await;
        self.client.transcript(&self.session).await;
    }

    async fn turn_ending(&mut self, text: &str, steps: &[Step], outcome: &str) -> Vec<Value> {
        let message = json!({"session": self.session, "content": script(text, steps)});
        let admitted = self.client.call("user_message", message).await;
        self.client.finish(admitted["execution_id"].as_str().unwrap(), outcome).await
    }

    async fn turn(&mut self, text: &str, steps: &[Step]) -> Vec<Value> {
        self.turn_ending(text, steps, "completed").await
    }

    /// Runs a slash command, and returns the first `info` or `error` with these words.
    async fn command(&mut self, input: &str, kind: &str, words: &str) -> String {
        self.client.send("command", json!({"session": self.session, "input": input})).await;
        loop {
            let frame = self.client.take(json!({"type": kind})).await;
            if let Some(message) = frame["message"].as_str().filter(|message| message.contains(words)) {
                return message.to_owned();
            }
        }
    }

    fn last_request(&self) -> Recorded {
        self.daemon.model.turn_requests().pop().unwrap()
    }

    /// The journal's records of one kind.
    fn records(&self, kind: &str) -> Vec<Value> {
        let journal = fs::read_to_string(self.daemon.journal(&self.session)).unwrap();
        let records = journal.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        records.filter(|record| record["kind"] == kind).collect()
    }

    /// Adds a record to the journal, as another process would.
    fn append(&self, kind: &str, data: Value) {
        let path = self.daemon.journal(&self.session);
        let seq = fs::read_to_string(&path).unwrap().lines().count() + 1;
        crate::sessions::append(&path, &line(&self.session, seq, kind, data));
    }
}

fn line(session: &str, seq: usize, kind: &str, data: Value) -> String {
    json!({"version": 1, "session_id": session, "seq": seq, "time": 1.0, "kind": kind, "data": data}).to_string() + "\n"
}

fn count_of(frames: &[Value], kind: &str) -> usize {
    frames.iter().filter(|frame| frame["type"] == kind).count()
}
