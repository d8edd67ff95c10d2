use std::fs;

use jucode_config::Home;
use jucode_outbox::Clients;
use jucode_protocol::{
    ErrorCode::{BadRequest, Conflict, Forbidden, NotFound, Unavailable},
    ProjectAdd, ProjectCreate, Result, Workspaces, WorkspacesSet,
};
use serde_json::{Value, json};

use super::Fixture;
use crate::Workspace;

const FILE: &str = ".jucode/daemon/workspaces.json";

async fn reopen(f: &Fixture) -> Workspace {
    Workspace::open(Home::at(&f.home), Clients::default(), Vec::new).await
}

async fn set(f: &Fixture, rev: u64, project: Value) -> Result<Workspaces> {
    let workspaces = vec![json!({"id": "w", "name": "Work", "projects": [project]})];
    f.workspace.workspaces_set(WorkspacesSet { rev, workspaces }).await
}

async fn add(workspace: &Workspace) -> Result<Workspaces> {
    workspace.project_add(ProjectAdd { path: "~/project".into(), ..ProjectAdd::default() }).await
}

#[tokio::test]
async fn a_file_is_read_as_editors_save_it_and_keeps_its_other_keys() {
    let f = Fixture::new().await;
    let text = "{\"later\": [1.5], // mine\r\n\"rev\": 7.0, \"workspaces\": [{\"id\": \"项\", \"projects\": [],},],}";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        f.write(FILE, bytes);
        add(&reopen(&f).await).await.unwrap();
        let saved: Value = serde_json::from_slice(&fs::read(f.path(FILE)).unwrap()).unwrap();
        assert_eq!(json!([saved["later"], saved["rev"], saved["workspaces"][0]["id"]]), json!([[1.5], 8, "项"]));
    }
}

#[tokio::test]
async fn a_broken_file_is_reported_and_left_until_it_is_mended() {
    let f = Fixture::new().await;
    let broken: [&[u8]; 5] =
        [b"{\"rev\": 1, \"worksp", b"[]", b"{\"Workspaces\": []}", b"{\"workspaces\": [7]}", b"{\"a\": \"\xe9\"}"];
    for bytes in broken {
        f.write(FILE, bytes);
        for workspace in [reopen(&f).await, f.workspace.clone()] {
            let refusal = add(&workspace).await.unwrap_err();
            assert_eq!((refusal.code, workspace.warnings()), (Unavailable, vec![refusal.message]));
        }
        assert_eq!(fs::read(f.path(FILE)).unwrap(), bytes);
    }
    f.write(FILE, r#"{"rev": 3, "workspaces": []}"#);
    assert_eq!(add(&f.workspace).await.unwrap().rev, 4);
    assert!(f.workspace.warnings().is_empty());
}

#[tokio::test]
async fn a_failed_write_changes_nothing() {
    let f = Fixture::new().await;
    fs::create_dir(f.path(".jucode")).unwrap();
    f.link(".jucode/daemon", "unplugged-disk");
    let create = ProjectCreate { parent: "~".into(), name: "new".into(), git_init: Some(true), ..Default::default() };
    assert_eq!(f.workspace.project_create(create).await.unwrap_err().code, Unavailable);
    assert_eq!(f.workspace.workspaces(), Workspaces::default());
    assert!(!f.home.join("new").exists());
}

#[tokio::test]
async fn a_malformed_project_is_refused() {
    let f = Fixture::new().await;
    let with_dirs = |dirs| json!({"id": "p", "path": "/a", "dirs": dirs});
    let malformed = [with_dirs(json!(["b"])), with_dirs(json!("/b")), json!({"id": "p"}), json!(["p", "/a", null])];
    for project in malformed {
        assert_eq!(set(&f, 0, project).await.unwrap_err().code, BadRequest);
    }
    assert_eq!(f.workspace.workspaces().rev, 0);
}

#[tokio::test]
async fn a_new_project_stays_inside_its_parent() {
    let f = Fixture::new().await;
    let outside = f.path("escaped");
    let bad_names = ["", " ", ".", "..", "../escaped", "a/b", &outside, "a\0", ".git", &"a".repeat(300)];
    let cases = bad_names.into_iter().map(|name| ("~/project", name, BadRequest));
    for (parent, name, code) in
        cases.chain([("~", "project", Conflict), ("~", ".ssh", Forbidden), ("~/x", "a", NotFound)])
    {
        let create = ProjectCreate { parent: parent.into(), name: name.into(), ..ProjectCreate::default() };
        assert_eq!(f.workspace.project_create(create).await.unwrap_err().code, code, "{name}");
    }
    assert_eq!(f.names("", true).await.unwrap(), ["project/"]);
    assert_eq!(f.names("project", false).await, Ok(Vec::new()));
}

#[tokio::test]
async fn extra_directories_are_known_and_given_to_engines_if_they_exist() {
    let f = Fixture::new().await;
    f.write("extra/file", "");
    f.write(".ssh/id", "");
    f.link("alias", "project");
    let dirs = ["extra", "missing", "extra/file", ".ssh", "project", "extra/"].map(|dir| f.path(dir));
    set(&f, 0, json!({"id": "p", "path": f.path("alias"), "dirs": dirs})).await.unwrap();
    assert_eq!(f.workspace.extra_dirs(&f.home.join("project")).await, [f.home.join("extra")]);
    assert!(f.workspace.extra_dirs(&f.home.join("extra")).await.is_empty());
    assert_eq!(f.names("extra", false).await.unwrap(), ["file"]);
}
