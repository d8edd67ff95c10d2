//! How much room a conversation has. It is counted in bytes of UTF-8, on the safe side of any tokenizer.

use jucode_config::ModelSettings;
use jucode_models::ToolSpec;
use serde_json::Value;

/// Prose has four bytes to a token; code, numbers and Chinese have about three.
pub(crate) const BYTES_PER_TOKEN: usize = 3;
/// The instructions and the tools' descriptions are prose.
const PROSE_BYTES_PER_TOKEN: usize = 4;
/// Kept free for the reply of a model whose longest reply is not known.
const USUAL_REPLY_TOKENS: u64 = 8_192;
/// The routed loop compacts when so much of its budget is used.
const ROUTED_PRESSURE_PERCENT: usize = 85;
/// What the smallest context holds beside its current request.
pub(super) const LEAST_BYTES: usize = 2_560;
/// Each turn in the dialogue costs every later request some CPU, so a budget holds one for so many of its bytes.
const BYTES_PER_LIVE_TURN: usize = 4 << 10;
const LEAST_LIVE_TURNS: usize = 100;

/// The bytes that are left for messages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Budget {
    /// Past this, the context is compacted.
    pub(crate) trigger: usize,
    /// No request is larger.
    pub(crate) limit: usize,
}

impl Budget {
    /// For a model that may be sent `bytes` in all, of which `fixed` are instructions and a tool.
    pub(crate) fn routed(model: &ModelSettings, fixed: usize, bytes: usize) -> Self {
        let window = Self::direct(model, fixed);
        let trigger = (bytes / 100 * ROUTED_PRESSURE_PERCENT).saturating_sub(fixed);
        Self { trigger: window.trigger.min(trigger), limit: window.limit.min(bytes.saturating_sub(fixed)) }
    }

    /// What the model's window leaves beside `fixed` bytes of instructions and tools.
    pub(crate) fn direct(model: &ModelSettings, fixed: usize) -> Self {
        let bytes = |tokens: u64| {
            let tokens = usize::try_from(tokens).unwrap_or(usize::MAX).saturating_sub(fixed / PROSE_BYTES_PER_TOKEN);
            tokens.min(usize::MAX >> 8) * BYTES_PER_TOKEN
        };
        let reply = model.max_output_tokens.unwrap_or(USUAL_REPLY_TOKENS).min(model.context_window / 4);
        let limit = bytes(model.context_window - reply);
        Self { trigger: bytes(model.context_limit).min(limit), limit }
    }

    /// Past this many turns in the dialogue, however short, the older half is archived.
    pub(super) fn live_turns(self) -> usize {
        (self.trigger / BYTES_PER_LIVE_TURN).max(LEAST_LIVE_TURNS)
    }

    /// The longest request that fits once all others are unpinned.
    pub(crate) fn longest_message(self) -> usize {
        self.limit.saturating_sub(LEAST_BYTES)
    }
}

pub(crate) fn tool_bytes(tool: &ToolSpec) -> usize {
    tool.name.len() + tool.description.len() + json_bytes(&tool.schema)
}

/// Near enough, and quicker than writing it out.
fn json_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 3,
        Value::Array(items) => items.iter().map(json_bytes).sum::<usize>() + 3,
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| name.len() + 3 + json_bytes(value)).sum::<usize>() + 3
        }
        _ => 6,
    }
}
