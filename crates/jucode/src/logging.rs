//! The daemon's log, on stderr or in a file of bounded size. Every line passes through redaction.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::{Context, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, prelude::*};

/// A file that would grow past this becomes `<name>.1`, in place of the one before.
const MAX_FILE_BYTES: u64 = 4 << 20;

pub(crate) fn start(file: Option<&Path>) -> Result<()> {
    let file = file.map(|path| LogFile::at(path).with_context(|| format!("can't log to {}", path.display())));
    let writer = Mutex::new(Redacted(file.transpose()?));
    let level = std::env::var("JUCODE_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::INFO);
    let lines = tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false).with_writer(writer);
    // Libraries stay silent: they would log headers and URLs.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("jucode", level)).init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    Ok(())
}

/// Gets each line in one write, so no secret is split between two.
struct Redacted(Option<LogFile>);

impl Write for Redacted {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        let text = jucode_config::redact(&text);
        if self.0.as_ref().is_none_or(|file| file.append(text.as_bytes()).is_err()) {
            io::stderr().write_all(text.as_bytes())?;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Opened for each line, so that it may be removed or moved at any time. Lines are rare.
struct LogFile(PathBuf);

impl LogFile {
    fn at(path: &Path) -> Result<Self> {
        let log = Self(std::path::absolute(path)?);
        log.0.parent().map(jucode_store::create_private_dir).transpose()?;
        log.open()?;
        Ok(log)
    }

    fn open(&self) -> io::Result<File> {
        jucode_store::private_file().append(true).open(&self.0)
    }

    fn append(&self, line: &[u8]) -> io::Result<()> {
        let mut file = self.open()?;
        let size = file.metadata()?.len();
        if size > 0 && size + line.len() as u64 > MAX_FILE_BYTES {
            let real = self.0.canonicalize()?;
            fs::rename(&real, real.with_added_extension("1"))?;
            file = self.open()?;
        }
        file.write_all(line)
    }
}
