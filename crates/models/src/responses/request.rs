use serde_json::{Value, json};

use crate::api::{Outgoing, arguments_object, is_blank, safe_name, tool_output};
use crate::{Block, Image, Message, ToolSpec};

pub(crate) fn body(outgoing: &Outgoing) -> Value {
    let Outgoing { settings, request, .. } = outgoing;
    let mut body = json!({"model": settings.name, "stream": true, "store": false});
    if !is_blank(&request.system) {
        body["instructions"] = json!(request.system);
    }
    body["input"] = request.messages.iter().flat_map(|message| items(outgoing, message)).collect();
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(tool).collect();
    }
    if let Some(name) = outgoing.forced_tool() {
        body["tool_choice"] = json!({"type": "function", "name": name});
        body["parallel_tool_calls"] = json!(false);
    }
    if let Some(effort) = &settings.reasoning_effort {
        body["reasoning"] = json!({"effort": effort});
        if !outgoing.is_plain {
            body["reasoning"]["summary"] = json!("auto");
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
    }
    if let Some(limit) = settings.max_output_tokens {
        body["max_output_tokens"] = json!(limit);
    }
    if let Some(key) = outgoing.cache_key() {
        body["prompt_cache_key"] = json!(key);
    }
    body
}

/// Not strict, which would make every optional argument a required one.
fn tool(ToolSpec { name, description, schema }: &ToolSpec) -> Value {
    json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false})
}

fn items(outgoing: &Outgoing, message: &Message) -> Vec<Value> {
    match message {
        Message::User { text, images } if is_blank(text) && images.is_empty() => Vec::new(),
        Message::User { text, images } => {
            vec![json!({"type": "message", "role": "user", "content": parts(text, images)})]
        }
        Message::Assistant { blocks } => {
            let mut items: Vec<Value> = outgoing.sendable(blocks).filter_map(item).collect();
            // Reasoning that led to nothing is refused.
            while items.pop_if(|item| item["type"] == "reasoning").is_some() {}
            items
        }
        Message::ToolResult { call_id, output, images, .. } => {
            let output = if images.is_empty() { json!(tool_output(output)) } else { parts(output, images) };
            vec![json!({"type": "function_call_output", "call_id": safe_name(call_id), "output": output})]
        }
    }
}

fn parts(text: &str, images: &[Image]) -> Value {
    let text = (!is_blank(text)).then(|| json!({"type": "input_text", "text": text}));
    let image = |image: &Image| json!({"type": "input_image", "image_url": image.data_url(), "detail": "auto"});
    text.into_iter().chain(images.iter().map(image)).collect()
}

fn item(block: &Block) -> Option<Value> {
    match block {
        Block::Text { text, phase } => {
            let mut item = json!({"type": "message", "role": "assistant", "content": text});
            if let Some(phase) = phase {
                item["phase"] = json!(phase);
            }
            Some(item)
        }
        Block::Reasoning { text, signature: Some(encrypted), id: Some(id), .. } => {
            let summary = Vec::from_iter((!text.is_empty()).then(|| json!({"type": "summary_text", "text": text})));
            Some(json!({"type": "reasoning", "id": id, "summary": summary, "encrypted_content": encrypted}))
        }
        Block::ToolCall { id, name, arguments } => Some(json!({
            "type": "function_call",
            "call_id": safe_name(id),
            "name": safe_name(name),
            "arguments": arguments_object(arguments).to_string(),
        })),
        Block::Reasoning { .. } | Block::RedactedReasoning { .. } => None,
    }
}
