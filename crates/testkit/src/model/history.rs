//! Finds a request's place in its script.

use serde_json::Value;

use crate::script::steps_in;
use crate::{Step, say};

/// A user's message or a tool's result.
pub(super) struct Entry {
    pub(super) is_result: bool,
    pub(super) text: String,
}

/// Where a conversation stands.
pub(super) struct Place {
    pub(super) step: Step,
    /// The same for a request and its retries, and different for any other.
    pub(super) key: String,
    pub(super) last_result: String,
}

/// The entries of a request in any of the three APIs.
pub(super) fn entries(body: &Value) -> Vec<Entry> {
    let result = |content| Entry { is_result: true, text: text(content) };
    let mut entries = Vec::new();
    for item in list(&body["messages"]).chain(list(&body["input"])) {
        let content = &item["content"];
        if item["role"] == "tool" {
            entries.push(result(content));
        } else if item["type"] == "function_call_output" {
            entries.push(result(&item["output"]));
        } else if item["role"] == "user" {
            entries.extend(
                list(content).filter(|part| part["type"] == "tool_result").map(|part| result(&part["content"])),
            );
            entries.extend(Some(Entry { is_result: false, text: text(content) }).filter(|user| !user.text.is_empty()));
        }
    }
    entries
}

pub(super) fn place(body: &Value) -> Place {
    let entries = entries(body);
    // Engines add messages of their own, in angle brackets.
    let is_prompt =
        |entry: &Entry| !entry.is_result && (!entry.text.starts_with('<') || steps_in(&entry.text).is_some());
    let at = entries.iter().rposition(is_prompt).unwrap_or(0);
    let prompt = entries.get(at).map_or("", |entry| &entry.text);
    let results: Vec<_> = entries[at..].iter().filter(|entry| entry.is_result).collect();
    let mut answered = 0;
    let step = steps_in(prompt).into_iter().flatten().find(|step| {
        answered += step.calls().max(1);
        answered > results.len()
    });
    Place {
        step: step.unwrap_or_else(|| say("ok")),
        key: format!("{at} {} {prompt}", results.len()),
        last_result: results.last().map(|entry| entry.text.clone()).unwrap_or_default(),
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(content: &Value) -> String {
    let parts = content.as_str().into_iter().chain(list(content).filter_map(|part| part["text"].as_str()));
    parts.collect::<Vec<_>>().join("\n")
}
