//! What the three APIs' modules have in common.

use std::borrow::Cow;
use std::ops::Deref;

use jucode_config::{ModelSettings, Protocol};
use jucode_protocol::text::{head, mend_json};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::reply::Deltas;
use crate::{Block, Error, Origin, Reply, Request, anthropic, chat, responses};

/// The longest id, name or cache key that every provider takes.
const MAX_NAME_BYTES: usize = 64;

/// Builds a reply from one API's events.
pub(crate) trait Decoder: Send {
    /// Takes one event's data, and says whether it was the stream's last.
    fn event(&mut self, data: &str, deltas: &mut Deltas) -> Result<bool, Error>;

    /// The reply, if the provider has said that it is complete.
    fn reply(&mut self) -> Option<Reply>;
}

/// A request on its way to one model.
pub(crate) struct Outgoing<'a> {
    pub(crate) settings: &'a ModelSettings,
    pub(crate) request: &'a Request,
    pub(crate) origin: Origin,
    /// Leaves out earlier reasoning and the optional fields, after a provider has refused one of them.
    pub(crate) is_plain: bool,
}

impl<'a> Outgoing<'a> {
    pub(crate) fn new(settings: &'a ModelSettings, request: &'a Request) -> Self {
        let api = settings.protocol.as_str().to_owned();
        let origin = Origin { api, provider: settings.provider.clone(), model: settings.name.clone() };
        Self { settings, request, origin, is_plain: false }
    }

    /// The request's body, and the reader of its answer.
    pub(crate) fn encode(&self) -> Result<(Value, Box<dyn Decoder>), Error> {
        let origin = self.origin.clone();
        Ok(match self.settings.protocol {
            Protocol::Chat => (chat::body(self), Box::new(chat::Reader::new(origin))),
            Protocol::Anthropic => (anthropic::body(self), Box::new(anthropic::Reader::new(origin))),
            Protocol::Responses | Protocol::Azure => (responses::body(self), Box::new(responses::Reader::new(origin))),
            Protocol::Codex => {
                return Err(Error::fatal(
                    "The codex protocol needs a ChatGPT login, which the built-in engine cannot use: \
                     set protocol to responses in ~/.jucode/config.json, with an API key.",
                ));
            }
        })
    }

    /// The blocks of an earlier reply that this model will accept.
    pub(crate) fn sendable<'b>(&'b self, blocks: &'b [Block]) -> impl Iterator<Item = &'b Block> {
        blocks.iter().filter(|block| match block {
            Block::Text { text, .. } => !is_blank(text),
            Block::Reasoning { origin, .. } | Block::RedactedReasoning { origin, .. } => {
                *origin == self.origin && !self.is_plain
            }
            Block::ToolCall { .. } => true,
        })
    }

    /// The tool that the reply must call.
    pub(crate) fn forced_tool(&self) -> Option<&str> {
        self.request.tools.first().filter(|_| self.request.forced && !self.is_plain).map(|tool| tool.name.as_str())
    }

    pub(crate) fn cache_key(&self) -> Option<&str> {
        self.request.cache_key.as_deref().filter(|_| !self.is_plain).map(|key| head(key, MAX_NAME_BYTES))
    }
}

pub(crate) fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

/// A tool's output, which no provider wants empty.
pub(crate) fn tool_output(output: &str) -> &str {
    if is_blank(output) { "(no output)" } else { output }
}

/// A stored call's arguments, or none where the model wrote something that a provider would refuse to read back.
pub(crate) fn arguments_object(arguments: &str) -> Value {
    Value::Object(serde_json::from_str::<Map<_, _>>(&mend_json(arguments)).unwrap_or_default())
}

/// A name that a model made up, or another provider's id, in the characters that every provider takes.
pub(crate) fn safe_name(name: &str) -> String {
    let safe = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    if name.is_empty() { "_".into() } else { safe.take(MAX_NAME_BYTES).collect() }
}

/// A JSON string that is copied only when it holds an escape.
#[derive(Default, Deserialize)]
pub(crate) struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(|_| Error::unreadable(json))
}

/// A part of an event that was left unread until the event's type was known.
pub(crate) fn parse_part<'a, T: Deserialize<'a> + Default>(part: Option<&'a RawValue>) -> Result<T, Error> {
    part.map_or_else(|| Ok(T::default()), |part| parse(part.get()))
}

/// A counter of a `usage` object, of which every server leaves out different ones.
pub(crate) fn counter(usage: &Value, pointer: &str) -> Option<u64> {
    usage.pointer(pointer)?.as_u64()
}
