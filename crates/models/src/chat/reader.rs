use jucode_protocol::Tokens;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::api::{Decoder, Str, counter, parse};
use crate::reply::Deltas;
use crate::{Block, Error, Origin, Reply, Stop};

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Chunk<'a> {
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Value>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Choice<'a> {
    delta: Option<Delta<'a>>,
    finish_reason: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Delta<'a> {
    /// A string, or on some servers a list of parts.
    content: Option<&'a RawValue>,
    reasoning_content: Option<Str<'a>>,
    reasoning: Option<Str<'a>>,
    refusal: Option<Str<'a>>,
    tool_calls: Option<Vec<CallDelta>>,
}

#[derive(Deserialize)]
struct CallDelta {
    index: Option<i64>,
    id: Option<String>,
    function: Option<Function>,
    /// Gemini's signature of the thought behind the call, which it demands back.
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    /// A piece of JSON text, or on some servers the whole object.
    arguments: Option<Value>,
}

#[derive(Default)]
struct Call {
    index: Option<i64>,
    id: String,
    name: String,
    arguments: String,
    extra_content: Option<Value>,
}

/// Builds a reply from Chat Completions chunks.
pub(crate) struct Reader {
    origin: Origin,
    reasoning: String,
    reasoning_field: Option<&'static str>,
    text: String,
    calls: Vec<Call>,
    is_refusal: bool,
    tokens: Tokens,
    stop: Option<Stop>,
}

impl Reader {
    pub(crate) fn new(origin: Origin) -> Self {
        let (reasoning, reasoning_field, text, calls, is_refusal, tokens, stop) = Default::default();
        Self { origin, reasoning, reasoning_field, text, calls, is_refusal, tokens, stop }
    }

    fn delta(&mut self, delta: Delta, deltas: &mut Deltas) -> Result<(), Error> {
        // A server that fills both fields puts the same words in each.
        let thoughts = [("reasoning_content", delta.reasoning_content), ("reasoning", delta.reasoning)];
        if let Some((field, Some(thought))) =
            thoughts.iter().find(|(_, text)| text.as_ref().is_some_and(|t| !t.is_empty()))
        {
            self.reasoning_field = Some(field);
            self.think(thought, deltas);
        }
        match delta.content.map(RawValue::get) {
            Some(parts) if parts.starts_with('[') => self.parts(&parse::<Vec<Value>>(parts)?, deltas),
            Some(text) => self.say(&parse::<Str>(text)?, deltas),
            None => {}
        }
        if let Some(refusal) = delta.refusal.filter(|refusal| !refusal.is_empty()) {
            self.is_refusal = true;
            self.say(&refusal, deltas);
        }
        delta.tool_calls.into_iter().flatten().for_each(|call| self.call(call, deltas));
        Ok(())
    }

    fn say(&mut self, text: &str, deltas: &mut Deltas) {
        self.text.push_str(text);
        deltas.text(text);
    }

    fn think(&mut self, text: &str, deltas: &mut Deltas) {
        self.reasoning.push_str(text);
        deltas.reasoning(text);
    }

    fn parts(&mut self, parts: &[Value], deltas: &mut Deltas) {
        for part in parts {
            for thought in part["thinking"].as_array().into_iter().flatten() {
                self.think(thought["text"].as_str().unwrap_or_default(), deltas);
            }
            self.say(part["text"].as_str().unwrap_or_default(), deltas);
        }
    }

    fn call(&mut self, delta: CallDelta, deltas: &mut Deltas) {
        let Function { name, arguments } = delta.function.unwrap_or_default();
        let (id, name) = (delta.id.unwrap_or_default(), name.unwrap_or_default());
        let at = self.continued_call(delta.index, &id, &name).unwrap_or_else(|| {
            self.calls.push(Call { index: delta.index, ..Call::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        if call.id.is_empty() {
            call.id = id;
        }
        if call.name.is_empty() {
            call.name = name;
        }
        match arguments {
            Some(Value::String(piece)) => {
                call.arguments.push_str(&piece);
                deltas.arguments(&call.name, &piece);
            }
            Some(whole) => call.arguments = whole.to_string(),
            None => {}
        }
        call.extra_content = call.extra_content.take().or(delta.extra_content);
    }

    /// Which call a delta goes on with. Servers leave out `index` or `id`, or give every call the same index.
    fn continued_call(&self, index: Option<i64>, id: &str, name: &str) -> Option<usize> {
        let same_index = |call: &Call| index.is_none() || call.index == index;
        let by_id = self.calls.iter().rposition(|call| same_index(call) && !id.is_empty() && call.id == id);
        let at = by_id.or_else(|| self.calls.iter().rposition(same_index))?;
        let call = &self.calls[at];
        let has_other_id = !id.is_empty() && !call.id.is_empty();
        let starts_another =
            by_id.is_none() && !name.is_empty() && !call.name.is_empty() && (has_other_id || call.is_whole());
        (!starts_another).then_some(at)
    }
}

impl Call {
    fn is_whole(&self) -> bool {
        serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }
}

impl Decoder for Reader {
    fn event(&mut self, data: &str, deltas: &mut Deltas) -> Result<bool, Error> {
        if data == "[DONE]" {
            // Not every server gives a reason, but a proxy may also close a broken stream this way.
            let has_content = !self.text.is_empty() || !self.calls.is_empty();
            self.stop = self.stop.or((has_content && self.calls.iter().all(Call::is_whole)).then_some(Stop::Finished));
            return Ok(true);
        }
        let chunk: Chunk = parse(data)?;
        if chunk.error.is_some() {
            return Err(Error::streamed(data));
        }
        if let Some(usage) = chunk.usage {
            self.tokens = tokens(&usage);
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(false) };
        self.delta(choice.delta.unwrap_or_default(), deltas)?;
        self.stop = match choice.finish_reason.as_deref() {
            None | Some("") => self.stop,
            Some("length" | "model_length") => Some(Stop::OutputLimit),
            Some("content_filter") => Some(Stop::Refusal),
            Some(reason @ ("error" | "abort" | "insufficient_system_resource")) => {
                return Err(Error::passing(&format!("The provider gave up on its reply ({reason}).")));
            }
            Some(_) => Some(Stop::Finished),
        };
        Ok(false)
    }

    fn reply(&mut self) -> Option<Reply> {
        let stop = self.stop.map(|stop| if self.is_refusal { Stop::Refusal } else { stop })?;
        let reasoning = |text, signature, field: Option<&str>| {
            let (field, origin) = (field.map(str::to_owned), self.origin.clone());
            Block::Reasoning { text, signature, id: None, field, origin }
        };
        let mut blocks = Vec::new();
        if !self.reasoning.is_empty() {
            blocks.push(reasoning(std::mem::take(&mut self.reasoning), None, self.reasoning_field));
        }
        blocks.push(Block::text(std::mem::take(&mut self.text)));
        for Call { id, name, arguments, extra_content, .. } in self.calls.drain(..) {
            blocks.extend(extra_content.map(|extra| reasoning(String::new(), Some(extra.to_string()), None)));
            blocks.extend((!name.is_empty()).then_some(Block::ToolCall { id, name, arguments }));
        }
        Some(Reply { blocks, tokens: self.tokens, stop })
    }
}

fn tokens(usage: &Value) -> Tokens {
    let count = |places: &[&str]| places.iter().find_map(|place| counter(usage, place)).unwrap_or(0);
    let (output, reasoning) = (count(&["/completion_tokens"]), count(&["/completion_tokens_details/reasoning_tokens"]));
    let input = count(&["/prompt_tokens"]);
    Tokens {
        input_tokens: input,
        cached_input_tokens: count(&[
            "/prompt_tokens_details/cached_tokens",
            "/prompt_cache_hit_tokens",
            "/cached_tokens",
        ]),
        cache_write_tokens: count(&["/prompt_tokens_details/cache_write_tokens"]),
        // Some servers count reasoning only in the total.
        output_tokens: output.max(count(&["/total_tokens"]).saturating_sub(input)),
        reasoning_tokens: reasoning,
    }
}
