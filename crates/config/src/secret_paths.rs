//! Tells whether a path leads into a secret.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The secret files and folders at one moment, by their names and by where those lead.
#[derive(Clone, Debug)]
pub struct SecretPaths {
    paths: Vec<PathBuf>,
    /// The device and inode of each secret file that has another name.
    linked: OnceLock<HashSet<(u64, u64)>>,
}

impl SecretPaths {
    pub(crate) fn resolve(mut paths: Vec<PathBuf>) -> Self {
        let targets: Vec<_> = paths.iter().filter_map(|secret| jucode_store::resolve(secret)).collect();
        paths.extend(targets);
        paths.sort();
        paths.dedup();
        Self { paths, linked: OnceLock::new() }
    }

    /// Whether a path, with its symlinks already followed, is or lies in a secret by its name.
    pub fn contains(&self, resolved: &Path) -> bool {
        let is_environment = resolved.starts_with("/proc") && resolved.ends_with("environ");
        is_environment || self.paths.iter().any(|secret| lies_in(resolved, secret))
    }

    /// As [`SecretPaths::contains`], and also for a hard link to a secret (blocking).
    pub fn covers(&self, resolved: &Path) -> bool {
        self.contains(resolved) || fs::symlink_metadata(resolved).is_ok_and(|file| self.is_hard_link(&file))
    }

    /// Whether a file is one of the secrets that have another name (blocking).
    pub fn is_hard_link(&self, file: &Metadata) -> bool {
        has_other_names(file) && self.linked().contains(&(file.dev(), file.ino()))
    }

    /// Whether any secret has another name (blocking).
    pub fn has_hard_links(&self) -> bool {
        !self.linked().is_empty()
    }

    fn linked(&self) -> &HashSet<(u64, u64)> {
        self.linked.get_or_init(|| {
            let (mut linked, mut unseen) = (HashSet::new(), self.paths.clone());
            while let Some(path) = unseen.pop() {
                match fs::symlink_metadata(&path) {
                    Ok(found) if found.is_dir() => {
                        unseen.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()))
                    }
                    Ok(found) if has_other_names(&found) => drop(linked.insert((found.dev(), found.ino()))),
                    _ => {}
                }
            }
            linked
        })
    }
}

fn has_other_names(file: &Metadata) -> bool {
    file.is_file() && file.nlink() > 1
}

/// Ignores case, because `.SSH` opens `.ssh` on the usual disks of macOS and Windows.
fn lies_in(path: &Path, folder: &Path) -> bool {
    let mut parts = path.iter();
    folder.iter().all(|wanted| parts.next().is_some_and(|part| part.eq_ignore_ascii_case(wanted)))
}
