//! Has Linux report writes. Events wait in the system's queue until a cell begins or ends, so no thread reads them.

use std::{
    collections::{BTreeSet, HashMap},
    ffi::OsStr,
    fs::DirEntry,
    io,
    mem::MaybeUninit,
    os::{fd::OwnedFd, unix::ffi::OsStrExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use rustix::{
    fs::inotify::{self, CreateFlags, ReadFlags, Reader, WatchFlags},
    io::Errno,
};

use super::{Written, walk};

/// The folders that are watched at first, the shallowest. The user's other programs draw on the same allowance.
const FOLDERS: usize = 8_000;
/// The most once new folders have joined them.
const MOST_FOLDERS: usize = 10_000;
/// Events that are read at one time. A writer that is faster than that must not hold up the cell's end.
const EVENTS: usize = 100_000;

pub(super) struct Watcher {
    root: PathBuf,
    queue: OwnedFd,
    /// By watch descriptor, relative to the root.
    folders: HashMap<i32, PathBuf>,
    is_partial: bool,
}

impl Watcher {
    pub(super) fn new(root: &Path) -> io::Result<Self> {
        let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        let mut watcher = Self { root: root.to_owned(), queue, folders: HashMap::new(), is_partial: false };
        watcher.watch(PathBuf::new(), FOLDERS, |_, _| {})?;
        if watcher.folders.is_empty() { Err(io::ErrorKind::NotFound.into()) } else { Ok(watcher) }
    }

    pub(super) fn is_quiet(&self) -> bool {
        rustix::io::ioctl_fionread(&self.queue) == Ok(0)
    }

    pub(super) fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// What was written since the last call. After an error some of it is unknown, and the watcher is of no more use.
    pub(super) fn drain(&mut self, since: SystemTime) -> io::Result<Written> {
        let (mut written, mut closed, mut new_folders) = (Written::new(), Written::new(), BTreeSet::new());
        let mut buffer = vec![MaybeUninit::uninit(); 16 << 10];
        let mut events = Reader::new(&self.queue, &mut buffer);
        for count in 0.. {
            let event = match events.next() {
                Err(Errno::AGAIN) => break,
                event => event?,
            };
            let (what, folder) = (event.events(), self.folders.get(&event.wd()));
            let is_root = folder.is_some_and(|folder| folder.as_os_str().is_empty());
            let lost_root = is_root && what.intersects(ReadFlags::IGNORED | ReadFlags::MOVE_SELF);
            if lost_root || what.contains(ReadFlags::QUEUE_OVERFLOW) || count == EVENTS {
                return Err(io::Error::other("lost track of the directory"));
            }
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
            let path = folder.zip(name.filter(|name| !walk::is_ignored(name))).map(|(folder, name)| folder.join(name));
            match (path, what.contains(ReadFlags::ISDIR), what.contains(ReadFlags::MOVED_FROM)) {
                (None, ..) if what.contains(ReadFlags::IGNORED) => drop(self.folders.remove(&event.wd())),
                (None, ..) | (_, false, true) => {}
                (Some(path), true, true) => {
                    for (watch, _) in self.folders.extract_if(|_, folder| folder.starts_with(&path)) {
                        let _ = inotify::remove_watch(&self.queue, watch);
                    }
                }
                (Some(path), true, false) => drop(new_folders.insert(path)),
                (Some(path), ..) if what.contains(ReadFlags::CLOSE_WRITE) => drop(closed.insert(path)),
                (Some(path), ..) => drop(written.insert(path)),
            }
        }
        // Closing is the only sign of a write through a memory map, and also follows a database that was only read.
        closed.retain(|path| self.root.join(path).symlink_metadata().is_ok_and(|it| walk::has_changed(&it, since)));
        written.append(&mut closed);
        for folder in new_folders {
            if self.root.join(&folder).symlink_metadata().is_ok_and(|found| found.is_dir()) {
                self.watch(folder, MOST_FOLDERS, |folder, file| written.extend([folder.join(file.file_name())]))?;
            }
        }
        Ok(written)
    }

    /// Watches a folder and those in it, until `most` are watched, and tells of the files that they hold.
    fn watch(&mut self, from: PathBuf, most: usize, file: impl FnMut(&Path, &DirEntry)) -> io::Result<()> {
        let writes = WatchFlags::CREATE | WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE;
        let moves = WatchFlags::MOVED_FROM | WatchFlags::MOVED_TO | WatchFlags::MOVE_SELF;
        let flags = writes | moves | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
        let mut refusal = None;
        let enter = |folder: &Path| {
            if self.folders.len() >= most || refusal.is_some() {
                return false;
            }
            match inotify::add_watch(&self.queue, self.root.join(folder), flags) {
                Ok(watch) => drop(self.folders.insert(watch, folder.to_owned())),
                Err(error @ (Errno::NOSPC | Errno::NOMEM)) => refusal = Some(error),
                // It is gone, or can't be read anyway.
                Err(_) => {}
            }
            true
        };
        self.is_partial |= !walk::walk(&self.root, from, enter, file);
        refusal.map_or(Ok(()), |error| Err(error.into()))
    }
}
