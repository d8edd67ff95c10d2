//! Measures the daemon at ten times the usual size: many sessions open and streaming, and many more saved.
//!
//! Fails if a target is missed. `$JUCODE` names the binary; without it, the one of this profile is built. `$OPEN` and
//! `$SAVED` make it smaller.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

mod open;
mod saved;

use std::process::ExitCode;

use jucode_testkit::measure::size;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let met = [open::measure(size("OPEN", 1000)).await, saved::measure(size("SAVED", 10_000)).await];
    if met == [true; 2] { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
