//! The one way from a path that a client typed to an open file.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io,
    os::{fd::OwnedFd, unix::ffi::OsStringExt},
    path::{Component, Path, PathBuf},
    sync::{Arc, OnceLock},
};

use jucode_config::{Home, SecretPaths};
use jucode_protocol::{Error, Result, text};
use jucode_store::{
    encoding::{keep_stray_bytes, restore_stray_bytes},
    resolve,
};
use rustix::fs::{AtFlags, FileType, Mode, OFlags};

use crate::{Shared, Workspace};

const MAX_PATH_BYTES: usize = 4096;
const NO_FOLLOW: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);
/// Opens a folder on the way to a file, if possible without needing the right to list it.
#[cfg(target_os = "linux")]
const PASS_THROUGH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const PASS_THROUGH: OFlags = OFlags::RDONLY;

impl Workspace {
    /// An existing directory in a known one, from a path that is absolute or starts with `~`.
    pub async fn checked_dir(&self, path: &str) -> Result<CheckedPath> {
        let path = path.to_owned();
        self.on_disk(move |shared| shared.guard().check_dir(&path, Reach::Known)).await
    }
}

impl Shared {
    pub(crate) fn guard(&self) -> Guard {
        let mut known = self.projects.directories(&self.home);
        known.extend((self.other_dirs)());
        known.retain(|dir| dir.is_absolute());
        known.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        known.dedup();
        let secrets = Arc::new(self.home.secret_paths());
        Guard { home: self.home.clone(), secrets, known, resolved_known: OnceLock::new() }
    }
}

/// Where an op may look.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// The known directories.
    Known,
    /// Also the home directory, to pick a project.
    Home,
    /// Also uploads and the images that are kept with sessions.
    Images,
    /// Everywhere but the secrets, to make a directory known.
    Anywhere,
}

/// The known directories and the secrets at one moment. Its methods block.
pub(crate) struct Guard {
    home: Home,
    secrets: Arc<SecretPaths>,
    known: Vec<PathBuf>,
    resolved_known: OnceLock<Vec<PathBuf>>,
}

impl Guard {
    /// Decides by where a path leads and never by what is there, so that a refusal tells nothing.
    pub(crate) fn check(&self, typed: &str, reach: Reach) -> Result<CheckedPath> {
        let (path, shown) = (from_wire(&self.home.expand(typed).to_string_lossy()), text::head(typed, 512));
        if typed.len() > MAX_PATH_BYTES || typed.contains('\0') || !path.is_absolute() {
            return Err(Error::bad_request(format!("{shown:?} is not an absolute path, nor one that starts with ~")));
        }
        self.admit(&path, reach).ok_or_else(|| {
            let rule = match reach {
                Reach::Known | Reach::Images => "is outside the projects and the sessions' directories, or holds",
                Reach::Home => "is outside the home directory and the projects, or holds",
                Reach::Anywhere => "is a loop of symlinks, or holds",
            };
            Error::forbidden(format!("{shown} {rule} credentials"))
        })
    }

    pub(crate) fn check_dir(&self, typed: &str, reach: Reach) -> Result<CheckedPath> {
        let dir = self.check(typed, reach)?;
        dir.open_dir()?;
        Ok(dir)
    }

    pub(crate) fn admit(&self, path: &Path, reach: Reach) -> Option<CheckedPath> {
        let path = resolve(path)?;
        let lies_in = |folder: &Path| resolve(folder).is_some_and(|folder| path.starts_with(folder));
        let admitted = if self.secrets.contains(&path) {
            reach == Reach::Images && self.is_kept_image(&path)
        } else {
            match reach {
                Reach::Known => self.is_known(&path),
                Reach::Home => lies_in(self.home.user()) || self.is_known(&path),
                Reach::Images => lies_in(&self.home.uploads()) || self.is_known(&path),
                Reach::Anywhere => true,
            }
        };
        admitted.then(|| CheckedPath { path, secrets: self.secrets.clone() })
    }

    /// Whether a known directory is this one or lies in it.
    pub(crate) fn knows_any_in(&self, folder: &Path) -> bool {
        self.resolved_known().iter().any(|dir| dir.starts_with(folder))
    }

    fn is_known(&self, path: &Path) -> bool {
        // Most known directories have no symlink in them, and then the disk is not asked.
        let lies_in_one = |dirs: &[PathBuf]| dirs.iter().any(|dir| path.starts_with(dir));
        lies_in_one(&self.known) || lies_in_one(self.resolved_known())
    }

    fn resolved_known(&self) -> &[PathBuf] {
        self.resolved_known.get_or_init(|| self.known.iter().filter_map(|dir| resolve(dir)).collect())
    }

    fn is_kept_image(&self, path: &Path) -> bool {
        let inside = resolve(&self.home.sessions()).and_then(|sessions| path.strip_prefix(sessions).ok());
        let parts: Vec<_> = inside.iter().flat_map(|inside| inside.iter()).map(OsStr::as_encoded_bytes).collect();
        matches!(parts[..], [_, b"artifacts", name] if name.starts_with(b"image-"))
    }
}

/// A name as clients get it. Whatever its bytes, [`from_wire`] gives them back.
pub(crate) fn to_wire(name: impl AsRef<OsStr>) -> String {
    keep_stray_bytes(name.as_ref().as_encoded_bytes())
}

pub(crate) fn from_wire(name: &str) -> PathBuf {
    OsString::from_vec(restore_stray_bytes(name)).into()
}

/// A path that a client may use: its symlinks are resolved, it lies in a known directory and it is no secret.
#[derive(Clone, Debug)]
pub struct CheckedPath {
    path: PathBuf,
    secrets: Arc<SecretPaths>,
}

impl CheckedPath {
    /// The resolved path.
    pub fn as_path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn text(&self) -> String {
        to_wire(&self.path)
    }

    /// What lies below this folder under these plain names, unless it is a secret. Symlinks there stay unfollowed.
    pub(crate) fn below(&self, relative: &Path) -> Option<Self> {
        let is_plain = relative.components().all(|part| matches!(part, Component::Normal(_)));
        let path = self.path.join(relative);
        (is_plain && !self.secrets.contains(&path)).then(|| Self { path, secrets: self.secrets.clone() })
    }

    pub(crate) fn open_dir(&self) -> Result<OwnedFd> {
        let flags = NO_FOLLOW | OFlags::RDONLY | OFlags::DIRECTORY;
        self.in_parent(|parent, name| rustix::fs::openat(parent, name, flags, Mode::empty()))
    }

    /// Opens a regular file. A pipe or device is never opened, since that alone can block or act.
    pub(crate) fn open_file(&self) -> Result<(File, fs::Metadata)> {
        let stat = self.in_parent(|parent, name| rustix::fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW))?;
        let not_a_file = |what| Error::bad_request(format!("{} is {what}, not a file", self.path.display()));
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => {}
            FileType::Directory => return Err(not_a_file("a folder")),
            FileType::Symlink => return Err(self.failure(rustix::io::Errno::LOOP.into())),
            _ => return Err(not_a_file("a pipe, socket or device")),
        }
        let flags = NO_FOLLOW | OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY;
        let file = File::from(self.in_parent(|parent, name| rustix::fs::openat(parent, name, flags, Mode::empty()))?);
        let metadata = file.metadata().map_err(|cause| self.failure(cause))?;
        // A kept image is the one file among the secrets that was admitted by its own name.
        if self.secrets.is_hard_link(&metadata) && !self.secrets.contains(&self.path) {
            return Err(Error::forbidden(format!("{} is a hard link to credentials", self.path.display())));
        }
        if metadata.is_file() { Ok((file, metadata)) } else { Err(not_a_file("a pipe, socket or device")) }
    }

    pub(crate) fn secrets(&self) -> &SecretPaths {
        &self.secrets
    }

    /// The text of a symlink.
    pub(crate) fn read_link(&self) -> Option<Vec<u8>> {
        Some(self.in_parent(|parent, name| rustix::fs::readlinkat(parent, name, Vec::new())).ok()?.into_bytes())
    }

    /// Walks down from the root, following nothing: a symlink that was swapped in since the check ends the walk.
    fn in_parent<T>(&self, act: impl FnOnce(&OwnedFd, &OsStr) -> rustix::io::Result<T>) -> Result<T> {
        let flags = NO_FOLLOW | PASS_THROUGH | OFlags::DIRECTORY;
        let walk = || {
            let mut parent = rustix::fs::open("/", flags, Mode::empty())?;
            for name in self.path.parent().into_iter().flat_map(|folders| folders.iter().skip(1)) {
                parent = rustix::fs::openat(&parent, name, flags, Mode::empty())?;
            }
            act(&parent, self.path.file_name().unwrap_or(".".as_ref()))
        };
        walk().map_err(|cause| self.failure(cause.into()))
    }

    pub(crate) fn failure(&self, cause: io::Error) -> Error {
        let path = self.path.display();
        match cause.kind() {
            io::ErrorKind::NotFound => Error::not_found(format!("{path} does not exist")),
            io::ErrorKind::NotADirectory => Error::bad_request(format!("{path}: expected a folder, found a file")),
            io::ErrorKind::InvalidFilename => Error::bad_request(format!("{path}: {cause}")),
            io::ErrorKind::PermissionDenied => Error::forbidden(format!("{path}: {cause}")),
            _ if cause.raw_os_error() == Some(rustix::io::Errno::LOOP.raw_os_error()) => {
                Error::conflict(format!("{path} became a symlink while it was being opened"))
            }
            _ => Error::unavailable(format!("can't use {path}: {cause}")),
        }
    }
}
