//! Idle engines stop, and those with anything to lose do not.

use std::fs;

use jucode_testkit::{Daemon, PuppetProcess};
use serde_json::{Value, json};

use crate::engines::{
    acp::fake::{Agent, Stage, command},
    claude::misbehaviour::shake_hands,
    support::*,
};

async fn stage_with(settings: Value) -> Stage {
    let daemon = Daemon::new().await;
    fs::create_dir(daemon.state()).unwrap();
    fs::write(daemon.state().join("settings.json"), settings.to_string()).unwrap();
    Stage::on(daemon).await
}

#[tokio::test]
async fn past_the_limit_the_longest_idle_stops_and_resumes_when_needed() {
    let stage = &mut stage_with(json!({"max_live_engines": 3})).await;
    let mut agents = Vec::new();
    let alive = |agents: &[Agent]| (0..agents.len()).filter(|at| agents[*at].process.is_alive()).collect::<Vec<_>>();
    for number in 0..10_usize {
        let (session, mut agent) = stage.session(&format!("s{number}")).await;
        stage.turn(&session, &mut agent, "noted").await;
        agents.push(agent);
        assert_eq!(alive(&agents), Vec::from_iter(number.saturating_sub(2)..=number));
    }
    let list = stage.client.call("session_list", json!({})).await;
    assert_has(&list["sessions"], json!(vec![json!({"open": true, "state": "idle"}); 10]));

    let (_, mut first) = tokio::join!(send(&mut stage.client, "s0", "again"), Agent::resumed(&mut stage.puppet, "s0"));
    assert_eq!(first.prompted().await[0]["text"], "again");
    assert_eq!(alive(&agents), [8, 9]);
    assert!(
        of_type(&stage.client.frames, "info").is_empty() && of_type(&stage.client.frames, "session_closed").is_empty()
    );
}

#[tokio::test]
async fn work_never_waits_for_room_and_the_limit_holds_again_after_it() {
    let stage = &mut stage_with(json!({"max_live_engines": 2})).await;
    let mut agents = Vec::new();
    for name in ["a", "b"] {
        let (session, mut agent) = stage.session(name).await;
        stage.turn(&session, &mut agent, "noted").await;
        agents.push(agent);
    }
    let (_, mut busy) = stage.session("c").await;
    stage.prompt("c", &mut busy, "go").await;
    stage.prompt("b", &mut agents[1], "go").await;

    let (_, mut extra) = tokio::join!(send(&mut stage.client, "a", "go"), Agent::resumed(&mut stage.puppet, "a"));
    extra.prompted().await;
    busy.stop("end_turn").await;
    busy.process.ended().await;
    assert!(extra.process.is_alive() && agents[1].process.is_alive());
}

#[tokio::test]
async fn a_new_session_keeps_its_process_for_its_first_message_while_all_others_work() {
    let stage = &mut stage_with(json!({"max_live_engines": 1})).await;
    for name in ["busy", "new"] {
        let (session, mut agent) = stage.session(name).await;
        stage.prompt(&session, &mut agent, "go").await;
    }
    assert_eq!(stage.puppet.starts(), 2);
}

#[tokio::test]
async fn only_an_engine_with_nothing_to_lose_stops_for_being_idle() {
    let stage = &mut stage_with(json!({"engine_idle_minutes": 1.0 / 60.0})).await;
    let mut with_task = claude_with_a_background_task(stage).await;
    // Each has its reason from its first moment, however slowly this test runs.
    let fields = stage.fields(json!({}));
    let asks_at_once = async {
        let mut agent = Agent::initialized(&mut stage.puppet, json!({"loadSession": true})).await;
        agent.open(json!({"sessionId": "card"})).await;
        agent.ask(0, command("ls")).await;
        agent
    };
    let (_, with_card) = tokio::join!(create(&stage.daemon, &mut stage.client, &fields), asks_at_once);
    stage.session("queue").await.1.process.ended().await;
    for message in ["running", "queued"] {
        send(&mut stage.client, "queue", message).await;
    }
    let mut with_queue = Agent::initialized(&mut stage.puppet, json!({"loadSession": true})).await;
    with_queue.open(json!({"sessionId": "queue"})).await;
    let (_, forgetful) = stage.session_with(json!({}), json!({}), json!({"sessionId": "forgetful"})).await;

    // The others are older, so their time is up before this one's.
    stage.session("plain").await.1.process.ended().await;
    assert_eq!(
        [&with_task, &with_card.process, &with_queue.process, &forgetful.process].map(PuppetProcess::is_alive),
        [true; 4]
    );

    with_task.write(json!({"type": "system", "subtype": "background_tasks_changed", "tasks": []})).await;
    answer(&mut stage.client, "card", json!({"decision": "deny"})).await;
    with_task.ended().await;
    with_card.process.ended().await;
}

async fn claude_with_a_background_task(stage: &mut Stage) -> PuppetProcess {
    let fields = json!({"engine": "claude", "options": {"bin": stage.puppet.path}});
    let created = create(&stage.daemon, &mut stage.client, &fields);
    tokio::pin!(created);
    let mut process = tokio::select! {
        process = stage.puppet.started() => process,
        _ = &mut created => panic!("no process was started"),
    };
    let task = json!({"task_id": "t", "task_type": "local_bash", "description": "sleep"});
    process.write(json!({"type": "system", "subtype": "background_tasks_changed", "tasks": [task]})).await;
    tokio::join!(created, shake_hands(&mut process));
    process
}

#[tokio::test]
async fn damaged_settings_stop_no_engine_from_starting() {
    let stage = &mut stage_with(json!({"max_live_engines": "many"})).await;
    stage.session("fine").await;
    assert_says(&told(&mut stage.client, "info", "max_live_engines").await, "default limits");
}
