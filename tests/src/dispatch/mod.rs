//! Dispatches. A request scripts the dispatcher's first turn, and a note or a task's reply scripts a later one.

mod cancelling;
mod crashes;
mod notifications;
mod plans;
mod tasks;

use std::{
    fs,
    path::{Path, PathBuf},
};

use jucode_testkit::*;
use serde_json::{Value, json};

use crate::support::{assert_error, text};

/// A daemon with the projects `shop` and `blog`, and a client.
pub(crate) struct Depot {
    pub(crate) daemon: Daemon,
    pub(crate) client: Client,
}

impl Depot {
    async fn open() -> Self {
        Self::of(Daemon::new().await).await
    }

    pub(crate) async fn of(mut daemon: Daemon) -> Self {
        daemon.start().await;
        let mut depot = Self { client: daemon.connect().await, daemon };
        for name in ["shop", "blog"] {
            fs::create_dir(depot.dir(name)).unwrap();
            depot.client.call("project_add", json!({"path": depot.dir(name)})).await;
        }
        depot
    }

    pub(crate) fn dir(&self, project: &str) -> PathBuf {
        self.daemon.home.join(project)
    }

    fn file(&self) -> PathBuf {
        self.daemon.state().join("dispatches.json")
    }

    async fn restart(&mut self) {
        self.daemon.crash().await;
        self.resume().await;
    }

    async fn resume(&mut self) {
        self.daemon.start().await;
        self.client = self.daemon.connect().await;
    }

    async fn send(&mut self, mut fields: Value, steps: &[Step]) -> String {
        fields["text"] = script("batch", steps).into();
        text(&self.client.call("dispatch_send", fields).await["dispatch"]["id"])
    }

    /// Plans these tasks and sends them all.
    pub(crate) async fn run(&mut self, mode: &str, tasks: &[Value]) -> String {
        self.send(json!({"approval_mode": mode}), &[plan(tasks), send_all(tasks.len())]).await
    }

    async fn list(&mut self) -> Vec<Value> {
        self.client.call("dispatch_list", json!({})).await["dispatches"].as_array().unwrap().clone()
    }

    async fn row(&mut self, dispatch: &str) -> Value {
        self.list().await.into_iter().find(|row| row["id"] == dispatch).unwrap()
    }

    /// A dispatch's row, once it matches.
    pub(crate) async fn until(&mut self, dispatch: &str, pattern: Value) -> Value {
        loop {
            let row = self.row(dispatch).await;
            if contains(&row, &pattern) {
                return row;
            }
            eprintln!("{} {} is not yet {pattern}", row["status"], row["tasks"]);
            self.client.take(json!({"type": "dispatches", "id": null})).await;
        }
    }

    /// What the dispatcher's next call of a tool gives.
    async fn answer(&mut self, dispatch: &str, tool: &str) -> String {
        text(&self.client.take(json!({"type": "tool_output", "session": dispatch, "name": tool})).await["output"])
    }

    /// The messages that were admitted to a session.
    fn messages(&self, session: &str) -> Vec<String> {
        let journal = fs::read_to_string(self.daemon.journal(session)).unwrap();
        let records = journal.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        records.filter(|record| record["kind"] == "admitted").map(|record| text(&record["data"]["text"])).collect()
    }

    async fn decide(&mut self, decision: &str) {
        let action = self.client.call("actions_list", json!({})).await["actions"][0].take();
        let fields = json!({"session": action["session_id"], "action": action["id"], "decision": decision});
        self.client.call("decide_action", fields).await;
    }

    async fn refused(&mut self, op: &str, fields: Value, code: &str, words: &str) {
        assert_error(&self.client.refusal(op, fields).await, code, words);
    }
}

pub(crate) fn task(project: &str, steps: &[Step]) -> Value {
    json!({"title": format!("Work on {project}"), "project": project, "prompt": script("work", steps)})
}

pub(crate) fn task_in(session: &str, steps: &[Step]) -> Value {
    let mut task = task("shop", steps);
    task["session"] = session.into();
    task
}

fn plan(tasks: &[Value]) -> Step {
    tool("plan_tasks", json!({"tasks": tasks}))
}

fn send_task(id: usize) -> Step {
    tool("send_task", json!({"task": id}))
}

fn send_all(count: usize) -> Step {
    (1..=count).map(send_task).reduce(Step::then).unwrap()
}

fn finish(summary: &str) -> Step {
    tool("finish", json!({"summary": summary}))
}

fn write(path: &str) -> Step {
    tool("write", json!({"path": path, "content": "text"}))
}

pub(crate) fn statuses(statuses: &[&str]) -> Value {
    json!({"tasks": statuses.iter().map(|status| json!({"status": status})).collect::<Vec<_>>()})
}

pub(crate) fn session_of(row: &Value, task: usize) -> String {
    text(&row["tasks"][task - 1]["session"])
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}
