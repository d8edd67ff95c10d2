use serde_json::{Value, json};

use crate::api::{Outgoing, arguments_object, is_blank, safe_name, tool_output};
use crate::{Block, Image, Message, ToolSpec};

pub(crate) fn body(outgoing: &Outgoing) -> Value {
    let Outgoing { settings, request, .. } = outgoing;
    // Other servers may refuse the fields that OpenAI added last.
    let is_openai = settings.provider == "openai";
    let mut body = json!({"model": settings.name, "stream": true});
    body["messages"] = messages(outgoing).into();
    if !outgoing.is_plain {
        body["stream_options"] = json!({"include_usage": true});
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(tool).collect();
    }
    if let Some(name) = outgoing.forced_tool() {
        body["tool_choice"] = json!({"type": "function", "function": {"name": name}});
        body["parallel_tool_calls"] = json!(false);
    }
    if let Some(effort) = &settings.reasoning_effort {
        body["reasoning_effort"] = json!(effort);
    }
    if let Some(limit) = settings.max_output_tokens {
        body[if is_openai { "max_completion_tokens" } else { "max_tokens" }] = json!(limit);
    }
    if let Some(key) = outgoing.cache_key().filter(|_| is_openai) {
        body["prompt_cache_key"] = json!(key);
    }
    body
}

fn tool(ToolSpec { name, description, schema }: &ToolSpec) -> Value {
    json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
}

fn messages(outgoing: &Outgoing) -> Vec<Value> {
    let system = &outgoing.request.system;
    let mut messages = Vec::from_iter((!is_blank(system)).then(|| json!({"role": "system", "content": system})));
    let mut history = outgoing.request.messages.iter().peekable();
    let mut from_tools = Vec::new();
    while let Some(message) = history.next() {
        match message {
            Message::User { text, images } => messages.extend(user(text, &Vec::from_iter(images))),
            Message::Assistant { blocks } => messages.extend(assistant(outgoing, blocks)),
            Message::ToolResult { call_id, output, images, .. } => {
                messages.push(json!({"role": "tool", "tool_call_id": call_id, "content": tool_output(output)}));
                from_tools.extend(images);
            }
        }
        // A tool message holds only text, and nothing may come between the results of one reply.
        if !from_tools.is_empty() && !matches!(history.peek(), Some(Message::ToolResult { .. })) {
            messages.extend(user("<images from the tool results above>", &std::mem::take(&mut from_tools)));
        }
    }
    messages
}

fn user(text: &str, images: &[&Image]) -> Option<Value> {
    if images.is_empty() {
        return (!is_blank(text)).then(|| json!({"role": "user", "content": text}));
    }
    let text = (!is_blank(text)).then(|| json!({"type": "text", "text": text}));
    let images = images.iter().map(|image| json!({"type": "image_url", "image_url": {"url": image.data_url()}}));
    Some(json!({"role": "user", "content": Vec::from_iter(text.into_iter().chain(images))}))
}

fn assistant(outgoing: &Outgoing, blocks: &[Block]) -> Option<Value> {
    let mut message = json!({"role": "assistant"});
    let (mut said, mut calls) = (String::new(), Vec::new());
    let mut extra_content: Option<Value> = None;
    for block in outgoing.sendable(blocks) {
        match block {
            Block::Text { text, .. } => said.push_str(text),
            Block::Reasoning { text, field: Some(field), .. } => {
                message[field] = json!([message[field].as_str().unwrap_or_default(), text].concat());
            }
            Block::Reasoning { signature: Some(signature), .. } => extra_content = serde_json::from_str(signature).ok(),
            Block::ToolCall { id, name, arguments } => {
                let function = json!({"name": safe_name(name), "arguments": arguments_object(arguments).to_string()});
                let mut call = json!({"id": id, "type": "function"});
                call["function"] = function;
                if let Some(extra) = extra_content.take() {
                    call["extra_content"] = extra;
                }
                calls.push(call);
            }
            Block::Reasoning { .. } | Block::RedactedReasoning { .. } => {}
        }
    }
    if said.is_empty() && calls.is_empty() {
        return None;
    }
    message["content"] = if said.is_empty() { Value::Null } else { said.into() };
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    Some(message)
}
