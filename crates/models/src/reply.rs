//! What comes back from a model.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use jucode_protocol::Tokens;
use jucode_protocol::text::mend_json;

use crate::{Block, Message};

/// One step of a reply that is being written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// More words for the user.
    Text(String),
    /// More of the model's thinking.
    Reasoning(String),
    /// More of the JSON of a call of [`Request::streamed_tool`](crate::Request::streamed_tool).
    Arguments(String),
    /// The request failed and starts over after `delay`, so what was streamed before is cut off.
    Retrying { attempt: u32, delay: Duration, cause: String },
    /// The whole reply; nothing follows.
    Done(Reply),
}

/// A reply that the provider finished.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// Its pieces, in the provider's order.
    pub blocks: Vec<Block>,
    /// What it took.
    pub tokens: Tokens,
    /// Why it ended.
    pub stop: Stop,
}

/// Why a reply ended. Only one that ended for [`Stop::ToolCalls`] holds tool calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The model said all it had to say.
    Finished,
    /// The model waits for the results of its tool calls.
    ToolCalls,
    /// The reply reached its greatest length.
    OutputLimit,
    /// The model, or a filter, declined to go on.
    Refusal,
}

impl Reply {
    /// Its words for the user.
    pub fn text(&self) -> String {
        let texts = self.blocks.iter().filter_map(|block| match block {
            Block::Text { text, .. } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// Replaces the call ids that a server counts up, for a conversation whose earlier ids are no longer all in sight.
    pub fn renumber_calls(&mut self) {
        for block in &mut self.blocks {
            if let Block::ToolCall { id, .. } = block
                && id.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().is_some_and(|end| end.parse::<u16>().is_ok())
            {
                *id = new_call_id();
            }
        }
    }

    /// Makes a provider's reply keep this type's promises.
    pub(crate) fn tidied(mut self, history: &[Message]) -> Self {
        // Servers disagree on the reason that they give for a reply with calls, so the blocks decide.
        let is_whole = matches!(self.stop, Stop::Finished | Stop::ToolCalls);
        self.blocks.retain(|block| match block {
            Block::Text { text, .. } => !text.is_empty(),
            Block::ToolCall { .. } => is_whole,
            _ => true,
        });
        if self.blocks.iter().any(Block::is_tool_call) {
            self.stop = Stop::ToolCalls;
            self.tidy_calls(history);
        } else if is_whole {
            self.stop = Stop::Finished;
        }
        self
    }

    /// Some servers give no ids, or count from zero in every reply.
    fn tidy_calls(&mut self, history: &[Message]) {
        let earlier = history.iter().filter_map(|message| match message {
            Message::ToolResult { call_id, .. } => Some(call_id.as_str()),
            _ => None,
        });
        let mut taken: HashSet<&str> = earlier.chain([""]).collect();
        for block in &mut self.blocks {
            if let Block::ToolCall { id, arguments, .. } = block {
                if taken.contains(id.as_str()) {
                    *id = new_call_id();
                }
                taken.insert(id);
                *arguments = if arguments.trim().is_empty() { "{}".into() } else { mend_json(arguments).into_owned() };
            }
        }
    }
}

fn new_call_id() -> String {
    format!("call_{}", jucode_store::random_hex(12))
}

/// Deltas that wait for the caller, with neighbours of one kind merged; and the tool whose arguments are some.
#[derive(Default)]
pub(crate) struct Deltas(pub(crate) VecDeque<Progress>, pub(crate) Option<&'static str>);

impl Deltas {
    pub(crate) fn text(&mut self, delta: &str) {
        match self.0.back_mut() {
            Some(Progress::Text(text)) => text.push_str(delta),
            _ if delta.is_empty() => {}
            _ => self.0.push_back(Progress::Text(delta.to_owned())),
        }
    }

    pub(crate) fn arguments(&mut self, tool: &str, delta: &str) {
        match self.0.back_mut() {
            _ if self.1 != Some(tool) || delta.is_empty() => {}
            Some(Progress::Arguments(json)) => json.push_str(delta),
            _ => self.0.push_back(Progress::Arguments(delta.to_owned())),
        }
    }

    pub(crate) fn reasoning(&mut self, delta: &str) {
        match self.0.back_mut() {
            Some(Progress::Reasoning(text)) => text.push_str(delta),
            _ if delta.is_empty() => {}
            _ => self.0.push_back(Progress::Reasoning(delta.to_owned())),
        }
    }
}
