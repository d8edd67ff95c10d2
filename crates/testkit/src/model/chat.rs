//! The events of Chat Completions.

use serde_json::{Value, json};

use super::USAGE;
use super::stream::{Api, Block, Ending, Kind};

pub(super) struct Chat {
    number: usize,
    model: String,
    closed_calls: usize,
}

impl Chat {
    pub(super) fn new(number: usize, model: String) -> Self {
        Self { number, model, closed_calls: 0 }
    }

    fn chunk(&self, delta: Value, finish_reason: Option<&str>) -> Value {
        json!({
            "id": format!("chatcmpl-{}", self.number),
            "object": "chat.completion.chunk",
            "created": 1,
            "model": self.model,
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
        })
    }
}

impl Api for Chat {
    fn begin(&mut self) -> Vec<Value> {
        vec![self.chunk(json!({"role": "assistant", "content": ""}), None)]
    }

    fn open(&mut self, block: &Block) -> Vec<Value> {
        let Kind::Tool { name } = &block.kind else { return Vec::new() };
        let (id, function) = (format!("call_{}_{}", self.number, block.index), json!({"name": name, "arguments": ""}));
        let call = json!({"index": self.closed_calls, "id": id, "type": "function", "function": function});
        vec![self.chunk(json!({"tool_calls": [call]}), None)]
    }

    fn delta(&mut self, block: &Block, delta: &str) -> Vec<Value> {
        let delta = match block.kind {
            Kind::Text => json!({"content": delta}),
            Kind::Thinking { .. } | Kind::Redacted { .. } => json!({"reasoning_content": delta}),
            Kind::Tool { .. } => {
                json!({"tool_calls": [{"index": self.closed_calls, "function": {"arguments": delta}}]})
            }
        };
        vec![self.chunk(delta, None)]
    }

    fn close(&mut self, block: &Block) -> Vec<Value> {
        self.closed_calls += usize::from(matches!(block.kind, Kind::Tool { .. }));
        Vec::new()
    }

    fn end(&mut self, ending: Ending) -> Vec<Value> {
        let reason = match ending {
            Ending::Finished => "stop",
            Ending::ToolCalls => "tool_calls",
            Ending::OutputLimit => "length",
            Ending::Refusal => "content_filter",
        };
        let mut usage = self.chunk(Value::Null, None);
        usage["choices"] = json!([]);
        usage["usage"] = json!({
            "prompt_tokens": USAGE.input,
            "prompt_tokens_details": {"cached_tokens": USAGE.cached},
            "completion_tokens": USAGE.output,
            "completion_tokens_details": {"reasoning_tokens": USAGE.reasoning},
            "total_tokens": USAGE.input + USAGE.output,
        });
        vec![self.chunk(json!({}), Some(reason)), usage, json!("[DONE]")]
    }

    fn overloaded(&mut self) -> Vec<Value> {
        vec![json!({"error": {"type": "server_error", "message": "Overloaded"}})]
    }
}
