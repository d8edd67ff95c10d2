//! The dispatcher's tools, and how tasks and dispatches end.

use super::*;
use crate::support::{PNG, assert_has, says, text};

#[tokio::test]
async fn three_tasks_over_two_projects_end_in_a_summary_once_the_approval_is_given() {
    let mut it = Depot::open().await;
    let last = [gate("last").then(say(&script("built", &[finish("All three are done.")])))];
    let tasks = [task("shop", &[say("checked")]), task("blog", &[write("post.md")]), task("shop", &last)];
    let id = it.send(json!({"approval_mode": "manual"}), &[plan(&tasks), send_all(3), finish("too soon")]).await;
    says(&it.answer(&id, "finish").await, "is under way");

    let row = it.until(&id, statuses(&["done", "waiting", "running"])).await;
    assert_has(&row, json!({"status": "running", "mode": "manual", "plan": false, "summary": ""}));
    assert_has(&row["tasks"][0], json!({"id": 1, "project": it.dir("shop"), "engine": "jucode", "reply": "checked"}));
    assert_ne!(session_of(&row, 1), session_of(&row, 3));
    assert!(!it.dir("blog").join("post.md").exists());

    it.decide("allow").await;
    it.until(&id, statuses(&["done", "done", "running"])).await;
    assert_eq!(read(&it.dir("blog").join("post.md")), "text");
    it.daemon.model.open("last");
    let row = it.until(&id, json!({"status": "done", "summary": "All three are done."})).await;

    let messages = it.messages(&id);
    assert_eq!(messages.len(), 4);
    assert!(messages[1].starts_with(&format!("[task 1 update · m-{id}-2]\n")), "{}", messages[1]);
    assert_has(&serde_json::from_str(&read(&it.file())).unwrap(), json!([row]));
    assert_eq!(it.client.call("agent_list", json!({})).await["agents"], json!([]));
    it.client.take(json!({"type": "session_closed", "session": id})).await;
}

#[tokio::test]
async fn the_dispatcher_has_only_its_own_tools_in_any_mode() {
    let mut it = Depot::open().await;
    let file = it.dir("shop").join("made");
    let attempts = write(file.to_str().unwrap()).then(bash(&format!("touch {}", file.display())));
    let id =
        it.send(json!({"approval_mode": "full-access"}), &[gate("mode").then(attempts), say("Nothing to do.")]).await;
    it.client.call("set_approval_mode", json!({"session": id, "mode": "full-access"})).await;
    it.daemon.model.open("mode");
    says(&it.answer(&id, "write").await, "no tool");
    says(&it.answer(&id, "bash").await, "no tool");
    it.until(&id, json!({"status": "done", "summary": "Nothing to do."})).await;
    assert!(!file.exists());
    let offered = it.daemon.model.turn_requests()[0].body["tools"].as_array().unwrap().clone();
    let names: Vec<_> = offered.iter().map(|tool| text(&tool["function"]["name"])).collect();
    assert_eq!(names.join(" "), "list_projects list_sessions read_session plan_tasks send_task finish");
}

#[tokio::test]
async fn an_idle_session_takes_one_task_in_the_dispatchs_mode_and_a_busy_one_none() {
    let mut it = Depot::open().await;
    let idle = it.client.session_in_mode(&it.dir("shop"), "manual").await;
    it.client.turn(&idle, &[say("earlier work")]).await;
    let busy = it.client.session_in_mode(&it.dir("shop"), "manual").await;
    it.client.start(&busy, &[gate("busy")]).await;
    it.daemon.model.reached("busy").await;

    let looks = tool("list_projects", json!({}))
        .then(tool("list_sessions", json!({"project": it.dir("shop")})))
        .then(tool("read_session", json!({"session": idle})));
    let first = it.send(json!({}), &[looks, plan(&[task_in(&idle, &[write("a"), gate("task")])]), send_task(1)]).await;
    says(&it.answer(&first, "list_projects").await, "\"name\":\"blog\"");
    assert_eq!(it.answer(&first, "list_sessions").await.matches("is busy").count(), 1);
    says(&it.answer(&first, "read_session").await, "earlier work");
    it.daemon.model.reached("task").await;
    assert!(it.dir("shop").join("a").exists());

    let elsewhere = tool("send_task", json!({"task": 2, "new_session": true, "context": "and more"}));
    let second = it.send(json!({}), &[plan(&[task_in(&idle, &[]), task_in(&busy, &[])]), send_all(2), elsewhere]).await;
    says(&it.answer(&second, "send_task").await, "another task");
    says(&it.answer(&second, "send_task").await, "is busy");
    // Task 1 is never sent, even after the reminder.
    let row = it.until(&second, json!({"status": "failed"})).await;
    assert_has(&row, statuses(&["planned", "done"]));
    assert!(it.messages(&session_of(&row, 2))[0].ends_with("\n\nand more"));
    assert_eq!(it.messages(&second).iter().filter(|message| message.contains("Nothing is under way")).count(), 1);
    assert_eq!((it.messages(&idle).len(), it.messages(&busy).len()), (2, 1));
}

#[tokio::test]
async fn a_task_follows_its_own_turn_and_its_cards_and_no_other() {
    let mut it = Depot::open().await;
    let session = it.client.session(&it.dir("shop")).await;
    let id = it.run("manual", &[task_in(&session, &[write("a"), gate("own").then(say("the task's reply"))])]).await;
    let card = it.client.take(json!({"type": "approval_request", "session": session})).await;
    it.until(&id, statuses(&["waiting"])).await;
    it.client.start(&session, &[say("the user's reply").then(gate("never"))]).await;
    it.client.call("approve", json!({"session": session, "call_id": card["call_id"], "decision": "allow"})).await;
    it.until(&id, statuses(&["running"])).await;
    it.daemon.model.open("own");
    it.until(&id, json!({"status": "done", "tasks": [{"status": "done", "reply": "the task's reply"}]})).await;
}

#[tokio::test]
async fn a_task_that_fails_is_interrupted_or_loses_its_action_says_so() {
    let mut it = Depot::open().await;
    let tasks =
        [task("shop", &[fail_saying(400, "no such model")]), task("shop", &[stall()]), task("blog", &[write("a")])];
    let id = it.run("manual", &tasks).await;
    let row = it.until(&id, statuses(&["failed", "running", "waiting"])).await;
    it.client.call("interrupt", json!({"session": session_of(&row, 2)})).await;
    let action = it.client.call("actions_list", json!({})).await["actions"][0]["id"].take();
    it.client.call("item_close", json!({"kind": "action", "item": action})).await;
    let row = it.until(&id, json!({"status": "done"})).await;
    assert_has(&row, statuses(&["failed"; 3]));
    for (at, words) in ["no such model", "interrupted", "aside"].into_iter().enumerate() {
        says(text(&row["tasks"][at]["reply"]), words);
    }
}

#[tokio::test]
async fn a_dispatcher_that_fails_or_is_interrupted_ends_its_dispatch_and_tasks_are_still_followed() {
    let mut it = Depot::open().await;
    let steps = [plan(&[task("shop", &[gate("task")])]), send_task(1), fail_saying(400, "out of credit")];
    let failed = it.send(json!({}), &steps).await;
    says(text(&it.until(&failed, json!({"status": "failed"})).await["summary"]), "out of credit");
    it.daemon.model.open("task");
    it.until(&failed, json!({"status": "failed", "tasks": [{"status": "done"}]})).await;

    let stopped = it.send(json!({}), &[gate("thinking")]).await;
    it.daemon.model.reached("thinking").await;
    it.client.call("interrupt", json!({"session": stopped})).await;
    it.until(&stopped, json!({"status": "cancelled"})).await;
    assert_has(&json!(it.list().await), json!([{"id": stopped}, {"id": failed}]));
}

#[tokio::test]
async fn bad_requests_and_bad_calls_name_their_cause() {
    let mut it = Depot::open().await;
    it.refused("dispatch_send", json!({"text": " "}), "bad_request", "`text`").await;
    it.refused("dispatch_send", json!({"text": "x".repeat(70_000)}), "too_large", "`text`").await;
    it.refused("dispatch_send", json!({"text": "x", "approval_mode": "plan"}), "bad_request", "approval_mode").await;
    it.refused("dispatch_send", json!({"text": "x", "requirement": "R-9"}), "not_found", "R-9").await;
    it.refused("dispatch_confirm", json!({"dispatch": "none", "approve": true}), "not_found", "no dispatch").await;
    assert_eq!(it.list().await.len(), 0);

    let outside = it.client.session(&it.daemon.project).await;
    let mut on_no_engine = task("shop", &[]);
    on_no_engine["engine"] = "steam".into();
    let calls = [
        ("plan_tasks", json!({"tasks": [task("/etc", &[])]}), "no project"),
        ("plan_tasks", json!({"tasks": [on_no_engine]}), "`steam`"),
        ("plan_tasks", json!({"tasks": [task_in(&outside, &[])]}), "no session"),
        ("plan_tasks", json!({"tasks": [{"title": "t", "project": "shop"}]}), "prompt"),
        ("plan_tasks", json!({"tasks": []}), "needs a task"),
        ("read_session", json!({"session": outside}), "no session"),
        ("send_task", json!({"task": 1}), "no task 1"),
    ];
    let steps: Vec<_> = calls.iter().map(|(name, arguments, _)| tool(name, arguments.clone())).collect();
    let id = it.send(json!({}), &steps).await;
    for (name, _, words) in calls {
        says(&it.answer(&id, name).await, words);
    }
    it.until(&id, json!({"status": "done", "tasks": []})).await;
}

#[tokio::test]
async fn a_requirement_briefs_the_dispatcher_and_its_tasks_get_its_images_and_are_linked() {
    let mut it = Depot::open().await;
    let shot = it.client.call("upload", json!({"name": "hat.png", "data": PNG, "last": true})).await["path"].take();
    let saved = it.client.call("workspaces", json!({})).await;
    let project = text(&saved["workspaces"][0]["projects"][0]["id"]);
    let noted = json!({"text": "Sell hats", "project": project, "images": [shot]});
    let images = it.client.call("requirement_create", noted).await["requirement"]["images"].take();

    let id = it.send(json!({"requirement": "R-1"}), &[plan(&[task("shop", &[])]), send_task(1)]).await;
    let row = it.until(&id, json!({"status": "done", "requirement": "R-1"})).await;
    for words in ["R-1", "Sell hats", &project] {
        says(&it.messages(&id)[0], words);
    }
    it.client.take(json!({"type": "user_message", "session": session_of(&row, 1), "images": images})).await;
    let requirements = it.client.call("requirement_list", json!({})).await["requirements"].take();
    assert_has(&requirements, json!([{"state": "open", "sessions": [session_of(&row, 1)]}]));
}
