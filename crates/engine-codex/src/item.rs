//! The items of a thread: messages, reasoning and tool calls.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ItemNews {
    #[serde(default)]
    pub(crate) thread_id: String,
    pub(crate) item: Item,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Item {
    UserMessage {
        client_id: Option<String>,
        #[serde(default)]
        content: Value,
    },
    AgentMessage {
        id: String,
        text: String,
    },
    Plan {
        id: String,
        text: String,
    },
    Reasoning {
        id: String,
        #[serde(default)]
        summary: Vec<String>,
        #[serde(default)]
        content: Vec<String>,
    },
    ContextCompaction,
    CommandExecution(Call),
    FileChange(Call),
    McpToolCall(Call),
    DynamicToolCall(Call),
    CollabAgentToolCall(Call),
    WebSearch(Call),
    ImageView(Call),
    ImageGeneration(Call),
    SubAgentActivity {
        id: String,
        kind: String,
        agent_thread_id: String,
        agent_path: Option<String>,
        model: Option<String>,
    },
    #[serde(other)]
    Unknown,
}

/// A tool call of any kind. Each kind has a few of these fields.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) status: String,
    pub(crate) command: String,
    pub(crate) aggregated_output: Option<String>,
    pub(crate) exit_code: Option<i32>,
    pub(crate) changes: Vec<Change>,
    pub(crate) server: String,
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    #[serde(alias = "contentItems", alias = "results")]
    pub(crate) result: Value,
    pub(crate) error: Value,
    pub(crate) query: String,
    #[serde(alias = "savedPath")]
    pub(crate) path: Option<String>,
    #[serde(alias = "revisedPrompt")]
    pub(crate) prompt: Option<String>,
    pub(crate) model: Option<String>,
    pub(crate) receiver_thread_ids: Vec<String>,
    pub(crate) agents_states: BTreeMap<String, Value>,
}

/// What happens to one file.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Change {
    pub(crate) path: String,
    pub(crate) kind: ChangeKind,
    /// Hunks with no header; for a file that is added or deleted, its bare content.
    pub(crate) diff: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ChangeKind {
    #[serde(rename = "type")]
    pub(crate) name: String,
    pub(crate) move_path: Option<String>,
}

/// The texts in a list of content parts.
pub(crate) fn text_of(parts: &Value) -> String {
    let texts = parts.as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
    parts.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n")
}

pub(crate) fn snake_case(camel_case: &str) -> String {
    let mut snake = String::new();
    for letter in camel_case.chars() {
        snake.extend(letter.is_ascii_uppercase().then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
