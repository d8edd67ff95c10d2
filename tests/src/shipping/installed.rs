//! The main job, as a newcomer does it. `scripts/check-package` runs this on an installed binary.

use std::fs;

use jucode_testkit::{Daemon, bash, say, script, tool};
use serde_json::json;

use super::run;

#[tokio::test]
async fn it_does_a_task_and_serves_its_page() {
    let daemon = Daemon::started().await;
    run(&daemon, &["session", "new", "--mode", "full-access"]).await.ok();
    let write = tool("write", json!({"path": "greet.sh", "content": "echo hello > greeting\n"}));
    let task = script("Greet the lighthouse", &[write, bash("sh greet.sh"), say("Done.")]);
    assert_eq!(run(&daemon, &["session", "send", "last", &task]).await.ok(), "Done.\n");
    assert_eq!(fs::read_to_string(daemon.project.join("greeting")).unwrap(), "hello\n");
    // `cargo install --git` builds SQLite with other flags.
    let found = daemon.connect().await.call("session_search", json!({"query": "lighthouse"})).await;
    assert_eq!(found["hits"][0]["role"], "user", "{found}");

    let page = daemon.http("GET /remote", &[], "").await;
    let assets: Vec<_> = page.body.split("=\"./").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(assets.iter().any(|asset| asset.ends_with(".js")), "the build left the page out: {page:?}");
    for asset in assets {
        assert_eq!(daemon.http(&format!("HEAD /{asset}"), &[], "").await.status, 200, "{asset}");
    }
}
