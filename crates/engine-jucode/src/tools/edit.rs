//! The `write` and `str_replace` tools: work out a change without making it, then make it in one step.

use std::fs::Metadata;
use std::io::{self, Read};
use std::time::Duration;

use jucode_config::{MASK, redact};
use jucode_engine::Effect;
use jucode_protocol::text::head;
use jucode_store::encoding::Spelling;
use serde::Deserialize;
use serde_json::json;
use similar::TextDiff;

use super::access::{Access, Allowed};
use super::arguments::list;
use super::output::Output;
use super::real_path;
use super::replace::{self, Replacement};

const MAX_FILE_MIB: u64 = 16;
const MAX_DIFF_BYTES: usize = 256 * 1024;
/// Past this, the diff is still right but no longer the shortest.
const DIFF_TIME: Duration = Duration::from_millis(500);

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
    pub(super) fn plan(&self, access: &Access) -> Result<Change, String> {
        let change = match self {
            Self::Write(write) => write.plan(access)?,
            Self::Replace(replace) => replace.plan(access)?,
        };
        if change.writes_mask_over_key() {
            return Err(format!(
                "{} holds a key that you see as {MASK}, and writing that back would destroy it. Nothing was changed. \
                 Use `str_replace` on the text around it.",
                change.file.shown
            ));
        }
        Ok(change)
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
    pub(super) fn make(self) -> Result<Output, String> {
        let path = &self.file.shown;
        real_path::replace(&self.file.real, &self.bytes, self.previous.as_ref().map(|previous| &previous.metadata))
            .map_err(|error| format!("Cannot write {path}: {error}. Nothing was changed."))?;
        let (size, verb) = (self.bytes.len(), if self.previous.is_some() { "Changed" } else { "Created" });
        let card = json!({"path": path, "written_bytes": size, "diff": self.diff()});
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

    fn diff(&self) -> String {
        let path = self.file.shown.trim_start_matches('/');
        let old_name = if self.previous.is_some() { format!("a/{path}") } else { "/dev/null".to_owned() };
        let lines = TextDiff::configure().timeout(DIFF_TIME).diff_lines(self.old_text(), &self.text);
        let diff = lines.unified_diff().header(&old_name, &format!("b/{path}")).to_string();
        match head(&diff, MAX_DIFF_BYTES).rsplit_once('\n') {
            Some((start, _)) if diff.len() > MAX_DIFF_BYTES => {
                format!("{start}\n[… the rest of the diff is left out]\n")
            }
            _ => diff,
        }
    }
}
