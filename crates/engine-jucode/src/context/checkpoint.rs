//! Reads a context from the latest checkpoint of the current branch and the records after it. All of it blocks.
//!
//! A checkpoint is a cache. Only the newest is kept; without it, the context is folded from the journal's start.

use std::fs;
use std::io::Write;

use jucode_engine::{Folder, Record};
use jucode_store::{Error, Result, private_file, random_hex};

use super::Context;

/// Changes with the form of a [`Context`], so that an older file is not found.
const PREFIX: &str = "context-v1-";
const KINDS: &[&str] =
    &["user", "reply", "tool_started", "tool_finished", "tool_uncertain", "unpinned", "compaction", "branch"];

/// The context, and the `seq` of the last record that it covers.
pub(super) fn load(folder: &Folder) -> Result<(Context, u64)> {
    let (mut newest_first, mut checkpoint, mut last) = (Vec::new(), None::<(Context, u64)>, 0);
    folder.skim_back(KINDS, |stored| {
        last = last.max(stored.seq);
        match (stored.record, &checkpoint) {
            (_, Some((_, through))) if stored.seq <= *through => return false,
            (Record::Compaction(it), None) => checkpoint = read(folder, &it.checkpoint).map(|read| (read, it.through)),
            // The conversation moved to another branch while that checkpoint was being made.
            (Record::Branch { .. }, Some(_)) => checkpoint = None,
            (record, _) => newest_first.push((stored.seq, record)),
        }
        true
    })?;
    let (mut context, _) = checkpoint.unwrap_or_default();
    newest_first.into_iter().rev().for_each(|(seq, record)| context.apply(Some(seq), record));
    Ok((context, last))
}

fn read(folder: &Folder, name: &str) -> Option<Context> {
    let path = (name.starts_with(PREFIX) && !name.contains('/')).then(|| folder.path().join(name))?;
    serde_json::from_str(&fs::read_to_string(path).ok()?).ok()
}

/// Returns the file's name.
pub(super) fn save(folder: &Folder, context: &Context, through: u64) -> Result<String> {
    let name = format!("{PREFIX}{through}-{}.json", random_hex(4));
    let path = folder.path().join(&name);
    let write = || private_file().write(true).open(&path)?.write_all(&serde_json::to_vec(context)?);
    write().map_err(Error::io("write", &path)).inspect_err(|_| drop(fs::remove_file(&path)))?;
    Ok(name)
}

/// Each checkpoint repeats every pinned request, so keeping them all would take space by the square.
pub(super) fn remove_others(folder: &Folder, kept: &str) {
    for file in fs::read_dir(folder.path()).into_iter().flatten().flatten() {
        if file.file_name().to_str().is_some_and(|name| name.starts_with("context-") && name != kept) {
            let _ = fs::remove_file(file.path());
        }
    }
}
