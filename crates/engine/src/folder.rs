//! A session's folder: its journal and its artifacts.

use std::{
    fs::{self, DirBuilder},
    io::ErrorKind,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use jucode_config::Home;
use jucode_protocol::SessionId;
use jucode_store::{Error, JournalReader, Result, Stored, create_private_dir, random_hex, sync_dir, write_atomic};

use crate::{Image, Record};

const BOOKMARK: &str = "bookmark";

/// The folder of one session. Its methods that touch the disk block.
#[derive(Debug, Clone)]
pub struct Folder(PathBuf);

impl Folder {
    /// The folder that this session has, or will have.
    pub fn of(home: &Home, session: &SessionId) -> Self {
        Self(home.sessions().join(session.as_str()))
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The journal's file.
    pub fn journal(&self) -> PathBuf {
        self.0.join("events.jsonl")
    }

    /// Where whole outputs and images are kept. Whoever writes there first creates it.
    pub fn artifacts(&self) -> PathBuf {
        self.0.join("artifacts")
    }

    /// What an imported conversation had pinned. It is part of the system prompt.
    pub fn imported_notes(&self) -> PathBuf {
        self.0.join("imported.md")
    }

    /// Creates the folder for a new session. Returns false if another has it.
    pub(crate) fn claim(&self) -> Result<bool> {
        let sessions = self.0.parent().unwrap_or(&self.0);
        create_private_dir(sessions)?;
        match DirBuilder::new().mode(0o700).create(&self.0) {
            Ok(()) => sync_dir(sessions).map(|()| true),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(error) => Err(Error::io("create", &self.0)(error)),
        }
    }

    /// The engine's last [`Bookmark`](crate::child::Output::Bookmark), if it has made one.
    pub fn bookmark(&self) -> Result<Option<String>> {
        let path = self.0.join(BOOKMARK);
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(Error::io("read", &path)),
        }
    }

    pub(crate) fn keep_bookmark(&self, bookmark: &str) -> Result<()> {
        write_atomic(&self.0.join(BOOKMARK), bookmark.as_bytes())
    }

    /// Keeps a copy of an image, since the original may change or go.
    pub fn keep_image(&self, path: &str, mime: &str, bytes: &[u8]) -> Result<Image> {
        let artifact = format!("image-{}.{}", random_hex(8), mime.trim_start_matches("image/"));
        create_private_dir(&self.artifacts())?;
        write_atomic(&self.artifacts().join(&artifact), bytes)?;
        Ok(Image { path: path.to_owned(), artifact, mime: mime.to_owned() })
    }

    /// Hands `each` the current branch's records that end at or before `end`, newest first, until it returns false.
    pub fn walk_back(&self, end: Option<u64>, each: impl FnMut(Stored<Record>) -> bool) -> Result<()> {
        Self::walk(&JournalReader::open(&self.journal())?, end, each)
    }

    /// As [`Folder::walk_back`] from the end, but quick to pass over other kinds than these, which must have `branch`.
    pub fn skim_back(&self, kinds: &'static [&str], each: impl FnMut(Stored<Record>) -> bool) -> Result<()> {
        Self::walk(&JournalReader::open(&self.journal())?.only(kinds), None, each)
    }

    fn walk(reader: &JournalReader, end: Option<u64>, mut each: impl FnMut(Stored<Record>) -> bool) -> Result<()> {
        let mut newest_wanted = u64::MAX;
        for stored in reader.backward(end)? {
            let stored: Stored<Record> = stored?;
            if stored.seq > newest_wanted {
                continue;
            }
            if let Record::Branch { from, .. } = stored.record {
                newest_wanted = from;
            }
            if !each(stored) {
                break;
            }
        }
        Ok(())
    }
}
