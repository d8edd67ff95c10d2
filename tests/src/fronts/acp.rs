//! `jucode acp`, under the official client and under our own daemon.

use std::{fs, path::PathBuf};

use base64::{Engine, engine::general_purpose::STANDARD};
use jucode_testkit::{
    Daemon, Step, bash, contains, echo, fail_saying, real_engines, say, script, stall, text_of, think, tool, within,
};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{IMAGE, Pipe, crash_a_run, file, propose};

fn packages() -> PathBuf {
    real_engines().parent().unwrap().to_owned()
}

/// An editor: the official client, with `jucode acp` under it.
struct Editor {
    pipe: Pipe,
    session: Value,
}

impl Editor {
    async fn start(daemon: &Daemon) -> Self {
        let agent = daemon.command(&[]).into_std();
        let mut node = Command::new("node");
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/fronts/acp_client.mjs")).arg(packages());
        node.arg(agent.get_program()).arg("acp").current_dir(&daemon.home).kill_on_drop(true).env_clear();
        node.envs(agent.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let mut editor = Self { pipe: Pipe::spawn(&mut node), session: Value::Null };
        let offer = editor.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}})).await;
        assert!(contains(&offer, &json!({"protocolVersion": 1, "agentCapabilities": {"loadSession": true}})));
        editor
    }

    async fn in_new_session(daemon: &Daemon, servers: Value) -> (Self, Value) {
        let mut editor = Self::start(daemon).await;
        let opened = editor.call("session/new", json!({"cwd": daemon.project, "mcpServers": servers})).await;
        editor.session = opened["sessionId"].clone();
        (editor, opened)
    }

    async fn begin(&mut self, method: &str, mut params: Value) {
        params["sessionId"] = self.session.clone();
        self.pipe.send(json!({"call": method, "params": params})).await;
    }

    /// The updates up to the answer, and the answer.
    async fn finish(&mut self, method: &str) -> (Vec<Value>, Value) {
        let mut lines = self.pipe.until(json!({"call": method})).await;
        assert!(self.pipe.seen.iter().all(|line| line["invalid"].is_null()), "{:#?}", self.pipe.seen);
        let answer = lines.pop().unwrap();
        (lines.into_iter().map(|line| line["update"].clone()).collect(), answer)
    }

    async fn call(&mut self, method: &str, params: Value) -> Value {
        self.begin(method, params).await;
        let (_, answer) = self.finish(method).await;
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].clone()
    }

    async fn begin_prompt(&mut self, text: &str) {
        self.begin("session/prompt", json!({"prompt": [{"type": "text", "text": text}]})).await;
    }

    async fn prompt(&mut self, text: &str) -> (Vec<Value>, Value) {
        self.begin_prompt(text).await;
        self.finish("session/prompt").await
    }

    /// Runs a turn whose one call is asked about. Returns that call, and the updates after the answer.
    async fn answering(&mut self, steps: &[Step], option: &str) -> (Value, Vec<Value>) {
        self.begin_prompt(&script("please", steps)).await;
        let asked = self.pipe.take(json!({"asked": {}})).await;
        self.pipe.send(json!({"pick": option})).await;
        let (updates, answer) = self.finish("session/prompt").await;
        assert_eq!(answer["result"]["stopReason"], "end_turn");
        (asked["asked"]["toolCall"].clone(), updates)
    }
}

fn chunks(updates: &[Value], kind: &str) -> String {
    updates.iter().filter(|it| it["sessionUpdate"] == kind).filter_map(|it| it["content"]["text"].as_str()).collect()
}

fn said(updates: &[Value]) -> String {
    chunks(updates, "agent_message_chunk")
}

#[track_caller]
fn assert_has(updates: &[Value], pattern: Value) {
    assert!(updates.iter().any(|update| contains(update, &pattern)), "no {pattern} in {updates:#?}");
}

#[tokio::test]
async fn edits_are_asked_about_as_diffs_and_a_load_replays_them() {
    let daemon = Daemon::new().await;
    let path = daemon.project.join("a.txt");
    fs::write(&path, "one\n").unwrap();
    let (mut editor, _) = Editor::in_new_session(&daemon, json!([])).await;
    let edit = tool("str_replace", json!({"path": "a.txt", "edits": [{"oldText": "one\n", "newText": "two\n"}]}));
    let steps = [tool("read", json!({"path": "a.txt"})), edit, think("hm", "").then(say("edited"))];
    let (asked, updates) = editor.answering(&steps, "allow").await;
    let diff = json!([{"type": "diff", "path": path, "oldText": "one\n", "newText": "two\n"}]);
    assert!(contains(&asked, &json!({"kind": "edit", "content": diff, "locations": [{"path": path}]})), "{asked}");
    assert_has(&updates, json!({"toolCallId": asked["toolCallId"], "status": "completed", "content": diff}));
    assert_has(&updates, json!({"sessionUpdate": "usage_update", "used": 110}));
    assert_eq!(
        [said(&updates), chunks(&updates, "agent_thought_chunk"), file(&daemon, "a.txt")],
        ["edited", "hm", "two\n"]
    );

    let (_, updates) = editor.answering(&[bash("echo x >> ran")], "deny").await;
    assert_has(&updates, json!({"status": "failed"}));
    editor.answering(&[bash("echo y >> ran"), bash("echo z >> ran")], "always").await;
    assert_eq!(file(&daemon, "ran"), "y\nz\n");
    editor.call("session/close", json!({})).await;

    let mut other = Editor::start(&daemon).await;
    let listed = other.call("session/list", json!({})).await;
    assert!(contains(&listed["sessions"], &json!([{"sessionId": editor.session, "cwd": daemon.project}])), "{listed}");
    other.session = editor.session;
    other.begin("session/load", json!({"cwd": daemon.project, "mcpServers": []})).await;
    let (replayed, _) = other.finish("session/load").await;
    assert_has(&replayed, json!({"status": "completed", "content": diff}));
    assert!(chunks(&replayed, "user_message_chunk").starts_with("please") && said(&replayed).starts_with("edited"));
    assert_eq!(said(&other.prompt("more").await.0), "ok");
    assert_eq!(daemon.model.requests().pop().unwrap().user_messages().len(), 4);
}

#[tokio::test]
async fn a_prompt_brings_images_resources_and_the_clients_servers() {
    let daemon = Daemon::new().await;
    let server = packages().join("@modelcontextprotocol/server-everything/dist/index.js");
    let servers = json!([{"name": "my tools", "command": "node", "args": [server, "stdio"], "env": []}]);
    let (mut editor, _) = Editor::in_new_session(&daemon, servers).await;
    editor.call("session/set_mode", json!({"modeId": "full-access"})).await;
    let prompt = json!([
        {"type": "text", "text": "Compare"},
        {"type": "resource_link", "name": "a", "uri": "file:///src/a%20b.rs"},
        {"type": "resource", "resource": {"uri": "file:///src/c.rs", "text": "fn c() {}"}},
        {"type": "image", "mimeType": "image/gif", "data": STANDARD.encode(IMAGE)},
    ]);
    editor.call("session/prompt", json!({"prompt": prompt})).await;
    let request = daemon.model.requests().remove(0).body.to_string();
    for part in ["Compare @/src/a b.rs @/src/c.rs", "fn c() {}", &STANDARD.encode(IMAGE)] {
        assert!(request.contains(part), "{part} is not in {request}");
    }

    // A turn waits only a little for a server that is still starting.
    let connecting = async { while !said(&editor.prompt("/mcp").await.0).contains("connected") {} };
    within("the server connects", connecting).await;
    let steps = [tool("mcp__my-tools__echo", json!({"message": "hi"})), echo()];
    assert!(said(&editor.prompt(&script("please", &steps)).await.0).contains("Echo: hi"));
}

#[tokio::test]
async fn cancelling_and_failing_end_only_the_prompt() {
    let daemon = Daemon::new().await;
    let (mut editor, _) = Editor::in_new_session(&daemon, json!([])).await;
    let cancel = json!({"notify": "session/cancel", "params": {"sessionId": editor.session}});
    for (step, sign) in [
        (say("half").then(stall()), json!({"update": {"sessionUpdate": "agent_message_chunk"}})),
        (bash("echo x >> ran"), json!({"asked": {}})),
    ] {
        editor.begin_prompt(&script("please", &[step])).await;
        editor.pipe.take(sign).await;
        assert_eq!(editor.prompt("meanwhile").await.1["error"]["code"], -32600);
        editor.pipe.send(cancel.clone()).await;
        assert_eq!(editor.finish("session/prompt").await.1["result"]["stopReason"], "cancelled");
    }
    editor.pipe.send(json!({"pick": "allow"})).await;
    let (_, failed) = editor.prompt(&script("please", &[fail_saying(400, "no credit")])).await;
    assert!(failed["error"]["message"].as_str().unwrap().contains("no credit"));
    assert_eq!((said(&editor.prompt("more").await.0).as_str(), file(&daemon, "ran").as_str()), ("ok", ""));
}

#[tokio::test]
async fn modes_models_and_commands_are_on_offer() {
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"models": [{"name": "scripted"}, {"name": "other"}]}));
    let (mut editor, opened) = Editor::in_new_session(&daemon, json!([])).await;
    let options = json!([{"id": "mode"}, {"currentValue": "scripted", "options": [{}, {"value": "other"}]}]);
    assert!(contains(&opened, &json!({"modes": {"currentModeId": "manual"}, "configOptions": options})), "{opened}");
    let set = editor.call("session/set_config_option", json!({"configId": "model", "value": "other"})).await;
    assert_eq!(set["configOptions"][1]["currentValue"], "other");
    let offered = editor.pipe.seen.iter().find_map(|line| line["update"]["availableCommands"].as_array());
    assert_has(offered.unwrap(), json!({"name": "model", "input": {"hint": "[name [effort]]"}}));

    assert_eq!(said(&editor.prompt("/model").await.0), "- scripted\n- other (current)");
    assert!(editor.prompt("/model a b c").await.1["error"]["message"].as_str().unwrap().contains("use /model"));
    assert_eq!(said(&editor.prompt("/etc is a folder").await.0), "ok");
    assert_eq!(daemon.model.requests().pop().unwrap().body["model"], "other");
}

#[tokio::test]
async fn a_plan_is_asked_about_and_carried_out_within_its_prompt() {
    let daemon = Daemon::new().await;
    let (mut editor, _) = Editor::in_new_session(&daemon, json!([])).await;
    let steps = tool("update_plan", json!({"plan": [{"step": "Sweep", "status": "in_progress"}]}));
    let (updates, _) = editor.prompt(&script("please", &[steps])).await;
    assert_has(&updates, json!({"sessionUpdate": "plan", "entries": [{"content": "Sweep", "status": "in_progress"}]}));

    editor.call("session/set_mode", json!({"modeId": "plan"})).await;
    let (asked, updates) = editor.answering(&[propose()], "deny").await;
    assert_eq!((&asked["kind"], said(&updates).as_str()), (&json!("switch_mode"), ""));
    let (_, updates) = editor.answering(&[propose()], "auto-edit").await;
    assert_has(&updates, json!({"sessionUpdate": "current_mode_update", "currentModeId": "auto-edit"}));
    assert_eq!(said(&updates), "ok");
    assert!(said(&editor.prompt("/rewind").await.0).contains("I approve the plan"));
}

#[tokio::test]
async fn a_crashed_session_takes_no_prompt_until_it_is_acknowledged() {
    let daemon = Daemon::new().await;
    let mut editor = Editor::start(&daemon).await;
    editor.session = crash_a_run(&daemon, "618").await.into();
    editor.call("session/resume", json!({"cwd": daemon.project})).await;
    assert!(editor.prompt("more").await.1["error"]["message"].as_str().unwrap().contains("/ack"));
    editor.prompt("/ack").await;
    assert_eq!(said(&editor.prompt("more").await.0), "ok");
}

#[tokio::test]
async fn bad_lines_are_refused_by_their_codes() {
    let daemon = Daemon::new().await;
    let mut agent = Pipe::start(&daemon, &["acp"]);
    let request = |method, params| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
    for (line, code) in [
        ("nonsense".to_owned(), -32700),
        ("{}".to_owned(), -32600),
        (request("dance", json!({})), -32601),
        (request("session/new", json!({"cwd": "relative", "mcpServers": []})), -32602),
        (request("session/prompt", json!({"sessionId": "a", "prompt": [{"type": "audio"}]})), -32602),
        (request("session/prompt", json!({"sessionId": "a", "prompt": []})), -32002),
        (request("session/load", json!({"sessionId": "a", "cwd": daemon.project})), -32002),
    ] {
        agent.send_raw(line.as_bytes()).await;
        assert_eq!(agent.take(json!({})).await["error"]["code"], code, "{line}");
    }
    agent.end_input();
    assert!(agent.exited().await.success());
}

#[tokio::test]
async fn our_own_daemon_hosts_it() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let program = daemon.command(&[]).as_std().get_program().to_str().unwrap().to_owned();
    let options = json!({"command": program, "args": ["acp"], "approval_mode": "manual"});
    let created =
        client.call("session_create", json!({"cwd": daemon.project, "engine": "acp", "options": options})).await;
    let session = created["session"].as_str().unwrap();
    client.transcript(session).await;

    let turn =
        client.start(session, &[tool("write", json!({"path": "a.txt", "content": "new\n"})), say("written")]).await;
    let card = client.take(json!({"type": "approval_request", "name": "write"})).await;
    assert!(card["diff"].as_str().unwrap().contains("+new"), "{card}");
    client.call("approve", json!({"session": session, "call_id": card["call_id"], "decision": "allow"})).await;
    assert_eq!(
        (text_of(&client.finish(&turn, "completed").await).as_str(), file(&daemon, "a.txt").as_str()),
        ("written", "new\n")
    );

    let turn = client.start(session, &[say("half").then(stall())]).await;
    client.take(json!({"type": "assistant_delta", "delta": "half"})).await;
    client.call("interrupt", json!({"session": session})).await;
    client.finish(&turn, "interrupted").await;

    client.call("session_close", json!({"session": session})).await;
    assert_eq!(text_of(&client.turn(session, &[say("again")]).await), "again");
    assert!(daemon.model.turn_requests().pop().unwrap().body.to_string().contains("written"));
    let history = client.call("session_history", json!({"cwd": daemon.project})).await;
    assert!(contains(&history["sessions"], &json!([{"session": session}])), "the agent's own journal is not listed");
}
