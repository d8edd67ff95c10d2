//! Shells on ptys, and their screens.
//!
//! [`Terminals`] has the handlers of the `term_*` ops. Each terminal is one task, which moves its output, feeds it
//! the input that had to wait, and ends it. Only a persistent terminal keeps a screen, for the next client to attach.

mod input;
mod output;
mod pty;
mod screen;
mod shell;
mod size;
mod terminal;
mod terminals;
#[cfg(test)]
mod tests;

pub use shell::Launch;
pub use terminals::Terminals;
