//! Replies, tool cards, usage, steering and failures.

use std::fs;

use super::*;

/// One white pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\xff\xff\xff\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[tokio::test]
async fn a_turn_streams_and_each_request_is_counted_once() {
    let mut chat = Chat::new().await;
    let steps = [think("hmm", "signed").then(say("looking")).then(shell("echo hi")), count(3)];
    let frames = chat.turn(&steps).await;
    assert_eq!(text_of(&frames), "looking0 1 2 ");
    assert_eq!(of_type(&frames, "reasoning_delta")[0]["delta"], "hmm");
    assert_eq!(of_type(&frames, "assistant_uuid").len(), 2);
    let request = json!({"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 10, "reasoning_tokens": 4});
    assert_has(&json!(of_type(&frames, "usage")), json!([request, request]));
    let context = of_type(&frames, "context_usage").pop().unwrap();
    assert_eq!(context["tokens"], 110);

    let items = chat.reopen(json!({})).await;
    let roles: Vec<_> = items.iter().map(|item| item["role"].as_str().unwrap()).collect();
    assert_eq!(roles, ["user", "reasoning", "assistant", "tool", "assistant"]);
    let later = of_type(&chat.turn(&[say("more")]).await, "context_usage").pop().unwrap().clone();
    let (two, three) = (context["cost"].as_f64().unwrap(), later["cost"].as_f64().unwrap());
    assert!(two > 0.0 && (three - two * 1.5).abs() < 1e-9, "two requests cost {two}, and three {three}");
}

#[tokio::test]
async fn tool_calls_become_the_cards_that_clients_draw() {
    let (mut daemon, _) = daemon().await;
    daemon.env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1").env("CLAUDE_CODE_ENABLE_TASKS", "0");
    let path = daemon.project.join("a.txt");
    let mut chat = Chat::with(daemon, json!({"approval_mode": "auto-edit"})).await;
    let steps = [
        tool("Write", json!({"file_path": path, "content": "a\nb\n"})),
        tool("Edit", json!({"file_path": path, "old_string": "b", "new_string": "c"})),
        tool("Read", json!({"file_path": path})),
        shell("cat a.txt"),
        shell("cat missing"),
        tool("Read", json!({"file_path": path.with_extension("no")})),
        tool("TodoWrite", json!({"todos": [{"content": "Test", "status": "in_progress", "activeForm": "Testing"}]})),
    ];
    let frames = chat.turn(&steps).await;
    let header = format!("--- a{0}\n+++ b{0}\n", path.display());
    let plan = json!([{"step": "Test", "status": "in_progress"}]);
    let expected = json!([
        {"path": path, "diff": format!("{header}@@ -0,0 +1,2 @@\n+a\n+b\n")},
        {"path": path, "diff": format!("{header}@@ -1,2 +1,2 @@\n a\n-b\n+c\n")},
        {"path": path, "kind": "text", "content": "a\nc\n"},
        {"command": "cat a.txt", "exit_code": 0, "stdout": "a\nc", "stderr": ""},
        {"command": "cat missing", "exit_code": 1},
        {"path": path.with_extension("no"), "content": null},
        {"plan": plan},
    ]);
    assert_has(&json!(cards(&frames)), expected);
    let ends = of_type(&frames, "tool_output");
    assert_has(
        &json!(ends[3..6]),
        json!([{"name": "bash", "is_error": false}, {"is_error": true}, {"is_error": true}]),
    );
    assert_eq!(of_type(&frames, "plan")[0]["plan"], plan);
}

#[tokio::test]
async fn the_task_list_is_a_plan() {
    let (mut daemon, _) = daemon().await;
    daemon.env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    let mut chat = Chat::with(daemon, json!({})).await;
    let create = |subject| tool("TaskCreate", json!({"subject": subject, "description": subject}));
    let steps = [create("Build"), create("Ship"), tool("TaskUpdate", json!({"taskId": "1", "status": "completed"}))];
    let plan = of_type(&chat.turn(&steps).await, "plan").pop().unwrap().clone();
    assert_eq!(plan["plan"], json!([{"step": "Build", "status": "completed"}, {"step": "Ship", "status": "pending"}]));
}

#[tokio::test]
async fn an_image_goes_as_a_block_and_a_large_one_as_a_path() {
    let mut chat = Chat::new().await;
    let (small, large) = (chat.daemon.project.join("small.gif"), chat.daemon.project.join("large.gif"));
    fs::write(&small, GIF).unwrap();
    fs::write(&large, [GIF, &vec![0; 3_750_000]].concat()).unwrap();
    chat.send("user_message", json!({"content": "look", "images": [small, large]})).await;
    chat.next_turn().await;
    assert_eq!(chat.last_request()["messages"].to_string().matches(r#""type":"image""#).count(), 1);
    let message = chat.daemon.model.turn_requests()[0].user_messages().join("\n");
    let path = message.split_once("with the Read tool: ").unwrap().1.lines().next().unwrap();
    assert_eq!(fs::metadata(path).unwrap().len(), fs::metadata(large).unwrap().len());
}

/// Starts a turn that waits at a gate, and steers a second message into it.
async fn steered(chat: &mut Chat, first: Step) -> (String, String) {
    let running = chat.start(&[say("one").then(gate("held")).then(first)]).await;
    chat.daemon.model.reached("held").await;
    let second = chat.start(&[say("two")]).await;
    chat.send("steer", json!({})).await;
    chat.event("status", json!({"message": "steering"})).await;
    // Claude Code reads in order, so it has the message once it answers this.
    chat.send("permission_rules", json!({})).await;
    chat.event("permission_rules", json!({})).await;
    (running, second)
}

/// How often the model's last request holds a script that says these words.
fn times_read(chat: &Chat, words: &str) -> usize {
    chat.last_request()["messages"].to_string().matches(&format!(r#"\"text\":\"{words}\""#)).count()
}

#[tokio::test]
async fn a_steered_message_joins_the_running_turn() {
    let mut chat = Chat::new().await;
    let (running, second) = steered(&mut chat, shell("echo hi")).await;
    chat.daemon.model.open("held");
    let frames = chat.finish(&running).await;
    assert_eq!(of_type(&frames, "user_message")[1]["execution_id"], second);
    assert_eq!(times_read(&chat, "two"), 1);
    assert_eq!(text_of(&chat.turn(&[say("three")]).await), "three");
}

#[tokio::test]
async fn a_steered_message_that_misses_its_turn_runs_next_and_once() {
    for outcome in ["completed", "interrupted"] {
        let mut chat = Chat::new().await;
        let (running, second) = steered(&mut chat, say("")).await;
        match outcome {
            "completed" => chat.daemon.model.open("held"),
            _ => chat.send("interrupt", json!({})).await,
        }
        assert_eq!(text_of(&chat.client.finish(&running, outcome).await), "one");
        assert_eq!(text_of(&chat.finish(&second).await), "two");
        assert_eq!(text_of(&chat.turn(&[say("three")]).await), "three");
        assert_eq!(times_read(&chat, "two"), 1);
    }
}

#[tokio::test]
async fn retries_and_fallbacks_are_shown_and_a_failure_has_the_providers_words() {
    let mut chat = Chat::new().await;
    // Claude Code tries other models only until one has answered.
    let execution = chat.start(&[fail_saying(400, "no such luck")]).await;
    let frames = chat.client.finish(&execution, "failed").await;
    assert!(of_type(&frames, "error")[0]["message"].as_str().unwrap().contains("no such luck"));
    let fallback = &of_type(&frames, "model_fallback")[0];
    assert!(fallback["from"] != fallback["to"] && fallback["reason"] != "", "{fallback}");
    assert_eq!(text_of(&frames), "");

    let frames = chat.turn(&[fail(500).retry_after(0).only_first(1).then(say("recovered"))]).await;
    assert_eq!((&of_type(&frames, "retrying")[0]["attempt"], text_of(&frames).as_str()), (&json!(1), "recovered"));
}

#[tokio::test]
async fn a_signed_out_engine_fails_the_turn_and_says_how_to_sign_in() {
    let (mut daemon, _) = daemon().await;
    daemon.env("ANTHROPIC_API_KEY", "");
    let mut chat = Chat::with(daemon, json!({})).await;
    let execution = chat.start(&[say("never")]).await;
    assert_eq!(text_of(&chat.client.finish(&execution, "failed").await), "");
    assert!(chat.message("error").await.contains("claude auth login"));
}

#[tokio::test]
async fn other_commands_run_as_messages_and_clear_moves_to_a_new_conversation() {
    let mut chat = Chat::new().await;
    chat.turn(&[say("heron")]).await;
    chat.command("/compact").await;
    let frames = chat.next_turn().await;
    assert_eq!(["compaction_start", "compaction_end", "usage"].map(|kind| of_type(&frames, kind).len()), [1, 1, 1]);
    chat.command("/usage").await;
    assert!(text_of(&chat.next_turn().await).contains("cost"));

    chat.turn(&[say("stork")]).await;
    chat.command("/clear").await;
    chat.next_turn().await;
    chat.turn(&[say("crane")]).await;
    chat.reopen(json!({})).await;
    chat.turn(&[say("again")]).await;
    assert!(chat.model_read("crane") && !chat.model_read("stork"));
}

#[tokio::test]
async fn the_next_prompt_is_suggested() {
    let (mut daemon, _) = daemon().await;
    daemon.env("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "true");
    let mut chat = Chat::with(daemon, json!({})).await;
    chat.turn(&[say("one")]).await;
    chat.turn(&[say("two")]).await;
    assert_eq!(chat.event("prompt_suggestion", json!({})).await["text"], "ok");
}
