//! The contract between a session and its engine: commands in, reports out.
//!
//! An engine only translates or thinks. The queue, approvals, numbering and the journal's writer belong to the session.

mod card;
mod cells;
pub mod child;
mod contract;
mod diff;
mod folder;
mod host;
mod lent;
mod record;
mod tui;

pub use card::cut_card;
pub use cells::{CellArguments, CellCall, Plot, Ran, cell_language, cell_tool, new_cell_id};
pub use contract::{
    Abilities, Archive, BoxFuture, Channel, Command, Conversation, CurrentConfinement, Engine, EngineOp, MessageCheck,
    SavedConversation, Setup, Started, Wanted,
};
pub use diff::diff_lines;
pub use folder::Folder;
pub use host::{Answer, Ask, Call, Effect, Host, Report, Verdict};
pub use jucode_gateway::Pass;
pub use lent::{Lent, LentCall, LentTool, Preview};
pub use record::{
    AgentRef, Chain, Compaction, Image, Input, Origin, PinnedComment, Record, Reply, Step, Subagent, ToolCall,
    ToolResult, ToolStatus, Turn, Usage,
};
pub use tui::{Handover, TuiCommand};
