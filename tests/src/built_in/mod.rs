//! The built-in engine's plans, partial approvals, subagents and branches.

mod branches;
mod hunks;
mod plans;
mod subagents;

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

/// A daemon, and a client that watches one session.
struct Scene {
    daemon: Daemon,
    client: Client,
    session: String,
}

impl Scene {
    async fn in_mode(mode: &str) -> Self {
        Self::with(json!({}), mode).await
    }

    async fn with(settings: Value, mode: &str) -> Self {
        let mut daemon = Daemon::new().await;
        daemon.configure(settings).start().await;
        let mut client = daemon.connect().await;
        let session = client.session_in_mode(&daemon.project, mode).await;
        Self { daemon, client, session }
    }

    /// The reply to an op of the session, which may be an error.
    async fn ask(&mut self, op: &str, mut fields: Value) -> Value {
        fields["session"] = self.session.clone().into();
        self.client.ask(op, fields).await
    }

    async fn call(&mut self, op: &str, fields: Value) -> Value {
        let reply = self.ask(op, fields).await;
        assert!(reply["type"] != "error", "{reply}");
        reply
    }

    async fn command(&mut self, input: &str) {
        self.call("command", json!({"input": input})).await;
    }

    /// The code with which a command is refused.
    async fn refused(&mut self, input: &str) -> Value {
        self.ask("command", json!({"input": input})).await["code"].clone()
    }

    /// Sends an op, and gives the event of this type that follows its reply.
    async fn answer(&mut self, op: &str, fields: Value, kind: &str) -> Value {
        let reply = self.call(op, fields).await;
        loop {
            let event = self.take(kind).await;
            if self.client.frames.iter().skip_while(|frame| **frame != reply).any(|frame| *frame == event) {
                return event;
            }
        }
    }

    async fn shown(&mut self, input: &str, kind: &str) -> Value {
        self.answer("command", json!({"input": input}), kind).await
    }

    async fn take(&mut self, kind: &str) -> Value {
        self.client.take(json!({"type": kind})).await
    }

    async fn start(&mut self, steps: &[Step]) -> String {
        self.client.start(&self.session, steps).await
    }

    async fn turn(&mut self, steps: &[Step]) -> Vec<Value> {
        self.client.turn(&self.session, steps).await
    }

    /// The frames of a snapshot, from a new client that then takes this one's place.
    async fn snapshot(&mut self) -> Vec<Value> {
        let mut client = self.daemon.connect().await;
        client.transcript(&self.session).await;
        client.take(json!({"type": "attended", "seq": null})).await;
        self.client = client;
        self.client.frames.iter().filter(|frame| frame["session"] == self.session).cloned().collect()
    }

    async fn crash(&mut self) -> Vec<Value> {
        self.daemon.crash().await;
        self.daemon.start().await;
        self.snapshot().await
    }

    fn last_request(&self) -> Recorded {
        self.daemon.model.turn_requests().pop().unwrap()
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.daemon.project.join(path), text).unwrap();
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.daemon.project.join(path)).ok()
    }
}

fn write(path: &str, content: &str) -> Step {
    tool("write", json!({"path": path, "content": content}))
}

/// The card of a `tool_output`.
fn card(frame: &Value) -> Value {
    serde_json::from_str(frame["output"].as_str().unwrap()).unwrap()
}
