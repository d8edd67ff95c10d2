//! Calls a tool, and reads what it gave.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jucode_protocol::image_mime;
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Map, Value};

use crate::Offered;
use crate::connection::{describe, in_time};
use crate::server::State;

const UNKNOWN_OUTCOME: &str = "The call may have done all, some or none of its work; check before you repeat it.";

/// What a tool gave.
pub struct Answer {
    /// In the server's order.
    pub parts: Vec<Part>,
    /// The tool says that it failed.
    pub is_error: bool,
}

/// A piece of an [`Answer`].
pub enum Part {
    /// Text, or words that stand for what a model can't read.
    Text(String),
    /// A PNG, JPEG, GIF or WebP, by its bytes.
    Image { mime: &'static str, bytes: Vec<u8> },
}

impl Offered {
    /// Calls the tool once. Dropping the future tells the server to stop. An error is worded for the model.
    pub async fn call(&self, arguments: Map<String, Value>) -> Result<Answer, String> {
        let (server, name) = (&self.server, &self.server.settings.name);
        let peer = match server.state() {
            State::Connected(peer, _) if !peer.is_transport_closed() => peer,
            _ => return Err(format!("The MCP server {name} is no longer connected, so the call did not run.")),
        };
        let request = CallToolRequestParams::new(self.tool.name.clone()).with_arguments(arguments);
        let (cause, is_known) = match in_time(server, peer.call_tool_once(request)).await {
            Ok(Ok(CallToolResponse::Complete(result))) => return Ok(self.read(result)),
            Ok(Ok(_)) => ("it wants input or a task, which this client does not offer".to_owned(), false),
            Ok(Err(refusal @ ServiceError::McpError(_))) => (describe(refusal), true),
            Ok(Err(error)) => {
                // Over HTTP nothing else would show that the server is gone.
                server.refresh();
                (describe(error), false)
            }
            Err(late) => (late, false),
        };
        let advice = if is_known || self.is_read_only() { "" } else { UNKNOWN_OUTCOME };
        let cause = server.settings.mask(&cause);
        Err(format!("The MCP server {name} gave no result: {cause}. {advice}").trim_end().to_owned())
    }

    fn read(&self, result: CallToolResult) -> Answer {
        let mut parts: Vec<Part> = result.content.into_iter().map(part).collect();
        // Servers are asked to repeat their structured result as text, and not all do.
        if !parts.iter().any(|part| matches!(part, Part::Text(_))) {
            parts.extend(result.structured_content.map(|structured| Part::Text(structured.to_string())));
        }
        for part in &mut parts {
            if let Part::Text(text) = part {
                *text = self.server.settings.mask(text);
            }
        }
        Answer { parts, is_error: result.is_error == Some(true) }
    }
}

fn part(block: ContentBlock) -> Part {
    match block {
        ContentBlock::Text(text) => Part::Text(text.text),
        ContentBlock::Image(image) => binary(&image.data, &format!("An image ({})", image.mime_type)),
        ContentBlock::Audio(audio) => binary("", &format!("A sound ({})", audio.mime_type)),
        ContentBlock::ResourceLink(link) => Part::Text(format!("[Resource {}: {}]", link.name, link.uri)),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { uri, text, .. } => Part::Text(format!("[Resource {uri}]\n{text}")),
            ResourceContents::BlobResourceContents { uri, blob, .. } => binary(&blob, &format!("The resource {uri}")),
            _ => binary("", "A resource"),
        },
        _ => binary("", "A part"),
    }
}

fn binary(base64: &str, what: &str) -> Part {
    let bytes = BASE64_STANDARD.decode(base64.replace(char::is_whitespace, "")).unwrap_or_default();
    match image_mime(&bytes) {
        Some(mime) => Part::Image { mime, bytes },
        None => Part::Text(format!("[{what} is left out: it is no text, PNG, JPEG, GIF or WebP.]")),
    }
}
