//! The protocol's content blocks.

use jucode_engine::child::json::{first_text, text};
use serde_json::Value;

/// A content block as text. What has none is named in its place.
pub(crate) fn content(block: &Value) -> String {
    let link =
        |to: &Value| format!("[{}]({})", first_text(to, &["title", "name", "uri"]).unwrap_or("link"), text(&to["uri"]));
    match text(&block["type"]) {
        "text" | "" => text(&block["text"]).to_owned(),
        "resource_link" => link(block),
        "resource" => block["resource"]["text"].as_str().map_or_else(|| link(&block["resource"]), str::to_owned),
        other => format!("[{other}]"),
    }
}
