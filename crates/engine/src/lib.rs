//! The contract between a session and its engine: commands in, reports out.
//!
//! An engine only translates or thinks. The queue, approvals, numbering and the journal's writer belong to the session.

mod contract;
mod folder;
mod host;
mod record;

pub use contract::{BoxFuture, Channel, Command, Conversation, Engine, Setup, Started};
pub use folder::Folder;
pub use host::{Call, Effect, Host, Report, Verdict};
pub use record::{Image, Input, Origin, Record, Reply, ToolCall, ToolResult, ToolStatus, Turn, Usage};
