//! Workspaces and their projects.

use std::fs;

use jucode_testkit::Daemon;
use serde_json::json;

#[tokio::test]
async fn a_saved_list_reaches_everyone_unchanged_and_survives_a_crash() {
    let mut daemon = Daemon::started().await;
    let (mut client, mut other) = (daemon.connect().await, daemon.connect().await);
    let project = json!({"path": "/a", "name": "项目", "id": "p", "dirs": null, "later": {"z": 1.0, "a": [null]}});
    let list = json!([{"projects": [project], "id": "w", "name": "Work", "icon": null, "tabs": []}]);
    client.call("workspaces_set", json!({"rev": 0, "workspaces": list})).await;
    assert_eq!(other.take(json!({"type": "workspaces", "rev": 1})).await["workspaces"], list);
    assert_eq!(other.refusal("workspaces_set", json!({"rev": 0, "workspaces": []})).await["code"], "conflict");

    daemon.crash().await;
    daemon.start().await;
    let greeting = daemon.connect().await.take(json!({"type": "workspaces", "rev": 1})).await;
    assert_eq!(greeting["workspaces"].to_string(), list.to_string());
}

#[tokio::test]
async fn projects_are_added_created_and_removed() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let added = client.call("project_add", json!({"path": "~/project/", "workspace_name": "Mine"})).await;
    assert_eq!(client.call("project_add", json!({"path": daemon.project})).await["rev"], 1);
    assert_eq!(client.refusal("project_add", json!({"path": "~/missing"})).await["code"], "not_found");
    let (workspace, first) = (&added["workspaces"][0]["id"], &added["workspaces"][0]["projects"][0]);
    assert_eq!(*first, json!({"id": first["id"], "name": "project", "path": daemon.project}));

    let created = client.call("project_create", json!({"parent": "~", "name": "-新 app", "git_init": true})).await;
    let second = &created["workspaces"][0]["projects"][1];
    assert_eq!(client.call("git_status", json!({"path": second["path"]})).await["repo"], true);

    let removal = json!({"workspace": workspace, "project": first["id"]});
    let left = json!([{"id": workspace, "name": "Mine", "is_default": true, "projects": [second]}]);
    assert_eq!(client.call("project_remove", removal.clone()).await["workspaces"], left);
    assert_eq!(client.refusal("project_remove", removal).await["code"], "not_found");
    assert_eq!(client.refusal("fs_list", json!({"path": daemon.project})).await["code"], "forbidden");
    assert!(daemon.project.is_dir());
}

#[tokio::test]
async fn a_broken_file_is_reported_and_never_overwritten() {
    let mut daemon = Daemon::new().await;
    let (file, broken) = (daemon.state().join("workspaces.json"), r#"{"rev": 4, "workspaces": [{"id": "w"#);
    fs::create_dir(daemon.state()).unwrap();
    fs::write(&file, broken).unwrap();
    daemon.start().await;
    let mut client = daemon.connect().await;
    assert!(client.hello["warnings"][0].as_str().unwrap().contains("workspaces.json"));
    assert_eq!(client.refusal("workspaces_set", json!({"rev": 0, "workspaces": []})).await["code"], "unavailable");
    assert_eq!(fs::read_to_string(file).unwrap(), broken);
}
