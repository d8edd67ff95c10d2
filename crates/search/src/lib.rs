//! Full-text search over journals, on SQLite's FTS5. Every function blocks.
//!
//! An index is a cache. Nothing writes to it but a search, which first reads what the journals have gained, so a turn
//! pays nothing for it and no connection outlives a search.

mod catch_up;
mod excerpt;
mod index;
mod messages;
mod pages;
mod recall;
mod words;

pub use messages::{forget, search};
pub use recall::{Passage, Recall};

/// Asked between two records: whether the caller still waits for the answer.
pub type StillWanted<'a> = &'a dyn Fn() -> bool;
