//! The events of Responses.

use serde_json::{Value, json};

use super::USAGE;
use super::stream::{Api, Block, Ending, Kind};

pub(super) struct Responses {
    number: usize,
    model: String,
    events: usize,
    output: Vec<Value>,
}

impl Responses {
    pub(super) fn new(number: usize, model: String) -> Self {
        Self { number, model, events: 0, output: Vec::new() }
    }

    fn event(&mut self, name: &str, mut fields: Value) -> Value {
        fields["type"] = json!(format!("response.{name}"));
        fields["sequence_number"] = json!(self.events);
        self.events += 1;
        fields
    }

    fn item_event(&mut self, name: &str, block: &Block, mut fields: Value) -> Value {
        fields["item_id"] = json!(self.id("item", block));
        fields["output_index"] = json!(block.index);
        self.event(name, fields)
    }

    fn id(&self, prefix: &str, block: &Block) -> String {
        format!("{prefix}_{}_{}", self.number, block.index)
    }

    fn response(&self, status: &str) -> Value {
        let id = format!("resp_{}", self.number);
        json!({"id": id, "object": "response", "created_at": 1, "model": self.model, "status": status, "output": self.output})
    }

    fn item(&self, block: &Block, is_done: bool) -> Value {
        let parts = |part: Value| Vec::from_iter(is_done.then_some(part));
        let mut item = match &block.kind {
            Kind::Text => json!({"type": "message", "role": "assistant", "content": parts(text_part(block))}),
            Kind::Thinking { signature } => {
                let encrypted = is_done.then_some(signature);
                json!({"type": "reasoning", "summary": parts(summary_part(block)), "encrypted_content": encrypted})
            }
            Kind::Redacted { data } => json!({"type": "reasoning", "summary": [], "encrypted_content": data}),
            Kind::Tool { name } => {
                let call_id = self.id("call", block);
                let mut call =
                    json!({"type": "function_call", "call_id": call_id, "name": name, "arguments": block.content});
                if let Some((namespace, name)) = name.split_once("::") {
                    (call["namespace"], call["name"]) = (json!(namespace), json!(name));
                }
                call
            }
        };
        item["id"] = json!(self.id("item", block));
        item["status"] = json!(if is_done { "completed" } else { "in_progress" });
        item
    }
}

fn text_part(block: &Block) -> Value {
    json!({"type": "output_text", "text": block.content, "annotations": []})
}

fn summary_part(block: &Block) -> Value {
    json!({"type": "summary_text", "text": block.content})
}

impl Api for Responses {
    fn begin(&mut self) -> Vec<Value> {
        vec![self.event("created", json!({"response": self.response("in_progress")}))]
    }

    fn open(&mut self, block: &Block) -> Vec<Value> {
        let added =
            self.event("output_item.added", json!({"output_index": block.index, "item": self.item(block, false)}));
        let (name, fields) = match block.kind {
            Kind::Text => ("content_part.added", json!({"content_index": 0, "part": text_part(block)})),
            Kind::Thinking { .. } => {
                ("reasoning_summary_part.added", json!({"summary_index": 0, "part": summary_part(block)}))
            }
            Kind::Redacted { .. } | Kind::Tool { .. } => return vec![added],
        };
        vec![added, self.item_event(name, block, fields)]
    }

    fn delta(&mut self, block: &Block, delta: &str) -> Vec<Value> {
        let (name, fields) = match block.kind {
            Kind::Text => ("output_text.delta", json!({"content_index": 0, "delta": delta, "logprobs": []})),
            Kind::Tool { .. } => ("function_call_arguments.delta", json!({"delta": delta})),
            _ => ("reasoning_summary_text.delta", json!({"summary_index": 0, "delta": delta})),
        };
        vec![self.item_event(name, block, fields)]
    }

    fn close(&mut self, block: &Block) -> Vec<Value> {
        let item = self.item(block, true);
        self.output.push(item.clone());
        vec![self.event("output_item.done", json!({"output_index": block.index, "item": item}))]
    }

    fn end(&mut self, ending: Ending) -> Vec<Value> {
        let (status, details) = match ending {
            Ending::Finished | Ending::ToolCalls => ("completed", Value::Null),
            Ending::OutputLimit => ("incomplete", json!({"reason": "max_output_tokens"})),
            Ending::Refusal => ("incomplete", json!({"reason": "content_filter"})),
        };
        let mut response = self.response(status);
        response["incomplete_details"] = details;
        response["usage"] = json!({
            "input_tokens": USAGE.input,
            "input_tokens_details": {"cached_tokens": USAGE.cached, "cache_write_tokens": 0},
            "output_tokens": USAGE.output,
            "output_tokens_details": {"reasoning_tokens": USAGE.reasoning},
            "total_tokens": USAGE.input + USAGE.output,
        });
        vec![self.event(status, json!({"response": response}))]
    }

    fn overloaded(&mut self) -> Vec<Value> {
        let mut response = self.response("failed");
        response["error"] = json!({"code": "server_error", "message": "Overloaded"});
        vec![self.event("failed", json!({"response": response}))]
    }
}
