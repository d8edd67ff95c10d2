//! The built-in coding agent.
//!
//! `start` reads the settings and `conversation` obeys the session. A `turn` rebuilds its `history` from the journal,
//! asks the model, and hands the model's `calls` to the `tools`.

mod calls;
mod conversation;
mod extensions;
mod files;
mod history;
mod images;
mod limits;
mod prompt;
mod safety;
mod slash;
mod start;
mod tools;
mod tui;
mod turn;

pub use start::BuiltIn;
