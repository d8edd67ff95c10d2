//! Child process trees, their environment and their end.
//!
//! A [`Supervisor`] stands for one running `jucode` process, a [`Scope`] for one session, and a [`Tree`] for one
//! child with all its descendants. What a crash leaves behind is ended by the next [`sweep`].

mod ending;
mod environment;
mod members;
mod record;
mod supervisor;
mod system;
mod tree;

pub use environment::NESTING_VARIABLES;
pub use record::{sweep, sweep_owner};
pub use supervisor::{Scope, Supervisor};
pub use tree::Tree;
