//! What an index holds of a record.

use std::fs;

use jucode_engine::{Folder, Origin, Record, Reply, ToolResult, ToolStatus};
use jucode_protocol::text::head;

const PAGE_BYTES: usize = 2048;
/// A page also holds this much of the next, so that a phrase is whole on one of them.
const OVERLAP_BYTES: usize = 256;
const TARGET_BYTES: usize = 200;

/// How much of a journal an index holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Depth {
    /// What people and models said, a message a page.
    Messages,
    /// Also tool calls and their whole outputs, in overlapping pages.
    Everything,
}

/// A record's text, and whose it is.
pub(crate) struct Document {
    pub(crate) role: &'static str,
    /// Where it came from, for a model.
    pub(crate) label: String,
    pub(crate) text: String,
}

impl Depth {
    /// The kinds of record that give a document, or say where one stands.
    pub(crate) fn kinds(self) -> &'static [&'static str] {
        match self {
            Self::Messages => &["session", "branch", "user", "reply"],
            Self::Everything => &["session", "branch", "user", "reply", "tool_finished"],
        }
    }

    pub(crate) fn document(self, folder: &Folder, record: Record) -> Option<Document> {
        let (role, label, text) = match (record, self) {
            (Record::User(input), Self::Messages) => ("user", String::new(), input.text),
            (Record::Reply(reply), Self::Messages) => ("assistant", String::new(), reply.text),
            (Record::User(input), _) if input.origin == Origin::Person => ("user", "user request".into(), input.text),
            (Record::User(input), _) => ("user", "automatic message".into(), input.text),
            (Record::Reply(reply), _) => ("assistant", "assistant message".into(), with_calls(reply)),
            // What was recalled is there already.
            (Record::ToolFinished(result), Self::Everything) if result.tool != "recall" => {
                ("tool", describe(&result), whole_output(folder, result))
            }
            _ => return None,
        };
        (!text.is_empty() || role == "tool").then_some(Document { role, label, text })
    }

    /// A text's pages, each with where it starts.
    pub(crate) fn pages(self, text: &str) -> impl Iterator<Item = (usize, &str)> {
        let step = if self == Self::Messages { text.len().max(1) } else { PAGE_BYTES };
        (0..text.len().max(1)).step_by(step).map(move |at| {
            let start = text.floor_char_boundary(at);
            (start, head(&text[start..], step + OVERLAP_BYTES))
        })
    }
}

fn with_calls(reply: Reply) -> String {
    let mut text = reply.text;
    for block in reply.blocks.iter().flat_map(|blocks| blocks.as_array()).flatten() {
        if let (Some(name), Some(arguments)) = (block["name"].as_str(), block["arguments"].as_str())
            && name != "recall"
        {
            text.extend([if text.is_empty() { "" } else { "\n" }, "called ", name, " ", arguments]);
        }
    }
    text
}

fn describe(result: &ToolResult) -> String {
    let status = match result.status {
        ToolStatus::Ok => "ok",
        ToolStatus::Error => "error",
        ToolStatus::Running => "still running",
    };
    format!("result of {} {:?}: {status}", result.tool, head(&result.target, TARGET_BYTES))
}

/// The saved outputs, and then what the model was shown, which has any short stream and the exit code.
fn whole_output(folder: &Folder, result: ToolResult) -> String {
    let shown = result.for_model.unwrap_or(result.text);
    let names = result.full_output.iter().chain(&result.full_stderr);
    let saved: Vec<_> = names.filter_map(|name| read_saved(folder, name)).collect();
    match saved.is_empty() {
        true => shown,
        false => {
            let saved = saved.join("\n[stderr]\n");
            format!("{saved}\n[The saved output ends here. At the time it was shown as:]\n{shown}")
        }
    }
}

fn read_saved(folder: &Folder, name: &str) -> Option<String> {
    let path = folder.artifacts().join(name);
    let is_plain = !name.contains('/') && path.symlink_metadata().is_ok_and(|file| file.is_file());
    Some(String::from_utf8_lossy(&is_plain.then(|| fs::read(path).ok())??).into_owned())
}
