//! The built-in coding agent.
//!
//! `start` reads the settings and `conversation` obeys the session. A `turn` reads its `context` from the journal,
//! asks the model, and hands the model's `calls` to the `tools`.

mod ask;
mod calls;
mod context;
mod conversation;
mod extensions;
mod files;
mod history;
mod images;
mod limits;
mod plan_draft;
mod prompt;
mod repeats;
mod routed;
mod safety;
mod slash;
mod start;
mod subagents;
mod tools;
mod tui;
mod turn;

pub use start::BuiltIn;
