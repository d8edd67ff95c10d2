//! Cards: permissions, their scopes, questions and plans.

use std::fs;

use super::*;

pub(super) fn red_or_blue() -> Step {
    let options = json!([{"label": "red", "description": "warm"}, {"label": "blue", "description": "cool"}]);
    let question = json!({"question": "Red or blue?", "header": "Colour", "options": options, "multiSelect": false});
    tool("AskUserQuestion", json!({"questions": [question]}))
}

#[tokio::test]
async fn a_prompt_survives_a_reload_and_gets_one_decision() {
    let mut chat = Chat::new().await;
    let execution = chat.start(&[shell("touch ran"), echo()]).await;
    let call_id = chat.card().await["call_id"].clone();
    chat.reload().await;
    let mut other = chat.daemon.connect().await;
    other.transcript(&chat.session).await;
    let card = json!({"type": "approval_request", "call_id": call_id, "name": "bash", "summary": "touch ran"});
    other.take(card.clone()).await;
    chat.client.take(card.clone()).await;

    let denial = json!({"session": chat.session, "call_id": call_id, "decision": "deny"});
    tokio::join!(chat.allow(&card, json!({})), other.send("approve", denial));
    let resolved = chat.event("approval_resolved", json!({"call_id": call_id})).await;
    other.take(resolved.clone()).await;
    let frames = chat.finish(&execution).await;
    assert_eq!(of_type(&frames, "approval_resolved").len(), 1);
    assert_eq!(chat.daemon.project.join("ran").exists(), resolved["outcome"] == "allow");
    let later = if resolved["outcome"] == "allow" { &mut other } else { &mut chat.client };
    later.take(json!({"type": "error"})).await;
}

#[tokio::test]
async fn an_edit_shows_its_diff_and_a_denial_lets_the_turn_go_on() {
    let mut chat = Chat::new().await;
    let path = chat.daemon.project.join("a.txt");
    let write = |content| tool("Write", json!({"file_path": path, "content": content}));
    let execution = chat.start(&[write("one\n"), write("two\n"), write("three\n")]).await;
    let card = chat.card().await;
    assert!(card["diff"].as_str().unwrap().ends_with("\n+one\n"), "{card}");
    chat.send("approve", json!({"call_id": card["call_id"], "decision": "deny"})).await;
    let card = chat.card().await;
    assert!(!path.exists());
    chat.allow(&card, json!({"always": true})).await;
    assert_eq!(cards(&chat.finish(&execution).await)[0]["error"], "The user declined this call.");
    assert_eq!(fs::read_to_string(path).unwrap(), "three\n");
}

#[tokio::test]
async fn always_saves_a_rule_as_far_as_its_scope_reaches() {
    let mut chat = Chat::new().await;
    for scope in ["session", "project", "user"] {
        let step = shell(&format!("touch {scope}"));
        let execution = chat.start(&[step.clone(), step]).await;
        let card = chat.card().await;
        assert_eq!(card["scopes"], json!(["session", "project", "user"]));
        chat.allow(&card, json!({"always_scope": scope})).await;
        assert_eq!(of_type(&chat.finish(&execution).await, "approval_request").len(), 1);
    }
    let saved = |path: std::path::PathBuf| {
        serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["permissions"]["allow"].clone()
    };
    assert_eq!(saved(chat.daemon.project.join(".claude/settings.local.json")), json!(["Bash(touch project *)"]));
    assert_eq!(saved(chat.daemon.home.join(".claude/settings.json")), json!(["Bash(touch user *)"]));
    chat.send("permission_rules", json!({})).await;
    let rules = chat.event("permission_rules", json!({})).await["rules"].take();
    let rule = json!({"behavior": "allow", "source": "session", "rule": "Bash(touch session *)"});
    assert!(rules.as_array().unwrap().iter().any(|listed| contains(listed, &rule)), "{rules}");
}

#[tokio::test]
async fn a_question_is_put_to_the_user_and_answered() {
    let mut chat = Chat::new().await;
    let execution = chat.start(&[red_or_blue(), echo()]).await;
    let card = chat.card().await;
    let question = json!({"question": "Red or blue?", "options": [{"label": "red"}, {"label": "blue"}]});
    assert_has(&card, json!({"name": "ask_question", "scopes": [], "questions": [question]}));
    chat.allow(&card, json!({"answers": {"Red or blue?": "blue"}})).await;
    assert!(text_of(&chat.finish(&execution).await).contains(r#""blue""#));
}

#[tokio::test]
async fn approving_a_plan_leaves_plan_mode() {
    let mut chat = Chat::with(daemon().await.0, json!({"approval_mode": "plan"})).await;
    let execution = chat.start(&[tool("ExitPlanMode", json!({}))]).await;
    let card = chat.card().await;
    assert_has(&card, json!({"name": "ExitPlanMode", "scopes": []}));
    chat.allow(&card, json!({})).await;
    assert_has(&json!(of_type(&chat.finish(&execution).await, "approval_mode")), json!([{"mode": "manual"}]));
}

#[tokio::test]
async fn the_other_directories_of_a_project_need_no_approval() {
    let (mut daemon, _) = daemon().await;
    let other = daemon.home.join("--other dir");
    fs::create_dir(&other).unwrap();
    fs::write(other.join("note"), "heron").unwrap();
    daemon.start().await;
    let project = json!({"id": "p1", "name": "p", "path": daemon.project, "dirs": [other]});
    let workspaces = json!({"rev": 0, "workspaces": [{"id": "w1", "name": "w", "projects": [project]}]});
    daemon.connect().await.call("workspaces_set", workspaces).await;
    let mut chat = Chat::on(daemon, json!({})).await;
    assert_eq!(
        cards(&chat.turn(&[tool("Read", json!({"file_path": other.join("note")}))]).await)[0]["content"],
        "heron"
    );
    chat.send("permission_rules", json!({})).await;
    chat.event("permission_rules", json!({"directories": [other]})).await;
}
