//! What a command line would run, read with a real parser of the shell. Nothing here touches the disk.

mod disguises;
mod read_only;
mod rules;
mod script;
mod word;

pub use read_only::is_read_only;
pub use rules::{Ruling, judge};
