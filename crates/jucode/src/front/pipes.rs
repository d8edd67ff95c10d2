//! Lines on standard input and standard output, for the fronts that another program drives.

use std::io::{self, BufRead, Read};

use jucode_protocol::{Error, Result};
use tokio::{io::AsyncWriteExt, sync::mpsc};

/// Reads the lines that are not blank, each at most `limit` bytes long. The next is read once the last is taken.
pub(crate) fn read_lines(limit: usize) -> mpsc::Receiver<Result<String>> {
    let (sender, lines) = mpsc::channel(1);
    // A read of stdin can't be cancelled, so this thread ends with the process.
    std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Some(line) = read_line(&mut stdin, limit) {
            if !line.as_ref().is_ok_and(|line| line.trim().is_empty()) && sender.blocking_send(line).is_err() {
                break;
            }
        }
    });
    lines
}

fn read_line(input: &mut impl BufRead, limit: usize) -> Option<Result<String>> {
    let mut line = Vec::new();
    input.take(limit as u64 + 1).read_until(b'\n', &mut line).ok().filter(|&bytes| bytes > 0)?;
    if line.len() > limit && !line.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
        return Some(Err(Error::too_large(format!("a line may be at most {} MiB", limit >> 20))));
    }
    Some(Ok(String::from_utf8(line).unwrap_or_else(|damaged| String::from_utf8_lossy(damaged.as_bytes()).into_owned())))
}

/// Writes lines to standard output, in one piece.
pub(crate) async fn write_lines<'a>(lines: impl Iterator<Item = &'a [u8]>) -> io::Result<()> {
    let bytes = lines.flat_map(|line| [line, b"\n"]).collect::<Vec<_>>().concat();
    let mut stdout = tokio::io::stdout();
    stdout.write_all(&bytes).await?;
    stdout.flush().await
}
