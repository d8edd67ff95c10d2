//! Where repositories keep their data, and which of it tells git to run programs.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use jucode_store::resolve;

use super::{MAX_ENTRIES, entries, symlinks_in};
use crate::policy::{Access, Policy};

/// The files of a git directory that hold its settings, or say where those are.
const SETTINGS: [&str; 4] = ["config", "config.worktree", "commondir", "gitdir"];
const MAX_FILE_BYTES: u64 = 256 * 1024;

/// The `.git` of the repository that a folder lies in.
pub(super) fn marker_of(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join(".git")).find(|marker| !directories(marker).is_empty())
}

/// The git directory that a `.git` stands for and, for a worktree, the one that it shares.
pub(super) fn directories(marker: &Path) -> Vec<PathBuf> {
    let named = read(marker).and_then(|text| Some(marker.parent()?.join(text.strip_prefix("gitdir:")?.trim())));
    let own = named.unwrap_or_else(|| marker.to_owned());
    let shared = read(&own.join("commondir")).map(|text| own.join(text.trim()));
    shared.into_iter().chain([own]).filter(|folder| is_git_directory(folder)).collect()
}

/// The working folders of a repository's submodules.
pub(super) fn submodules(root: &Path) -> Vec<PathBuf> {
    let listed = read(&root.join(".gitmodules")).unwrap_or_default();
    let settings = listed.lines().filter_map(|line| line.split_once('='));
    let paths = settings.filter(|(key, _)| key.trim() == "path").map(|(_, path)| path.trim().trim_matches('"'));
    paths.take(MAX_ENTRIES).filter_map(|path| resolve(&root.join(path))).filter(|it| it.starts_with(root)).collect()
}

impl Policy {
    /// The git directories that belong to a workspace. A `.git` that a command could have aimed elsewhere names none.
    pub(super) fn repositories(&self, root: &Path, below: &[PathBuf]) -> Vec<PathBuf> {
        let own = marker_of(root).filter(|it| it.parent() == Some(root) || !self.inherited(it).is_writable());
        let is_plain = |marker: &&PathBuf| marker.ends_with(".git") && !marker.is_symlink() && is_git_directory(marker);
        let nested = below.iter().filter(is_plain).filter(|marker| self.inherited(marker).is_writable()).cloned();
        let found = own.iter().flat_map(|marker| directories(marker)).filter_map(|folder| resolve(&folder));
        found.chain(nested).filter(|folder| !self.state.starts_with(folder)).collect()
    }

    pub(super) fn open_repository(&mut self, repository: &Path) {
        self.places.insert(repository.to_owned(), Access::Workspace);
        let mut unseen = vec![repository.to_owned()];
        while let Some(folder) = unseen.pop() {
            if is_git_directory(&folder) {
                self.guard_settings(&folder);
                unseen.extend(["modules", "worktrees"].map(|name| folder.join(name)));
            } else if !folder.is_symlink() {
                // A submodule's name may have slashes.
                let folders = entries(&folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                unseen.extend(folders.map(|entry| entry.path()));
            }
        }
    }

    fn guard_settings(&mut self, folder: &Path) {
        for file in SETTINGS.map(|name| folder.join(name)) {
            if file.symlink_metadata().is_ok() {
                self.guard(&file);
            } else {
                self.absent.insert(file);
            }
        }
        // A worktree takes its hooks from the directory that it shares.
        if !folder.join("commondir").exists() {
            let hooks = folder.join("hooks");
            symlinks_in(&hooks).iter().chain([&hooks]).for_each(|path| self.guard(path));
        }
    }
}

fn is_git_directory(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && (folder.join("objects").is_dir() || folder.join("commondir").is_file())
}

/// The start of a regular file; opening a pipe would wait for good.
fn read(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    path.is_file().then(|| File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok())??;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
