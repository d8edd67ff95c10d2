//! An agent's brief and memory: the Markdown files in its folder.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use jucode_protocol::{
    Error, Result,
    limits::{TEXT_BYTES, check_size},
    text,
};
use jucode_store::{create_private_dir, encoding, write_atomic};

pub(crate) const ROLE: &str = "role.md";
pub(crate) const FILES: [&str; 4] = [ROLE, "capabilities.md", "policy.md", "state.md"];
/// Each of the four is in every prompt.
pub(crate) const BRIEF_BYTES: usize = 64 << 10;
const NOTES: usize = 500;
const NAME_BYTES: usize = 100;
const SUMMARY_BYTES: usize = 300;

/// One of the four files, or a note. Its name is safe as a path.
#[derive(Debug)]
pub(crate) struct Page {
    /// `role.md`, or `memory/deploy.md`.
    pub(crate) name: String,
    path: PathBuf,
}

impl Page {
    /// A name without a folder is one of the four files if it can be.
    pub(crate) fn named(folder: &Path, name: &str) -> Result<Self> {
        match FILES.contains(&name) {
            true => Ok(Self { name: name.to_owned(), path: folder.join(name) }),
            false => Self::note(folder, name),
        }
    }

    pub(crate) fn note(folder: &Path, name: &str) -> Result<Self> {
        let file = name.strip_prefix("memory/").unwrap_or(name);
        let is_plain = |stem: &str| stem.chars().all(|it| it.is_alphanumeric() || matches!(it, '-' | '_'));
        if !file.strip_suffix(".md").is_some_and(|stem| (1..=NAME_BYTES).contains(&stem.len()) && is_plain(stem)) {
            let name = text::head(name, 200);
            return Err(Error::bad_request(format!(
                "{name:?} is no note: use memory/<name>.md, with letters, digits, `-` and `_`"
            )));
        }
        let name = format!("memory/{file}");
        Ok(Self { path: folder.join(&name), name })
    }

    fn is_note(&self) -> bool {
        !FILES.contains(&self.name.as_str())
    }

    /// A missing file of the brief is empty; a missing note is an error.
    pub(crate) fn read(&self) -> Result<String> {
        match self.read_if_there()? {
            None if self.is_note() => Err(Error::not_found(format!("there is no {}", self.name))),
            text => Ok(text.unwrap_or_default()),
        }
    }

    pub(crate) fn read_if_there(&self) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        match File::open(&self.path).and_then(|file| file.take(TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::unavailable(format!("{}: {error}", self.name))),
            Ok(size) if size > self.most_bytes() => {
                Err(Error::too_large(format!("{}: it may be at most {} KiB", self.name, self.most_bytes() >> 10)))
            }
            Ok(_) => Ok(Some(encoding::decode(&bytes, false).unwrap_or_else(|| encoding::decode_lines(&bytes)))),
        }
    }

    fn most_bytes(&self) -> usize {
        if self.is_note() { TEXT_BYTES } else { BRIEF_BYTES }
    }

    /// Blank text removes a note.
    pub(crate) fn write(&self, content: &str) -> Result<()> {
        check_size(&self.name, content, self.most_bytes())?;
        let folder = self.path.parent().unwrap_or(&self.path);
        if self.is_note() && content.trim().is_empty() {
            let removed = fs::remove_file(&self.path).map_err(jucode_store::Error::io("remove", &self.path));
            return removed.or_else(|error| if error.is_missing() { Ok(()) } else { Err(error.into()) });
        }
        if self.is_note() && !self.path.exists() && fs::read_dir(folder).map_or(0, Iterator::count) >= NOTES {
            return Err(Error::rate_limited(format!("an agent keeps at most {NOTES} notes: merge or remove some")));
        }
        create_private_dir(folder)?;
        Ok(write_atomic(&self.path, content.as_bytes())?)
    }

    /// Its first line, read without the rest.
    pub(crate) fn summary(&self) -> String {
        let mut start = Vec::new();
        let _ = File::open(&self.path).and_then(|file| file.take(2048).read_to_end(&mut start));
        summary(&encoding::decode(&start, true).unwrap_or_default())
    }
}

/// An agent's notes, by name.
pub(crate) fn notes(folder: &Path) -> Vec<Page> {
    let entries = fs::read_dir(folder.join("memory")).into_iter().flatten().flatten();
    let mut notes: Vec<_> = entries.filter_map(|entry| Page::note(folder, entry.file_name().to_str()?).ok()).collect();
    notes.retain(|note| note.path.is_file());
    notes.sort_by(|one, other| one.name.cmp(&other.name));
    notes
}

/// The first line that says something, without a heading's marks.
pub(crate) fn summary(text: &str) -> String {
    let line = text.lines().map(|line| line.trim().trim_start_matches('#').trim()).find(|line| !line.is_empty());
    text::head(line.unwrap_or_default(), SUMMARY_BYTES).to_owned()
}
