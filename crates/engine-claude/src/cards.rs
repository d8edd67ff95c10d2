//! Claude Code's tool calls, in the names and shapes that clients draw.

use std::{fmt::Write, time::Duration};

use jucode_engine::{
    ToolResult, ToolStatus,
    child::json::{items, leading_object, text},
};
use jucode_protocol::text::head;
use serde_json::{Value, json};

use crate::message::tagged;

/// Goes before the names of the host's tools.
pub(crate) const LENT_PREFIX: &str = "mcp__jucode__";
/// The fields that say what a call acts on, the most telling first.
const TARGETS: [&str; 9] =
    ["command", "file_path", "notebook_path", "pattern", "url", "query", "description", "skill", "path"];
const SUMMARY_BYTES: usize = 4 << 10;
const DIFF_BYTES: usize = 96 << 10;
/// After this long a diff is finished coarsely.
const DIFF_TIME: Duration = Duration::from_millis(10);

/// A tool call that the model made.
pub(crate) struct Call {
    /// Claude Code's name for the tool.
    pub(crate) tool: String,
    pub(crate) input: Value,
}

impl Call {
    /// The name that clients know.
    pub(crate) fn name(&self) -> &str {
        match self.tool.as_str() {
            "Bash" => "bash",
            "Read" => "read",
            "Write" => "write",
            "Edit" | "MultiEdit" | "NotebookEdit" => "str_replace",
            "Grep" => "ripgrep",
            "Glob" => "ls",
            "WebFetch" => "web_fetch",
            "WebSearch" => "web_search",
            "TodoWrite" => "update_plan",
            "Agent" | "Task" => "spawn_agent",
            "AskUserQuestion" => "ask_question",
            other => other.strip_prefix(LENT_PREFIX).unwrap_or(other),
        }
    }

    /// What it acts on, for people.
    pub(crate) fn summary(&self) -> String {
        let question = self.input["questions"][0]["question"].as_str();
        let target = TARGETS.iter().find_map(|field| self.input[field].as_str()).or(question).unwrap_or_default();
        let shown = head(target, SUMMARY_BYTES);
        format!("{shown}{}", if shown.len() < target.len() { "…" } else { "" })
    }

    /// What an edit asks to change, as far as its arguments tell.
    pub(crate) fn diff(&self) -> Option<String> {
        let input = &self.input;
        let replacement = |edit: &Value| hunks(text(&edit["old_string"]), text(&edit["new_string"]));
        let hunks = match self.tool.as_str() {
            "Write" => hunks("", text(&input["content"])),
            "Edit" => replacement(input),
            "MultiEdit" => items(&input["edits"]).map(replacement).collect(),
            "NotebookEdit" => hunks("", text(&input["new_source"])),
            _ => return None,
        };
        Some(self.with_header(&hunks))
    }

    /// The call's card. `output` is what the model reads, and `details` is Claude Code's own form of it, if any.
    pub(crate) fn result(&self, call_id: String, output: &str, details: &Value, is_error: bool) -> ToolResult {
        let card = if is_error { self.failure(output) } else { self.success(output, details) };
        ToolResult {
            call_id,
            tool: self.name().to_owned(),
            status: if is_error { ToolStatus::Error } else { ToolStatus::Ok },
            exit_code: card["exit_code"].as_i64().and_then(|code| code.try_into().ok()),
            text: card.to_string(),
            ..ToolResult::default()
        }
    }

    fn path(&self) -> &str {
        ["file_path", "notebook_path", "path"].iter().find_map(|field| self.input[field].as_str()).unwrap_or(".")
    }

    fn success(&self, output: &str, details: &Value) -> Value {
        let (input, path) = (&self.input, self.path());
        match self.name() {
            _ if self.tool.starts_with(LENT_PREFIX) => {
                leading_object(output).unwrap_or_else(|| json!({"text": output}))
            }
            "bash" => command_card(text(&input["command"]), output, details),
            "read" => read_card(path, output, details),
            "write" | "str_replace" => json!({"path": path, "diff": self.applied_diff(details)}),
            "ripgrep" => {
                json!({"command": input["pattern"], "path": path, "exit_code": 0, "stdout": output, "stderr": ""})
            }
            "ls" => json!({"path": path, "pattern": input["pattern"], "entries": output.lines().collect::<Vec<_>>()}),
            "web_fetch" => json!({"url": input["url"], "status": details["code"], "text": output}),
            "web_search" => json!({"query": input["query"], "text": output}),
            "update_plan" => json!({"plan": items(&input["todos"])
                .map(|todo| json!({"step": todo["content"], "status": todo["status"]})).collect::<Vec<_>>()}),
            "ask_question" if details["answers"].is_object() => json!({"answers": details["answers"]}),
            // What the model is told of a subagent in the background is not meant for people.
            "spawn_agent" if details["isAsync"] == true => {
                json!({"agent_id": details["agentId"], "description": input["description"], "running": true})
            }
            _ => json!({"text": output}),
        }
    }

    fn failure(&self, output: &str) -> Value {
        let error = tagged(output, "tool_use_error").unwrap_or(output);
        let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
        let exit_code = first.strip_prefix("Exit code ").and_then(|code| code.parse::<i32>().ok());
        let command = text(&self.input["command"]);
        match (self.name(), exit_code) {
            ("bash", Some(code)) => json!({"command": command, "exit_code": code, "stdout": rest, "stderr": ""}),
            ("bash", None) => json!({"command": command, "error": error}),
            ("read" | "write" | "str_replace", _) => json!({"path": self.path(), "error": error}),
            _ if let Some(card) = leading_object(error).filter(|_| self.tool.starts_with(LENT_PREFIX)) => card,
            _ => json!({"error": error}),
        }
    }

    fn applied_diff(&self, details: &Value) -> Option<String> {
        let mut hunks = String::new();
        for hunk in items(&details["structuredPatch"]) {
            let [a, b, c, d] = ["oldStart", "oldLines", "newStart", "newLines"].map(|field| &hunk[field]);
            let _ = writeln!(hunks, "@@ -{a},{b} +{c},{d} @@");
            items(&hunk["lines"]).filter_map(Value::as_str).for_each(|line| hunks.extend([line, "\n"]));
        }
        if hunks.is_empty() { self.diff() } else { Some(self.with_header(&hunks)) }
    }

    fn with_header(&self, hunks: &str) -> String {
        let (path, shown) = (self.path().trim_start_matches('/'), head(hunks, DIFF_BYTES));
        let note = if shown.len() < hunks.len() { "\n[… the rest of the diff is left out]\n" } else { "" };
        format!("--- a/{path}\n+++ b/{path}\n{shown}{note}")
    }
}

fn hunks(old: &str, new: &str) -> String {
    let lines = jucode_engine::diff_lines(old, new, DIFF_TIME);
    lines.unified_diff().missing_newline_hint(false).to_string()
}

fn command_card(command: &str, output: &str, details: &Value) -> Value {
    let stdout = details["stdout"].as_str().unwrap_or(output);
    let mut card = json!({"command": command, "stdout": stdout, "stderr": text(&details["stderr"])});
    match details["backgroundTaskId"].as_str() {
        Some(task) => (card["running"], card["task_id"]) = (true.into(), task.into()),
        None => card["exit_code"] = 0.into(),
    }
    card
}

fn read_card(path: &str, output: &str, details: &Value) -> Value {
    let file = &details["file"];
    match text(&details["type"]) {
        "image" => json!({"path": path, "kind": "image", "mime": file["type"], "bytes": file["originalSize"]}),
        "pdf" => json!({"path": path, "kind": "binary", "bytes": file["originalSize"]}),
        _ => json!({
            "path": path,
            "kind": "text",
            "content": file["content"].as_str().unwrap_or(output),
            "offset": file["startLine"],
            "lines_read": file["numLines"],
        }),
    }
}
