//! Tool calls in the shapes that clients draw.

use std::{fmt::Write, path::Path};

use jucode_engine::{ToolResult, ToolStatus, child::json::leading_object};
use serde_json::{Value, json};

use crate::{
    guard::ESCALATE,
    item::{Call, Change, Item, snake_case, text_of},
};

pub(crate) const SHELL: &str = "bash";
pub(crate) const PATCH: &str = "apply_patch";
/// A shell anywhere else may be any program, so the user must see it.
const SHELL_DIRECTORIES: [&str; 4] = ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];

/// A tool call, as far as it has come.
pub(crate) struct Card {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) summary: String,
    pub(crate) fields: Value,
    pub(crate) running: bool,
    pub(crate) failed: bool,
    exit_code: Option<i32>,
}

impl Card {
    /// `None` if the item is no tool call. Paths inside `cwd` are shown relative to it.
    pub(crate) fn of(item: &Item, cwd: &Path) -> Option<Self> {
        let (call, (name, summary, mut fields)) = match item {
            Item::CommandExecution(call) => (call, command(call)),
            Item::FileChange(call) => (call, patch(&call.changes, cwd)),
            Item::McpToolCall(call) => (call, outside_tool(format!("mcp__{}__{}", call.server, call.tool), call)),
            Item::DynamicToolCall(call) => (call, lent_tool(call)),
            Item::CollabAgentToolCall(call) => (call, agent_tool(call)),
            Item::WebSearch(call) => (
                call,
                ("web_search".into(), call.query.clone(), json!({ "query": call.query, "results": call.result })),
            ),
            Item::ImageView(call) => {
                let path = relative(call.path.as_deref().unwrap_or_default(), cwd);
                (call, ("view_image".into(), path.to_owned(), json!({ "path": path })))
            }
            Item::ImageGeneration(call) => {
                let paths = json!({ "paths": call.path.as_slice() });
                (call, ("generate_image".into(), call.prompt.clone().unwrap_or_default(), paths))
            }
            _ => return None,
        };
        let failed = matches!(&*call.status, "failed" | "declined" | "interrupted");
        if failed && call.exit_code.is_none_or(|_| call.status == "declined") {
            fields["error"] = json!(why_failed(call));
        }
        let running = matches!(&*call.status, "inProgress" | "in_progress");
        Some(Self { id: call.id.clone(), name, summary, fields, running, failed, exit_code: call.exit_code })
    }

    pub(crate) fn into_result(self) -> ToolResult {
        ToolResult {
            call_id: self.id,
            tool: self.name,
            status: if self.failed { ToolStatus::Error } else { ToolStatus::Ok },
            text: self.fields.to_string(),
            exit_code: self.exit_code,
            ..ToolResult::default()
        }
    }
}

/// A tool's name, what it acts on, and the fields of its card.
type Shape = (String, String, Value);

/// Codex gives both streams as one.
fn command(call: &Call) -> Shape {
    let (command, stdout) = (script_of(&call.command), call.aggregated_output.as_deref().unwrap_or_default());
    let fields = json!({ "command": command, "exit_code": call.exit_code, "stdout": stdout, "stderr": "" });
    (SHELL.to_owned(), command, fields)
}

/// What the model wrote, without the shell that Codex wraps it in.
pub(crate) fn script_of(command: &str) -> String {
    let is_shell = |path: &str| {
        path.rsplit_once('/').is_some_and(|(directory, name)| {
            SHELL_DIRECTORIES.contains(&directory) && matches!(name, "sh" | "bash" | "zsh")
        })
    };
    match shlex::split(command).as_deref() {
        Some([shell, flag, script]) if is_shell(shell) && matches!(&**flag, "-c" | "-lc") => script.clone(),
        _ => command.to_owned(),
    }
}

pub(crate) fn patch(changes: &[Change], cwd: &Path) -> Shape {
    let touched = changes.iter().flat_map(|change| [&change.path].into_iter().chain(&change.kind.move_path));
    let paths: Vec<_> = touched.map(|path| relative(path, cwd)).collect();
    let diff: String = changes.iter().map(|change| unified_diff(change, cwd)).collect();
    (PATCH.to_owned(), paths.join(", "), json!({ "path": paths.first(), "paths": paths, "diff": diff }))
}

fn unified_diff(change: &Change, cwd: &Path) -> String {
    let named = |side: &str, path| match relative(path, cwd) {
        outside if outside.starts_with('/') => outside.to_owned(),
        inside => format!("{side}/{inside}"),
    };
    let (old, new) = (named("a", &change.path), named("b", change.kind.move_path.as_ref().unwrap_or(&change.path)));
    let (content, lines) = (&change.diff, change.diff.lines().count());
    match &*change.kind.name {
        "add" => format!("--- /dev/null\n+++ {new}\n{}", whole_file(&format!("-0,0 +1,{lines}"), '+', content)),
        "delete" => format!("--- {old}\n+++ /dev/null\n{}", whole_file(&format!("-1,{lines} +0,0"), '-', content)),
        _ => {
            let note = change.kind.move_path.as_ref().map(|path| format!("\n\nMoved to: {path}"));
            let hunks = note.and_then(|note| content.strip_suffix(&note)).unwrap_or(content);
            format!(
                "--- {old}\n+++ {new}\n{hunks}{}",
                if hunks.is_empty() || hunks.ends_with('\n') { "" } else { "\n" }
            )
        }
    }
}

fn whole_file(ranges: &str, sign: char, content: &str) -> String {
    if content.is_empty() {
        return String::new();
    }
    let mut hunk = format!("@@ {ranges} @@\n");
    content.split_inclusive('\n').for_each(|line| _ = write!(hunk, "{sign}{line}"));
    if !content.ends_with('\n') {
        hunk.push_str("\n\\ No newline at end of file\n");
    }
    hunk
}

fn relative<'a>(path: &'a str, cwd: &Path) -> &'a str {
    Path::new(path).strip_prefix(cwd).ok().and_then(Path::to_str).unwrap_or(path)
}

fn outside_tool(name: String, call: &Call) -> Shape {
    let summary = call.arguments.as_object().filter(|given| !given.is_empty()).map(|_| call.arguments.to_string());
    let mut fields = json!({ "arguments": call.arguments, "content": content_of(call) });
    if let Some(structured) = call.result.get("structuredContent").filter(|structured| !structured.is_null()) {
        fields["structured_content"] = structured.clone();
    }
    (name, summary.unwrap_or_default(), fields)
}

/// What it returns is its card.
fn lent_tool(call: &Call) -> Shape {
    let (name, summary, fields) = match call.arguments["command"].as_str().filter(|_| call.tool == ESCALATE) {
        Some(command) => (SHELL.to_owned(), command.to_owned(), json!({ "command": command })),
        None => outside_tool(call.tool.clone(), call),
    };
    (name, summary, leading_object(&content_of(call)).unwrap_or(fields))
}

fn content_of(call: &Call) -> String {
    text_of(call.result.get("content").unwrap_or(&call.result))
}

fn agent_tool(call: &Call) -> Shape {
    let name = match &*call.tool {
        "wait" => "wait_agent".to_owned(),
        "sendInput" => "send_message".to_owned(),
        other => snake_case(other),
    };
    let summary = call.prompt.clone().unwrap_or_else(|| call.receiver_thread_ids.join(", "));
    (name, summary, json!({ "message": call.prompt, "agents": call.agents_states }))
}

fn why_failed(call: &Call) -> String {
    let said = call.error["message"].as_str().map_or_else(|| content_of(call), str::to_owned);
    if said.is_empty() { call.status.clone() } else { said }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(change: Value) -> String {
        unified_diff(&serde_json::from_value(change).unwrap(), Path::new("/p"))
    }

    #[test]
    fn bare_content_becomes_a_hunk() {
        assert_eq!(
            diff(json!({"path": "/p/f", "kind": {"type": "add"}, "diff": "a\nb"})),
            "--- /dev/null\n+++ b/f\n@@ -0,0 +1,2 @@\n+a\n+b\n\\ No newline at end of file\n"
        );
        assert_eq!(
            diff(json!({"path": "/q/f", "kind": {"type": "delete"}, "diff": "a\n"})),
            "--- /q/f\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-a\n"
        );
    }

    #[test]
    fn a_move_is_told_by_the_header_alone() {
        let kind = json!({"type": "update", "move_path": "/p/h"});
        assert_eq!(
            diff(json!({"path": "/p/g", "kind": kind, "diff": "@@ -1 +1 @@\n-a\n+c\n\n\nMoved to: /p/h"})),
            "--- a/g\n+++ b/h\n@@ -1 +1 @@\n-a\n+c\n"
        );
    }

    #[test]
    fn only_a_system_shell_is_left_out_of_a_command() {
        assert_eq!(script_of(r#"/bin/bash -lc "echo 'a b'""#), "echo 'a b'");
        for whole in ["/tmp/bash -lc ls", "/bin/bash -lc ls extra", "/bin/bash -lc 'open"] {
            assert_eq!(script_of(whole), whole);
        }
    }
}
