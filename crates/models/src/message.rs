//! A conversation in no provider's own form. Journals keep these types, so their JSON may only ever gain fields.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One piece of a model's reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    /// Words for the user.
    Text {
        text: String,
        /// Whether it is `commentary` or the `final_answer`, where the provider says so and wants it back.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        phase: Option<String>,
    },
    /// The model's thinking, or a summary of it.
    Reasoning {
        text: String,
        /// The provider's signature or encrypted copy, which lets the model take up its thought again.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        signature: Option<String>,
        /// The provider's id for it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        /// The field that it came in, on an API whose servers disagree about that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        field: Option<String>,
        origin: Origin,
    },
    /// Thinking that only the provider can read.
    RedactedReasoning { data: String, origin: Origin },
    /// A request to run a tool; `arguments` is as the model wrote it, and may not be JSON.
    ToolCall { id: String, name: String, arguments: String },
}

impl Block {
    /// A block of plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), phase: None }
    }

    pub(crate) fn reasoning(text: String, origin: &Origin) -> Self {
        Self::Reasoning { text, signature: None, id: None, field: None, origin: origin.clone() }
    }

    pub(crate) fn is_tool_call(&self) -> bool {
        matches!(self, Self::ToolCall { .. })
    }
}

/// Who produced a piece of reasoning; it is sent back to nobody else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The `protocol` of config.json.
    pub api: String,
    /// The `provider` of config.json.
    pub provider: String,
    /// The model's name, as it was asked for.
    pub model: String,
}

/// A picture for the model to look at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Its media type, such as `image/png`.
    pub mime: String,
    /// Its bytes, in standard base64.
    pub base64: String,
}

impl Image {
    pub(crate) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.mime, self.base64)
    }
}

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    /// What the user said and showed.
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// A reply, in the provider's order.
    Assistant { blocks: Vec<Block> },
    /// The outcome of a tool call; every call needs one, right after its reply.
    ToolResult {
        call_id: String,
        output: String,
        is_error: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
}

/// A tool that the model may call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// The name to call it by.
    pub name: String,
    /// What it does, and when to use it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

/// All that a model is told for one reply.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// The system prompt.
    pub system: String,
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// The tools on offer.
    pub tools: Vec<ToolSpec>,
    /// Whether the reply must be one call of the first tool.
    pub forced: bool,
    /// The tool whose arguments are streamed as they are written.
    pub streamed_tool: Option<&'static str>,
    /// The same for every request of a conversation, so that the provider caches their common start.
    pub cache_key: Option<String>,
}
