//! A plan that waits for the user.

use super::*;
use crate::support::{assert_has, says};

#[tokio::test]
async fn no_task_starts_before_the_confirmation_whatever_the_dispatcher_does() {
    let mut it = Depot::open().await;
    let (shown, other) = (plan(&[task("shop", &[write("a")])]), plan(&[task("blog", &[write("b")])]));
    let id = it.send(json!({"plan": true}), &[shown, send_task(1), other.clone(), finish("done")]).await;
    it.answer(&id, "plan_tasks").await;
    for tool in ["send_task", "plan_tasks", "finish"] {
        says(&it.answer(&id, tool).await, "waits for the user");
    }
    it.restart().await;
    assert_has(&it.row(&id).await, json!({"status": "awaiting", "tasks": [{"status": "planned", "session": null}]}));
    assert_eq!(it.client.call("session_list", json!({})).await["sessions"].as_array().unwrap().len(), 1);

    // What is planned after the approval was not approved.
    let note = script("go", &[send_task(1), send_task(1), other, send_task(2)]);
    let confirmed = it.client.call("dispatch_confirm", json!({"dispatch": id, "approve": true, "note": note})).await;
    assert_has(&confirmed, json!({"type": "dispatch_confirmed", "dispatch": id}));
    for words in ["sent", "already", "waits for the user"] {
        says(&it.answer(&id, "send_task").await, words);
    }
    it.until(&id, json!({"status": "awaiting", "tasks": [{"status": "done"}, {"status": "planned"}]})).await;
    it.client.call("dispatch_confirm", json!({"dispatch": id, "approve": false, "note": "not the blog"})).await;
    it.until(&id, json!({"status": "done", "tasks": [{"status": "done"}]})).await;
    says(it.messages(&id).last().unwrap(), "not the blog");
    assert!(it.dir("shop").join("a").exists() && !it.dir("blog").join("b").exists());
}

#[tokio::test]
async fn a_refusal_cancels_the_dispatch_and_keeps_its_note() {
    let mut it = Depot::open().await;
    let id = it.send(json!({"plan": true}), &[plan(&[task("shop", &[])]), gate("refused").then(send_task(1))]).await;
    it.until(&id, json!({"status": "awaiting"})).await;
    it.client.call("dispatch_confirm", json!({"dispatch": id, "approve": false, "note": "Not today"})).await;
    it.daemon.model.open("refused");
    says(&it.answer(&id, "send_task").await, "is over");
    it.refused("dispatch_confirm", json!({"dispatch": id, "approve": true}), "conflict", "no plan").await;
    let expected = json!({"status": "cancelled", "summary": "Not today", "tasks": [{"status": "planned"}]});
    assert_has(&it.row(&id).await, expected);
}
