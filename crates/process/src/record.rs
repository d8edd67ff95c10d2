//! The file by which a later start finds the processes of an owner that crashed.
//!
//! It is named after the owner's mark and locked for as long as the owner lives. It is never synced: a power cut
//! that loses it ends the processes too.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use jucode_config::Home;
use serde::{Deserialize, Serialize};

use crate::ending;
use crate::members::Target;
use crate::system::{self, Identity};

const EXTENSION: &str = "owner";

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    boot: String,
    processes: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    mark: String,
    #[serde(flatten)]
    id: Identity,
}

/// A living owner's record, removed on drop.
pub(crate) struct Record {
    path: PathBuf,
    file: File,
    contents: Contents,
}

impl Record {
    pub(crate) fn create(directory: &Path, owner: &str) -> io::Result<Self> {
        jucode_store::create_private_dir(directory).map_err(io::Error::other)?;
        let path = directory.join(format!("{owner}.{EXTENSION}"));
        loop {
            let file = OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(&path)?;
            file.lock()?;
            // A sweep may have taken the file for a dead owner's just before we locked it.
            if file.metadata()?.nlink() > 0 {
                return Ok(Self { path, file, contents: Contents { boot: system::boot(), processes: Vec::new() } });
            }
        }
    }

    /// The recorded processes whose mark starts with `prefix`.
    pub(crate) fn under(&self, prefix: &str) -> Vec<Identity> {
        self.contents.processes.iter().filter(|entry| entry.mark.starts_with(prefix)).map(|entry| entry.id).collect()
    }

    /// Replaces what is recorded under `mark`.
    pub(crate) fn set(&mut self, mark: &str, processes: &[Identity]) {
        self.contents.processes.retain(|entry| !entry.mark.starts_with(mark));
        self.contents.processes.extend(processes.iter().map(|id| Entry { mark: mark.to_owned(), id: *id }));
        if let Err(error) = self.save() {
            tracing::warn!(%error, "cannot record child processes; after a crash only their mark will find them");
        }
    }

    fn save(&self) -> io::Result<()> {
        let bytes = serde_json::to_vec(&self.contents)?;
        self.file.write_all_at(&bytes, 0)?;
        self.file.set_len(bytes.len() as u64)
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        // One that stays is removed by the next sweep.
        let _ = fs::remove_file(&self.path);
    }
}

pub(crate) fn directory(home: &Home) -> PathBuf {
    home.root().join("run")
}

/// Ends every process that a dead `jucode` process of this home left behind, and waits until they are gone.
pub async fn sweep(home: &Home) {
    sweep_records(home, |_| true).await;
}

/// As [`sweep`], for the supervisor with this name alone.
pub async fn sweep_owner(home: &Home, owner: String) {
    sweep_records(home, move |path| path.file_stem().is_some_and(|name| name == owner.as_str())).await;
}

async fn sweep_records(home: &Home, wanted: impl Fn(&Path) -> bool + Send + 'static) {
    let directory = directory(home);
    ending::off_thread(move || {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten().filter(|entry| wanted(&entry.path())) {
            if let Err(error) = sweep_record(&entry.path()) {
                tracing::warn!(%error, path = %entry.path().display(), "cannot sweep a process record");
            }
        }
    })
    .await;
}

fn sweep_record(path: &Path) -> io::Result<()> {
    let Some(owner) = path.file_stem().filter(|_| path.extension().is_some_and(|found| found == EXTENSION)) else {
        return Ok(());
    };
    let file = File::open(path)?;
    if file.try_lock().is_err() {
        return Ok(());
    }
    // Only the first value counts: a crash between writing and shortening the file leaves old bytes after it.
    let first = serde_json::Deserializer::from_reader(io::BufReader::new(&file)).into_iter::<Contents>().next();
    let contents = first.and_then(Result::ok).filter(|contents| contents.boot == system::boot()).unwrap_or_default();
    let known = contents.processes.iter().map(|entry| entry.id).collect();
    ending::end(Target { mark: format!("{}.", owner.display()), known });
    fs::remove_file(path)
}
