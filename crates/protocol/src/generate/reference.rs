//! The op reference page, from the schema.

use serde_json::Value;

const INTRO: &str = "\
# Ops, frames and events

Generated from the op table by `scripts/generate`. [The protocol](protocol.md) says how these fit together. The
[JSON Schema](../crates/protocol/generated/schema.json) and the [TypeScript types](../crates/protocol/generated/protocol.ts)
describe each field. `?` marks a field that may be absent. Times are milliseconds since 1970.
";

pub(super) fn render(schema: &Value) -> String {
    let definitions = schema["$defs"].as_object().unwrap();
    let named = |prefix| definitions.iter().filter_map(move |(key, schema)| Some((key.strip_prefix(prefix)?, schema)));
    let mut page = format!("{INTRO}\n## Ops\n\n| op | fields | reply | what it does |\n|---|---|---|---|\n");
    for (name, op) in named("op.") {
        let local = match op["x-access"].as_str() {
            Some("local") => " Local clients only.",
            Some("device") => " Paired devices only.",
            _ => "",
        };
        let socket = if op["x-socket"] == true { " Not over HTTP." } else { "" };
        let reply = op["x-reply"].as_str().unwrap();
        page += &format!("| `{name}` | {} | `{reply}` | {}{local}{socket} |\n", fields(op, schema), description(op));
    }
    let types = "| type | fields | notes |\n|---|---|---|\n";
    page += &format!("\n## Frames\n\n{types}");
    for (name, frame) in named("frame.") {
        page += &format!("| `{name}` | {} | {} |\n", fields(frame, schema), description(frame));
    }
    page += &format!("\n## Session events\n\n{}\n\n{types}", description(&definitions["event"]));
    for event in definitions["event"]["oneOf"].as_array().unwrap() {
        let name = event["properties"]["type"]["const"].as_str().unwrap();
        page += &format!("| `{name}` | {} | {} |\n", fields(event, schema), description(event));
    }
    page
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}

fn fields(schema: &Value, root: &Value) -> String {
    let schema = schema["$ref"].as_str().and_then(|path| root.pointer(&path[1..])).unwrap_or(schema);
    let required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let names = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    names
        .filter(|name| !matches!(name.as_str(), "op" | "type"))
        .map(|name| format!("`{name}{}`", if required(name) { "" } else { "?" }))
        .collect::<Vec<_>>()
        .join(", ")
}
