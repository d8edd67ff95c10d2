//! Lists the conversations of a directory from the two ends of each file.

use std::{fs::File, os::unix::fs::FileExt, path::Path};

use jucode_engine::{SavedConversation, child::saved::mended};

use super::{entry::Entry, folder_name, newest_files, resolved};
use crate::launch::is_uuid;

const END_BYTES: u64 = 64 << 10;
/// A line that names the conversation is no longer than this.
const TITLE_LINE_BYTES: usize = 4 << 10;

/// Newest first.
pub(crate) fn list(folder: &Path, cwd: &Path) -> Vec<SavedConversation> {
    let cwd = resolved(cwd);
    let conversations = newest_files(folder, ".jsonl").into_iter().filter_map(|(updated_at, path)| {
        let session = path.file_stem()?.to_str().filter(|id| is_uuid(id))?.parse().ok()?;
        let ends = Ends::of(&path)?;
        ends.began_in(&cwd.to_string_lossy()).then(|| SavedConversation {
            session,
            title: ends.title(&path),
            updated_at,
        })
    });
    conversations.collect()
}

struct Ends {
    head: String,
    /// Empty if the head is the whole.
    tail: String,
}

impl Ends {
    fn of(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let size = file.metadata().ok()?.len();
        let part = |from: u64| {
            let mut bytes = vec![0; usize::try_from(size.saturating_sub(from).min(END_BYTES)).ok()?];
            file.read_exact_at(&mut bytes, from).ok().map(|()| mended(&bytes))
        };
        Some(Self { head: part(0)?, tail: part(if size > END_BYTES { size - END_BYTES } else { size })? })
    }

    fn first_entries(&self) -> impl Iterator<Item = Entry> {
        self.head.lines().filter_map(Entry::of)
    }

    /// `/a.b` and `/a-b` share a folder, so the first message must tell.
    fn began_in(&self, cwd: &str) -> bool {
        match self.first_entries().find(|entry| entry.kind == "user") {
            Some(Entry { cwd: Some(own), .. }) => own == cwd || folder_name(&own) != folder_name(cwd),
            Some(_) => true,
            None => !self.tail.is_empty(),
        }
    }

    fn title(&self, path: &Path) -> Option<String> {
        let lines = [&self.tail, &self.head].into_iter().flat_map(|end| end.lines().rev());
        let notes: Vec<_> = lines.filter(|line| line.len() <= TITLE_LINE_BYTES).filter_map(Entry::of).collect();
        let newest = |field: fn(&Entry) -> &Option<String>| notes.iter().find_map(|note| field(note).clone());
        let renamed = || Entry::of(&Self::of(&path.with_extension("").join("custom-title.json"))?.head)?.custom_title;
        let typed = || self.first_entries().filter_map(|entry| entry.typed());
        renamed()
            .or_else(|| newest(|note| &note.custom_title))
            .or_else(|| newest(|note| &note.ai_title))
            .or_else(|| typed().find(|text| !text.starts_with('/')))
            .or_else(|| newest(|note| &note.last_prompt))
            .or_else(|| typed().next())
    }
}
