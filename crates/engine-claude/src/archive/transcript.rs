//! A saved conversation as the records of a journal.

use std::{
    collections::{HashMap, VecDeque},
    io,
    path::Path,
};

use jucode_engine::{Input, Record, Reply, cut_card};
use jucode_protocol::{Error, Result};

use super::{branch, entry::Entry, written_at};
use crate::{
    cards::Call,
    message::{self, Block},
};

/// Of a longer conversation only the end is kept. Claude Code itself still has all of it.
const KEPT_BYTES: usize = 16 << 20;
const CARD_BYTES: usize = 16 << 10;

/// The end of a conversation.
#[derive(Default)]
pub(super) struct Transcript {
    /// Each with its size.
    records: VecDeque<(Record, usize)>,
    bytes: usize,
    /// That of the reply which is to come.
    reasoning: String,
    /// The calls that have no result.
    pub(super) calls: HashMap<String, Call>,
}

/// `None` if the file is not there, or was not written after that time.
pub(crate) fn records(path: &Path, changed_after: u64) -> Result<Option<Vec<Record>>> {
    if written_at(path).is_none_or(|time| time <= changed_after) {
        return Ok(None);
    }
    let unreadable = |error| Error::unavailable(format!("can't read {}: {error}", path.display()));
    Ok(Some(Transcript::read(path, false).map_err(unreadable)?.take_records().collect()))
}

impl Transcript {
    pub(super) fn read(path: &Path, sidechain: bool) -> io::Result<Self> {
        let mut transcript = Self::default();
        branch::walk(path, sidechain, |entry| transcript.add(entry))?;
        Ok(transcript)
    }

    pub(super) fn take_records(&mut self) -> impl Iterator<Item = Record> {
        self.records.drain(..).map(|(record, _)| record)
    }

    fn add(&mut self, entry: Entry) {
        if let Some(text) = entry.typed() {
            self.push(text.len(), Record::User(Input::imported(text)));
        }
        let from_model = entry.kind == "assistant" && !entry.message.is_synthetic();
        for block in message::blocks(entry.message.content) {
            match block {
                Block::Text(text) if from_model => self.reply(text, entry.uuid.clone()),
                Block::Text(_) => {}
                Block::Thinking(text) => self.reasoning.push_str(&text),
                Block::Call { id, name, input } => {
                    self.reply(String::new(), None);
                    self.calls.insert(id, Call { tool: name, input });
                }
                Block::Result { id, text, is_error } => {
                    let Some(call) = self.calls.remove(&id) else { continue };
                    let mut result = call.result(id, &text, &entry.tool_use_result, is_error);
                    result.text = jucode_config::redact(&result.text).into_owned();
                    if result.text.len() > CARD_BYTES {
                        result.text = cut_card(&result.text, CARD_BYTES);
                    }
                    self.push(result.text.len(), Record::ToolFinished(result));
                }
            }
        }
    }

    fn reply(&mut self, text: String, uuid: Option<String>) {
        let reasoning = std::mem::take(&mut self.reasoning);
        if let size @ 1.. = text.len() + reasoning.len() {
            self.push(size, Record::Reply(Reply { text, reasoning, uuid, ..Reply::default() }));
        }
    }

    fn push(&mut self, text_bytes: usize, record: Record) {
        let size = text_bytes + size_of::<Record>();
        self.bytes += size;
        while self.bytes > KEPT_BYTES
            && let Some((_, oldest)) = self.records.pop_front()
        {
            self.bytes -= oldest;
        }
        self.records.push_back((record, size));
    }
}
