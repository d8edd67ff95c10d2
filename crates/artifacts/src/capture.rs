//! Keeps what each cell writes.

use std::{
    collections::BTreeSet,
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use jucode_config::{Home, SecretPaths};
use jucode_protocol::{ArtifactVersion, Result, SessionId};
use jucode_store::{blocking, now_ms};
use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};

use crate::{
    Shelf,
    changes::Changes,
    index::{Entry, Index, Line},
};

/// A larger file is left out, with a notice; so is whatever passes the other limits.
const FILE_BYTES: u64 = 100 << 20;
const CELL_FILES: usize = 100;
const CELL_BYTES: u64 = 500 << 20;
const SESSION_BYTES: u64 = 2 << 30;
const SESSION_VERSIONS: usize = 10_000;
/// Files that a cell's notices name. The others are counted.
const NAMED_FILES: usize = 5;

/// Follows one session's directory, from its first cell on. Only the holder of the session's journal may have one.
pub struct Capture(Arc<Mutex<Inner>>);

/// What a cell left.
#[derive(Debug, Default)]
pub struct Captured {
    /// They are on disk. Each is new, or has gained the cell in `also_by`.
    pub versions: Vec<ArtifactVersion>,
    /// What was left out and why, for people.
    pub notices: Vec<String>,
}

struct Inner {
    home: Home,
    shelf: Shelf,
    root: PathBuf,
    changes: Changes,
    /// Read when a cell first writes a file.
    index: Option<Index>,
}

impl Capture {
    /// Touches nothing yet. `directory` has no symlinks.
    pub fn new(home: &Home, session: &SessionId, directory: &Path) -> Self {
        let (shelf, root) = (Shelf::of(home, session), directory.to_owned());
        let changes = Changes::new(root.clone());
        Self(Arc::new(Mutex::new(Inner { home: home.clone(), shelf, root, changes, index: None })))
    }

    /// Call just before a cell's code goes to its kernel. What was written until now is not the cell's.
    pub async fn begin(&self) {
        if !self.0.try_lock().is_some_and(|mut inner| inner.changes.begin_if_quiet()) {
            let inner = self.0.clone();
            blocking(move || inner.lock().changes.begin()).await;
        }
    }

    /// Call when the cell has ended, however it did. `execution_id` is the turn's, for an agent's cell.
    pub async fn finish(&self, cell: &str, execution_id: &str) -> Captured {
        if self.0.try_lock().is_some_and(|inner| inner.changes.is_quiet()) {
            return Captured::default();
        }
        let inner = self.0.clone();
        let (cell, execution_id) = (cell.to_owned(), execution_id.to_owned());
        blocking(move || inner.lock().finish(cell, execution_id)).await
    }
}

impl Inner {
    fn finish(&mut self, cell: String, execution_id: String) -> Captured {
        let written = self.changes.finish();
        let mut notices = Vec::from_iter(self.changes.take_notice());
        let kept = match written.is_empty() {
            true => Ok(Vec::new()),
            false => self.keep(written, cell, execution_id, &mut notices),
        };
        let versions = kept.unwrap_or_else(|error| {
            notices.push(format!("The cell's files are not kept as artifacts: {error}"));
            Vec::new()
        });
        Captured { versions, notices }
    }

    fn keep(
        &mut self,
        written: BTreeSet<PathBuf>,
        cell: String,
        execution_id: String,
        notices: &mut Vec<String>,
    ) -> Result<Vec<ArtifactVersion>> {
        let index = match self.index.take() {
            Some(index) => index,
            None => self.shelf.index().inspect(|index| self.shelf.sweep(index))?,
        };
        let mut batch = Batch { shelf: &self.shelf, index: &index, files: Vec::new(), bytes: 0, new_bytes: 0 };
        let (secrets, mut left_out) = (self.home.secret_paths(), Vec::new());
        let mut paths = Vec::from_iter(written);
        // Results tend to lie at the top, and bulk further down.
        paths.sort_by_key(|path| path.iter().count());
        for path in paths {
            let added = match open_within(&self.root, &path, &secrets) {
                Ok(None) => Ok(()),
                Ok(Some((file, size))) => batch.add(path.to_string_lossy().into_owned(), file, size),
                Err(error) => Err(error.to_string()),
            };
            left_out.extend(added.err().map(|cause| (path, cause)));
        }
        let named = left_out.iter().take(NAMED_FILES);
        notices.extend(named.map(|(path, cause)| format!("{} is not kept as an artifact: {cause}", path.display())));
        if left_out.len() > NAMED_FILES {
            notices.push(format!("{} more files are not kept as artifacts", left_out.len() - NAMED_FILES));
        }

        let files = batch.files;
        if files.is_empty() {
            self.index = Some(index);
            return Ok(Vec::new());
        }
        let ids: Vec<_> = files.iter().map(|entry| entry.version.clone()).collect();
        let line = Line::Captured { cell, execution_id, at: now_ms(), files };
        if let Err(error) = self.shelf.commit(&line) {
            // The log is read again, in case the refused line could not be taken back.
            self.shelf.index().iter().for_each(|index| self.shelf.sweep(index));
            return Err(error.into());
        }
        let index = self.index.insert(index);
        index.apply(line);
        Ok(ids.iter().filter_map(|id| index.version(id).cloned()).collect())
    }
}

/// One cell's files, whose bytes are on the shelf and which its log does not name yet.
struct Batch<'a> {
    shelf: &'a Shelf,
    index: &'a Index,
    files: Vec<Entry>,
    bytes: u64,
    new_bytes: u64,
}

impl Batch<'_> {
    fn add(&mut self, path: String, file: File, size: u64) -> Result<(), String> {
        self.check_room(size)?;
        let copy = self.shelf.copy(file, size).map_err(|error| error.to_string())?;
        let head = self.index.head(&path);
        let (version, number) = match head {
            Some(head) if head.sha256 == copy.sha256 => (head.version.clone(), head.number),
            _ if self.index.len() + self.files.len() >= SESSION_VERSIONS => {
                return Err(format!("a session keeps at most {SESSION_VERSIONS} versions"));
            }
            _ => (self.shelf.new_id(), head.map_or(1, |head| head.number + 1)),
        };
        let is_new = !self.index.has_bytes(&copy.sha256) && self.files.iter().all(|it| it.sha256 != copy.sha256);
        let new_bytes = self.new_bytes + if is_new { copy.size } else { 0 };
        if self.index.bytes() + new_bytes > SESSION_BYTES {
            return Err(format!("a session keeps at most {} GiB", SESSION_BYTES >> 30));
        }
        let mime = crate::media::media_type(&path, &copy.start).to_owned();
        let entry = Entry { version, path, number, size: copy.size, sha256: copy.sha256.clone(), mime };
        copy.keep().map_err(|error| error.to_string())?;
        (self.bytes, self.new_bytes) = (self.bytes + size, new_bytes);
        self.files.push(entry);
        Ok(())
    }

    fn check_room(&self, size: u64) -> Result<(), String> {
        match () {
            () if size > FILE_BYTES => Err(format!("it is over {} MiB", FILE_BYTES >> 20)),
            () if self.files.len() >= CELL_FILES => Err(format!("a cell keeps at most {CELL_FILES} files")),
            () if self.bytes + size > CELL_BYTES => Err(format!("a cell keeps at most {} MiB", CELL_BYTES >> 20)),
            () => Ok(()),
        }
    }
}

/// A regular file and its size; `None` for one that is gone, secret, of another kind or behind a link.
///
/// The kernel still runs and could swap any part of the path, so each is opened from the one before.
fn open_within(root: &Path, relative: &Path, secrets: &SecretPaths) -> io::Result<Option<(File, u64)>> {
    use rustix::io::Errno;
    let whole = root.join(relative);
    if secrets.contains(&whole) || !whole.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(None);
    }
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let opened = rustix::fs::open(root, flags, Mode::empty()).and_then(|root| {
        relative.iter().try_fold(root, |folder, name| rustix::fs::openat(folder, name, flags, Mode::empty()))
    });
    let file = match opened {
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => return Ok(None),
        opened => File::from(opened?),
    };
    let found = file.metadata()?;
    Ok((found.is_file() && !secrets.is_hard_link(&found)).then_some((file, found.len())))
}
