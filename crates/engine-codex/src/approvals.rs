//! Codex's requests to us. Each becomes a card or is refused in plain sight, so that nothing waits unseen.

use std::collections::{BTreeMap, HashMap};

use jucode_engine::{
    Answer, Ask,
    child::{Form, Output, rpc},
};
use jucode_protocol::{AlwaysScope, ApprovalRequest, Error, Event};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::{
    card::{PATCH, SHELL, script_of},
    guard::Escalation,
    item::snake_case,
    translator::AppServer,
};

/// Past this many open cards, a request is refused.
const CARDS: usize = 256;

#[derive(Default)]
pub(crate) struct Cards {
    open: HashMap<String, Open>,
    last_number: u64,
}

pub(crate) struct Open {
    pub(crate) request: Value,
    pub(crate) thread: String,
    pub(crate) card: ApprovalRequest,
    pub(crate) kind: Kind,
}

/// What the answer must look like.
pub(crate) enum Kind {
    /// `rule` is the prefix that Codex offers to allow for good.
    Decision {
        rule: Value,
    },
    /// A decision that holds for this call alone.
    Once,
    Escalation(Escalation),
    Permissions(Value),
    McpTool,
    Questions(Form),
    Elicitation(Form),
}

/// The fields of every kind of request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    thread_id: String,
    item_id: String,
    reason: Option<String>,
    command: Option<String>,
    cwd: Option<String>,
    grant_root: Option<String>,
    network_approval_context: Value,
    additional_permissions: Value,
    proposed_execpolicy_amendment: Value,
    permissions: Value,
    questions: Value,
    server_name: String,
    mode: String,
    message: String,
    url: Option<String>,
    requested_schema: Value,
    #[serde(rename = "_meta")]
    meta: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Resolved {
    request_id: Value,
}

type Asking = (ApprovalRequest, Kind);

impl AppServer {
    pub(crate) fn asked(&mut self, id: Value, method: &str, params: &RawValue) {
        if let Some(call) = (method == "item/tool/call").then(|| rpc::read(params)).flatten() {
            return self.tool_called(id, call);
        }
        let request = rpc::read::<Request>(params);
        let asks_for_more = request
            .as_ref()
            .is_some_and(|it| !it.additional_permissions.is_null() || !it.network_approval_context.is_null());
        let thread = request.as_ref().map(|it| it.thread_id.clone()).filter(|thread| !thread.is_empty());
        let asking = match (method, request) {
            _ if self.cards.open.len() >= CARDS => None,
            ("item/commandExecution/requestApproval", Some(request)) => Some(command(request)),
            ("item/fileChange/requestApproval", Some(request)) => Some(self.file_change(request)),
            ("item/permissions/requestApproval", Some(request)) => Some(permissions(request)),
            ("item/tool/requestUserInput", Some(request)) => questions(request),
            ("mcpServer/elicitation/request", Some(request)) => elicitation(request),
            (_, request) => method.strip_suffix("/requestApproval").map(|tool| any_tool(tool, request, params)),
        };
        let Some((mut card, kind)) = asking else {
            self.out.push(Output::Line(rpc::error(&id, rpc::METHOD_NOT_FOUND, "JuCode can't answer this request")));
            return self.emit(Event::info(format!(
                "Codex sent a request that JuCode can't answer, `{method}`; it was refused."
            )));
        };
        let thread = thread.unwrap_or_else(|| self.thread.clone());
        card.subagent_id = self.is_subagent(&thread).then(|| thread.clone());
        if let Some(open) = self.guard_request(Open { request: id, thread, card, kind }, asks_for_more) {
            self.open_card(open);
        }
    }

    fn open_card(&mut self, open: Open) {
        let for_person = matches!(open.kind, Kind::Questions(_) | Kind::Elicitation(_));
        self.show_card(open, for_person);
    }

    pub(crate) fn show_card(&mut self, mut open: Open, for_person: bool) {
        self.cards.last_number += 1;
        open.card.call_id = self.cards.last_number.to_string();
        self.out.push(Output::Ask(Box::new(Ask { card: open.card.clone(), for_person })));
        self.cards.open.insert(open.card.call_id.clone(), open);
    }

    fn file_change(&self, request: Request) -> Asking {
        let call = self.calls.card(&request.item_id);
        let paths = call.map(|call| &call.fields["paths"]);
        let arguments = json!({ "paths": paths, "grant_root": request.grant_root, "reason": request.reason });
        let summary = call.map(|call| call.summary.clone()).or(request.reason).unwrap_or_default();
        let card = ApprovalRequest {
            diff: call.and_then(|call| call.fields["diff"].as_str()).map(str::to_owned),
            scopes: vec![AlwaysScope::Session],
            ..card(PATCH, summary, arguments)
        };
        (card, Kind::Decision { rule: Value::Null })
    }

    pub(crate) fn answer(&mut self, call_id: &str, answer: Answer) {
        let Some(open) = self.cards.open.remove(call_id) else { return };
        if let Kind::Escalation(escalation) = &open.kind {
            return match answer {
                Answer::Allow { .. } => self.run_outside(&open, escalation, None),
                _ => self.answer_tool(&open.request, Err("The user declined this command.".to_owned())),
            };
        }
        let result = match answer {
            Answer::Allow { always, answers } => open.kind.allow(always, &answers),
            Answer::Deny => Ok(open.kind.refuse("decline")),
            Answer::Expired => Ok(open.kind.refuse("cancel")),
        };
        match result {
            Ok(result) => self.out.push(Output::Line(rpc::response(&open.request, result))),
            Err(error) => {
                self.fail(error);
                self.open_card(open);
            }
        }
    }

    pub(crate) fn resolved(&mut self, Resolved { request_id }: Resolved) {
        self.withdraw(|open| open.request == request_id);
    }

    pub(crate) fn withdraw_cards_of(&mut self, thread: &str) {
        self.withdraw(|open| open.thread == thread);
    }

    fn withdraw(&mut self, is_over: impl Fn(&Open) -> bool) {
        self.guard.judging.retain(|_, open| !is_over(open));
        self.out.extend(self.cards.open.extract_if(|_, open| is_over(open)).map(|(id, _)| Output::Withdraw(id)));
    }
}

impl Kind {
    fn allow(&self, always: Option<AlwaysScope>, answers: &BTreeMap<String, String>) -> Result<Value, Error> {
        Ok(match (self, always) {
            (Self::Decision { .. }, None) | (Self::Once | Self::Escalation(_), _) => json!({ "decision": "accept" }),
            (Self::Decision { rule }, Some(AlwaysScope::Rule)) => {
                json!({ "decision": { "acceptWithExecpolicyAmendment": { "execpolicy_amendment": rule } } })
            }
            (Self::Decision { .. }, Some(_)) => json!({ "decision": "acceptForSession" }),
            (Self::Permissions(asked), _) => {
                json!({ "permissions": asked, "scope": if always.is_some() { "session" } else { "turn" } })
            }
            (Self::McpTool, _) => {
                json!({ "action": "accept", "content": {}, "_meta": always.map(|_| json!({ "persist": "session" })) })
            }
            (Self::Questions(form), _) => {
                let listed = form.fill(answers)?.into_iter().map(|(id, answer)| (id, json!({ "answers": [answer] })));
                json!({ "answers": listed.collect::<Value>() })
            }
            (Self::Elicitation(form), _) => json!({ "action": "accept", "content": form.fill(answers)? }),
        })
    }

    /// After `decline` the turn goes on, and after `cancel` it does not.
    pub(crate) fn refuse(&self, how: &str) -> Value {
        match self {
            Self::Decision { .. } | Self::Once | Self::Escalation(_) => json!({ "decision": how }),
            Self::Permissions(_) => json!({ "permissions": {}, "scope": "turn" }),
            Self::Questions(_) => json!({ "answers": {} }),
            Self::McpTool | Self::Elicitation(_) => json!({ "action": how, "content": null }),
        }
    }
}

fn card(name: &str, summary: String, mut arguments: Value) -> ApprovalRequest {
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    ApprovalRequest { name: name.to_owned(), summary, arguments: arguments.to_string(), ..ApprovalRequest::default() }
}

fn command(request: Request) -> Asking {
    let (command, rule) = (request.command.as_deref().map(script_of), request.proposed_execpolicy_amendment);
    let arguments = json!({
        "command": command,
        "cwd": request.cwd,
        "reason": request.reason,
        "rule": rule,
        "network": request.network_approval_context,
        "permissions": request.additional_permissions,
    });
    let host = request.network_approval_context["host"].as_str().map(|host| format!("connect to {host}"));
    let summary = [command, host].into_iter().flatten().reduce(|command, host| format!("{command} ({host})"));
    let scopes = [AlwaysScope::Session].into_iter().chain(rule.is_array().then_some(AlwaysScope::Rule)).collect();
    let card = card(SHELL, summary.or(request.reason).unwrap_or_default(), arguments);
    (ApprovalRequest { scopes, ..card }, Kind::Decision { rule })
}

fn permissions(request: Request) -> Asking {
    let mut asked = request.permissions.as_object().cloned().unwrap_or_default();
    asked.retain(|_, wanted| !wanted.is_null());
    let asked = Value::Object(asked);
    let summary = request.reason.as_ref().map_or_else(|| asked.to_string(), |reason| format!("{reason}: {asked}"));
    let card = card("request_permissions", summary, json!({ "permissions": asked, "reason": request.reason }));
    (ApprovalRequest { scopes: vec![AlwaysScope::Session], ..card }, Kind::Permissions(asked))
}

fn questions(request: Request) -> Option<Asking> {
    let form = Form::of_questions(&request.questions);
    let questions = form.questions();
    let card = card("ask_question", questions.first()?.question.clone(), json!({ "questions": request.questions }));
    Some((ApprovalRequest { questions, ..card }, Kind::Questions(form)))
}

fn elicitation(request: Request) -> Option<Asking> {
    let Request { server_name: server, meta, message, url, .. } = request;
    if meta["codex_approval_kind"] == "mcp_tool_call" {
        let name = format!("mcp__{server}__{}", meta["tool_name"].as_str().unwrap_or("tool"));
        let offered = meta["persist"].as_array().map_or(std::slice::from_ref(&meta["persist"]), Vec::as_slice);
        let scopes = offered.contains(&json!("session")).then_some(AlwaysScope::Session).into_iter().collect();
        let arguments = meta.get("tool_params").cloned().unwrap_or_else(|| json!({}));
        return Some((ApprovalRequest { scopes, ..card(&name, message, arguments) }, Kind::McpTool));
    }
    // Any other mode wants a proof that only Codex's own apps can give.
    if url.is_none() && !request.mode.to_lowercase().ends_with("form") {
        return None;
    }
    let form = Form::of_schema(&request.requested_schema);
    Some((form.elicitation_card(&server, &message, url), Kind::Elicitation(form)))
}

/// An approval of a kind that a later Codex has.
fn any_tool(path: &str, request: Option<Request>, params: &RawValue) -> Asking {
    let name = snake_case(path.rsplit('/').next().unwrap_or(path));
    let summary = request.and_then(|request| request.reason.or(request.command)).unwrap_or_else(|| name.clone());
    (card(&name, summary, rpc::read(params).unwrap_or_default()), Kind::Decision { rule: Value::Null })
}
