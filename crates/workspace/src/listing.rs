//! Lists a folder.

use std::{
    ffi::{OsStr, OsString},
    fs,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    time::Duration,
};

use jucode_protocol::{FsList, Listing, ListingEntry, Result, limits::LISTED_ENTRIES};
use jucode_store::resolve;
use rustix::fs::{AtFlags, Dir, FileType};
use tokio::time::{Instant, timeout_at};

use crate::{
    CheckedPath, Workspace,
    checked::{Guard, Reach, to_wire},
    git::Repository,
};

/// A folder with more entries than this is read only in part.
const SCANNED_ENTRIES: usize = 200_000;
/// After this long, a listing goes without git's ignore rules.
const GIT_PATIENCE: Duration = Duration::from_secs(3);

struct Folder {
    path: CheckedPath,
    handle: OwnedFd,
    entries: Vec<Entry>,
    truncated: bool,
}

struct Entry {
    name: OsString,
    dir: bool,
    /// For a symlink that may be followed, the size of its target.
    linked_size: Option<u64>,
}

impl Workspace {
    /// Answers `fs_list`.
    pub async fn fs_list(&self, request: FsList) -> Result<Listing> {
        let dirs_only = request.dirs_only.unwrap_or_default();
        let (mut folder, home) = self
            .on_disk(move |shared| {
                Folder::scan(&shared.guard(), &request.path, dirs_only)
                    .map(|folder| (folder, resolve(shared.home.user())))
            })
            .await?;
        let deadline = Instant::now() + GIT_PATIENCE;
        let repository = timeout_at(deadline, self.0.git.repository(folder.path.as_path())).await;
        let repository = repository.ok().and_then(Result::ok).flatten();
        // A repository of dotfiles often ignores everything, which would leave no folder to pick.
        if let Some(repository) = repository.as_ref().filter(|found| !dirs_only || Some(&found.top) != home.as_ref()) {
            let _ = timeout_at(deadline, folder.drop_ignored(repository)).await;
        }
        let git = repository.is_some();
        Ok(self.on_disk(move |_| folder.into_listing(git)).await)
    }
}

impl Folder {
    fn scan(guard: &Guard, typed: &str, dirs_only: bool) -> Result<Self> {
        let reach = if dirs_only { Reach::Home } else { Reach::Known };
        let path = guard.check(typed, reach)?;
        let handle = path.open_dir()?;
        let mut reader = Dir::read_from(&handle).map_err(|cause| path.failure(cause.into()))?;
        let mut entries = Vec::new();
        for found in reader.by_ref().take(SCANNED_ENTRIES) {
            let found = found.map_err(|cause| path.failure(cause.into()))?;
            let name = OsStr::from_bytes(found.file_name().to_bytes());
            if matches!(name.as_bytes(), b"." | b".." | b".git") {
                continue;
            }
            let kind = match found.file_type() {
                FileType::Unknown => stat(&handle, name).map_or(FileType::Unknown, |(kind, _)| kind),
                kind => kind,
            };
            let target = (kind == FileType::Symlink).then(|| guard.admit(&path.as_path().join(name), reach)).flatten();
            let target = target.and_then(|target| fs::symlink_metadata(target.as_path()).ok());
            let dir = target.as_ref().map_or(kind == FileType::Directory, fs::Metadata::is_dir);
            if dir || !dirs_only {
                let linked_size = target.filter(fs::Metadata::is_file).map(|target| target.len());
                entries.push(Entry { name: name.to_owned(), dir, linked_size });
            }
        }
        entries.sort_by_cached_key(|entry| (!entry.dir, entry.name.to_ascii_lowercase(), entry.name.clone()));
        Ok(Self { truncated: reader.next().is_some(), path, handle, entries })
    }

    /// Asks git about the first entries, and about the rest only if too few of those remain.
    async fn drop_ignored(&mut self, repository: &Repository) -> Result<()> {
        let mut kept = 0;
        for batch in [2 * LISTED_ENTRIES, SCANNED_ENTRIES] {
            let end = self.entries.len().min(kept + batch);
            // The margin leaves room for the secrets, which go later.
            if kept == end || kept > LISTED_ENTRIES + LISTED_ENTRIES / 2 {
                break;
            }
            let names: Vec<_> = self.entries[kept..end].iter().map(|entry| entry.name.as_os_str()).collect();
            let ignored = repository.ignored(&names).await?;
            self.entries.retain(|entry| !ignored.contains(&entry.name));
            kept = end - ignored.len();
        }
        Ok(())
    }

    fn into_listing(self, git: bool) -> Listing {
        let mut visible = self.entries.iter().filter(|entry| self.path.below(entry.name.as_ref()).is_some());
        let own_size = |name| stat(&self.handle, name).filter(|(kind, _)| kind.is_file()).map(|(_, size)| size);
        let entries = visible.by_ref().take(LISTED_ENTRIES).map(|entry| ListingEntry {
            name: to_wire(&entry.name),
            dir: entry.dir,
            size: entry.linked_size.or_else(|| own_size(&entry.name)).unwrap_or(0),
        });
        let entries = entries.collect();
        Listing { path: self.path.text(), git, entries, truncated: self.truncated || visible.next().is_some() }
    }
}

fn stat(folder: &OwnedFd, name: &OsStr) -> Option<(FileType, u64)> {
    let stat = rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    Some((FileType::from_raw_mode(stat.st_mode), stat.st_size as u64))
}
