//! The daemon's log, on stderr. Every line passes through redaction.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, prelude::*};

pub(crate) fn start() {
    let level = std::env::var("JUCODE_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::INFO);
    let lines = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false).with_writer(|| Redacted);
    // Libraries stay silent: they would log headers and URLs.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("jucode", level)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

/// Gets each line in one write, so no secret is split between two.
struct Redacted;

impl Write for Redacted {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(jucode_config::redact(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
