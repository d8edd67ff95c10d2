use std::{fs, path::PathBuf};

use jucode_protocol::ErrorCode::Forbidden;
use tokio::task::JoinSet;

use super::Fixture;

async fn worktree(f: &Fixture) -> PathBuf {
    f.workspace.create_worktree("~/project").await.unwrap()
}

#[tokio::test]
async fn several_are_made_at_once_and_removed_without_a_trace() {
    let f = Fixture::with_repository().await;
    f.write("project/src/uncommitted", "");
    let mut making = JoinSet::new();
    for workspace in vec![f.workspace.clone(); 6] {
        making.spawn(async move { workspace.create_worktree("~/project/src").await.unwrap() });
    }
    let made = making.join_all().await;
    assert_eq!(f.git("project", &["branch", "--list", "jucode-*"]).lines().count(), 6);
    for dir in made {
        assert!(dir.starts_with(f.home.join(".jucode/worktrees")) && dir.ends_with("src"));
        assert_eq!(fs::read_to_string(dir.join("../a.txt")).unwrap(), "one\n");
        assert_eq!(f.workspace.remove_worktree_if_safe(&dir).await, Ok(true));
    }
    assert_eq!(f.git("project", &["branch"]), "* main\n");
    assert_eq!(fs::read_dir(f.path(".jucode/worktrees")).unwrap().count(), 0);
}

#[tokio::test]
async fn it_takes_a_repository_with_a_commit_and_without_secrets() {
    let f = Fixture::new().await;
    let refusal = async || f.workspace.create_worktree("~/project").await.unwrap_err();
    assert!(refusal().await.message.ends_with("is not in a git work tree"));
    f.git("", &["init"]);
    assert!(refusal().await.message.ends_with("has no commit yet"));
    f.write(".ssh/id", "private");
    f.commit("");
    assert_eq!(refusal().await.code, Forbidden);
    assert!(!f.home.join(".jucode/worktrees").exists());
}

#[tokio::test]
async fn one_that_holds_work_stays() {
    const COMMIT: &[&str] = &["commit", "--all", "--message", "Work"];
    let f = Fixture::with_repository().await;
    f.write("project/.git/info/exclude", ".env");
    f.git("project", &["config", "status.showUntrackedFiles", "no"]);
    let cases: [(Option<&str>, &[&[&str]]); 12] = [
        (Some("a.txt"), &[]),
        (Some("src/untracked"), &[]),
        (Some(".env"), &[]),
        (Some("staged"), &[&["add", "staged"]]),
        (Some("a.txt"), &[&["update-index", "--assume-unchanged", "a.txt"]]),
        (Some("a.txt"), &[&["update-index", "--skip-worktree", "a.txt"]]),
        (Some("a.txt"), &[COMMIT]),
        (Some("a.txt"), &[COMMIT, &["switch", "--detach", "main"]]),
        (Some("a.txt"), &[&["switch", "--detach"], COMMIT]),
        (Some("a.txt"), &[&["switch", "--create", "feature"], COMMIT]),
        (None, &[&["bisect", "start"]]),
        (None, &[&["worktree", "lock", "."]]),
    ];
    for (index, (file, commands)) in cases.into_iter().enumerate() {
        let dir = worktree(&f).await;
        file.inspect(|file| f.write(dir.join(file), index.to_string()));
        commands.iter().for_each(|args| drop(f.git(&dir, args)));
        assert_ne!(f.workspace.remove_worktree_if_safe(&dir).await, Ok(true), "{file:?} {commands:?}");
        assert!(dir.join("a.txt").exists());
    }
}

#[tokio::test]
async fn files_in_the_folder_of_a_submodule_are_work() {
    let f = Fixture::with_repository().await;
    f.write("library/code", "");
    f.commit("library");
    f.git("project", &["submodule", "add", "../library", "lib"]);
    f.commit("project");
    let dir = worktree(&f).await;
    f.write(dir.join("lib/notes"), "work");
    assert_eq!(f.workspace.remove_worktree_if_safe(&dir).await, Ok(false));
}

#[tokio::test]
async fn one_goes_once_its_work_is_merged_and_nobody_uses_it() {
    let f = Fixture::with_repository().await;
    let dir = worktree(&f).await;
    f.write(dir.join("src/b.txt"), "work");
    f.commit(&dir);
    f.git("project", &["merge", f.git(&dir, &["branch", "--show-current"]).trim()]);
    f.know(dir.join("src"));
    assert_eq!(f.workspace.remove_worktree_if_safe(&dir).await, Ok(false));
    f.known.lock().pop();
    assert_eq!(f.workspace.remove_worktree_if_safe(&dir).await, Ok(true));
    assert!(!dir.exists() && f.home.join("project/src/b.txt").exists());
}

#[tokio::test]
async fn one_that_the_user_made_stays() {
    let f = Fixture::with_repository().await;
    f.git("project", &["worktree", "add", "-b", "jucode-mine", "../.jucode/worktrees/mine"]);
    for dir in [".jucode/worktrees/mine", ".jucode/worktrees", "project"] {
        assert_eq!(f.workspace.remove_worktree_if_safe(&f.home.join(dir)).await, Ok(false));
    }
}
