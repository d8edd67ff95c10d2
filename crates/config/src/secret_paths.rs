//! Tells whether a path leads into a secret.

use std::fs;
use std::path::{Path, PathBuf};

/// As many links as the kernel follows before it calls them a loop.
const MAX_LINKS: u8 = 40;

/// The secret files and folders at one moment, by their names and by where those lead.
#[derive(Clone, Debug)]
pub struct SecretPaths(Vec<PathBuf>);

impl SecretPaths {
    pub(crate) fn resolve(mut secrets: Vec<PathBuf>) -> Self {
        let targets: Vec<_> = secrets.iter().map(|secret| follow(secret, MAX_LINKS)).collect();
        secrets.extend(targets);
        secrets.sort();
        secrets.dedup();
        Self(secrets)
    }

    /// Whether a path, with its symlinks already followed, is or lies in a secret.
    pub fn contains(&self, resolved: &Path) -> bool {
        let is_environment = resolved.starts_with("/proc") && resolved.ends_with("environ");
        is_environment || self.0.iter().any(|secret| lies_in(resolved, secret))
    }
}

/// Ignores case, because `.SSH` opens `.ssh` on the usual disks of macOS and Windows.
fn lies_in(path: &Path, folder: &Path) -> bool {
    let mut parts = path.iter();
    folder.iter().all(|wanted| parts.next().is_some_and(|part| part.eq_ignore_ascii_case(wanted)))
}

/// Where a path leads, also when its end does not exist yet.
fn follow(path: &Path, links_left: u8) -> PathBuf {
    if let Ok(real) = fs::canonicalize(path) {
        return real;
    }
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return path.to_owned() };
    match fs::read_link(path) {
        Ok(target) if links_left > 0 => follow(&parent.join(target), links_left - 1),
        Ok(_) => path.to_owned(),
        Err(_) => follow(parent, links_left).join(name),
    }
}
