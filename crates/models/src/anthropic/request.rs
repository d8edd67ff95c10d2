use serde_json::{Value, json};

use crate::api::{Outgoing, arguments_object, is_blank, safe_name, tool_output};
use crate::{Block, Image, Message, ToolSpec};

/// The API needs a limit; these are what every model of the kind allows.
const THINKING_MODEL_MAX_TOKENS: u64 = 32_000;
const OTHER_MODEL_MAX_TOKENS: u64 = 8_192;
const MIN_THINKING_BUDGET: u64 = 1_024;
/// The first version of Claude that takes an effort in place of a budget.
const FIRST_ADAPTIVE: (u8, u8) = (4, 6);

pub(crate) fn body(outgoing: &Outgoing) -> Value {
    let Outgoing { settings, request, .. } = outgoing;
    let version = claude_version(&settings.name);
    let usual_limit = if version >= Some((3, 7)) { THINKING_MODEL_MAX_TOKENS } else { OTHER_MODEL_MAX_TOKENS };
    let max_tokens = settings.max_output_tokens.unwrap_or(usual_limit);
    let mut body = json!({"model": settings.name, "max_tokens": max_tokens, "stream": true});
    if !is_blank(&request.system) {
        body["system"] = json!([text_block(&request.system)]);
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(tool).collect();
    }
    body["messages"] = messages(outgoing).into();
    if let Some(name) = outgoing.forced_tool() {
        body["tool_choice"] = json!({"type": "tool", "name": name, "disable_parallel_tool_use": true});
    }
    // The API refuses to think before a forced call.
    match settings.reasoning_effort.as_deref().filter(|_| !request.forced) {
        None | Some("none") => {}
        Some(effort) if version >= Some(FIRST_ADAPTIVE) => {
            body["thinking"] = json!({"type": "adaptive", "display": "summarized"});
            body["output_config"] = json!({"effort": if effort == "minimal" { "low" } else { effort }});
        }
        Some(effort) => {
            let budget = thinking_budget(effort).min(max_tokens - max_tokens / 4);
            if budget >= MIN_THINKING_BUDGET && may_think_on_budget(outgoing) {
                body["thinking"] = json!({"type": "enabled", "budget_tokens": budget});
            }
        }
    }
    if request.cache_key.is_some() {
        mark_cache_breakpoints(&mut body);
    }
    body
}

/// The version in a name such as `claude-opus-4-6` or `claude-3-7-sonnet-20250219`.
fn claude_version(model: &str) -> Option<(u8, u8)> {
    let (_, rest) = model.split_once("claude-")?;
    let mut numbers = rest.split(['-', '.', '@']).filter_map(|part| part.parse().ok());
    Some(numbers.next().map_or(FIRST_ADAPTIVE, |major| (major, numbers.next().unwrap_or(0))))
}

fn thinking_budget(effort: &str) -> u64 {
    match effort {
        "minimal" | "low" => 2_048,
        "high" => 16_384,
        "xhigh" | "max" => 32_768,
        _ => 8_192,
    }
}

/// Thinking on a budget cannot be switched on in a turn that began without it, say under another model.
fn may_think_on_budget(outgoing: &Outgoing) -> bool {
    let turn = outgoing.request.messages.rsplit(|message| matches!(message, Message::User { .. })).next();
    let Some([Message::Assistant { blocks }, ..]) = turn else { return true };
    let first = outgoing.sendable(blocks).find_map(content_block);
    first.is_none_or(|block| is_thinking(&block))
}

fn is_thinking(block: &Value) -> bool {
    block["type"] == "thinking" || block["type"] == "redacted_thinking"
}

/// Caches the prompt with its tools, the conversation so far, and the part of it that the last request cached.
fn mark_cache_breakpoints(body: &mut Value) {
    let mark = |blocks: Option<&mut Value>| {
        if let Some(last) = blocks.and_then(Value::as_array_mut).and_then(|blocks| blocks.last_mut()) {
            last["cache_control"] = json!({"type": "ephemeral"});
        }
    };
    let prefix = if body.get("system").is_some() { "system" } else { "tools" };
    mark(body.get_mut(prefix));
    let newest_first = body["messages"].as_array_mut().into_iter().flatten().rev();
    newest_first.filter(|message| message["role"] == "user").take(2).for_each(|user| mark(user.get_mut("content")));
}

fn tool(ToolSpec { name, description, schema }: &ToolSpec) -> Value {
    json!({"name": name, "description": description, "input_schema": schema})
}

fn messages(outgoing: &Outgoing) -> Vec<Value> {
    let is_result = |message: &Message| matches!(message, Message::ToolResult { .. });
    // All the results of one reply go in one message.
    let groups = outgoing.request.messages.chunk_by(|one, next| is_result(one) && is_result(next));
    let message = |group: &[Message]| {
        let content: Vec<Value> = group.iter().flat_map(|message| content(outgoing, message)).collect();
        let role = if matches!(group, [Message::Assistant { .. }]) { "assistant" } else { "user" };
        (!content.is_empty()).then(|| Value::from_iter([("role", json!(role)), ("content", content.into())]))
    };
    groups.filter_map(message).collect()
}

fn content(outgoing: &Outgoing, message: &Message) -> Vec<Value> {
    match message {
        Message::User { text, images } => parts(text, images),
        Message::Assistant { blocks } => {
            let mut content: Vec<Value> = outgoing.sendable(blocks).filter_map(content_block).collect();
            // A message may not end in thinking.
            while content.pop_if(|block| is_thinking(block)).is_some() {}
            content
        }
        Message::ToolResult { call_id, output, is_error, images } => {
            let mut result = json!({"type": "tool_result", "tool_use_id": safe_name(call_id), "is_error": is_error});
            result["content"] = parts(tool_output(output), images).into();
            vec![result]
        }
    }
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn parts(text: &str, images: &[Image]) -> Vec<Value> {
    let image = |Image { mime, base64 }: &Image| json!({"type": "image", "source": {"type": "base64", "media_type": mime, "data": base64}});
    (!is_blank(text)).then(|| text_block(text)).into_iter().chain(images.iter().map(image)).collect()
}

fn content_block(block: &Block) -> Option<Value> {
    Some(match block {
        Block::Text { text, .. } => text_block(text),
        Block::Reasoning { text, signature, .. } => {
            json!({"type": "thinking", "thinking": text, "signature": signature.as_ref()?})
        }
        Block::RedactedReasoning { data, .. } => json!({"type": "redacted_thinking", "data": data}),
        Block::ToolCall { id, name, arguments } => {
            json!({"type": "tool_use", "id": safe_name(id), "name": safe_name(name), "input": arguments_object(arguments)})
        }
    })
}
