//! What the chat knows, and how the session's events change that.

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    time::Instant,
};

use jucode_protocol::{
    ApprovalMode, CommandInfo, Entry, Error, Event, ModelStatus, Page, PlanStatus, PlanStep, ProposedPlan, Request,
    Result, SessionId, SlashCommand, Steer,
};

use super::{
    blocks::{Block, Tool},
    conversation::Conversation,
    dialogs,
    editor::Editor,
    menu::Menu,
    theme::{DIM, RED, YELLOW},
};
use crate::{display::card::Card, front::Heard};

/// What the chat wants done.
pub(super) enum Order {
    Send { content: String, images: Vec<String>, steer: bool },
    Op(Box<Request>),
    ReadOlder(String),
    Redraw,
    Suspend,
    Quit,
}

pub(super) struct Chat {
    pub(super) session: Session,
    pub(super) editor: Editor,
    /// The images that go with the next message.
    pub(super) images: Vec<String>,
    /// A view that a command opened. It takes every key.
    pub(super) picker: Option<Menu>,
    /// The commands that begin with the draft.
    pub(super) suggestions: Option<Menu>,
    /// Said under the draft until the next key.
    pub(super) hint: Option<&'static str>,
    pub(super) home: PathBuf,
    orders: VecDeque<Order>,
}

/// What starts afresh with another session.
pub(super) struct Session {
    pub(super) id: SessionId,
    pub(super) cwd: String,
    pub(super) conversation: Conversation,
    pub(super) model: ModelStatus,
    pub(super) mode: ApprovalMode,
    pub(super) commands: Vec<CommandInfo>,
    pub(super) context_tokens: u64,
    pub(super) cost_usd: f64,
    pub(super) plan: Vec<PlanStep>,
    pub(super) queue: Vec<String>,
    /// What it is doing, and since when it has been at work.
    pub(super) activity: Option<(&'static str, Instant)>,
    is_in_turn: bool,
    /// The first is on the screen. They take the keys only while there is no draft.
    pub(super) questions: Vec<Menu>,
}

impl Chat {
    pub(super) fn new(session: SessionId, home: &Path) -> Self {
        Self {
            session: Session::new(session),
            editor: Editor::default(),
            images: Vec::new(),
            picker: None,
            suggestions: None,
            hint: None,
            home: home.to_owned(),
            orders: VecDeque::new(),
        }
    }

    pub(super) fn is_working(&self) -> bool {
        self.session.activity.is_some()
    }

    pub(super) fn next_order(&mut self) -> Option<Order> {
        self.orders.pop_front()
    }

    pub(super) fn order(&mut self, order: Order) {
        self.orders.push_back(order);
    }

    pub(super) fn op(&mut self, request: Request) {
        self.order(Order::Op(Box::new(request)));
    }

    pub(super) fn command(&mut self, input: &str) {
        self.op(Request::SlashCommand(SlashCommand { session: self.session.id.clone(), input: input.to_owned() }));
    }

    pub(super) fn steer(&mut self, op: Steer) {
        self.op(Request::Steer(op));
    }

    /// Gives back a message that was not admitted.
    pub(super) fn refused(&mut self, error: &Error, content: &str, images: Vec<String>) {
        self.session.conversation.notice(RED, &error.message);
        self.restore(content, images);
    }

    pub(super) fn show_older(&mut self, page: Result<Page>) {
        match page {
            Ok(page) => self.session.conversation.prepend(page.items, page.before),
            Err(error) => self.session.conversation.notice(RED, &error.message),
        }
    }

    pub(super) fn hear(&mut self, heard: Heard) {
        match heard {
            Heard::Event(Some(id), event) if id != self.session.id => {
                // Any other event of another session is the last of one that was left.
                if matches!(*event, Event::Startup(_)) {
                    (self.session, self.picker) = (Session::new(id), None);
                    self.event(*event);
                }
            }
            Heard::Event(_, event) => self.event(*event),
            Heard::Closed(id) if id == self.session.id => {
                (self.session.activity, self.session.is_in_turn) = (None, false);
                self.session.conversation.notice(YELLOW, "The session has closed. A message opens it again.");
            }
            Heard::Closed(_) => {}
        }
    }

    /// Takes the events that concern the draft or the views, and passes the rest on.
    fn event(&mut self, event: Event) {
        match event {
            Event::Unqueued { content, images } => self.restore(&content, images),
            Event::ModelView { models, active_effort } => self.offer(dialogs::models(&models, &active_effort)),
            Event::ResumeView { items } => self.offer(dialogs::saved(&items)),
            Event::TreeView { nodes } => self.offer(dialogs::tree(&nodes)),
            Event::CheckpointView { items } => self.offer(dialogs::checkpoints(&items)),
            Event::FillInput { content } => self.restore(&content, Vec::new()),
            Event::Transcript { items, before } => {
                // A plan that still waits is sent again.
                self.session.withdraw(dialogs::PLAN);
                for item in &items {
                    if let Entry::User { content, .. } = &item.entry
                        && item.output_id.is_none()
                    {
                        self.editor.remember(content);
                    }
                }
                self.session.conversation.replace(items, before);
            }
            event => {
                if let Event::ApprovalResolved { call_id, .. } = &event {
                    self.picker.take_if(|picker| picker.topic == *call_id);
                }
                self.session.event(event);
            }
        }
    }

    fn offer(&mut self, view: Menu) {
        match view.is_empty() {
            true => self.session.conversation.notice(DIM, "There is nothing to choose from yet."),
            false => self.picker = Some(view),
        }
    }

    /// Puts a message back before whatever was typed since.
    fn restore(&mut self, content: &str, images: Vec<String>) {
        let gap = if self.editor.is_empty() { "" } else { "\n" };
        self.editor.set(format!("{content}{gap}{}", self.editor.text()));
        self.images.extend(images);
    }
}

impl Session {
    fn new(id: SessionId) -> Self {
        Self {
            id,
            cwd: String::new(),
            conversation: Conversation::new(),
            model: ModelStatus::default(),
            mode: ApprovalMode::default(),
            commands: Vec::new(),
            context_tokens: 0,
            cost_usd: 0.0,
            plan: Vec::new(),
            queue: Vec::new(),
            activity: None,
            is_in_turn: false,
            questions: Vec::new(),
        }
    }

    /// Takes a question, and the card that it is about, off the screen.
    pub(super) fn withdraw(&mut self, topic: &str) {
        self.questions.retain(|question| question.topic != topic);
        self.conversation.remove_proposal(topic);
    }

    fn event(&mut self, event: Event) {
        self.track_activity(&event);
        match event {
            Event::Startup(startup) => self.cwd = startup.cwd,
            Event::ModelStatus(status) => self.model = status,
            Event::ApprovalMode { mode } => self.mode = mode,
            Event::CommandList { commands } => self.commands = commands,
            Event::ContextUsage { tokens, cost, .. } => (self.context_tokens, self.cost_usd) = (tokens, cost),
            Event::Plan { plan } => self.plan = plan,
            Event::PendingMessages { messages, .. } => self.queue = messages,

            Event::ApprovalRequest(request) => {
                self.ask(dialogs::approval(&self.id, &request), Some(Card::asked(&request)))
            }
            Event::ApprovalResolved { call_id, .. } => self.withdraw(&call_id),
            Event::ActionDeferred(action) => {
                self.ask(
                    dialogs::action(&action),
                    Some(Card::proposal(&action.name, &action.summary, &action.arguments)),
                );
            }
            Event::ActionDecided { id, .. } => self.withdraw(&id),
            Event::ProposedPlan(plan) => self.show_plan(plan),
            Event::ToolUncertain { .. } => self.ask(dialogs::blocked(&self.id), None),
            Event::TurnStarted { .. } => self.withdraw(dialogs::BLOCKED),
            Event::TrustPrompt { cwd, repo_root } => self.ask(dialogs::trust(&cwd, repo_root.as_deref()), None),
            Event::TrustDecided { .. } => self.withdraw(dialogs::TRUST),
            event => self.show(event),
        }
    }

    /// Adds what an event says to the conversation.
    fn show(&mut self, event: Event) {
        let conversation = &mut self.conversation;
        match event {
            Event::UserMessage { content, images, .. } => conversation.push(Block::Message { content, images }),
            Event::AssistantStart | Event::ThinkingStart => conversation.end_stream(),
            Event::AssistantDelta { delta } => conversation.stream(Block::Reply(delta.replace('\r', ""))),
            Event::ReasoningDelta { delta } => conversation.stream(Block::Reasoning(delta)),
            Event::ToolStart { call_id, name, summary, subagent } => {
                let name = if subagent.is_some() { format!("↳ {name}") } else { name };
                conversation.push(Block::Tool(Tool { call_id, name, summary, output: String::new(), is_error: None }));
            }
            Event::ToolUpdate { call_id, output, .. } => {
                if let Some(tool) = conversation.running_tool(&call_id) {
                    tool.output = output;
                }
            }
            Event::ToolOutput { call_id, name, output, is_error, .. } => match conversation.running_tool(&call_id) {
                Some(tool) => (tool.output, tool.is_error) = (output, Some(is_error)),
                None => {
                    let (summary, is_error) = (String::new(), Some(is_error));
                    conversation.push(Block::Tool(Tool { call_id, name, summary, output, is_error }));
                }
            },
            Event::PlanDraft { id, title, append } => conversation.change_plan(&id, |plan| {
                plan.title = title;
                plan.markdown += &append;
            }),
            Event::TurnEnded { .. } => conversation.drop_plan_draft(),
            Event::SubagentLifecycle { label, status, .. } => {
                conversation.notice(DIM, &format!("Subagent {label}: {status}"))
            }
            Event::Info { message } => conversation.notice(DIM, &message),
            Event::Error { message, .. } | Event::CompactionFailed { error: message } => {
                conversation.notice(RED, &message)
            }
            _ => {}
        }
    }

    fn show_plan(&mut self, proposed: ProposedPlan) {
        match proposed.status {
            PlanStatus::Pending => self.ask(dialogs::plan(&self.id, &proposed), None),
            PlanStatus::Approved | PlanStatus::Revising => self.withdraw(dialogs::PLAN),
        }
        let ProposedPlan { id, title, markdown, status } = proposed;
        self.conversation
            .change_plan(&id, |plan| (plan.title, plan.markdown, plan.status) = (title, markdown, Some(status)));
    }

    fn ask(&mut self, question: Menu, card: Option<Card>) {
        self.withdraw(&question.topic);
        if let Some(card) = card {
            self.conversation.push(Block::Proposal { id: question.topic.clone(), card });
        }
        self.conversation.follow();
        let overtaken = self.questions.iter().position(|other| question.holds_turn && !other.holds_turn);
        self.questions.insert(overtaken.unwrap_or(self.questions.len()), question);
    }

    fn track_activity(&mut self, event: &Event) {
        match event {
            Event::TurnStarted { .. } => self.is_in_turn = true,
            Event::TurnEnded { .. } => self.is_in_turn = false,
            _ => {}
        }
        let doing = match event {
            Event::TurnStarted { .. } | Event::Connecting => "Waiting for the model",
            Event::ThinkingStart => "Thinking",
            Event::AssistantStart | Event::PlanDraft { .. } => "Writing",
            Event::ToolStart { subagent: None, .. } => "Working",
            Event::Retrying { .. } => "Trying again",
            Event::CompactionStart => "Shortening the context",
            Event::TurnEnded { .. }
            | Event::ToolOutput { .. }
            | Event::CompactionEnd
            | Event::CompactionFailed { .. }
                if !self.is_in_turn =>
            {
                return self.activity = None;
            }
            _ => return,
        };
        self.activity = Some((doing, self.activity.map_or_else(Instant::now, |(_, since)| since)));
    }
}
