//! The model's text and reasoning, as they stream.

use std::{borrow::Cow, mem};

use jucode_engine::child::Output;
use serde::Deserialize;

use crate::translator::AppServer;

/// The items that may stream at once: a message, and a plan inside it.
const OPEN_ITEMS: usize = 8;

/// The message that is being streamed.
#[derive(Default)]
pub(crate) struct Reply {
    /// The unfinished items of its text, each with the number of bytes that were passed on.
    open: Vec<(String, usize)>,
    /// The reasoning item that was streamed last.
    reasoning: Option<String>,
    new_paragraph: bool,
    begun: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Delta<'a> {
    #[serde(borrow)]
    thread_id: Cow<'a, str>,
    #[serde(borrow)]
    pub(crate) item_id: Cow<'a, str>,
    #[serde(default)]
    pub(crate) delta: String,
}

impl AppServer {
    pub(crate) fn more_text(&mut self, Delta { thread_id, item_id, delta }: Delta) {
        if thread_id != self.thread || self.turns.running.is_none() {
            return;
        }
        let open = &mut self.reply.open;
        match open.iter_mut().find(|(id, _)| *id == item_id) {
            Some((_, bytes)) => *bytes += delta.len(),
            None => {
                open.drain(..open.len().saturating_sub(OPEN_ITEMS));
                open.push((item_id.into_owned(), delta.len()));
            }
        }
        self.reply.begun = true;
        self.out.push(Output::Text(delta));
    }

    /// Passes on what no delta brought. A plan ends the reply only if it is not inside a message.
    pub(crate) fn text_done(&mut self, item: &str, text: &str, is_message: bool) {
        let open = &mut self.reply.open;
        let streamed = open.iter().position(|(id, _)| id == item).map_or(0, |at| open.remove(at).1);
        if let Some(rest) = text.get(streamed..).filter(|rest| !rest.is_empty()) {
            self.reply.begun = true;
            self.out.push(Output::Text(rest.to_owned()));
        }
        if is_message || self.reply.open.is_empty() {
            self.end_reply();
        }
    }

    pub(crate) fn more_reasoning(&mut self, Delta { thread_id, item_id, mut delta }: Delta) {
        if thread_id != self.thread || self.turns.running.is_none() || !self.settings.shows_thinking() {
            return;
        }
        let reply = &mut self.reply;
        if reply.reasoning.as_deref() != Some(&item_id) {
            reply.new_paragraph = reply.reasoning.replace(item_id.into_owned()).is_some();
        }
        if mem::take(&mut reply.new_paragraph) {
            delta.insert_str(0, "\n\n");
        }
        reply.begun = true;
        self.out.push(Output::Reasoning(delta));
    }

    pub(crate) fn break_reasoning(&mut self, part: Delta) {
        self.reply.new_paragraph |= self.reply.reasoning.as_deref() == Some(&part.item_id);
    }

    pub(crate) fn reasoning_done(&mut self, item: &str, text: String) {
        if self.reply.reasoning.as_deref() != Some(item) && !text.is_empty() {
            self.more_reasoning(Delta { thread_id: self.thread.clone().into(), item_id: item.into(), delta: text });
        }
    }

    /// Ends the reply, unless text is still streaming.
    pub(crate) fn end_reasoning(&mut self) {
        if self.reply.open.is_empty() {
            self.end_reply();
        }
    }

    /// An item that is still open keeps its count, so that its end does not repeat it.
    pub(crate) fn end_reply(&mut self) {
        (self.reply.reasoning, self.reply.new_paragraph) = (None, false);
        if mem::take(&mut self.reply.begun) {
            self.out.push(Output::Reply { uuid: None });
        }
    }

    /// Codex drops the message that a steered one interrupts.
    pub(crate) fn cut_reply_off(&mut self) {
        self.end_reasoning();
        if mem::take(&mut self.reply).begun {
            self.out.push(Output::ReplyCutOff);
        }
    }
}
