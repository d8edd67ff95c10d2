//! A policy as bubblewrap's arguments, for Linux.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::policy::{Access, Policy};

/// Where the sandbox's first process finds the lease that it keeps locked.
const LEASE: &str = "/dev/.lease";
/// What root needs to work on a project that another user owns. None of them gets past a mount.
const ROOT_CAPABILITIES: [&str; 3] = ["CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN"];

/// The arguments before `--`, for the disk as it is now (blocking).
///
/// There is no `--die-with-parent`: what a command leaves in the background lives until its session ends it. Nor is
/// there `--new-session`, since every child starts in a session of its own, without a terminal.
pub(crate) fn arguments(policy: &Policy, lease: Option<&Path>, own_users: bool) -> Vec<OsString> {
    let mut line = Line::default();
    line.words(&["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]);
    line.words(if own_users { &["--unshare-user"] } else { &[] });
    line.words(if policy.network { &[] } else { &["--unshare-net"] });
    if rustix::process::getuid().is_root() {
        ROOT_CAPABILITIES.iter().for_each(|capability| line.words(&["--cap-add", capability]));
    }
    line.words(&["--ro-bind", "/", "/"]);
    // A mount point can't be renamed, even under later mounts. Lying under them, these split no file system in two.
    let is_mounted_anyway = |folder: &Path| !policy.by_place(folder).is_writable();
    policy.pinned().into_iter().filter(|it| !is_mounted_anyway(it)).for_each(|it| line.bind("--ro-bind-try", it));
    if policy.by_place(Path::new("/")).is_writable() {
        line.words(&["--bind", "/", "/", "--ro-bind-try", "/sys", "/sys"]);
    }
    line.words(&["--dev", "/dev"]);
    line.mount(policy);
    line.words(&["--proc", "/proc"]);
    if let Some(lease) = lease {
        line.option("--ro-bind", &[lease, Path::new(LEASE)]);
        line.words(&["--lock-file", LEASE]);
    }
    line.0
}

#[derive(Default)]
struct Line(Vec<OsString>);

impl Line {
    fn mount(&mut self, policy: &Policy) {
        let (mut veiled, mut emptied) = (policy.clone(), Vec::new());
        let links = veiled.veil_state();
        for (path, &access) in veiled.places.iter().filter(|(path, _)| path.parent().is_some()) {
            let around = if path.starts_with("/dev") { Access::Hidden } else { veiled.inherited(path) };
            match access {
                Access::Workspace | Access::Scratch if !around.is_writable() => self.bind("--bind-try", path),
                Access::ReadOnly if around != Access::ReadOnly => self.bind("--ro-bind-try", path),
                Access::Hidden if veiled.inherited(path) == Access::Hidden => {}
                Access::Hidden if path.is_dir() => {
                    self.option("--tmpfs", &[path]);
                    emptied.push(path);
                }
                // Devices don't open on such a mount, so a reader is told that it has no permission.
                Access::Hidden if path.exists() => self.option("--ro-bind", &[Path::new("/dev/null"), path]),
                _ => {}
            }
        }
        links.iter().for_each(|(link, target)| self.option("--symlink", &[target, link]));
        emptied.into_iter().for_each(|folder| self.option("--remount-ro", &[folder]));
    }

    fn words(&mut self, words: &[&str]) {
        self.0.extend(words.iter().map(OsString::from));
    }

    fn option(&mut self, name: &str, paths: &[&Path]) {
        self.0.push(name.into());
        self.0.extend(paths.iter().map(OsString::from));
    }

    /// Bubblewrap passes over a path that has just gone, but not one that leads through a file or a closed folder.
    fn bind(&mut self, how: &str, path: &Path) {
        if path.exists() {
            self.option(how, &[path, path]);
        }
    }
}

impl Policy {
    /// Hides `~/.jucode` but for what is in it now and is no secret, and gives the symlinks among that.
    ///
    /// A mask on one file falls off when the file is replaced, as a saved setting or a refreshed login does.
    fn veil_state(&mut self) -> Vec<(PathBuf, PathBuf)> {
        let mut links = Vec::new();
        for entry in fs::read_dir(&self.state).into_iter().flatten().flatten() {
            // A name that starts with a dot is a file that is being saved.
            if self.by_place(&entry.path()) == Access::Hidden || entry.file_name().as_encoded_bytes().starts_with(b".")
            {
                continue;
            }
            match fs::read_link(entry.path()) {
                Ok(target) => links.push((entry.path(), target)),
                Err(_) => drop(self.places.entry(entry.path()).or_insert(Access::ReadOnly)),
            }
        }
        self.places.insert(self.state.clone(), Access::Hidden);
        links
    }
}
