//! Every engine gets a comment with one turn, and delivers what its cells wrote.

use jucode_testkit::{Daemon, tool};
use serde_json::{Value, json};

use super::support::*;
use crate::artifacts::{Lab, write};

#[tokio::test]
async fn claude() {
    check(super::claude::daemon().await, "mcp__jucode__python").await;
}

#[tokio::test]
async fn codex() {
    check(super::codex::daemon().await, "python").await;
}

#[tokio::test]
async fn acp() {
    check(super::acp::daemon().await, "jucode_python").await;
}

async fn check((mut daemon, fields): (Daemon, Value), python: &str) {
    daemon.configure(json!({"sandbox": "workspace-write"})).start().await;
    let mut client = daemon.connect().await;
    let session = create(&daemon, &mut client, &fields).await;
    let mut lab = Lab { daemon, client, session };
    let version = lab.python(&write("birds.txt", "heron")).await.remove(0);
    let comment = lab.pin(&version, "Add the egret", json!({"kind": "line", "line": 1})).await;

    let execution = lab.send("k", &[&comment], &[tool(python, json!({"code": write("birds.txt", "egret")}))]).await;
    answer(&mut lab.client, &lab.session, json!({"decision": "allow"})).await;
    let frames = lab.client.finish(&execution, "completed").await;
    let second = &lab.list("versions").await[1];
    assert_has(&json!(of_type(&frames, "delivered")), json!([{"links": [{"version": second["version"]}]}]));

    assert_eq!(lab.send("k", &[&comment], &[]).await, execution);
    lab.client.turn(&lab.session, &[]).await;
    let heard = lab.daemon.model.turn_requests().last().unwrap().user_messages().concat();
    assert_eq!(heard.matches(r#""birds.txt", version 1, line 1 ("heron"): Add the egret"#).count(), 1, "{heard}");
    assert_has(&json!(lab.list("comments").await), json!([{"state": "sent", "dedupe_key": "k"}]));
}
