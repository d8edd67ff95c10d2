//! `kill -9` at seeded moments under load: nothing that was acknowledged is lost, and nothing runs twice.

use std::{collections::HashSet, fs, time::Duration};

use jucode_testkit::*;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use super::{lines, requests};

const KILLS: usize = 21;
/// The kill comes shortly after one of these.
const MOMENTS: [&str; 7] =
    ["admitted", "turn_started", "assistant_delta", "usage", "tool_start", "tool_output", "turn_ended"];
/// Nobody watches, so the calls of the last session become deferred actions.
const MODES: [&str; 4] = ["full-access", "full-access", "full-access", "manual"];

struct Load {
    daemon: Daemon,
    sessions: Vec<String>,
    /// Each message's session and key, in the order of their first sending.
    sent: Vec<(String, String)>,
    /// Every frame from the daemons that were killed.
    heard: Vec<Value>,
    random: TestRng,
}

#[tokio::test]
async fn what_was_acknowledged_runs_once_or_reads_as_interrupted() {
    let mut load = Load::start().await;
    for kill in 0..KILLS {
        let mut client = load.daemon.connect().await;
        load.resume(&mut client).await;
        let newest = load.send_more(&mut client).await;
        load.kill(client, &newest, MOMENTS[kill % MOMENTS.len()]).await;
    }

    let mut client = load.daemon.connect().await;
    load.resume(&mut client).await;
    load.drain(&mut client).await;
    for session in &load.sessions {
        load.check(&mut client, session).await;
        client.call("session_close", json!({"session": session})).await;
    }
    assert_eq!(load.daemon.processes().len(), 1, "{:?}", load.daemon.processes());
    assert!(load.heard.iter().any(|frame| frame["duplicate"] == true) && !load.effects().is_empty());

    let rows = lines(&load.daemon.state().join("usage.jsonl"));
    let records = load.sessions.iter().flat_map(|session| lines(&load.daemon.journal(session)));
    assert_eq!(rows.len(), records.filter(|record| record["kind"] == "turn_ended").count());
    assert_eq!(rows.len(), rows.iter().map(|row| &row["turn_id"]).collect::<HashSet<_>>().len());
}

fn message(session: &str, key: &str) -> Value {
    let steps = [count(20).then(bash(&format!("sleep 87.5 & echo {key} >> ran"))), say("done")];
    json!({"session": session, "content": script(key, &steps), "dedupe_key": key})
}

impl Load {
    async fn start() -> Self {
        let daemon = Daemon::started().await;
        let (mut client, mut sessions) = (daemon.connect().await, Vec::new());
        for mode in MODES {
            sessions.push(client.session_in_mode(&daemon.project, mode).await);
        }
        let random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        Self { daemon, sessions, sent: Vec::new(), heard: Vec::new(), random }
    }

    fn heard(&self, pattern: Value) -> impl Iterator<Item = &Value> {
        self.heard.iter().filter(move |frame| contains(frame, &pattern))
    }

    /// The keys of the commands that have run.
    fn effects(&self) -> Vec<String> {
        fs::read_to_string(self.daemon.project.join("ran")).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Unblocks the sessions, and sends again all that went unanswered and some that did not.
    async fn resume(&mut self, client: &mut Client) {
        assert_eq!(client.hello["warnings"], json!([]));
        for session in &self.sessions {
            client.call("ack_interrupted", json!({"session": session})).await;
        }
        for (session, key) in self.sent.clone() {
            let answered = self.heard(json!({"type": "admitted", "dedupe_key": key})).next().is_some();
            if !answered || self.random.random_ratio(1, 8) {
                client.call("user_message", message(&session, &key)).await;
            }
        }
    }

    /// Sends each session a message, and allows the open actions, without waiting. Returns one of the keys.
    async fn send_more(&mut self, client: &mut Client) -> String {
        for action in client.call("actions_list", json!({})).await["actions"].as_array().unwrap() {
            client.send("decide_action", allow(action)).await;
        }
        for session in &self.sessions {
            let key = format!("m{}", self.sent.len());
            client.send("user_message", message(session, &key)).await;
            self.sent.push((session.clone(), key));
        }
        self.sent[self.sent.len() - self.random.random_range(2..=MODES.len())].1.clone()
    }

    /// Kills the daemon once the session of this key has come to the moment, and starts the next.
    async fn kill(&mut self, mut client: Client, key: &str, moment: &str) {
        let admitted = client.take(json!({"type": "admitted", "dedupe_key": key})).await;
        if moment != "admitted" {
            client.take(json!({"type": moment, "session": admitted["session"]})).await;
        }
        // It waits for nothing: it moves the kill in between two events.
        std::thread::sleep(Duration::from_micros(self.random.random_range(0..3000)));
        self.daemon.crash().await;
        client.closed().await;
        self.heard.append(&mut client.frames);

        let orphans: HashSet<_> = self.daemon.processes().iter().map(|process| process.pid).collect();
        self.daemon.start().await;
        let left: Vec<_> = self.daemon.processes().into_iter().filter(|it| orphans.contains(&it.pid)).collect();
        assert!(left.is_empty(), "{left:?}");
    }

    /// Waits until every queue is empty and every action has run.
    async fn drain(&mut self, client: &mut Client) {
        for session in &self.sessions {
            until_idle(client, session).await;
        }
        for action in client.call("actions_list", json!({})).await["actions"].as_array().unwrap() {
            client.call("decide_action", allow(action)).await;
        }
        until_idle(client, &self.sessions[MODES.len() - 1]).await;
        self.heard.extend(client.frames.clone());
    }

    async fn check(&self, client: &mut Client, session: &str) {
        let keys: Vec<_> = self.sent.iter().filter(|(of, _)| of == session).map(|(_, key)| key.as_str()).collect();
        let (items, effects) = (client.transcript(session).await, self.effects());
        assert_eq!(requests(&items).into_iter().filter(|word| word.starts_with('m')).collect::<Vec<_>>(), keys);

        for key in keys {
            let admission = client.call("admission_get", json!({"session": session, "dedupe_key": key})).await;
            let (state, execution) = (admission["state"].as_str().unwrap(), &admission["execution_id"]);
            assert!(["completed", "needs_input", "interrupted"].contains(&state), "{key} is {state}");
            let answers: Vec<_> = self.heard(json!({"type": "admitted", "dedupe_key": key})).collect();
            assert!(answers.iter().all(|answer| answer["execution_id"] == *execution), "{answers:?}");
            assert!(answers[1..].iter().all(|answer| answer["duplicate"] == true), "{answers:?}");
            assert!(self.heard(json!({"type": "turn_started", "execution_id": execution})).count() <= 1, "{key}");
            let mut ends = self.heard(json!({"type": "turn_ended", "execution_id": execution}));
            assert!(ends.all(|end| end["outcome"] == state), "{key} was heard to end otherwise than {state}");

            let command = format!("echo {key} >> ran");
            let calls = items.iter().filter(|item| item["summary"].as_str().is_some_and(|it| it.ends_with(&command)));
            let has = |word| calls.clone().any(|call| call["output"].as_str().unwrap().contains(word));
            let runs = effects.iter().filter(|ran| *ran == key).count();
            let allowed = match (has("\"exit_code\":0"), has("\"uncertain\":true")) {
                (true, _) => 1..=1,
                (false, true) => 0..=1,
                (false, false) => 0..=0,
            };
            assert!(allowed.contains(&runs), "{key} ran {runs} times: {:?}", calls.collect::<Vec<_>>());
            assert!(state == "interrupted" || allowed != (0..=0), "{key} is {state}, and its command never ran");
        }
    }
}

fn allow(action: &Value) -> Value {
    json!({"session": action["session_id"], "action": action["id"], "decision": "allow"})
}

/// An action that runs ends in a turn too.
async fn until_idle(client: &mut Client, session: &str) {
    while client.row(session).await["state"] == "running" {
        client.take(json!({"type": "turn_ended", "session": session})).await;
    }
}
