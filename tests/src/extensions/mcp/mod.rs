//! The built-in engine's MCP servers.

mod misbehaviour;
mod reference;
mod settings;

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

use super::Bench;

const FAKE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/extensions/mcp/fake.mjs");

/// A row of `mcp_servers` for the fake server.
fn fake(name: &str, args: &[&str]) -> Value {
    json!({"name": name, "command": "node", "args": ([&[FAKE], args].concat())})
}

impl Bench {
    async fn with_servers(servers: Value, mode: &str) -> Self {
        let mut daemon = Daemon::new().await;
        daemon.configure(json!({"mcp_servers": servers}));
        Self::start(daemon, mode).await
    }

    /// With the fake server connected as `shop`.
    async fn with_shop(mode: &str) -> Self {
        let mut bench = Self::with_servers(json!([fake("shop", &[])]), mode).await;
        bench.servers(json!([{"state": "connected"}])).await;
        bench
    }

    /// Waits until the session's servers are like this, and gives them.
    async fn servers(&mut self, pattern: Value) -> Value {
        self.servers_where(|servers| contains(servers, &pattern)).await
    }

    async fn servers_where(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let event = json!({"type": "mcp_servers", "session": self.session});
        loop {
            match self.client.frames.iter().rfind(|frame| contains(frame, &event)) {
                Some(latest) if wanted(&latest["servers"]) => return latest["servers"].clone(),
                _ => drop(self.client.take(event.clone()).await),
            }
        }
    }

    fn offered(&self) -> Vec<String> {
        let name = |tool: &Value| tool["function"]["name"].as_str().unwrap().to_owned();
        self.last_request()["tools"].as_array().unwrap().iter().map(name).collect()
    }

    /// How many of the messages that fake servers got have these words.
    fn heard(&self, words: &str) -> usize {
        fs::read_to_string(self.daemon.project.join("heard.jsonl")).unwrap_or_default().matches(words).count()
    }

    fn assert_nowhere(&self, secret: &str) {
        let journal = fs::read_to_string(self.daemon.journal(&self.session)).unwrap();
        let requests: String = self.daemon.model.requests().iter().map(|request| request.body.to_string()).collect();
        let places = [journal, self.daemon.log(), json!(self.client.frames).to_string(), requests];
        assert_eq!(places.map(|text| text.contains(secret)), [false; 4], "{secret}: journal, log, events, model");
    }
}
