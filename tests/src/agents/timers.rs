//! Timers.

use super::*;
use crate::support::{assert_has, text};

#[tokio::test]
async fn timers_wake_their_session_or_a_new_one_unless_cancelled() {
    let mut it = Office::open().await;
    let elsewhere = json!({"action": "set", "at": seconds("2027-01-04T11:00Z"), "body": "new", "new_session": true});
    let (session, set) = it.run(&[set_timer(7200, "same"), tool("timer", elsewhere), set_timer(600, "never")]).await;
    let [same, new, never] = [0, 1, 2].map(|at| text(&set[at]["timer"]));
    let listed =
        json!([{"timer": never}, {"timer": new, "session": null}, {"timer": same, "agent": "ops", "session": session}]);
    assert_has(&json!(it.list("timer_list").await), listed.clone());
    it.client.take(json!({"type": "timers", "id": null, "timers": listed})).await;
    it.client.call("timer_cancel", json!({"timer": never})).await;
    it.refused("timer_cancel", json!({"timer": never}), "not_found", "cancelled").await;

    it.restart().await;
    it.jump_to("2027-01-04T11:01Z").await;
    let (other, read) = it.woken_by(&format!("timer:{new}"), "completed").await;
    assert!(other != session && read == format!("[timer {new} fired · M]\nnew"), "{read}");
    it.jump_to("2027-01-04T09:00Z").await;
    it.jump_to("2027-01-09T00:00Z").await;
    assert_eq!(it.woken_by(&format!("timer:{same}"), "completed").await.0, session);
    it.refused("timer_cancel", json!({"timer": same}), "not_found", "fired").await;
    assert_eq!((it.list("message_list").await.len(), it.list("timer_list").await.len()), (3, 0));
}

#[tokio::test]
async fn a_timer_fires_unprompted_after_a_sleep_and_outlives_its_session() {
    let mut it = Office::open().await;
    let (session, set) = it.run(&[set_timer(3600, "up")]).await;
    it.client.call("session_delete", json!({"session": session})).await;
    set_clock(&it.daemon, "2027-01-04T18:00Z");
    assert_ne!(it.woken_by(&format!("timer:{}", text(&set[0]["timer"])), "completed").await.0, session);
}

#[tokio::test]
async fn the_tool_says_what_is_wrong_and_reaches_only_its_own_timers() {
    let mut it = Office::open().await;
    it.hire("docs", json!({})).await;
    let foreign = it.run_with(&[set_timer(600, "theirs")], json!({"agent": "docs"})).await.1[0]["timer"].clone();
    let calls = [
        (json!({"action": "set", "body": "b"}), "either"),
        (json!({"action": "set", "in_seconds": 5}), "body"),
        (json!({"action": "set", "at": seconds(START) * 1000, "body": "b"}), "in seconds"),
        (json!({"action": "set", "at": 1000, "body": "b"}), "the Unix time is"),
        (json!({"action": "snooze"}), "`set`"),
        (json!({"action": "cancel", "timer": foreign}), "no such timer"),
    ];
    let steps =
        calls.iter().map(|(call, _)| call.clone()).chain([json!({"action": "list"})]).map(|call| tool("timer", call));
    let (_, outputs) = it.run(&steps.collect::<Vec<_>>()).await;
    for ((call, words), output) in calls.iter().zip(&outputs) {
        assert!(text(&output["error"]).contains(words), "{call} gave {output}");
    }
    assert!(outputs[6]["timers"] == json!([]) && text(&outputs[6]["local_time"]).starts_with("Monday 2027-01-04 10:"));
}

#[tokio::test]
async fn seconds_may_come_in_quotes_and_a_body_stays_text() {
    let mut it = Office::open().await;
    it.run(&[tool("timer", json!({"action": "set", "in_seconds": "600", "body": "42"}))]).await;
    assert_has(&json!(it.list("timer_list").await), json!([{"body": "42"}]));
}
