//! Reading changes, and sessions in worktrees.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use jucode_testkit::{Client, Daemon, bash, contains, within};
use serde_json::{Value, json};

fn shell(daemon: &Daemon, script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", &daemon.home);
    shell.current_dir(&daemon.project).args(["-ec", script]);
    shell
}

fn run(daemon: &Daemon, script: &str) -> String {
    let output = shell(daemon, script).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Not started yet, with `a.txt` committed in the project.
async fn with_repository() -> Daemon {
    let daemon = Daemon::new().await;
    run(&daemon, "git config --global user.name A; git config --global user.email a@example.com");
    run(&daemon, "git init --initial-branch main; echo one > a.txt; git add .; git commit --message First");
    daemon
}

async fn start(daemon: &mut Daemon) -> (Client, Value) {
    daemon.start().await;
    let (mut client, project) = (daemon.connect().await, json!({"path": daemon.project}));
    client.call("project_add", project.clone()).await;
    (client, project)
}

#[tokio::test]
async fn changes_are_read_whatever_git_variables_the_daemon_inherited() {
    let mut daemon = with_repository().await;
    run(&daemon, "git mv a.txt b.txt; echo new > c.txt; git init ../other");
    let other = daemon.home.join("other/.git");
    daemon.env("GIT_DIR", &other).env("GIT_INDEX_FILE", other.join("index")).env("GIT_TRACE", other.join("trace"));
    let (mut client, project) = start(&mut daemon).await;

    let files = json!([{"path": "b.txt", "status": "R", "from": "a.txt"}, {"path": "c.txt", "status": "??"}]);
    let status = client.call("git_status", project.clone()).await;
    assert!(contains(&status, &json!({"repo": true, "branch": "main", "files": files})), "{status}");
    let diff = client.call("git_diff", json!({"path": daemon.project, "file": "c.txt"})).await;
    let text = "diff --git a/c.txt b/c.txt\nnew file mode 100644\n--- /dev/null\n+++ b/c.txt\n@@ -0,0 +1 @@\n+new\n";
    assert!(contains(&diff, &json!({"file": "c.txt", "diff": text, "truncated": false})), "{diff}");
    assert_eq!(client.call("fs_list", project).await["git"], true);
    assert!(!other.join("trace").exists());
}

#[tokio::test]
async fn polling_never_locks_a_committing_agent_out() {
    let mut daemon = with_repository().await;
    let (mut client, project) = start(&mut daemon).await;
    let commits = "for n in $(seq 60); do echo $n > $n; touch a.txt; git add $n; git commit -qm $n; done";
    let mut agent = shell(&daemon, commits).spawn().unwrap();
    while agent.try_wait().unwrap().is_none() {
        assert_eq!(client.call("git_status", project.clone()).await["branch"], "main");
        client.call("git_diff", project.clone()).await;
    }
    assert!(agent.wait().unwrap().success());
    assert_eq!(run(&daemon, "git rev-list --count HEAD"), "61\n");
}

#[tokio::test]
async fn a_git_that_hangs_holds_up_no_later_op() {
    let mut daemon = with_repository().await;
    run(&daemon, "mkfifo ../pipe");
    replace_git(&mut daemon, Some("read line < ~/pipe"));
    let (mut client, _) = start(&mut daemon).await;
    client.send("git_status", json!({"path": daemon.project, "id": "slow"})).await;
    assert_eq!(client.call("fs_read", json!({"path": "~/project/a.txt"})).await["text"], "one\n");
    assert!(client.frames.iter().all(|frame| frame["id"] != "slow"));

    within("git opens the pipe", tokio::fs::write(daemon.home.join("pipe"), "")).await.unwrap();
    client.take(json!({"id": "slow"})).await;
}

/// Puts a script in place of git, or nothing at all.
fn replace_git(daemon: &mut Daemon, script: Option<&str>) {
    let folder = daemon.home.join("bin");
    fs::create_dir(&folder).unwrap();
    if let Some(script) = script {
        fs::write(daemon.home.join("script"), format!("#!/bin/sh\n{script}\n")).unwrap();
        run(daemon, "cp ../script ../bin/git; chmod +x ../bin/git");
    }
    daemon.env("PATH", folder);
}

#[tokio::test]
async fn without_git_files_are_still_listed() {
    let mut daemon = with_repository().await;
    replace_git(&mut daemon, None);
    let (mut client, project) = start(&mut daemon).await;
    let refusal = client.refusal("git_status", project.clone()).await;
    assert!(refusal["message"].as_str().unwrap().starts_with("git is not installed"));
    assert_eq!(client.call("fs_list", project).await["entries"][0]["name"], "a.txt");
    client.refusal("project_create", json!({"parent": "~", "name": "new", "git_init": true})).await;
    assert!(!daemon.home.join("new").exists());
}

#[tokio::test]
async fn another_users_repository_is_refused_with_the_fix() {
    let mut daemon = with_repository().await;
    let git = run(&daemon, "command -v git");
    let script = format!("GIT_CONFIG_NOSYSTEM=1 GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec '{}' \"$@\"", git.trim());
    replace_git(&mut daemon, Some(&script));
    let (mut client, project) = start(&mut daemon).await;
    let refusal = client.refusal("git_status", project).await;
    assert!(refusal["code"] == "forbidden" && refusal["message"].as_str().unwrap().contains("safe.directory"));
}

async fn session_in_worktree(client: &mut Client, cwd: &Path) -> (String, PathBuf) {
    let create = json!({"cwd": cwd, "worktree": true, "options": {"approval_mode": "full-access"}});
    let session = client.call("session_create", create).await["session"].as_str().unwrap().to_owned();
    let cwd = client.row(&session).await["cwd"].as_str().unwrap().into();
    (session, cwd)
}

#[tokio::test]
async fn two_sessions_work_on_one_repository_and_only_merged_work_is_removed() {
    let mut daemon = with_repository().await;
    let (mut client, _) = start(&mut daemon).await;
    let (merged, merged_dir) = session_in_worktree(&mut client, &daemon.project).await;
    let (kept, kept_dir) = session_in_worktree(&mut client, &daemon.project).await;
    let first = client.start(&merged, &[bash("echo merged > a.txt && git commit -qam Merged")]).await;
    let second = client.start(&kept, &[bash("echo kept > a.txt && git commit -qam Kept")]).await;
    client.finish(&first, "completed").await;
    client.finish(&second, "completed").await;
    for (dir, text) in [(&daemon.project, "one\n"), (&merged_dir, "merged\n"), (&kept_dir, "kept\n")] {
        assert_eq!(client.call("fs_read", json!({"path": dir.join("a.txt")})).await["text"], text);
    }

    let status = client.call("git_status", json!({"path": merged_dir})).await;
    run(&daemon, &format!("git merge {}", status["branch"]));
    for session in [merged, kept] {
        client.call("session_delete", json!({"session": session})).await;
    }
    assert_eq!((merged_dir.exists(), kept_dir.exists()), (false, true));
    assert_eq!(run(&daemon, "git for-each-ref --format '%(subject)' refs/heads"), "Kept\nMerged\n");
}

#[tokio::test]
async fn a_worktree_goes_with_the_last_session_in_it() {
    let mut daemon = with_repository().await;
    let (mut client, _) = start(&mut daemon).await;
    let (owner, dir) = session_in_worktree(&mut client, &daemon.project).await;
    let guest = client.session(&dir).await;
    client.call("session_meta", json!({"session": guest, "hidden": true})).await;
    client.call("session_delete", json!({"session": owner})).await;
    assert!(dir.exists());
    client.call("session_delete", json!({"session": guest})).await;
    assert!(!dir.exists());
}

#[tokio::test]
async fn a_session_that_fails_to_start_leaves_no_worktree() {
    let mut daemon = with_repository().await;
    let (mut client, _) = start(&mut daemon).await;
    for create in [
        json!({"worktree": true, "cwd": daemon.project, "engine": "missing"}),
        json!({"worktree": true, "cwd": daemon.project, "chat": true}),
        json!({"worktree": true, "cwd": daemon.home}),
        json!({"worktree": true}),
    ] {
        client.refusal("session_create", create).await;
    }
    assert_eq!(run(&daemon, "git branch; ls ../.jucode/worktrees"), "* main\n");
}
