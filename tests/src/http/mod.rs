//! `/api/v1`, as a script uses it.

mod described;
mod messages;
mod notebook;
mod ops;

use jucode_testkit::*;
use serde_json::{Value, json};

/// A daemon, and the token with which it is asked.
#[derive(Clone, Copy)]
struct Api<'a> {
    daemon: &'a Daemon,
    /// The daemon's own without it.
    token: Option<&'a str>,
}

impl<'a> Api<'a> {
    fn of(daemon: &'a Daemon) -> Self {
        Self { daemon, token: None }
    }

    async fn send(self, method: &str, route: &str, headers: &[&str], body: &str) -> Response {
        let token = format!("Authorization: Bearer {}", self.token.map_or_else(|| self.daemon.token(), str::to_owned));
        self.daemon.http(&format!("{method} /api/v1/{route}"), &[&[token.as_str()], headers].concat(), body).await
    }

    async fn get(self, route: &str) -> Response {
        self.send("GET", route, &[], "").await
    }

    async fn post(self, route: &str, body: &str) -> Response {
        self.send("POST", route, &[], body).await
    }

    /// The reply to an op that must succeed.
    async fn call(self, op: &str, fields: Value) -> Value {
        expect(self.post(&format!("ops/{op}"), &fields.to_string()).await, 200, json!({}))
    }

    async fn session(self) -> String {
        self.call("session_create", json!({"cwd": self.daemon.project})).await["session"].as_str().unwrap().to_owned()
    }

    /// Waits until so many requests, or sockets, listen to the daemon.
    async fn until_listeners(self, count: usize) {
        let line = format!("\njucode_clients {count}\n");
        within("requests wait", async { while !self.get("metrics").await.body.contains(&line) {} }).await;
    }
}

/// The body of a response that must have this status, and all that the pattern has.
#[track_caller]
fn expect(response: Response, status: u16, pattern: Value) -> Value {
    assert!(response.status == status && contains(&response.json(), &pattern), "not {status} {pattern}: {response:?}");
    response.json()
}
