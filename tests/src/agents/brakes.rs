//! What stops agents that nobody watches.

use super::*;
use crate::support::{assert_has, text};

impl Office {
    /// After a restart too, the user has been told just this, and their own message runs.
    async fn assert_told_once(&mut self, words: &str) {
        self.until("report_list", json!({})).await;
        self.restart().await;
        self.run_with(&[], json!({"new_session": true})).await;
        let reports = self.list("report_list").await;
        assert!(reports.len() == 1 && text(&reports[0]["title"]).contains(words), "{reports:?}");
    }

    async fn until_held(&mut self, reason: &str) {
        self.until("message_list", json!({"status": "pending", "reason": reason})).await;
        assert_eq!(self.list("agent_list").await[0]["held"], reason);
    }
}

#[tokio::test]
async fn a_chain_of_agents_stops_though_it_passes_sessions_a_timer_and_a_restart() {
    let mut it = Office::open().await;
    it.update(json!({"max_hops": 3})).await;
    it.hire("second", json!({})).await;
    it.hire("third", json!({})).await;
    let too_far = [message_agent("second", &[]), message_agent("third", &[])];
    let third = set_timer(600, &script("later", &[message_agent("ops", &too_far)]));
    it.run(&[message_agent("second", &[message_agent("third", &[third])])]).await;
    it.woken_by("agent:second", "completed").await;

    it.restart().await;
    it.jump_to("2027-01-04T11:00Z").await;
    it.woken_by("agent:third", "completed").await;
    let refusals = it.daemon.model.turn_requests().pop().unwrap().tool_results();
    assert!(
        refusals.len() == 2 && refusals.iter().all(|text| text.contains("not delivered: 3 messages")),
        "{refusals:?}"
    );
    it.until("message_list", json!({"agent": "third", "status": "undeliverable"})).await;
    it.assert_told_once("chain").await;

    it.run(&[message_agent("second", &[])]).await;
    it.woken_by("agent:ops", "completed").await;
}

#[tokio::test]
async fn a_timer_that_resets_itself_is_held_to_the_hours_wake_ups() {
    let mut it = Office::open().await;
    it.update(json!({"max_wakeups_per_hour": 2})).await;
    let again = (0..3).fold("last".to_owned(), |body, _| script("again", &[set_timer(0, &body)]));
    it.send(&[], json!({"body": again})).await;
    it.until_held("The limit of 2 wake-ups an hour is reached").await;
    it.assert_told_once("wake-ups").await;
    let held = it.until("message_list", json!({"status": "pending", "body": "last"})).await;

    it.jump_to("2027-01-04T11:10Z").await;
    it.woken_by(&text(&held["from"]), "completed").await;
    assert_eq!(it.list("agent_list").await[0]["held"], Value::Null);
}

#[tokio::test]
async fn no_run_starts_once_the_days_tokens_are_spent() {
    let mut it = Office::open().await;
    // A run costs 110.
    it.update(json!({"daily_token_budget": 275})).await;
    let (_, from) = it.schedule(json!({"repeat": "hourly", "time": "00:30"})).await;
    for hour in 10..13 {
        it.jump_to(&format!("2027-01-04T{hour}:31Z")).await;
        let (session, _) = it.woken_by(&from, "completed").await;
        it.client.call("session_delete", json!({"session": session})).await;
    }
    it.jump_to("2027-01-04T13:31Z").await;
    it.until_held("The daily budget of 275 tokens is used up").await;
    it.jump_to("2027-01-04T23:31Z").await;
    it.assert_told_once("275 tokens").await;
    assert_has(&json!(it.messages_from(&from).await), json!([{"status": "pending"}, {}, {}, {}]));

    it.jump_to("2027-01-05T00:01Z").await;
    it.woken_by(&from, "completed").await;
    assert_eq!(it.client.call("agent_get", json!({"agent": "ops"})).await["spent_today"]["tokens"], 110);
}

#[tokio::test]
async fn a_cost_budget_holds_until_it_is_raised_and_says_when_it_knows_no_price() {
    let mut it = Office::open().await;
    it.hire("unpriced", json!({"model": "other", "daily_cost_budget_usd": 1})).await;
    it.daemon.configure(json!({"models": [{"name": "scripted", "input_cost": 1, "output_cost": 100_000}]}));
    it.update(json!({"daily_cost_budget_usd": 1.5})).await;
    let (_, set) = it.run(&[set_timer(600, "later")]).await;
    it.jump_to("2027-01-04T11:00Z").await;
    it.until_held("The daily budget of $1.5 is used up").await;
    it.update(json!({"daily_cost_budget_usd": 10})).await;
    it.woken_by(&format!("timer:{}", text(&set[0]["timer"])), "completed").await;

    it.run_with(&[set_timer(0, "now")], json!({"agent": "unpriced"})).await;
    it.until("report_list", json!({"agent": "unpriced", "title": "The cost budget misses some runs"})).await;
}

#[tokio::test]
async fn one_run_that_spends_a_whole_budget_is_interrupted_unless_it_is_the_users() {
    let mut it = Office::open().await;
    it.update(json!({"daily_token_budget": 200})).await;
    let look = || tool("timer", json!({"action": "list"}));
    let (_, from) = it.schedule(json!({"prompt": script("loop", &[look(), look(), stall()])})).await;
    it.jump_to("2027-01-05T04:01Z").await;
    it.woken_by(&from, "interrupted").await;
    it.run(&[look(), look(), look()]).await;
    it.assert_told_once("200 tokens").await;
}

#[tokio::test]
async fn three_failures_in_a_row_pause_a_task() {
    let mut it = Office::open().await;
    let failing = script("look", &[fail_saying(401, "invalid key")]);
    let (task, from) = it.schedule(json!({"repeat": "hourly", "time": "00:30"})).await;
    let change = |fields| json!({"schedule": with(json!({"id": task["id"]}), fields)});
    for (hour, outcome) in (10..).zip(["failed", "failed", "completed", "failed", "failed", "failed"]) {
        let prompt = if outcome == "failed" { &failing } else { "look" };
        let saved = it.client.call("schedule_save", change(json!({"prompt": prompt}))).await;
        assert_eq!(saved["schedule"]["enabled"], true, "paused before {hour}:30");
        if hour == 15 {
            it.restart().await;
        }
        it.jump_to(&format!("2027-01-04T{hour}:31Z")).await;
        it.woken_by(&from, outcome).await;
    }
    it.jump_to("2027-01-04T20:31Z").await;
    it.assert_told_once("\"Check\" is paused").await;
    let paused = it.list("schedule_list").await.remove(0);
    assert!(paused["enabled"] == false && text(&paused["paused_reason"]).contains("invalid key"), "{paused}");
    assert_eq!(it.messages_from(&from).await.len(), 6);

    it.client.call("schedule_save", change(json!({"enabled": true}))).await;
    it.jump_to("2027-01-04T21:31Z").await;
    it.woken_by(&from, "failed").await;
    assert_has(&it.list("schedule_list").await[0], json!({"enabled": true, "paused_reason": null}));
}

#[tokio::test]
async fn a_task_that_the_user_runs_is_not_interrupted_by_the_budget() {
    let mut it = Office::open().await;
    it.update(json!({"daily_token_budget": 100})).await;
    let look = || tool("timer", json!({"action": "list"}));
    let (task, from) = it.schedule(json!({"prompt": script("loop", &[look(), look(), look()])})).await;
    it.client.call("schedule_run", json!({"schedule": task["id"]})).await;
    it.woken_by(&from, "completed").await;
    assert_eq!(it.list("report_list").await, [Value::Null; 0]);
}
