//! Puts into words the place that a comment is about.

use std::io::{self, BufRead, BufReader, Read};

use jucode_protocol::{Anchor, Error, Result, text};

use crate::{Shelf, shelf::damaged};

/// How much of a line is quoted.
const QUOTED_BYTES: usize = 200;

impl Shelf {
    /// One line that tells a model where an anchor is, or an error if the version has no such place.
    ///
    /// A line is quoted, since the file may have changed by the time the model opens it.
    pub fn describe(&self, id: &str, anchor: Option<&Anchor>) -> Result<String> {
        let version = self.version(id)?;
        let file = format!("{:?}, version {}", version.path, version.number);
        match anchor {
            None => Ok(file),
            Some(&Anchor::Point { x, y }) => {
                if !version.mime.starts_with("image/") {
                    return Err(Error::bad_request(format!("a `point` needs an image, and this is {}", version.mime)));
                }
                if ![x, y].iter().all(|share| (0.0..=1.0).contains(share)) {
                    return Err(Error::bad_request("a point's `x` and `y` are from 0 to 1"));
                }
                Ok(format!("{file}, {:.0}% from the left and {:.0}% from the top", x * 100.0, y * 100.0))
            }
            Some(&Anchor::Line { line }) => {
                if !crate::media::is_text(&version.mime) {
                    return Err(Error::bad_request(format!("a `line` needs a text, and this is {}", version.mime)));
                }
                let found = nth_line(self.open(&version)?, line).map_err(|error| damaged(&version, error))?;
                let quote = found.ok_or_else(|| Error::bad_request(format!("{file}, has no line {line}")))?;
                Ok(format!("{file}, line {line} ({quote:?})"))
            }
        }
    }
}

/// The start of a line, counted from 1.
fn nth_line(file: impl Read, number: u64) -> io::Result<Option<String>> {
    let mut lines = BufReader::new(file);
    for _ in 1..number {
        if lines.skip_until(b'\n')? == 0 {
            return Ok(None);
        }
    }
    let mut line = Vec::new();
    // With room for the whole of a last character.
    lines.take(QUOTED_BYTES as u64 + 4).read_until(b'\n', &mut line)?;
    let quote = || text::head(&String::from_utf8_lossy(&line), QUOTED_BYTES).trim_end().to_owned();
    Ok((number > 0 && !line.is_empty()).then(quote))
}
