//! A subagent's own conversation, read backwards from the session's journal.

use std::collections::HashSet;

use jucode_engine::{Folder, Record, ToolStatus, cut_card};
use jucode_protocol::{Result, SubagentItem, limits::ITEM_BYTES, text::head};
use jucode_store::JournalReader;

use crate::{state::Draft, transcript::uncertain_card};

const NEWEST_ITEMS: usize = 600;
/// The answer is broadcast, so it must leave room in every client's queue.
const NEWEST_BYTES: usize = 2 << 20;

/// The newest items, oldest first, ending with the reply so far; `None` if no branch has such a subagent (blocking).
pub(crate) fn read(folder: &Folder, wanted: &str, draft: Draft) -> Result<Option<Vec<SubagentItem>>> {
    let mut trace = Trace::default();
    trace.add_reply(&draft.text, &draft.reasoning);
    for stored in JournalReader::open(&folder.journal())?.only(&["subagent", "subagent_started"]).backward(None)? {
        let is_done = match stored?.record {
            Record::Subagent { agent, record, .. } if agent == wanted => {
                trace.add(*record);
                trace.newest_first.len() >= NEWEST_ITEMS || trace.bytes >= NEWEST_BYTES
            }
            Record::SubagentStarted(subagent) => subagent.id == wanted,
            _ => false,
        };
        if is_done {
            return Ok(Some(trace.newest_first.into_iter().take(NEWEST_ITEMS).rev().collect()));
        }
    }
    Ok(None)
}

#[derive(Default)]
struct Trace {
    newest_first: Vec<SubagentItem>,
    bytes: usize,
    ended_calls: HashSet<String>,
}

impl Trace {
    fn add(&mut self, record: Record) {
        let (call_id, name, output, is_error, running) = match record {
            Record::User(input) => return self.add_text(&input.text, |content| SubagentItem::User { content }),
            Record::Reply(reply) => return self.add_reply(&reply.text, &reply.reasoning),
            Record::ToolFinished(it) => (it.call_id, it.tool, it.text, it.status == ToolStatus::Error, false),
            Record::ToolUncertain(call) => (call.call_id, call.tool, uncertain_card(), true, false),
            Record::ToolStarted(call) if !self.ended_calls.remove(&call.call_id) => {
                (call.call_id, call.tool, String::new(), false, true)
            }
            _ => return,
        };
        if !running && !self.ended_calls.insert(call_id.clone()) {
            return;
        }
        let output = if output.len() > ITEM_BYTES { cut_card(&output, ITEM_BYTES) } else { output };
        self.bytes += output.len();
        self.newest_first.push(SubagentItem::Tool { call_id, name, output, is_error, running });
    }

    fn add_reply(&mut self, text: &str, reasoning: &str) {
        self.add_text(text, |content| SubagentItem::Assistant { content });
        self.add_text(reasoning, |content| SubagentItem::Reasoning { content });
    }

    fn add_text(&mut self, text: &str, item: fn(String) -> SubagentItem) {
        if !text.is_empty() {
            let text = head(text, 4 * ITEM_BYTES);
            self.bytes += text.len();
            self.newest_first.push(item(text.to_owned()));
        }
    }
}
