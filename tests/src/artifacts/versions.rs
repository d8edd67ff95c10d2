//! What becomes a version, and what does not.

use super::*;

#[tokio::test]
async fn a_version_never_changes_and_the_same_bytes_reuse_it() {
    let mut lab = Lab::new().await;
    fs::write(lab.daemon.project.join("input.csv"), "old").unwrap();
    assert_like(&lab.python("open('input.csv').read()").await, json!([]));
    assert!(!lab.shelf().exists());

    let cell = lab.run("python", &write("表 1.csv", "a,b\n")).await;
    let first = lab.client.take(json!({"type": "artifact_saved"})).await;
    let described = json!({
        "version": cell["artifacts"][0], "path": "表 1.csv", "number": 1, "size": 4, "sha256": sha256("a,b\n"),
        "mime": "text/csv", "cell": cell["cell"], "also_by": [],
    });
    assert_like(std::slice::from_ref(&first), json!([described]));
    assert!(first["seq"].as_u64() < cell["seq"].as_u64());

    let again = lab.run("python", &write("表 1.csv", "a,b\n")).await;
    assert_eq!(again["artifacts"], cell["artifacts"]);
    let second = lab.python(&write("表 1.csv", "changed")).await.remove(0);
    fs::remove_file(lab.daemon.project.join("表 1.csv")).unwrap();

    lab.crash_and_restart().await;
    assert_eq!((lab.read(&first).await, lab.read(&second).await), (b"a,b\n".into(), b"changed".into()));
    lab.python(&(write("表 1.csv", "a,b\n") + &write("copy", "changed"))).await;
    let expected = json!([
        {"number": 1, "cell": cell["cell"], "also_by": [again["cell"]]},
        {"number": 2},
        {"path": "copy", "number": 1, "mime": "text/plain"},
        {"path": "表 1.csv", "number": 3, "sha256": sha256("a,b\n")},
    ]);
    assert_like(&lab.list("versions").await, expected);
    assert_eq!(lab.kept_bytes().len(), 2);
}

#[tokio::test]
async fn r_s_files_are_kept_also_from_a_cell_that_fails() {
    let mut lab = Lab::new().await;
    let code = "dir.create('out'); write.csv(cars, 'out/cars.csv'); file.create('empty'); stop('too late')";
    assert_eq!(lab.run("r", code).await["status"], "error");
    let versions = lab.list("versions").await;
    assert_like(&versions, json!([{"path": "empty", "size": 0}, {"path": "out/cars.csv"}]));
    assert_eq!(lab.read(&versions[0]).await, b"");
    assert_eq!(lab.read(&versions[1]).await, fs::read(lab.daemon.project.join("out/cars.csv")).unwrap());
}

#[tokio::test]
async fn a_large_version_is_read_in_parts_and_bad_reads_are_refused() {
    let mut lab = Lab::new().await;
    let version =
        lab.python("import os\nwith open('noise', 'wb') as f: f.write(os.urandom(1_200_000))").await.remove(0);
    assert_eq!(version["mime"], "application/octet-stream");
    assert_eq!(version["sha256"], sha256(lab.read(&version).await));

    let past_the_end = json!({"version": version["version"], "offset": 1_200_001});
    assert_eq!(lab.client.refusal("artifact_read", past_the_end).await["code"], "bad_request");
    for unknown in ["", "v1", "v1-nobody", "v1-../daemon", &format!("v1-{}", lab.session)] {
        assert_eq!(lab.client.refusal("artifact_read", json!({"version": unknown})).await["code"], "not_found");
    }
    assert_eq!(lab.client.refusal("artifact_list", json!({"session": "nobody"})).await["code"], "not_found");
}

#[tokio::test]
async fn links_pipes_hidden_and_huge_files_are_left_out() {
    let mut lab = Lab::new().await;
    fs::create_dir(lab.daemon.home.join("outside")).unwrap();
    let code = "import os
os.symlink('../.jucode/config.json', 'link')
os.link('../.jucode/config.json', 'hard-link')
os.symlink('../outside', 'folder')
os.mkfifo('pipe')
with open('huge', 'w') as f: f.truncate(5 << 30)
"
    .to_owned()
        + &["folder/behind", ".env", "kept"].map(|path| write(path, "x")).concat();
    assert_like(&lab.python(&code).await, json!([{"path": "kept"}]));
    assert_eq!(lab.kept_bytes(), [sha256("x")]);
    assert!(lab.notebook().await.contains("huge is not kept as an artifact: it is over 100 MiB"));

    let many =
        "os.mkdir('bulk')\nfor n in range(120): open(f'bulk/{n}', 'w').close()\n".to_owned() + &write("top", "x");
    let versions = lab.python(&many).await;
    assert_eq!((versions.len(), &versions[0]["path"]), (100, &json!("top")));
    assert!(lab.notebook().await.contains("16 more files are not kept"));
}

#[tokio::test]
async fn deleting_a_session_erases_its_artifacts_and_no_other_s() {
    let mut lab = Lab::new().await;
    let kept = lab.python(&write("a.txt", "shared bytes")).await.remove(0);
    lab.session = lab.client.session(&lab.daemon.project).await;
    let erased = lab.python(&write("a.txt", "shared bytes")).await.remove(0);
    lab.refused("comment_pin", json!({"version": kept["version"], "text": "not mine"}), "not_found", "version").await;
    lab.pin(&erased, "private", json!(null)).await;

    lab.call("session_delete", json!({})).await;
    assert!(!lab.shelf().parent().unwrap().exists() && lab.daemon.project.join("a.txt").exists());
    assert_eq!(lab.client.refusal("artifact_read", json!({"version": erased["version"]})).await["code"], "not_found");
    lab.refused("artifact_list", json!({}), "not_found", "session").await;
    assert_eq!(lab.read(&kept).await, b"shared bytes");
}
