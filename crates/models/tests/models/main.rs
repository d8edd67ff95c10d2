//! The three APIs, against the scripted model.

#![cfg(test)]

mod failures;
mod fuzz;
mod quirks;
mod requests;
mod routes;
mod streams;

use jucode_config::{Config, Home, ModelSettings};
use jucode_models::{Block, Error, Message, Model, Progress, Reply, Request, ToolSpec};
use jucode_testkit::{API_KEY, ScriptedModel, Step, script, within};
use serde_json::{Value, json};

const PROTOCOLS: [&str; 3] = ["chat", "responses", "anthropic"];

struct Rig {
    server: ScriptedModel,
    settings: ModelSettings,
}

impl Rig {
    async fn new(protocol: &str) -> Self {
        Self::configured(json!({"protocol": protocol})).await
    }

    async fn configured(changes: Value) -> Self {
        let (server, folder) = (ScriptedModel::start().await, tempfile::tempdir().unwrap());
        let home = Home::at(folder.path());
        let mut config = json!({"model": "scripted", "base_url": server.base_url(), "api_key_env": "KEY"});
        config["retry_attempts"] = json!(0);
        config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        std::fs::create_dir(home.root()).unwrap();
        std::fs::write(home.config(), config.to_string()).unwrap();
        let config = Config::load_with(&home, &|name| (name == "KEY").then(|| API_KEY.to_owned())).unwrap();
        Self { server, settings: config.model(None) }
    }

    fn model(&self) -> Model {
        Model::new(self.settings.clone())
    }

    /// The steps of a stream before its last, and how it ended.
    async fn run(&self, request: &Request) -> (Vec<Progress>, Result<Reply, Error>) {
        let model = self.model();
        let (mut stream, mut steps) = (model.stream(request), Vec::new());
        loop {
            match within("the reply goes on", stream.next()).await {
                Ok(Progress::Done(reply)) => return (steps, Ok(reply)),
                Ok(step) => steps.push(step),
                Err(error) => return (steps, Err(error)),
            }
        }
    }

    async fn reply(&self, step: Step) -> Reply {
        self.run(&request(&[step])).await.1.unwrap()
    }

    async fn error(&self, step: Step) -> Error {
        self.run(&request(&[step])).await.1.unwrap_err()
    }

    /// The body that is sent for a request.
    async fn sent(&self, request: &Request) -> Value {
        self.run(request).await.1.unwrap();
        self.server.requests().pop().unwrap().body
    }
}

fn user(text: &str) -> Message {
    Message::User { text: text.into(), images: Vec::new() }
}

fn result(call_id: &str, output: &str) -> Message {
    Message::ToolResult { call_id: call_id.into(), output: output.into(), is_error: false, images: Vec::new() }
}

fn request(steps: &[Step]) -> Request {
    let schema = json!({"type": "object", "properties": {"path": {"type": "string"}}});
    Request {
        system: "Be brief.".into(),
        messages: vec![user(&script("please", steps))],
        tools: vec![ToolSpec { name: "read".into(), description: "Reads a file.".into(), schema }],
        forced: false,
        streamed_tool: None,
        cache_key: Some("session".into()),
    }
}

/// Each tool call's id, name and arguments.
fn calls(reply: &Reply) -> Vec<[&str; 3]> {
    let calls = reply.blocks.iter().filter_map(|block| match block {
        Block::ToolCall { id, name, arguments } => Some([id, name, arguments].map(String::as_str)),
        _ => None,
    });
    calls.collect()
}

/// Adds a reply to the conversation by way of its stored form, with a result for each call.
fn carry_on(request: &mut Request, reply: &Reply) {
    let stored = serde_json::to_string(&Message::Assistant { blocks: reply.blocks.clone() }).unwrap();
    request.messages.push(serde_json::from_str(&stored).unwrap());
    request.messages.extend(calls(reply).iter().map(|[id, ..]| result(id, "done")));
}

fn streamed_text(steps: &[Progress]) -> String {
    steps.iter().filter_map(|step| if let Progress::Text(text) = step { Some(text.as_str()) } else { None }).collect()
}
