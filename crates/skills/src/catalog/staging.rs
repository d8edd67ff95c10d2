//! Builds a skill in a hidden folder, within limits, and then puts it in its place in one step. All of it blocks.
//!
//! Only folders and plain files are ever made, so no path that passes [`relative`] can lead outside.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::OpenOptionsExt,
    path::{Component, Path, PathBuf},
};

use jucode_protocol::{Error, Result, text};
use jucode_store::{create_private_dir, sync_dir};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::SKILL_FILE;

pub(super) const MAX_BYTES: u64 = 64 << 20;
/// Files and folders.
const MAX_ENTRIES: usize = 2000;
const MAX_PATH_BYTES: usize = 512;
const WORK: &str = ".installing";
const NEW: &str = ".installing/new";
const OLD: &str = ".installing/old";

/// An install under way. Dropping it removes all that is not in place.
pub(super) struct Staging {
    skills: PathBuf,
    /// Below [`NEW`], which is the empty path.
    folders: BTreeSet<PathBuf>,
    entries: usize,
    bytes: u64,
    /// One install at a time, among all processes.
    lock: File,
}

impl Staging {
    pub(super) fn begin(skills: PathBuf) -> Result<Self> {
        create_private_dir(&skills)?;
        let lock = File::open(&skills).and_then(|folder| folder.lock().map(|()| folder)).map_err(failed(&skills))?;
        let staging = Self { skills, folders: BTreeSet::from([PathBuf::new()]), entries: 0, bytes: 0, lock };
        staging.clear().map_err(failed(&staging.skills.join(WORK)))?;
        create_private_dir(&staging.skills.join(NEW))?;
        Ok(staging)
    }

    /// Removes the work folder, which a crash may have left. An install that was moved aside and not replaced goes back.
    fn clear(&self) -> io::Result<()> {
        for old in fs::read_dir(self.skills.join(OLD)).into_iter().flatten() {
            let old = old?;
            let place = self.skills.join(old.file_name());
            if place.symlink_metadata().is_err() {
                fs::rename(old.path(), place)?;
            }
        }
        match fs::remove_dir_all(self.skills.join(WORK)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    pub(super) fn add_folder(&mut self, path: &str) -> Result<()> {
        let path = relative(path)?;
        if self.folders.contains(&path) || is_litter(&path) { self.count() } else { self.make_folders(&path) }
    }

    pub(super) fn add_file(&mut self, name: &str, executable: bool, content: &mut dyn Read) -> Result<()> {
        let path = relative(name)?;
        self.count()?;
        if is_litter(&path) {
            return Ok(());
        }
        self.make_folders(path.parent().unwrap_or(&path))?;
        let (target, room) = (self.skills.join(NEW).join(&path), MAX_BYTES - self.bytes);
        let mut write = || {
            let mode = if executable { 0o755 } else { 0o644 };
            let mut file = File::options().write(true).create_new(true).mode(mode).open(&target)?;
            let written = io::copy(&mut content.take(room + 1), &mut file)?;
            if written <= room { file.sync_all().map(|()| written) } else { Ok(written) }
        };
        self.bytes += write().map_err(failed(&path))?;
        check_size(self.bytes)
    }

    fn make_folders(&mut self, path: &Path) -> Result<()> {
        let mut folder = PathBuf::new();
        for name in path {
            folder.push(name);
            if self.folders.insert(folder.clone()) {
                self.count()?;
                fs::create_dir_all(self.skills.join(NEW).join(&folder)).map_err(failed(&folder))?;
            }
        }
        Ok(())
    }

    fn count(&mut self) -> Result<()> {
        self.entries += 1;
        check_count(self.entries)
    }

    /// Makes it the skill with this folder name, and returns that folder.
    pub(super) fn commit(self, name: &str) -> Result<PathBuf> {
        let (new, place) = (self.top()?, self.skills.join(name));
        self.folders.iter().try_for_each(|folder| sync_dir(&self.skills.join(NEW).join(folder)))?;
        if place.symlink_metadata().is_err() {
            fs::rename(&new, &place).map_err(failed(&place))?;
        } else if renameat_with(CWD, &new, CWD, &place, RenameFlags::EXCHANGE).is_err() {
            // This file system can't swap two names. If the second step fails, `clear` undoes the first.
            create_private_dir(&self.skills.join(OLD))?;
            let moved_aside = fs::rename(&place, self.skills.join(OLD).join(name));
            moved_aside.and_then(|()| fs::rename(&new, &place)).map_err(failed(&place))?;
        }
        sync_dir(&self.skills)?;
        Ok(place)
    }

    /// Moves the skill with this folder name out of its place, to be removed with the rest. A link is not followed.
    pub(super) fn discard(self, name: &str) -> Result<()> {
        let place = self.skills.join(name);
        fs::rename(&place, self.skills.join(NEW).join(name)).map_err(jucode_store::Error::io("remove", &place))?;
        Ok(sync_dir(&self.skills)?)
    }

    /// The folder with the `SKILL.md`, which an archive may have wrapped in others.
    fn top(&self) -> Result<PathBuf> {
        let mut folder = self.skills.join(NEW);
        while !folder.join(SKILL_FILE).metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
            let mut inside = fs::read_dir(&folder).into_iter().flatten().flatten();
            let only = inside.next().filter(|_| inside.next().is_none());
            folder = only.ok_or_else(|| Error::unavailable(format!("the download has no {SKILL_FILE}")))?.path();
        }
        Ok(folder)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What stays is hidden, and the next install removes it.
        let _ = self.clear();
        // A child that is between fork and exec shares the descriptor.
        let _ = self.lock.unlock();
    }
}

/// A path that stays below the folder that it is joined to.
pub(super) fn relative(path: &str) -> Result<PathBuf> {
    if path.len() > MAX_PATH_BYTES {
        return Err(Error::too_large(format!("the skill has a path of over {MAX_PATH_BYTES} bytes")));
    }
    let parts = Path::new(path).components().filter(|part| *part != Component::CurDir);
    if parts.clone().any(|part| !matches!(part, Component::Normal(_))) {
        return Err(Error::forbidden(format!("the skill's path {path:?} leads outside its folder")));
    }
    Ok(parts.collect())
}

/// What macOS adds to an archive, and would hide that it has one folder at its top.
fn is_litter(path: &Path) -> bool {
    path.iter().any(|name| name == "__MACOSX" || name == ".DS_Store" || name.as_encoded_bytes().starts_with(b"._"))
}

pub(super) fn check_count(entries: usize) -> Result<()> {
    match entries > MAX_ENTRIES {
        true => Err(Error::too_large(format!("the skill has over {MAX_ENTRIES} files and folders"))),
        false => Ok(()),
    }
}

pub(super) fn check_size(bytes: u64) -> Result<()> {
    match bytes > MAX_BYTES {
        true => Err(Error::too_large(format!("the skill's files are over {} MiB", MAX_BYTES >> 20))),
        false => Ok(()),
    }
}

pub(super) fn not_a_file(path: &str) -> Error {
    Error::forbidden(format!("the skill's {:?} is a link or a special file", text::head(path, MAX_PATH_BYTES)))
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::unavailable(format!("cannot install {path:?}: {error}"))
}
