//! A prompt's content blocks, as one message with images.

use std::io::Write;

use base64::{Engine, engine::general_purpose::STANDARD};
use jucode_protocol::{Error, Result};
use serde::Deserialize;
use tempfile::NamedTempFile;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Content {
    Text { text: String },
    Image { data: String },
    ResourceLink { uri: String },
    Resource { resource: Resource },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Resource {
    uri: String,
    text: Option<String>,
    blob: Option<String>,
    mime_type: Option<String>,
}

pub(super) struct Message {
    pub(super) text: String,
    /// The session copies them when it admits the message.
    images: Vec<NamedTempFile>,
}

impl Message {
    /// A mention stays in its sentence, and what a client has embedded follows the person's words.
    pub(super) fn read(blocks: Vec<Content>) -> Result<Self> {
        let (mut text, mut attached, mut images) = (String::new(), String::new(), Vec::new());
        let mut follows_text = false;
        for block in blocks {
            let is_text = matches!(block, Content::Text { .. });
            let words = match block {
                Content::Text { text } => text,
                Content::Image { data } => {
                    images.push(keep(&data)?);
                    continue;
                }
                Content::ResourceLink { uri } => mention(&uri),
                Content::Resource { resource: Resource { uri, text, blob, mime_type } } => {
                    let is_image = mime_type.is_some_and(|mime| mime.starts_with("image/"));
                    match (text, blob) {
                        (Some(text), _) => attached += &format!("\n\n<resource uri={uri:?}>\n{text}\n</resource>"),
                        (None, Some(blob)) if is_image => images.push(keep(&blob)?),
                        (None, _) => attached += &format!("\n\n<resource uri={uri:?}>Binary, and left out.</resource>"),
                    }
                    mention(&uri)
                }
            };
            if text.ends_with(|it: char| !it.is_whitespace()) && !words.starts_with(char::is_whitespace) {
                text.push(if is_text && follows_text { '\n' } else { ' ' });
            }
            text += &words;
            follows_text = is_text;
        }
        Ok(Self { text: text + &attached, images })
    }

    pub(super) fn image_paths(&self) -> Vec<String> {
        self.images.iter().map(|image| image.path().to_string_lossy().into_owned()).collect()
    }
}

/// A file by its path, which the tools take; anything else by its URI.
fn mention(uri: &str) -> String {
    match uri.strip_prefix("file://").filter(|path| path.starts_with('/')) {
        Some(path) => format!("@{}", percent_encoding::percent_decode_str(path).decode_utf8_lossy()),
        None => uri.to_owned(),
    }
}

fn keep(base64: &str) -> Result<NamedTempFile> {
    let bytes =
        STANDARD.decode(base64).map_err(|error| Error::bad_request(format!("an image is not base64: {error}")))?;
    let file = NamedTempFile::with_prefix("image-").and_then(|mut file| file.write_all(&bytes).map(|()| file));
    file.map_err(|error| Error::unavailable(format!("can't keep an image: {error}")))
}
