//! The gateway account, against a gateway on loopback.

mod built_in;
mod login;
mod refresh;
mod upload;

use std::fs;

use jucode_testkit::{Daemon, Gateway, Recorded};
use serde_json::{Value, json};

const TOKEN: &str = "/v1/oauth/token";

/// A home whose config.json chooses no provider, and its gateway. It is signed out.
async fn unconfigured() -> (Daemon, Gateway) {
    let mut daemon = Daemon::new().await;
    let gateway = Gateway::of(&mut daemon).await;
    daemon.configure(json!({"provider": null, "protocol": null, "model": null, "base_url": null, "api_key_env": null}));
    (daemon, gateway)
}

fn auth(daemon: &Daemon) -> Value {
    serde_json::from_slice(&fs::read(daemon.home.join(".jucode/auth.json")).unwrap()).unwrap()
}

fn write_auth(daemon: &Daemon, auth: &Value) {
    fs::write(daemon.home.join(".jucode/auth.json"), auth.to_string()).unwrap();
}

pub(crate) fn header<'a>(request: &'a Recorded, name: &str) -> Option<&'a str> {
    request.headers.get(name).map(|value| value.to_str().unwrap())
}

pub(crate) fn ledger(daemon: &Daemon) -> Vec<Value> {
    let rows = fs::read_to_string(daemon.state().join("usage.jsonl")).unwrap();
    rows.lines().map(|row| serde_json::from_str(row).unwrap()).collect()
}

/// The message of the error among these frames.
pub(crate) fn error_in(frames: &[Value]) -> &str {
    frames.iter().find(|frame| frame["type"] == "error").unwrap()["message"].as_str().unwrap()
}
