//! Looks for protected names below the top of a workspace.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use parking_lot::Mutex;

use super::{entries, git};
use crate::policy::is_protected_name;

/// The search runs before every command, so it gives up after this many folders.
const MAX_FOLDERS: usize = 400;
/// Of one folder, so many entries are read.
const MAX_ENTRIES: usize = 2_000;
/// What is in these is made by tools, which must be able to remove it again.
const GENERATED: [&str; 5] = ["node_modules", "target", ".venv", "__pycache__", ".cache"];
/// With this many listings remembered, all are forgotten.
const MAX_REMEMBERED: usize = 4 * MAX_FOLDERS;
/// A folder that changed more recently than this could change again without its time moving.
const COARSEST_TIME: Duration = Duration::from_secs(2);

/// Asking a folder whether it has changed takes a tenth of the time that reading it does.
static REMEMBERED: Mutex<BTreeMap<OsString, Arc<Listing>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Listing {
    /// The folder's inode, and when that last changed: a time that no program can set.
    version: (u64, i64, i64),
    protected: Vec<OsString>,
    folders: Vec<OsString>,
}

/// The nearest come first, since a nested repository is seldom deep. Submodules are found at any depth.
pub(super) fn protected_in(root: &Path) -> Vec<PathBuf> {
    let mut found = in_submodules(root);
    let (mut unseen, mut room) = (VecDeque::from([root.to_owned()]), MAX_FOLDERS);
    while let Some(folder) = unseen.pop_front() {
        let listing = Listing::of(&folder).unwrap_or_default();
        found.extend(listing.protected.iter().filter(|_| folder != root).map(|name| folder.join(name)));
        unseen.extend(listing.folders.iter().take(room).map(|name| folder.join(name)));
        room = room.saturating_sub(listing.folders.len());
    }
    found.sort();
    found.dedup();
    found
}

fn in_submodules(root: &Path) -> Vec<PathBuf> {
    let (mut markers, mut unseen) = (Vec::new(), git::submodules(root));
    while let Some(submodule) = unseen.pop() {
        let marker = submodule.join(".git");
        if submodule != root && !markers.contains(&marker) && marker.exists() {
            markers.push(marker);
            unseen.extend(git::submodules(&submodule));
        }
    }
    markers
}

impl Listing {
    fn of(folder: &Path) -> Option<Arc<Self>> {
        let version = folder.metadata().map(|it| (it.ino(), it.ctime(), it.ctime_nsec())).ok()?;
        if let Some(known) = REMEMBERED.lock().get(folder.as_os_str()).filter(|known| known.version == version) {
            return Some(known.clone());
        }
        let changed = UNIX_EPOCH.checked_add(Duration::from_secs(version.1.unsigned_abs()));
        let is_settled = changed.and_then(|changed| changed.elapsed().ok()).is_some_and(|age| age > COARSEST_TIME);
        let listing = Arc::new(Self::read(folder, version));
        if is_settled {
            let mut remembered = REMEMBERED.lock();
            if remembered.len() >= MAX_REMEMBERED {
                remembered.clear();
            }
            remembered.insert(folder.into(), listing.clone());
        }
        Some(listing)
    }

    fn read(folder: &Path, version: (u64, i64, i64)) -> Self {
        let mut listing = Self { version, ..Self::default() };
        for entry in entries(folder).take(MAX_ENTRIES) {
            let name = entry.file_name();
            if is_protected_name(&name) {
                listing.protected.push(name);
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !GENERATED.iter().any(|it| name == *it) {
                listing.folders.push(name);
            }
        }
        listing.folders.truncate(MAX_FOLDERS);
        listing
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn near_names_and_submodules_are_found_and_a_stale_listing_hides_none() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for path in [".git", "a/.claude/.git", "a/b/.git", "node_modules/c/.git", "target/module/.git"] {
            fs::create_dir_all(root.join(path)).unwrap();
        }
        fs::write(root.join(".gitmodules"), "[submodule \"m\"]\n\tpath = target/module\n\tpath = .\n\tpath = ..\n")
            .unwrap();
        REMEMBERED.lock().insert(root.join("a").into(), Arc::default());
        assert_eq!(protected_in(&root), ["a/.claude", "a/b/.git", "target/module/.git"].map(|path| root.join(path)));
    }
}
