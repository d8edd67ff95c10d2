//! OpenAI's Chat Completions, and the many servers that copy it.

mod reader;
mod request;

pub(crate) use reader::Reader;
pub(crate) use request::body;
