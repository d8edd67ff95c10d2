//! Opens files without hanging on the ones that are not files, and replaces them in one step. All of it blocks.

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::OFlags;

/// Opens a regular file; a pipe, socket, device or directory is an error.
pub(crate) fn open_regular(path: &Path) -> io::Result<(File, Metadata)> {
    // Checked before opening, which disturbs a pipe or device, and after, in case the path changed.
    require_regular(&fs::metadata(path)?)?;
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    let file = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
    let metadata = file.metadata()?;
    require_regular(&metadata)?;
    Ok((file, metadata))
}

fn require_regular(metadata: &Metadata) -> io::Result<()> {
    if metadata.is_dir() {
        Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a directory"))
    } else if metadata.is_file() {
        Ok(())
    } else {
        Err(io::Error::other("it is a pipe, socket or device, not a regular file"))
    }
}

/// At most the first `limit` bytes of a regular file.
pub(crate) fn read_start(path: &Path, limit: u64) -> io::Result<(Vec<u8>, Metadata)> {
    let (file, metadata) = open_regular(path)?;
    let mut bytes = Vec::with_capacity(usize::try_from(metadata.len().min(limit)).unwrap_or_default());
    file.take(limit).read_to_end(&mut bytes)?;
    Ok((bytes, metadata))
}

/// Puts `bytes` at `path`, whole or not at all, with the mode and owner of the file that was there.
pub(crate) fn replace(path: &Path, bytes: &[u8], previous: Option<&Metadata>) -> io::Result<()> {
    let directory = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    fs::create_dir_all(directory)?;
    // A new file's mode is left to the umask.
    let mode = Permissions::from_mode(if previous.is_some() { 0o600 } else { 0o666 });
    let mut file = tempfile::Builder::new().prefix(".jucode-").permissions(mode).tempfile_in(directory)?;
    file.write_all(bytes)?;
    if let Some(previous) = previous {
        // Only root may give a file away; anyone else's edit makes it theirs, as an editor's does.
        let _ = fchown(file.as_file(), Some(previous.uid()), Some(previous.gid()));
        file.as_file().set_permissions(previous.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    // Some file systems can't sync a directory; the edit has happened either way.
    let _ = File::open(directory).and_then(|directory| directory.sync_all());
    Ok(())
}
