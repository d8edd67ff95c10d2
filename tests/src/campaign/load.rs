//! The sessions and agents of one season, and the work that they are given.
//!
//! Each message has its engine append the message's key to the file `ran`, and leave a process behind.

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_testkit::{Client, Step, bash, count, say, script, tool};
use proptest::{prelude::RngExt, test_runner::TestRng};
use serde_json::{Value, json};

use super::{
    ledger::{Ledger, Request},
    site::Site,
};
use crate::engines::claude;

/// Engines and their modes. Nobody watches the built-in one in `manual`, so its calls become deferred actions.
pub(super) const ENGINES: [(&str, &str); 6] = [
    ("jucode", "full-access"),
    ("jucode", "full-access"),
    ("jucode", "manual"),
    ("acp", "full-access"),
    ("claude", "manual"),
    ("codex", "full-access"),
];
/// The first so many of them start at once.
pub(super) const QUICK_ENGINES: usize = 4;
/// Follows a key, to make that of the message which its turn sends on, by a timer or to the other agent.
pub(super) const SENT_ON: &str = "+";

pub(super) struct Season {
    number: usize,
    /// Each one's id and engine.
    pub(super) sessions: Vec<(String, &'static str)>,
    pub(super) agents: [String; 2],
    pub(super) ledger: Ledger,
}

impl Season {
    pub(super) async fn open(site: &Site, number: usize, engines: &[(&'static str, &str)]) -> Self {
        let (mut client, cwd, mut sessions) = (site.daemon.connect().await, &site.daemon.project, Vec::new());
        for &(engine, mode) in engines {
            let command = (engine == "acp").then_some(concat!(env!("CARGO_MANIFEST_DIR"), "/src/campaign/agent.sh"));
            let fields = json!({"cwd": cwd, "engine": engine, "options": {"approval_mode": mode, "command": command}});
            let created = client.call("session_create", fields).await;
            sessions.push((created["session"].as_str().unwrap().to_owned(), engine));
        }
        let agents = ["ops", "docs"].map(|name| format!("{name}-{number}"));
        for agent in &agents {
            let fields =
                json!({"agent": agent, "cwd": cwd, "approval_mode": "full-access", "max_wakeups_per_hour": 9999});
            client.call("agent_create", fields).await;
        }
        Self { number, sessions, agents, ledger: Ledger::default() }
    }

    /// A message to the session at this place in [`ENGINES`].
    pub(super) fn message(&mut self, to: usize) -> &Request {
        let (session, engine) = &self.sessions[to];
        let fields = |key: &str| json!({"session": session, "content": task(key, engine), "dedupe_key": key});
        self.ledger.enter(self.number, "user_message", fields)
    }

    /// A message that has an agent run a command, set a timer, or write to the other.
    pub(super) fn mail(&mut self, random: &mut TestRng) -> &Request {
        let [agent, other] = &self.agents;
        self.ledger.enter(self.number, "message_send", |key| {
            let body = task(&format!("{key}{SENT_ON}"), "jucode");
            let send_on = |call| script(key, &[call, say(&format!("done {key}"))]);
            let body = match random.random_range(0..4) {
                0 => task(key, "jucode"),
                1 => send_on(tool("message_agent", json!({"agent": other, "body": body}))),
                wait => send_on(tool("timer", json!({"action": "set", "in_seconds": wait - 2, "body": body}))),
            };
            json!({"agent": agent, "body": body, "dedupe_key": key, "new_session": random.random_ratio(1, 4)})
        })
    }

    /// A file, of which now and then only the start is ever sent.
    pub(super) fn upload(&mut self, random: &mut TestRng) -> &Request {
        self.ledger.enter(self.number, "upload", |key| {
            let data = BASE64_STANDARD.encode(key.repeat(random.random_range(1..3000)));
            json!({"name": key, "data": data, "last": random.random_ratio(3, 4)})
        })
    }

    pub(super) fn rename(&mut self) -> &Request {
        self.ledger.enter(self.number, "session_meta", |key| json!({"session": self.sessions[0].0, "title": key}))
    }

    pub(super) fn create(&mut self, site: &Site) -> &Request {
        self.ledger.enter(self.number, "session_create", |_| json!({"cwd": site.daemon.project}))
    }

    /// Does what people and clients do after a crash: unblocks sessions, allows actions, and repeats what went
    /// unanswered. It waits for none of that.
    pub(super) async fn carry_on(&mut self, client: &mut Client) {
        let mut sessions = client.call("session_list", json!({"limit": 200})).await;
        let mut actions = client.call("actions_list", json!({})).await;
        for row in list(&mut sessions, "sessions").iter().filter(|row| row["state"] == "blocked") {
            client.send("ack_interrupted", json!({"session": row["session"]})).await;
        }
        for action in list(&mut actions, "actions") {
            let decided = |it: &Request| it.fields["action"] == action["id"] && !it.acknowledgements.is_empty();
            if self.ledger.requests.iter().any(decided) {
                self.ledger.findings.push(format!("lost: the decision on {action}"));
            }
            let fields = json!({"session": action["session_id"], "action": action["id"], "decision": "allow"});
            self.ledger.enter(self.number, "decide_action", |_| fields).send(client).await;
        }
        for request in self.ledger.requests.iter().filter(|it| it.may_be_repeated() && it.acknowledgements.is_empty()) {
            request.send(client).await;
        }
    }
}

pub(super) fn list(reply: &mut Value, field: &str) -> Vec<Value> {
    serde_json::from_value(reply[field].take()).unwrap_or_else(|_| panic!("{reply} lists no {field}"))
}

fn task(key: &str, engine: &str) -> String {
    script(
        key,
        &[count(20).then(shell(engine, &format!("sleep 87.5 & echo {key} >> ran"))), say(&format!("done {key}"))],
    )
}

fn shell(engine: &str, command: &str) -> Step {
    match engine {
        "claude" => claude::shell(command),
        "codex" => tool("exec_command", json!({"cmd": command})),
        _ => bash(command),
    }
}
