//! Shortens what a tool gave.

use jucode_protocol::text;
use serde_json::Value;

/// Cuts a tool's output to `room` bytes inside a JSON string. A card stays a JSON object, so that clients can draw it.
pub fn cut_card(card: &str, room: usize) -> String {
    cut_fields(card, room).unwrap_or_else(|| text::head_as_json(card, room).to_owned())
}

fn cut_fields(card: &str, room: usize) -> Option<String> {
    let mut fields: serde_json::Map<String, Value> = serde_json::from_str(card).ok()?;
    fields.insert("truncated".into(), true.into());
    [room / 2, room / 4, room / 16].into_iter().find_map(|share| {
        for field in fields.values_mut() {
            match field {
                Value::String(long) => long.truncate(text::head(long, share).len()),
                Value::Array(many) => many.truncate(share / 32),
                _ => {}
            }
        }
        serde_json::to_string(&fields).ok().filter(|card| text::head_as_json(card, room).len() == card.len())
    })
}
