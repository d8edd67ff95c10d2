//! Looks for protected names below the top of a workspace.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::{entries, git};
use crate::policy::is_protected_name;

/// The search runs before every command, so it gives up after this many folders, or this many entries.
const MAX_FOLDERS: usize = 400;
const MAX_ENTRIES: usize = 8_000;
/// What is in these is made by tools, which must be able to remove it again.
const GENERATED: [&str; 5] = ["node_modules", "target", ".venv", "__pycache__", ".cache"];

/// The nearest come first, since a nested repository is seldom deep. Submodules are found at any depth.
pub(super) fn protected_in(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let (mut unseen, mut entries_left) = (VecDeque::from([root.to_owned()]), MAX_ENTRIES);
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = unseen.pop_front().filter(|_| entries_left > 0) else { break };
        // No one folder uses up the search.
        for entry in entries(&folder).take(entries_left.min(MAX_ENTRIES / 4)) {
            entries_left -= 1;
            let name = entry.file_name();
            if is_protected_name(&name) {
                found.extend((folder != root).then(|| entry.path()));
            } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !GENERATED.iter().any(|it| name == *it) {
                unseen.push_back(entry.path());
            }
        }
    }
    let mut repositories = vec![root.to_owned()];
    while let Some(repository) = repositories.pop() {
        for submodule in git::submodules(&repository).into_iter().filter(|folder| *folder != repository) {
            if submodule.join(".git").exists() {
                found.push(submodule.join(".git"));
                repositories.push(submodule);
            }
        }
    }
    found.sort();
    found.dedup();
    found
}
