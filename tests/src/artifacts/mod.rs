//! The files that cells write, with real kernels.

mod comments;
mod deliveries;
mod faults;
mod versions;

use std::{fs, path::PathBuf};

use base64::prelude::*;
use jucode_testkit::{Client, Daemon, Step, contains, script, tool};
use ring::digest;
use serde_json::{Value, json};

/// A daemon, and a client that watches one of its sessions.
pub(crate) struct Lab {
    pub(crate) daemon: Daemon,
    pub(crate) client: Client,
    pub(crate) session: String,
}

impl Lab {
    async fn new() -> Self {
        let daemon = Daemon::started().await;
        let mut client = daemon.connect().await;
        let session = client.session(&daemon.project).await;
        Self { daemon, client, session }
    }

    async fn crash_and_restart(&mut self) {
        self.daemon.crash().await;
        self.daemon.start().await;
        self.client = self.daemon.connect().await;
        self.client.transcript(&self.session).await;
    }

    async fn call(&mut self, op: &str, mut fields: Value) -> Value {
        fields["session"] = json!(self.session);
        self.client.call(op, fields).await
    }

    /// Checks that an op on the session is refused with this code, in these words.
    async fn refused(&mut self, op: &str, mut fields: Value, code: &str, words: &str) {
        fields["session"] = json!(self.session);
        let refusal = self.client.refusal(op, fields).await;
        assert!(refusal["code"] == code && refusal["message"].as_str().unwrap().contains(words), "{refusal}");
    }

    /// Runs a cell to its end, and returns its `cell_finished`.
    async fn run(&mut self, language: &str, code: &str) -> Value {
        let accepted = self.call("cell_run", json!({"language": language, "code": code})).await;
        self.client.take(json!({"type": "cell_finished", "cell": accepted["cell"]})).await
    }

    /// Runs Python that must succeed, and returns the versions that it wrote.
    pub(crate) async fn python(&mut self, code: &str) -> Vec<Value> {
        let finished = self.run("python", code).await;
        assert_eq!(finished["status"], "ok", "{}", self.notebook().await);
        let all = self.list("versions").await;
        let version = |id: &Value| all.iter().find(|it| it["version"] == *id).unwrap().clone();
        finished["artifacts"].as_array().unwrap().iter().map(version).collect()
    }

    /// The cells and their outputs, as text.
    async fn notebook(&mut self) -> String {
        self.call("notebook_get", json!({})).await["cells"].to_string()
    }

    /// One of the lists of `artifact_list`.
    pub(crate) async fn list(&mut self, which: &str) -> Vec<Value> {
        self.call("artifact_list", json!({})).await[which].as_array().unwrap().clone()
    }

    async fn read(&mut self, version: &Value) -> Vec<u8> {
        let (mut bytes, mut offset) = (Vec::new(), json!(0));
        while !offset.is_null() {
            let part =
                self.client.call("artifact_read", json!({"version": version["version"], "offset": offset})).await;
            bytes.extend(BASE64_STANDARD.decode(part["data"].as_str().unwrap()).unwrap());
            offset = part["next_offset"].clone();
        }
        bytes
    }

    /// Pins a comment, and returns its id.
    pub(crate) async fn pin(&mut self, version: &Value, text: &str, anchor: Value) -> Value {
        let pinned =
            self.call("comment_pin", json!({"version": version["version"], "text": text, "anchor": anchor})).await;
        pinned["comment"]["comment"].clone()
    }

    /// Sends comments with a message that makes the model take these steps, and returns its execution id.
    pub(crate) async fn send(&mut self, key: &str, comments: &[&Value], steps: &[Step]) -> String {
        let message = json!({"content": script(key, steps), "dedupe_key": key, "comments": comments});
        self.call("user_message", message).await["execution_id"].as_str().unwrap().to_owned()
    }

    fn shelf(&self) -> PathBuf {
        self.daemon.journal(&self.session).with_file_name("versions")
    }

    /// The names of the shelf's files but for its log.
    fn kept_bytes(&self) -> Vec<String> {
        let names = fs::read_dir(self.shelf()).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| !name.starts_with("log.jsonl")).collect();
        names.sort();
        names
    }
}

/// Python that writes a file.
pub(crate) fn write(path: &str, text: &str) -> String {
    format!("with open({path:?}, 'w') as f: f.write({text:?})\n")
}

/// The agent runs Python.
fn cell(code: &str) -> Step {
    tool("python", json!({"code": code}))
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes.as_ref()))
}

#[track_caller]
fn assert_like(values: &[Value], pattern: Value) {
    assert!(contains(&json!(values), &pattern), "{}\nis not like\n{pattern}", json!(values));
}
