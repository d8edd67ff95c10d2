//! One prompt, from its sending to the agent's answer.

use std::mem;

use base64::{Engine, prelude::BASE64_STANDARD};
use jucode_engine::{
    Usage,
    child::{
        Output, Prompt, PromptImage,
        json::text,
        rpc::{self, Failure},
    },
};
use jucode_protocol::{Event, Outcome, Tokens};
use serde_json::{Value, json};
use url::Url;

use crate::{
    agent::{Agent, Purpose},
    content::content,
    settings::Setting,
    tool::Tools,
};

const OUT_OF_ROOM: &str = "The reply reached the model's output limit and was cut off. Send a message to go on.";
const OUT_OF_REQUESTS: &str = "The agent reached its limit of model requests for one turn. Send a message to go on.";
const REFUSED: &str = "The agent declined to go on, and leaves this message out of its conversation.";

#[derive(Default)]
pub(crate) struct Turn {
    /// Kept here while changes are being made.
    unsent: Option<Prompt>,
    pub(crate) cancelled: bool,
    reply_open: bool,
    message_id: String,
    pub(crate) tools: Tools,
    /// The conversation's cost so far, if the agent has said it in this turn.
    pub(crate) total_usd: Option<f64>,
    /// How full the context is. It is shown again with the turn's cost.
    pub(crate) context: Option<u64>,
}

impl Turn {
    pub(crate) fn new(prompt: Prompt) -> Self {
        Self { unsent: Some(prompt), ..Self::default() }
    }

    pub(crate) fn is_sent(&self) -> bool {
        self.unsent.is_none()
    }

    /// Streams a piece of the reply, or of the reasoning.
    pub(crate) fn stream(&mut self, chunk: &Value, is_thought: bool, out: &mut Vec<Output>) {
        let (delta, id) = (content(&chunk["content"]), text(&chunk["messageId"]));
        if delta.is_empty() {
            return;
        }
        // Thoughts may have ids of their own, and belong to the message that follows them.
        if !is_thought && !id.is_empty() && id != self.message_id {
            if !self.message_id.is_empty() {
                self.end_reply(out);
            }
            id.clone_into(&mut self.message_id);
        }
        self.reply_open = true;
        out.push(if is_thought { Output::Reasoning(delta) } else { Output::Text(delta) });
    }

    pub(crate) fn end_reply(&mut self, out: &mut Vec<Output>) {
        self.message_id.clear();
        if mem::take(&mut self.reply_open) {
            out.push(Output::Reply { uuid: None });
        }
    }
}

impl Agent {
    pub(crate) fn send_prompt(&mut self, out: &mut Vec<Output>) {
        if self.turn.take_if(|turn| turn.cancelled && !turn.is_sent()).is_some() {
            return out.push(Output::TurnEnded(Ok(Outcome::Interrupted)));
        }
        let Some(prompt) = self.turn.as_mut().and_then(|turn| turn.unsent.take()) else { return };
        // A conversation in which nothing was said is not worth resuming, and some agents can't.
        if self.start.bookmark != self.conversation {
            self.start.bookmark.clone_from(&self.conversation);
            out.extend(self.conversation.clone().map(Output::Bookmark));
        }
        let words = (!prompt.text.is_empty()).then(|| json!({"type": "text", "text": prompt.text}));
        let blocks: Vec<_> =
            words.into_iter().chain(prompt.images.iter().map(|image| self.image_block(image))).collect();
        out.push(Output::Event(Event::Connecting));
        self.request("session/prompt", json!({"sessionId": self.conversation, "prompt": blocks}), Purpose::Prompt, out);
    }

    fn image_block(&self, image: &PromptImage) -> Value {
        if self.offer.images {
            return json!({"type": "image", "mimeType": image.mime, "data": BASE64_STANDARD.encode(&image.bytes)});
        }
        let uri = Url::from_file_path(&image.path).map_or_else(|()| image.path.display().to_string(), String::from);
        let name = image.path.file_name().unwrap_or_default().to_string_lossy();
        json!({"type": "resource_link", "uri": uri, "name": name, "mimeType": image.mime})
    }

    pub(crate) fn interrupt(&mut self, out: &mut Vec<Output>) {
        match &mut self.turn {
            Some(turn) if turn.is_sent() => {
                turn.cancelled = true;
                out.push(Output::Line(rpc::notification("session/cancel", json!({"sessionId": self.conversation}))));
                self.permissions.give_up(None, out);
            }
            // It waits behind a change, whose answer ends it. Without one, the driver replaces the process.
            Some(turn) => turn.cancelled = true,
            None => {}
        }
    }

    pub(crate) fn prompted(&mut self, result: Result<Value, Failure>, out: &mut Vec<Output>) {
        let Some(mut turn) = self.turn.take() else { return };
        self.permissions.give_up(None, out);
        self.count(&turn, result.as_ref().map_or(&Value::Null, |result| &result["usage"]), out);
        let (outcome, notice) = match result.as_ref().map(|result| text(&result["stopReason"])) {
            Ok("cancelled") => (Ok(Outcome::Interrupted), None),
            // Agents say all sorts of things of a turn that they were told to end.
            _ if turn.cancelled => (Ok(Outcome::Interrupted), None),
            Ok("max_tokens") => {
                out.extend(mem::take(&mut turn.reply_open).then_some(Output::ReplyCutOff));
                (Ok(Outcome::NeedsInput), Some(OUT_OF_ROOM))
            }
            Ok("max_turn_requests") => (Ok(Outcome::NeedsInput), Some(OUT_OF_REQUESTS)),
            Ok("refusal") => (Ok(Outcome::NeedsInput), Some(REFUSED)),
            Ok(_) => (Ok(Outcome::Completed), None),
            Err(failure) => (Err(self.error(failure)), None),
        };
        self.deaf = outcome == Ok(Outcome::Interrupted);
        if outcome.is_ok() && !self.deaf {
            turn.end_reply(out);
        }
        out.extend(notice.map(|notice| Output::Event(Event::info(notice))));
        out.push(Output::TurnEnded(outcome));
    }

    fn count(&mut self, turn: &Turn, usage: &Value, out: &mut Vec<Output>) {
        let cost_usd =
            turn.total_usd.and_then(|total| Some(total - self.spent_usd.replace(total)?)).filter(|cost| *cost > 0.0);
        let usage = tokens(usage);
        if usage != Tokens::default() || cost_usd.is_some() {
            let (provider, model) = (self.name().to_owned(), self.settings.get(Setting::Model).current.clone());
            out.push(Output::Usage(Usage { provider, model, usage, cost_usd, step: None }));
        }
        out.extend(turn.context.filter(|_| cost_usd.is_some()).map(Output::Context));
    }
}

/// Agents differ on whether cached and thought tokens are part of the input and the output. Their total tells.
fn tokens(usage: &Value) -> Tokens {
    let [total, input, output, read, written, thought] =
        ["totalTokens", "inputTokens", "outputTokens", "cachedReadTokens", "cachedWriteTokens", "thoughtTokens"]
            .map(|field| usage[field].as_u64().unwrap_or(0));
    let (beyond, cached) = (total.saturating_sub(input).saturating_sub(output), read.saturating_add(written));
    let cached_apart = if beyond >= cached && (beyond != thought || cached > input) { cached } else { 0 };
    let thought_apart = if beyond - cached_apart >= thought { thought } else { 0 };
    Tokens {
        input_tokens: input + cached_apart,
        cached_input_tokens: read,
        cache_write_tokens: written,
        output_tokens: output + thought_apart,
        reasoning_tokens: thought,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_counting_gives_the_same_tokens() {
        for (input, output) in [(100, 10), (60, 10), (100, 6), (60, 6)] {
            let usage = json!({"totalTokens": 110, "inputTokens": input, "outputTokens": output, "cachedReadTokens": 40, "thoughtTokens": 4});
            let Tokens { input_tokens, cached_input_tokens, output_tokens, reasoning_tokens, .. } = tokens(&usage);
            assert_eq!(
                (input_tokens, cached_input_tokens, output_tokens, reasoning_tokens),
                (100, 40, 10, 4),
                "{usage}"
            );
        }
    }
}
