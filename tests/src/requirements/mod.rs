//! Requirements: the list, the start gate, the title model's part, and agents' proposals.

mod agents;
mod crashes;
mod gate;
mod list;
mod progress;

use std::{fs, path::PathBuf};

use jucode_testkit::*;
use serde_json::{Value, json};

/// A daemon with the requirement `R-1`, and a watched session in full access.
struct Board {
    daemon: Daemon,
    client: Client,
    session: String,
}

impl Board {
    async fn open() -> Self {
        let daemon = Daemon::started().await;
        let mut client = daemon.connect().await;
        client.call("requirement_create", json!({"text": "Add a health check"})).await;
        let session = client.session(&daemon.project).await;
        client.call("session_meta", json!({"session": session, "title": "Named, so the title model is spared"})).await;
        Self { daemon, client, session }
    }

    /// Names `R-1` and the session, unless the fields do.
    fn about(&self, fields: Value) -> Value {
        let mut all = json!({"requirement": "R-1", "session": self.session});
        all.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        all
    }

    async fn call(&mut self, op: &str, fields: Value) -> Value {
        self.client.call(op, self.about(fields)).await
    }

    async fn refused(&mut self, op: &str, fields: Value, words: &str) {
        let refusal = self.client.refusal(op, self.about(fields)).await;
        assert!(refusal["message"].as_str().unwrap().contains(words), "{refusal}");
    }

    /// Begins in full access, and waits for the understanding.
    async fn begin(&mut self, plan: bool) {
        self.call("requirement_begin", json!({"plan": plan, "mode": "all", "lang": "en"})).await;
        self.until(json!({"status": "confirm"})).await;
    }

    async fn until(&mut self, pattern: Value) -> Value {
        until(&mut self.client, "R-1", pattern).await
    }

    async fn turn(&mut self, steps: &[Step]) -> Vec<Value> {
        self.client.turn(&self.session, steps).await
    }

    async fn restart(&mut self) {
        self.daemon.start().await;
        self.client = self.daemon.connect().await;
    }

    fn file(&self) -> PathBuf {
        self.daemon.state().join("requirements.json")
    }

    fn stored(&self) -> Value {
        serde_json::from_slice(&fs::read(self.file()).unwrap()).unwrap()
    }

    fn made(&self, name: &str) -> bool {
        self.daemon.project.join(name).exists()
    }
}

/// Waits until a requirement's row has all of this, and returns it.
pub(crate) async fn until(client: &mut Client, id: &str, pattern: Value) -> Value {
    loop {
        let list = client.call("requirement_list", json!({})).await;
        let row = list["requirements"].as_array().unwrap().iter().find(|row| row["id"] == id);
        if let Some(row) = row.filter(|row| contains(row, &pattern)) {
            return row.clone();
        }
        client.take(json!({"type": "requirements", "id": null})).await;
    }
}

fn write(path: &str) -> Step {
    tool("write", json!({"path": path, "content": "text"}))
}

fn escalate(command: &str) -> Step {
    tool("bash", json!({"command": command, "escalate": true, "justification": "needed"}))
}
