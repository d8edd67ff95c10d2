//! Gives out a version's bytes, by its id alone.

use std::{fs::File, os::unix::fs::FileExt};

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_config::Home;
use jucode_protocol::{ArtifactBytes, ArtifactRead, ArtifactVersion, Error, Result};
use jucode_store::blocking;

use crate::{Shelf, shelf::damaged};

/// Bytes in one answer to `artifact_read`, before encoding.
const PART_BYTES: u64 = 512 << 10;

/// A version whose bytes match its checksum.
#[derive(Debug)]
pub struct Opened {
    /// What it is.
    pub version: ArtifactVersion,
    /// Its bytes, from the start.
    pub file: File,
}

/// Opens a version of any session for a download.
pub async fn open(home: &Home, id: &str) -> Result<Opened> {
    let (shelf, id) = (Shelf::holding(home, id)?, id.to_owned());
    blocking(move || {
        let version = shelf.version(&id)?;
        Ok(Opened { file: shelf.open_checked(&version)?, version })
    })
    .await
}

/// Handles `artifact_read`. The checksum is checked with the first part.
pub async fn read(home: &Home, op: ArtifactRead) -> Result<ArtifactBytes> {
    let (shelf, offset) = (Shelf::holding(home, &op.version)?, op.offset.unwrap_or(0));
    blocking(move || {
        let version = shelf.version(&op.version)?;
        let size = version.size;
        if offset > size {
            return Err(Error::bad_request(format!("`offset` is past the version's {size} bytes")));
        }
        let file = if offset == 0 { shelf.open_checked(&version) } else { shelf.open(&version) }?;
        let end = size.min(offset + PART_BYTES);
        let mut part = vec![0; (end - offset) as usize];
        file.read_exact_at(&mut part, offset).map_err(|error| damaged(&version, error))?;
        let (data, next_offset) = (BASE64_STANDARD.encode(part), (end < size).then_some(end));
        Ok(ArtifactBytes { version: op.version, offset, data, next_offset, size })
    })
    .await
}
