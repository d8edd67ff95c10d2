use std::path::PathBuf;

/// Why the settings could not be read or saved; it never quotes a value, which might be a key.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The environment names no home folder.
    #[error("cannot find the home folder: set HOME")]
    NoHome,
    /// A file exists and cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    /// A file is broken or ambiguous.
    #[error("{}, line {line}: {cause}", path.display())]
    Invalid { path: PathBuf, line: usize, cause: String },
    /// An environment variable holds something unusable.
    #[error("the environment variable {name} {cause}")]
    Variable { name: &'static str, cause: &'static str },
    /// A file could not be written.
    #[error("cannot save {}: {cause}", path.display())]
    Unsaved { path: PathBuf, cause: String },
}
