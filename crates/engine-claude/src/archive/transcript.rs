//! A saved conversation as the records of a journal.

use std::{collections::HashMap, io, path::Path};

use jucode_engine::{Input, Record, Reply, child::saved::Ending};
use jucode_protocol::{Error, Result};

use super::{branch, entry::Entry, written_at};
use crate::{
    cards::Call,
    message::{self, Block},
};

#[derive(Default)]
pub(super) struct Transcript {
    pub(super) ending: Ending,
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
    Ok(Some(Transcript::read(path, false).map_err(unreadable)?.ending.into_records()))
}

impl Transcript {
    pub(super) fn read(path: &Path, sidechain: bool) -> io::Result<Self> {
        let mut transcript = Self::default();
        branch::walk(path, sidechain, |entry| transcript.add(entry))?;
        Ok(transcript)
    }

    fn add(&mut self, entry: Entry) {
        if let Some(text) = entry.typed() {
            self.ending.push(Record::User(Input::imported(text)));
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
                    self.ending.push(Record::ToolFinished(call.result(id, &text, &entry.tool_use_result, is_error)));
                }
            }
        }
    }

    fn reply(&mut self, text: String, uuid: Option<String>) {
        let reasoning = std::mem::take(&mut self.reasoning);
        if !text.is_empty() || !reasoning.is_empty() {
            self.ending.push(Record::Reply(Reply { text, reasoning, uuid, ..Reply::default() }));
        }
    }
}
