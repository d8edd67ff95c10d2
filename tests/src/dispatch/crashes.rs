//! What is left of a dispatch after a crash, and of a damaged file.

use super::*;
use crate::support::{assert_has, says, text};

#[tokio::test]
async fn a_restart_never_passes_for_success() {
    let mut it = Depot::open().await;
    let tasks = [task("shop", &[say("nearly").then(gate("cut"))]), task("blog", &[write("a")])];
    let id = it.run("manual", &tasks).await;
    let row = it.until(&id, statuses(&["running", "waiting"])).await;
    it.client.take(json!({"type": "turn_ended", "session": session_of(&row, 2)})).await;
    it.client.take(json!({"type": "turn_ended", "session": id})).await;
    let session = session_of(&row, 1);
    it.client.start(&session, &[say("the queued one").then(gate("queued"))]).await;

    it.restart().await;
    let row = it.row(&id).await;
    assert_has(&row, statuses(&["failed", "waiting"]));
    says(text(&row["tasks"][0]["reply"]), "JuCode stopped");
    says(read(&it.daemon.journal(&session)), "\"outcome\":\"interrupted\"");
    it.daemon.model.reached("queued").await;
    it.daemon.model.open("queued");

    it.decide("allow").await;
    assert_has(&it.until(&id, json!({"status": "done"})).await, statuses(&["failed", "done"]));
    assert_eq!(it.messages(&session).len(), 2);
    assert_eq!(it.messages(&id).iter().filter(|message| message.starts_with("[task 1 update")).count(), 1);
}

#[tokio::test]
async fn an_orderly_stop_fails_the_running_task_and_does_not_cancel_the_dispatch() {
    let mut it = Depot::open().await;
    let id = it.send(json!({}), &[plan(&[task("shop", &[gate("task")])]), send_task(1), gate("cut")]).await;
    it.daemon.model.reached("task").await;
    it.daemon.model.reached("cut").await;
    it.daemon.signal(Signal::TERM).await;
    it.resume().await;
    assert_has(&it.row(&id).await, statuses(&["failed"]));
    says(text(&it.until(&id, json!({"status": "done"})).await["tasks"][0]["reply"]), "JuCode stopped");
}

#[tokio::test]
async fn a_dispatcher_that_was_cut_off_goes_on() {
    let mut it = Depot::open().await;
    let id = it.send(json!({}), &[gate("cut")]).await;
    it.daemon.model.reached("cut").await;
    it.restart().await;
    it.until(&id, json!({"status": "done", "summary": "ok"})).await;
    says(&it.messages(&id)[1], "restart");
}

/// The file is put back to each state that it went through, as if the crash had come before its next write.
#[tokio::test]
async fn nothing_is_sent_twice_or_left_out_when_the_file_is_behind_the_sessions() {
    let mut it = Depot::open().await;
    let id = it.run("auto", &[task("shop", &[gate("task").then(say("built"))])]).await;
    let session = session_of(&it.until(&id, statuses(&["running"])).await, 1);
    let running: Value = serde_json::from_str(&read(&it.file())).unwrap();
    it.daemon.model.open("task");
    it.until(&id, json!({"status": "done"})).await;

    for (status, recorded) in [("running", &*session), ("sent", &*session), ("sent", "never-created")] {
        it.daemon.crash().await;
        let mut earlier = running.clone();
        let task = &mut earlier[0]["tasks"][0];
        (task["status"], task["session"]) = (status.into(), recorded.into());
        fs::write(it.file(), earlier.to_string()).unwrap();
        it.resume().await;
        let row = it.until(&id, json!({"status": "done", "tasks": [{"status": "done", "reply": "built"}]})).await;
        assert_eq!(session_of(&row, 1) == session, recorded == session);
        assert_eq!((it.messages(&session_of(&row, 1)).len(), it.messages(&id).len()), (1, 2));
    }
}

#[tokio::test]
async fn a_damaged_file_is_never_lost() {
    let mut it = Depot::open().await;
    it.daemon.crash().await;
    fs::write(it.file(), "[{\"id\":").unwrap();
    it.resume().await;
    says(it.daemon.log(), "dispatches.json is damaged");
    it.refused("dispatch_send", json!({"text": "x"}), "conflict", "damaged").await;
    assert_eq!(read(&it.file()), "[{\"id\":");

    fs::remove_file(it.file()).unwrap();
    let id = it.send(json!({"plan": true}), &[plan(&[task("shop", &[])])]).await;
    it.until(&id, json!({"status": "awaiting"})).await;
    it.client.call("dispatch_confirm", json!({"dispatch": id, "approve": false})).await;
    it.client.take(json!({"type": "session_closed", "session": id})).await;
    eventually("the last write is done", || read(&it.file()).contains("\"closing\":false")).await;
    fs::write(it.file(), "my notes").unwrap();
    it.send(json!({}), &[]).await;
    let files = fs::read_dir(it.daemon.state()).unwrap().map(|file| file.unwrap().path());
    let kept: Vec<_> = files.filter(|path| path.to_string_lossy().contains(".damaged-")).collect();
    assert_eq!((kept.len(), read(&kept[0]).as_str()), (1, "my notes"));
}

#[tokio::test]
async fn an_earlier_programs_rows_are_read_and_the_latest_fifty_are_kept() {
    let mut it = Depot::open().await;
    it.daemon.crash().await;
    let row = |number: usize| {
        let task = json!({"id": 1, "title": "t", "project": "/p", "session": "s", "status": "running", "reply": null});
        json!({"id": format!("old{number}"), "text": "x", "plan": false, "mode": "auto", "status": "running",
               "tasks": [task], "summary": null, "created_at": 1, "updated_at": 1, "extra": 7})
    };
    fs::write(it.file(), json!((0..50).map(row).collect::<Vec<_>>()).to_string()).unwrap();
    it.resume().await;
    assert_has(&it.row("old0").await, json!({"status": "failed", "tasks": [{"status": "failed"}]}));
    let id = it.send(json!({}), &[]).await;
    let rows = it.list().await;
    assert_eq!((rows.len(), text(&rows[0]["id"]), text(&rows[49]["id"])), (50, id, "old48".to_owned()));
    assert_eq!(read(&it.file()).matches("\"extra\":7").count(), 49);
}

#[tokio::test]
async fn a_crash_within_a_dispatchers_call_needs_nobodys_check() {
    let mut it = Depot::open().await;
    let id = it.send(json!({}), &[plan(&[task("shop", &[])]), send_task(1), gate("cut")]).await;
    it.daemon.model.reached("cut").await;
    let session = session_of(&it.until(&id, statuses(&["done"])).await, 1);
    it.daemon.crash().await;
    let journal = read(&it.daemon.journal(&id));
    let call = journal.rfind("\"tool_started\"").unwrap();
    fs::write(it.daemon.journal(&id), &journal[..=call + journal[call..].find('\n').unwrap()]).unwrap();

    it.resume().await;
    it.until(&id, json!({"status": "done", "tasks": [{"status": "done"}]})).await;
    says(read(&it.daemon.journal(&id)), "tool_uncertain");
    assert_eq!(it.messages(&session).len(), 1);
    assert_eq!(it.client.call("report_list", json!({})).await["reports"], json!([]));
}
