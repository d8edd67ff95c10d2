//! Claude Code's requests for permission, as cards.

use std::collections::{BTreeMap, HashMap};

use jucode_engine::{Answer, Ask, child::Output};
use jucode_protocol::{AlwaysScope, ApprovalRequest, Question, QuestionOption};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, elicitation::Elicitation};
use crate::{
    cards::Call,
    tolerant::{items, text},
};

/// A further request is refused while so many are open.
const OPEN_CARDS: usize = 256;

/// By the request's id as text, each with that id as it came.
pub(super) type Cards = HashMap<String, (Value, Card)>;

/// What answering a card needs.
pub(super) enum Card {
    /// `rules` would allow the like of this call for good.
    Permission {
        input: Value,
        rules: Vec<Value>,
    },
    Elicitation(Elicitation),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Permission {
    tool_name: String,
    input: Value,
    description: String,
    agent_id: Option<String>,
    permission_suggestions: Value,
    suppress_always_allow_rule: Value,
    requires_user_interaction: Value,
}

impl Permission {
    fn for_person(&self) -> bool {
        matches!(self.tool_name.as_str(), "AskUserQuestion" | "ExitPlanMode") || is_set(&self.requires_user_interaction)
    }

    /// The rules that Claude Code suggests, or else one for the whole tool. None ever allows every command.
    fn rules(&self) -> Vec<Value> {
        if self.for_person() || is_set(&self.suppress_always_allow_rule) {
            return Vec::new();
        }
        let allowing = |update: &&Value| update["type"] == "addRules" && update["behavior"] == "allow";
        let updates = items(&self.permission_suggestions).filter(allowing);
        let suggested: Vec<_> = updates.flat_map(|update| items(&update["rules"])).cloned().collect();
        if suggested.is_empty() && self.input["command"].is_null() && !self.tool_name.is_empty() {
            return vec![json!({"toolName": self.tool_name})];
        }
        suggested
    }
}

/// A flag that guards something counts as set when it can't be read.
fn is_set(flag: &Value) -> bool {
    !matches!(flag, Value::Null | Value::Bool(false))
}

impl Claude {
    pub(super) fn ask_permission(&mut self, id: Value, request: Permission) {
        let (for_person, rules) = (request.for_person(), request.rules());
        let call = Call { tool: request.tool_name, input: request.input };
        let summary = match call.tool.as_str() {
            "ExitPlanMode" => call.input["plan"].as_str().unwrap_or("Leave plan mode and begin the work").to_owned(),
            _ => Some(call.summary()).filter(|summary| !summary.is_empty()).unwrap_or(request.description),
        };
        let scopes = [AlwaysScope::Session, AlwaysScope::Project, AlwaysScope::User];
        let questions = items(&call.input["questions"]).filter(|_| call.tool == "AskUserQuestion");
        let card = ApprovalRequest {
            name: call.name().to_owned(),
            summary,
            arguments: call.input.to_string(),
            subagent_id: request.agent_id,
            diff: call.diff(),
            scopes: if rules.is_empty() { Vec::new() } else { scopes.into() },
            questions: questions.map(question).collect(),
            ..ApprovalRequest::default()
        };
        self.open_card(id, Ask { card, for_person }, Card::Permission { input: call.input, rules });
    }

    pub(super) fn open_card(&mut self, id: Value, mut ask: Ask, card: Card) {
        if self.cards.len() >= OPEN_CARDS {
            return self.refuse_request(&id, "too many are open");
        }
        ask.card.call_id = key(&id);
        self.cards.insert(key(&id), (id, card));
        self.out.push(Output::Ask(Box::new(ask)));
    }

    pub(super) fn withdraw_card(&mut self, id: &Value) {
        if self.cards.remove(&key(id)).is_some() {
            self.out.push(Output::Withdraw(key(id)));
        }
    }

    pub(super) fn answer_card(&mut self, call_id: &str, answer: Answer) {
        let Some((id, card)) = self.cards.remove(call_id) else { return };
        let response = match (card, answer) {
            (Card::Elicitation(elicitation), answer) => elicitation.response(answer),
            (Card::Permission { input, rules }, Answer::Allow { always, answers }) => {
                allow(input, rules, always, answers)
            }
            (_, Answer::Deny) => json!({"behavior": "deny", "message": "The user declined this call."}),
            (_, Answer::Expired) => json!({"behavior": "deny", "message": "The user interrupted the turn."}),
        };
        self.respond(&id, response);
    }
}

fn key(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

fn question(asked: &Value) -> Question {
    let option =
        |it| QuestionOption { label: text(it, "label").to_owned(), description: text(it, "description").to_owned() };
    Question {
        question: text(asked, "question").to_owned(),
        header: text(asked, "header").to_owned(),
        options: items(&asked["options"]).map(option).collect(),
        multi_select: asked["multiSelect"] == true,
    }
}

fn allow(mut input: Value, rules: Vec<Value>, always: Option<AlwaysScope>, answers: BTreeMap<String, String>) -> Value {
    if let Some(input) = input.as_object_mut().filter(|input| input.contains_key("questions") && !answers.is_empty()) {
        input.insert("answers".to_owned(), json!(answers));
    }
    let mut response = json!({"behavior": "allow", "updatedInput": input});
    if let Some(scope) = always.filter(|_| !rules.is_empty()) {
        let destination = match scope {
            AlwaysScope::Project => "localSettings",
            AlwaysScope::User => "userSettings",
            AlwaysScope::Session | AlwaysScope::Rule => "session",
        };
        response["updatedPermissions"] =
            json!([{"type": "addRules", "rules": rules, "behavior": "allow", "destination": destination}]);
    }
    response
}
