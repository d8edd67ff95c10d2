//! The files that cells write, kept as versions that never change. This crate never knows a kernel or an engine.
//!
//! A [`Capture`] finds the `changes` in a session's directory and copies them to the session's [`Shelf`].
//! A function that is not async blocks.

mod capture;
mod changes;
mod delivery;
mod index;
mod media;
mod place;
mod read;
mod shelf;

pub use capture::{Capture, Captured};
pub use read::{Opened, open, read};
pub use shelf::Shelf;
