//! The events of Anthropic Messages.

use serde_json::{Value, json};

use super::USAGE;
use super::stream::{Api, Block, Ending, Kind};

pub(super) struct Messages {
    number: usize,
    model: String,
}

impl Messages {
    pub(super) fn new(number: usize, model: String) -> Self {
        Self { number, model }
    }
}

fn block_delta(block: &Block, delta: Value) -> Value {
    json!({"type": "content_block_delta", "index": block.index, "delta": delta})
}

impl Api for Messages {
    fn begin(&mut self) -> Vec<Value> {
        let message = json!({
            "id": format!("msg_{}", self.number),
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": [],
            "stop_reason": null,
            "stop_sequence": null,
            "usage": {
                "input_tokens": USAGE.input - USAGE.cached,
                "cache_read_input_tokens": USAGE.cached,
                "cache_creation_input_tokens": 0,
                "output_tokens": 1,
            },
        });
        vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})]
    }

    fn open(&mut self, block: &Block) -> Vec<Value> {
        let id = format!("toolu_{}_{}", self.number, block.index);
        let content = match &block.kind {
            Kind::Text => json!({"type": "text", "text": ""}),
            Kind::Thinking { .. } => json!({"type": "thinking", "thinking": "", "signature": ""}),
            Kind::Redacted { data } => json!({"type": "redacted_thinking", "data": data}),
            Kind::Tool { name } => json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
        };
        vec![json!({"type": "content_block_start", "index": block.index, "content_block": content})]
    }

    fn delta(&mut self, block: &Block, delta: &str) -> Vec<Value> {
        let delta = match block.kind {
            Kind::Text => json!({"type": "text_delta", "text": delta}),
            Kind::Thinking { .. } | Kind::Redacted { .. } => json!({"type": "thinking_delta", "thinking": delta}),
            Kind::Tool { .. } => json!({"type": "input_json_delta", "partial_json": delta}),
        };
        vec![block_delta(block, delta)]
    }

    fn close(&mut self, block: &Block) -> Vec<Value> {
        let stop = json!({"type": "content_block_stop", "index": block.index});
        let Kind::Thinking { signature } = &block.kind else { return vec![stop] };
        vec![block_delta(block, json!({"type": "signature_delta", "signature": signature})), stop]
    }

    fn end(&mut self, ending: Ending) -> Vec<Value> {
        let reason = match ending {
            Ending::Finished => "end_turn",
            Ending::ToolCalls => "tool_use",
            Ending::OutputLimit => "max_tokens",
            Ending::Refusal => "refusal",
        };
        let delta = json!({"stop_reason": reason, "stop_sequence": null});
        let usage =
            json!({"output_tokens": USAGE.output, "output_tokens_details": {"thinking_tokens": USAGE.reasoning}});
        vec![json!({"type": "message_delta", "delta": delta, "usage": usage}), json!({"type": "message_stop"})]
    }

    fn overloaded(&mut self) -> Vec<Value> {
        vec![json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})]
    }
}
