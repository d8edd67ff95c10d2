//! A puppet that plays an ACP agent.

use jucode_testkit::{Client, Daemon, Puppet, PuppetProcess};
use serde_json::{Value, json};

use crate::engines::support::{create, send};

/// A daemon with a client, and the program that its sessions run.
pub(crate) struct Stage {
    pub(crate) daemon: Daemon,
    pub(crate) client: Client,
    pub(crate) puppet: Puppet,
}

impl Stage {
    pub(crate) async fn new() -> Self {
        Self::on(Daemon::new().await).await
    }

    pub(crate) async fn on(mut daemon: Daemon) -> Self {
        daemon.start().await;
        Self { client: daemon.connect().await, puppet: Puppet::new(&daemon), daemon }
    }

    /// The fields of `session_create`, with these options beside the command.
    pub(crate) fn fields(&self, mut options: Value) -> Value {
        options["command"] = json!(self.puppet.path);
        json!({"engine": "acp", "cwd": self.daemon.project, "options": options})
    }

    /// A watched session on an agent that can resume, and names its conversation `id`.
    pub(crate) async fn session(&mut self, id: &str) -> (String, Agent) {
        self.session_with(json!({}), json!({"loadSession": true}), json!({"sessionId": id})).await
    }

    /// A watched session with these options, on an agent with these capabilities and this answer to `session/new`.
    pub(crate) async fn session_with(&mut self, options: Value, can: Value, opened: Value) -> (String, Agent) {
        let fields = self.fields(options);
        let play = async {
            let mut agent = Agent::initialized(&mut self.puppet, can).await;
            agent.open(opened).await;
            agent
        };
        tokio::join!(create(&self.daemon, &mut self.client, &fields), play)
    }

    /// Sends a message, and returns its execution id once the agent has read the prompt.
    pub(crate) async fn prompt(&mut self, session: &str, agent: &mut Agent, content: &str) -> String {
        let execution = send(&mut self.client, session, content).await;
        agent.prompted().await;
        execution
    }

    /// Runs a turn in which the agent says this.
    pub(crate) async fn turn(&mut self, session: &str, agent: &mut Agent, reply: &str) -> Vec<Value> {
        let execution = self.prompt(session, agent, "hello").await;
        agent.say(reply).await;
        agent.stop("end_turn").await;
        self.client.finish(&execution, "completed").await
    }
}

/// One process of the agent.
pub(crate) struct Agent {
    pub(crate) process: PuppetProcess,
    conversation: Value,
    prompt: Value,
}

impl Agent {
    /// The next process, after its answer to `initialize`.
    pub(crate) async fn initialized(puppet: &mut Puppet, can: Value) -> Self {
        let logins = json!([{"id": "login", "name": "Log in", "description": "Run `fake login`"}]);
        let info = json!({"name": "fake", "version": "1"});
        let offer = json!({"protocolVersion": 1, "agentCapabilities": can, "agentInfo": info, "authMethods": logins});
        let mut agent = Self::started(puppet).await;
        agent.answer("initialize", offer).await;
        agent
    }

    pub(crate) async fn started(puppet: &mut Puppet) -> Self {
        Self { process: puppet.started().await, conversation: Value::Null, prompt: Value::Null }
    }

    /// The next process, once it has loaded this conversation, replaying a turn before its answer and one after.
    pub(crate) async fn resumed(puppet: &mut Puppet, id: &str) -> Self {
        let mut agent = Self::initialized(puppet, json!({"loadSession": true})).await;
        agent.conversation = json!(id);
        let load = agent.process.take(json!({"method": "session/load", "params": {"sessionId": id}})).await;
        let replay = [
            agent.update_line(chunk("user_message_chunk", "replayed")),
            agent.update_line(
                json!({"sessionUpdate": "tool_call", "toolCallId": "old", "title": "replayed", "status": "completed"}),
            ),
            agent.update_line(chunk("agent_message_chunk", "replayed")),
        ];
        agent.process.write_all(&[&replay[..], &[json!({"id": load["id"], "result": null})], &replay].concat()).await;
        agent
    }

    pub(crate) async fn open(&mut self, opened: Value) -> Value {
        self.conversation = opened["sessionId"].clone();
        self.answer("session/new", opened).await
    }

    /// Answers the next request with this method, and returns its parameters.
    pub(crate) async fn answer(&mut self, method: &str, result: Value) -> Value {
        let request = self.process.take(json!({"method": method})).await;
        self.process.write(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).await;
        request["params"].clone()
    }

    pub(crate) async fn refuse(&mut self, method: &str, code: i64, message: &str) {
        let request = self.process.take(json!({"method": method})).await;
        self.process.write(json!({"id": request["id"], "error": {"code": code, "message": message}})).await;
    }

    /// Reads the next prompt, and returns its blocks.
    pub(crate) async fn prompted(&mut self) -> Value {
        self.prompt =
            self.process.take(json!({"method": "session/prompt", "params": {"sessionId": self.conversation}})).await;
        self.prompt["params"]["prompt"].clone()
    }

    pub(crate) async fn stop(&mut self, reason: &str) {
        self.process.write(json!({"id": self.prompt["id"], "result": {"stopReason": reason}})).await;
    }

    pub(crate) async fn say(&mut self, text: &str) {
        self.update(chunk("agent_message_chunk", text)).await;
    }

    pub(crate) async fn update(&mut self, update: Value) {
        self.process.write(self.update_line(update)).await;
    }

    fn update_line(&self, update: Value) -> Value {
        json!({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": self.conversation, "update": update}})
    }

    /// Asks about a call, with the four usual options, each named after its kind.
    pub(crate) async fn ask(&mut self, id: u64, call: Value) {
        let kinds = ["allow_always", "allow_once", "reject_always", "reject_once"];
        self.ask_with(id, call, kinds.map(|kind| json!({"optionId": kind, "name": kind, "kind": kind})).into()).await;
    }

    pub(crate) async fn ask_with(&mut self, id: u64, call: Value, options: Value) {
        let params = json!({"sessionId": self.conversation, "toolCall": call, "options": options});
        self.process.write(json!({"id": id, "method": "session/request_permission", "params": params})).await;
    }

    /// The option that was picked for a request, or `cancelled`.
    pub(crate) async fn picked(&mut self, id: u64) -> Value {
        let outcome = &self.process.take(json!({"id": id, "method": null})).await["result"]["outcome"];
        outcome.get("optionId").unwrap_or(&outcome["outcome"]).clone()
    }
}

pub(crate) fn chunk(kind: &str, text: &str) -> Value {
    json!({"sessionUpdate": kind, "content": {"type": "text", "text": text}})
}

/// The call of a command.
pub(crate) fn command(line: &str) -> Value {
    json!({"toolCallId": line, "title": "Run", "kind": "execute", "rawInput": {"command": line}})
}
