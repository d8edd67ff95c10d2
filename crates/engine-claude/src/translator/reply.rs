//! The model's messages. Each block comes as deltas and then whole, though some come only whole.

use std::mem;

use jucode_engine::child::{Output, json::text};
use jucode_protocol::Event;
use serde::Deserialize;
use serde_json::Value;

use super::Claude;
use crate::{
    cards::Call,
    message::{self, Block, Message},
    tolerant,
};

/// How Claude Code ends what it says in the model's place when it has no valid login.
const SIGNED_OUT: &str = "Please run /login";

#[derive(Default)]
pub(super) struct Streaming {
    message_id: String,
    /// Deltas have come of a block that has not come whole yet.
    text: bool,
    thinking: bool,
    /// The session holds a reply that has not been ended.
    open: bool,
    error: Option<ApiError>,
}

/// A failed request, which Claude Code words as a reply.
pub(super) struct ApiError {
    pub(super) kind: String,
    pub(super) words: String,
}

impl ApiError {
    pub(super) fn is_signed_out(&self) -> bool {
        self.kind == "authentication_failed" || self.words.trim_end().ends_with(SIGNED_OUT)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Assistant {
    uuid: Option<String>,
    message: Message,
    parent_tool_use_id: Option<String>,
    agent_id: Option<String>,
    error: Option<String>,
    aborted: bool,
}

impl Claude {
    pub(super) fn stream_event(&mut self, mut event: Value) {
        match text(&event["type"]) {
            "content_block_delta" => self.delta(&event["delta"]),
            "message_start" => {
                self.working();
                self.cut_off_reply();
                let mut message = tolerant::take(&mut event, "message");
                self.reply.message_id = text(&message["id"]).to_owned();
                let usage = tolerant::read(tolerant::take(&mut message, "usage"));
                self.request_began(text(&message["model"]), usage);
            }
            "message_delta" => self.meter.update(tolerant::read(tolerant::take(&mut event, "usage"))),
            _ => {}
        }
    }

    fn delta(&mut self, delta: &Value) {
        match text(&delta["type"]) {
            "text_delta" => {
                self.reply.text = true;
                self.say(text(&delta["text"]).to_owned());
            }
            "thinking_delta" => {
                self.reply.thinking = true;
                self.think(text(&delta["thinking"]).to_owned());
            }
            _ => {}
        }
    }

    pub(super) fn assistant(&mut self, frame: Assistant) {
        if let Some(call) = frame.parent_tool_use_id {
            return self.subagent_message(frame.agent_id.unwrap_or(call), frame.message);
        }
        self.working();
        // When a stream breaks, Claude Code asks again without one.
        if frame.message.id != self.reply.message_id {
            self.cut_off_reply();
        }
        let synthetic = frame.message.is_synthetic();
        if !self.reply.text {
            let words = message::text_of(frame.message.content.clone());
            let error = ApiError { kind: frame.error.unwrap_or_default(), words };
            if !error.kind.is_empty() || error.is_signed_out() {
                self.reply.error = Some(error);
                return;
            }
        }
        for block in message::blocks(frame.message.content) {
            match block {
                Block::Thinking(whole) if !mem::take(&mut self.reply.thinking) => self.think(whole),
                Block::Text(whole) => {
                    if !mem::take(&mut self.reply.text) {
                        self.say(whole);
                    }
                    let uuid = frame.uuid.clone().filter(|_| !synthetic);
                    if frame.aborted { self.cut_off_reply() } else { self.end_reply(uuid) }
                }
                Block::Call { id, name, input } => {
                    self.end_reply(None);
                    self.call_began(id, Call { tool: name, input }, None);
                }
                Block::Thinking(_) | Block::Result { .. } => {}
            }
        }
    }

    pub(super) fn retrying(&mut self, frame: &Value) {
        // A subagent in the background retries while no turn runs.
        if !self.turns.is_idle() {
            self.cut_off_reply();
            let attempt = frame["attempt"].as_u64().and_then(|attempt| attempt.try_into().ok()).unwrap_or(1);
            self.emit(Event::Retrying { attempt });
        }
    }

    /// Ends what a turn has left open, and returns the failure that it met.
    pub(super) fn end_replies(&mut self) -> Option<ApiError> {
        if self.reply.text || self.reply.thinking {
            self.cut_off_reply()
        } else {
            self.end_reply(None)
        }
        mem::take(&mut self.reply).error
    }

    fn say(&mut self, text: String) {
        if !text.is_empty() {
            self.working();
            self.reply.open = true;
            self.out.push(Output::Text(text));
        }
    }

    fn think(&mut self, text: String) {
        if self.model.thinking && !text.is_empty() {
            self.working();
            self.reply.open = true;
            self.out.push(Output::Reasoning(text));
        }
    }

    fn end_reply(&mut self, uuid: Option<String>) {
        if mem::take(&mut self.reply.open) {
            self.out.push(Output::Reply { uuid });
        }
    }

    fn cut_off_reply(&mut self) {
        (self.reply.text, self.reply.thinking) = (false, false);
        if mem::take(&mut self.reply.open) {
            self.out.push(Output::ReplyCutOff);
        }
    }
}
