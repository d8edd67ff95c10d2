//! Streaming clients of the model APIs: Chat Completions, Responses and Anthropic Messages.
//!
//! Each API has a module that writes requests and reads events, with no I/O. `attempt` runs one request, and `model`
//! repeats it until it works. `router` is the routed loop's decision model.

mod anthropic;
mod api;
mod attempt;
mod chat;
mod error;
mod gateway;
mod http;
mod knock;
mod message;
mod model;
mod reply;
mod responses;
mod retry;
mod router;
mod sse;

pub use error::Error;
pub use knock::{Knock, knock};
pub use message::{Block, Image, Message, Origin, Request, ToolSpec};
pub use model::{Model, ReplyStream};
pub use reply::{Progress, Reply, Stop};
pub use router::{Deciding, Decision, Question, Router, Routing};
