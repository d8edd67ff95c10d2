//! One session's MCP servers, over stdio and streamable HTTP.
//!
//! Each server has a task of its own, which connects, keeps its tool list fresh and tells when it is gone. Nothing here
//! waits for a server without a deadline, and all that a server says is masked before it is passed on.

mod call;
mod connection;
mod http;
mod offer;
mod server;
mod servers;
mod stdio;
mod tool;
mod wire;

pub use call::{Answer, Part};
pub use offer::Offered;
pub use servers::{Launch, Servers};
