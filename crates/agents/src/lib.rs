//! Long-lived agents: their folders, the router of their messages, timers, schedules, questions and reports.
//!
//! All state lies on one `Desk`, which is worked on off the runtime's threads, by one caller at a time. What is decided
//! there comes from `routing`, `brakes` and `recurrence`, which only take and return values. This crate knows no transport.

mod book;
mod brakes;
mod brief;
mod delivery;
mod desk;
mod errand;
mod jsonc;
mod mail;
mod message;
mod news;
mod ops;
mod prompt;
mod questions;
mod recurrence;
mod register;
mod reports;
mod roster;
mod router;
mod routing;
mod schedule_file;
mod schedules;
mod service;
mod settings;
mod staffing;
mod timers;
mod tools;

use std::path::PathBuf;

use jucode_protocol::{Confinement, Result, SessionId};
pub use service::{AgentService, Opened};

/// What agents need of the program around them. No method blocks.
pub trait Host: Send + Sync {
    /// Refuses an engine that can't run an agent within these limits.
    fn check_engine(&self, engine: &str, confinement: &Confinement) -> Result<()>;

    /// The user's projects.
    fn projects(&self) -> Vec<Project>;

    /// Draws the user's attention to something that no client is watching.
    fn alert(&self, alert: Alert);
}

/// A project, as far as an agent knows it.
#[derive(Debug, Clone, PartialEq)]
pub struct Project {
    pub id: String,
    pub name: String,
    /// The main directory.
    pub path: PathBuf,
    pub dirs: Vec<String>,
}

/// A new question or report.
#[derive(Debug)]
pub struct Alert {
    pub is_question: bool,
    /// The question's or report's id.
    pub item: String,
    /// The agent's name.
    pub agent: String,
    pub title: String,
    pub session: Option<SessionId>,
}

/// How many rows a list op gives.
fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(50).min(1000)
}
