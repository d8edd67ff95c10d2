//! Anthropic's Messages.

mod reader;
mod request;

pub(crate) use reader::Reader;
pub(crate) use request::body;
