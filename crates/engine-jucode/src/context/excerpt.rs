//! Shortens a text or a call's arguments, and says so where the part is missing.

use jucode_protocol::text::{head, tail};
use serde_json::{Value, json};

use crate::history::Seq;

/// The start and the end of a text, within `bytes` if that leaves room for the marker between them.
pub(crate) fn excerpt(text: &str, bytes: usize, seq: Seq) -> String {
    let marker = format!("\n[… left out to fit the context{} …]\n", pointer(seq));
    if text.len() <= bytes.max(marker.len()) {
        return text.to_owned();
    }
    // Verdicts and errors come last.
    let room = bytes.saturating_sub(marker.len());
    [head(text, room / 3), &marker, tail(text, room - room / 3)].concat()
}

pub(super) fn cut(text: &mut String, bytes: usize, seq: Seq) {
    if text.len() > bytes {
        *text = excerpt(text, bytes, seq);
    }
}

/// Leaves a JSON object, with its short fields whole where they fit.
pub(super) fn cut_arguments(arguments: &mut String, bytes: usize, seq: Seq) {
    if arguments.len() <= bytes {
        return;
    }
    let gone = format!("[left out to fit the context{}]", pointer(seq));
    let mut fields: serde_json::Map<String, Value> = serde_json::from_str(arguments).unwrap_or_default();
    let share = bytes / fields.len().max(2);
    for value in fields.values_mut() {
        match value {
            Value::String(text) => cut(text, share, seq),
            other if other.to_string().len() > share => *other = gone.as_str().into(),
            _ => {}
        }
    }
    let shortened = (!fields.is_empty()).then(|| Value::Object(fields).to_string());
    *arguments = shortened.filter(|json| json.len() <= bytes).unwrap_or_else(|| json!({"arguments": gone}).to_string());
}

fn pointer(seq: Seq) -> String {
    seq.map(|seq| format!("; recall seq {seq} has it")).unwrap_or_default()
}
