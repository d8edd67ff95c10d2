use jucode_protocol::Tokens;
use serde::Deserialize;
use serde_json::Value;

use crate::api::{Decoder, Str, counter, parse};
use crate::reply::Deltas;
use crate::{Block, Error, Origin, Reply, Stop};

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Event<'a> {
    #[serde(rename = "type", default)]
    kind: Str<'a>,
    index: Option<u64>,
    delta: Option<Delta<'a>>,
    content_block: Option<Box<Value>>,
    message: Option<Box<Value>>,
    usage: Option<Box<Value>>,
    error: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Delta<'a> {
    text: Option<Str<'a>>,
    thinking: Option<Str<'a>>,
    signature: Option<Str<'a>>,
    partial_json: Option<Str<'a>>,
    stop_reason: Option<Str<'a>>,
}

/// Builds a reply from Messages events.
pub(crate) struct Reader {
    origin: Origin,
    blocks: Vec<(u64, Block)>,
    /// Here the input leaves out what was read from the cache or written to it.
    usage: Tokens,
    stop: Option<Stop>,
}

impl Reader {
    pub(crate) fn new(origin: Origin) -> Self {
        Self { origin, blocks: Vec::new(), usage: Tokens::default(), stop: None }
    }

    fn start_block(&mut self, index: u64, block: &Value, deltas: &mut Deltas) -> Result<(), Error> {
        let field = |name| block[name].as_str().unwrap_or_default().to_owned();
        let started = match block["type"].as_str() {
            Some("text") => Block::text(""),
            Some("thinking") => Block::reasoning(String::new(), &self.origin),
            Some("redacted_thinking") => Block::RedactedReasoning { data: field("data"), origin: self.origin.clone() },
            Some("tool_use") => {
                let given = block["input"].as_object().is_some_and(|input| !input.is_empty());
                let arguments = if given { block["input"].to_string() } else { String::new() };
                Block::ToolCall { id: field("id"), name: field("name"), arguments }
            }
            _ => return Ok(()),
        };
        self.blocks.push((index, started));
        // A block may start with some of its content, under the names that its deltas use.
        self.extend_block(index, parse(&block.to_string())?, deltas);
        Ok(())
    }

    fn extend_block(&mut self, index: u64, delta: Delta, deltas: &mut Deltas) {
        match self.blocks.iter_mut().rfind(|(at, _)| *at == index).map(|(_, block)| block) {
            Some(Block::Text { text, .. }) => {
                let more = delta.text.unwrap_or_default();
                text.push_str(&more);
                deltas.text(&more);
            }
            Some(Block::Reasoning { text, signature, .. }) => {
                let more = delta.thinking.unwrap_or_default();
                text.push_str(&more);
                deltas.reasoning(&more);
                if let Some(signed) = delta.signature.filter(|signed| !signed.is_empty()) {
                    *signature = Some(signed.to_string());
                }
            }
            Some(Block::ToolCall { name, arguments, .. }) => {
                let more = delta.partial_json.unwrap_or_default();
                arguments.push_str(&more);
                deltas.arguments(name, &more);
            }
            Some(Block::RedactedReasoning { .. }) | None => {}
        }
    }

    /// Counters are running totals, and an event may leave out those that have not changed.
    fn count(&mut self, usage: &Value) {
        let Tokens { input_tokens, cached_input_tokens, cache_write_tokens, output_tokens, reasoning_tokens } =
            &mut self.usage;
        for (place, total) in [
            ("/input_tokens", input_tokens),
            ("/cache_read_input_tokens", cached_input_tokens),
            ("/cache_creation_input_tokens", cache_write_tokens),
            ("/output_tokens", output_tokens),
            ("/output_tokens_details/thinking_tokens", reasoning_tokens),
        ] {
            *total = counter(usage, place).filter(|&count| count > 0).unwrap_or(*total);
        }
    }
}

impl Decoder for Reader {
    fn event(&mut self, data: &str, deltas: &mut Deltas) -> Result<bool, Error> {
        if data == "[DONE]" {
            return Ok(true);
        }
        let event: Event = parse(data)?;
        let (index, delta) = (event.index.unwrap_or(0), event.delta.unwrap_or_default());
        match &*event.kind {
            "content_block_delta" => self.extend_block(index, delta, deltas),
            "content_block_start" => self.start_block(index, &event.content_block.unwrap_or_default(), deltas)?,
            "message_start" => self.count(&event.message.unwrap_or_default()["usage"]),
            "message_delta" => {
                self.count(&event.usage.unwrap_or_default());
                self.stop = delta.stop_reason.as_deref().map(stop).or(self.stop);
            }
            "message_stop" => {
                self.stop = self.stop.or(Some(Stop::Finished));
                return Ok(true);
            }
            kind if kind == "error" || event.error.is_some() => return Err(Error::streamed(data)),
            _ => {}
        }
        Ok(false)
    }

    fn reply(&mut self) -> Option<Reply> {
        let cached = self.usage.cached_input_tokens.saturating_add(self.usage.cache_write_tokens);
        let tokens = Tokens { input_tokens: self.usage.input_tokens.saturating_add(cached), ..self.usage };
        Some(Reply { stop: self.stop?, blocks: self.blocks.drain(..).map(|(_, block)| block).collect(), tokens })
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "max_tokens" | "model_context_window_exceeded" => Stop::OutputLimit,
        "refusal" => Stop::Refusal,
        _ => Stop::Finished,
    }
}
