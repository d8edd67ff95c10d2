//! Turns the lines of a saved thread into records.
//!
//! Codex saves finished items. Its older versions saved events for messages, and the model's own items for tool calls.

use std::{collections::VecDeque, path::Path};

use jucode_engine::{Input, Record, Reply, ToolResult, child::saved::Ending};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    card::{Card, SHELL},
    item::{Call, Change, ChangeKind, Item, text_of},
};

/// Calls of an older Codex that may wait for their output.
const OPEN_CALLS: usize = 64;

pub(super) struct Rollout<'a> {
    cwd: &'a Path,
    ending: Ending,
    pub(super) first_message: Option<String>,
    /// That of the first message. A file may tell the same in both.
    format: Option<Format>,
    open_calls: VecDeque<Payload>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Items,
    Events,
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    payload: &'a RawValue,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    #[serde(rename = "type")]
    kind: String,
    item: Value,
    message: String,
    num_turns: usize,
    call_id: String,
    name: String,
    #[serde(alias = "input")]
    arguments: Value,
    output: Value,
}

impl<'a> Rollout<'a> {
    pub(super) fn new(cwd: &'a Path) -> Self {
        Self { cwd, ending: Ending::default(), first_message: None, format: None, open_calls: VecDeque::new() }
    }

    pub(super) fn into_records(self) -> Vec<Record> {
        self.ending.into_records()
    }

    /// A line that is damaged or tells of something else is skipped.
    pub(super) fn take(&mut self, line: &str) {
        let Some((format, record)) = self.read(line) else { return };
        if let Record::User(input) = &record
            && self.format.is_none()
        {
            (self.format, self.first_message) = (Some(format), Some(input.text.clone()));
        }
        if self.format == Some(format) {
            self.ending.push(record);
        }
    }

    fn read(&mut self, line: &str) -> Option<(Format, Record)> {
        let line: Line = serde_json::from_str(line).ok()?;
        let wanted = line.kind == "event_msg" || (line.kind == "response_item" && self.format == Some(Format::Events));
        let payload: Payload = serde_json::from_str(wanted.then_some(line.payload)?.get()).ok()?;
        let record = match (line.kind, &*payload.kind) {
            (_, "item_completed") => return Some((Format::Items, self.item(&payload.item)?)),
            ("event_msg", "user_message") => Record::User(Input::imported(payload.message)),
            ("event_msg", "agent_message") => reply(payload.message)?,
            (_, "function_call_output" | "custom_tool_call_output") => self.older_call(&payload)?,
            (_, "function_call" | "custom_tool_call") => {
                self.open_calls.truncate(OPEN_CALLS);
                self.open_calls.push_front(payload);
                return None;
            }
            (_, "thread_rolled_back") => {
                self.roll_back(payload.num_turns);
                return None;
            }
            _ => return None,
        };
        Some((Format::Events, record))
    }

    fn item(&self, item: &Value) -> Option<Record> {
        let field = |name: &str| item[name].as_str().unwrap_or_default().to_owned();
        let call = Call { id: field("id"), status: field("status"), ..Call::default() };
        let item = match item["type"].as_str()? {
            "UserMessage" => return Some(Record::User(Input::imported(text_of(&item["content"])))),
            "AgentMessage" => return reply(text_of(&item["content"])),
            "Plan" => return reply(field("text")),
            "CommandExecution" => Item::CommandExecution(Call {
                command: command_line(&item["command"]),
                aggregated_output: Some(field("aggregated_output")),
                exit_code: i32::deserialize(&item["exit_code"]).ok(),
                ..call
            }),
            "FileChange" => Item::FileChange(Call { changes: changes(&item["changes"]), ..call }),
            "McpToolCall" => Item::McpToolCall(Call::deserialize(item).ok()?),
            "WebSearch" => Item::WebSearch(Call { query: field("query"), ..call }),
            _ => return None,
        };
        Some(Record::ToolFinished(Card::of(&item, self.cwd)?.into_result()))
    }

    fn older_call(&mut self, result: &Payload) -> Option<Record> {
        let at = self.open_calls.iter().position(|call| call.call_id == result.call_id)?;
        let Payload { call_id, name, arguments, .. } = self.open_calls.remove(at)?;
        let given: Value = arguments.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(arguments);
        let output = text_of(&result.output);
        let (tool, card) = match given.get("cmd").or(given.get("command")) {
            Some(command) => (SHELL.to_owned(), json!({ "command": command_line(command), "stdout": output })),
            None => (name, json!({ "arguments": given, "content": output })),
        };
        Some(Record::ToolFinished(ToolResult { call_id, tool, text: card.to_string(), ..ToolResult::default() }))
    }

    fn roll_back(&mut self, mut turns: usize) {
        while turns > 0
            && let Some(newest) = self.ending.pop()
        {
            turns -= usize::from(matches!(newest, Record::User(_)));
        }
    }
}

fn reply(text: String) -> Option<Record> {
    (!text.is_empty()).then(|| Record::Reply(Reply { text, ..Reply::default() }))
}

/// A command is saved as one text, or as its words.
fn command_line(command: &Value) -> String {
    match command.as_array() {
        Some(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).unwrap_or_default(),
        None => text_of(command),
    }
}

fn changes(by_path: &Value) -> Vec<Change> {
    let change = |(path, change): (&String, &Value)| Change {
        path: path.clone(),
        kind: ChangeKind::deserialize(change).unwrap_or_default(),
        diff: text_of(change.get("unified_diff").unwrap_or(&change["content"])),
    };
    by_path.as_object().into_iter().flatten().map(change).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_an_older_codex_is_read_without_what_was_rolled_back() {
        let event = |payload| json!({"type": "event_msg", "payload": payload});
        let item = |payload| json!({"type": "response_item", "payload": payload});
        let lines = [
            item(json!({"type": "message", "role": "user", "content": [{"text": "<environment_context>"}]})),
            event(json!({"type": "user_message", "message": "list"})),
            item(
                json!({"type": "function_call", "call_id": "c", "name": "shell", "arguments": r#"{"command":["ls"]}"#}),
            ),
            json!("damaged"),
            item(json!({"type": "function_call_output", "call_id": "c", "output": "a"})),
            event(json!({"type": "agent_message", "message": "one file"})),
            event(json!({"type": "user_message", "message": "never mind"})),
            event(json!({"type": "agent_message", "message": "fine"})),
            event(json!({"type": "thread_rolled_back", "num_turns": 1})),
        ];
        let mut rollout = Rollout::new(Path::new("/p"));
        lines.iter().for_each(|line| rollout.take(&line.to_string()));
        let text = r#"{"command":"ls","stdout":"a"}"#.to_owned();
        let call = ToolResult { call_id: "c".into(), tool: SHELL.into(), text, ..ToolResult::default() };
        let (asked, answered) = (Record::User(Input::imported("list".into())), reply("one file".into()).unwrap());
        assert_eq!(rollout.into_records(), [asked, Record::ToolFinished(call), answered]);
    }
}
