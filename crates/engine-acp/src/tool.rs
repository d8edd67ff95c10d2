//! An agent's tool calls, as the cards that clients draw for the built-in tools.

use std::{collections::HashMap, time::Duration};

use jucode_engine::{
    ToolResult, ToolStatus, cell_language,
    child::{
        LENT_SERVER, Output,
        json::{first_text, items, leading_object, text},
    },
};
use jucode_protocol::Event;
use serde_json::{Value, json};

use crate::content::content;

/// Calls that are remembered in one turn.
const CALLS: usize = 4096;
/// After this long, a diff is finished coarsely.
const DIFF_TIME: Duration = Duration::from_millis(20);
const PATH_FIELDS: &[&str] = &["path", "filePath", "filepath", "file_path", "absolute_path"];

/// The calls of a turn by id. One that has finished is `None`, so that a late update does not start it again.
#[derive(Default)]
pub(crate) struct Tools(HashMap<String, Option<Tool>>);

impl Tools {
    /// Takes a `tool_call` or a `tool_call_update`.
    pub(crate) fn update(&mut self, update: &Value, turn_cancelled: bool, out: &mut Vec<Output>) {
        let Some(slot) = self.slot(update) else { return };
        let Some(tool) = slot else { return };
        let before = (tool.output.len(), tool.diff.len());
        tool.merge(update);
        let status = text(&update["status"]);
        // Some agents announce a call while the model still writes its arguments.
        if matches!(status, "pending" | "") && tool.awaits_input() {
            return;
        }
        let name = tool.announce(out);
        if matches!(status, "completed" | "failed") {
            // The protocol has no status for a command that was killed, and agents call it completed.
            let was_killed = turn_cancelled && tool.kind == "execute" && tool.exit_code.is_none();
            out.push(Output::ToolFinished(tool.result(name, status == "failed" || was_killed)));
            *slot = None;
        } else if update["content"].is_array() || before != (tool.output.len(), tool.diff.len()) {
            out.push(Output::Event(Event::ToolUpdate {
                call_id: tool.id.clone(),
                name,
                output: tool.card().to_string(),
            }));
        }
    }

    /// All that is known of the call that a permission request names.
    pub(crate) fn asked_about(&mut self, call: &Value, out: &mut Vec<Output>) -> Tool {
        let Some(Some(tool)) = self.slot(call) else { return Tool::of(call) };
        tool.merge(call);
        tool.diff_approved = !tool.diff.is_empty();
        tool.announce(out);
        tool.clone()
    }

    fn slot(&mut self, update: &Value) -> Option<&mut Option<Tool>> {
        let id = first_text(update, &["toolCallId"])?;
        if self.0.len() >= CALLS {
            self.0.retain(|_, tool| tool.is_some());
        }
        if self.0.len() >= CALLS && !self.0.contains_key(id) {
            return None;
        }
        let slot = self.0.entry(id.to_owned()).or_insert_with(|| Some(Tool::default()));
        if update["sessionUpdate"] == "tool_call" {
            slot.get_or_insert_default();
        }
        Some(slot)
    }
}

/// One call. Each update replaces the fields that it has.
#[derive(Clone, Default)]
pub(crate) struct Tool {
    id: String,
    pub(crate) kind: String,
    title: String,
    own_name: String,
    /// The name under which clients were told of it.
    announced: Option<String>,
    pub(crate) input: Value,
    locations: Vec<String>,
    output: String,
    exit_code: Option<i32>,
    pub(crate) diff: String,
    diff_paths: Vec<String>,
    creates: bool,
    /// The diff that was asked about is of whole files, and a later one may be of a snippet.
    diff_approved: bool,
}

impl Tool {
    pub(crate) fn of(call: &Value) -> Self {
        let mut tool = Self::default();
        tool.merge(call);
        tool
    }

    fn merge(&mut self, update: &Value) {
        let texts = [
            ("toolCallId", &mut self.id),
            ("kind", &mut self.kind),
            ("title", &mut self.title),
            ("name", &mut self.own_name),
        ];
        for (field, own) in texts {
            first_text(update, &[field]).inspect(|new| (*new).clone_into(own));
        }
        if self.own_name.is_empty() && self.title.chars().all(|letter| letter.is_alphanumeric() || letter == '_') {
            self.own_name.clone_from(&self.title);
        }
        if !update["rawInput"].is_null() {
            self.input = update["rawInput"].clone();
        }
        if let Some(locations) = update["locations"].as_array() {
            self.locations = locations.iter().filter_map(|at| first_text(at, &["path"])).map(str::to_owned).collect();
        }
        if let Some(parts) = update["content"].as_array() {
            let words = parts.iter().filter(|part| part["type"] == "content").map(|part| content(&part["content"]));
            self.output = words.collect::<Vec<_>>().join("\n");
            self.merge_diffs(parts);
        }
        self.merge_raw_output(&update["rawOutput"]);
    }

    fn merge_diffs(&mut self, parts: &[Value]) {
        let diffs: Vec<_> = parts.iter().filter(|part| part["type"] == "diff").collect();
        if !diffs.is_empty() && !self.diff_approved {
            self.diff = diffs.iter().map(|diff| unified(diff)).collect();
            self.diff_paths = diffs.iter().map(|diff| text(&diff["path"]).to_owned()).collect();
            self.creates = diffs.iter().all(|diff| text(&diff["oldText"]).is_empty());
        }
    }

    /// Its form is each agent's own; these are the usual ones.
    fn merge_raw_output(&mut self, raw: &Value) {
        let codes = [&raw["exit_code"], &raw["exitCode"], &raw["metadata"]["exit"]];
        self.exit_code = codes.into_iter().find_map(|code| code.as_i64()?.try_into().ok()).or(self.exit_code);
        if self.output.is_empty() && !raw.is_null() {
            let fields = ["output", "aggregated_output", "stdout", "error"];
            let words = raw.as_str().or_else(|| first_text(raw, &fields));
            let is_silent = self.kind == "execute" || fields.iter().any(|field| raw[field].is_string());
            self.output = words.map_or_else(|| if is_silent { String::new() } else { raw.to_string() }, str::to_owned);
        }
    }

    fn awaits_input(&self) -> bool {
        self.announced.is_none() && self.input.as_object().is_some_and(|input| input.keys().all(|key| key == "cwd"))
    }

    fn announce(&mut self, out: &mut Vec<Output>) -> String {
        let name = self.name();
        if self.announced.replace(name.clone()).is_none() {
            out.push(Output::ToolStarted { call_id: self.id.clone(), name: name.clone(), summary: self.summary() });
        }
        name
    }

    /// The notebook's tool, if it is one. Each agent joins a server's name to a tool's in a way of its own.
    fn lent_name(&self) -> Option<&str> {
        let (_, tool) = self.own_name.split_once(LENT_SERVER)?;
        Some(tool.trim_start_matches(['_', '.', '/'])).filter(|tool| cell_language(tool).is_some())
    }

    pub(crate) fn name(&self) -> String {
        let name = match (self.kind.as_str(), self.own_name.as_str()) {
            _ if let Some(lent) = self.lent_name() => lent,
            ("execute", _) => "bash",
            ("edit", own) if self.creates || own.eq_ignore_ascii_case("write") => "write",
            ("edit", _) => "str_replace",
            ("read", _) => "read",
            ("search", _) => "ripgrep",
            ("fetch", _) => "web_fetch",
            ("other" | "", "") => "tool",
            (kind, "") => kind,
            (_, own) => own,
        };
        self.announced.clone().unwrap_or_else(|| name.to_owned())
    }

    pub(crate) fn summary(&self) -> String {
        let words = items(&self.input["command"]).map(text).collect::<Vec<_>>().join(" ");
        let paths = self.paths();
        let subject = match self.kind.as_str() {
            _ if self.lent_name().is_some() => first_text(&self.input, &["code"]),
            "execute" => {
                first_text(&self.input, &["command", "cmd"]).or(Some(words.as_str()).filter(|it| !it.is_empty()))
            }
            "edit" | "read" | "delete" => paths.first().copied(),
            "search" => first_text(&self.input, &["pattern", "query"]),
            "fetch" => first_text(&self.input, &["url"]),
            _ => None,
        };
        subject.unwrap_or(&self.title).to_owned()
    }

    /// Every file that it names, in any way.
    pub(crate) fn paths(&self) -> Vec<&str> {
        let named = self.diff_paths.iter().chain(&self.locations).map(String::as_str);
        named.chain(PATH_FIELDS.iter().filter_map(|field| self.input[field].as_str())).collect()
    }

    fn card(&self) -> Value {
        let (subject, output) = (self.summary(), &self.output);
        let mut card = match self.kind.as_str() {
            "execute" => json!({"command": subject, "exit_code": self.exit_code, "stdout": output, "stderr": ""}),
            "search" => json!({"command": subject, "path": self.paths().first(), "stdout": output, "stderr": ""}),
            "read" => json!({"path": subject, "kind": "text", "content": output}),
            "fetch" => json!({"url": subject, "text": output}),
            "edit" | "delete" => json!({"path": subject, "text": output}),
            _ => json!({"title": subject, "text": output}),
        };
        if !self.diff.is_empty() {
            (card["diff"], card["paths"]) = (json!(self.diff), json!(self.diff_paths));
        }
        card
    }

    fn result(&self, name: String, failed: bool) -> ToolResult {
        let reason = if self.output.is_empty() { "the call failed" } else { &self.output };
        let card = match self.kind.as_str() {
            _ if let Some(card) = self.lent_name().and_then(|_| leading_object(&self.output)) => card,
            "execute" if failed && self.exit_code.is_none() => json!({"command": self.summary(), "error": reason}),
            "execute" => self.card(),
            // With a path, a client would list the file as changed.
            _ if failed => json!({"title": self.summary(), "error": reason}),
            _ => self.card(),
        };
        let status =
            if failed || self.exit_code.is_some_and(|code| code != 0) { ToolStatus::Error } else { ToolStatus::Ok };
        let (call_id, text) = (self.id.clone(), card.to_string());
        ToolResult { call_id, tool: name, status, text, exit_code: self.exit_code, ..ToolResult::default() }
    }
}

fn unified(diff: &Value) -> String {
    let (path, old) = (text(&diff["path"]).trim_start_matches('/'), text(&diff["oldText"]));
    let old_name = if old.is_empty() { "/dev/null".to_owned() } else { format!("a/{path}") };
    let lines = jucode_engine::diff_lines(old, text(&diff["newText"]), DIFF_TIME);
    lines.unified_diff().header(&old_name, &format!("b/{path}")).to_string()
}
