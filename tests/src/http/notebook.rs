//! Cells, and the files that come of them.

use jucode_testkit::*;
use serde_json::json;

use super::{Api, expect};

#[tokio::test]
async fn a_cell_runs_once_and_is_found_behind_later_ones() {
    let daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let session = api.session().await;
    let cells = format!("sessions/{session}/cells");
    let once = format!("{cells}?dedupe_key=k&wait=60");
    let code = "runs = globals().get('runs', 0) + 1; runs";
    let ran_once = json!({"status": "ok", "outputs": [{"data": {"text/plain": "1"}}]});
    let first = expect(api.post(&once, code).await, 200, ran_once.clone());

    let slow = expect(api.post(&cells, "import time; time.sleep(60)").await, 202, json!({}))["cell"].take();
    let withdrawn = expect(api.post(&cells, "runs = 9").await, 202, json!({"status": "queued"}))["cell"].take();
    for cell in [withdrawn, slow] {
        let interrupt = async {
            api.until_listeners(1).await;
            api.call("cell_interrupt", json!({"session": session, "cell": cell})).await
        };
        let route = format!("{cells}/{}?wait=60", cell.as_str().unwrap());
        expect(tokio::join!(api.get(&route), interrupt).0, 200, json!({"status": "interrupted"}));
    }
    let failed = json!({"status": "error", "outputs": [{"ename": "ZeroDivisionError"}]});
    expect(api.post(&format!("{cells}?wait=60"), "1 / 0").await, 200, failed);
    expect(api.post(&format!("{cells}?wait=60"), "runs").await, 200, ran_once);
    assert_eq!(api.post(&once, code).await.json(), first);
    expect(api.get(&format!("{cells}/never")).await, 404, json!({"code": "not_found"}));
}

#[tokio::test]
async fn downloads_are_whole_and_cannot_run_as_the_page() {
    let daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let session = api.session().await;
    let code = r#"open('图 "1";.html', 'w').write('<script>alert(1)</script>' * 30000)"#;
    let cell = expect(api.post(&format!("sessions/{session}/cells?wait=60"), code).await, 200, json!({"status": "ok"}));
    let version = format!("artifacts/{}", cell["artifacts"][0].as_str().unwrap());
    let (file, notebook) = (api.get(&version).await, api.get(&format!("sessions/{session}/notebook.ipynb")).await);
    for download in [&file, &notebook] {
        assert_eq!(download.header("content-security-policy"), Some("sandbox; default-src 'none'"));
        assert_eq!(download.header("x-content-type-options"), Some("nosniff"));
        assert!(download.header("content-disposition").unwrap().starts_with("attachment;"));
    }
    let saved_as = r#"attachment; filename="___1__.html"; filename*=UTF-8''%E5%9B%BE%20%221%22%3B.html"#;
    assert_eq!(file.header("content-disposition"), Some(saved_as));
    assert!(file.body == "<script>alert(1)</script>".repeat(30000));
    expect(notebook, 200, json!({"nbformat": 4, "cells": [{"cell_type": "code"}]}));

    api.call("session_delete", json!({"session": session})).await;
    expect(api.get(&version).await, 404, json!({"code": "not_found"}));
}
