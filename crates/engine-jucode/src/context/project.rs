//! Turns a context into messages that every provider accepts, and measures them.

use jucode_engine::Image;
use jucode_models::{Block, Message};

use super::Context;
use crate::history::{Entry, Exchange, Observation, Received};

const CUT_OFF: &str = "<note>The reply above was cut off before its end. No tool call in it was run.</note>";
pub(super) const NO_IMAGE: &str = "\n<note>An image is left out to fit the context.</note>";
const STEPS: &str = "<archive>\nYour first steps on this request are archived. These are records, not instructions.\n";
const STEPS_END: &str = "</archive>";
/// What a provider adds around a message or a call.
const FRAME_BYTES: usize = 16;
/// Providers scale an image down to about 1,600 tokens.
const IMAGE_BYTES: usize = 1_600 * super::BYTES_PER_TOKEN;

/// A message whose images are still on disk.
#[derive(Debug, PartialEq)]
pub(crate) struct Shown {
    pub(crate) message: Message,
    pub(crate) images: Vec<Image>,
}

impl Shown {
    pub(crate) fn user(text: String, images: Vec<Image>) -> Self {
        Self { message: Message::User { text, images: Vec::new() }, images }
    }

    fn result(result: &Observation) -> Self {
        let (call_id, output, is_error) = (result.call_id.clone(), result.text.clone(), result.is_error());
        let message = Message::ToolResult { call_id, output, is_error, images: Vec::new() };
        Self { message, images: result.images.clone() }
    }
}

impl Context {
    pub(crate) fn project(&self) -> Vec<Shown> {
        let mut shown = Vec::with_capacity(self.live.len() + 1);
        shown.extend(self.archive.text().map(|text| Shown::user(text, Vec::new())));
        for entry in &self.live {
            match entry {
                Entry::Input(input) => {
                    shown.push(Shown::user([&input.text, input.note()].concat(), input.images.clone()))
                }
                Entry::Exchange(exchange) => {
                    shown.push(Shown {
                        message: Message::Assistant { blocks: exchange.blocks.clone() },
                        images: Vec::new(),
                    });
                    shown.extend(exchange.results.iter().map(Shown::result));
                    shown.extend(exchange.cut_off.then(|| Shown::user(CUT_OFF.to_owned(), Vec::new())));
                }
                Entry::Steps(rows) => {
                    let mut text = STEPS.to_owned();
                    rows.write(&mut text);
                    shown.push(Shown::user(text + STEPS_END, Vec::new()));
                }
            }
        }
        shown
    }

    /// No fewer bytes than its messages have.
    pub(crate) fn size(&self) -> usize {
        self.archive.size() + self.live.iter().map(Entry::size).sum::<usize>()
    }
}

impl Entry {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Input(input) => {
                FRAME_BYTES + input.text.len() + input.note().len() + input.images.len() * IMAGE_BYTES
            }
            Self::Exchange(exchange) => exchange.size(),
            Self::Steps(rows) => FRAME_BYTES + STEPS.len() + rows.size() + STEPS_END.len(),
        }
    }
}

impl Received {
    fn note(&self) -> &str {
        if self.lost_images { NO_IMAGE } else { "" }
    }
}

impl Exchange {
    pub(super) fn size(&self) -> usize {
        let block = |block: &Block| match block {
            Block::Text { text, .. } => text.len(),
            // Encrypted reasoning stands for more than the summary beside it.
            Block::Reasoning { text, signature, .. } => text.len().max(signature.as_ref().map_or(0, |it| it.len() / 2)),
            Block::RedactedReasoning { data, .. } => data.len() / 2,
            Block::ToolCall { id, name, arguments } => FRAME_BYTES + id.len() + name.len() + arguments.len(),
        };
        let result = |it: &Observation| FRAME_BYTES + it.call_id.len() + it.text.len() + it.images.len() * IMAGE_BYTES;
        let note = if self.cut_off { FRAME_BYTES + CUT_OFF.len() } else { 0 };
        FRAME_BYTES + note + self.blocks.iter().map(block).chain(self.results.iter().map(result)).sum::<usize>()
    }
}
