//! Making, changing and deleting agents through ops.

use super::*;
use crate::support::{assert_has, text};

#[tokio::test]
async fn an_agent_has_defaults_and_every_client_hears_of_changes() {
    let mut it = Office::open().await;
    let mut other = it.daemon.connect().await;
    let rules = json!([{"prefix": "git add"}, {"prefix": "git commit"}, {"prefix": "git push", "action": "ask"}]);
    let defaults = json!({
        "id": "ops", "name": "ops", "cwd": it.daemon.project, "enabled": true, "approval_mode": "auto",
        "sandbox": "workspace-write", "network": true, "directories": [], "command_rules": rules, "engine": "jucode",
        "max_hops": 20, "max_wakeups_per_hour": 120, "summary": "The role of ops", "sessions": 0, "busy": false,
    });
    let greeted = other.take(json!({"type": "agents", "agents": [defaults]})).await;
    assert_eq!(text(&greeted["agents"][0]["avatar_seed"]).len(), 16);

    let icon = json!({"kind": "slug", "value": "🦉"});
    it.update(json!({"name": "Owl", "icon": icon, "color": "#00ff7F", "role": "Watch"})).await;
    other.take(json!({"type": "agents", "agents": [{"name": "Owl", "icon": icon, "summary": "Watch"}]})).await;
    assert_has(
        &it.update(json!({"icon": null, "name": null})).await,
        json!({"name": "Owl", "icon": null, "color": "#00ff7F"}),
    );

    let (session, _) = it.run(&[]).await;
    other.take(json!({"type": "agents", "agents": [{"busy": true, "running": [session], "sessions": 1}]})).await;
    other.take(json!({"type": "agents", "agents": [{"busy": false, "running": [], "sessions": 1}]})).await;
    let brief = json!({"role.md": "Watch", "capabilities.md": "", "policy.md": "", "state.md": ""});
    let detail = json!({"brief": brief, "memory": [], "sessions": [{"session": session, "agent": "ops"}], "spent_today": {"tokens": 110}});
    assert_has(&it.client.call("agent_get", json!({"agent": "ops"})).await, detail);
}

#[tokio::test]
async fn bad_settings_are_refused_and_change_nothing() {
    let mut it = Office::open().await;
    let (before, cwd) = (it.read("agent.json"), it.daemon.project.clone());
    for (fields, code, words) in [
        (json!({"agent": "../up"}), "bad_request", "small letters"),
        (json!({"agent": "dispatch"}), "bad_request", "reserved"),
        (json!({"agent": "ops"}), "conflict", "already"),
        (json!({"cwd": null}), "bad_request", "`cwd` or `project`"),
        (json!({"cwd": "here"}), "bad_request", "absolute"),
        (json!({"cwd": cwd.join("missing")}), "not_found", "missing"),
        (json!({"color": "red"}), "bad_request", "#rrggbb"),
    ] {
        it.refused("agent_create", with(json!({"agent": "new", "cwd": cwd}), fields), code, words).await;
    }
    for (fields, code, words) in [
        (json!({"agent": "nobody"}), "not_found", "no agent"),
        (json!({"name": " "}), "bad_request", "`name` is empty"),
        (json!({"sandbox": "none"}), "bad_request", "sandbox"),
        (json!({"approval_mode": "plan"}), "bad_request", "approval_mode"),
        (json!({"directories": [{"path": "near", "mode": "ro"}]}), "bad_request", "absolute"),
        (json!({"icon": {"kind": "slug", "value": "🦉".repeat(17)}}), "too_large", "32 UTF-16"),
        (json!({"icon": {"kind": "svg", "markup": "x".repeat(8193)}}), "too_large", "8192"),
        (json!({"project": "p-0"}), "not_found", "no project"),
        (json!({"engine": "acp"}), "bad_request", "can't run on the engine `acp`"),
        (json!({"daily_cost_budget_usd": -1}), "bad_request", "negative"),
        (json!({"role": "x".repeat(70_000)}), "too_large", "role"),
    ] {
        it.refused("agent_update", with(json!({"agent": "ops", "role": "lost"}), fields), code, words).await;
    }
    assert_eq!((it.read("agent.json"), it.read("role.md")), (before, "# The role of ops\nMore.".to_owned()));
    assert_eq!(fs::read_dir(it.file("..")).unwrap().count(), 1);
}

#[tokio::test]
async fn a_project_moves_the_directory_and_clients_may_read_an_agents_directories() {
    let mut it = Office::open().await;
    let [site, moved, data] = ["site", "moved", "data"].map(|name| it.daemon.home.join(name));
    [&site, &moved, &data].iter().for_each(|dir| fs::create_dir(dir).unwrap());
    it.client.call("fs_list", json!({"path": it.daemon.project})).await;
    it.client.refusal("fs_list", json!({"path": data})).await;
    it.update(json!({"directories": [{"path": data, "mode": "ro"}]})).await;
    it.client.call("fs_list", json!({"path": data})).await;

    let (before, _) = it.run(&[]).await;
    let mut list = it.client.call("project_add", json!({"path": site, "project_name": "The site"})).await;
    let project = list["workspaces"][0]["projects"][0]["id"].clone();
    assert_has(&it.update(json!({"project": project})).await, json!({"project": project, "cwd": site}));
    let (after, _) = it.run(&[]).await;
    assert!(after != before && it.client.row(&after).await["cwd"] == json!(site));
    assert!(it.prompt().contains(&format!("\"The site\", in {}", site.display())));

    list["workspaces"][0]["projects"][0]["path"] = json!(moved);
    it.client.call("workspaces_set", json!({"rev": list["rev"], "workspaces": list["workspaces"]})).await;
    assert_has(&it.update(json!({"project": null})).await, json!({"project": null, "cwd": moved}));
}

#[tokio::test]
async fn a_session_is_made_as_an_agent_and_follows_its_mode() {
    let mut it = Office::open().await;
    it.refused("session_create", json!({"agent": "ops", "chat": true}), "bad_request", "only `agent`").await;
    it.update(json!({"model": "other"})).await;
    let session = text(&it.client.call("session_create", json!({"agent": "ops"})).await["session"]);
    it.client.take(json!({"type": "approval_mode", "session": session, "mode": "auto"})).await;
    it.client.turn(&session, &[]).await;
    assert!(it.prompt().contains("The role of ops"));
    assert_eq!(it.daemon.model.turn_requests()[0].body["model"], "other");

    it.update(json!({"approval_mode": "full-access"})).await;
    it.client.take(json!({"type": "approval_mode", "session": session, "mode": "full-access"})).await;
    it.client.call("session_close", json!({"session": session})).await;
    it.update(json!({"approval_mode": "manual"})).await;
    it.run(&[bash("touch made")]).await;
    it.client.take(json!({"type": "action_deferred", "session": session})).await;
    assert!(!it.daemon.project.join("made").exists());
}

#[tokio::test]
async fn deleting_ends_all_that_an_agent_has_left() {
    let mut it = Office::open().await;
    it.schedule(json!({})).await;
    let message = it
        .send(&[set_timer(600, "later").then(tool("question", json!({"title": "Why?"}))), gate("busy")], json!({}))
        .await;
    let session = it.delivered(&message).await;
    it.daemon.model.reached("busy").await;
    it.refused("agent_delete", json!({"agent": "ops"}), "conflict", "at work").await;
    it.update(json!({"enabled": false})).await;
    let question = it.list("question_list").await[0]["id"].clone();
    it.client.call("question_answer", json!({"question": question, "answer": "Because"})).await;
    it.daemon.model.open("busy");
    it.finish(&message, "completed").await;
    it.client.turn(&session, &[tool("question", json!({"title": "And then?"}))]).await;

    it.client.call("agent_delete", json!({"agent": "ops"})).await;
    assert_has(&it.client.row(&session).await, json!({"agent": "ops", "open": false}));
    for op in ["agent_list", "schedule_list", "timer_list", "question_list"] {
        assert_eq!(it.list(op).await, [] as [Value; 0], "{op}");
    }
    assert_has(
        &it.list("message_list").await[0],
        json!({"status": "undeliverable", "reason": "the agent was deleted"}),
    );
    it.refused("message_send", json!({"agent": "ops", "body": "hi"}), "not_found", "no agent").await;
    assert_eq!(fs::read_dir(it.daemon.home.join(".jucode/agents")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_deleted_agents_session_keeps_its_limits_and_no_namesake_gets_it() {
    for by_hand in [false, true] {
        let mut it = Office::open().await;
        it.update(json!({"sandbox": "read-only"})).await;
        let (old, _) = it.run(&[]).await;
        if by_hand {
            it.daemon.crash().await;
            fs::remove_dir_all(it.file("")).unwrap();
            it.resume().await;
        } else {
            it.client.call("agent_delete", json!({"agent": "ops"})).await;
        }
        it.hire("ops", json!({"sandbox": "full-access", "approval_mode": "full-access"})).await;
        it.restart().await;

        it.client.turn(&old, &[bash("touch made")]).await;
        assert!(!it.daemon.project.join("made").exists() && !it.prompt().contains("The role of ops"));
        it.refused("message_send", json!({"agent": "ops", "body": "hi", "session": old}), "not_found", "session").await;
        let (new, _) = it.run(&[bash("touch made")]).await;
        assert!(new != old && it.daemon.project.join("made").exists());
        assert_eq!(it.list("agent_list").await[0]["sessions"], 1);
    }
}
