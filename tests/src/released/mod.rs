//! Holds this version to what earlier releases offered and stored, which `tests/released` records.

mod interface;
mod state;
mod use_everything;

use std::path::{Path, PathBuf};

fn records() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("released")
}

/// `scripts/record-release` asks for this version to be added to the records.
fn is_recording() -> bool {
    std::env::var_os("JUCODE_RECORD_RELEASE").is_some()
}
