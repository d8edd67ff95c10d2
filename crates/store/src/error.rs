//! Failures that name their file.

use std::{
    io,
    path::{Path, PathBuf},
};

use jucode_protocol::ErrorCode;

/// The outcome of disk work.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file can't be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system refused.
    #[error("can't {verb} {}: {cause}", path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
    /// Another process holds the lock.
    #[error("{} is in use by another process", path.display())]
    Locked { path: PathBuf },
    /// A whole line is not a record.
    #[error("{} is damaged at {place}: {cause}", path.display())]
    Damaged { path: PathBuf, place: String, cause: String },
}

impl Error {
    /// For `map_err`: says what was being done to which file.
    pub fn io(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { verb, path: path.to_owned(), cause }
    }

    /// Whether the file does not exist.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }

    pub(crate) fn damaged(path: &Path, place: String, cause: &serde_json::Error) -> Self {
        // The parser counts lines within the one line that it was given.
        let cause = cause.to_string().replace(" at line 1 column ", " at column ");
        Self::Damaged { path: path.to_owned(), place, cause: jucode_protocol::text::head(&cause, 200).to_owned() }
    }
}

impl From<Error> for jucode_protocol::Error {
    fn from(error: Error) -> Self {
        let code = if matches!(error, Error::Locked { .. }) { ErrorCode::Conflict } else { ErrorCode::Unavailable };
        Self { code, message: error.to_string() }
    }
}

/// Whether a full disk, a quota or a limit on a file's size is the cause. Only its words are left of that by now.
pub fn is_for_lack_of_room(error: &jucode_protocol::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let number = error.message.split("(os error ").nth(1).and_then(|rest| rest.split(')').next()?.parse().ok());
    matches!(number.map(|it| io::Error::from_raw_os_error(it).kind()), Some(StorageFull | QuotaExceeded | FileTooLarge))
}
