//! Holds an agent to its limits through a hook, which Claude Code calls over the control channel before every tool.

use std::collections::HashMap;

use jucode_engine::child::{Act, Judgement, Output, json::text};
use serde_json::{Value, json};

use super::Claude;

const EVENT: &str = "PreToolUse";

/// There is one only in an agent's session.
#[derive(Default)]
pub(super) struct Guard {
    /// By the call's id, until it ends.
    decided: HashMap<String, Decided>,
}

/// What holds if Claude Code asks about a call after the hook.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decided {
    /// The command may run. Claude Code asks about every escalation, whatever the hook has said.
    Cleared,
    ForPerson,
}

impl Guard {
    /// For the first `initialize`.
    pub(super) fn hooks() -> Value {
        json!({EVENT: [{"hookCallbackIds": ["limits"]}]})
    }

    pub(super) fn take(&mut self, call_id: &str) -> Option<Decided> {
        self.decided.remove(call_id)
    }
}

impl Claude {
    pub(super) fn guard_call(&mut self, request: Value, call: &Value) {
        let input = &call["tool_input"];
        let path = ["file_path", "notebook_path", "path"].iter().find_map(|field| input[field].as_str());
        // The shell may have moved.
        let path = path.map(|path| match path.starts_with('~') {
            true => path.into(),
            false => std::path::Path::new(text(&call["cwd"])).join(path),
        });
        let act = match (text(&call["tool_name"]), input["command"].as_str(), path) {
            ("Bash" | "Monitor" | "PowerShell", Some(line), _) => {
                let escalated = !matches!(input["dangerouslyDisableSandbox"], Value::Null | Value::Bool(false));
                Act::Command { line: line.to_owned(), escalated }
            }
            ("Write" | "Edit" | "MultiEdit" | "NotebookEdit", _, Some(path)) => Act::Write(vec![path]),
            ("Read" | "Grep" | "Glob", _, Some(path)) => Act::Read(path),
            _ => return self.respond(&request, json!({})),
        };
        let command = matches!(act, Act::Command { .. }).then_some(input);
        let token = json!({"request": request, "call": call["tool_use_id"], "input": command});
        self.out.push(Output::Judge { token, act });
    }

    pub(super) fn judged(&mut self, mut token: Value, judgement: Judgement) {
        let decided = match judgement {
            Judgement::Run | Judgement::RunInstead(_) if token["input"].is_object() => Some(Decided::Cleared),
            Judgement::AskPerson => Some(Decided::ForPerson),
            _ => None,
        };
        if let Some((guard, decided)) = self.guard.as_mut().zip(decided) {
            guard.decided.insert(text(&token["call"]).to_owned(), decided);
        }
        let mut answer = match judgement {
            Judgement::Review => return self.respond(&token["request"], json!({})),
            Judgement::Run => json!({"permissionDecision": "allow"}),
            Judgement::RunInstead(words) => match shlex::try_join(words.iter().map(String::as_str)) {
                Ok(line) => {
                    token["input"]["command"] = line.into();
                    json!({"permissionDecision": "allow", "updatedInput": token["input"]})
                }
                Err(error) => json!({"permissionDecision": "deny", "permissionDecisionReason": error.to_string()}),
            },
            Judgement::Ask | Judgement::AskPerson => json!({"permissionDecision": "ask"}),
            Judgement::Refuse(reason) => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        };
        answer["hookEventName"] = EVENT.into();
        self.respond(&token["request"], json!({"hookSpecificOutput": answer}));
    }
}
