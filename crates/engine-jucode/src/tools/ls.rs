//! The `ls` tool.

use std::fs;

use serde::Deserialize;
use serde_json::json;

use super::access::Access;
use super::output::Output;

const MAX_ENTRIES: usize = 1000;
/// A directory may hold millions of names; only so many are read and sorted.
const MAX_SCANNED: usize = 100_000;

#[derive(Debug, Deserialize)]
pub(super) struct List {
    path: Option<String>,
}

impl List {
    pub(super) fn path(&self) -> &str {
        self.path.as_deref().filter(|path| !path.is_empty()).unwrap_or(".")
    }

    pub(super) fn run(&self, access: &Access) -> Result<Output, String> {
        let folder = access.for_reading(self.path())?;
        let entries = fs::read_dir(&folder.real).map_err(|error| format!("Cannot list {}: {error}.", self.path()))?;
        let name = |entry: fs::DirEntry| {
            let is_folder =
                entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && entry.path().is_dir());
            format!("{}{}", entry.file_name().display(), if is_folder { "/" } else { "" })
        };
        let mut entries: Vec<String> = entries.flatten().take(MAX_SCANNED).map(name).collect();
        entries.sort_unstable();
        let truncated = entries.len() > MAX_ENTRIES;
        entries.truncate(MAX_ENTRIES);
        let note = match entries.len() {
            0 => Some("The directory is empty.".to_owned()),
            shown => truncated.then(|| format!("Only the first {shown} entries are shown.")),
        };
        let card = json!({"path": folder.shown, "entries": entries, "truncated": truncated});
        Ok(Output::new(card, entries.join("\n")).noting(note))
    }
}
