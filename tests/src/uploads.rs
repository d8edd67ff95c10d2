//! Sending files to the daemon's computer.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_testkit::{Daemon, contains, eventually};
use serde_json::json;

use crate::support::PNG;

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[tokio::test]
async fn an_upload_goes_on_from_another_connection() {
    let daemon = Daemon::started().await;
    let first = json!({"name": "../../my report.png", "data": BASE64_STANDARD.encode("first ")});
    let part = daemon.connect().await.call("upload", first).await;
    assert!(contains(&part, &json!({"type": "upload_part", "size": 6})));

    let mut client = daemon.connect().await;
    let rest = |offset| json!({"upload": part["upload"], "offset": offset, "data": "cmVzdA==", "last": true});
    let refusal = client.refusal("upload", rest(0)).await;
    assert!(refusal["code"] == "conflict" && refusal["message"].as_str().unwrap().contains("must be 6"));
    let whole = client.call("upload", rest(6)).await;
    assert!(contains(&whole, &json!({"type": "uploaded", "name": "my_report.png", "size": 10, "image": false})));
    assert_eq!(client.call("upload", rest(6)).await["path"], whole["path"]);

    let path = Path::new(whole["path"].as_str().unwrap());
    let day = path.parent().unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), "first rest");
    assert_eq!(day.parent().unwrap(), daemon.home.join(".jucode/uploads"));
    assert_eq!((mode(path), mode(day), fs::read_dir(day).unwrap().count()), (0o600, 0o700, 1));
}

#[tokio::test]
async fn a_bad_chunk_is_refused_and_leaves_nothing() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    for (chunk, code) in [
        (json!({"name": "a", "data": "not base64"}), "bad_request"),
        (json!({"data": ""}), "bad_request"),
        (json!({"name": "a", "offset": 5, "data": ""}), "bad_request"),
        (json!({"upload": "../u-1", "offset": 0, "data": ""}), "not_found"),
        (json!({"name": "a", "data": BASE64_STANDARD.encode(vec![0; (4 << 20) + 1])}), "too_large"),
    ] {
        assert_eq!(client.refusal("upload", chunk).await["code"], code);
    }
    assert!(!daemon.home.join(".jucode/uploads").exists());
}

#[tokio::test]
async fn after_a_crash_whole_files_stay_and_parts_go() {
    let mut daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    client.call("upload", json!({"name": "unfinished", "data": PNG})).await;
    let whole = client.call("upload", json!({"name": "whole.part", "data": "", "last": true})).await;
    let path = Path::new(whole["path"].as_str().unwrap());
    daemon.crash().await;
    daemon.start().await;
    eventually("the part is swept", || fs::read_dir(path.parent().unwrap()).unwrap().count() == 1).await;
    assert!(path.exists());
}

#[tokio::test]
async fn an_uploaded_image_reaches_the_model_and_stays_in_the_transcript() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let uploaded = client.call("upload", json!({"name": "photo.txt", "data": PNG, "last": true})).await;
    assert_eq!(uploaded["image"], true);
    let message = json!({"session": session, "content": "What is this?", "images": [uploaded["path"]]});
    let admitted = client.call("user_message", message).await;
    client.finish(admitted["execution_id"].as_str().unwrap(), "completed").await;

    let data = format!("data:image/png;base64,{PNG}");
    assert!(daemon.model.turn_requests()[0].body.to_string().contains(&data));
    client.take(json!({"type": "user_message", "images": [uploaded["path"]]})).await;
    assert_eq!(client.call("fs_image", json!({"path": uploaded["path"]})).await["data"], data);

    fs::remove_file(uploaded["path"].as_str().unwrap()).unwrap();
    let transcript = daemon.connect().await.transcript(&session).await;
    assert_eq!(client.call("fs_image", json!({"path": transcript[0]["images"][0]})).await["data"], data);
}
