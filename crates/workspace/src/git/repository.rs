//! Finds the repository of a directory, and disarms its configuration.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use jucode_config::Home;
use jucode_protocol::{Error, Result};
use jucode_store::resolve;

use super::command::{Call, Git, records};

/// Up to so many names are passed to git one by one; for more, it is asked about their whole folder.
const FEW_NAMES: usize = 32;

/// A work tree, seen from one directory in it.
pub(crate) struct Repository {
    pub(super) git: Git,
    pub(crate) top: PathBuf,
    /// The way from `top` to the directory.
    pub(crate) prefix: PathBuf,
    dir: PathBuf,
    switched_off: Vec<OsString>,
}

impl Git {
    /// The work tree that a resolved directory lies in. A bare repository has none.
    pub(crate) async fn repository(&self, dir: &Path) -> Result<Option<Repository>> {
        let found = self.call(dir, &[]).args(["rev-parse", "--show-toplevel"]).run().await?;
        let says = |words| found.code != Some(0) && found.complaint.starts_with(words);
        if says("fatal: not a git repository") || says("fatal: this operation must be run in a work tree") {
            return Ok(None);
        }
        if says("fatal: detected dubious ownership") {
            return Err(Error::forbidden(format!("another user owns this repository; git says: {}", found.complaint)));
        }
        let top = path_in(&found.succeeded()?.bytes);
        // `core.worktree` can put the work tree anywhere.
        let Ok(prefix) = dir.strip_prefix(&top).map(Path::to_owned) else { return Ok(None) };
        let keys = self.call(dir, &[]).args(["config", "--list", "--name-only", "-z"]).whole().await?;
        let switched_off = records(&keys).filter_map(off_switch).collect::<BTreeSet<_>>().into_iter().collect();
        Ok(Some(Repository { git: self.clone(), top, prefix, dir: dir.to_owned(), switched_off }))
    }
}

/// The setting to empty for a key that names a program.
///
/// The user's own filters go too: Git LFS, the usual one, writes to the repository and runs what its config names.
fn off_switch(key: &[u8]) -> Option<OsString> {
    let switch = match key.strip_suffix(b".command") {
        Some(hook) if hook.starts_with(b"hook.") => [hook, b".enabled"].concat(),
        _ if key.starts_with(b"filter.") => key.to_vec(),
        _ => return None,
    };
    Some(OsStr::from_bytes(&switch).to_owned())
}

impl Repository {
    /// Git in the directory.
    pub(crate) fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call {
        self.git_in(&self.dir).args(args)
    }

    /// Git in another folder of the same repository.
    pub(crate) fn git_in(&self, dir: &Path) -> Call {
        self.git.call(dir, &self.switched_off)
    }

    /// The commit that a name stands for, if there is one.
    pub(crate) async fn commit(&self, name: &str) -> Result<Option<String>> {
        let found = self.git(["rev-parse", "--quiet", "--verify", name]).run().await?;
        if found.code == Some(1) {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&found.succeeded()?.bytes).trim().to_owned()))
    }

    /// One of git's own folders, by its option of `rev-parse`.
    pub(crate) async fn folder(&self, option: &str) -> Result<PathBuf> {
        Ok(self.dir.join(path_in(&self.git(["rev-parse", option]).whole().await?)))
    }

    /// The `-z` records of a command that has to succeed.
    pub(crate) async fn list(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<Vec<u8>>> {
        Ok(records(&self.git(args).whole().await?).map(<[u8]>::to_vec).collect())
    }

    /// Which of the directory's entries git ignores. In a directory that is itself ignored, none count as that.
    pub(crate) async fn ignored(&self, names: &[&OsStr]) -> Result<HashSet<OsString>> {
        let mut input = Vec::new();
        if self.dir != self.top {
            input.extend([self.dir.as_os_str().as_bytes(), b"\0"].concat());
        }
        for name in names {
            // After `./`, a leading colon is no pathspec magic.
            input.extend([b"./", name.as_bytes(), b"\0"].concat());
        }
        // With the index, git would search all of it for each name.
        let matched = self.git(["check-ignore", "--no-index", "--stdin", "-z"]).input(input).run().await?;
        if matched.code == Some(1) || matched.bytes.starts_with(b"/") {
            return Ok(HashSet::new());
        }
        let matched = matched.succeeded()?.bytes;
        let names = records(&matched).filter_map(|name| name.strip_prefix(b"./"));
        let mut ignored: HashSet<_> = names.map(|name| OsStr::from_bytes(name).to_owned()).collect();

        let few = ignored.iter().filter(|_| ignored.len() <= FEW_NAMES).map(|name| literal(name.as_ref()));
        let tracked = self.git(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard", "--"]).args(few);
        for path in records(&tracked.whole().await?) {
            ignored.remove(OsStr::from_bytes(path.split(|&byte| byte == b'/').next().unwrap_or(path)));
        }
        Ok(ignored)
    }
}

fn path_in(line: &[u8]) -> PathBuf {
    OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(line)).into()
}

/// The pathspec of exactly this path, whatever characters it has.
pub(crate) fn literal(path: &Path) -> OsString {
    [":(literal)".as_ref(), path.as_os_str()].join(OsStr::new(""))
}

/// The pathspec that leaves this path out, in whatever case it is spelled.
pub(crate) fn excluded(path: &Path) -> OsString {
    [":(exclude,literal,icase)".as_ref(), path.as_os_str()].join(OsStr::new(""))
}

/// The secrets below a resolved directory, relative to it, by their names and by where those lead (blocking).
pub(crate) fn secrets_in(home: &Home, dir: &Path) -> BTreeSet<PathBuf> {
    let spellings = |secret: PathBuf| {
        let named = secret.parent().and_then(resolve).zip(secret.file_name()).map(|(parent, name)| parent.join(name));
        [named, resolve(&secret), Some(secret)]
    };
    let secrets = home.secrets().into_iter().flat_map(spellings).flatten();
    secrets.filter_map(|secret| Some(secret.strip_prefix(dir).ok()?.to_owned())).collect()
}
