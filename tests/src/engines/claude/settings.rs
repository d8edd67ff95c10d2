//! The model and its switches, side questions and names.

use super::*;

#[tokio::test]
async fn commands_pick_the_model_and_its_switches_and_another_process_keeps_them() {
    let mut chat = Chat::with(daemon().await.0, json!({"model": "sonnet", "effort": "low", "ultracode": true})).await;
    let status = chat.event("model_status", json!({})).await;
    assert_has(&status, json!({"reasoning_effort": "low", "ultracode": true, "fast_available": false}));
    assert!(status["model"].as_str().unwrap().contains("sonnet") && status["context_window"].as_u64() > Some(0));
    let commands = chat.event("command_list", json!({})).await.to_string();
    assert!(commands.contains("/btw") && commands.contains("/compact"));

    chat.command("/fast on").await;
    assert!(chat.message("info").await.starts_with("Fast mode stays off"));
    chat.command("/model fable high").await;
    let wanted = json!({"reasoning_effort": "high", "ultracode": true, "fast": false, "fast_available": true});
    chat.event("model_status", wanted).await;
    for command in ["/fast", "/thinking off", "/effort ultracode off", "/effort max"] {
        chat.command(command).await;
    }
    let wanted = json!({"reasoning_effort": "max", "ultracode": false, "fast": true, "thinking_summaries": false});
    chat.event("model_status", wanted.clone()).await;

    chat.reopen(json!({})).await;
    assert_has(&chat.event("model_status", json!({})).await, wanted);
    chat.command("/model").await;
    let view = chat.event("model_view", json!({"active_effort": "max"})).await;
    let active: Vec<_> = view["models"].as_array().unwrap().iter().filter(|model| model["active"] == true).collect();
    assert_has(&json!(active), json!([{"model": "fable"}]));
    assert!(of_type(&chat.turn(&[think("hmm", "signed").then(say("hi"))]).await, "reasoning_delta").is_empty());
    assert_has(&chat.last_request(), json!({"speed": "fast", "output_config": {"effort": "max"}}));
}

#[tokio::test]
async fn bad_options_and_commands_are_refused_by_name() {
    let mut chat = Chat::new().await;
    for (command, cause) in
        [("/effort huge", "no effort"), ("/model --help", "name"), ("/fast 1", "on|off"), ("/btw", "usage")]
    {
        chat.command(command).await;
        assert!(chat.message("error").await.contains(cause), "{command}");
    }
    let unsaved = "00000000-0000-4000-8000-000000000000";
    for (option, value) in [("model", "--version"), ("effort", "--x"), ("resume_at", "--x"), ("resume_at", unsaved)] {
        let fields = json!({"cwd": chat.daemon.project, "engine": "claude", "options": {option: value}});
        let refusal = chat.client.refusal("session_create", fields).await;
        assert!(refusal["code"] == "bad_request" && refusal["message"].as_str().unwrap().contains(option), "{refusal}");
    }
}

#[tokio::test]
async fn a_side_question_is_answered_in_mid_turn_and_never_joins_the_conversation() {
    let mut chat = Chat::new().await;
    let execution = chat.start(&[gate("held").then(say("done"))]).await;
    chat.daemon.model.reached("held").await;
    let question = script("a heron?", &[say("a bird")]);
    chat.command(&format!("/btw {question}")).await;
    assert_has(&chat.event("side_answer", json!({})).await, json!({"question": question, "answer": "a bird"}));
    chat.daemon.model.open("held");
    assert_eq!(text_of(&chat.finish(&execution).await), "done");
    chat.turn(&[say("next")]).await;
    assert!(!chat.model_read("heron"));
}

#[tokio::test]
async fn a_name_is_shared_both_ways() {
    let mut chat = Chat::new().await;
    chat.turn(&[say("hi")]).await;
    chat.command("/rename From Claude").await;
    chat.next_turn().await;
    assert_eq!(chat.client.row(&chat.session).await["title"], "From Claude");

    chat.send("session_meta", json!({"title": "--From a client"})).await;
    chat.turn(&[say("hi")]).await;
    let file = archive::saved_file(&chat.daemon, &chat.session);
    let saved = || std::fs::read_to_string(&file).unwrap();
    eventually("the name is saved", || saved().contains(r#""customTitle":"--From a client""#)).await;

    chat.command("/rename The last word").await;
    chat.next_turn().await;
    kill_engine(&chat.daemon);
    told(&mut chat.client, "info", "starts again").await;
    chat.turn(&[say("hi")]).await;
    close(&mut chat.client, &chat.session).await;
    assert!(saved().rsplit(r#""customTitle":"#).next().unwrap().starts_with(r#""The last word""#));
}
