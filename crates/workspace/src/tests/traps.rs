//! Repositories whose configuration names a program. Each test ends by showing that plain git does run it.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use jucode_protocol::GitStatus;

use super::Fixture;

/// Writes a program that leaves a mark, and gives its path.
fn trap(f: &Fixture, name: &str) -> String {
    f.write(name, format!("#!/bin/sh\necho >> '{}'\nexit 1\n", f.path("sprung")));
    fs::set_permissions(f.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    f.path(name)
}

/// Changes only the time, so that git has to read the file to know that it is the same.
fn touch(f: &Fixture, name: &str) {
    let file = File::options().write(true).open(f.path(name)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1)).unwrap();
}

/// A repository with one changed file and one touched, and attributes that name the driver `a=b`.
async fn baited() -> Fixture {
    let f = Fixture::with_repository().await;
    f.write("project/.gitattributes", "*.txt filter=a=b diff=a=b\n");
    f.write("project/.gitignore", "ignored\n");
    f.write("project/same.txt", "same\n");
    f.commit("project");
    f.write("project/a.txt", "two\n");
    f.write("project/ignored", "");
    touch(&f, "project/same.txt");
    f
}

async fn use_everything_then_spring(f: &Fixture, dir: &str, plain_git: &[&str]) {
    assert!(f.status("project").await.contains(&" M a.txt".to_owned()));
    assert!(f.diff("project", None).await.unwrap().contains("-one\n+two\n"));
    assert!(!f.names("project", false).await.unwrap().contains(&"ignored".to_owned()));
    let worktree = f.workspace.create_worktree(&f.path("project")).await.unwrap();
    assert_eq!(fs::read_to_string(worktree.join("a.txt")).unwrap(), "one\n");
    touch(f, &f.path(worktree.join("same.txt")));
    assert_eq!(f.workspace.remove_worktree_if_safe(&worktree).await, Ok(true));
    spring(f, dir, plain_git);
}

fn spring(f: &Fixture, dir: &str, plain_git: &[&str]) {
    assert!(!f.home.join("sprung").exists(), "the trap for {plain_git:?} ran");
    f.try_git(dir, plain_git);
    assert!(f.home.join("sprung").exists(), "the trap for {plain_git:?} does not work");
}

#[tokio::test]
async fn no_program_in_the_config_runs() {
    for (key, plain_git) in [
        ("core.fsmonitor", &["status"][..]),
        ("diff.external", &["diff"]),
        ("diff.a=b.command", &["diff"]),
        ("diff.a=b.textconv", &["diff"]),
        ("filter.a=b.clean", &["status"]),
        ("filter.a=b.process", &["status"]),
        ("filter.a=b.smudge", &["worktree", "add", "../plain"]),
    ] {
        let f = baited().await;
        f.git("project", &["config", key, &trap(&f, "trap")]);
        f.git("project", &["config", "filter.a=b.required", &key.starts_with("filter").to_string()]);
        use_everything_then_spring(&f, "project", plain_git).await;
    }
}

#[tokio::test]
async fn no_hook_runs() {
    for hook in ["post-index-change", "post-checkout", "reference-transaction"] {
        let f = baited().await;
        trap(&f, &format!("project/.git/hooks/{hook}"));
        use_everything_then_spring(&f, "project", &["worktree", "add", "../plain"]).await;
    }
}

#[tokio::test]
async fn no_filter_from_an_include_runs() {
    for section in ["include.path", "includeIf.onbranch:jucode-*.path", "includeIf.gitdir:**/worktrees/**.path"] {
        let f = baited().await;
        f.write("included", format!("[filter \"a=b\"]\nclean = {0}\nsmudge = {0}\n", trap(&f, "trap")));
        f.git("project", &["config", section, &f.path("included")]);
        use_everything_then_spring(&f, "project", &["worktree", "add", "-b", "jucode-plain", "../plain"]).await;
    }
}

#[tokio::test]
async fn nothing_in_a_submodules_config_runs() {
    for (key, plain_git) in [("filter.own.clean", "status"), ("core.fsmonitor", "status"), ("diff.external", "diff")] {
        let f = baited().await;
        f.write("library/.gitattributes", "* filter=own\n");
        f.write("library/code", "one\n");
        f.commit("library");
        f.git("project", &["submodule", "add", "../library", "lib"]);
        f.git("project", &["commit", "--message", "Add a submodule"]);
        f.git("project", &["config", "diff.submodule", "diff"]);
        f.git("project", &["config", "submodule.recurse", "true"]);
        f.write("project/lib/code", "two\n");
        f.git("project/lib", &["config", key, &trap(&f, "trap")]);
        use_everything_then_spring(&f, "project", &[plain_git]).await;
    }
}

#[tokio::test]
async fn a_missing_object_is_not_fetched() {
    let f = baited().await;
    let blob = f.git("project", &["rev-parse", "HEAD:a.txt"]);
    fs::remove_file(f.path(format!("project/.git/objects/{}/{}", &blob[..2], blob[2..].trim()))).unwrap();
    for (key, value) in [("url", &*f.path("project")), ("promisor", "true"), ("uploadpack", &trap(&f, "trap"))] {
        f.git("project", &["config", &format!("remote.origin.{key}"), value]);
    }
    assert!(f.workspace.git_status(GitStatus { path: f.path("project") }).await.is_ok());
    assert!(f.diff("project", None).await.unwrap_err().message.starts_with("git failed"));
    assert!(f.workspace.create_worktree(&f.path("project")).await.is_err());
    assert_eq!(fs::read_dir(f.path(".jucode/worktrees")).unwrap().count(), 0);
    assert_eq!(f.git("project", &["branch"]), "* main\n");
    spring(&f, "project", &["diff"]);
}

fn times_in(folder: &Path, times: &mut BTreeMap<PathBuf, SystemTime>) {
    times.insert(folder.to_owned(), folder.metadata().unwrap().modified().unwrap());
    for entry in fs::read_dir(folder).into_iter().flatten() {
        times_in(&entry.unwrap().path(), times);
    }
}

#[tokio::test]
async fn reading_writes_nothing_not_even_a_lock() {
    let f = baited().await;
    f.git("project", &["config", "core.untrackedCache", "true"]);
    File::open(f.path("project/.git")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let times = || {
        let mut times = BTreeMap::new();
        times_in(&f.home, &mut times);
        times
    };
    let before = times();
    assert_eq!(f.status("project").await, ["main", " M a.txt"]);
    assert!(!f.diff("project", None).await.unwrap().contains("same.txt"));
    f.names("project", false).await.unwrap();
    assert_eq!(times(), before);
    f.git("project", &["--no-optional-locks", "diff"]);
    f.git("project", &["status"]);
    assert_ne!(times(), before);
}
