//! A Rust client of the daemon.
