//! Reads a file of any size, a line at a time.

use std::io::{self, BufRead, BufReader, Read};

use jucode_protocol::text;

/// A longer line, such as one with many images, is skipped.
const LINE_BYTES: usize = 16 << 20;

pub(super) struct Lines<R> {
    reader: BufReader<R>,
    line: String,
}

impl<R: Read> Lines<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { reader: BufReader::new(reader), line: String::new() }
    }

    /// The next line, with damaged text mended.
    pub(super) fn next(&mut self) -> io::Result<Option<&str>> {
        let mut bytes = Vec::new();
        if self.reader.by_ref().take(LINE_BYTES as u64).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        if bytes.len() == LINE_BYTES && !bytes.ends_with(b"\n") {
            self.reader.skip_until(b'\n')?;
            bytes = Vec::new();
        }
        self.line = text::mend_json(&String::from_utf8_lossy(&bytes)).into_owned();
        Ok(Some(&self.line))
    }
}
