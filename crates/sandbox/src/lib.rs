//! What a session's commands and file tools may touch, and which commands may run.
//!
//! A `survey` of the disk turns a session's settings into a [`Policy`], which is a plain value. A [`Sandbox`] has
//! `bubblewrap` or `seatbelt` enforce that on a program. `commands` reads command lines, and touches nothing.

mod bubblewrap;
mod commands;
mod launch;
mod lease;
mod policy;
mod seatbelt;
mod survey;

pub use commands::{Ruling, is_read_only, judge};
pub use launch::{Sandbox, find_program};
pub use lease::{Lease, repository_of, sweep};
pub use policy::{Access, PROTECTED_NAMES, Policy};
pub use survey::Site;
