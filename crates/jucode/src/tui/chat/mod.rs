//! What the chat knows, and the orders that it gives.

mod events;

use std::{
    collections::VecDeque,
    path::{Path, PathBuf},
    time::Instant,
};

use jucode_protocol::{
    ApprovalMode, CommandInfo, Entry, Error, Event, ModelStatus, Page, PlanStep, Request, Result, SessionId,
    SlashCommand, Steer,
};

use super::{
    conversation::Conversation,
    dialogs,
    editor::Editor,
    menu::Menu,
    theme::{DIM, RED, YELLOW},
};
use crate::front::Heard;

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
        // Taking one would replace the whole draft.
        self.suggestions = None;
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
}
