//! What the clients asked and heard. It is kept outside the daemon, so no crash touches it.

use std::collections::HashMap;

use jucode_testkit::Client;
use serde_json::{Value, json};

use super::Counts;

/// What even the shortest campaign must have seen.
pub(super) const NEEDED: [&str; 6] = [
    "acknowledged: user_message",
    "acknowledged: message_send",
    "acknowledged: upload",
    "answered as a duplicate",
    "refused on a full disk",
    "turns: interrupted",
];

/// How the system words a full disk.
pub(super) const NO_ROOM: &str = "No space left on device";

/// An op, however often it was sent.
pub(super) struct Request {
    /// Its `id`, its `dedupe_key` if it takes one, and the word that its command writes.
    pub(super) key: String,
    pub(super) op: &'static str,
    pub(super) fields: Value,
    /// Its replies that were not errors.
    pub(super) acknowledgements: Vec<Value>,
}

impl Request {
    pub(super) fn may_be_repeated(&self) -> bool {
        self.fields["dedupe_key"].is_string()
    }

    pub(super) async fn send(&self, client: &mut Client) {
        client.send(self.op, self.fields.clone()).await;
    }
}

/// What was heard of a turn.
#[derive(Default)]
pub(super) struct Turn {
    pub(super) starts: usize,
    /// But for a failure on a full disk, which can't be written either.
    pub(super) outcomes: Vec<String>,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) requests: Vec<Request>,
    /// By execution id.
    pub(super) turns: HashMap<String, Turn>,
    /// What was wrong as soon as it was seen.
    pub(super) findings: Vec<String>,
    /// How the last audit found each message's turn to have ended.
    pub(super) outcomes: Vec<String>,
    /// The disk has been full since the daemon started, so errors are to be expected.
    pub(super) disk_was_full: bool,
    refusals: usize,
    /// The running daemon's events, by session and number.
    events: HashMap<(String, u64), Value>,
}

impl Ledger {
    /// Enters a request, whose fields follow from its key.
    pub(super) fn enter(&mut self, season: usize, op: &'static str, fields: impl FnOnce(&str) -> Value) -> &Request {
        let key = format!("k{season}-{}", self.requests.len());
        let mut fields = fields(&key);
        fields["id"] = json!(key);
        self.requests.push(Request { key, op, fields, acknowledgements: Vec::new() });
        self.requests.last().unwrap()
    }

    /// Takes in all that one client has read, perhaps over several connections.
    pub(super) fn hear(&mut self, frames: Vec<Value>) {
        let mut cursors = HashMap::new();
        for frame in frames {
            if frame["type"] == "error" && !self.disk_was_full {
                self.findings.push(format!("error with room on the disk: {frame}"));
            }
            let session = frame["session"].as_str().unwrap_or_default().to_owned();
            match (frame["type"].as_str().unwrap(), frame["seq"].as_u64()) {
                ("hello", _) => {
                    let warnings = frame["warnings"].as_array().unwrap().iter().map(Value::to_string);
                    let of_damage = warnings.filter(|warning| !warning.contains(NO_ROOM));
                    self.findings.extend(of_damage.map(|warning| format!("damaged: {warning}")));
                }
                ("gap", _) => drop(cursors.remove(&session)),
                ("watching", _) => {}
                (_, Some(seq)) => {
                    if let Some(last) = cursors.insert(session.clone(), seq).filter(|last| last + 1 != seq) {
                        self.findings.push(format!("misnumbered: after {last} came {frame}"));
                    }
                    self.hear_event((session, seq), frame);
                }
                _ => self.hear_reply(frame),
            }
        }
    }

    fn hear_event(&mut self, number: (String, u64), event: Value) {
        if let Some(earlier) = self.events.get(&number) {
            return self.findings.extend((*earlier != event).then(|| format!("misnumbered: {earlier} and {event}")));
        }
        if let Some(execution) = event["execution_id"].as_str() {
            let turn = self.turns.entry(execution.to_owned()).or_default();
            turn.starts += usize::from(event["type"] == "turn_started");
            let outcome = event["outcome"].as_str().filter(|outcome| !(self.disk_was_full && *outcome == "failed"));
            turn.outcomes.extend(outcome.map(str::to_owned));
        }
        self.events.insert(number, event);
    }

    fn hear_reply(&mut self, reply: Value) {
        let key = reply["id"].as_str().unwrap_or_default();
        let number = key.rsplit('-').next().and_then(|number| number.parse::<usize>().ok());
        match number.and_then(|number| self.requests.get_mut(number)).filter(|request| request.key == key) {
            Some(_) if reply["type"] == "error" => self.refusals += 1,
            Some(request) => request.acknowledgements.push(reply),
            None => {}
        }
    }

    /// The next daemon numbers its events afresh.
    pub(super) fn note_crash(&mut self) {
        (self.events, self.disk_was_full) = Default::default();
    }

    pub(super) fn add_to(&self, counts: &mut Counts) {
        for Request { op, acknowledgements, .. } in &self.requests {
            counts.add(if acknowledgements.is_empty() {
                "never answered".into()
            } else {
                format!("acknowledged: {op}")
            });
            let duplicates = acknowledgements.iter().filter(|reply| reply["duplicate"] == true);
            duplicates.for_each(|_| counts.add("answered as a duplicate"));
        }
        (0..self.refusals).for_each(|_| counts.add("refused on a full disk"));
        self.outcomes.iter().for_each(|outcome| counts.add(format!("turns: {outcome}")));
    }
}
