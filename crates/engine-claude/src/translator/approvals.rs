//! Claude Code's requests for permission, as cards.

use std::collections::{BTreeMap, HashMap};

use jucode_engine::{
    Answer, Ask,
    child::{Form, Output, json::items},
};
use jucode_protocol::{AlwaysScope, ApprovalRequest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, elicitation::Elicitation, guard::Decided};
use crate::cards::Call;

/// A further request is refused while so many are open.
const OPEN_CARDS: usize = 256;

#[derive(Default)]
pub(super) struct Cards {
    /// By the card's id, each with its request's. One request may take several cards.
    open: HashMap<String, (Value, Card)>,
    asked: u64,
}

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
    tool_use_id: String,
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
        let decided = self.guard.as_mut().and_then(|guard| guard.take(&request.tool_use_id));
        if self.lending.has(&request.tool_name) || decided == Some(Decided::Cleared) {
            return self.respond(&id, allow(request.input, Vec::new(), None, BTreeMap::new()));
        }
        let for_person = request.for_person() || decided == Some(Decided::ForPerson);
        // Only an agent's settings give it lasting rights.
        let rules = if self.guard.is_some() { Vec::new() } else { request.rules() };
        let call = Call { tool: request.tool_name, input: request.input };
        let summary = match call.tool.as_str() {
            "ExitPlanMode" => call.input["plan"].as_str().unwrap_or("Leave plan mode and begin the work").to_owned(),
            _ => Some(call.summary()).filter(|summary| !summary.is_empty()).unwrap_or(request.description),
        };
        let scopes = [AlwaysScope::Session, AlwaysScope::Project, AlwaysScope::User];
        let asked = if call.tool == "AskUserQuestion" { &call.input["questions"] } else { &Value::Null };
        let card = ApprovalRequest {
            name: call.name().to_owned(),
            summary,
            arguments: call.input.to_string(),
            subagent_id: request.agent_id,
            diff: call.diff(),
            scopes: if rules.is_empty() { Vec::new() } else { scopes.into() },
            questions: Form::of_questions(asked).questions(),
            ..ApprovalRequest::default()
        };
        self.open_card(id, Ask { card, for_person }, Card::Permission { input: call.input, rules });
    }

    pub(super) fn open_card(&mut self, id: Value, mut ask: Ask, card: Card) {
        if self.cards.open.len() >= OPEN_CARDS {
            return self.refuse_request(&id, "too many are open");
        }
        self.cards.asked += 1;
        ask.card.call_id = self.cards.asked.to_string();
        self.cards.open.insert(ask.card.call_id.clone(), (id, card));
        self.out.push(Output::Ask(Box::new(ask)));
    }

    pub(super) fn withdraw_card(&mut self, id: &Value) {
        let withdrawn = self.cards.open.extract_if(|_, (request, _)| request == id);
        self.out.extend(withdrawn.map(|(call_id, _)| Output::Withdraw(call_id)));
    }

    pub(super) fn answer_card(&mut self, call_id: &str, answer: Answer) {
        let Some((id, card)) = self.cards.open.remove(call_id) else { return };
        let response = match (card, answer) {
            (Card::Elicitation(elicitation), answer) => match elicitation.response(answer) {
                Ok(response) => response,
                Err(error) => {
                    self.out.push(Output::Failure(error));
                    return self.ask_elicitation(id, elicitation);
                }
            },
            (Card::Permission { input, rules }, Answer::Allow { always, answers }) => {
                allow(input, rules, always, answers)
            }
            (_, Answer::Deny) => json!({"behavior": "deny", "message": "The user declined this call."}),
            (_, Answer::Expired) => json!({"behavior": "deny", "message": "The user interrupted the turn."}),
        };
        self.respond(&id, response);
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
