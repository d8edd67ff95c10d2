//! `restart_when_idle`.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use jucode_store::{blocking, now_ms};
use tokio::sync::Notify;

pub(crate) struct Restart {
    /// A login service starts the daemon again when it exits.
    pub(crate) supervised: bool,
    pub(crate) started_at: u64,
    /// The binary that a restart would run, as it was at our start.
    binary: Option<(PathBuf, Option<Stamp>)>,
    requested: Notify,
}

/// Differs once a file has been replaced or rewritten.
type Stamp = (u64, u64, i64);

impl Restart {
    pub(crate) fn new(supervised: bool) -> Self {
        // As the service named it, since an upgrade may move a symlink and leave our own file alone.
        let named = std::env::args_os().next().map(PathBuf::from).filter(|path| path.is_absolute());
        let binary = named.or_else(|| std::env::current_exe().ok()).map(|path| (path.clone(), stamp(&path)));
        Self { supervised, started_at: now_ms(), binary, requested: Notify::new() }
    }

    pub(crate) async fn is_outdated(&self) -> bool {
        let binary = self.binary.clone();
        blocking(move || binary.is_none_or(|(path, before)| stamp(&path) != before)).await
    }

    /// Desktop asks whenever its version differs from ours, so restarting the same binary would never end.
    pub(crate) async fn request(&self) {
        if !self.supervised || self.is_outdated().await {
            self.requested.notify_one();
        }
    }

    pub(crate) async fn requested(&self) {
        self.requested.notified().await;
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().map(|file| (file.ino(), file.size(), file.mtime()))
}
