//! A message to the model, as the line that Claude Code reads.

use base64::{Engine, prelude::BASE64_STANDARD};
use jucode_engine::child::Prompt;
use serde_json::{Value, json};

/// The API takes 5 MB an image, once it is encoded. The Read tool shrinks a larger one.
const INLINE_IMAGE_BYTES: usize = 3_750_000;

pub(super) fn frame(uuid: &str, prompt: Prompt) -> Value {
    let (mut text, mut blocks) = (prompt.text, Vec::new());
    for image in prompt.images {
        if image.bytes.len() > INLINE_IMAGE_BYTES {
            text += &format!("\n\nAn image is attached. View it with the Read tool: {}", image.path.display());
        } else {
            let source =
                json!({"type": "base64", "media_type": image.mime, "data": BASE64_STANDARD.encode(image.bytes)});
            blocks.push(json!({"type": "image", "source": source}));
        }
    }
    let content = if blocks.is_empty() {
        Value::String(text)
    } else {
        blocks.extend((!text.trim().is_empty()).then(|| json!({"type": "text", "text": text})));
        Value::Array(blocks)
    };
    json!({"type": "user", "uuid": uuid, "message": {"role": "user", "content": content}})
}
