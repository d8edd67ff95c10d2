//! An agent's folder, which people and the agent itself edit.

use super::*;
use crate::support::{assert_has, text};

#[tokio::test]
async fn each_turn_has_the_brief_the_memory_and_the_other_agents_as_they_are_then() {
    let mut it = Office::open().await;
    it.hire("docs", json!({"name": "Writer"})).await;
    let brief = |arguments| tool("brief", arguments);
    let (session, outputs) = it
        .run(&[
            brief(json!({"action": "write", "file": "memory/deploy.md", "content": "# Ship on Fridays\nThe details."})),
            brief(json!({"action": "write", "file": "state.md", "content": "Halfway there"})),
            brief(json!({"action": "read", "file": "deploy.md", "content": null})),
            brief(json!({"action": "write", "file": "agent.json", "content": "{}"})),
            brief(json!({"action": "read", "file": "../docs/role.md"})),
        ])
        .await;
    assert_eq!(outputs[2]["content"], "# Ship on Fridays\nThe details.");
    assert!(outputs[3..].iter().all(|output| text(&output["error"]).contains("is no note")), "{outputs:?}");

    it.write("policy.md", "Never on Sundays");
    it.client.turn(&session, &[]).await;
    let prompt = it.prompt();
    for part in [
        "The role of ops",
        "Never on Sundays",
        "Halfway there",
        "memory/deploy.md: Ship on Fridays",
        "`docs` (Writer): The role of docs",
    ] {
        assert!(prompt.contains(part), "{part} is not in {prompt}");
    }
    assert!(!prompt.contains("The details"));
}

#[tokio::test]
async fn a_client_reads_and_saves_notes_and_overwrites_nobody() {
    let mut it = Office::open().await;
    let file = |name: &str, more| with(json!({"agent": "ops", "file": name}), more);
    it.client.call("agent_file_save", file("memory/a.md", json!({"content": "one", "base": ""}))).await;
    it.refused("agent_file_save", file("memory/a.md", json!({"content": "two", "base": ""})), "conflict", "changed")
        .await;
    for name in ["a.md", "memory/a.md"] {
        assert_eq!(it.client.call("agent_memory_read", file(name, json!({}))).await["content"], "one");
    }
    it.refused("agent_memory_read", file("role.md", json!({})), "not_found", "memory/role.md").await;
    it.refused("agent_memory_read", file("../role.md", json!({})), "bad_request", "no note").await;
    assert_eq!(it.client.call("agent_get", json!({"agent": "ops"})).await["memory"], json!(["memory/a.md"]));
    it.client.call("agent_file_save", file("a.md", json!({"content": ""}))).await;
    assert!(!it.file("memory/a.md").exists());
}

#[tokio::test]
async fn edits_by_hand_are_taken_up_and_survive_ours() {
    let mut it = Office::open().await;
    let (session, _) = it.run(&[]).await;
    it.write(
        "agent.json",
        "\u{feff}{\n  // Mine.\n  \"cwd\": \"~/project\",\n  \"sandbox\": \"read-only\",\n  \"later\": [1],\n}\n",
    );
    it.client.turn(&session, &[bash("touch made")]).await;
    assert!(!it.daemon.project.join("made").exists());
    assert_has(&it.update(json!({"name": "Owl"})).await, json!({"cwd": it.daemon.project, "sandbox": "read-only"}));
    assert_eq!(
        it.read("agent.json"),
        "{\n  // Mine.\n  \"cwd\": \"~/project\",\n  \"sandbox\": \"read-only\",\n  \"later\": [1],\n  \"name\": \"Owl\",\n}\n"
    );

    let row = r#"{"name": "Typed", "prompt": "p", "repeat": "daily", "time": "11:00", "tag": 7}"#;
    it.write("schedules.json", &format!("[\n  // Mine.\n  {row}\n]\n"));
    let typed = it.list("schedule_list").await.remove(0);
    assert_has(&typed, json!({"agent": "ops", "enabled": true, "next_run_at": seconds("2027-01-04T11:00Z")}));
    it.write("schedules.json", &it.read("schedules.json").replace("11:00", "10:30"));
    assert_has(
        &it.list("schedule_list").await[0],
        json!({"id": typed["id"], "next_run_at": seconds("2027-01-04T10:30Z")}),
    );
    it.schedule(json!({})).await;
    it.jump_to("2027-01-04T10:31Z").await;
    it.woken_by(&format!("schedule:{}", text(&typed["id"])), "completed").await;
    assert!(["// Mine.", "\"tag\": 7", "Check"].iter().all(|part| it.read("schedules.json").contains(part)));
}

#[tokio::test]
async fn a_copied_folder_is_another_agent_and_the_dispatchers_is_none() {
    let mut it = Office::open().await;
    let (task, _) = it.schedule(json!({})).await;
    for name in ["twin", "dispatch", "Not an id"] {
        fs::create_dir(it.file("..").join(name)).unwrap();
        for file in ["schedules.json", "agent.json"] {
            replace(&it.file("..").join(name).join(file), &it.read(file));
        }
    }
    it.daemon.connect().await.take(json!({"type": "agents", "agents": [{"id": "ops"}, {"id": "twin"}]})).await;
    let tasks = it.list("schedule_list").await;
    assert!(
        tasks.len() == 2 && tasks[0] == task && tasks[1]["agent"] == "twin" && tasks[1]["id"] != task["id"],
        "{tasks:?}"
    );
    it.refused("message_send", json!({"agent": "dispatch", "body": "hi"}), "not_found", "no agent").await;
}

#[tokio::test]
async fn a_broken_file_disables_its_agent_alone_and_is_never_overwritten() {
    let mut it = Office::open().await;
    it.hire("docs", json!({})).await;
    it.update(json!({"sandbox": "read-only"})).await;
    let (task, from) = it.schedule(json!({})).await;
    let (session, _) = it.run(&[]).await;
    for (file, broken, cause) in [
        ("agent.json", "{\n\"cwd\": \"/\",\n oops", "agent.json: line 3"),
        ("agent.json", r#"{"cwd": "/", "network": "maybe"}"#, "agent.json: network: invalid type"),
        ("agent.json", r#"{"cwd": "/", "engine": "acp"}"#, "agent.json: an agent can't run on"),
        ("agent.json", "", "agent.json: expected an object"),
        ("schedules.json", "[{", "schedules.json: line 1"),
        ("schedules.json", r#"[{"name": "n", "prompt": "p", "repeat": "daily", "time": "25:00"}]"#, "task 1: `time`"),
    ] {
        let good = it.read(file);
        it.write(file, broken);
        let agents = it.list("agent_list").await;
        assert!(text(&agents[1]["problem"]).contains(cause), "{}", agents[1]);
        assert_has(
            &json!(agents),
            json!([{"enabled": true, "problem": null}, {"enabled": false, "sandbox": "read-only"}]),
        );
        it.refused("message_send", json!({"agent": "ops", "body": "hi"}), "conflict", cause).await;
        match file {
            "agent.json" => it.client.refusal("agent_update", json!({"agent": "ops", "name": "x"})).await,
            _ => it.client.refusal("schedule_delete", json!({"schedule": task["id"]})).await,
        };
        assert_eq!(it.read(file), broken);
        it.write(file, &good);
    }

    let good = it.read("agent.json");
    it.write("agent.json", "{");
    it.restart().await;
    it.jump_to("2027-01-05T05:00Z").await;
    it.client.turn(&session, &[bash("touch made")]).await;
    it.run_with(&[], json!({"agent": "docs"})).await;
    assert!(!it.daemon.project.join("made").exists() && it.messages_from(&from).await.is_empty());
    it.write("agent.json", &good);
    assert_has(&it.list("agent_list").await[1], json!({"enabled": true, "problem": null}));
    it.woken_by(&from, "completed").await;
}

#[tokio::test]
async fn an_earlier_programs_logs_are_taken_up_and_damage_is_told() {
    let mut it = Office::open().await;
    let (session, _) = it.run(&[]).await;
    it.daemon.crash().await;
    let message = |id: &str, key: &str| json!({"kind": "message", "id": id, "to": "ops", "from": "user", "body": id, "session": null, "reply_to": null, "dedupe_key": key, "at": 1});
    let asked = json!({"kind": "asked", "id": "q-1", "agent": "ops", "session": session, "title": "Old?", "due_at": null, "task": "x", "at": 1});
    let logs = [
        (
            "messages.jsonl",
            format!(
                "{}\n{}\n\0\0\n{}\n{{\"kind\": \"mess",
                message("m-1", "k1"),
                json!({"kind": "delivered", "id": "m-1", "session": session, "at": 2}),
                message("m-2", "k2")
            ),
        ),
        ("questions.jsonl", format!("{{\"kind\": \"later\"}}\n{asked}\n")),
        (
            "reports.jsonl",
            format!(
                "{}\n",
                json!({"kind": "posted", "id": "r-1", "agent": "ops", "session": session, "title": "Old", "body": "", "at": 1})
            ),
        ),
    ];
    logs.iter().for_each(|(name, content)| fs::write(it.daemon.state().join(name), content).unwrap());
    it.resume().await;

    assert!(text(&it.client.hello["warnings"][0]).contains("messages.jsonl is damaged at line 3"));
    it.until("message_list", json!({"id": "m-2", "status": "delivered", "session": session})).await;
    assert_eq!(
        it.client.call("message_send", json!({"agent": "ops", "body": "x", "dedupe_key": "k1"})).await["duplicate"],
        true
    );
    assert_has(&json!(it.list("question_list").await), json!([{"id": "q-1", "importance": "normal", "default": ""}]));
    assert_has(&json!(it.list("report_list").await), json!([{"id": "r-1", "read": false}]));
}

#[tokio::test]
async fn a_daemon_without_agents_writes_none_of_their_files() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    for op in ["agent_list", "schedule_list", "message_list", "timer_list", "question_list", "report_list"] {
        client.call(op, json!({})).await;
    }
    let logs =
        ["agents", "messages", "timers", "questions", "reports"].map(|log| daemon.state().join(format!("{log}.jsonl")));
    assert!(!daemon.home.join(".jucode/agents").exists() && !logs.iter().any(|log| log.exists()));
}

#[tokio::test]
async fn limits_spelt_as_in_the_config_are_understood_or_refused_and_an_idle_client_hears() {
    let mut it = Office::open().await;
    it.write("agent.json", r#"{"cwd": "~/project", "directories": [{"path": "~/data", "mode": "ro"}]}"#);
    let directories = json!([{"path": it.daemon.home.join("data")}]);
    it.client.take(json!({"type": "agents", "agents": [{"enabled": true, "directories": directories}]})).await;

    it.write("agent.json", r#"{"cwd": "~/project", "sandbox_network": false}"#);
    let problem = "agent.json: `sandbox_network` is a key of config.json; here it is `network`";
    it.client.take(json!({"type": "agents", "agents": [{"enabled": false, "problem": problem}]})).await;
}
