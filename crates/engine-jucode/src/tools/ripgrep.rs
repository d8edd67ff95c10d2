//! The `ripgrep` tool, on ripgrep's own libraries.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use ignore::overrides::OverrideBuilder;
use ignore::{DirEntry, Walk, WalkBuilder};
use jucode_config::redact;
use jucode_protocol::text::head;
use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::access::Access;
use super::arguments::count;
use super::capture::Capture;
use super::output::Output;
use super::real_path;

const MAX_LINES: usize = 10_000;
const MAX_LINE_BYTES: usize = 500;
const MAX_CONTEXT: u64 = 20;
/// A file with a longer line is reported as not searched.
const LINE_HEAP_BYTES: usize = 16 << 20;
const MAX_COMPLAINTS: usize = 10;
const TIME_LIMIT: Duration = Duration::from_secs(30);

#[derive(Debug, Deserialize)]
pub(super) struct Search {
    pub(super) pattern: String,
    path: Option<String>,
    glob: Option<String>,
    ignore_case: Option<bool>,
    literal: Option<bool>,
    #[serde(default, deserialize_with = "count")]
    context: Option<u64>,
}

impl Search {
    pub(super) fn run(&self, access: Access, outputs: &Path, cancel: &CancellationToken) -> Result<Output, String> {
        let path = self.path.as_deref().filter(|path| !path.is_empty()).unwrap_or(".");
        let (root, matcher, access) = (access.for_reading(path)?, self.matcher()?, Arc::new(access));
        let metadata = root.real.metadata().map_err(|error| format!("Cannot search {path}: {error}."))?;
        if !metadata.is_dir() && !metadata.is_file() {
            return Err(format!("Cannot search {path}: it is a pipe, socket or device."));
        }
        let deadline = Instant::now() + TIME_LIMIT;
        let must_stop = || cancel.is_cancelled() || Instant::now() >= deadline;
        let mut searcher = self.searcher();
        let mut found = Found { file: String::new(), lines: 0, capture: Capture::new(outputs) };
        let mut complaints = Vec::new();
        for entry in self.walk(&root.real, access.clone())?.flatten() {
            if must_stop() || found.lines >= MAX_LINES {
                break;
            }
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                found.file = access.show(entry.path());
                let searched = real_path::open_regular(entry.path())
                    .and_then(|(file, _)| searcher.search_reader(&matcher, Stoppable(file, &must_stop), &mut found));
                if let Some(error) = searched.err().filter(|_| complaints.len() < MAX_COMPLAINTS) {
                    complaints.push(format!("{}: not searched: {error}\n", found.file));
                }
            }
        }
        let (stopped, excerpt) = (must_stop(), found.capture.take());
        let note = match found.lines {
            _ if stopped => Some("The search was stopped before its end; narrow it with `path` or `glob`."),
            0 => Some("No matches."),
            MAX_LINES.. => Some("There are more matches; narrow the search."),
            _ => None,
        };
        let card = json!({
            "command": format!("rg {}", self.pattern),
            "path": root.shown,
            "exit_code": i32::from(found.lines == 0),
            "stdout": excerpt.text,
            "stderr": complaints.concat(),
            "timed_out": stopped && !cancel.is_cancelled(),
            "truncated": excerpt.truncated || stopped,
        });
        let for_model = excerpt.text + &complaints.concat();
        Ok(Output { artifact: excerpt.artifact, ..Output::new(card, for_model).noting(note) })
    }

    fn matcher(&self) -> Result<RegexMatcher, String> {
        let mut builder = RegexMatcherBuilder::new();
        builder.case_insensitive(self.ignore_case == Some(true)).fixed_strings(self.literal == Some(true));
        builder.multi_line(true).crlf(true).line_terminator(Some(b'\n')).build(&self.pattern).map_err(|error| {
            format!("`pattern` is not a valid one-line regular expression (set `literal` for plain text): {error}")
        })
    }

    fn searcher(&self) -> Searcher {
        let context = self.context.unwrap_or(0).min(MAX_CONTEXT) as usize;
        let mut builder = SearcherBuilder::new();
        builder.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(LINE_HEAP_BYTES));
        builder.before_context(context).after_context(context).build()
    }

    /// Symlinks are not followed, so every path that the walk meets is a real one.
    fn walk(&self, root: &Path, access: Arc<Access>) -> Result<Walk, String> {
        let mut globs = OverrideBuilder::new(root);
        let bad_glob = |error| format!("`glob` is not valid: {error}");
        if let Some(glob) = &self.glob {
            globs.add(glob).map_err(bad_glob)?;
        }
        // Applied as a filter: given to the walk itself, a glob would bring ignored files back.
        let globs = globs.build().map_err(bad_glob)?;
        let wanted = move |entry: &DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            entry.file_name() != ".git"
                && access.may_read(entry.path())
                && !globs.matched(entry.path(), is_folder).is_ignore()
        };
        Ok(WalkBuilder::new(root)
            .hidden(false)
            .require_git(false)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(wanted)
            .build())
    }
}

/// Ends early when told to, so that one huge file can't outlast an interrupt.
struct Stoppable<'a, R>(R, &'a dyn Fn() -> bool);

impl<R: Read> Read for Stoppable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if (self.1)() { Ok(0) } else { self.0.read(buffer) }
    }
}

struct Found {
    file: String,
    lines: usize,
    capture: Capture,
}

impl Found {
    /// Returns whether there is room for more.
    fn print(&mut self, separator: char, number: Option<u64>, line: &[u8]) -> bool {
        let line = String::from_utf8_lossy(line);
        let line = redact(line.trim_end_matches(['\r', '\n']));
        let shown = head(&line, MAX_LINE_BYTES);
        let marker = if shown.len() < line.len() { " [… line cut]" } else { "" };
        let row = format!("{}{separator}{}{separator}{shown}{marker}\n", self.file, number.unwrap_or_default());
        self.capture.push(row.as_bytes());
        self.lines += 1;
        self.lines < MAX_LINES
    }
}

impl Sink for Found {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch) -> io::Result<bool> {
        Ok(self.print(':', line.line_number(), line.bytes()))
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        Ok(self.print('-', line.line_number(), line.bytes()))
    }
}
