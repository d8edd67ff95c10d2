//! The built-in engine's sandbox, under the real bubblewrap.

mod escalation;
mod git;
mod paths;
mod processes;
mod settings;

use std::fs;
use std::path::PathBuf;

use jucode_testkit::*;
use serde_json::{Value, json};

/// A session in `~/project`, sandboxed unless the settings say otherwise, whose temporary folder is `~/tmp`.
struct Bench {
    daemon: Daemon,
    client: Client,
    session: String,
}

async fn daemon(settings: Value) -> Daemon {
    let mut daemon = Daemon::new().await;
    let temporary = daemon.home.join("tmp");
    fs::create_dir(&temporary).unwrap();
    daemon.env("TMPDIR", temporary).configure(json!({"sandbox": null})).configure(settings);
    daemon
}

fn escalate(command: &str) -> Step {
    tool("bash", json!({"command": command, "escalate": true, "justification": "it must"}))
}

fn write(path: &str) -> Step {
    tool("write", json!({"path": path, "content": "changed"}))
}

/// The cards of a turn's calls, each with its `is_error`.
fn cards(frames: &[Value]) -> Vec<Value> {
    let card = |output: &Value| {
        let mut card: Value = serde_json::from_str(output["output"].as_str().unwrap()).unwrap();
        card["is_error"] = output["is_error"].clone();
        card
    };
    frames.iter().filter(|frame| frame["type"] == "tool_output").map(card).collect()
}

impl Bench {
    async fn new(mode: &str, settings: Value) -> Self {
        Self::start(daemon(settings).await, mode).await
    }

    async fn start(mut daemon: Daemon, mode: &str) -> Self {
        daemon.start().await;
        let mut client = daemon.connect().await;
        let session = client.session_in_mode(&daemon.project, mode).await;
        Self { daemon, client, session }
    }

    /// Goes on in a new session, in a folder that is given from the project.
    async fn move_to(&mut self, folder: &str, mode: &str) {
        self.session = self.client.session_in_mode(&self.at(folder), mode).await;
    }

    fn at(&self, path: &str) -> PathBuf {
        self.daemon.project.join(path)
    }

    fn put(&self, path: &str, text: &str) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), text).unwrap();
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let names = self.at(folder).read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    /// Runs one call that must not ask, and gives its card, with what the model read as `for_model`.
    async fn run(&mut self, step: Step) -> Value {
        let execution = self.client.start(&self.session, &[step, echo()]).await;
        self.card(&execution).await
    }

    async fn card(&mut self, execution: &str) -> Value {
        let frames = self.client.finish(execution, "completed").await;
        let mut card = cards(&frames).remove(0);
        card["for_model"] = text_of(&frames).into();
        card
    }

    /// Runs a command that must succeed, and gives its output.
    async fn succeeds(&mut self, step: Step) -> String {
        let card = self.run(step).await;
        assert_eq!(card["is_error"], false, "{card}");
        card["stdout"].as_str().unwrap_or_default().to_owned()
    }

    async fn fails(&mut self, step: Step, words: &str) {
        let card = self.run(step).await;
        assert!(
            card["is_error"] == true && card["for_model"].as_str().unwrap().contains(words),
            "{card} lacks {words}"
        );
    }

    /// Runs one call that must ask, answers so, and gives the request and the call's card.
    async fn asks(&mut self, step: Step, mut answer: Value) -> (Value, Value) {
        let execution = self.client.start(&self.session, &[step, echo()]).await;
        let request = self.client.take(json!({"type": "approval_request"})).await;
        (answer["session"], answer["call_id"]) = (self.session.as_str().into(), request["call_id"].clone());
        self.client.call("approve", answer).await;
        (request, self.card(&execution).await)
    }

    /// Runs a slash command, and gives the message of the event of this type that answers it.
    async fn command(&mut self, input: &str, answer: &str) -> String {
        self.client.send("command", json!({"session": self.session, "input": input})).await;
        self.client.take(json!({"type": answer})).await["message"].as_str().unwrap().to_owned()
    }
}

fn system_prompt(bench: &Bench) -> String {
    bench.daemon.model.turn_requests().pop().unwrap().body["messages"][0]["content"].as_str().unwrap().to_owned()
}

fn allow() -> Value {
    json!({"decision": "allow"})
}

fn always() -> Value {
    json!({"decision": "allow", "always": true})
}

fn deny() -> Value {
    json!({"decision": "deny"})
}
