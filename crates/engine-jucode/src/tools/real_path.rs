//! Reads and writes at a path that was judged, and nowhere else. All of it blocks.
//!
//! The file tools run outside the sandbox, where a command in the background could lead them astray by swapping a
//! folder for a symlink after the check. So what was opened is asked where it is.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, mkdirat, open, openat, renameat, unlinkat};

use crate::files;

const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

/// Opens a regular file for reading.
pub(super) fn open_regular(real: &Path) -> io::Result<(File, Metadata)> {
    let (file, metadata) = files::open_regular(real)?;
    Ok((confirm(file, real)?, metadata))
}

/// Puts `bytes` at `real`, whole or not at all, with the mode and owner of the file that was there.
pub(super) fn replace(real: &Path, bytes: &[u8], previous: Option<&Metadata>) -> io::Result<()> {
    let (folder, name) = real.parent().zip(real.file_name()).ok_or(ErrorKind::IsADirectory)?;
    let (folder, draft) = (make_folder(folder)?, format!(".jucode-{}", jucode_store::random_hex(6)));
    // A new file's mode is left to the umask.
    let mode = Mode::from_raw_mode(if previous.is_some() { 0o600 } else { 0o666 });
    let mut file =
        File::from(openat(&folder, &draft, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC, mode)?);
    let mut fill = || {
        file.write_all(bytes)?;
        if let Some(previous) = previous {
            // Only root may give a file away; anyone else's edit makes it theirs, as an editor's does.
            let _ = fchown(&file, Some(previous.uid()), Some(previous.gid()));
            file.set_permissions(previous.permissions())?;
        }
        file.sync_all()?;
        io::Result::Ok(renameat(&folder, &draft, &folder, name)?)
    };
    fill().inspect_err(|_| _ = unlinkat(&folder, &draft, AtFlags::empty()))?;
    // Some file systems can't sync a directory; the edit has happened either way.
    let _ = folder.sync_all();
    Ok(())
}

fn make_folder(real: &Path) -> io::Result<File> {
    match (open(real, FOLDER, Mode::empty()), real.parent().zip(real.file_name())) {
        (Err(rustix::io::Errno::NOENT), Some((parent, name))) => {
            let parent = make_folder(parent)?;
            let made = mkdirat(&parent, name, Mode::from_raw_mode(0o777));
            Ok(openat(&parent, name, FOLDER, Mode::empty()).map_err(|error| made.err().unwrap_or(error))?.into())
        }
        (opened, _) => confirm(opened?.into(), real),
    }
}

fn confirm(file: File, real: &Path) -> io::Result<File> {
    // A file that an editor has just replaced is still the one that was meant.
    let (found, replaced) = (location(&file)?, format!("{} (deleted)", real.display()));
    if found == real || found == Path::new(&replaced) {
        return Ok(file);
    }
    Err(io::Error::other("the path changed while it was being opened"))
}

#[cfg(not(target_os = "macos"))]
fn location(file: &File) -> io::Result<PathBuf> {
    std::fs::read_link(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)))
}

#[cfg(target_os = "macos")]
fn location(file: &File) -> io::Result<PathBuf> {
    use std::os::unix::ffi::OsStringExt;
    Ok(std::ffi::OsString::from_vec(rustix::fs::getpath(file)?.into_bytes()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_became_a_symlink_is_not_followed() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path| folder.path().canonicalize().unwrap().join(path);
        replace(&at("elsewhere/inner/file"), b"kept", None).unwrap();
        std::os::unix::fs::symlink("elsewhere", at("swapped")).unwrap();

        assert!(open_regular(&at("elsewhere/inner/file")).is_ok() && open_regular(&at("swapped/inner/file")).is_err());
        for path in ["swapped/new", "swapped/inner/file", "swapped/inner/more/new"] {
            assert!(replace(&at(path), b"astray", None).is_err(), "{path}");
        }
        assert_eq!(std::fs::read(at("elsewhere/inner/file")).unwrap(), b"kept");
        assert_eq!(["elsewhere", "elsewhere/inner"].map(|it| at(it).read_dir().unwrap().count()), [1, 1]);
    }
}
