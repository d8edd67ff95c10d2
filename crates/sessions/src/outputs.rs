//! The whole text behind an `output_id`, a page at a time.

use std::{
    fmt,
    fs::File,
    io::{self, Cursor, Read, Seek, SeekFrom},
};

use jucode_engine::{Folder, Record};
use jucode_protocol::{Error, Output, OutputRead, Result, limits::PAGE_BYTES};
use jucode_store::JournalReader;

use crate::transcript;

/// What a page leaves for the frame around its text.
const TEXT_BYTES: usize = PAGE_BYTES - 1024;

/// Where a text is. Journals and artifacts are never rewritten, so an id holds for good.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum OutputId {
    /// Of the record at this offset.
    Text(u64),
    Reasoning(u64),
    /// Of the reply that was being streamed when the journal had this length.
    DraftText(u64),
    DraftReasoning(u64),
    Artifact(String),
}

impl fmt::Display for OutputId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(offset) => write!(f, "text:{offset}"),
            Self::Reasoning(offset) => write!(f, "reasoning:{offset}"),
            Self::DraftText(end) => write!(f, "draft:{end}"),
            Self::DraftReasoning(end) => write!(f, "draft-reasoning:{end}"),
            Self::Artifact(name) => write!(f, "file:{name}"),
        }
    }
}

impl OutputId {
    fn parse(id: &str) -> Option<Self> {
        Some(match id.split_once(':')? {
            ("text", offset) => Self::Text(offset.parse().ok()?),
            ("reasoning", offset) => Self::Reasoning(offset.parse().ok()?),
            ("draft", end) => Self::DraftText(end.parse().ok()?),
            ("draft-reasoning", end) => Self::DraftReasoning(end.parse().ok()?),
            ("file", name) if !name.contains(['/', '\\']) => Self::Artifact(name.to_owned()),
            _ => return None,
        })
    }
}

pub(crate) fn read(folder: &Folder, op: OutputRead) -> Result<Output> {
    let missing = || Error::not_found("this session has no output with that `output_id`");
    let offset = op.offset.unwrap_or(0);
    let (bytes, size) = match OutputId::parse(&op.output_id).ok_or_else(missing)? {
        OutputId::Artifact(name) => {
            let path = folder.artifacts().join(name);
            if !path.symlink_metadata().is_ok_and(|artifact| artifact.is_file()) {
                return Err(missing());
            }
            File::open(&path).and_then(|file| window(file, offset)).map_err(jucode_store::Error::io("read", &path))?
        }
        id => window(Cursor::new(in_journal(folder, &id).ok_or_else(missing)?), offset).map_err(|_| missing())?,
    };
    if offset > size {
        return Err(Error::bad_request(format!("`offset` is past the output's end, at {size}")));
    }
    let (text, used) = decode(&bytes);
    let next_offset = Some(offset + used as u64).filter(|&next| next < size);
    Ok(Output { session: op.session, output_id: op.output_id, offset, text, next_offset, size })
}

fn in_journal(folder: &Folder, id: &OutputId) -> Option<String> {
    match *id {
        OutputId::Text(offset) | OutputId::Reasoning(offset) => {
            let stored = JournalReader::open(&folder.journal()).ok()?.forward(offset).next()?.ok()?;
            let (mut item, _) = transcript::items(folder, stored).into_iter().find(|(_, whole)| whole == id)?;
            Some(std::mem::take(transcript::text_of(&mut item.entry)))
        }
        OutputId::DraftText(end) | OutputId::DraftReasoning(end) => {
            let mut parts = Vec::new();
            let walked = folder.walk_back(Some(end), |stored| match stored.record {
                Record::Partial { text, reasoning } => {
                    parts.push(if matches!(id, OutputId::DraftText(_)) { text } else { reasoning });
                    true
                }
                record => !matches!(record, Record::Reply(_) | Record::TurnStarted(_)),
            });
            walked.ok().map(|()| parts.into_iter().rev().collect())
        }
        OutputId::Artifact(_) => None,
    }
}

/// More bytes from `offset` than a page can hold, and the size of the whole.
fn window(mut source: impl Read + Seek, offset: u64) -> io::Result<(Vec<u8>, u64)> {
    let size = source.seek(SeekFrom::End(0))?;
    source.seek(SeekFrom::Start(offset.min(size)))?;
    let mut bytes = Vec::new();
    source.take(PAGE_BYTES as u64).read_to_end(&mut bytes)?;
    Ok((bytes, size))
}

/// As much mended text as fits a page, and how many of the bytes it stands for.
fn decode(bytes: &[u8]) -> (String, usize) {
    let characters = bytes.utf8_chunks().flat_map(|chunk| {
        let damage = Some((char::REPLACEMENT_CHARACTER, chunk.invalid().len())).filter(|&(_, width)| width > 0);
        chunk.valid().chars().map(|character| (character, character.len_utf8())).chain(damage)
    });
    let (mut text, mut used, mut escaped) = (String::new(), 0, 0);
    for (character, width) in characters {
        escaped += match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            '\0'..' ' => 6,
            _ => character.len_utf8(),
        };
        if escaped > TEXT_BYTES {
            break;
        }
        text.push(character);
        used += width;
    }
    (text, used)
}
