//! What may be read and written, as values.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Names whose contents steer git or an agent, so that writing there amounts to running a command.
pub const PROTECTED_NAMES: [&str; 6] = [".git", ".jucode", ".agents", ".claude", ".codex", ".mcp.json"];

/// What may be done in a place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Writable, as the session's own.
    Workspace,
    /// Writable, as a temporary folder or a package cache.
    Scratch,
    ReadOnly,
    Hidden,
}

impl Access {
    /// Whether files may be made, changed and removed.
    pub fn is_writable(self) -> bool {
        matches!(self, Self::Workspace | Self::Scratch)
    }
}

/// One session's limits at one moment. Its paths are free of symlinks, and need not exist.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Policy {
    /// The deepest place above a path decides for it. What lies in none is read-only.
    pub(crate) places: BTreeMap<PathBuf, Access>,
    /// The symlinks on the way to protected places that lie where a command could replace them, with their targets.
    pub(crate) links: BTreeMap<PathBuf, PathBuf>,
    /// Files that must not come into being, and for which git would take no stand-in.
    pub(crate) absent: BTreeSet<PathBuf>,
    /// The user's home.
    pub(crate) user: PathBuf,
    /// `~/.jucode`.
    pub(crate) state: PathBuf,
    pub(crate) network: bool,
}

impl Policy {
    /// What may be done at a path that has no symlinks.
    pub fn access(&self, real: &Path) -> Access {
        match self.deciding(real) {
            Some((place, access)) if access.is_writable() => {
                let is_protected = real.iter().skip(place.iter().count()).any(is_protected_name);
                if is_protected { Access::ReadOnly } else { access }
            }
            _ => self.by_place(real),
        }
    }

    /// The same with one more temporary folder, even in a hidden place. Its path has no symlinks.
    pub fn with_scratch(mut self, real: &Path) -> Self {
        self.places.insert(real.to_owned(), Access::Scratch);
        self
    }

    /// The folders in which commands may write.
    pub fn writable(&self) -> Vec<&Path> {
        self.paths(|_, access| access.is_writable())
    }

    /// The places inside [`Policy::writable`] ones that stay read-only.
    pub fn read_only(&self) -> Vec<&Path> {
        self.paths(|path, access| access == Access::ReadOnly && self.inherited(path).is_writable())
    }

    /// The secrets and sockets that are out of reach.
    pub fn unreadable(&self) -> Vec<&Path> {
        self.paths(|_, access| access == Access::Hidden)
    }

    fn paths(&self, wanted: impl Fn(&Path, Access) -> bool) -> Vec<&Path> {
        self.places.iter().filter(|(path, access)| wanted(path, **access)).map(|(path, _)| path.as_path()).collect()
    }

    fn deciding<'a>(&self, real: &'a Path) -> Option<(&'a Path, Access)> {
        real.ancestors().find_map(|place| Some((place, *self.places.get(place)?)))
    }

    /// As [`Policy::access`], without regard to names.
    pub(crate) fn by_place(&self, real: &Path) -> Access {
        self.deciding(real).map_or(Access::ReadOnly, |(_, access)| access)
    }

    /// What holds in the folder around a path.
    pub(crate) fn inherited(&self, real: &Path) -> Access {
        real.parent().map_or(Access::ReadOnly, |parent| self.by_place(parent))
    }

    /// The places that are closed to writing inside one that is open.
    pub(crate) fn protected(&self) -> Vec<&Path> {
        self.paths(|path, access| !access.is_writable() && self.inherited(path).is_writable())
    }

    /// The folders that must keep their names, since a rename would carry a place out from under its rule.
    pub(crate) fn pinned(&self) -> BTreeSet<&Path> {
        let guarded = self.places.keys().chain(self.links.keys()).chain(&self.absent);
        let folders = guarded.flat_map(|path| path.ancestors().skip(1));
        let folders = folders.chain(self.writable());
        folders.filter(|folder| self.inherited(folder).is_writable()).collect()
    }

    /// Makes a place read-only. A workspace further down stays open, as one under `.claude/worktrees` must.
    pub(crate) fn protect(&mut self, real: PathBuf) {
        self.places.retain(|place, access| *access != Access::Scratch || !place.starts_with(&real));
        if self.by_place(&real) != Access::Hidden {
            self.places.insert(real, Access::ReadOnly);
        }
    }

    /// Hides a place, with all that is in it.
    pub(crate) fn hide(&mut self, real: PathBuf) {
        if self.by_place(&real) != Access::Hidden {
            self.places.retain(|place, _| !place.starts_with(&real));
            self.places.insert(real, Access::Hidden);
        }
    }
}

/// Ignores case, as the usual disks of macOS do.
pub(crate) fn is_protected_name(name: &OsStr) -> bool {
    PROTECTED_NAMES.iter().any(|protected| name.eq_ignore_ascii_case(protected))
}
