//! Long texts and images from outside, which go to the session's folder. All of it blocks.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jucode_engine::Folder;
use serde_json::Value;

use super::Output;
use super::capture::Capture;
use crate::images::MAX_IMAGE_BYTES;

const MAX_IMAGES: usize = 8;

/// Makes `text` the card's `text` and what the model reads after `heading`. A long one is cut, and saved whole.
pub(super) fn text(mut card: Value, heading: &str, text: &str, folder: &Folder) -> Output {
    let mut capture = Capture::new(&folder.artifacts());
    capture.push(text.as_bytes());
    capture.finish();
    let excerpt = capture.take();
    let for_model = [heading, &excerpt.text].concat();
    (card["text"], card["truncated"]) = (excerpt.text.into(), excerpt.truncated.into());
    Output { artifact: excerpt.artifact, ..Output::new(card, for_model) }
}

/// Adds an image for the model, or says why not. The card shows the first.
pub(super) fn with_image(mut output: Output, source: &str, mime: &str, bytes: &[u8], folder: &Folder) -> Output {
    let kept = if bytes.len() as u64 > MAX_IMAGE_BYTES {
        Err(format!("it has {} bytes, and a model takes at most {MAX_IMAGE_BYTES}", bytes.len()))
    } else if output.images.len() >= MAX_IMAGES {
        // One note stands for all the rest.
        let cause = format!("only {MAX_IMAGES} are kept");
        if output.for_model.ends_with(&format!("{cause}.]")) { return output } else { Err(cause) }
    } else {
        folder.keep_image(source, mime, bytes).map_err(|error| error.to_string())
    };
    match kept {
        Ok(image) => {
            if output.images.is_empty() {
                (output.card["mime"], output.card["base64"]) = (mime.into(), BASE64_STANDARD.encode(bytes).into());
            }
            output.images.push(image);
            output
        }
        Err(cause) => output.noting(Some(format!("An image is left out: {cause}."))),
    }
}
