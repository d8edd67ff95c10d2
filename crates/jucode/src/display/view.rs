//! A session's events and items as a person reads them, or as lines of JSON.

use std::collections::{HashMap, HashSet};

use anstyle::Style;
use jucode_protocol::{Action, Entry, Event, Item, PlanStatus, SessionId, SessionState, encode_event};

use super::{
    card::{self, Card},
    screen::{BOLD, CYAN, DIM, PLAIN, RED, Screen, Stream, YELLOW},
    text,
};

/// The session that a command is about.
pub(crate) struct Target {
    pub(crate) id: SessionId,
    /// Enough of the id to name it in a command.
    pub(crate) short: String,
    pub(crate) state: SessionState,
}

/// What standard output holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    /// The replies alone. Tool cards go to standard error.
    Replies,
    /// Messages, replies and tool cards.
    Conversation,
    /// Events as JSON, one a line.
    Json,
}

/// What was printed last. Blocks of different kinds stand apart.
#[derive(Clone, PartialEq, Eq)]
enum Block {
    Nothing,
    Message,
    Reply,
    /// A reply to which nothing more is added.
    WholeReply,
    /// The heading of the tool call with this id.
    Heading(String),
    Card,
    Question,
    Notice,
}

/// One session on the screen.
pub(crate) struct View<'a> {
    pub(crate) screen: &'a mut Screen,
    pub(crate) session: &'a Target,
    output: Output,
    last: Block,
    has_replied: bool,
    /// The summaries of the tool calls that run.
    running: HashMap<String, String>,
    /// The calls that block the session. A snapshot and a reopening each name them again.
    blocking: HashSet<String>,
}

impl<'a> View<'a> {
    pub(crate) fn new(screen: &'a mut Screen, session: &'a Target, output: Output) -> Self {
        Self {
            screen,
            session,
            output,
            last: Block::Nothing,
            has_replied: false,
            running: HashMap::new(),
            blocking: HashSet::new(),
        }
    }

    /// Shows an event. One from a snapshot has no `seq`.
    pub(crate) fn event(&mut self, seq: Option<u64>, event: &Event) {
        if self.output == Output::Json {
            return self.screen.json(&encode_event(&self.session.id, seq, event));
        }
        match event {
            Event::UserMessage { content, images, .. } => self.message(content, images),
            Event::Connecting => self.screen.status("waiting for the model…"),
            Event::ThinkingStart => self.screen.status("thinking…"),
            Event::AssistantStart => self.end_reply(),
            Event::AssistantDelta { delta } => self.reply(delta),
            Event::Retrying { attempt } => {
                self.end_reply();
                self.warn(&format!("The request to the model failed: retry {attempt}."));
            }
            Event::ToolStart { call_id, name, summary, .. } => self.tool_started(call_id, name, summary),
            Event::ToolUpdate { output, .. } => self.screen.status(&card::progress(output)),
            Event::ToolOutput { call_id, name, output, is_error, .. } => {
                self.tool_finished(call_id, Card::finished(name, output, *is_error));
            }
            Event::ToolUncertain { call_id, name, summary } => self.uncertain(call_id, name, summary),
            Event::ProposedPlan(plan) if plan.status == PlanStatus::Pending => {
                self.end_reply();
                self.reply(&plan.markdown);
                self.end_reply();
            }
            Event::ActionDeferred(action) => self.deferred(action),
            // The same in the daemon's words, for clients that have slash commands.
            Event::Info { message } if !self.blocking.is_empty() && message.contains("/ack") => {}
            Event::Info { message } => self.aside(message),
            Event::Error { message, .. } => self.error(message),
            Event::TurnEnded { .. } => {
                self.end_reply();
                self.screen.status("");
                self.running.clear();
                self.blocking.clear();
            }
            _ => {}
        }
    }

    /// Shows part of a conversation. If it `continues`, its first item goes on with the text on the screen.
    pub(crate) fn items(&mut self, items: &[Item], continues: bool) {
        if self.output == Output::Json {
            return self.event(None, &Event::Transcript { items: items.to_vec(), before: None });
        }
        for (at, item) in items.iter().enumerate() {
            if at > 0 || !continues {
                self.end_reply();
            }
            match &item.entry {
                Entry::User { content, images, .. } => self.message(content, images),
                Entry::Assistant { content, cut_off, .. } => {
                    self.reply(content);
                    if *cut_off {
                        self.end_reply();
                        self.aside("(cut off)");
                    }
                }
                Entry::Tool { call_id, name, summary, output, is_error } => {
                    let summary = Some(summary.as_str()).filter(|summary| !summary.is_empty());
                    self.tool_finished(call_id, Card::finished(name, output, *is_error).titled(summary));
                }
                Entry::Plan { title, content, .. } => self.reply(&format!("# {title}\n\n{content}\n")),
                Entry::Branch { label } => self.aside(&format!("Branch: {label}")),
                Entry::Compaction { summary: text } | Entry::Notice { content: text } => self.aside(text),
                Entry::Reasoning { .. } => {}
            }
        }
    }

    /// Shows a call that is about to be asked about.
    pub(crate) fn proposal(&mut self, card: &Card) {
        self.begin(Block::Question, Stream::Err);
        card.print(self.screen, Stream::Err);
    }

    /// Says something of little weight.
    pub(crate) fn aside(&mut self, text: &str) {
        self.notice(DIM, text);
    }

    /// Says something that a person should not miss.
    pub(crate) fn warn(&mut self, text: &str) {
        self.notice(YELLOW, text);
    }

    pub(crate) fn error(&mut self, text: &str) {
        self.notice(RED, &format!("Error: {text}"));
    }

    /// Marks the reply as whole, so that the next text starts a paragraph.
    pub(crate) fn end_reply(&mut self) {
        if self.last == Block::Reply {
            self.screen.end_reply();
            self.last = Block::WholeReply;
        }
    }

    fn notice(&mut self, style: Style, text: &str) {
        // A reply goes on after a notice, as after a lost connection.
        if self.last != Block::Reply {
            self.begin(Block::Notice, Stream::Err);
        }
        text.lines().for_each(|line| self.screen.line(Stream::Err, &[(style, line)]));
    }

    fn message(&mut self, content: &str, images: &[String]) {
        if self.output == Output::Conversation {
            self.begin(Block::Message, Stream::Out);
            for (at, line) in content.lines().enumerate() {
                self.screen.show(&[(CYAN, if at == 0 { "› " } else { "  " }), (BOLD, line)]);
            }
            images.iter().for_each(|path| self.screen.show(&[(DIM, "  image: "), (DIM, &text::one_line(path))]));
        }
    }

    fn reply(&mut self, more: &str) {
        if self.last != Block::Reply && !more.is_empty() {
            // Where the replies are piped on, they stand apart there too, and nothing comes before the first.
            let is_first = self.output == Output::Replies && !self.has_replied;
            self.begin(Block::Reply, if is_first { Stream::Err } else { Stream::Out });
            self.has_replied = true;
        }
        self.screen.reply(more);
    }

    fn tool_started(&mut self, call_id: &str, name: &str, summary: &str) {
        // A snapshot names the running calls again.
        if self.running.insert(call_id.to_owned(), summary.to_owned()).is_none() {
            self.begin(Block::Heading(call_id.to_owned()), self.cards());
            Card::started(name, summary).print(self.screen, self.cards());
        }
    }

    fn tool_finished(&mut self, call_id: &str, card: Card) {
        let card = card.titled(self.running.remove(call_id).as_deref());
        if matches!(&self.last, Block::Heading(id) if id == call_id) {
            self.last = Block::Card;
            card.print_lines(self.screen, self.cards());
        } else {
            self.begin(Block::Card, self.cards());
            card.print(self.screen, self.cards());
        }
    }

    fn uncertain(&mut self, call_id: &str, name: &str, summary: &str) {
        if !self.blocking.insert(call_id.to_owned()) {
            return;
        }
        self.end_reply();
        self.warn("The session is blocked: the daemon stopped while this ran, so nobody knows how far it got.");
        self.notice(PLAIN, &format!("  {name} {}", text::one_line(summary)));
        self.warn(&format!("Check what it did, then go on with `jucode session ack {}`.", self.session.short));
    }

    fn deferred(&mut self, Action { id, name, summary, .. }: &Action) {
        self.end_reply();
        self.warn(&format!("This waits for your decision: {name} {}", text::one_line(summary)));
        self.notice(PLAIN, &format!("  jucode session allow {id}\n  jucode session deny {id}"));
    }

    fn cards(&self) -> Stream {
        if self.output == Output::Conversation { Stream::Out } else { Stream::Err }
    }

    /// Starts a block, with an empty line before it where it needs one.
    fn begin(&mut self, block: Block, stream: Stream) {
        self.end_reply();
        let stands_apart = match (&self.last, &block) {
            (Block::Nothing, _) | (Block::Notice, Block::Notice) => false,
            (Block::Heading(_) | Block::Card, Block::Heading(_) | Block::Card) => false,
            _ => stream == Stream::Out || self.screen.is_shared(),
        };
        if stands_apart {
            self.screen.line(stream, &[]);
        }
        self.last = block;
    }
}
