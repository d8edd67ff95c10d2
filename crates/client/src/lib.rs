//! A Rust client of the daemon.
//!
//! A [`Client`] is one connection. A [`Follower`] stays with one session over as many connections as it takes.

mod client;
mod daemon;
mod error;
mod follower;
mod incoming;
mod position;

pub use client::Client;
pub use daemon::Daemon;
pub use error::{Error, Result};
pub use follower::{FollowOptions, Follower, Snapshot, Update};
pub use incoming::Incoming;
