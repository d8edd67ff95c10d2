//! Holds an agent to its limits: judges what Codex asks about, and runs the commands that leave the sandbox.

use std::{collections::HashMap, path::PathBuf};

use jucode_engine::child::{Act, Judgement, Output, json::text, rpc};
use jucode_protocol::{ApprovalRequest, Event, RuleAction, text::tail};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    approvals::{Kind, Open},
    card::{PATCH, SHELL},
    confine::Confined,
    translator::{AppServer, Purpose, Response, read},
};

pub(crate) const ESCALATE: &str = "escalate";
const TIMEOUT_MS: u64 = 10 * 60 * 1000;
/// Of each stream, the model reads the end.
const OUTPUT_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct Guard {
    /// The requests that wait for their judgement, by their id as JSON.
    pub(crate) judging: HashMap<String, Open>,
}

/// A call of [`ESCALATE`].
pub(crate) struct Escalation {
    line: String,
    cwd: PathBuf,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exit {
    exit_code: i32,
    stdout: String,
    stderr: String,
}

pub(crate) fn escalate_tool() -> Value {
    json!({
        "type": "function",
        "name": ESCALATE,
        "description": "Runs a shell command outside the sandbox, such as `git add` or `git commit`, once it is \
            approved. It is the only way out of the sandbox.",
        "inputSchema": {
            "type": "object",
            "properties": {
                "command": { "type": "string" },
                "justification": { "type": "string", "description": "Why it can't run in the sandbox." },
                "workdir": { "type": "string" },
            },
            "required": ["command", "justification"],
        },
    })
}

impl Confined {
    /// What the model must know beyond Codex's own instructions. Codex passes on no reason with a refusal.
    pub(crate) fn notes(&self) -> String {
        let way_out = self.profile.as_ref().filter(|_| !self.held).map(|_| {
            format!("`require_escalated` has no effect here. To run a command outside the sandbox, call `{ESCALATE}`.")
        });
        let forbidden = self.rules.iter().filter(|rule| rule.action == RuleAction::Forbid);
        let forbidden = forbidden.map(|rule| format!("A command rule forbids `{}`.", rule.prefix));
        way_out.into_iter().chain(forbidden).collect::<Vec<_>>().join("\n")
    }
}

impl AppServer {
    /// Takes a request that the limits decide about, and gives back any other.
    pub(crate) fn guard_request(&mut self, mut open: Open, asks_for_more: bool) -> Option<Open> {
        if self.settings.confined.is_none() {
            return Some(open);
        }
        let arguments: Value = serde_json::from_str(&open.card.arguments).unwrap_or_default();
        let paths = arguments["paths"].as_array().filter(|paths| !paths.is_empty());
        let act = match (&open.kind, open.card.name.as_str(), arguments["command"].as_str(), paths) {
            (Kind::Questions(_) | Kind::Elicitation(_) | Kind::McpTool, ..) => return Some(open),
            (_, SHELL, Some(line), _) if !asks_for_more => Act::Command { line: line.to_owned(), escalated: false },
            (_, PATCH, _, Some(paths)) => Act::Write(paths.iter().map(|path| self.cwd.join(text(path))).collect()),
            _ => {
                self.refuse_call(&open, "Only the agent's settings can widen its sandbox.");
                return None;
            }
        };
        // An answer that outlasts the call would be kept from the rules, or written to the user's files.
        (open.kind, open.card.scopes) = (Kind::Once, Vec::new());
        self.await_judgement(open, act);
        None
    }

    pub(crate) fn escalate(&mut self, request: Value, thread: String, arguments: &Value) {
        let Some(line) = arguments["command"].as_str().map(str::to_owned) else {
            return self.answer_tool(&request, Err("`command` must be a string.".to_owned()));
        };
        let cwd = arguments["workdir"].as_str().map_or_else(|| self.cwd.clone(), |named| self.cwd.join(named));
        let shown = json!({ "command": line, "cwd": cwd.to_string_lossy(), "reason": arguments["justification"], "escalate": true });
        let card = ApprovalRequest {
            name: SHELL.to_owned(),
            summary: line.clone(),
            arguments: shown.to_string(),
            subagent_id: self.is_subagent(&thread).then(|| thread.clone()),
            ..ApprovalRequest::default()
        };
        let kind = Kind::Escalation(Escalation { line: line.clone(), cwd });
        self.await_judgement(Open { request, thread, card, kind }, Act::Command { line, escalated: true });
    }

    fn await_judgement(&mut self, open: Open, act: Act) {
        self.out.push(Output::Judge { token: open.request.clone(), act });
        self.guard.judging.insert(open.request.to_string(), open);
    }

    pub(crate) fn judged(&mut self, token: &Value, judgement: Judgement) {
        let Some(open) = self.guard.judging.remove(&token.to_string()) else { return };
        match (judgement, &open.kind) {
            (Judgement::Run, Kind::Escalation(escalation)) => self.run_outside(&open, escalation, None),
            (Judgement::RunInstead(words), Kind::Escalation(it)) => self.run_outside(&open, it, Some(words)),
            (Judgement::Run, _) => {
                self.out.push(Output::Line(rpc::response(&open.request, json!({ "decision": "accept" }))));
            }
            (Judgement::Refuse(reason), _) => self.refuse_call(&open, &reason),
            (judgement, _) => self.show_card(open, judgement == Judgement::AskPerson),
        }
    }

    fn refuse_call(&mut self, open: &Open, reason: &str) {
        if matches!(open.kind, Kind::Escalation(_)) {
            return self.answer_tool(&open.request, Err(reason.to_owned()));
        }
        self.out.push(Output::Line(rpc::response(&open.request, open.kind.refuse("decline"))));
        self.emit(Event::info(reason));
    }

    pub(crate) fn run_outside(&mut self, open: &Open, escalation: &Escalation, instead: Option<Vec<String>>) {
        let line = escalation.line.clone();
        let params = json!({
            "command": instead.unwrap_or_else(|| vec!["bash".to_owned(), "-c".to_owned(), line.clone()]),
            "cwd": escalation.cwd.to_string_lossy(),
            "sandboxPolicy": { "type": "dangerFullAccess" },
            "processId": open.request.to_string(),
            "timeoutMs": TIMEOUT_MS,
        });
        let (request, thread) = (open.request.clone(), open.thread.clone());
        self.request("command/exec", params, Purpose::Escalation { request, thread, line });
    }

    pub(crate) fn escalation_ended(&mut self, request: &Value, line: &str, response: Response) {
        let card = |Exit { exit_code, stdout, stderr }| {
            let (stdout, stderr) = (tail(&stdout, OUTPUT_BYTES), tail(&stderr, OUTPUT_BYTES));
            json!({ "command": line, "exit_code": exit_code, "stdout": stdout, "stderr": stderr })
        };
        self.answer_tool(request, read(response).map(card));
    }

    /// They belong to no turn of Codex's, so its interrupt leaves them running.
    pub(crate) fn end_escalations(&mut self, of_thread: &str) {
        let running = self.pending.purposes().filter_map(|purpose| match purpose {
            Purpose::Escalation { request, thread, .. } if thread == of_thread => Some(request.to_string()),
            _ => None,
        });
        for process in running.collect::<Vec<_>>() {
            self.request("command/exec/terminate", json!({ "processId": process }), Purpose::Attempt);
        }
    }
}
