//! Ops and frames that send a file to the daemon's computer.

use macro_rules_attribute::apply;

/// One chunk. The first has `name`; the others have `upload` and `offset`.
#[apply(request!)]
#[derive(Default)]
pub struct Upload {
    /// The file's name, which the daemon makes safe.
    pub name: Option<String>,
    /// The id from the first reply. Any connection may go on with it.
    pub upload: Option<String>,
    /// The bytes received so far.
    pub offset: Option<u64>,
    /// Base64 of at most 4 MiB.
    pub data: String,
    /// Ends the file. The reply is then `uploaded`.
    pub last: Option<bool>,
}

/// A chunk was received, and more are expected.
#[apply(wire!)]
pub struct UploadPart {
    pub upload: String,
    /// The bytes received so far, and so the next chunk's `offset`.
    pub size: u64,
}

/// The whole file is on disk.
#[apply(wire!)]
pub struct Uploaded {
    pub upload: String,
    pub path: String,
    pub name: String,
    pub size: u64,
    /// Whether its bytes are those of a PNG, JPEG, GIF or WebP file.
    pub image: bool,
}
