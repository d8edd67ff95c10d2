//! One line of a saved conversation.

use jucode_engine::child::json::items;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    message::{self, Message, tagged},
    tolerant,
};

/// How the messages begin that Claude Code writes in the user's name.
const NOT_TYPED: [&str; 6] = [
    "<local-command-",
    "<task-notification>",
    "<system-reminder>",
    "<bash-stdout>",
    "<bash-stderr>",
    "[Request interrupted by user",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Entry {
    #[serde(rename = "type")]
    pub(super) kind: String,
    pub(super) uuid: Option<String>,
    pub(super) cwd: Option<String>,
    pub(super) message: Message,
    pub(super) tool_use_result: Value,
    pub(super) custom_title: Option<String>,
    pub(super) ai_title: Option<String>,
    pub(super) last_prompt: Option<String>,
    is_meta: bool,
    is_compact_summary: bool,
    origin: Value,
    attachment: Value,
}

impl Entry {
    /// `None` for a line that is damaged.
    pub(super) fn of(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok().map(tolerant::read)
    }

    /// What the user typed, if this is such a message.
    pub(super) fn typed(&self) -> Option<String> {
        let content = match self.kind.as_str() {
            "user" => &self.message.content,
            // A message that joined a running turn.
            "attachment" if self.attachment["type"] == "queued_command" => &self.attachment["prompt"],
            _ => return None,
        };
        if self.is_meta || self.is_compact_summary || self.origin["kind"] == "task-notification" {
            return None;
        }
        let text = message::text_of(content.clone());
        if text.starts_with("<command-") {
            let (name, arguments) = (tagged(&text, "command-name")?, tagged(&text, "command-args"));
            return Some(format!("{name} {}", arguments.unwrap_or_default()).trim_end().to_owned());
        }
        if text.is_empty() {
            return items(content).any(|block| block["type"] == "image").then(|| "[image]".to_owned());
        }
        (!NOT_TYPED.iter().any(|start| text.starts_with(start))).then_some(text)
    }
}
