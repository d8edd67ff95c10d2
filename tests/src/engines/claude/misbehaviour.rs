//! What the real program can't be made to do when a test wants it.

use super::*;

/// A session whose engine is a puppet.
pub(super) struct Played {
    pub(super) chat: Chat,
    pub(super) engine: PuppetProcess,
}

impl Played {
    pub(super) async fn new() -> Self {
        let daemon = Daemon::new().await;
        let mut puppet = Puppet::new(&daemon);
        let options = json!({"bin": puppet.path});
        let handshake = async {
            let mut engine = puppet.started().await;
            shake_hands(&mut engine).await;
            engine
        };
        let (chat, engine) = tokio::join!(Chat::with(daemon, options), handshake);
        Self { chat, engine }
    }

    /// Sends a message, which the engine takes. Returns its execution id and its UUID.
    async fn prompt(&mut self) -> (String, Value) {
        let execution = self.chat.start(&[]).await;
        let uuid = self.engine.take(json!({"type": "user"})).await["uuid"].take();
        self.engine.write(json!({"type": "command_lifecycle", "command_uuid": uuid, "state": "started"})).await;
        (execution, uuid)
    }
}

/// Answers the requests with which a process begins.
pub(crate) async fn shake_hands(engine: &mut PuppetProcess) {
    loop {
        let asked = engine.take(json!({"type": "control_request"})).await;
        let response = json!({"subtype": "success", "request_id": asked["request_id"]});
        engine.write(json!({"type": "control_response", "response": response})).await;
        if asked["request"]["subtype"] == "get_context_usage" {
            return;
        }
    }
}

fn reply(text: &str) -> Value {
    json!({"type": "assistant", "message": {"id": text, "content": [{"type": "text", "text": text}]}})
}

fn result_of(uuid: &Value) -> Value {
    json!({"type": "result", "subtype": "success", "is_error": false, "user_message_uuids": [uuid]})
}

fn notification(task: &str) -> Value {
    json!({"type": "system", "subtype": "task_notification", "task_id": task, "status": "completed", "summary": task})
}

fn notified_result() -> Value {
    json!({"type": "result", "subtype": "success", "is_error": false, "origin": {"kind": "task-notification"}})
}

fn permission(id: &str) -> Value {
    let request = json!({"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": id}});
    json!({"type": "control_request", "request_id": id, "request": request})
}

#[tokio::test]
async fn several_prompts_survive_a_reload_and_each_answer_reaches_its_own() {
    let mut played = Played::new().await;
    played.prompt().await;
    let Played { mut chat, mut engine } = played;
    engine.write_all(&["p1", "p2", "p3", "p4"].map(permission)).await;
    engine.write(json!({"type": "control_cancel_request", "request_id": "p4"})).await;
    chat.event("approval_resolved", json!({"outcome": "expired"})).await;
    chat.reload().await;
    for (id, decision) in [("p3", "allow"), ("p1", "deny"), ("p2", "allow")] {
        let card = chat.event("approval_request", json!({"summary": id, "scopes": []})).await;
        chat.send("approve", json!({"call_id": card["call_id"], "decision": decision})).await;
        let answer = engine.take(json!({"type": "control_response"})).await;
        assert_has(&answer["response"], json!({"request_id": id, "response": {"behavior": decision}}));
    }
}

#[tokio::test]
async fn turns_that_the_engine_starts_end_however_many_tasks_woke_it() {
    let mut played = Played::new().await;
    played.engine.write_all(&[notification("a"), reply("one is done"), notified_result()]).await;
    assert_eq!(text_of(&played.chat.next_turn().await), "one is done");
    played.engine.write_all(&["b", "c", "d"].map(notification)).await;
    played.engine.write_all(&[reply("three are done"), notified_result()]).await;
    assert_eq!(text_of(&played.chat.next_turn().await), "three are done");
    assert_eq!(played.chat.client.row(&played.chat.session).await["state"], "idle");

    let (execution, uuid) = played.prompt().await;
    played.engine.write_all(&[reply("next"), result_of(&uuid)]).await;
    assert_eq!(text_of(&played.chat.finish(&execution).await), "next");
}

#[tokio::test]
async fn a_leftover_result_does_not_end_the_users_turn() {
    let mut played = Played::new().await;
    played.engine.write_all(&["a", "b", "c"].map(notification)).await;
    for task in ["a", "b", "c"] {
        played.chat.event("task_done", json!({"task_id": task})).await;
    }
    let (execution, uuid) = played.prompt().await;
    played.engine.write_all(&[notified_result(), result_of(&json!("another")), reply("4"), result_of(&uuid)]).await;
    assert_eq!(text_of(&played.chat.finish(&execution).await), "4");
}

#[tokio::test]
async fn a_message_that_crosses_the_engines_own_turn_waits_for_its_own_result() {
    let mut played = Played::new().await;
    let execution = played.chat.start(&[]).await;
    let uuid = played.engine.take(json!({"type": "user"})).await["uuid"].take();
    played.engine.write_all(&[reply("done. "), notified_result(), reply("4"), result_of(&uuid)]).await;
    assert_eq!(text_of(&played.chat.finish(&execution).await), "done. 4");
}

#[tokio::test]
async fn being_signed_out_fails_the_turn_even_when_it_is_worded_as_a_reply() {
    let mut played = Played::new().await;
    let (execution, uuid) = played.prompt().await;
    played.engine.write_all(&[reply("Invalid API key · Please run /login"), result_of(&uuid)]).await;
    played.chat.client.finish(&execution, "failed").await;
    assert!(played.chat.message("error").await.contains("claude auth login"));
}

#[tokio::test]
async fn strange_lines_end_nothing_and_every_request_gets_an_answer() {
    let mut played = Played::new().await;
    let (execution, _) = played.prompt().await;
    let Played { mut chat, mut engine } = played;
    engine.write_raw(b"not json\n{\"type\":\"assis\n\xff\xfe\n[1]\n7\n{\"type\":\"from_the_future\"}\n").await;
    for kind in ["stream_event", "assistant", "user", "system", "control_response", "command_lifecycle"] {
        engine.write(json!({"type": kind, "subtype": 1, "event": [], "message": "?", "response": 3})).await;
    }
    engine.write(json!({"type": "control_request", "request_id": 0, "request": {"subtype": "future_confirm"}})).await;
    let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
    engine.write_raw(format!("{{\"type\":\"control_request\",\"request_id\":1,\"request\":{deep}}}\n")).await;
    for (id, named) in [(0, "future_confirm"), (1, "unreadable")] {
        engine.take(json!({"response": {"subtype": "error", "request_id": id}})).await;
        assert!(chat.message("info").await.contains(named));
    }
    let odd_result = json!({"type": "result", "result": 5, "errors": {}, "model_usage_since_last_result": {"m": 1}});
    engine.write_all(&[reply("alive"), odd_result]).await;
    assert_eq!(text_of(&chat.finish(&execution).await), "alive");
}

#[tokio::test]
async fn a_page_to_open_is_a_card_with_its_link() {
    let Played { mut chat, mut engine } = Played::new().await;
    let url = "http://127.0.0.1/sign-in";
    let request = json!({"subtype": "elicitation", "mcp_server_name": "shop", "mode": "url", "url": url});
    engine.write(json!({"type": "control_request", "request_id": "e", "request": request})).await;
    let card = chat.event("approval_request", json!({"name": "mcp_elicitation", "url": url})).await;
    chat.send("approve", json!({"call_id": card["call_id"], "decision": "deny"})).await;
    engine.take(json!({"response": {"request_id": "e", "response": {"action": "decline"}}})).await;

    let request = json!({"subtype": "elicitation", "mode": "url", "url": "file:///notes"});
    engine.write(json!({"type": "control_request", "request_id": "f", "request": request})).await;
    assert_has(&chat.card().await, json!({"name": "mcp_elicitation", "url": null}));
}
