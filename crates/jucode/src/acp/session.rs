//! One session's events as the protocol's updates and questions. It does no I/O.

use std::{collections::BTreeSet, path::PathBuf};

use jucode_protocol::{ApprovalRequest, Entry, Error, Event, Item, Outcome, PlanStatus, ProposedPlan, Result};
use jucode_sessions::Standing;
use serde_json::{Value, json};

use super::{settings::Settings, tools};

/// What the client is to hear.
pub(super) enum Out {
    Update(Value),
    /// A request for permission, with these parameters.
    Ask(Question, Value),
    Withdraw(Question),
    /// The prompt may be over.
    Check,
}

#[derive(PartialEq)]
pub(super) enum Question {
    Call(String),
    Plan(String),
}

/// A `session/prompt` that has not been answered.
pub(super) struct Prompt {
    pub(super) request: Value,
    is_command: bool,
    is_cancelled: bool,
    outcome: Option<Outcome>,
    failure: Option<Error>,
}

#[derive(Default)]
pub(super) struct Session {
    pub(super) settings: Settings,
    pub(super) prompt: Option<Prompt>,
    /// How many times it was checked whether the prompt is over.
    pub(super) checks: u64,
    /// The next transcript is one that `session/load` asked for.
    pub(super) replays: bool,
    takes_notices: bool,
    cwd: PathBuf,
    /// Its first settings have come. The answer that opens it tells those.
    is_open: bool,
    /// The last update was part of the agent's message, which more text would run on from.
    is_mid_message: bool,
    /// A plan that was proposed in this turn. It is asked about when that ends.
    proposed: Option<ProposedPlan>,
    /// The plan that is being asked about, which keeps the prompt open.
    asked_plan: Option<String>,
    /// The calls that the client knows and has not seen end.
    calls: BTreeSet<String>,
    outs: Vec<Out>,
}

impl Session {
    pub(super) fn new(takes_notices: bool) -> Self {
        Self { takes_notices, ..Self::default() }
    }

    pub(super) fn event(&mut self, event: Event) -> Vec<Out> {
        match event {
            Event::Startup(startup) => self.cwd = startup.cwd.into(),
            Event::CommandList { commands } => self.outs.push(Out::Update(self.settings.offer(commands))),
            Event::ModelStatus(status) => {
                self.settings.model = status;
                self.show_options();
            }
            Event::ApprovalMode { mode } => {
                self.settings.mode = mode;
                if self.is_open {
                    self.update("current_mode_update", json!({"currentModeId": mode}));
                }
                self.show_options();
                self.is_open = true;
            }
            Event::ContextUsage { tokens, cost, .. } => {
                let cost = (cost > 0.0).then(|| json!({"amount": cost, "currency": "USD"}));
                self.update(
                    "usage_update",
                    json!({"used": tokens, "size": self.settings.model.context_window, "cost": cost}),
                );
            }
            Event::Plan { plan } => {
                let entries =
                    plan.iter().map(|it| json!({"content": it.step, "status": it.status, "priority": "medium"}));
                self.update("plan", json!({"entries": entries.collect::<Vec<_>>()}));
            }
            Event::Transcript { items, .. } if std::mem::take(&mut self.replays) => {
                items.into_iter().for_each(|item| self.replay(item))
            }
            event => self.turn_event(event),
        }
        std::mem::take(&mut self.outs)
    }

    pub(super) fn begin(&mut self, request: Value, is_command: bool) {
        self.prompt = Some(Prompt { request, is_command, is_cancelled: false, outcome: None, failure: None });
        self.is_mid_message = false;
    }

    pub(super) fn cancel(&mut self) -> Vec<Out> {
        self.prompt.iter_mut().for_each(|prompt| prompt.is_cancelled = true);
        self.settle_plan(false)
    }

    /// Ends the question about a plan, if there is one.
    pub(super) fn settle_plan(&mut self, is_approved: bool) -> Vec<Out> {
        if let Some(id) = self.asked_plan.take() {
            let status = if is_approved { "completed" } else { "failed" };
            self.update("tool_call_update", json!({"toolCallId": id, "status": status}));
            self.outs.push(Out::Withdraw(Question::Plan(id)));
        }
        self.outs.push(Out::Check);
        std::mem::take(&mut self.outs)
    }

    pub(super) fn notice(&mut self, severity: &str, words: &str) -> Vec<Out> {
        self.tell(severity, words);
        std::mem::take(&mut self.outs)
    }

    /// If the prompt is over: its request, the answer, and what goes before that.
    pub(super) fn conclude(&mut self, standing: Result<Standing>) -> Option<(Value, Result<Value>, Vec<Out>)> {
        if self.asked_plan.is_some() || standing.as_ref().is_ok_and(|standing| standing.working) {
            return None;
        }
        let Prompt { request, is_cancelled, outcome, failure, .. } = self.prompt.take()?;
        let answer = match (outcome, failure.or(standing.err())) {
            _ if is_cancelled => Ok("cancelled"),
            (None | Some(Outcome::Failed), Some(failure)) => Err(Error::unavailable(failure.message)),
            (outcome, failure) => {
                failure.inspect(|failure| self.tell("error", &failure.message));
                Ok(if outcome == Some(Outcome::Interrupted) { "cancelled" } else { "end_turn" })
            }
        };
        Some((request, answer.map(|reason| json!({"stopReason": reason})), std::mem::take(&mut self.outs)))
    }

    fn turn_event(&mut self, event: Event) {
        match event {
            Event::AssistantStart if self.is_mid_message => self.say("\n\n"),
            Event::AssistantDelta { delta } => self.say(&delta),
            Event::ReasoningDelta { delta } => self.chunk("agent_thought_chunk", &delta),
            Event::ApprovalRequest(request) => self.ask(&request),
            Event::ApprovalResolved { call_id, .. } => self.outs.push(Out::Withdraw(Question::Call(call_id))),
            Event::ToolStart { call_id, name, summary, .. } => {
                let mut call = tools::call(&self.cwd, &call_id, &name, &summary);
                call["status"] = json!("in_progress");
                self.announce(call_id, call);
            }
            Event::ToolUpdate { call_id, name, output } if self.calls.contains(&call_id) => {
                self.update("tool_call_update", tools::output(&self.cwd, &call_id, &name, &output, None));
            }
            Event::ToolOutput { call_id, name, output, is_error, .. } => {
                self.finish_call(&call_id, &name, "", &output, is_error)
            }
            Event::TurnEnded { outcome, .. } => {
                for call_id in std::mem::take(&mut self.calls) {
                    self.update("tool_call_update", json!({"toolCallId": call_id, "status": "failed"}));
                }
                self.prompt.iter_mut().for_each(|prompt| prompt.outcome = Some(outcome));
                if let Some(plan) =
                    self.proposed.take().filter(|_| self.prompt.as_ref().is_some_and(|it| !it.is_cancelled))
                {
                    self.ask_about_plan(plan);
                }
                self.outs.push(Out::Check);
            }
            Event::TurnStarted { .. } => self.proposed = None,
            Event::ProposedPlan(plan) => self.proposed = Some(plan).filter(|plan| plan.status == PlanStatus::Pending),
            Event::ActionDecided { .. } => self.outs.push(Out::Check),
            Event::Error { message, code, .. } => match &mut self.prompt {
                Some(prompt) => prompt.failure = Some(Error { code, message }),
                None => self.tell("error", &message),
            },
            event => words(event).into_iter().for_each(|words| self.tell("info", &words)),
        }
    }

    fn ask(&mut self, request: &ApprovalRequest) {
        let call = tools::proposal(&self.cwd, request);
        self.announce(request.call_id.clone(), call.clone());
        let always = format!("Always allow {} in this session", request.name);
        let always = (!request.scopes.is_empty()).then(|| option("always", &always, "allow_always"));
        let options =
            [Some(option("allow", "Allow", "allow_once")), always, Some(option("deny", "Deny", "reject_once"))];
        let params = json!({"toolCall": call, "options": options.into_iter().flatten().collect::<Vec<_>>()});
        self.outs.push(Out::Ask(Question::Call(request.call_id.clone()), params));
    }

    fn ask_about_plan(&mut self, ProposedPlan { id, title, markdown, .. }: ProposedPlan) {
        self.paragraph(&markdown);
        let title = format!("Carry out the plan “{title}”");
        let call = json!({"toolCallId": id, "title": title, "kind": "switch_mode", "status": "pending"});
        self.update("tool_call", call.clone());
        // The ids of those that approve are the modes in which the work goes on.
        let options = [
            option("auto-edit", "Yes, and edit without asking", "allow_always"),
            option("manual", "Yes, and ask before each edit and command", "allow_once"),
            option("deny", "No, keep planning", "reject_once"),
        ];
        self.asked_plan = Some(id.clone());
        self.outs.push(Out::Ask(Question::Plan(id), json!({"toolCall": call, "options": options})));
    }

    fn announce(&mut self, call_id: String, call: Value) {
        let kind = if self.calls.insert(call_id) { "tool_call" } else { "tool_call_update" };
        self.update(kind, call);
    }

    fn finish_call(&mut self, call_id: &str, name: &str, summary: &str, output: &str, is_error: bool) {
        if !self.calls.remove(call_id) {
            self.update("tool_call", tools::call(&self.cwd, call_id, name, summary));
        }
        self.update("tool_call_update", tools::output(&self.cwd, call_id, name, output, Some(is_error)));
    }

    fn replay(&mut self, item: Item) {
        match item.entry {
            Entry::User { content, images, .. } => {
                self.chunk("user_message_chunk", &content);
                for path in images {
                    let link = json!({"type": "resource_link", "name": "image", "uri": format!("file://{path}")});
                    self.update("user_message_chunk", json!({"content": link}));
                }
            }
            Entry::Assistant { content, .. } | Entry::Plan { content, .. } | Entry::Notice { content } => {
                self.paragraph(&content)
            }
            Entry::Reasoning { content } => self.chunk("agent_thought_chunk", &content),
            Entry::Tool { call_id, name, summary, output, is_error } => {
                self.finish_call(&call_id, &name, &summary, &output, is_error)
            }
            _ => {}
        }
    }

    fn show_options(&mut self) {
        if self.is_open {
            self.update("config_option_update", json!({"configOptions": self.settings.options()}));
        }
    }

    /// What answers a command is the agent's message. Anything else stays out of the conversation if it can.
    fn tell(&mut self, severity: &str, words: &str) {
        let (is_command, is_cancelled) =
            self.prompt.as_ref().map_or((false, false), |it| (it.is_command, it.is_cancelled));
        match words.trim() {
            "" => {}
            _ if is_cancelled => {}
            words if self.takes_notices && !is_command => {
                self.update("notice", json!({"severity": severity, "title": words}))
            }
            words => self.paragraph(words),
        }
    }

    fn paragraph(&mut self, words: &str) {
        self.say(&format!("{}{words}", if self.is_mid_message { "\n\n" } else { "" }));
    }

    fn say(&mut self, words: &str) {
        self.chunk("agent_message_chunk", words);
    }

    fn chunk(&mut self, kind: &str, text: &str) {
        self.update(kind, json!({"content": {"type": "text", "text": text}}));
    }

    fn update(&mut self, kind: &str, mut fields: Value) {
        if kind.ends_with("_chunk") || kind.starts_with("tool_call") {
            self.is_mid_message = kind == "agent_message_chunk";
        }
        fields["sessionUpdate"] = kind.into();
        self.outs.push(Out::Update(fields));
    }
}

fn option(id: &str, name: &str, kind: &str) -> Value {
    json!({"optionId": id, "name": name, "kind": kind})
}

/// The events that the protocol has no update for, in words.
fn words(event: Event) -> Option<String> {
    let current = |is_current| if is_current { " (current)" } else { "" };
    Some(match event {
        Event::Info { message } => message,
        Event::ModelView { models, .. } => {
            models.iter().map(|it| format!("- {}{}\n", it.model, current(it.active))).collect()
        }
        Event::TreeView { nodes } => {
            nodes.iter().map(|it| format!("- `/checkout {}` {}{}\n", it.id, it.label, current(it.active))).collect()
        }
        Event::CheckpointView { items } => {
            items.iter().map(|it| format!("- `/rewind {}` {}\n", it.id, it.label)).collect()
        }
        Event::FillInput { content } => format!("This request was taken back:\n\n{content}"),
        Event::TrustPrompt { cwd, .. } => {
            format!("{cwd} brings its own skills or commands. Send /trust yes to use them.")
        }
        Event::ActionDeferred(action) => format!(
            "`{}` ({}) waits for a decision, which `jucode --resume {}` asks for.",
            action.name, action.summary, action.session_id
        ),
        _ => return None,
    })
}
