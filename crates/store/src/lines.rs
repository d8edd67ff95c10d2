//! Reads the whole lines of a file in either direction. What follows the last line end is not a line.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    os::unix::fs::FileExt,
};

const CHUNK: usize = 32 << 10;

/// Lines from the first to the last.
pub(crate) struct Forward<R> {
    reader: BufReader<R>,
    line: Vec<u8>,
}

impl<R: io::Read> Forward<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { reader: BufReader::with_capacity(CHUNK, source), line: Vec::new() }
    }

    /// The next line, with its line end.
    pub(crate) fn next(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        self.reader.read_until(b'\n', &mut self.line)?;
        Ok(self.line.ends_with(b"\n").then_some(&self.line))
    }
}

/// Lines from the last to the first.
pub(crate) struct Backward<'a> {
    file: &'a File,
    /// Where `unread` begins in the file.
    start: u64,
    unread: Vec<u8>,
}

impl<'a> Backward<'a> {
    /// Starts with the last line that ends at or before `end`.
    pub(crate) fn new(file: &'a File, end: u64) -> io::Result<Self> {
        let mut lines = Self { file, start: end, unread: Vec::new() };
        let whole = lines.last_line_start(0)?;
        lines.unread.truncate(whole);
        Ok(lines)
    }

    /// Where the lines that are still to come end.
    pub(crate) fn end(&self) -> u64 {
        self.start + self.unread.len() as u64
    }

    /// The line before, with its offset.
    pub(crate) fn next(&mut self) -> io::Result<Option<(u64, Vec<u8>)>> {
        if self.end() == 0 {
            return Ok(None);
        }
        let at = self.last_line_start(1)?;
        Ok(Some((self.start + at as u64, self.unread.split_off(at))))
    }

    /// The index in `unread` after its last line end, not counting its last `skip` bytes.
    fn last_line_start(&mut self, skip: usize) -> io::Result<usize> {
        loop {
            if let Some(at) = memchr::memrchr(b'\n', &self.unread[..self.unread.len().saturating_sub(skip)]) {
                return Ok(at + 1);
            }
            if self.start == 0 {
                return Ok(0);
            }
            // Doubling keeps a very long line linear.
            let size = self.start.min(CHUNK.max(self.unread.len()) as u64);
            let mut earlier = vec![0; size as usize];
            self.start -= size;
            self.file.read_exact_at(&mut earlier, self.start)?;
            earlier.append(&mut self.unread);
            self.unread = earlier;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn both_directions_give_the_same_lines(lengths in vec(prop_oneof![0..3_usize, 0..3 * CHUNK], 0..6), torn in 0..2 * CHUNK) {
            let lines: Vec<_> = lengths.iter().map(|&length| [vec![b'x'; length], vec![b'\n']].concat()).collect();
            let content = [lines.concat(), vec![b'y'; torn]].concat();
            let mut file = tempfile::tempfile().unwrap();
            file.write_all(&content).unwrap();

            let mut forward = Forward::new(&content[..]);
            for line in &lines {
                prop_assert_eq!(forward.next().unwrap(), Some(&line[..]));
            }
            prop_assert_eq!(forward.next().unwrap(), None);

            let mut backward = Backward::new(&file, content.len() as u64).unwrap();
            for (index, line) in lines.iter().enumerate().rev() {
                prop_assert_eq!(backward.next().unwrap(), Some((lines[..index].concat().len() as u64, line.clone())));
            }
            prop_assert_eq!(backward.next().unwrap(), None);
        }
    }
}
