//! Scheduled tasks, on a clock that jumps.

use super::*;
use crate::support::{assert_has, text};

impl Office {
    async fn assert_next_run(&mut self, time: &str) {
        assert_eq!(self.list("schedule_list").await[0]["next_run_at"], seconds(time), "not at {time}");
    }
}

#[tokio::test]
async fn a_task_is_saved_changed_run_and_deleted() {
    let mut it = Office::open().await;
    let (task, from) =
        it.schedule(json!({"repeat": "weekly", "days": [5, 3, 3], "time": "9:00", "date": "2027-01-01"})).await;
    let (id, next) = (text(&task["id"]), seconds("2027-01-06T09:00Z"));
    assert_has(
        &task,
        json!({"days": [3, 5], "time": "09:00", "date": null, "enabled": true, "new_session": true, "next_run_at": next}),
    );
    assert_eq!(serde_json::from_str::<Value>(&it.read("schedules.json")).unwrap(), json!([task]));
    it.daemon.connect().await.take(json!({"type": "schedules", "schedules": [task], "time_zone": "UTC"})).await;

    it.daemon.model.answer_titles(fail(400));
    it.client.send("schedule_run", json!({"id": id})).await;
    it.client.take(json!({"type": "schedule_started", "id": id, "schedule": id})).await;
    let (session, read) = it.woken_by(&from, "completed").await;
    assert_eq!(read, format!("[scheduled task {id} · M]\n定时任务「Check」：\nlook"));
    it.client.take(json!({"type": "sessions", "sessions": [{"session": session, "title": "Check"}]})).await;
    it.client.take(json!({"type": "schedules", "schedules": [{"last_session": session, "next_run_at": next}]})).await;

    let changed = it.client.call("schedule_save", json!({"schedule": {"id": id, "enabled": false}})).await;
    assert_has(&changed["schedule"], json!({"name": "Check", "last_session": session, "next_run_at": null}));
    it.jump_to("2027-01-07T00:00Z").await;
    it.client.call("schedule_run", json!({"schedule": id})).await;
    assert_ne!(it.woken_by(&from, "completed").await.0, session);
    it.client.call("schedule_delete", json!({"schedule": id})).await;
    it.refused("schedule_run", json!({"schedule": id}), "not_found", "no scheduled task").await;
    assert_eq!(serde_json::from_str::<Value>(&it.read("schedules.json")).unwrap(), json!([]));
    assert_eq!(it.messages_from(&from).await.len(), 2);
}

#[tokio::test]
async fn a_bad_task_is_refused() {
    let mut it = Office::open().await;
    let task = json!({"agent": "ops", "name": "n", "prompt": "p", "repeat": "daily", "time": "04:00"});
    for (fields, code, words) in [
        (json!({"agent": null}), "bad_request", "`agent`"),
        (json!({"agent": "nobody"}), "not_found", "no agent"),
        (json!({"id": "sch-0"}), "not_found", "no scheduled task"),
        (json!({"name": null}), "bad_request", "`name`"),
        (json!({"prompt": ""}), "bad_request", "`prompt` is empty"),
        (json!({"time": "24:00"}), "bad_request", "HH:MM"),
        (json!({"time": "4:+5"}), "bad_request", "HH:MM"),
        (json!({"repeat": "weekly", "days": [7]}), "bad_request", "`days`"),
        (json!({"repeat": "once", "date": "2027-02-29"}), "bad_request", "`date`"),
    ] {
        it.refused("schedule_save", json!({"schedule": with(task.clone(), fields)}), code, words).await;
    }
    assert!(!it.file("schedules.json").exists());
    assert_eq!(it.schedule(json!({"repeat": "once", "date": "2020-01-01"})).await.0["next_run_at"], Value::Null);
}

#[tokio::test]
async fn runs_missed_in_a_sleep_are_made_up_once_even_if_the_task_is_renamed_first() {
    let mut it = Office::open().await;
    let (task, from) = it.schedule(json!({})).await;
    set_clock(&it.daemon, "2027-01-07T10:00Z");
    it.client.call("schedule_save", json!({"schedule": {"id": task["id"], "name": "Renamed"}})).await;
    it.woken_by(&from, "completed").await;
    it.assert_next_run("2027-01-08T04:00Z").await;

    it.daemon.crash().await;
    set_clock(&it.daemon, "2027-01-20T10:00Z");
    it.resume().await;
    it.assert_next_run("2027-01-21T04:00Z").await;
    assert_eq!(it.messages_from(&from).await.len(), 2);
}

#[tokio::test]
async fn daylight_saving_neither_drops_nor_doubles_a_run() {
    let mut it = Office::open_in("America/New_York", "2027-03-14T00:00Z").await;
    let (spring, from) = it.schedule(json!({"time": "02:30"})).await;
    it.jump_to("2027-03-14T07:20Z").await;
    it.assert_next_run("2027-03-14T07:30Z").await;
    it.jump_to("2027-03-14T07:30:01Z").await;
    it.woken_by(&from, "completed").await;
    it.client.call("schedule_delete", json!({"schedule": spring["id"]})).await;

    it.jump_to("2027-11-07T00:00Z").await;
    let (_, from) = it.schedule(json!({"time": "01:30"})).await;
    it.jump_to("2027-11-07T05:30:01Z").await;
    it.woken_by(&from, "completed").await;
    it.jump_to("2027-11-07T06:00Z").await;
    it.restart().await;
    it.jump_to("2027-11-07T06:31Z").await;
    it.assert_next_run("2027-11-08T06:30Z").await;
    assert_eq!(it.messages_from(&from).await.len(), 1);
}

#[tokio::test]
async fn a_clock_set_back_repeats_no_run_and_puts_off_none() {
    let mut it = Office::open().await;
    let (_, from) = it.schedule(json!({})).await;
    it.jump_to("2027-01-05T04:01Z").await;
    it.woken_by(&from, "completed").await;
    it.jump_to("2027-01-05T03:00Z").await;
    it.assert_next_run("2027-01-06T04:00Z").await;
    it.jump_to("2027-01-05T04:01Z").await;
    assert_eq!(it.messages_from(&from).await.len(), 1);

    it.jump_to("2031-01-01T00:00Z").await;
    it.woken_by(&from, "completed").await;
    it.jump_to("2027-01-06T12:00Z").await;
    it.assert_next_run("2027-01-07T04:00Z").await;
}

#[tokio::test]
async fn a_task_follows_the_computer_to_another_time_zone() {
    let mut it = Office::open().await;
    it.schedule(json!({})).await;
    it.daemon.env("TZ", "Asia/Kathmandu");
    it.restart().await;
    it.assert_next_run("2027-01-05T04:00+05:45").await;
}

#[tokio::test]
async fn a_disabled_agents_task_stays_due_and_runs_once_when_it_is_enabled() {
    let mut it = Office::open().await;
    let (task, from) = it.schedule(json!({})).await;
    it.update(json!({"enabled": false})).await;
    it.jump_to("2027-01-09T10:00Z").await;
    it.client.call("schedule_save", json!({"schedule": {"id": task["id"], "name": "Renamed"}})).await;
    it.assert_next_run("2027-01-05T04:00Z").await;
    it.refused("schedule_run", json!({"schedule": task["id"]}), "conflict", "disabled").await;
    it.update(json!({"enabled": true})).await;
    it.woken_by(&from, "completed").await;
    it.assert_next_run("2027-01-10T04:00Z").await;
    assert_eq!(it.messages_from(&from).await.len(), 1);
}

#[tokio::test]
async fn runs_that_meet_a_long_turn_are_merged_and_the_user_gets_through() {
    let mut it = Office::open().await;
    let hourly =
        json!({"repeat": "hourly", "time": "00:30", "new_session": false, "prompt": script("look", &[gate("long")])});
    let (_, from) = it.schedule(hourly).await;
    let delivery = json!({"type": "message_delivered", "from": from});
    it.jump_to("2027-01-04T10:31Z").await;
    let first = it.client.take(delivery.clone()).await;
    it.daemon.model.reached("long").await;
    it.jump_to("2027-01-04T11:31Z").await;
    it.client.take(delivery).await;
    for time in ["2027-01-04T12:31Z", "2027-01-04T13:31Z", "2027-01-04T14:31Z"] {
        it.jump_to(time).await;
    }
    let merged =
        it.until("message_list", json!({"from": from, "reason": "other messages are queued in its session"})).await;
    let users = it.send(&[], json!({})).await;
    assert_eq!(it.delivered(&users).await, first["session"]);

    it.client.call("interrupt", json!({"session": first["session"]})).await;
    it.finish(&text(&first["id"]), "interrupted").await;
    it.daemon.model.open("long");
    it.finish(&users, "completed").await;
    it.finish(&text(&merged["id"]), "completed").await;
    let turns = it.client.frames.iter().map(|frame| text(&frame["type"])).filter(|kind| kind.starts_with("turn_"));
    assert_eq!(turns.collect::<Vec<_>>(), ["turn_started", "turn_ended"].repeat(4));
    assert_eq!((it.messages_from(&from).await.len(), it.list("session_list").await.len()), (3, 1));
}

#[tokio::test]
async fn a_task_that_goes_on_in_one_session_follows_its_agent_to_another_directory() {
    let mut it = Office::open().await;
    let (_, from) = it.schedule(json!({"new_session": false})).await;
    it.jump_to("2027-01-05T04:01Z").await;
    it.woken_by(&from, "completed").await;

    let moved = it.daemon.home.join("moved");
    fs::create_dir(&moved).unwrap();
    it.write("agent.json", r#"{"cwd": "~/moved"}"#);
    it.jump_to("2027-01-06T04:01Z").await;
    let (session, _) = it.woken_by(&from, "completed").await;
    assert_eq!(it.client.row(&session).await["cwd"], json!(moved));
    it.jump_to("2027-01-07T04:01Z").await;
    assert_eq!(it.woken_by(&from, "completed").await.0, session);
}
