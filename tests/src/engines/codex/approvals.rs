//! Cards, their scopes, and what each mode lets through.

use std::{fs, process::Command};

use jucode_testkit::{Step, echo, gate, say, text_of, tool};
use serde_json::json;

use super::{begin, config, daemon, sandboxed, set_mode, shell};
use crate::engines::support::{answer, assert_has, cards, create, of_type};

fn patch(body: &str) -> Step {
    sandboxed(&format!("apply_patch <<'EOF'\n*** Begin Patch\n{body}\n*** End Patch\nEOF"))
}

#[tokio::test]
async fn a_command_is_denied_or_allowed_for_the_session_or_by_a_rule() {
    let (daemon, mut client, session) = begin("manual").await;
    let execution = client.start(&session, &[shell("touch no"), say("went on")]).await;
    let card = answer(&mut client, &session, json!({"decision": "deny"})).await;
    assert_has(&card, json!({"name": "bash", "summary": "touch no", "scopes": ["session", "rule"]}));
    let frames = client.finish(&execution, "completed").await;
    assert_has(&cards(&frames)[0], json!({"command": "touch no", "error": "declined"}));
    assert!(!daemon.project.join("no").exists());

    for (scope, command) in [("session", "touch yes"), ("rule", "mkdir -p made")] {
        assert!(!daemon.home.join(".codex/rules/default.rules").exists());
        let execution = client.start(&session, &[shell(command), shell(command), say("twice")]).await;
        answer(&mut client, &session, json!({"decision": "allow", "always_scope": scope})).await;
        let frames = client.finish(&execution, "completed").await;
        assert_has(&json!(cards(&frames)), json!([{"exit_code": 0}, {"exit_code": 0}]));
    }
    assert!(fs::read_to_string(daemon.home.join(".codex/rules/default.rules")).unwrap().contains("mkdir"));
}

#[tokio::test]
async fn a_file_change_shows_a_diff_that_applies() {
    let (daemon, mut client, session) = begin("manual").await;
    fs::write(daemon.project.join("old"), "a\nb\n").unwrap();
    let execution = client.start(&session, &[patch("*** Add File: new\n+hi\n*** Update File: old\n@@\n-a\n+c")]).await;
    let card = answer(&mut client, &session, json!({"decision": "allow"})).await;
    let frames = client.finish(&execution, "completed").await;

    let diff = "--- /dev/null\n+++ b/new\n@@ -0,0 +1,1 @@\n+hi\n--- a/old\n+++ b/old\n@@ -1,2 +1,2 @@\n-a\n+c\n b\n";
    assert_has(&card, json!({"name": "apply_patch", "summary": "new, old", "diff": diff}));
    assert_eq!(cards(&frames), [json!({"path": "new", "paths": ["new", "old"], "diff": diff})]);
    assert_eq!(fs::read_to_string(daemon.project.join("old")).unwrap(), "c\nb\n");
}

#[tokio::test]
async fn a_request_for_permissions_is_a_card() {
    let (daemon, mut client, session) = begin("manual").await;
    let wanted = json!({"reason": "to save", "permissions": {"file_system": {"write": [daemon.project]}}});
    let execution = client.start(&session, &[tool("request_permissions", wanted), sandboxed("touch saved")]).await;
    let card = answer(&mut client, &session, json!({"decision": "allow"})).await;
    client.finish(&execution, "completed").await;
    assert_has(&card, json!({"name": "request_permissions", "scopes": ["session"]}));
    assert!(daemon.project.join("saved").exists());
}

#[tokio::test]
async fn plan_mode_changes_nothing_and_its_question_waits_for_a_person() {
    let (daemon, mut client, session) = begin("plan").await;
    let options = json!([{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]);
    let questions = json!([{"id": "colour", "header": "Colour", "question": "Red or blue?", "options": options}]);
    let steps = [
        sandboxed("touch a"),
        shell("touch b"),
        patch("*** Add File: c\n+hi"),
        tool("message_user::request_user_input", json!({"questions": questions})),
        echo().then(say("\n<proposed_plan>\nPaint it.\n</proposed_plan>")),
    ];
    let execution = client.start(&session, &steps).await;
    let card = client.take(json!({"type": "approval_request"})).await;
    assert_has(&card, json!({"name": "ask_question", "questions": [{"question": "Red or blue?", "options": options}]}));
    client.send("set_approval_mode", json!({"session": session, "mode": "full-access"})).await;
    client.take(json!({"type": "approval_mode_pending", "mode": "full-access"})).await;
    let answers = json!({"Red or blue?": "Blue"});
    let allow = json!({"session": session, "call_id": card["call_id"], "decision": "allow", "answers": answers});
    client.call("approve", allow).await;

    let reply = text_of(&client.finish(&execution, "completed").await);
    assert_eq!(reply, "{\"answers\":{\"colour\":{\"answers\":[\"Blue\"]}}}\nPaint it.\n");
    assert_eq!(fs::read_dir(&daemon.project).unwrap().count(), 0);
}

#[tokio::test]
async fn a_mode_set_in_mid_turn_is_in_force_from_the_next() {
    let (daemon, mut client, session) = begin("manual").await;
    let execution = client.start(&session, &[gate("switched").then(sandboxed("touch early"))]).await;
    daemon.model.reached("switched").await;
    client.send("set_approval_mode", json!({"session": session, "mode": "auto-edit"})).await;
    client.take(json!({"type": "approval_mode_pending", "mode": "auto-edit"})).await;
    daemon.model.open("switched");
    client.finish(&execution, "completed").await;
    client.take(json!({"type": "approval_mode_pending", "mode": null})).await;
    client.take(json!({"type": "approval_mode", "mode": "auto-edit"})).await;

    client.turn(&session, &[sandboxed("touch late")]).await;
    assert_eq!((daemon.project.join("early").exists(), daemon.project.join("late").exists()), (false, true));
}

#[tokio::test]
async fn auto_mode_asks_codexs_reviewer_and_no_person() {
    let (daemon, mut client, session) = begin("manual").await;
    set_mode(&mut client, &session, "auto").await;
    let frames = client.turn(&session, &[shell("touch reviewed"), say("done")]).await;
    // The scripted model gives the reviewer no verdict, which counts as no.
    let by_codex = daemon.model.requests().into_iter().filter(|request| request.path == "/v1/responses");
    assert!(by_codex.count() > 2 && of_type(&frames, "approval_request").is_empty());
    assert!(!daemon.project.join("reviewed").exists());
    assert_eq!(text_of(&frames), "done");
}

#[tokio::test]
async fn all_of_a_projects_directories_are_writable_and_the_users_config_stays_as_it_is() {
    let (mut daemon, mut fields) = daemon().await;
    let (extra, other) = (daemon.home.join("extra"), daemon.home.join("other"));
    [&extra, &other].into_iter().for_each(|directory| fs::create_dir(directory).unwrap());
    assert!(Command::new("git").args(["init", "-q"]).current_dir(&daemon.project).status().unwrap().success());
    let before = fs::read(config(&daemon)).unwrap();
    daemon.start().await;
    let mut client = daemon.connect().await;
    let project = json!({"id": "p", "name": "P", "path": daemon.project, "dirs": [extra]});
    client
        .call("workspaces_set", json!({"rev": 0, "workspaces": [{"id": "w", "name": "W", "projects": [project]}]}))
        .await;
    fields["options"]["approval_mode"] = json!("auto-edit");
    let session = create(&daemon, &mut client, &fields).await;

    client.turn(&session, &[sandboxed("touch f ../extra/f ../other/f")]).await;
    assert_eq!([&daemon.project, &extra, &other].map(|directory| directory.join("f").exists()), [true, true, false]);
    assert_eq!(fs::read(config(&daemon)).unwrap(), before);
}
