//! Reads the files in which an engine saves its conversations. They may be far larger than memory. Everything blocks.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
};

use jucode_protocol::text::mend_json;

use super::shown_card;
use crate::{Input, Record, Reply};

/// A longer line, such as one with many images, reads as empty.
const LINE_BYTES: u64 = 32 << 20;
/// Past this, the oldest records are left out. The engine itself still has them.
const KEPT_BYTES: usize = 16 << 20;
const CARD_BYTES: usize = 16 << 10;

/// A file of JSON lines.
pub struct Lines<R> {
    reader: BufReader<R>,
    offset: u64,
}

impl<R: Read> Lines<R> {
    /// Reads from the start.
    pub fn new(reader: R) -> Self {
        Self { reader: BufReader::with_capacity(64 << 10, reader), offset: 0 }
    }

    /// Where the next line begins.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The next line, with damaged text mended.
    pub fn read(&mut self) -> io::Result<Option<String>> {
        let mut bytes = Vec::new();
        let mut length = self.reader.by_ref().take(LINE_BYTES).read_until(b'\n', &mut bytes)? as u64;
        if length == LINE_BYTES && !bytes.ends_with(b"\n") {
            length += self.reader.skip_until(b'\n')? as u64;
            bytes = Vec::new();
        }
        self.offset += length;
        Ok((length > 0).then(|| mended(&bytes)))
    }
}

impl<R: Read + Seek> Lines<R> {
    /// The line that begins at this offset.
    pub fn read_at(&mut self, offset: u64) -> io::Result<Option<String>> {
        if offset != self.offset {
            self.offset = self.reader.seek(SeekFrom::Start(offset))?;
        }
        self.read()
    }
}

/// JSON text with whatever is not valid Unicode replaced.
pub fn mended(json: &[u8]) -> String {
    mend_json(&String::from_utf8_lossy(json)).into_owned()
}

/// The end of a conversation, oldest first.
#[derive(Default)]
pub struct Ending {
    records: VecDeque<Record>,
    bytes: usize,
}

impl Ending {
    /// Adds the newest record. A tool's card is redacted and cut.
    pub fn push(&mut self, mut record: Record) {
        if let Record::ToolFinished(result) = &mut record {
            result.text = shown_card(&result.text, CARD_BYTES);
        }
        self.bytes += size(&record);
        while self.bytes > KEPT_BYTES
            && let Some(oldest) = self.records.pop_front()
        {
            self.bytes -= size(&oldest);
        }
        self.records.push_back(record);
    }

    /// Takes the newest record back.
    pub fn pop(&mut self) -> Option<Record> {
        self.records.pop_back().inspect(|newest| self.bytes -= size(newest))
    }

    /// What is left.
    pub fn into_records(self) -> Vec<Record> {
        self.records.into()
    }
}

fn size(record: &Record) -> usize {
    size_of::<Record>()
        + match record {
            Record::User(Input { text, .. }) => text.len(),
            Record::Reply(Reply { text, reasoning, .. }) => text.len() + reasoning.len(),
            Record::ToolFinished(result) => result.text.len(),
            _ => 0,
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_end_of_a_long_conversation_is_kept() {
        let message = |number: usize| Record::User(Input::imported(number.to_string().repeat(KEPT_BYTES / 3)));
        let mut ending = Ending::default();
        (0..5).for_each(|number| ending.push(message(number)));
        assert!(ending.into_records() == [message(3), message(4)]);
    }

    #[test]
    fn an_endless_line_hides_only_itself() {
        let mut lines = Lines::new(io::repeat(b'x').take(LINE_BYTES + 1).chain(&b"\nnext"[..]));
        assert_eq!((lines.read().unwrap().as_deref(), lines.offset()), (Some(""), LINE_BYTES + 2));
        assert_eq!((lines.read().unwrap().as_deref(), lines.read().unwrap()), (Some("next"), None));
    }
}
