//! Which files of a directory were written while a cell ran.
//!
//! Linux tells us, so that a cell that writes nothing costs two system calls whatever the directory's size. Elsewhere,
//! or when Linux has no watches left, the directory is walked after each cell.

#[cfg(target_os = "linux")]
mod inotify;
#[cfg(test)]
mod tests;
mod walk;

use std::{
    collections::BTreeSet,
    path::PathBuf,
    time::{Duration, SystemTime},
};

#[cfg(target_os = "linux")]
use self::inotify::Watcher;

/// How far behind the clock Linux may stamp a file.
const STAMP_LAG: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 10 } else { 0 });

/// Paths relative to the directory. Some may be gone again, or no regular files.
type Written = BTreeSet<PathBuf>;

pub(crate) struct Changes {
    root: PathBuf,
    watcher: Option<Watcher>,
    /// False once the system has refused to watch.
    may_watch: bool,
    /// No file that the cell writes is stamped earlier.
    since: SystemTime,
    /// The directory is too large to be looked at whole.
    is_partial: bool,
    told_of_partial: bool,
}

impl Changes {
    pub(crate) fn new(root: PathBuf) -> Self {
        let since = SystemTime::now();
        Self { root, watcher: None, may_watch: true, since, is_partial: false, told_of_partial: false }
    }

    /// Whether it is known, without blocking, that [`Changes::finish`] has nothing to say.
    pub(crate) fn is_quiet(&self) -> bool {
        self.is_partial == self.told_of_partial && self.watcher.as_ref().is_some_and(Watcher::is_quiet)
    }

    /// As [`Changes::begin`], if that need not block.
    pub(crate) fn begin_if_quiet(&mut self) -> bool {
        self.since = SystemTime::now() - STAMP_LAG;
        self.is_quiet()
    }

    pub(crate) fn begin(&mut self) {
        self.drain();
        if self.watcher.is_none() && self.may_watch {
            self.watcher = Watcher::new(&self.root).inspect_err(|error| tracing::debug!(%error, "no watches")).ok();
            // A directory that is missing may come back.
            self.may_watch = self.watcher.is_some() || !self.root.is_dir();
        }
        self.since = SystemTime::now();
        match &self.watcher {
            Some(watcher) => {
                (self.since, self.is_partial) = (self.since - STAMP_LAG, self.is_partial || watcher.is_partial())
            }
            // Then the stamps alone tell this cell's files from the last one's.
            None => std::thread::sleep(STAMP_LAG),
        }
    }

    pub(crate) fn finish(&mut self) -> Written {
        self.drain().unwrap_or_else(|| {
            let (written, is_whole) = walk::changed_since(&self.root, self.since);
            self.is_partial |= !is_whole;
            written
        })
    }

    /// What the watcher has seen. One that has lost track is dropped, and the next cell gets another.
    fn drain(&mut self) -> Option<Written> {
        let mut watcher = self.watcher.take()?;
        let written = watcher.drain(self.since).ok()?;
        self.is_partial |= watcher.is_partial();
        self.watcher = Some(watcher);
        Some(written)
    }

    /// Says once that files may be missed.
    pub(crate) fn take_notice(&mut self) -> Option<String> {
        let is_news = std::mem::replace(&mut self.told_of_partial, self.is_partial) != self.is_partial;
        is_news.then(|| "The directory is so large that files in its deeper folders are not kept as artifacts".into())
    }
}

#[cfg(not(target_os = "linux"))]
enum Watcher {}

#[cfg(not(target_os = "linux"))]
impl Watcher {
    fn new(_: &std::path::Path) -> std::io::Result<Self> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    fn is_quiet(&self) -> bool {
        match *self {}
    }

    fn is_partial(&self) -> bool {
        match *self {}
    }

    fn drain(&mut self, _: SystemTime) -> std::io::Result<Written> {
        match *self {}
    }
}
