//! A comment on an artifact goes with one turn on every engine.

use jucode_testkit::Daemon;
use serde_json::{Value, json};

use super::support::*;
use crate::artifacts::{Lab, write};

#[tokio::test]
async fn claude() {
    check(super::claude::daemon().await).await;
}

#[tokio::test]
async fn codex() {
    check(super::codex::daemon().await).await;
}

#[tokio::test]
async fn acp() {
    check(super::acp::daemon().await).await;
}

async fn check((mut daemon, fields): (Daemon, Value)) {
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = create(&daemon, &mut client, &fields).await;
    let mut lab = Lab { daemon, client, session };
    let version = lab.python(&write("birds.txt", "heron")).await.remove(0);
    let comment = lab.pin(&version, "Add the egret", json!({"kind": "line", "line": 1})).await;

    let execution = lab.send("k", &[&comment], &[]).await;
    lab.client.finish(&execution, "completed").await;
    assert_eq!(lab.send("k", &[&comment], &[]).await, execution);
    lab.client.turn(&lab.session, &[]).await;
    let heard = lab.daemon.model.turn_requests().last().unwrap().user_messages().concat();
    assert_eq!(heard.matches(r#""birds.txt", version 1, line 1 ("heron"): Add the egret"#).count(), 1, "{heard}");
    assert_has(&json!(lab.list("comments").await), json!([{"state": "sent", "dedupe_key": "k"}]));
}
