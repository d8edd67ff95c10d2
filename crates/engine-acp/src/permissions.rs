//! An agent's requests for permission: which become cards, and which option an answer picks.

use std::{
    collections::BTreeMap,
    path::{Component, Path},
};

use jucode_engine::{
    Answer, Ask,
    child::{
        Output,
        json::{first_text, items, text},
        rpc,
    },
};
use jucode_protocol::{AlwaysScope, ApprovalMode, ApprovalRequest, Event, Question, QuestionOption};
use serde_json::{Value, json};

use crate::{agent::Agent, tool::Tool};

/// Past this many open requests, more are cancelled at once.
const OPEN_REQUESTS: usize = 256;

/// The open requests, by their card's id. That is ours, since an agent may use one of its own again.
#[derive(Default)]
pub(crate) struct Permissions {
    open: BTreeMap<String, Request>,
    asked: u64,
}

struct Request {
    id: Value,
    options: Vec<Value>,
}

impl Request {
    fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.options.iter().filter(move |option| option["kind"] == kind)
    }

    fn first(&self, kinds: [&str; 2]) -> Option<&Value> {
        self.of_kind(kinds[0]).chain(self.of_kind(kinds[1])).next()
    }

    /// Whether the options are more than a yes and a no, so that a person must pick one.
    fn is_question(&self) -> bool {
        self.of_kind("allow_once").count() > 1 || self.first(["allow_once", "allow_always"]).is_none()
    }

    fn pick(&self, answer: &Answer) -> Option<&Value> {
        match answer {
            Answer::Allow { answers, .. } if self.is_question() => {
                self.options.iter().find(|option| answers.values().any(|picked| picked == label(option)))
            }
            Answer::Allow { always: Some(_), .. } => self.first(["allow_always", "allow_once"]),
            Answer::Allow { .. } => self.first(["allow_once", "allow_always"]),
            Answer::Deny => self.first(["reject_once", "reject_always"]),
            Answer::Expired => None,
        }
    }

    fn reply(&self, answer: &Answer) -> Output {
        let selected = self.pick(answer).map(|option| json!({"outcome": "selected", "optionId": option["optionId"]}));
        let outcome = selected.unwrap_or_else(|| json!({"outcome": "cancelled"}));
        Output::Line(rpc::response(&self.id, json!({"outcome": outcome})))
    }

    fn card(&self, call_id: String, tool: &Tool) -> Ask {
        let mut card = ApprovalRequest { call_id, name: tool.name(), summary: tool.summary(), ..Default::default() };
        card.arguments = if tool.input.is_null() { "{}".to_owned() } else { tool.input.to_string() };
        card.diff = Some(tool.diff.clone()).filter(|diff| !diff.is_empty());
        // Leaving plan mode is a person's decision, and its "always" would stop the agent from asking at all.
        let for_person = self.is_question() || tool.kind == "switch_mode";
        if self.is_question() {
            let option = |option| QuestionOption { label: label(option).to_owned(), description: String::new() };
            let question = Some(tool.summary()).filter(|it| !it.is_empty()).unwrap_or_else(|| "Which one?".to_owned());
            card.questions =
                vec![Question { question, options: self.options.iter().map(option).collect(), ..Default::default() }];
            "ask_question".clone_into(&mut card.name);
        } else if !for_person && self.of_kind("allow_always").next().is_some() {
            card.scopes = vec![AlwaysScope::Session];
        }
        Ask { card, for_person }
    }
}

fn label(option: &Value) -> &str {
    first_text(option, &["name"]).unwrap_or(text(&option["optionId"]))
}

impl Permissions {
    pub(crate) fn answer(&mut self, call_id: &str, answer: &Answer, out: &mut Vec<Output>) {
        out.extend(self.open.remove(call_id).map(|request| request.reply(answer)));
    }

    /// Cancels the request with this id of the agent's, or all of them.
    pub(crate) fn give_up(&mut self, id: Option<&Value>, out: &mut Vec<Output>) {
        for (call_id, request) in self.open.extract_if(.., |_, request| id.is_none_or(|id| *id == request.id)) {
            out.extend([request.reply(&Answer::Expired), Output::Withdraw(call_id)]);
        }
    }
}

impl Agent {
    pub(crate) fn permission_asked(&mut self, id: Value, params: &Value, out: &mut Vec<Output>) {
        let options = items(&params["options"]).filter(|option| option["optionId"].is_string());
        let request = Request { id, options: options.cloned().collect() };
        // Before the handshake's end no card can be shown.
        if request.options.is_empty() || !self.ready || self.permissions.open.len() >= OPEN_REQUESTS {
            let notice = format!("{} asked for a permission that could not be shown, and did not get it.", self.name());
            return out.extend([request.reply(&Answer::Expired), Output::Event(Event::info(notice))]);
        }
        let tool = match self.turn.as_mut().filter(|turn| turn.is_sent()) {
            Some(turn) if turn.cancelled => return out.push(request.reply(&Answer::Expired)),
            Some(turn) if params["sessionId"].as_str() == self.conversation.as_deref() => {
                turn.end_reply(out);
                turn.tools.asked_about(&params["toolCall"], out)
            }
            _ => Tool::of(&params["toolCall"]),
        };
        if self.needs_nobody(&tool) && request.of_kind("allow_once").count() == 1 {
            return out.push(request.reply(&Answer::Allow { always: None, answers: BTreeMap::new() }));
        }
        self.permissions.asked += 1;
        let call_id = self.permissions.asked.to_string();
        out.push(Output::Ask(Box::new(request.card(call_id.clone(), &tool))));
        self.permissions.open.insert(call_id, request);
    }

    /// Whether the mode allows it: an edit of the workspace's own files.
    fn needs_nobody(&self, tool: &Tool) -> bool {
        let paths = tool.paths();
        matches!(self.mode, ApprovalMode::AutoEdit | ApprovalMode::Auto)
            && tool.kind == "edit"
            && !paths.is_empty()
            && paths.iter().all(|path| self.is_plain_workspace_file(Path::new(path)))
    }

    /// Hidden files and folders are left out: they hold git's hooks and the agents' own permissions.
    fn is_plain_workspace_file(&self, path: &Path) -> bool {
        let is_plain =
            |part| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with(['.', '~']));
        self.start.cwd.join(path).strip_prefix(&self.start.cwd).is_ok_and(|rest| rest.components().all(is_plain))
    }
}
