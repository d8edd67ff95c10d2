//! What reaches the built-in engine from outside: MCP servers, the web, skills and old conversations.

mod catalog;
mod imports;
mod mcp;
mod skills;
mod web_fetch;

use std::fs;
use std::path::Path;

use jucode_testkit::*;
use serde_json::{Value, json};

use crate::support::echoed_card;

/// A daemon with one watched session.
struct Bench {
    daemon: Daemon,
    client: Client,
    session: String,
}

impl Bench {
    async fn start(mut daemon: Daemon, mode: &str) -> Self {
        daemon.start().await;
        let mut client = daemon.connect().await;
        let session = client.session_in_mode(&daemon.project, mode).await;
        Self { daemon, client, session }
    }

    async fn begin(&mut self, name: &str, arguments: Value) -> String {
        self.client.start(&self.session, &[tool(name, arguments), echo()]).await
    }

    /// The card of a turn's call, with `is_error` and what the model read added.
    async fn card(&mut self, execution: &str) -> Value {
        echoed_card(&self.client.finish(execution, "completed").await)
    }

    async fn call(&mut self, name: &str, arguments: Value) -> Value {
        let execution = self.begin(name, arguments).await;
        self.card(&execution).await
    }

    /// Answers the next card, and gives it.
    async fn decide(&mut self, decision: &str) -> Value {
        let request = self.client.take(json!({"type": "approval_request"})).await;
        self.op("approve", json!({"call_id": request["call_id"], "decision": decision})).await;
        request
    }

    async fn op(&mut self, op: &str, mut fields: Value) {
        fields["session"] = self.session.as_str().into();
        self.client.call(op, fields).await;
    }

    /// Sends a slash command, and gives the message of the first frame of this type that follows.
    async fn command(&mut self, input: &str, answer: &str) -> String {
        self.client.call("ping", json!({})).await;
        let before = self.client.frames.iter().rfind(|it| it["session"] == self.session && it["seq"].is_u64());
        let before = before.map_or(0, |frame| frame["seq"].as_u64().unwrap());
        self.op("command", json!({"input": input})).await;
        loop {
            let frame = self.client.take(json!({"type": answer, "session": self.session})).await;
            if frame["seq"].as_u64() > Some(before) {
                return frame["message"].as_str().unwrap().to_owned();
            }
        }
    }

    /// What the model is told of a deferred action.
    async fn outcome_of_action(&self) -> String {
        let last = |request: &Recorded| request.user_messages().pop().unwrap_or_default();
        last(&self.daemon.model.request(|request| last(request).starts_with("[deferred action")).await)
    }

    fn last_request(&self) -> Value {
        self.daemon.model.turn_requests().pop().unwrap().body
    }
}

fn put(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn infos(frames: &[Value]) -> String {
    frames.iter().filter(|it| it["type"] == "info").map(|it| format!("{}\n", it["message"].as_str().unwrap())).collect()
}
