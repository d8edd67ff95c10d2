//! A session's versions on disk: a file of bytes for each checksum, and a log that names them.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, Read, Seek, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use jucode_config::Home;
use jucode_protocol::{ArtifactVersion, Error, Result, SessionId, text};
use jucode_store::{Durability, Error as StoreError, Log, private_file, random_hex, sync_dir};
use ring::digest;

use crate::index::{Index, Line};

/// Bytes of a file by which its kind is told.
const START_BYTES: u64 = 4096;
/// The copy that is being made.
const INCOMING: &str = "incoming";

/// Where one session's versions lie, inside its folder.
#[derive(Debug, Clone)]
pub struct Shelf {
    session: SessionId,
    folder: PathBuf,
}

impl Shelf {
    /// The shelf that this session has, or will have.
    pub fn of(home: &Home, session: &SessionId) -> Self {
        Self { session: session.clone(), folder: home.sessions().join(session.as_str()).join("versions") }
    }

    /// An id ends with its session's, so that no index of all sessions is needed to find it, or left to erase.
    pub(crate) fn new_id(&self) -> String {
        format!("v{}-{}", random_hex(6), self.session)
    }

    pub(crate) fn holding(home: &Home, id: &str) -> Result<Self> {
        let session = id.split_once('-').and_then(|(_, session)| session.parse().ok());
        Ok(Self::of(home, &session.ok_or_else(|| no_such_version(id))?))
    }

    /// Every version, oldest first.
    pub fn versions(&self) -> Result<Vec<ArtifactVersion>> {
        Ok(self.index()?.into_versions())
    }

    pub(crate) fn version(&self, id: &str) -> Result<ArtifactVersion> {
        let index = self.index_of_lines_with(id)?;
        index.version(id).cloned().ok_or_else(|| no_such_version(id))
    }

    pub(crate) fn index(&self) -> Result<Index> {
        self.index_of_lines_with("")
    }

    pub(crate) fn index_of_lines_with(&self, text: &str) -> Result<Index> {
        let (mut index, finder) = (Index::default(), memchr::memmem::Finder::new(text));
        let wanted = |line: &[u8]| finder.find(line).is_some();
        self.log().read_where(wanted, |line| match line {
            Ok(line) => index.apply(line),
            Err(error) => {
                tracing::warn!(%error, "a cell's artifacts are skipped");
                index.skip(error.to_string());
            }
        })?;
        Ok(index)
    }

    fn log(&self) -> Log {
        Log::new(self.folder.join("log.jsonl"))
    }

    /// Opens a version's bytes, and checks only their size.
    pub(crate) fn open(&self, version: &ArtifactVersion) -> Result<File> {
        if !is_checksum(&version.sha256) {
            return Err(damaged(version, "its checksum is not one"));
        }
        let sized = File::open(self.folder.join(&version.sha256)).and_then(|file| Ok((file.metadata()?.len(), file)));
        match sized.map_err(|error| damaged(version, error))? {
            (size, file) if size == version.size => Ok(file),
            (size, _) => Err(damaged(version, format!("it has {size} bytes, not {}", version.size))),
        }
    }

    pub(crate) fn open_checked(&self, version: &ArtifactVersion) -> Result<File> {
        let mut file = self.open(version)?;
        let summed = copy_and_sum(&file, io::sink()).and_then(|sum| file.rewind().map(|()| sum));
        match summed.map_err(|error| damaged(version, error))? {
            (_, sha256) if sha256 == version.sha256 => Ok(file),
            _ => Err(damaged(version, "its checksum does not match")),
        }
    }

    /// Copies no more than `size` bytes, since the file may still be growing.
    pub(crate) fn copy(&self, source: File, size: u64) -> Result<Incoming, StoreError> {
        self.create()?;
        let path = self.folder.join(INCOMING);
        let file = private_file().write(true).truncate(true).open(&path).map_err(StoreError::io("create", &path))?;
        let mut incoming = Incoming { path, file, size: 0, sha256: String::new(), start: Vec::new() };
        let mut source = source.take(size);
        let copied = (&mut source).take(START_BYTES).read_to_end(&mut incoming.start);
        let copied = copied.and_then(|_| copy_and_sum(incoming.start.as_slice().chain(source), &incoming.file));
        (incoming.size, incoming.sha256) = copied.map_err(StoreError::io("copy it to", &self.folder))?;
        Ok(incoming)
    }

    /// Never makes the session's own folder, which would bring back one that was deleted.
    fn create(&self) -> Result<(), StoreError> {
        match DirBuilder::new().mode(0o700).create(&self.folder) {
            Ok(()) => self.folder.parent().map_or(Ok(()), sync_dir),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            Err(error) => Err(StoreError::io("create", &self.folder)(error)),
        }
    }

    /// The bytes come first, so that the log names nothing that a power cut could lose.
    pub(crate) fn commit(&self, line: &Line) -> Result<(), StoreError> {
        sync_dir(&self.folder)?;
        self.log().append(line, Durability::Synced)
    }

    /// Removes the bytes that a crash or a failed write left unnamed. Not while a line that may name them is unread.
    pub(crate) fn sweep(&self, index: &Index) {
        let is_stray = |name: &str| name == INCOMING || (is_checksum(name) && !index.has_bytes(name));
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if index.damage().is_none() && entry.file_name().to_str().is_some_and(is_stray) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// A copy that is removed unless it is kept.
pub(crate) struct Incoming {
    path: PathBuf,
    file: File,
    pub(crate) size: u64,
    pub(crate) sha256: String,
    pub(crate) start: Vec<u8>,
}

impl Incoming {
    /// Replaces the same bytes if they are there, which mends a copy that was damaged.
    pub(crate) fn keep(self) -> Result<(), StoreError> {
        let kept = self.path.with_file_name(Path::new(&self.sha256));
        self.file.sync_data().and_then(|()| fs::rename(&self.path, &kept)).map_err(StoreError::io("write", &kept))
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Returns the size and the SHA-256 of what was copied.
fn copy_and_sum(mut from: impl Read, mut to: impl Write) -> io::Result<(u64, String)> {
    let (mut sum, mut size, mut buffer) = (digest::Context::new(&digest::SHA256), 0, vec![0; 64 << 10]);
    loop {
        let part = match from.read(&mut buffer) {
            Ok(0) => return Ok((size, hex::encode(sum.finish()))),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => &buffer[..read?],
        };
        sum.update(part);
        to.write_all(part)?;
        size += part.len() as u64;
    }
}

fn is_checksum(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn no_such_version(id: &str) -> Error {
    Error::not_found(format!("there is no artifact version `{}`", text::head(id, 200)))
}

pub(crate) fn damaged(version: &ArtifactVersion, cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("the kept copy of {}, version {}, is damaged: {cause}", version.path, version.number))
}
