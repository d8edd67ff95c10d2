//! Rows: one line of facts for a record whose text has left the context.

use std::collections::VecDeque;
use std::fmt::Write;

use jucode_protocol::text::{head, tail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::excerpt::cut_arguments;
use crate::history::{Entry, Exchange, Form, Observation, Received, Seq, Standing, Status};

const TARGET_BYTES: usize = 160;
const NAME_BYTES: usize = 64;
/// Of a message's start, or of an error's end.
const GLIMPSE_BYTES: usize = 160;
/// Of the end of a result that was among the latest when it was archived.
const RECENT_BYTES: usize = 600;
/// What is left of the arguments of a call whose result is a row.
const ARGUMENT_BYTES: usize = 400;
const ARCHIVED: &str = "[Archived] ";
const DROPPED_NOTE_BYTES: usize = 64;

/// The latest rows, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub(crate) lines: VecDeque<String>,
    /// How many older ones only `recall` has.
    pub(crate) dropped: u64,
}

impl Rows {
    /// Adds what is to be remembered of an entry, other than a pinned request.
    pub(super) fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Input(input) => self.lines.extend(input_row(&input)),
            Entry::Exchange(exchange) => {
                if exchange.has_words() {
                    let words: String = exchange.texts().collect();
                    self.lines.push_back(format!("{}you said {}", place(exchange.seq), glimpse(&words)));
                }
                self.lines.extend(exchange.results.iter().map(|result| row(result, RECENT_BYTES)));
            }
            Entry::Steps(steps) => {
                self.dropped += steps.dropped;
                self.lines.extend(steps.lines);
            }
        }
    }

    /// Drops the oldest until the rest fit.
    pub(super) fn trim(&mut self, bytes: usize) {
        let mut size = self.size();
        while size > bytes
            && let Some(oldest) = self.lines.pop_front()
        {
            size -= oldest.len() + 1;
            self.dropped += 1;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.dropped == 0
    }

    pub(super) fn size(&self) -> usize {
        self.lines.iter().fold(DROPPED_NOTE_BYTES, |size, line| size + line.len() + 1)
    }

    pub(super) fn write(&self, text: &mut String) {
        if self.dropped > 0 {
            let _ = writeln!(text, "({} older records are not listed)", self.dropped);
        }
        self.lines.iter().for_each(|line| text.extend([line, "\n"]));
    }
}

/// What a call acts on, by the usual names for that.
pub(crate) fn target_of(arguments: &str) -> String {
    let fields: Value = serde_json::from_str(arguments).unwrap_or_default();
    let named = ["command", "pattern", "path", "url", "query"].iter().find_map(|name| fields[name].as_str());
    named.unwrap_or(arguments).to_owned()
}

/// A result's facts, with so many bytes of its end.
pub(crate) fn row(result: &Observation, bytes: usize) -> String {
    if result.form == Form::Row {
        return result.text.trim_start_matches(ARCHIVED).to_owned();
    }
    let status = match result.status {
        Status::Ok => "ok",
        Status::Error => "error",
        Status::Running => "still running",
        Status::NotRun => "did not run",
        Status::Uncertain => "outcome unknown",
    };
    let (tool, target) = (quote(head(&result.tool, NAME_BYTES)), result.target.as_deref().unwrap_or_default());
    let mut row = format!("{}{} {}: {status}", place(result.seq), tool.trim_matches('"'), glimpse(target));
    if let Some(code) = result.exit_code {
        let _ = write!(row, ", exit code {code}");
    }
    let end =
        tail(result.text.trim_end(), if result.status == Status::Error { bytes.max(GLIMPSE_BYTES) } else { bytes });
    if !end.is_empty() {
        let _ = write!(row, "; it ended {}", quote(end));
    }
    row
}

impl Exchange {
    /// Notes each call's target, before its arguments can be cut.
    pub(super) fn note_targets(&mut self) {
        if self.results.iter().any(|result| result.target.is_none()) {
            let targets: Vec<_> = self.arguments().map(target_of).collect();
            for (result, target) in self.results.iter_mut().zip(targets) {
                result.target.get_or_insert_with(|| head(&target, 4 * TARGET_BYTES).to_owned());
            }
        }
    }

    /// Turns one result into a row, which stays in its place as the call's answer.
    pub(super) fn thin(&mut self, index: usize) {
        let Some(result) = self.results.get_mut(index) else { return };
        let row = [ARCHIVED, &row(result, 0)].concat();
        // A short result says more than its row.
        if row.len() < result.text.len() || !result.images.is_empty() || result.form == Form::Snapshot {
            (result.text, result.images, result.form) = (row, Vec::new(), Form::Row);
        }
        let mut calls = self.blocks.iter_mut().filter_map(|block| match block {
            jucode_models::Block::ToolCall { arguments, .. } => Some(arguments),
            _ => None,
        });
        calls.nth(index).into_iter().for_each(|arguments| cut_arguments(arguments, ARGUMENT_BYTES, self.seq));
    }
}

fn input_row(input: &Received) -> Option<String> {
    let place = place(input.seq);
    match input.standing {
        Standing::Pinned if input.images.is_empty() => None,
        Standing::Pinned => {
            let paths: Vec<_> = input.images.iter().map(|image| image.path.as_str()).collect();
            Some(format!("{place}the user attached {}", glimpse(&paths.join(", "))))
        }
        Standing::Released => Some(format!("{place}a request that the user has unpinned")),
        Standing::Automatic => Some(format!("{place}automatic message {}", glimpse(&input.text))),
    }
}

pub(super) fn place(seq: Seq) -> String {
    seq.map(|seq| format!("seq {seq}: ")).unwrap_or_default()
}

fn glimpse(text: &str) -> String {
    let start = head(text, GLIMPSE_BYTES);
    quote(start) + if start.len() < text.len() { "…" } else { "" }
}

/// Rows stand in a user's message, so what a tool printed must not pass for a line or a tag of ours.
pub(super) fn quote(text: &str) -> String {
    Value::from(text).to_string().replace('<', "\\u003c")
}
