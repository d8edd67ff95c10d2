use super::*;
use crate::support::assert_has;

#[tokio::test]
async fn it_stops_the_dispatcher_and_every_task_and_nothing_of_the_users() {
    let mut it = Depot::open().await;
    let session = it.client.session(&it.dir("shop")).await;
    let tasks = [task_in(&session, &[gate("task")]), task("blog", &[write("a")]), task("blog", &[])];
    let id = it.send(json!({"approval_mode": "manual"}), &[plan(&tasks), send_all(2), gate("dispatcher")]).await;
    it.until(&id, statuses(&["running", "waiting", "planned"])).await;
    it.daemon.model.reached("task").await;
    it.daemon.model.reached("dispatcher").await;
    let own = it.client.start(&session, &[say("the user's own")]).await;

    assert_eq!(it.client.call("dispatch_cancel", json!({"dispatch": id})).await["dispatch"], id);
    assert_has(&it.until(&id, statuses(&["failed", "failed", "planned"])).await, json!({"status": "cancelled"}));
    it.client.take(json!({"type": "turn_ended", "session": id, "outcome": "interrupted"})).await;
    it.client.finish(&own, "completed").await;
    assert_eq!(it.client.call("actions_list", json!({})).await["actions"], json!([]));
    assert!(!it.dir("blog").join("a").exists());
    // A client that lost the reply asks again.
    it.client.call("dispatch_cancel", json!({"dispatch": id})).await;
}

#[tokio::test]
async fn one_that_has_failed_stays_so_and_one_that_is_done_refuses() {
    let mut it = Depot::open().await;
    let id = it.send(json!({}), &[plan(&[task("shop", &[stall()])]), send_task(1), fail(400)]).await;
    it.until(&id, json!({"status": "failed", "tasks": [{"status": "running"}]})).await;
    it.client.call("dispatch_cancel", json!({"dispatch": id})).await;
    it.until(&id, json!({"status": "failed", "tasks": [{"status": "failed"}]})).await;

    let id = it.send(json!({}), &[finish("Nothing to do.")]).await;
    it.until(&id, json!({"status": "done"})).await;
    it.refused("dispatch_cancel", json!({"dispatch": id}), "conflict", "over already").await;
    it.refused("dispatch_cancel", json!({"dispatch": "none"}), "not_found", "no dispatch").await;
}

#[tokio::test]
async fn the_next_daemon_stops_what_a_crash_kept_this_one_from_stopping() {
    let mut it = Depot::open().await;
    let id = it.run("manual", &[task("blog", &[write("a")])]).await;
    it.until(&id, statuses(&["waiting"])).await;
    it.daemon.crash().await;
    let mut stored: Value = serde_json::from_str(&read(&it.file())).unwrap();
    (stored[0]["status"], stored[0]["work"]["stopping"]) = (json!("cancelled"), json!(true));
    fs::write(it.file(), stored.to_string()).unwrap();
    it.resume().await;
    it.until(&id, statuses(&["failed"])).await;
    assert_eq!(it.client.call("actions_list", json!({})).await["actions"], json!([]));
}
