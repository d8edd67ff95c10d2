//! Tool calls as the protocol describes them.

use std::path::Path;

use jucode_protocol::ApprovalRequest;
use serde_json::{Value, json};

use crate::display::card::{Card, Extent};

/// A call that has begun, or is asked about.
pub(super) fn call(cwd: &Path, call_id: &str, name: &str, summary: &str) -> Value {
    let kind = match name {
        "read" | "ls" => "read",
        "write" | "str_replace" => "edit",
        "bash" | "write_stdin" => "execute",
        "ripgrep" | "recall" | "web_search" => "search",
        "web_fetch" => "fetch",
        "update_plan" | "propose_plan" => "think",
        _ => "other",
    };
    let title = if name == "bash" && !summary.is_empty() { summary.to_owned() } else { format!("{name} {summary}") };
    let mut call = json!({"toolCallId": call_id, "name": name, "title": title.trim_end(), "kind": kind});
    if matches!(kind, "read" | "edit") && !summary.is_empty() {
        call["locations"] = json!([{"path": cwd.join(summary)}]);
    }
    call
}

/// A call with all that a person needs to judge it.
pub(super) fn proposal(cwd: &Path, request: &ApprovalRequest) -> Value {
    let mut call = call(cwd, &request.call_id, &request.name, &request.summary);
    let input: Value = serde_json::from_str(&request.arguments).unwrap_or_default();
    if call["kind"] == "edit" {
        let path = cwd.join(input["path"].as_str().unwrap_or(&request.summary));
        let replacement =
            |edit: &Value| diff(&path, edit["oldText"].as_str(), edit["newText"].as_str().unwrap_or_default());
        // A diff with no hunks may have been cut.
        call["content"] = match (request.diff.as_ref().filter(|_| request.hunks.is_some()), input["content"].as_str()) {
            (Some(unified), _) => hunks(&path, unified).into(),
            (None, Some(content)) => json!([diff(&path, None, content)]),
            (None, None) => input["edits"].as_array().into_iter().flatten().map(replacement).collect(),
        };
    }
    (call["status"], call["rawInput"]) = (json!("pending"), input);
    call
}

/// What a call has printed so far, or with `is_error` what it gave in the end.
pub(super) fn output(cwd: &Path, call_id: &str, name: &str, output: &str, is_error: Option<bool>) -> Value {
    let mut fields: Value = serde_json::from_str(output).unwrap_or_default();
    let text = |text: &str| json!({"type": "content", "content": {"type": "text", "text": text}});
    let image = fields.as_object_mut().and_then(|fields| fields.remove("base64"));
    let content = if let (Some(unified), Some(path)) = (fields["diff"].as_str(), fields["path"].as_str()) {
        hunks(&cwd.join(path), unified)
    } else if let Some(data) = image {
        vec![json!({"type": "content", "content": {"type": "image", "data": data, "mimeType": fields["mime"]}})]
    } else if let Some(content) = fields["content"].as_str() {
        vec![text(content)]
    } else {
        let lines = Card::ended(name, output, is_error == Some(true), Extent::Whole).lines;
        let lines: Vec<_> = lines.into_iter().map(|(_, line)| line).collect();
        (!lines.is_empty()).then(|| text(&lines.join("\n"))).into_iter().collect()
    };
    let status = is_error.map_or("in_progress", |is_error| if is_error { "failed" } else { "completed" });
    let mut update = json!({"toolCallId": call_id, "status": status, "content": content});
    if is_error.is_some() && !fields.is_null() {
        update["rawOutput"] = fields;
    }
    update
}

fn diff(path: &Path, old: Option<&str>, new: &str) -> Value {
    json!({"type": "diff", "path": path, "oldText": old, "newText": new})
}

/// Each hunk of a unified diff as its text before and after.
fn hunks(path: &Path, unified: &str) -> Vec<Value> {
    let (mut sides, mut last_mark) = (Vec::<(Option<String>, String)>::new(), "");
    for line in unified.split_inclusive('\n') {
        if line.starts_with("@@") {
            sides.push(((!line.starts_with("@@ -0,0 ")).then(String::new), String::new()));
        }
        let (Some((old, new)), Some((mark, text))) = (sides.last_mut(), line.split_at_checked(1)) else { continue };
        for (side, own_mark) in [(old.as_mut(), "-"), (Some(new), "+")] {
            match side {
                Some(side) if mark == " " || mark == own_mark => side.push_str(text),
                // The line before has no line feed.
                Some(side) if mark == "\\" && (last_mark == " " || last_mark == own_mark) => drop(side.pop()),
                _ => {}
            }
        }
        last_mark = mark;
    }
    sides.iter().map(|(old, new)| diff(path, old.as_deref(), new)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unified_diff_becomes_the_texts_of_its_hunks() {
        let unified =
            "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n--b\n+c\n@@ -9 +9 @@\n-y\n\\ No newline at end of file\n+z\n";
        let path = Path::new("/f");
        assert_eq!(hunks(path, unified), [diff(path, Some("a\n-b\n"), "a\nc\n"), diff(path, Some("y"), "z\n")]);
        assert_eq!(hunks(path, "@@ -0,0 +1 @@\n+new\n"), [diff(path, None, "new\n")]);
    }
}
