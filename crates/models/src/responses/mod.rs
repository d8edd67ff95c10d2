//! OpenAI's Responses, with nothing stored at the provider.

mod reader;
mod request;

pub(crate) use reader::Reader;
pub(crate) use request::body;
