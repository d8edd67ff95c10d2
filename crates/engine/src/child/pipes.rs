//! A process's three pipes. None of them ever holds up another, and each has a bound.

use std::{collections::VecDeque, future::pending, mem};

use jucode_process::Tree;
use jucode_protocol::text;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{ChildStderr, ChildStdin, ChildStdout},
};

/// A longer line from the process is skipped.
pub(super) const LINE_BYTES: usize = 64 << 20;
/// A process that leaves more than this unread is not listening, and loses its input.
const UNWRITTEN_BYTES: usize = 256 << 20;
const READ_BYTES: usize = 16 << 10;
const STDERR_BYTES: usize = 2 << 10;

/// What reading gave.
pub(super) enum Read {
    Line(String),
    LineTooLong,
}

pub(super) struct Pipes {
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    unwritten: VecDeque<u8>,
    /// The line that is being read.
    partial: Vec<u8>,
    skipping: bool,
    stderr_end: Vec<u8>,
}

impl Pipes {
    pub(super) fn of(tree: &mut Tree) -> Self {
        let (stdin, stdout, stderr) = (tree.stdin.take(), tree.stdout.take(), tree.stderr.take());
        Self {
            stdin,
            stdout,
            stderr,
            unwritten: VecDeque::new(),
            partial: Vec::new(),
            skipping: false,
            stderr_end: Vec::new(),
        }
    }

    pub(super) fn write_line(&mut self, line: &str) {
        if self.unwritten.len() > UNWRITTEN_BYTES {
            self.close_input();
        }
        if self.stdin.is_some() {
            self.unwritten.extend(line.as_bytes());
            self.unwritten.push_back(b'\n');
        }
    }

    pub(super) fn close_input(&mut self) {
        (self.stdin, self.unwritten) = Default::default();
    }

    /// What the process did, if it has left us no way to talk to it.
    pub(super) fn closed(&self) -> Option<&'static str> {
        self.stdout
            .is_none()
            .then_some("closed its output")
            .or(self.stdin.is_none().then_some("stopped reading its input"))
    }

    pub(super) fn all_closed(&self) -> bool {
        self.stdout.is_none() && self.stderr.is_none()
    }

    /// The last words of the process on stderr, with no secret in them.
    pub(super) fn stderr_end(&self) -> String {
        let all = String::from_utf8_lossy(&self.stderr_end);
        text::tail(&jucode_config::redact(&all), STDERR_BYTES).trim().to_owned()
    }

    /// Waits until one pipe has moved, and returns the lines that this completed. Safe to cancel.
    pub(super) async fn step(&mut self) -> Vec<Read> {
        let seen = self.partial.len();
        self.partial.reserve(READ_BYTES);
        self.stderr_end.reserve(STDERR_BYTES);
        let Self { stdin, stdout, stderr, unwritten, partial, stderr_end, .. } = self;
        let waiting = unwritten.as_slices().0;
        tokio::select! {
            written = when(stdin.as_mut().filter(|_| !waiting.is_empty()).map(|pipe| pipe.write(waiting))) => match written {
                Ok(count) if count == unwritten.len() => *unwritten = VecDeque::new(),
                Ok(count) => drop(unwritten.drain(..count)),
                Err(_) => self.close_input(),
            },
            read = when(stdout.as_mut().map(|pipe| pipe.read_buf(partial))) => {
                if !matches!(read, Ok(1..)) {
                    // A last line needs no line end.
                    self.stdout = None;
                    self.partial.push(b'\n');
                }
                return self.take_lines(seen);
            }
            read = when(stderr.as_mut().map(|pipe| pipe.read_buf(stderr_end))) => match read {
                // Twice what is shown, so that a key at the cut is still whole when it is redacted.
                Ok(1..) => drop(stderr_end.drain(..stderr_end.len().saturating_sub(2 * STDERR_BYTES))),
                _ => self.stderr = None,
            },
        }
        Vec::new()
    }

    fn take_lines(&mut self, seen: usize) -> Vec<Read> {
        let (mut lines, mut start) = (Vec::new(), 0);
        for end in memchr::memchr_iter(b'\n', &self.partial[seen..]).map(|at| seen + at) {
            let line = String::from_utf8_lossy(self.partial[start..end].trim_ascii());
            if !mem::take(&mut self.skipping) && !line.is_empty() {
                lines.push(Read::Line(text::mend_json(&line).into_owned()));
            }
            start = end + 1;
        }
        self.partial.drain(..start);
        if self.skipping || self.partial.len() > LINE_BYTES {
            self.partial.clear();
            if !mem::replace(&mut self.skipping, true) {
                lines.push(Read::LineTooLong);
            }
        }
        if self.partial.len() < READ_BYTES {
            self.partial.shrink_to(2 * READ_BYTES);
        }
        lines
    }
}

/// Waits for ever if there is nothing to wait for.
pub(super) async fn when<F: Future>(future: Option<F>) -> F::Output {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}
