//! Whatever a crash cuts off, each message reaches one session once.

use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};

use super::*;
use crate::support::{assert_has, text};

impl Office {
    /// The key of every message that any session has admitted, sorted. No session may be without one.
    fn admissions(&self) -> Vec<String> {
        let sessions = self.log("sessions.jsonl").into_iter().filter(|line| line["kind"] == "open");
        let sessions: std::collections::BTreeSet<_> = sessions.map(|line| text(&line["session"])).collect();
        let mut keys = Vec::new();
        for session in sessions {
            let records =
                lines(&self.daemon.journal(&session)).into_iter().filter(|record| record["kind"] == "admitted");
            let own: Vec<_> = records.map(|record| text(&record["data"]["dedupe_key"])).collect();
            assert!(!own.is_empty(), "{session} was made for nothing");
            keys.extend(own);
        }
        keys.sort();
        keys
    }

    /// Waits until nothing waits or runs, stops the daemon, and checks that each message was admitted once.
    async fn assert_each_once(&mut self) -> Vec<Value> {
        let mut unsettled = Vec::new();
        let settled = async {
            loop {
                let (messages, sessions) =
                    (self.client.call("message_list", json!({"limit": 1000})).await, self.list("session_list").await);
                let messages = messages["messages"].as_array().unwrap();
                for blocked in sessions.iter().filter(|row| row["state"] == "blocked") {
                    self.client.call("ack_interrupted", json!({"session": blocked["session"]})).await;
                }
                let busy = sessions.iter().filter(|row| row["state"] == "running" || row["state"] == "blocked");
                unsettled = busy.chain(messages.iter().filter(|row| row["status"] != "delivered")).cloned().collect();
                if unsettled.is_empty() {
                    self.jump_to("2028-01-01T00:00Z").await;
                    let now = self.client.call("message_list", json!({"limit": 1000})).await;
                    if now["messages"] == json!(messages)
                        && self.list("timer_list").await.is_empty()
                        && self.list("question_list").await.is_empty()
                    {
                        return messages.clone();
                    }
                }
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let messages = tokio::time::timeout(PATIENCE, settled).await;
        let messages = messages.unwrap_or_else(|_| panic!("these never settled: {}", json!(unsettled)));
        self.daemon.signal(Signal::TERM).await;
        let mut ids: Vec<_> = messages.iter().map(|row| text(&row["id"])).collect();
        ids.sort();
        assert_eq!(self.admissions(), ids);
        messages
    }
}

#[tokio::test]
async fn a_crash_between_any_two_steps_of_a_delivery_changes_nothing() {
    for last_step in ["recorded", "routed", "created", "admitted"] {
        let mut it = Office::open().await;
        let message = it.send(&[], json!({"new_session": true})).await;
        it.finish(&message, "completed").await;
        let session = it.delivered(&message).await;
        it.daemon.crash().await;
        it.cut_log_before("messages.jsonl", if last_step == "recorded" { "routed" } else { "delivered" });
        let journal = it.daemon.journal(&session);
        match last_step {
            "admitted" => {
                it.write("agent.json", &it.read("agent.json").replace("\"enabled\": true", "\"enabled\": false"))
            }
            "created" => fs::write(&journal, format!("{}\n", lines(&journal)[0])).unwrap(),
            _ => {
                fs::remove_dir_all(journal.parent().unwrap()).unwrap();
                it.cut_log_before("sessions.jsonl", "open");
            }
        }
        it.resume().await;
        let messages = it.assert_each_once().await;
        assert_eq!(
            (messages.len(), messages[0]["session"] == session),
            (1, matches!(last_step, "created" | "admitted"))
        );
    }
}

#[tokio::test]
async fn what_had_sent_its_message_just_before_a_crash_sends_no_second() {
    let mut it = Office::open().await;
    let (_, from) = it.schedule(json!({"repeat": "once", "date": "2027-01-04", "time": "10:30"})).await;
    let (_, made) = it.run(&[set_timer(600, "ring"), tool("question", json!({"title": "Why?"}))]).await;
    let before = it.read("schedules.json");
    it.client.call("question_answer", json!({"question": made[1]["question"], "answer": "Because"})).await;
    it.jump_to("2027-01-04T11:00Z").await;
    it.woken_by(&from, "completed").await;
    it.daemon.crash().await;
    it.write("schedules.json", &before);
    it.cut_log_before("timers.jsonl", "done");
    it.cut_log_before("questions.jsonl", "answered");
    it.resume().await;
    assert_eq!(it.list("schedule_list").await[0]["next_run_at"], Value::Null);
    assert_eq!(it.assert_each_once().await.len(), 4);
}

#[tokio::test]
async fn a_session_that_a_crash_blocks_is_reported_and_keeps_its_messages() {
    let mut it = Office::open().await;
    let message = it.send(&[bash("sleep 85.5")], json!({})).await;
    let session = it.delivered(&message).await;
    eventually("the command runs", || it.daemon.running("85.5") > 0).await;
    it.restart().await;
    let report = it.list("report_list").await.remove(0);
    assert!(report["session"] == session && text(&report["body"]).contains("sleep 85.5"), "{report}");
    it.restart().await;
    assert_eq!(it.list("report_list").await.len(), 1);
    it.daemon.crash().await;
    it.cut_log_before("reports.jsonl", "posted");
    it.resume().await;
    assert_has(&json!(it.list("report_list").await), json!([{"session": session}]));

    let next = it.send(&[], json!({})).await;
    assert_eq!(it.delivered(&next).await, session);
    it.client.call("ack_interrupted", json!({"session": session})).await;
    it.finish(&next, "completed").await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_refuses_a_message_and_only_delays_a_timer() {
    let mut it = Office::open().await;
    let (_, set) = it.run(&[set_timer(600, "ring")]).await;
    crate::sessions::limit_file_size(&it.daemon, Some(1));
    it.refused(
        "message_send",
        json!({"agent": "ops", "body": "hi", "dedupe_key": "k"}),
        "unavailable",
        "messages.jsonl",
    )
    .await;
    it.jump_to("2027-01-04T11:00Z").await;
    assert_eq!(it.list("timer_list").await.len(), 1);
    crate::sessions::limit_file_size(&it.daemon, None);
    it.run_with(&[], json!({"dedupe_key": "k"})).await;
    it.woken_by(&format!("timer:{}", text(&set[0]["timer"])), "completed").await;
    assert_eq!(it.assert_each_once().await.len(), 3);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_delivery_that_a_full_disk_kept_out_of_the_log_is_listed_and_written_later() {
    let mut it = Office::open().await;
    it.run(&[]).await;
    it.daemon.crash().await;
    // Blank lines make it the longest file, so that the limit holds up no other.
    let path = it.daemon.state().join("messages.jsonl");
    let one_message = fs::read_to_string(&path).unwrap();
    fs::write(&path, "\n".repeat(1 << 20) + &one_message).unwrap();
    it.resume().await;
    let room_for_all_but_the_last_line = (1 << 20) + 2 * one_message.len() as u64 - 40;
    crate::sessions::limit_file_size(&it.daemon, Some(room_for_all_but_the_last_line));
    it.run(&[]).await;
    let written = || fs::read_to_string(&path).unwrap().matches("\"delivered\"").count();
    assert_eq!((written(), &it.list("message_list").await[0]["status"]), (1, &json!("delivered")));
    crate::sessions::limit_file_size(&it.daemon, None);
    it.run(&[]).await;
    eventually("both deliveries are written", || written() == 3).await;
}

#[tokio::test]
async fn messages_timers_and_crashes_in_random_order_deliver_each_once() {
    let (mut it, mut random) = (Office::open().await, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    it.hire("docs", json!({})).await;
    let (mut sent, mut minute) = (Vec::new(), 0);
    for _ in 0..16 {
        // As a client does that can't know what arrived.
        let earlier = sent.len().saturating_sub(3);
        for _ in 0..3 {
            let steps = match random.random_range(0..4) {
                0 => vec![set_timer(random.random_range(0..2) * 600, "ring")],
                1 => vec![tool("question", json!({"title": "Why?", "due_in_seconds": 300}))],
                2 => vec![message_agent("docs", &[set_timer(0, "ring")])],
                _ => vec![],
            };
            let fields =
                json!({"agent": "ops", "body": script("please", &steps), "new_session": random.random_bool(0.5)});
            sent.push(with(fields, json!({"dedupe_key": format!("k{}", sent.len())})));
        }
        minute += random.random_range(0..10);
        set_clock(&it.daemon, &format!("2027-01-04T{}:{:02}Z", 10 + minute / 60, minute % 60));
        for message in &sent[earlier..] {
            it.client.send("message_send", message.clone()).await;
        }
        for _ in 0..=random.random_range(3..6_usize).min(sent.len() - earlier - 1) {
            it.client.take(json!({"type": "message_accepted"})).await;
        }
        // Not a wait for anything: it moves the kill among the steps of delivery.
        tokio::time::sleep(Duration::from_millis(random.random_range(0..80))).await;
        it.restart().await;
    }
    for message in &sent {
        it.client.call("message_send", message.clone()).await;
    }

    let messages = it.assert_each_once().await;
    let count = |from: &str| messages.iter().filter(|row| row["from"] == from).count();
    assert_eq!(count("user"), sent.len());
    for (log, kind, sender) in [("timers.jsonl", "set", "timer"), ("questions.jsonl", "asked", "question")] {
        let made: Vec<_> = it.log(log).into_iter().filter(|line| line["kind"] == kind).collect();
        assert!(made.iter().all(|line| count(&format!("{sender}:{}", text(&line["id"]))) == 1), "{made:?}");
    }
}

#[tokio::test]
async fn ids_differ_across_a_restart_in_more_than_their_time() {
    let mut it = Office::open().await;
    let mut counters = Vec::new();
    for _ in 0..2 {
        it.restart().await;
        counters.push(it.send(&[], json!({})).await.rsplit('-').next().unwrap().to_owned());
    }
    assert_ne!(counters[0], counters[1]);
}
