//! Private files and folders, atomic replacement, symlinks and locks.

use std::{
    fs::{self, DirBuilder, File, OpenOptions, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Component, Path, PathBuf},
};

use crate::{Error, Result};

/// As many links as the kernel follows before it calls them a loop.
const MAX_LINKS: u8 = 40;

/// Options that create a file which only the user can read.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).mode(0o600);
    options
}

/// Creates a folder and its missing parents, private to the user, so that they survive a power cut.
pub fn create_private_dir(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    create_private_dir(parent(path))?;
    match DirBuilder::new().mode(0o700).create(path) {
        Err(error) if !path.is_dir() => Err(Error::io("create", path)(error)),
        _ => sync_dir(parent(path)),
    }
}

/// Makes the names in a folder survive a power cut.
pub fn sync_dir(path: &Path) -> Result<()> {
    File::open(path).and_then(|dir| dir.sync_all()).map_err(Error::io("sync", path))
}

/// Replaces a file so that a crash leaves the old content or the new. A symlink is followed and the mode is kept.
pub fn write_atomic(path: &Path, content: &[u8]) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let replace = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(parent(&target))?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    };
    replace().map_err(Error::io("write", path))?;
    sync_dir(parent(&target))
}

/// Follows every symlink in an absolute path, whether or not its parts exist. `None` for a loop.
pub fn resolve(path: &Path) -> Option<PathBuf> {
    fn walk(at: &mut PathBuf, path: &Path, links_left: &mut u8) -> Option<()> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(at.pop()),
                _ => {
                    at.push(part);
                    if let Ok(target) = fs::read_link(&at) {
                        *links_left = links_left.checked_sub(1)?;
                        at.pop();
                        walk(at, &target, links_left)?;
                    }
                }
            }
        }
        Some(())
    }
    let mut resolved = PathBuf::new();
    walk(&mut resolved, path, &mut { MAX_LINKS })?;
    // On a disk that ignores case, this gives the spelling that the rules are written in.
    Some(fs::canonicalize(&resolved).unwrap_or(resolved))
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An exclusive lock, which ends when it is dropped or its process dies.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// Takes the lock on a file, creating it if need be, or fails at once with [`Error::Locked`].
    pub fn take(path: &Path) -> Result<Self> {
        let file = private_file().append(true).open(path).map_err(Error::io("open", path))?;
        lock(&file, path)?;
        Ok(Self(file))
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // A child that is between fork and exec shares the descriptor, and would keep the lock for a moment.
        let _ = self.0.unlock();
    }
}

pub(crate) fn lock(file: &File, path: &Path) -> Result<()> {
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => Error::Locked { path: path.to_owned() },
        TryLockError::Error(error) => Error::io("lock", path)(error),
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn new_files_are_private_and_old_ones_keep_their_mode_and_link() {
        let dir = tempfile::tempdir().unwrap();
        let (folder, link) = (dir.path().join("a/b"), dir.path().join("link"));
        let file = folder.join("file");
        create_private_dir(&folder).unwrap();
        write_atomic(&file, b"one").unwrap();
        assert_eq!((mode(&folder), mode(&file)), (0o700, 0o600));

        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        write_atomic(&link, b"two").unwrap();
        assert_eq!((fs::read(&file).unwrap(), mode(&file), link.is_symlink()), (b"two".to_vec(), 0o640, true));
    }

    #[test]
    fn a_lock_has_one_holder() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("lock");
        let held = FileLock::take(&path).unwrap();
        assert!(matches!(FileLock::take(&path), Err(Error::Locked { .. })));
        drop(held);
        FileLock::take(&path).unwrap();
    }
}
