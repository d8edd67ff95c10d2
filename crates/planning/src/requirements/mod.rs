//! What the user means to get done, the sessions that work on it, and the gate before the work.
//!
//! All state lies on one `Desk`, which is worked on off the runtime's threads, by one caller at a time. What is decided
//! there comes from `gate` and `status`, which only take and return values.

mod book;
mod desk;
mod file;
mod gate;
mod images;
mod journal;
mod ops;
mod owed;
mod progress;
mod scribe;
mod service;
mod status;
mod steps;
mod tool;
mod unsent;
mod words;

use std::path::PathBuf;

use jucode_protocol::{Error, Result, SessionId};
pub use service::RequirementService;

/// Every list carries each requirement's words whole.
const TEXT_BYTES: usize = 64 << 10;

/// What requirements need of the program around them. No method blocks.
pub trait RequirementHost: Send + Sync {
    /// The id and the main directory of each of the user's projects.
    fn project_dirs(&self) -> Vec<(String, PathBuf)>;

    /// Draws the user's attention to a requirement.
    fn alert_requirement(&self, alert: RequirementAlert);
}

/// A requirement has come to wait for the user.
#[derive(Debug)]
pub struct RequirementAlert {
    pub awaits: Awaits,
    pub requirement: String,
    pub title: String,
    pub detail: String,
    pub session: SessionId,
}

/// What the user is to do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Awaits {
    Approval,
    Confirmation,
    Review,
    Proposal,
    /// The last daemon's end has cut its work off.
    Resumption,
}

/// The words of a field, without the blanks around them.
fn checked_text(name: &str, text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::bad_request(format!("`{name}` is empty"))),
        text if text.len() > TEXT_BYTES => {
            Err(Error::too_large(format!("`{name}` may be at most {} KiB", TEXT_BYTES >> 10)))
        }
        text => Ok(text.to_owned()),
    }
}
