//! Replies, tool cards, steering, interrupts and failures.

use std::fs;

use jucode_testkit::{
    USAGE, count, counted, cut, eventually, fail, fail_saying, say, script, stall, text_of, think, tool,
};
use serde_json::{Value, json};

use super::{begin, begin_with, command, last_request, sandboxed};
use crate::engines::support::{assert_has, assert_says, cards, close, image, of_type, said, send, told};

#[tokio::test]
async fn a_turn_streams_reasoning_a_plan_and_a_reply() {
    let (_daemon, mut client, session) = begin("manual").await;
    let plan = tool("update_plan", json!({"plan": [{"step": "look", "status": "in_progress"}]}));
    let frames = client.turn(&session, &[plan, think("hmm", "signed").then(count(30))]).await;

    assert_eq!(text_of(&frames), counted(30));
    assert_has(of_type(&frames, "plan")[0], json!({"plan": [{"step": "look", "status": "in_progress"}]}));
    assert_has(of_type(&frames, "context_usage")[0], json!({"tokens": USAGE.input + USAGE.output}));
    let items = client.transcript(&session).await;
    assert_eq!((said(&items, "reasoning"), said(&items, "assistant")), (vec!["hmm"], vec![&*counted(30)]));
    assert_has(items.last().unwrap(), json!({"cut_off": null}));
}

#[tokio::test]
async fn each_request_is_counted_once_across_a_resume_and_a_compaction() {
    let (daemon, mut client, session) = begin("full-access").await;
    client.turn(&session, &[sandboxed("true"), say("one")]).await;
    close(&mut client, &session).await;
    client.turn(&session, &[say("two")]).await;
    command(&mut client, &session, "/compact").await;
    let compaction = client.take(json!({"type": "user_message", "content": "/compact"})).await;
    let frames = client.finish(compaction["execution_id"].as_str().unwrap(), "completed").await;

    assert_eq!((of_type(&frames, "compaction_start").len(), of_type(&frames, "compaction_end").len()), (1, 1));
    let usages = of_type(&client.frames, "usage");
    let by_codex = daemon.model.requests().into_iter().filter(|request| request.path == "/v1/responses");
    assert_eq!((usages.len(), by_codex.count()), (4, 4));
    let each = json!({
        "input_tokens": USAGE.input,
        "cached_input_tokens": USAGE.cached,
        "output_tokens": USAGE.output,
        "reasoning_tokens": USAGE.reasoning,
    });
    usages.into_iter().for_each(|usage| assert_has(usage, each.clone()));
}

#[tokio::test]
async fn a_flood_of_output_is_shown_live_in_few_small_updates() {
    let (daemon, mut client, session) = begin("full-access").await;
    // Codex misses a command's earliest output, so the flood waits until a tick has come through.
    let flood = "until [ -e go ]; do echo tick; sleep 0.02; done; i=0; while [ $i -lt 9000 ]; do echo line $i; \
                 i=$((i+1)); done; echo last; until [ -e end ]; do sleep 0.02; done; exit 3";
    let execution = client.start(&session, &[sandboxed(flood), say("done")]).await;
    client.take(json!({"type": "tool_update"})).await;
    fs::write(daemon.project.join("go"), "").unwrap();
    let shown = loop {
        let update = client.take(json!({"type": "tool_update", "name": "bash"})).await;
        let card: Value = serde_json::from_str(update["output"].as_str().unwrap()).unwrap();
        if card["stdout"].as_str().unwrap().ends_with("last\n") {
            break card;
        }
    };
    fs::write(daemon.project.join("end"), "").unwrap();
    let frames = client.finish(&execution, "completed").await;

    assert_eq!((shown["stdout"].as_str().unwrap().len(), &shown["truncated"]), (8 << 10, &json!(true)));
    assert!(of_type(&frames, "tool_update").len() < 200);
    assert_has(of_type(&frames, "tool_start")[0], json!({"name": "bash", "summary": flood}));
    assert_has(of_type(&frames, "tool_output")[0], json!({"is_error": true}));
    assert_has(&cards(&frames)[0], json!({"command": flood, "exit_code": 3, "stderr": "", "error": null}));
    assert!(cards(&frames)[0]["stdout"].as_str().unwrap().contains("line 0\n"));
}

#[tokio::test]
async fn an_image_reaches_the_model() {
    let (daemon, mut client, session) = begin("manual").await;
    let message = json!({"session": session, "content": "look", "images": [image(&daemon)]});
    let admitted = client.call("user_message", message).await;
    client.finish(admitted["execution_id"].as_str().unwrap(), "completed").await;
    assert!(last_request(&daemon).to_string().contains("data:image/png;base64,"));
}

#[tokio::test]
async fn a_steered_message_cuts_the_reply_and_joins_the_turn() {
    let (daemon, mut client, session) = begin("manual").await;
    let execution = client.start(&session, &[say("first").then(stall())]).await;
    client.take(json!({"type": "assistant_delta"})).await;
    let steered = script("instead", &[say("second")]);
    send(&mut client, &session, &steered).await;
    client.send("steer", json!({"session": session})).await;
    client.finish(&execution, "completed").await;

    let items = client.transcript(&session).await;
    let rest = json!([{"content": "first", "cut_off": true}, {"content": steered}, {"content": "second"}]);
    assert_has(&json!(items[1..]), rest);
    assert_eq!(daemon.model.turn_requests().len(), 2);
}

#[tokio::test]
async fn a_steered_message_that_an_interrupt_overtakes_is_read_once() {
    let (daemon, mut client, session) = begin("manual").await;
    let execution = client.start(&session, &[super::shell("true")]).await;
    client.take(json!({"type": "approval_request"})).await;
    send(&mut client, &session, "the steered one").await;
    client.send("steer", json!({"session": session})).await;
    client.take(json!({"type": "status", "message": "steering"})).await;
    client.send("interrupt", json!({"session": session})).await;
    client.finish(&execution, "interrupted").await;
    client.turn(&session, &[say("after")]).await;

    assert_eq!(last_request(&daemon)["input"].to_string().matches("the steered one").count(), 1);
}

#[tokio::test]
async fn an_interrupt_leaves_no_command_alive() {
    let (daemon, mut client, session) = begin("full-access").await;
    let execution = client.start(&session, &[sandboxed("sleep 771")]).await;
    eventually("the command runs", || daemon.running("771") == 1).await;
    client.send("interrupt", json!({"session": session})).await;
    client.finish(&execution, "interrupted").await;

    eventually("the command ends", || daemon.running("771") == 0).await;
    let frames = client.turn(&session, &[say("back")]).await;
    assert_eq!((text_of(&frames), cards(&frames)), ("back".to_owned(), vec![]));
    assert!(!client.frames.iter().any(|frame| frame.to_string().contains("did not stop")));
}

#[tokio::test]
async fn a_command_that_outlasts_its_turn_is_a_task_that_can_be_stopped() {
    let (daemon, mut client, session) = begin("full-access").await;
    let server = "until [ -e go ]; do echo tick; sleep 0.02; done; exec sleep 772";
    let serve = tool("exec_command", json!({"cmd": server, "yield_time_ms": 250}));
    let frames = client.turn(&session, &[serve, say("it runs")]).await;
    assert_has(&cards(&frames)[0], json!({"command": server, "running": true}));
    let tasks = client.take(json!({"type": "background_tasks", "tasks": [{"description": server}]})).await;
    let task = json!({"session": session, "task_id": tasks["tasks"][0]["id"]});
    fs::write(daemon.project.join("go"), "").unwrap();
    eventually("the server runs", || daemon.running("772") == 1).await;

    client.send("task_output", task.clone()).await;
    client.take(json!({"type": "task_output", "task_id": task["task_id"], "error": null})).await;
    client.send("stop_task", task).await;
    client.take(json!({"type": "task_done", "status": "stopped"})).await;
    eventually("the server ends", || daemon.running("772") == 0).await;
}

#[tokio::test]
async fn a_broken_stream_is_retried_and_a_refusal_fails_only_its_turn() {
    let (_daemon, mut client, session) = begin("manual").await;
    let frames = client.turn(&session, &[say("half").then(cut()).only_first(1).then(say("whole"))]).await;
    assert_has(of_type(&frames, "retrying")[0], json!({"attempt": 1}));
    assert_eq!(said(&client.transcript(&session).await, "assistant"), ["half", "whole"]);

    for (step, words) in [(fail_saying(400, "no such thing"), "no such thing"), (fail(401), "key in SCRIPTED_KEY")] {
        let execution = client.start(&session, &[step]).await;
        assert_says(of_type(&client.finish(&execution, "failed").await, "error")[0], words);
    }
    assert_eq!(text_of(&client.turn(&session, &[say("fine")]).await), "fine");
}

#[tokio::test]
async fn a_signed_out_codex_fails_the_turn_and_says_how_to_sign_in() {
    let wants_login = |config: &str| config.replace(r#"env_key = "SCRIPTED_KEY""#, "requires_openai_auth = true");
    let (daemon, mut client, session) = begin_with("manual", wants_login).await;
    let execution = send(&mut client, &session, "hello").await;
    client.finish(&execution, "failed").await;
    told(&mut client, "error", "not signed in. Send /login").await;
    assert!(daemon.model.turn_requests().is_empty());
}
