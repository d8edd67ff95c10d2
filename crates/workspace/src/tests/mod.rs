//! The handlers against real folders and the real git.

mod files;
mod git;
mod projects;
mod traps;
mod worktrees;

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::Arc,
};

use jucode_config::Home;
use jucode_outbox::Clients;
use jucode_protocol::{FsList, GitDiff, GitStatus, Result};
use parking_lot::Mutex;

use crate::Workspace;

/// A home folder in which `project` is known. Paths are given relative to the home.
struct Fixture {
    home: PathBuf,
    workspace: Workspace,
    known: Arc<Mutex<Vec<PathBuf>>>,
    _folder: tempfile::TempDir,
}

impl Fixture {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap().join("home");
        fs::create_dir_all(home.join("project")).unwrap();
        let known = Arc::new(Mutex::new(vec![home.join("project")]));
        let shared = known.clone();
        let workspace = Workspace::open(Home::at(&home), Clients::default(), move || shared.lock().clone()).await;
        let fixture = Self { home, workspace, known, _folder: folder };
        fixture.write(".gitconfig", "[user]\nname = A\nemail = a@example.com\n[init]\ndefaultBranch = main\n");
        fixture
    }

    /// With `project` a repository that has `a.txt` committed.
    async fn with_repository() -> Self {
        let fixture = Self::new().await;
        fixture.write("project/a.txt", "one\n");
        fixture.commit("project");
        fixture
    }

    fn know(&self, dir: impl AsRef<Path>) {
        self.known.lock().push(self.home.join(dir));
    }

    fn path(&self, name: impl AsRef<Path>) -> String {
        self.home.join(name).to_str().unwrap().to_owned()
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn link(&self, name: &str, target: &str) {
        symlink(self.home.join(target), self.home.join(name)).unwrap();
    }

    fn pipe(&self, name: &str) {
        assert!(Command::new("mkfifo").arg(self.path(name)).status().unwrap().success());
    }

    fn try_git(&self, dir: impl AsRef<Path>, args: &[&str]) -> Output {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.home);
        git.current_dir(self.home.join(dir)).args(["-c", "protocol.file.allow=always"]).args(args).output().unwrap()
    }

    fn git(&self, dir: impl AsRef<Path>, args: &[&str]) -> String {
        let output = self.try_git(dir, args);
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn commit(&self, dir: impl AsRef<Path>) {
        for args in [&["init"][..], &["add", "--all"], &["commit", "--message", "Work"]] {
            self.git(&dir, args);
        }
    }

    /// The entries' names, with a slash after folders.
    async fn names(&self, dir: &str, dirs_only: bool) -> Result<Vec<String>> {
        let listing = self.workspace.fs_list(FsList { path: self.path(dir), dirs_only: Some(dirs_only) }).await?;
        Ok(listing.entries.into_iter().map(|entry| entry.name + if entry.dir { "/" } else { "" }).collect())
    }

    /// The branch, then a line for each file.
    async fn status(&self, dir: &str) -> Vec<String> {
        let changes = self.workspace.git_status(GitStatus { path: self.path(dir) }).await.unwrap();
        let files = changes.files.into_iter().map(|file| match file.from {
            Some(from) => format!("{} {} from {from}", file.status, file.path),
            None => format!("{} {}", file.status, file.path),
        });
        changes.branch.into_iter().chain(files).collect()
    }

    async fn diff(&self, dir: &str, file: Option<&str>) -> Result<String> {
        Ok(self.workspace.git_diff(GitDiff { path: self.path(dir), file: file.map(Into::into) }).await?.diff)
    }
}
