//! Ops and frames that read files and git inside the known directories.
//!
//! A request's `path` is absolute or starts with `~`. A reply's `path` has its symlinks resolved.

use macro_rules_attribute::apply;

#[apply(request!)]
pub struct FsList {
    pub path: String,
    /// Lists folders only, and may then look anywhere under the home directory.
    pub dirs_only: Option<bool>,
}

/// A folder's entries: folders first, each kind by name.
#[apply(wire!)]
pub struct Listing {
    pub path: String,
    /// Whether the folder lies in a git work tree.
    pub git: bool,
    pub entries: Vec<ListingEntry>,
    pub truncated: bool,
}

/// A file or folder. A symlink shows as its target if that may be read, else as an empty file.
#[apply(wire!)]
pub struct ListingEntry {
    pub name: String,
    pub dir: bool,
    /// In bytes; 0 for a folder.
    pub size: u64,
}

#[apply(request!)]
pub struct FsRead {
    pub path: String,
}

/// The start of a file.
#[apply(wire!)]
pub struct FileText {
    pub path: String,
    /// Of the whole file, in bytes.
    pub size: u64,
    pub binary: bool,
    /// At most 1 MiB, whatever the file's encoding; null for a binary file.
    pub text: Option<String>,
    pub truncated: bool,
}

#[apply(request!)]
pub struct FsImage {
    /// An image in a known directory, an upload, or an image that is kept with a session.
    pub path: String,
}

/// A whole image.
#[apply(wire!)]
pub struct FileImage {
    pub path: String,
    /// A `data:` URL.
    pub data: String,
}

#[apply(request!)]
pub struct GitStatus {
    pub path: String,
}

/// What differs from the last commit, in and below a directory.
#[apply(wire!)]
pub struct Changes {
    pub path: String,
    /// Whether the directory lies in a git work tree.
    pub repo: bool,
    /// `HEAD` when no branch is checked out; absent outside a work tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    pub files: Vec<ChangedFile>,
    /// More files have changed than are listed.
    #[serde(default, skip_serializing_if = "crate::is_false")]
    pub truncated: bool,
}

/// One file of `git status`.
#[apply(wire!)]
pub struct ChangedFile {
    /// Relative to the directory that was asked for.
    pub path: String,
    /// Git's two porcelain letters without trailing spaces, such as `M`, ` M` or `??`.
    pub status: String,
    /// The former path of a file that was renamed or copied.
    pub from: Option<String>,
}

#[apply(request!)]
pub struct GitDiff {
    pub path: String,
    /// Only this file or folder, named as in `git_status`.
    pub file: Option<String>,
}

/// Staged, unstaged and untracked changes against the last commit.
#[apply(wire!)]
pub struct UnifiedDiff {
    pub path: String,
    pub file: Option<String>,
    /// At most 1 MiB.
    pub diff: String,
    pub truncated: bool,
}
