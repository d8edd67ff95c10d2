//! A message of the conversation, as both the stream and the saved files hold it.

use jucode_engine::child::json::text;
use serde::Deserialize;
use serde_json::Value;

use crate::tolerant;

/// What Claude Code names as the model of a message that it wrote itself.
const SYNTHETIC: &str = "<synthetic>";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Message {
    pub(crate) id: String,
    pub(crate) model: String,
    pub(crate) content: Value,
}

impl Message {
    pub(crate) fn is_synthetic(&self) -> bool {
        self.model == SYNTHETIC
    }
}

pub(crate) enum Block {
    Text(String),
    Thinking(String),
    Call { id: String, name: String, input: Value },
    Result { id: String, text: String, is_error: bool },
}

/// The blocks of a content that we show. A plain string is one block of text.
pub(crate) fn blocks(content: Value) -> Vec<Block> {
    match content {
        Value::String(text) => vec![Block::Text(text)],
        Value::Array(blocks) => blocks.into_iter().filter_map(block).collect(),
        _ => Vec::new(),
    }
}

/// The text blocks of a content, one a line.
pub(crate) fn text_of(content: Value) -> String {
    let text = |block| if let Block::Text(text) = block { Some(text) } else { None };
    blocks(content).into_iter().filter_map(text).collect::<Vec<_>>().join("\n")
}

fn block(mut block: Value) -> Option<Block> {
    let (input, content) = (tolerant::take(&mut block, "input"), tolerant::take(&mut block, "content"));
    let field = |name| text(&block[name]).to_owned();
    Some(match block["type"].as_str()? {
        "text" => Block::Text(field("text")),
        "thinking" => Block::Thinking(field("thinking")),
        "tool_use" => Block::Call { id: field("id"), name: field("name"), input },
        "tool_result" => {
            Block::Result { id: field("tool_use_id"), text: text_of(content), is_error: block["is_error"] == true }
        }
        _ => return None,
    })
}

/// What stands between `<tag>` and `</tag>`.
pub(crate) fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0)
}
