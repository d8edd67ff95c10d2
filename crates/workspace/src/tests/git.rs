use std::fs;

use jucode_protocol::{
    ErrorCode::{BadRequest, Forbidden},
    GitDiff, GitStatus,
    limits::{CHANGED_FILES, TEXT_BYTES},
};

use super::Fixture;

const ODD_NAMES: [&str; 8] = ["*", "--cached", ":(top)a", "[a].txt", "a \"b\"\\", "new\nline", "x -> y", "项目 1.md"];

#[tokio::test]
async fn a_folder_without_a_work_tree_is_no_repository() {
    let f = Fixture::new().await;
    assert!(f.status("project").await.is_empty());
    assert_eq!(f.diff("project", None).await.unwrap_err().code, BadRequest);
    f.git("project", &["init", "--bare"]);
    assert!(!f.workspace.git_status(GitStatus { path: f.path("project") }).await.unwrap().repo);
}

#[tokio::test]
async fn a_repository_without_a_commit_is_read() {
    let f = Fixture::new().await;
    f.git("project", &["init", "--object-format=sha256"]);
    f.write("project/staged", "first\n");
    f.git("project", &["add", "staged"]);
    f.write("project/src/new", "second\n");
    assert_eq!(f.status("project").await, ["main", "A staged", "?? src/new"]);
    let diff = f.diff("project", None).await.unwrap();
    assert!(diff.contains("\n+first\n") && diff.contains("\n+second\n"), "{diff}");
}

#[tokio::test]
async fn conflicts_detached_heads_and_linked_worktrees_are_read() {
    let f = Fixture::with_repository().await;
    f.git("project", &["worktree", "add", "--track", "-b", "topic/项", "../linked", "main"]);
    f.know("linked");
    for dir in ["project", "linked"] {
        f.write(format!("{dir}/a.txt"), format!("{dir}\n"));
        f.git(dir, &["commit", "--all", "--message", dir]);
    }
    assert_eq!(f.status("linked").await, ["topic/项"]);
    f.try_git("project", &["merge", "topic/项"]);
    f.try_git("linked", &["rebase", "main"]);
    for (dir, branch) in [("project", "main"), ("linked", "HEAD")] {
        assert_eq!(f.status(dir).await, [branch, "UU a.txt"]);
        assert!(f.diff(dir, None).await.unwrap().contains("\n+<<<<<<< HEAD\n"));
    }
}

#[tokio::test]
async fn any_file_name_means_just_that_file() {
    let f = Fixture::with_repository().await;
    for status in ["??", " M"] {
        for (index, name) in ODD_NAMES.iter().enumerate() {
            f.write(format!("project/{name}"), format!("{status}{index}\n"));
        }
        assert_eq!(f.status("project").await[1..], ODD_NAMES.map(|name| format!("{status} {name}")));
        for (index, name) in ODD_NAMES.iter().enumerate() {
            let diff = f.diff("project", Some(name)).await.unwrap();
            assert!(
                diff.matches("diff --git").count() == 1 && diff.ends_with(&format!("+{status}{index}\n")),
                "{diff}"
            );
        }
        f.commit("project");
    }
}

#[tokio::test]
async fn untracked_files_look_as_they_do_in_git() {
    let f = Fixture::with_repository().await;
    for name in ODD_NAMES {
        f.write(format!("project/{name}"), "one\r\ntwo");
    }
    f.write("project/empty", "");
    f.write("project/binary", b"\0\x01");
    f.write(".ssh/id", "private");
    f.link("project/link", ".ssh/id");
    f.pipe("project/pipe");
    let ours = f.diff("project", None).await.unwrap();
    f.git("project", &["add", "--all"]);
    let theirs = f.git("project", &["-c", "core.quotePath=false", "diff", "--cached"]);
    assert_eq!(ours, theirs.split_inclusive('\n').filter(|line| !line.starts_with("index ")).collect::<String>());
}

#[tokio::test]
async fn a_tracked_file_that_became_a_pipe_or_huge_is_answered() {
    let f = Fixture::with_repository().await;
    f.write("project/b.txt", "two\n");
    f.write("project/c.txt", "three\n");
    f.commit("project");
    fs::remove_file(f.path("project/a.txt")).unwrap();
    f.pipe("project/a.txt");
    f.write("project/b.txt", "many\n".repeat(4 << 20));
    f.write("project/c.txt", "four\n");
    assert_eq!(f.status("project").await, ["main", " M a.txt", " M b.txt", " M c.txt"]);
    assert!(f.diff("project", None).await.unwrap_err().message.contains("a.txt"));
    fs::remove_file(f.path("project/a.txt")).unwrap();
    let diff = f.diff("project", None).await.unwrap();
    assert!(diff.contains("Binary files a/b.txt and b/b.txt differ") && diff.contains("+four"), "{diff}");
}

#[tokio::test]
async fn a_home_that_is_a_repository_keeps_its_secrets() {
    let f = Fixture::new().await;
    f.know("");
    f.link(".aws", "dotfiles/aws");
    for name in
        [".ssh/changed", ".ssh/deleted", ".ssh/moved", "dotfiles/aws/key", "dotfiles/rc", "project/keys/changed"]
    {
        f.write(name, format!("{name} before\n"));
    }
    f.commit("");
    f.git("", &["rm", ".ssh/deleted"]);
    f.git("", &["mv", ".ssh/moved", "published"]);
    for name in [".ssh/changed", ".ssh/new", ".jucode/daemon/token", "dotfiles/aws/key"] {
        f.write(name, "private\n");
    }
    fs::remove_dir_all(f.path("project/keys")).unwrap();
    std::os::unix::fs::symlink("../.ssh", f.path("project/keys")).unwrap();

    assert_eq!(f.status("").await, ["main", " D project/keys/changed", "A published", "?? project/keys"]);
    assert_eq!(f.status("dotfiles").await, ["main"]);
    for file in [None, Some("dotfiles"), Some(".jucode"), Some("project/keys/changed"), Some("project/keys/new")] {
        let diff = f.diff("", file).await.unwrap();
        assert!(!diff.contains("private") && !diff.contains("a/.ssh") && !diff.contains("aws"), "{diff}");
    }
    assert_eq!(f.diff("", Some(".ssh/changed")).await.unwrap_err().code, Forbidden);
}

#[tokio::test]
async fn a_repository_above_the_known_directory_shows_only_what_is_inside() {
    let f = Fixture::new().await;
    for name in ["outside", "outside-moved", "project/old", "project/a.txt"] {
        f.write(name, format!("{}\n", name.len()));
    }
    f.commit("");
    f.git("", &["mv", "outside-moved", "project/came"]);
    f.git("", &["mv", "project/old", "project/new"]);
    for name in ["outside", "project-outside/new", "project/a.txt"] {
        f.write(name, "changed\n");
    }
    assert_eq!(f.status("project").await, ["main", " M a.txt", "A came", "R new from old"]);
    let diff = f.diff("project", None).await.unwrap();
    assert!(diff.starts_with("diff --git a/a.txt b/a.txt") && !diff.contains("outside"), "{diff}");
    assert!(f.diff("project", Some(&f.path("project/a.txt"))).await.unwrap().ends_with("+changed\n"));
    assert_eq!(f.diff("project", Some(":/outside")).await.unwrap(), "");
    for file in ["../outside", &f.path("outside")] {
        assert_eq!(f.diff("project", Some(file)).await.unwrap_err().code, Forbidden);
    }
}

#[tokio::test]
async fn a_work_tree_or_repository_that_lies_among_the_secrets_is_not_read() {
    let f = Fixture::with_repository().await;
    f.write(".ssh/a.txt", "private\n");
    f.commit(".ssh");
    f.write("project/sub/.git", format!("gitdir: {}", f.path(".ssh/.git")));
    f.git("project", &["config", "core.worktree", &f.path(".ssh")]);
    for dir in ["project", "project/sub"] {
        assert!(f.git(dir, &["diff", "HEAD"]).contains("private"));
        assert_eq!(f.diff(dir, None).await.unwrap_err().code, BadRequest);
    }
}

#[tokio::test]
async fn changes_inside_a_submodule_mark_it() {
    let f = Fixture::with_repository().await;
    f.write("library/code", "one\n");
    f.commit("library");
    f.git("project", &["submodule", "add", "../library", "lib"]);
    f.commit("project");
    assert_eq!(f.status("project").await, ["main"]);
    f.write("project/lib/code", "two\n");
    assert_eq!(f.status("project").await, ["main", " M lib"]);
    assert_eq!(f.status("project/lib").await, ["main", " M code"]);
    f.commit("project/lib");
    assert!(f.diff("project", None).await.unwrap().contains("\n+Subproject commit "));
}

#[tokio::test]
async fn long_answers_are_cut_between_characters() {
    let f = Fixture::with_repository().await;
    for name in ["a.txt", "untracked"] {
        f.write(format!("project/{name}"), "项".repeat(TEXT_BYTES / 2));
        let diff = f.workspace.git_diff(GitDiff { path: f.path("project"), file: Some(name.into()) }).await.unwrap();
        assert!(
            diff.truncated && diff.diff.ends_with('项') && (TEXT_BYTES - 3..=TEXT_BYTES).contains(&diff.diff.len())
        );
    }
    for index in 0..CHANGED_FILES {
        f.write(format!("project/{index}"), "");
    }
    let changes = f.workspace.git_status(GitStatus { path: f.path("project") }).await.unwrap();
    assert_eq!((changes.files.len(), &*changes.files[0].path, changes.truncated), (CHANGED_FILES, "a.txt", true));
}
