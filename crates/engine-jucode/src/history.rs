//! Turns the journal's records into a conversation that every provider accepts, wherever it was cut short.

use jucode_engine::{Image, Input, Record, Reply, ToolResult, ToolStatus};
use jucode_models::{Block, Message};
use serde_json::Value;

const NEVER_RAN: &str = "Error: The turn was interrupted before this call ran. It had no effect.";
const INTERRUPTED: &str = "Error: The call was interrupted before it gave a result.";
const UNCERTAIN: &str = "Error: JuCode stopped while this call was running, so its outcome is unknown: it may have \
    done all, some or none of its work. Check before you rely on it or run it again.";
const CUT_OFF: &str = "<note>The reply above was cut off before its end. No tool call in it was run.</note>";

/// A message whose images are still on disk.
#[derive(Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) message: Message,
    pub(crate) images: Vec<Image>,
}

impl Entry {
    pub(crate) fn user(input: Input) -> Self {
        Self { message: Message::User { text: input.text, images: Vec::new() }, images: input.images }
    }

    pub(crate) fn result(result: ToolResult) -> Self {
        let ToolResult { call_id, status, text, for_model, images, .. } = result;
        let (output, is_error) = (for_model.unwrap_or(text), status == ToolStatus::Error);
        Self { message: Message::ToolResult { call_id, output, is_error, images: Vec::new() }, images }
    }

    fn plain(message: Message) -> Self {
        Self { message, images: Vec::new() }
    }

    fn without_result(call_id: &str, why: &str) -> Self {
        let (call_id, output) = (call_id.to_owned(), why.to_owned());
        Self::plain(Message::ToolResult { call_id, output, is_error: true, images: Vec::new() })
    }
}

/// A reply's blocks for the journal, unless its text says it all.
pub(crate) fn stored_blocks(blocks: &[Block]) -> Option<Value> {
    match blocks {
        [] | [Block::Text { phase: None, .. }] => None,
        _ => serde_json::to_value(blocks).ok(),
    }
}

/// Each call is followed by a result from the start, which later records only make more exact.
pub(crate) fn rebuild(records: Vec<Record>) -> Vec<Entry> {
    let mut entries = Vec::with_capacity(records.len());
    let mut records = records.into_iter().peekable();
    while let Some(record) = records.next() {
        match record {
            Record::User(input) => entries.push(Entry::user(input)),
            // An attempt that a retry replaced.
            Record::Reply(reply) if reply.cut_off && matches!(records.peek(), Some(Record::Reply(_))) => {}
            Record::Reply(reply) => push_reply(&mut entries, reply),
            Record::ToolStarted(call) => {
                let why = if call.side_effects { UNCERTAIN } else { INTERRUPTED };
                settle(&mut entries, Entry::without_result(&call.call_id, why));
            }
            Record::ToolUncertain(call) => settle(&mut entries, Entry::without_result(&call.call_id, UNCERTAIN)),
            Record::ToolFinished(result) => settle(&mut entries, Entry::result(result)),
            _ => {}
        }
    }
    entries
}

fn push_reply(entries: &mut Vec<Entry>, reply: Reply) {
    let stored: Option<Vec<Block>> = reply.blocks.and_then(|blocks| serde_json::from_value(blocks).ok());
    let blocks = stored.unwrap_or_else(|| vec![Block::text(reply.text)]);
    let result_of = |block: &Block| match block {
        Block::ToolCall { id, .. } => Some(Entry::without_result(id, NEVER_RAN)),
        _ => None,
    };
    let results: Vec<Entry> = blocks.iter().filter_map(result_of).collect();
    let has_words = blocks.iter().any(|block| matches!(block, Block::Text { text, .. } if !text.trim().is_empty()));
    // Providers refuse a message that is blank, or holds only reasoning.
    if has_words || !results.is_empty() {
        entries.push(Entry::plain(Message::Assistant { blocks }));
        entries.extend(results);
    }
    if reply.cut_off && has_words {
        entries.push(Entry::plain(Message::User { text: CUT_OFF.to_owned(), images: Vec::new() }));
    }
}

/// Replaces the result of the same call. A deferred action has none: its outcome comes as a message.
fn settle(entries: &mut [Entry], result: Entry) {
    fn call_id(entry: &Entry) -> Option<&str> {
        if let Message::ToolResult { call_id, .. } = &entry.message { Some(call_id) } else { None }
    }
    if let Some(entry) = entries.iter_mut().rfind(|entry| call_id(entry) == call_id(&result)) {
        *entry = result;
    }
}

#[cfg(test)]
mod tests {
    use jucode_engine::{Origin, ToolCall};

    use super::*;

    fn user(text: &str) -> Record {
        let (execution_id, text) = ("e".to_owned(), text.to_owned());
        Record::User(Input { execution_id, text, images: Vec::new(), dedupe_key: None, origin: Origin::Person })
    }

    fn said(text: &str, cut_off: bool) -> Record {
        Record::Reply(Reply { text: text.to_owned(), cut_off, ..Reply::default() })
    }

    fn called(ids: &[&str]) -> Record {
        let call = |id: &&str| Block::ToolCall { id: (*id).into(), name: "bash".into(), arguments: "{}".into() };
        Record::Reply(Reply { blocks: stored_blocks(&ids.iter().map(call).collect::<Vec<_>>()), ..Reply::default() })
    }

    fn started(id: &str, side_effects: bool) -> Record {
        Record::ToolStarted(ToolCall { call_id: id.into(), tool: "bash".into(), target: String::new(), side_effects })
    }

    fn finished(id: &str) -> Record {
        Record::ToolFinished(ToolResult { call_id: id.into(), for_model: Some("done".into()), ..ToolResult::default() })
    }

    fn outline(records: Vec<Record>) -> Vec<String> {
        let line = |entry: Entry| match entry.message {
            Message::User { text, .. } => text,
            Message::Assistant { blocks } => match &blocks[..] {
                [Block::Text { text, .. }] => text.clone(),
                calls => format!("{} calls", calls.len()),
            },
            Message::ToolResult { call_id, output, .. } => format!("{call_id} {output}"),
        };
        rebuild(records).into_iter().map(line).collect()
    }

    #[test]
    fn every_call_gets_one_result_that_says_what_became_of_it() {
        let records = vec![
            called(&["a", "b", "c", "d"]),
            started("a", true),
            started("action", true),
            finished("a"),
            finished("action"),
            started("b", false),
            started("c", true),
            user("again"),
        ];
        let expected = [
            "4 calls",
            "a done",
            &format!("b {INTERRUPTED}"),
            &format!("c {UNCERTAIN}"),
            &format!("d {NEVER_RAN}"),
            "again",
        ];
        assert_eq!(outline(records), expected);
    }

    #[test]
    fn a_cut_off_reply_stays_unless_a_retry_replaced_it() {
        let records = vec![user("1"), said("ha", true), said("half", true), user("2"), said(" ", true), user("3")];
        assert_eq!(outline(records), ["1", "half", CUT_OFF, "2", "3"]);
    }
}
