//! The `write` and `str_replace` tools: work out a change without making it, then make it in one step.

use std::fs::Metadata;
use std::io::{self, Read};

use jucode_config::{MASK, redact};
use jucode_engine::Effect;
use jucode_protocol::Hunk;
use jucode_store::encoding::Spelling;
use serde::Deserialize;
use serde_json::json;

use super::access::{Access, Allowed};
use super::arguments::list;
use super::hunks::Diff;
use super::output::Output;
use super::real_path;
use super::replace::{self, Replacement};

const MAX_FILE_MIB: u64 = 16;
/// How much the model is shown of the hunks that were left out.
const REJECTED_BYTES: usize = 16 * 1024;

#[derive(Debug, Deserialize)]
pub(super) struct WriteFile {
    #[serde(alias = "file_path")]
    path: String,
    content: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct ReplaceText {
    #[serde(alias = "file_path")]
    path: String,
    #[serde(deserialize_with = "list")]
    edits: Vec<Replacement>,
}

pub(super) enum Edit {
    Write(WriteFile),
    Replace(ReplaceText),
}

/// An edit as a person may be asked about it.
pub(super) struct Offer {
    edit: Edit,
    pub(super) seen: Change,
    pub(super) diff: Diff,
    /// The ids of the hunks that were allowed, if the edit was not allowed as a whole.
    pub(super) chosen: Option<Vec<String>>,
}

/// A change that is known to apply.
pub(super) struct Change {
    pub(super) file: Allowed,
    pub(super) effect: Effect,
    previous: Option<Previous>,
    text: String,
    bytes: Vec<u8>,
}

struct Previous {
    metadata: Metadata,
    /// `None` for a file that is binary or too large to edit.
    text: Option<(Spelling, String)>,
}

impl Edit {
    pub(super) fn offer(self, access: &Access) -> Result<Box<Offer>, String> {
        let seen = self.plan(access)?;
        Ok(Box::new(Offer { edit: self, diff: seen.diff(), seen, chosen: None }))
    }

    fn plan(&self, access: &Access) -> Result<Change, String> {
        match self {
            Self::Write(write) => write.plan(access)?.sparing_keys(),
            Self::Replace(replace) => replace.plan(access)?.sparing_keys(),
        }
    }
}

impl Offer {
    /// None where the old file is no text, so that a part of the change would mean nothing.
    pub(super) fn hunks(&self) -> Vec<Hunk> {
        let is_text = self.seen.previous.as_ref().is_none_or(|previous| previous.text.is_some());
        self.diff.hunks().filter(|_| is_text).cloned().collect()
    }

    /// Plans the edit anew, since the file may have changed while a person decided.
    pub(super) fn make(&self, access: &Access) -> Result<Output, String> {
        let change = self.edit.plan(access)?;
        let path = change.file.shown.clone();
        if change.file.real != self.seen.file.real {
            return Err(format!("The path now leads to another file, {path}. Nothing was changed."));
        }
        match (&self.chosen, &self.edit, change.starts_from_same_file(&self.seen)) {
            (None, _, true) => change.make(&self.diff),
            // Its old text is still there exactly once, and what has changed around it stays.
            (None, Edit::Replace(_), false) => change.make(&change.diff()),
            (Some(chosen), _, true) => self.make_part(change, chosen),
            (_, _, false) => {
                Err(format!("{path} changed while this edit waited, so nothing was written. Read it again."))
            }
        }
    }

    fn make_part(&self, whole: Change, chosen: &[String]) -> Result<Output, String> {
        let text = self.diff.apply(whole.old_text(), &whole.text, chosen);
        let spelling =
            whole.previous.as_ref().and_then(|previous| previous.text.as_ref()).map(|(spelling, _)| spelling);
        let bytes = spelling.and_then(|spelling| spelling.encode(&text)).unwrap_or_else(|| text.clone().into_bytes());
        let part = Change { text, bytes, ..whole }.sparing_keys()?;
        let mut output = part.make(&part.diff())?;
        let (applied, rejected): (Vec<_>, Vec<_>) = self.diff.hunks().partition(|hunk| chosen.contains(&hunk.id));
        let ids = |hunks: &[&Hunk]| hunks.iter().map(|hunk| hunk.id.clone()).collect();
        (output.card["applied_hunks"], output.card["rejected_hunks"]) = (ids(&applied), ids(&rejected));
        if !rejected.is_empty() {
            let left_out = rejected.iter().map(|hunk| format!("{}\n{}\n", hunk.header, hunk.lines.join("\n")));
            let left_out: String = left_out.collect();
            output.for_model += &format!(
                "\nThe user allowed only {} of its {} hunks. Those below were rejected and are not in the file; do \
                 not make them again unasked.\n{}",
                applied.len(),
                applied.len() + rejected.len(),
                crate::context::excerpt(&left_out, REJECTED_BYTES, None)
            );
        }
        Ok(output)
    }
}

impl WriteFile {
    fn plan(&self, access: &Access) -> Result<Change, String> {
        if self.path.ends_with('/') {
            return Err(format!("{} names a directory; give the path of a file.", self.path));
        }
        let (file, effect) = access.for_writing(&self.path)?;
        let previous = Previous::load(&file)?;
        let (spelling, text) = match previous.as_ref().and_then(|previous| previous.text.as_ref()) {
            Some((spelling, old)) => {
                (*spelling, replace::with_line_ends_of(old, self.content.trim_start_matches('\u{feff}')))
            }
            None => (Spelling::utf8(), self.content.clone()),
        };
        // Nothing of the old text is left to clash with, so UTF-8 steps in for an encoding that lacks a character.
        let bytes = spelling.encode(&text).unwrap_or_else(|| text.clone().into_bytes());
        Ok(Change { file, effect, previous, text, bytes })
    }
}

impl ReplaceText {
    fn plan(&self, access: &Access) -> Result<Change, String> {
        let (path, (file, effect)) = (&self.path, access.for_writing(&self.path)?);
        let previous =
            Previous::load(&file)?.ok_or_else(|| format!("{path} does not exist; create it with `write`."))?;
        let Some((spelling, old)) = &previous.text else {
            return Err(format!("{path} is binary or over {MAX_FILE_MIB} MiB; change it with a command."));
        };
        let text = replace::apply(old, &self.edits)?;
        let bytes = spelling.encode(&text).ok_or_else(|| {
            format!(
                "{path} is in {}, which lacks a character of newText. Nothing was changed.",
                spelling.encoding.name()
            )
        })?;
        Ok(Change { file, effect, previous: Some(previous), text, bytes })
    }
}

impl Previous {
    fn load(file: &Allowed) -> Result<Option<Self>, String> {
        let read = real_path::open_regular(&file.real).and_then(|(source, metadata)| {
            let mut bytes = Vec::new();
            source.take(MAX_FILE_MIB << 20).read_to_end(&mut bytes).map(|_| (bytes, metadata))
        });
        match read {
            Ok((_, metadata)) if metadata.permissions().readonly() => Err(format!("{} is read-only.", file.shown)),
            Ok((_, metadata)) if metadata.len() > MAX_FILE_MIB << 20 => Ok(Some(Self { metadata, text: None })),
            Ok((bytes, metadata)) => Ok(Some(Self { metadata, text: Spelling::decode_exactly(&bytes) })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(format!("Cannot write {}: {error}.", file.shown)),
        }
    }
}

impl Change {
    fn make(&self, diff: &Diff) -> Result<Output, String> {
        let path = &self.file.shown;
        real_path::replace(&self.file.real, &self.bytes, self.previous.as_ref().map(|previous| &previous.metadata))
            .map_err(|error| format!("Cannot write {path}: {error}. Nothing was changed."))?;
        let (size, verb) = (self.bytes.len(), if self.previous.is_some() { "Changed" } else { "Created" });
        let card = json!({"path": path, "written_bytes": size, "diff": diff.text});
        Ok(Output::new(card, format!("{verb} {path} ({size} bytes).")))
    }

    fn old_text(&self) -> &str {
        self.previous.as_ref().and_then(|previous| previous.text.as_ref()).map_or("", |(_, text)| text)
    }

    /// The model never sees a key, so a file that it copies back from a `read` has the mask in the key's place.
    fn writes_mask_over_key(&self) -> bool {
        let (old, masks) = (self.old_text(), |text: &str| text.matches(MASK).count());
        let keys = |text: &str| masks(&redact(text)).saturating_sub(masks(text));
        masks(&self.text) > masks(old) && keys(&self.text) < keys(old)
    }

    fn sparing_keys(self) -> Result<Self, String> {
        if self.writes_mask_over_key() {
            return Err(format!(
                "{} holds a key that you see as {MASK}, and writing that back would destroy it. Nothing was changed. \
                 Use `str_replace` on the text around it.",
                self.file.shown
            ));
        }
        Ok(self)
    }

    fn starts_from_same_file(&self, other: &Self) -> bool {
        let stamp = |it: &Previous| (it.metadata.len(), it.metadata.modified().ok());
        match (&self.previous, &other.previous) {
            (Some(Previous { text: Some((_, now)), .. }), Some(Previous { text: Some((_, then)), .. })) => now == then,
            (now, then) => now.as_ref().map(stamp) == then.as_ref().map(stamp),
        }
    }

    fn diff(&self) -> Diff {
        Diff::new(&self.file.shown, self.previous.as_ref().map(|_| self.old_text()), &self.text)
    }
}
