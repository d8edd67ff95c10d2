use super::*;
use crate::support::messages;

/// Prints 9 KB, and a word that is not in the command.
fn noisy(number: usize) -> Step {
    bash(&format!("seq 2000; echo out$((0 + {number}))put"))
}

fn checkpoints(rig: &Rig) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(rig.daemon.journal(&rig.session).parent().unwrap()).unwrap();
    files.map(|file| file.unwrap().path()).filter(|path| path.to_string_lossy().contains("/context-")).collect()
}

#[tokio::test]
async fn a_long_session_keeps_every_request_and_only_a_compaction_changes_its_prefix() {
    let mut rig = Rig::new(window(24_000)).await;
    let mut compactions = 0;
    for number in 0..14 {
        compactions += count_of(&rig.turn(&format!("rule-{number}."), &[noisy(number)]).await, "compaction_end");
    }
    let requests = rig.daemon.model.turn_requests();
    let sent: Vec<_> = requests.iter().map(|request| request.body["messages"].as_array().unwrap()).collect();
    assert_eq!(sent.windows(2).filter(|pair| !pair[1].starts_with(pair[0])).count(), compactions);
    assert!((2..=5).contains(&compactions), "{compactions}");
    assert!(requests.iter().all(|request| request.body.to_string().len() < 24_000 * 4));
    let last = rig.last_request().body.to_string();
    assert!((0..14).all(|number| last.contains(&format!("rule-{number}."))) && last.contains("out13put"));

    let items = rig.client.transcript(&rig.session).await;
    let in_role = |role: &str| items.iter().filter(|item| item["role"] == role).count();
    assert_eq!([in_role("compaction"), in_role("tool"), checkpoints(&rig).len()], [compactions, 14, 1]);
    let record = &rig.records("compaction")[compactions - 1];
    assert!(record["data"]["through"].as_u64() < record["seq"].as_u64());
    assert!(checkpoints(&rig)[0].ends_with(record["data"]["checkpoint"].as_str().unwrap()));
}

#[tokio::test]
async fn one_long_turn_is_compacted_as_it_runs_and_runs_each_call_once() {
    for api in ["chat", "responses", "anthropic"] {
        let mut daemon = Daemon::new().await;
        daemon.configure(window(24_000)).configure(json!({"protocol": api}));
        let mut rig = Rig::start(daemon).await;
        let steps: Vec<_> = (0..8).map(|step| bash(&format!("seq 2000; echo {step} >> ran"))).collect();
        let frames = rig.turn("go", &steps).await;
        assert!(count_of(&frames, "compaction_end") > 0 && messages(&frames, "status").contains("compacting"), "{api}");
        assert_eq!(fs::read_to_string(rig.daemon.project.join("ran")).unwrap(), "0\n1\n2\n3\n4\n5\n6\n7\n");
        let results = rig.last_request().tool_results();
        assert!(results[0].starts_with("[Archived] seq ") && results[0].ends_with("ok, exit code 0"), "{}", results[0]);
        assert!(results[7].contains("1000\n1001"));
    }
}

#[tokio::test]
async fn a_checkpoint_outlasts_a_crash_and_the_journal_replaces_a_damaged_one() {
    let mut rig = Rig::new(window(24_000)).await;
    for number in 0..7 {
        rig.turn(&format!("rule-{number}."), &[noisy(number)]).await;
    }
    rig.command("/compact", "info", "now holds").await;
    rig.turn("before", &[]).await;
    let before = rig.last_request().body["messages"].as_array().unwrap().clone();
    rig.restart(|_| {}).await;
    rig.turn("after", &[]).await;
    assert!(rig.last_request().body["messages"].as_array().unwrap().starts_with(&before));

    rig.restart(|rig| fs::write(&checkpoints(rig)[0], "{\"arch").unwrap()).await;
    assert_eq!(count_of(&rig.turn("again", &[]).await, "compaction_end"), 1);
    let said = rig.last_request().user_messages().concat();
    assert!((0..7).all(|number| said.contains(&format!("rule-{number}."))) && said.contains("after"));
}

#[tokio::test]
async fn a_branch_takes_only_its_own_checkpoints_and_pins() {
    let mut rig = Rig::new(json!({})).await;
    for text in ["first-word", "second-word", "third-word"] {
        rig.turn(text, &[]).await;
    }
    rig.command("/unpin", "info", "now holds").await;
    rig.turn("fourth-word", &[]).await;
    let ends: Vec<_> = rig.records("turn_ended").iter().map(|record| record["seq"].clone()).collect();
    let mut words_after = async |from: &Value| {
        rig.restart(|rig| rig.append("branch", json!({"from": from, "label": ""}))).await;
        rig.turn("next", &[]).await;
        let said = rig.last_request().user_messages().concat();
        rig.command("/compact", "info", "now holds").await;
        ["first", "second", "third", "fourth"].map(|word| said.contains(&format!("{word}-word")))
    };
    assert_eq!(words_after(&ends[3]).await, [false, false, true, true]);
    assert_eq!(words_after(&ends[1]).await, [true, true, false, false]);
    // By now the checkpoint of that branch has been removed.
    assert_eq!(words_after(&ends[3]).await, [false, false, true, true]);
}

#[tokio::test]
async fn requests_that_no_longer_fit_pause_the_session_until_they_are_unpinned() {
    let mut rig = Rig::new(window(24_000)).await;
    let long = |letter: &str| letter.repeat(24_000);
    rig.turn(&long("a"), &[]).await;
    rig.turn(&long("b"), &[]).await;
    let frames = rig.turn_ending(&long("c"), &[], "needs_input").await;
    assert!(messages(&frames, "info").contains("/unpin") && count_of(&frames, "compaction_failed") == 1);
    assert_eq!(rig.daemon.model.turn_requests().len(), 2);
    assert_eq!(rig.client.transcript(&rig.session).await.last().unwrap()["role"], "notice");

    rig.command("/unpin all", "error", "/unpin N").await;
    rig.command("/unpin", "info", "Released 2 requests").await;
    rig.turn("go on", &[tool("recall", json!({"seq": rig.records("user")[0]["seq"]}))]).await;
    let request = rig.last_request();
    let said = request.user_messages().concat();
    assert!(said.contains(&long("c")) && !said.contains("aaa") && !said.contains("bbb"));
    assert!(request.tool_results()[0].contains("user request]\naaa"));
}

#[tokio::test]
async fn a_message_that_could_never_fit_is_refused_until_the_model_is_larger() {
    let models = json!([{"name": "scripted", "context_window": 24_000}, {"name": "large", "context_window": 200_000}]);
    let mut rig = Rig::new(json!({"models": models})).await;
    let long = "x".repeat(100_000);
    let refusal = rig.client.refusal("user_message", json!({"session": rig.session, "content": long})).await;
    assert!(refusal["code"] == "too_large" && refusal["message"].as_str().unwrap().contains("100000 bytes"));
    assert_eq!(rig.records("admitted").len(), 0);
    rig.client.send("command", json!({"session": rig.session, "input": "/model large"})).await;
    rig.client.take(json!({"type": "model_status", "model": "large"})).await;
    rig.turn(&long, &[]).await;
}

#[tokio::test]
async fn a_provider_s_overflow_compacts_and_is_retried_once() {
    let mut rig = Rig::new(json!({})).await;
    let overflow = || fail_saying(400, "This model's maximum context length is 9000 tokens");
    let steps = [noisy(1).then(noisy(2)).then(noisy(3)), overflow().only_first(1).then(say("through"))];
    let frames = rig.turn("go", &steps).await;
    assert_eq!((text_of(&frames).as_str(), count_of(&frames, "compaction_end")), ("through", 1));
    let sizes: Vec<_> = rig.daemon.model.turn_requests().iter().map(|it| it.tool_results().concat().len()).collect();
    assert!(sizes.len() == 3 && sizes[2] < sizes[1] * 2 / 3, "{sizes:?}");

    let frames = rig.turn_ending("again", &[overflow()], "failed").await;
    assert!(messages(&frames, "error").contains("context_window") && rig.daemon.model.turn_requests().len() == 5);
}

#[tokio::test]
async fn the_threshold_says_when_to_compact() {
    for (percent, compactions) in [(75, 0), (10, 1)] {
        let mut rig = Rig::new(json!({"compaction_threshold_percent": percent})).await;
        let frames = rig.turn("go", &(0..4).map(noisy).collect::<Vec<_>>()).await;
        assert_eq!(count_of(&frames, "compaction_end").min(1), compactions);
    }
}

#[tokio::test]
async fn compact_in_mid_turn_shortens_the_next_request_and_context_tells_the_parts() {
    let mut rig = Rig::new(json!({})).await;
    let steps: Vec<_> = (0..5).map(noisy).chain([gate("wait").then(bash("true"))]).collect();
    let execution = rig.client.start(&rig.session, &steps).await;
    rig.daemon.model.reached("wait").await;
    let parts = rig.command("/context", "info", "of 128000 tokens").await;
    assert!(parts.contains("Pinned requests (1)"), "{parts}");
    rig.command("/compact", "info", "now holds").await;
    rig.daemon.model.open("wait");
    rig.client.finish(&execution, "completed").await;
    let results = rig.last_request().tool_results();
    assert!(results.len() == 6 && results[0].starts_with("[Archived]") && results[1].contains("out1put"));
}

#[tokio::test]
async fn the_same_error_three_times_pauses_the_turn() {
    let mut rig = Rig::new(json!({})).await;
    let missing = |path: &str| tool("read", json!({"path": path}));
    rig.turn("try", &[missing("a"), missing("a"), bash("true"), missing("a"), missing("b"), missing("c")]).await;
    let frames =
        rig.turn_ending("loop", &[missing("a"), missing("a"), missing("a"), bash("touch ran")], "needs_input").await;
    assert!(messages(&frames, "info").contains("`read` call failed 3 times"));
    assert!(!rig.daemon.project.join("ran").exists());
    rig.turn("go on", &[missing("a")]).await;
}
