//! Reads an agent's JSON leniently.

use serde_json::Value;

/// Empty if it is no string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty if it is no list.
pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first of these fields that is a string with something in it.
pub(crate) fn first_text<'a>(object: &'a Value, fields: &[&str]) -> Option<&'a str> {
    fields.iter().map(|field| text(&object[field])).find(|found| !found.is_empty())
}

/// A content block as text. What has none is named in its place.
pub(crate) fn content(block: &Value) -> String {
    let link = |to: &Value| format!("[{}]({})", first_text(to, &["title", "name", "uri"]).unwrap_or("link"), text(&to["uri"]));
    match text(&block["type"]) {
        "text" | "" => text(&block["text"]).to_owned(),
        "resource_link" => link(block),
        "resource" => block["resource"]["text"].as_str().map_or_else(|| link(&block["resource"]), str::to_owned),
        other => format!("[{other}]"),
    }
}
