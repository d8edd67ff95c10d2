//! Skills and prompt commands: the user's own, and those of a project that the user trusts. Installing more.
//!
//! Nothing is cached, so an edit or an install counts from the next look. Every function that takes a path blocks.

mod catalog;
mod front_matter;
mod library;
mod project;
mod skill;

pub use catalog::{catalog, install, remove};
pub use library::Library;
pub use project::{Project, Trust};
pub use skill::{Kind, Skill};
