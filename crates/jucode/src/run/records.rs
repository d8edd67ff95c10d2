//! The events of `--json`: the journal's records as they are written, and a few that are never stored.
//!
//! They are read back from the file, so what a program sees is what was kept, redaction included.

use std::{
    collections::{HashMap, VecDeque},
    path::PathBuf,
};

use jucode_config::Home;
use jucode_engine::Folder;
use jucode_protocol::{Event, Outcome, SessionId, text};
use jucode_store::{JournalReader, Stored, now_ms};
use serde::Deserialize;
use serde_json::{Value, json};

use super::ending::Status;
use crate::display::screen::Screen;

const VERSION: u32 = 1;
const ARGUMENTS_PREVIEW_BYTES: usize = 2000;
const LISTED_ENTRIES: usize = 200;

#[derive(Deserialize)]
struct Raw {
    kind: String,
    #[serde(default)]
    data: Value,
}

pub(super) struct Records {
    session: SessionId,
    journal: PathBuf,
    /// Where the next record starts.
    offset: u64,
    /// Read, and waiting for the events that came before them.
    held: VecDeque<Stored<Raw>>,
    /// Requests and turns whose end was heard, less those whose record was printed.
    ended_requests: i64,
    ended_turns: i64,
    cwd: String,
    model: String,
    effort: String,
    /// How much of the reply has come, and how much of that was told.
    characters: (usize, usize),
    /// The arguments of the last reply's calls.
    arguments: HashMap<String, String>,
    answer: String,
}

impl Records {
    pub(super) fn from_start(home: &Home, session: SessionId) -> Self {
        Self {
            journal: Folder::of(home, &session).journal(),
            session,
            offset: 0,
            held: VecDeque::new(),
            ended_requests: 0,
            ended_turns: 0,
            cwd: String::new(),
            model: String::new(),
            effort: String::new(),
            characters: (0, 0),
            arguments: HashMap::new(),
            answer: String::new(),
        }
    }

    pub(super) fn from_now(home: &Home, session: SessionId) -> Self {
        let records = Self::from_start(home, session);
        let last = |journal: JournalReader| journal.backward::<Raw>(None).ok()?.next()?.ok();
        Self { offset: JournalReader::open(&records.journal).ok().and_then(last).map_or(0, |it| it.end), ..records }
    }

    pub(super) fn event(&mut self, event: &Event, screen: &mut Screen) {
        let (kind, data) = match event {
            Event::Startup(startup) => return self.cwd.clone_from(&startup.cwd),
            Event::ModelStatus(status) => {
                return (self.model, self.effort) = (status.model.clone(), status.reasoning_effort.clone());
            }
            Event::AssistantDelta { delta } | Event::ReasoningDelta { delta } => {
                return self.characters.0 += delta.chars().count();
            }
            Event::Usage { .. } | Event::TurnEnded { .. } => {
                self.catch_up(screen);
                let ended =
                    if matches!(event, Event::Usage { .. }) { &mut self.ended_requests } else { &mut self.ended_turns };
                return *ended += 1;
            }
            Event::Connecting => ("model_started", json!({"stage": "reply", "model": self.model})),
            Event::Info { message } => ("info", json!({"message": message})),
            Event::Error { message, code, .. } => {
                ("error", json!({"stage": "turn", "error": code, "message": message}))
            }
            Event::CompactionFailed { error } => {
                ("error", json!({"stage": "compaction", "error": "unavailable", "message": error}))
            }
            _ => return,
        };
        self.catch_up(screen);
        if kind == "model_started" {
            self.characters = (0, 0);
        }
        screen.json(&transient(Some(&self.session), kind, data));
    }

    /// Prints the records that the events so far account for, and how far the reply has come.
    pub(super) fn catch_up(&mut self, screen: &mut Screen) {
        self.read();
        while let Some(stored) = self.held.pop_front() {
            let is_due = match stored.record.kind.as_str() {
                "reply" | "usage" => self.ended_requests > 0 || self.ended_turns > 0,
                "turn_ended" => self.ended_turns > 0,
                _ => true,
            };
            if !is_due {
                self.held.push_front(stored);
                break;
            }
            self.print(stored, screen);
        }
        if self.characters.0 > self.characters.1 {
            self.characters.1 = self.characters.0;
            let progress = json!({"stage": "reply", "characters": self.characters.0});
            screen.json(&transient(Some(&self.session), "model_progress", progress));
        }
    }

    /// Prints the rest.
    pub(super) fn finish(&mut self, screen: &mut Screen) {
        self.read();
        std::mem::take(&mut self.held).into_iter().for_each(|stored| self.print(stored, screen));
    }

    fn read(&mut self) {
        let Ok(journal) = JournalReader::open(&self.journal) else { return };
        for stored in journal.forward::<Raw>(self.offset).map_while(Result::ok) {
            self.offset = stored.end;
            // Streamed text is only counted.
            if stored.record.kind != "partial" {
                self.held.push_back(stored);
            }
        }
    }

    fn print(&mut self, Stored { seq, at, record: Raw { kind, mut data }, .. }: Stored<Raw>, screen: &mut Screen) {
        let kind = self.translate(&kind, &mut data).unwrap_or(&kind);
        screen.json(&envelope(Some(&self.session), Some(seq), at, kind, data));
    }

    /// Adds what a record leaves to its neighbours, and returns its kind here if that is another.
    fn translate(&mut self, kind: &str, data: &mut Value) -> Option<&'static str> {
        let words = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match kind {
            "turn_started" => {
                self.answer.clear();
                (data["thinking"], data["workspace"]) = (json!(self.effort), json!(listing(&self.cwd)));
                return Some("run_started");
            }
            "reply" => {
                self.answer = Some(words(&data["text"])).filter(|it| !it.is_empty()).unwrap_or(self.answer.clone());
                // The blocks are the provider's own, signatures and all.
                let blocks = data.as_object_mut()?.remove("blocks")?;
                let call = |block: &Value| (words(&block["id"]), words(&block["arguments"]));
                self.arguments = blocks.as_array()?.iter().filter(|it| it["type"] == "tool_call").map(call).collect();
            }
            "paused" => self.answer = words(&data["message"]),
            "plan_proposed" => self.answer = words(&data["markdown"]),
            "usage" => self.ended_requests = (self.ended_requests - 1).max(0),
            "tool_started" => data["arguments"] = json!(self.arguments.get(data["call_id"].as_str()?)?),
            "tool_finished" => {
                let whole = self.arguments.get(data["call_id"].as_str()?)?;
                data["arguments"] = json!(text::head(whole, ARGUMENTS_PREVIEW_BYTES));
            }
            "tool_uncertain" => data["note"] = json!("Check what this call did, then pass --ack-interrupted."),
            "turn_ended" => {
                (self.ended_turns, self.ended_requests) = (self.ended_turns - 1, 0);
                data["status"] = json!(Outcome::deserialize(&data["outcome"]).ok().map(Status::from));
                data["summary"] = json!(data["error"].as_str().unwrap_or(&self.answer));
                return Some("final");
            }
            _ => {}
        }
        None
    }
}

/// An event that is not stored, and so has no `seq`.
pub(super) fn transient(session: Option<&SessionId>, kind: &str, data: Value) -> String {
    jucode_config::redact(&envelope(session, None, now_ms(), kind, data)).into_owned()
}

fn envelope(session: Option<&SessionId>, seq: Option<u64>, at: u64, kind: &str, data: Value) -> String {
    let time = at as f64 / 1000.0;
    json!({"version": VERSION, "session_id": session, "seq": seq, "time": time, "kind": kind, "data": data}).to_string()
}

/// The names at the top of the workspace.
fn listing(cwd: &str) -> Vec<String> {
    let entries = std::fs::read_dir(cwd).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names.truncate(LISTED_ENTRIES);
    names
}
