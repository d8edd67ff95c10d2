//! Splits a stream of bytes into server-sent events.

use crate::Error;

const MAX_EVENT_BYTES: usize = 32 << 20;

/// Finds each event's data, however the bytes were divided among reads.
#[derive(Default)]
pub(crate) struct Splitter {
    /// The start of a line whose end has not arrived.
    line: Vec<u8>,
    data: Vec<u8>,
    /// The last line ended in CR, so an LF that follows is part of that ending.
    after_cr: bool,
}

impl Splitter {
    /// Gives each event that these bytes complete to `event`; stops with true once that returns true.
    pub(crate) fn feed(
        &mut self,
        mut bytes: &[u8],
        mut event: impl FnMut(&str) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            let ends_crlf = self.after_cr && end == 0 && bytes[0] == b'\n' && self.line.is_empty();
            self.after_cr = bytes[end] == b'\r';
            if !ends_crlf && self.end_line(&bytes[..end], &mut event)? {
                return Ok(true);
            }
            bytes = &bytes[end + 1..];
        }
        self.line.extend_from_slice(bytes);
        if self.line.len() + self.data.len() > MAX_EVENT_BYTES {
            return Err(Error::fatal("The provider sent an event of more than 32 MiB."));
        }
        Ok(false)
    }

    fn end_line(&mut self, end: &[u8], event: &mut impl FnMut(&str) -> Result<bool, Error>) -> Result<bool, Error> {
        let line = if self.line.is_empty() {
            end
        } else {
            self.line.extend_from_slice(end);
            &self.line
        };
        let mut is_last = false;
        if let Some(data) = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        } else if line.is_empty() && !self.data.is_empty() {
            let data = self.data.trim_ascii();
            is_last = match str::from_utf8(data) {
                Ok(text) => event(text),
                Err(_) => event(&String::from_utf8_lossy(data)),
            }?;
            self.data.clear();
        }
        self.line.clear();
        Ok(is_last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Result<Vec<String>, Error> {
        let (mut splitter, mut events) = (Splitter::default(), Vec::new());
        for read in reads {
            splitter.feed(read, |data| {
                events.push(data.to_owned());
                Ok(false)
            })?;
        }
        Ok(events)
    }

    #[test]
    fn any_division_into_reads_and_any_line_ending_give_the_same_events() {
        for ending in ["\n", "\r\n", "\r"] {
            let stream =
                "\u{feff}data: 你好🦀\n\n: ping\n\nevent: x\ndata:a\ndata:b\n\ndata: half".replace('\n', ending);
            for size in 1..=stream.len() {
                assert_eq!(events(stream.as_bytes().chunks(size)).unwrap(), ["你好🦀", "a\nb"], "{ending:?} by {size}");
            }
        }
    }

    #[test]
    fn invalid_utf8_is_mended() {
        assert_eq!(events([&b"data: a\xffb\n\n"[..]]).unwrap(), ["a\u{fffd}b"]);
    }

    #[test]
    fn an_endless_event_is_refused() {
        let read = vec![b'x'; 1 << 20];
        assert!(events(std::iter::repeat_n(&read[..], 33)).unwrap_err().to_string().contains("32 MiB"));
    }
}
