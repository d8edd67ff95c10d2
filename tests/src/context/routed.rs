use jucode_testkit::Decision::{Choose, Fail, Stall};

use super::*;
use crate::support::messages;

const ROUTER_KEY: &str = "router-key-0123456789";

async fn routed(mut router_settings: Value, settings: Value) -> (ScriptedRouter, Rig) {
    let (router, mut daemon) = (ScriptedRouter::start().await, Daemon::new().await);
    router_settings["base_url"] = json!(router.base_url());
    daemon.configure(json!({"loop": "routed", "router": router_settings})).configure(settings);
    daemon.env("TYPESAFE_API_KEY", ROUTER_KEY).model.answer_titles(say("the answer"));
    (router, Rig::start(daemon).await)
}

fn action(arguments: Value) -> Step {
    tool("selected_action", arguments)
}

fn command(command: &str) -> Step {
    action(json!({"command": command}))
}

fn field(rig: &Rig, kind: &str, name: &str) -> Vec<String> {
    rig.records(kind).iter().map(|record| record["data"][name].as_str().unwrap().to_owned()).collect()
}

fn choices(request: &Recorded) -> Vec<String> {
    let question = request.body["questions"].as_object().unwrap().values().next().unwrap();
    question["criteria"].as_object().unwrap().keys().cloned().collect()
}

#[tokio::test]
async fn the_router_picks_the_tool_and_the_model_only_writes_its_arguments() {
    for (api, forced) in [
        ("chat", json!({"tool_choice": {"function": {"name": "selected_action"}}, "parallel_tool_calls": false})),
        ("responses", json!({"tool_choice": {"name": "selected_action"}, "parallel_tool_calls": false})),
        ("anthropic", json!({"tool_choice": {"name": "selected_action", "disable_parallel_tool_use": true}})),
    ] {
        let (router, mut rig) = routed(json!({}), json!({"protocol": api})).await;
        router.choose(&["bash"]);
        let eager =
            say("a draft").then(command("echo made$((6 * 7))[$TYPESAFE_API_KEY]")).then(command("touch second"));
        let frames = rig.turn("build", &[eager]).await;
        assert_eq!((text_of(&frames).as_str(), count_of(&frames, "tool_output")), ("the answer", 1), "{api}");
        let body = rig.last_request().body;
        assert!(contains(&body, &forced) && body["tools"].as_array().unwrap().len() == 1, "{body}");

        assert_eq!(field(&rig, "route", "choice"), ["bash", "done", "done"]);
        assert_eq!(field(&rig, "usage", "stage"), ["route", "arguments", "route", "completion_review", "answer"]);
        assert_eq!(field(&rig, "tool_finished", "tool"), ["bash"]);
        let usage = json!({"provider": "typesafe", "model": "jev-scripted", "usage": {"input_tokens": 7}});
        assert!(contains(&rig.records("usage")[0]["data"], &usage));
        let review = router.requests().pop().unwrap();
        assert_eq!(review.headers["authorization"], format!("Bearer {ROUTER_KEY}"));
        assert!(review.body["model"] == "jev-latest" && review.body["state"].to_string().contains("made42[]"));
    }
}

#[tokio::test]
async fn a_review_that_finds_work_left_routes_again_without_done() {
    let (router, mut rig) = routed(json!({}), json!({})).await;
    rig.turn("what next?", &[]).await;
    router.choose(&["done", "continue", "bash"]);
    rig.turn("proceed", &[command("touch ran")]).await;
    assert!(rig.daemon.project.join("ran").exists());
    let requests = &router.requests()[2..];
    assert_eq!(choices(&requests[1]), ["done", "continue", "ask"]);
    let offered = |name: &str| [0, 2].map(|at| choices(&requests[at]).iter().any(|choice| choice == name));
    assert_eq!([offered("done"), offered("ask"), offered("recall")], [[true, false], [true; 2], [true; 2]]);
    assert!(contains(&requests[0].body["state"], &json!({"previous_reply": "the answer", "current_records": []})));
}

#[tokio::test]
async fn the_router_is_told_of_plan_mode_of_steering_and_of_images() {
    let (router, mut rig) = routed(json!({}), json!({})).await;
    let told = |words: &str| -> Vec<_> {
        router.requests().iter().map(|request| request.body.to_string().contains(words)).collect()
    };
    let picture = rig.daemon.project.join("a.gif");
    fs::write(&picture, "GIF89a").unwrap();
    router.choose(&["bash"]);
    let execution = rig.client.start(&rig.session, &[gate("steered").then(command("true"))]).await;
    rig.daemon.model.reached("steered").await;
    rig.client.call("user_message", json!({"session": rig.session, "content": "so", "images": [picture]})).await;
    rig.client.call("steer", json!({"session": rig.session})).await;
    rig.daemon.model.open("steered");
    rig.client.finish(&execution, "completed").await;

    rig.client.call("set_approval_mode", json!({"session": rig.session, "mode": "plan"})).await;
    router.choose(&["done", "continue", "propose_plan"]);
    rig.turn_ending("change it", &[action(json!({"title": "T", "plan": "steps"}))], "needs_input").await;
    assert_eq!(field(&rig, "plan_proposed", "markdown"), ["steps"]);
    assert_eq!(told("both must be met"), [false, true, true, false, false, false]);
    assert_eq!(told("attached_images"), told("both must be met"));
    assert_eq!(told("is in plan mode, where nothing"), [false, false, false, true, true, true]);
}

#[tokio::test]
async fn ask_and_a_flat_decision_pause_and_run_nothing() {
    let (router, mut rig) = routed(json!({"confidence_floor": 0.5}), json!({})).await;
    router.choose(&["ask", "done", "ask"]);
    for _ in 0..2 {
        assert_eq!(text_of(&rig.turn_ending("vague", &[command("touch ran")], "needs_input").await), "the answer");
    }
    router.decide(&[Choose("bash", 0.49), Choose("bash", 0.5)]);
    let frames = rig.turn_ending("vague", &[command("touch ran")], "needs_input").await;
    assert!(messages(&frames, "info").contains("0.49, under the floor of 0.5"));
    assert!(!rig.daemon.project.join("ran").exists());
    rig.turn("exact", &[command("touch ran")]).await;
    assert!(rig.daemon.project.join("ran").exists());
}

#[tokio::test]
async fn invalid_arguments_run_nothing_and_pause_when_they_repeat() {
    let (router, mut rig) = routed(json!({}), json!({})).await;
    router.choose(&["bash"; 4]);
    let frames = rig.turn_ending("go", &vec![action(json!({"command": 1})); 3], "needs_input").await;
    assert!(messages(&frames, "info").contains("`bash` call failed 3 times"));
    let frames = rig.turn_ending("go", &[say("no call")], "failed").await;
    assert!(messages(&frames, "error").contains("wrote no arguments") && text_of(&frames).is_empty());
}

#[tokio::test]
async fn the_router_s_failures_are_retried_or_named_and_an_interrupt_does_not_wait() {
    let (router, mut rig) = routed(json!({}), json!({})).await;
    router.decide(&[Fail(503)]);
    assert_eq!(count_of(&rig.turn("go", &[]).await, "retrying"), 1);
    for (decision, words) in [
        (Fail(401), "HTTP 401: scripted failure (check the router's API key)"),
        (Fail(200), "no choice with a confidence"),
        (Choose("format_disk", 1.0), "not offered"),
    ] {
        router.decide(&[decision]);
        let error = messages(&rig.turn_ending("go", &[], "failed").await, "error");
        assert!(error.contains(words), "{error}");
    }
    router.decide(&[Stall]);
    let execution = rig.client.start(&rig.session, &[]).await;
    router.exhausted().await;
    rig.client.send("interrupt", json!({"session": rig.session})).await;
    rig.client.finish(&execution, "interrupted").await;
}

#[tokio::test]
async fn each_model_is_sent_no_more_than_its_byte_budget() {
    let (router, mut rig) =
        routed(json!({"context_bytes": 12_000, "generator_context_bytes": 40_000}), json!({})).await;
    for number in 0..6 {
        router.choose(&["bash"]);
        rig.turn(&format!("rule-{number}."), &[command("printf %09000d 1")]).await;
    }
    let sizes = |requests: Vec<Recorded>| requests.iter().map(|it| it.body.to_string().len()).max().unwrap();
    assert!(sizes(router.requests()) < 12_100 && (20_000..41_000).contains(&sizes(rig.daemon.model.requests())));
    assert!(rig.records("route").iter().all(|route| route["data"]["context_bytes"].as_u64().unwrap() <= 12_000));
    let state = router.requests().pop().unwrap().body["state"].to_string();
    assert!((0..6).all(|number| state.contains(&format!("rule-{number}."))) && !rig.records("compaction").is_empty());

    let long = json!({"session": rig.session, "content": "x".repeat(12_000)});
    assert_eq!(rig.client.refusal("user_message", long).await["code"], "too_large");
    rig.turn(&"x".repeat(4_000), &[]).await;
    assert!(messages(&rig.turn_ending(&"y".repeat(4_000), &[], "needs_input").await, "info").contains("/unpin"));
    rig.command("/unpin", "info", "now holds").await;
    rig.turn("go on", &[]).await;
}

#[tokio::test]
async fn arguments_that_the_schema_fixes_need_no_model() {
    let server = concat!(env!("CARGO_MANIFEST_DIR"), "/src/context/fixed_tool.mjs");
    let servers = json!({"mcp_servers": [{"name": "fixed", "command": "node", "args": [server]}]});
    for (policy, generations) in [("deterministic", 0), ("off", 1)] {
        let (router, mut rig) = routed(json!({"argument_offload": policy}), servers.clone()).await;
        rig.client.take(json!({"type": "mcp_servers", "servers": [{"state": "connected"}]})).await;
        router.choose(&["mcp__fixed__status"]);
        rig.turn("check", &[action(json!({"format": "short"}))]).await;
        assert_eq!(rig.daemon.model.turn_requests().len(), generations);
        assert_eq!(field(&rig, "argument_offload", "tool"), vec!["mcp__fixed__status"; 1 - generations]);
        assert_eq!(field(&rig, "tool_finished", "for_model"), [r#"{"format":"short"}"#]);
    }
}

#[tokio::test]
async fn settings_that_cannot_work_are_named() {
    let mut daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    for (settings, words) in [
        (json!({"loop": "smart"}), "direct or routed"),
        (json!({"loop": "routed", "router": {"confidence_floor": 35}}), "from 0 to 1"),
        (json!({"router": {"context_bytes": 30_000}}), "28000"),
        (json!({"router": {"argument_offload": "bounded"}}), "deterministic or off"),
    ] {
        let refusal = client.refusal("session_create", json!({"cwd": daemon.configure(settings).project})).await;
        assert!(refusal["message"].as_str().unwrap().contains(words), "{refusal}");
    }
}
