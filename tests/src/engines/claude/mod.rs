//! Claude Code.

mod approvals;
mod archive;
mod mcp;
pub(super) mod misbehaviour;
mod modes;
mod settings;
mod tasks;
mod turns;

use jucode_testkit::*;
use serde_json::{Value, json};

use super::support::{assert_has, assert_says, cards, close, kill_engine, of_type, said, told};

/// A daemon, not yet started, that finds the real program, and the fields for `session_create` in a mode that asks.
pub(super) async fn daemon() -> (Daemon, Value) {
    let mut daemon = Daemon::new().await;
    set_up(&mut daemon);
    (daemon, json!({"engine": "claude", "options": {"approval_mode": "manual"}}))
}

/// Has a daemon find the real program, which then talks to the scripted model alone.
pub(crate) fn set_up(daemon: &mut Daemon) {
    let (model, temporary) = (format!("http://{}", daemon.model.address()), daemon.home.join("tmp"));
    std::fs::create_dir(&temporary).unwrap();
    daemon.find_real_engines().env("ANTHROPIC_BASE_URL", model).env("ANTHROPIC_API_KEY", API_KEY);
    daemon.env("TMPDIR", &temporary).env("CLAUDE_CODE_TMPDIR", &temporary).env("CLAUDE_CODE_MAX_RETRIES", "1");
    for name in ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"] {
        daemon.env(name, "1");
    }
    // A suggestion is one more request to the model, at no set time.
    daemon.env("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false");
}

/// A step that runs a command. It needs approval unless Claude Code can tell that it only reads.
pub(crate) fn shell(command: &str) -> Step {
    tool("Bash", json!({"command": command, "description": "run"}))
}

/// A session of Claude Code, and a client that watches it.
struct Chat {
    daemon: Daemon,
    client: Client,
    session: String,
}

impl Chat {
    async fn new() -> Self {
        Self::with(daemon().await.0, json!({})).await
    }

    async fn with(mut daemon: Daemon, options: Value) -> Self {
        daemon.start().await;
        Self::on(daemon, options).await
    }

    /// On a daemon that has been started.
    async fn on(daemon: Daemon, options: Value) -> Self {
        let mut client = daemon.connect().await;
        let fields = json!({"cwd": daemon.project, "engine": "claude", "options": options});
        let session = client.call("session_create", fields).await["session"].as_str().unwrap().to_owned();
        // The snapshot alone is left to be taken, without the events from before it.
        let mut client = daemon.connect().await;
        client.transcript(&session).await;
        Self { daemon, client, session }
    }

    async fn send(&mut self, op: &str, mut fields: Value) {
        fields["session"] = json!(self.session);
        self.client.send(op, fields).await;
    }

    async fn command(&mut self, input: &str) {
        self.send("command", json!({"input": input})).await;
    }

    /// The next event of this type that has these fields.
    async fn event(&mut self, kind: &str, mut fields: Value) -> Value {
        fields["type"] = json!(kind);
        self.client.take(fields).await
    }

    /// The message of the next event of this type.
    async fn message(&mut self, kind: &str) -> String {
        self.event(kind, json!({})).await["message"].as_str().unwrap().to_owned()
    }

    async fn start(&mut self, steps: &[Step]) -> String {
        self.client.start(&self.session, steps).await
    }

    async fn turn(&mut self, steps: &[Step]) -> Vec<Value> {
        self.client.turn(&self.session, steps).await
    }

    async fn finish(&mut self, execution: &str) -> Vec<Value> {
        self.client.finish(execution, "completed").await
    }

    /// The frames of the next turn that no test has waited for, which must complete.
    async fn next_turn(&mut self) -> Vec<Value> {
        let ended = self.event("turn_ended", json!({})).await;
        assert_eq!(ended["outcome"], "completed");
        let own = |frame: &Value| frame["type"] == "turn_started" && frame["execution_id"] == ended["execution_id"];
        self.client
            .frames
            .iter()
            .skip_while(|frame| !own(frame))
            .take_while(|frame| **frame != ended)
            .cloned()
            .collect()
    }

    async fn card(&mut self) -> Value {
        self.event("approval_request", json!({})).await
    }

    async fn allow(&mut self, card: &Value, mut more: Value) {
        (more["call_id"], more["decision"]) = (card["call_id"].clone(), json!("allow"));
        self.send("approve", more).await;
    }

    /// Ends the process, and has another take up the conversation.
    async fn reopen(&mut self, options: Value) -> Vec<Value> {
        close(&mut self.client, &self.session).await;
        self.client.call("session_open", json!({"session": self.session, "options": options})).await;
        self.reload().await
    }

    /// Replaces the client by a new one, and returns the transcript.
    async fn reload(&mut self) -> Vec<Value> {
        self.client = self.daemon.connect().await;
        self.client.transcript(&self.session).await
    }

    fn last_request(&self) -> Value {
        self.daemon.model.turn_requests().pop().unwrap().body
    }

    /// Whether the model's last request held these words.
    fn model_read(&self, words: &str) -> bool {
        self.last_request()["messages"].to_string().contains(words)
    }
}
