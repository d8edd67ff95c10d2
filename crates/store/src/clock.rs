//! The wall clock.

use std::{
    path::PathBuf,
    sync::LazyLock,
    time::{SystemTime, UNIX_EPOCH},
};

/// For tests: a file that says how many milliseconds ahead the clock is, or behind.
static SHIFT_FILE: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::var_os("JUCODE_CLOCK_FILE").map(Into::into));

/// Milliseconds since 1970.
pub fn now_ms() -> u64 {
    let shift = SHIFT_FILE.as_ref().and_then(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok());
    unix_ms(SystemTime::now()).saturating_add_signed(shift.unwrap_or(0))
}

/// A time as milliseconds since 1970.
pub fn unix_ms(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}
