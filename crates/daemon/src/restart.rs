//! `restart_when_idle`.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use jucode_store::blocking;
use tokio::sync::Notify;

pub(crate) struct Restart {
    /// Under a login service: the binary that it would start again, as it was at our start.
    supervised: Option<(PathBuf, Option<Stamp>)>,
    requested: Notify,
}

/// Differs once a file has been replaced or rewritten.
type Stamp = (u64, u64, i64);

impl Restart {
    pub(crate) fn new(supervised: bool) -> Self {
        // As the service named it, since an upgrade may move a symlink and leave our own file alone.
        let named = || std::env::args_os().next().map(PathBuf::from).filter(|path| path.is_absolute());
        let binary = supervised.then(|| named().or_else(|| std::env::current_exe().ok())).flatten();
        Self { supervised: binary.map(|path| (path.clone(), stamp(&path))), requested: Notify::new() }
    }

    /// Desktop asks whenever its version differs from ours, so restarting the same binary would never end.
    pub(crate) async fn request(&self) {
        let pointless = match self.supervised.clone() {
            Some((binary, before)) => blocking(move || stamp(&binary) == before).await,
            None => false,
        };
        if !pointless {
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
