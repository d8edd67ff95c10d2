//! Turns what a kernel says about one cell into steps. It does no I/O.

use jucode_protocol::{CellOutput, CellStatus};
use serde_json::{Map, Value};

use crate::message::Message;
use crate::zmtp::MAX_MESSAGE_BYTES;

/// The media type in which `host.py` hands over a task's result.
const SUBMISSION: &str = "application/vnd.jucode.submission";

/// What a running cell does.
#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// One more output. A `display` is a name by which it may be redrawn.
    Output { output: CellOutput, display: Option<String> },
    /// The outputs that were given this name look like this now.
    Redraw { display: String, output: CellOutput },
    /// The outputs so far go: at once, or with `wait` when the next one comes.
    Clear { wait: bool },
    /// The kernel is free for the next cell.
    Finished(Outcome),
}

/// How a cell ended.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    /// `Ok`, `Error` or `Interrupted`.
    pub status: CellStatus,
    /// The kernel's number for the cell.
    pub execution_count: Option<u64>,
    /// What the cell last gave to `host.submit_output`: a text as it is, anything else as JSON.
    pub submitted: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Channel {
    Shell,
    Iopub,
}

/// One cell, which is over when both channels are through with it.
pub(crate) struct Execution {
    id: String,
    /// Requests sent behind the cell. A kernel works in order, so an answer to one shows that the cell is over.
    pub(crate) probes: Vec<String>,
    pub(crate) has_begun: bool,
    pub(crate) was_signalled: bool,
    has_replied: bool,
    is_idle: bool,
    outcome: Outcome,
}

impl Execution {
    pub(crate) fn new(id: String) -> Self {
        let outcome = Outcome { status: CellStatus::Error, execution_count: None, submitted: None };
        Self {
            id,
            probes: Vec::new(),
            has_begun: false,
            was_signalled: false,
            has_replied: false,
            is_idle: false,
            outcome,
        }
    }

    /// Whether one channel is through. The other's last word may be lost: a flood or an interrupt can do that.
    pub(crate) fn is_ending(&self) -> bool {
        self.has_replied || self.is_idle
    }

    pub(crate) fn hear(&mut self, channel: Channel, message: Message) -> Option<Step> {
        let is_probe = self.probes.contains(&message.parent);
        if !is_probe && message.parent != self.id {
            return None;
        }
        match (channel, message.content) {
            (Channel::Shell, Ok(reply)) if !is_probe => {
                self.has_replied = true;
                self.outcome.execution_count = reply["execution_count"].as_u64();
                self.outcome.status = if reply["status"] == "ok" { CellStatus::Ok } else { CellStatus::Error };
            }
            (Channel::Shell, _) => self.has_replied = true,
            (Channel::Iopub, _) if is_probe => self.is_idle = true,
            (Channel::Iopub, Ok(content)) if message.kind == "status" => {
                self.is_idle |= content["execution_state"] == "idle";
            }
            (Channel::Iopub, Ok(content)) => return self.published(&message.kind, content),
            (Channel::Iopub, Err(bytes)) => {
                let (size, limit) = (bytes >> 20, MAX_MESSAGE_BYTES >> 20);
                let text = format!("[An output of {size} MiB was dropped: the limit is {limit} MiB.]\n");
                return Some(Step::Output {
                    output: CellOutput::Stream { name: "stderr".into(), text },
                    display: None,
                });
            }
        }
        (self.has_replied && self.is_idle).then(|| self.finish())
    }

    fn finish(&self) -> Step {
        let mut outcome = self.outcome.clone();
        if self.was_signalled && outcome.status == CellStatus::Error {
            outcome.status = CellStatus::Interrupted;
        }
        Step::Finished(outcome)
    }

    fn published(&mut self, kind: &str, content: Value) -> Option<Step> {
        self.has_begun = true;
        let display = content["transient"]["display_id"].as_str().map(str::to_owned);
        let mut fields = object(content);
        let mut field = |name: &str| fields.remove(name).unwrap_or_default();
        let (mut data, metadata) = (object(field("data")), object(field("metadata")));
        if let Some(submitted) = data.remove(SUBMISSION) {
            self.outcome.submitted = Some(text(submitted));
            return None;
        }
        let output = match kind {
            "stream" => CellOutput::Stream { name: text(field("name")), text: text(field("text")) },
            "display_data" => CellOutput::DisplayData { data, metadata },
            "execute_result" => {
                CellOutput::ExecuteResult { data, metadata, execution_count: field("execution_count").as_u64() }
            }
            "error" => {
                let traceback = lines(field("traceback"));
                CellOutput::Error { ename: text(field("ename")), evalue: text(field("evalue")), traceback }
            }
            "update_display_data" => {
                return Some(Step::Redraw { display: display?, output: CellOutput::DisplayData { data, metadata } });
            }
            "clear_output" => return Some(Step::Clear { wait: field("wait") == true }),
            _ => return None,
        };
        Some(Step::Output { output, display })
    }
}

/// R sends an empty list for an empty map.
fn object(value: Value) -> Map<String, Value> {
    if let Value::Object(map) = value { map } else { Map::new() }
}

fn text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Array(_) => lines(value).concat(),
        _ => String::new(),
    }
}

/// R sends a list of one as its item.
fn lines(value: Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.into_iter().map(text).collect(),
        Value::String(line) => vec![line],
        _ => Vec::new(),
    }
}
