//! Reading files in the known directories.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_testkit::{Daemon, contains};
use serde_json::json;

#[tokio::test]
async fn a_sessions_directory_is_known_as_long_as_the_session_is() {
    let mut daemon = Daemon::started().await;
    fs::write(daemon.project.join("a.txt"), "项目\n").unwrap();
    let (mut client, file) = (daemon.connect().await, json!({"path": "~/project/a.txt"}));
    assert_eq!(client.refusal("fs_read", file.clone()).await["code"], "forbidden");
    let session = client.session(&daemon.project).await;
    client.call("session_close", json!({"session": session})).await;
    daemon.crash().await;
    daemon.start().await;

    let mut client = daemon.connect().await;
    let text = json!({"path": daemon.project.join("a.txt"), "size": 7, "binary": false, "text": "项目\n"});
    assert!(contains(&client.call("fs_read", file.clone()).await, &text));
    let listing = json!({"git": false, "entries": [{"name": "a.txt", "dir": false, "size": 7}], "truncated": false});
    assert!(contains(&client.call("fs_list", json!({"path": daemon.project})).await, &listing));
    client.call("session_delete", json!({"session": session})).await;
    assert_eq!(client.refusal("fs_read", file).await["code"], "forbidden");
}

#[tokio::test]
async fn no_op_reads_the_daemons_secrets() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    client.call("project_add", json!({"path": "~"})).await;
    let session = client.session(&daemon.project).await;
    let secrets =
        [daemon.state(), daemon.state().join("token"), daemon.journal(&session), "~/.jucode/config.json".into()];
    for op in ["fs_list", "fs_read", "fs_image", "git_status", "git_diff", "project_add"] {
        for path in &secrets {
            assert_eq!(client.refusal(op, json!({"path": path})).await["code"], "forbidden", "{op} {path:?}");
        }
    }
}

#[tokio::test]
async fn an_image_of_16_mib_is_fetched_and_the_connection_stays_up() {
    let daemon = Daemon::started().await;
    let mut image = b"\xff\xd8\xff".to_vec();
    image.resize(16 << 20, 7);
    fs::write(daemon.project.join("photo"), &image).unwrap();
    let mut client = daemon.connect().await;
    client.call("project_add", json!({"path": daemon.project})).await;
    let reply = client.call("fs_image", json!({"path": "~/project/photo"})).await;
    assert!(reply["data"] == format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(image)));
    assert_eq!(client.call("ping", json!({})).await["type"], "pong");
}
