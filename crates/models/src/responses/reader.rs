use jucode_protocol::Tokens;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::api::{Decoder, Str, counter, parse, parse_part};
use crate::reply::Deltas;
use crate::{Block, Error, Origin, Reply, Stop};

const PARAGRAPH: &str = "\n\n";

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Event<'a> {
    #[serde(rename = "type", default)]
    kind: Str<'a>,
    output_index: Option<u64>,
    delta: Option<&'a RawValue>,
    item: Option<&'a RawValue>,
    response: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Response<'a> {
    output: Option<Vec<&'a RawValue>>,
    usage: Option<Value>,
    error: Option<&'a RawValue>,
    incomplete_details: Option<Value>,
}

/// An output item, and what has been streamed of it.
struct Item {
    index: u64,
    block: Block,
    is_done: bool,
}

/// Builds a reply from Responses events.
pub(crate) struct Reader {
    origin: Origin,
    items: Vec<Item>,
    /// The tool of the call that is being written, if any tool's arguments are streamed.
    open_tool: String,
    is_refusal: bool,
    tokens: Tokens,
    stop: Option<Stop>,
}

impl Reader {
    pub(crate) fn new(origin: Origin) -> Self {
        Self {
            origin,
            items: Vec::new(),
            open_tool: String::new(),
            is_refusal: false,
            tokens: Tokens::default(),
            stop: None,
        }
    }

    /// The unfinished text or reasoning at this index, started if need be.
    fn open(&mut self, index: u64, is_reasoning: bool) -> &mut Item {
        let is_kind = |item: &Item| matches!(item.block, Block::Reasoning { .. }) == is_reasoning;
        let found = self.items.iter().rposition(|item| item.index == index && !item.is_done && is_kind(item));
        let at = found.unwrap_or_else(|| {
            let block = if is_reasoning { Block::reasoning(String::new(), &self.origin) } else { Block::text("") };
            self.items.push(Item { index, block, is_done: false });
            self.items.len() - 1
        });
        &mut self.items[at]
    }

    fn item_done(&mut self, index: u64, item: &Value, deltas: &mut Deltas) {
        let field = |name| item[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        match item["type"].as_str() {
            Some("message") => {
                self.is_refusal |= parts(item, "content").any(|part| part["type"] == "refusal");
                let open = self.open(index, false);
                open.finish(&joined(item, "content", ""), deltas);
                if let Block::Text { phase, .. } = &mut open.block {
                    *phase = field("phase");
                }
            }
            Some("reasoning") => {
                let open = self.open(index, true);
                open.finish(&[joined(item, "content", ""), joined(item, "summary", PARAGRAPH)].concat(), deltas);
                if let Block::Reasoning { signature, id, .. } = &mut open.block {
                    (*signature, *id) = (field("encrypted_content"), field("id"));
                }
            }
            Some("function_call") => {
                let [id, name, arguments] =
                    ["call_id", "name", "arguments"].map(|name| field(name).unwrap_or_default());
                self.items.push(Item { index, block: Block::ToolCall { id, name, arguments }, is_done: true });
            }
            _ => {}
        }
    }

    fn end(&mut self, response: Response, is_complete: bool, deltas: &mut Deltas) -> Result<(), Error> {
        // A server that announces no finished items still lists them here.
        if !self.items.iter().any(|item| item.is_done) {
            for (index, item) in (0..).zip(response.output.into_iter().flatten()) {
                self.item_done(index, &parse(item.get())?, deltas);
            }
        }
        let usage = response.usage.unwrap_or_default();
        let count = |place| counter(&usage, place).unwrap_or(0);
        self.tokens = Tokens {
            input_tokens: count("/input_tokens"),
            cached_input_tokens: count("/input_tokens_details/cached_tokens"),
            cache_write_tokens: count("/input_tokens_details/cache_write_tokens"),
            output_tokens: count("/output_tokens"),
            reasoning_tokens: count("/output_tokens_details/reasoning_tokens"),
        };
        self.stop = Some(match response.incomplete_details.unwrap_or_default()["reason"].as_str() {
            _ if self.is_refusal => Stop::Refusal,
            Some("content_filter") => Stop::Refusal,
            None | Some("") if is_complete => Stop::Finished,
            _ => Stop::OutputLimit,
        });
        Ok(())
    }
}

impl Item {
    fn text(&self) -> &str {
        match &self.block {
            Block::Text { text, .. } | Block::Reasoning { text, .. } => text,
            _ => "",
        }
    }

    fn append(&mut self, delta: &str, deltas: &mut Deltas) {
        match &mut self.block {
            Block::Text { text, .. } => {
                text.push_str(delta);
                deltas.text(delta);
            }
            Block::Reasoning { text, .. } => {
                text.push_str(delta);
                deltas.reasoning(delta);
            }
            _ => {}
        }
    }

    /// Streams whatever the deltas left out of the item's whole text.
    fn finish(&mut self, whole: &str, deltas: &mut Deltas) {
        self.append(whole.strip_prefix(self.text()).unwrap_or_default(), deltas);
        self.is_done = true;
    }
}

fn parts<'a>(item: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> {
    item[list].as_array().into_iter().flatten()
}

fn joined(item: &Value, list: &str, separator: &str) -> String {
    let texts = parts(item, list).filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()));
    texts.collect::<Vec<_>>().join(separator)
}

impl Decoder for Reader {
    fn event(&mut self, data: &str, deltas: &mut Deltas) -> Result<bool, Error> {
        if data == "[DONE]" {
            return Ok(true);
        }
        let event: Event = parse(data)?;
        let index = event.output_index.unwrap_or(0);
        match &*event.kind {
            "response.output_text.delta" | "response.refusal.delta" => {
                self.open(index, false).append(&parse_part::<Str>(event.delta)?, deltas);
            }
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                self.open(index, true).append(&parse_part::<Str>(event.delta)?, deltas);
            }
            "response.reasoning_summary_part.added" => {
                let open = self.open(index, true);
                open.append(if open.text().is_empty() { "" } else { PARAGRAPH }, deltas);
            }
            "response.output_item.added" if deltas.1.is_some() => {
                parse_part::<Value>(event.item)?["name"].as_str().unwrap_or_default().clone_into(&mut self.open_tool);
            }
            "response.function_call_arguments.delta" if deltas.1 == Some(&self.open_tool) => {
                deltas.arguments(&self.open_tool, &parse_part::<Str>(event.delta)?);
            }
            "response.output_item.done" => self.item_done(index, &parse_part(event.item)?, deltas),
            "response.completed" => self.end(parse_part(event.response)?, true, deltas)?,
            "response.incomplete" => self.end(parse_part(event.response)?, false, deltas)?,
            "response.failed" => {
                let error = parse_part::<Response>(event.response)?.error;
                return Err(Error::streamed(error.map_or("server_error", RawValue::get)));
            }
            kind if kind == "error" || event.error.is_some() => return Err(Error::streamed(data)),
            _ => {}
        }
        Ok(self.stop.is_some())
    }

    fn reply(&mut self) -> Option<Reply> {
        let stop = self.stop?;
        self.items.sort_by_key(|item| item.index);
        Some(Reply { blocks: self.items.drain(..).map(|item| item.block).collect(), tokens: self.tokens, stop })
    }
}
