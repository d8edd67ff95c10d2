//! Walks the part of a directory in which results may lie.

use std::{
    collections::VecDeque,
    ffi::OsStr,
    fs::{self, DirEntry, Metadata},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::Written;

/// A walk reads no more names. It goes breadth first, so what it misses is deepest.
const ENTRIES: usize = 200_000;
const TOOLS_FOLDERS: [&str; 3] = ["__pycache__", "node_modules", "renv"];
/// A folder that holds one of these is a cache or an environment.
const MARKERS: [&str; 3] = ["CACHEDIR.TAG", "conda-meta", "pyvenv.cfg"];

pub(super) fn is_ignored(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") || TOOLS_FOLDERS.iter().any(|folder| name == *folder)
}

/// Walks `root` from the folder `from` down, past no link. Returns whether it saw everything.
///
/// `enter` is told of each folder before it is read, and may refuse it.
pub(super) fn walk(
    root: &Path,
    from: PathBuf,
    mut enter: impl FnMut(&Path) -> bool,
    mut file: impl FnMut(&Path, &DirEntry),
) -> bool {
    let (mut folders, mut room, mut is_whole) = (VecDeque::from([from]), ENTRIES, true);
    while let Some(folder) = folders.pop_front() {
        let whole_path = root.join(&folder);
        let is_marked = || MARKERS.iter().any(|marker| whole_path.join(marker).symlink_metadata().is_ok());
        if !folder.as_os_str().is_empty() && is_marked() {
            continue;
        }
        if !enter(&folder) {
            is_whole = false;
            continue;
        }
        for entry in fs::read_dir(whole_path).into_iter().flatten().flatten().take(room) {
            room -= 1;
            let name = entry.file_name();
            match entry.file_type() {
                _ if is_ignored(&name) => {}
                Ok(kind) if kind.is_dir() => folders.push_back(folder.join(name)),
                Ok(kind) if kind.is_file() => file(&folder, &entry),
                _ => {}
            }
        }
    }
    is_whole && room > 0
}

/// The files that changed after a moment, and whether the whole directory was seen.
pub(super) fn changed_since(root: &Path, since: SystemTime) -> (Written, bool) {
    let mut written = Written::new();
    let note = |folder: &Path, entry: &DirEntry| {
        if entry.metadata().is_ok_and(|file| has_changed(&file, since)) {
            written.insert(folder.join(entry.file_name()));
        }
    };
    let is_whole = walk(root, PathBuf::new(), |_| true, note);
    (written, is_whole)
}

/// By the time of the last change, which a copy or an archive can't set back as it does that of the last write.
pub(super) fn has_changed(file: &Metadata, since: SystemTime) -> bool {
    let seconds = file.ctime().try_into().unwrap_or(0);
    let latest = match file.ctime_nsec() {
        // Some disks round down to two seconds.
        0 => Duration::from_secs(seconds + 2),
        nanos => Duration::new(seconds, nanos as u32),
    };
    SystemTime::UNIX_EPOCH + latest > since
}
