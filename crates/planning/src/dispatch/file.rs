//! `dispatches.json`: the wire's rows, each with what is still to be done for it. Every function here blocks.

use std::{fs, io::ErrorKind, path::Path};

use jucode_protocol::{Error, Result};
use jucode_store::{now_ms, write_atomic};
use serde_json::Value;

use super::entry::Entry;
use crate::drop_nulls;

pub(super) fn read(path: &Path) -> Result<Vec<Entry>> {
    parse(&bytes(path)?).map_err(|cause| {
        Error::conflict(format!("{} is damaged ({cause}): mend it or move it away to dispatch again", path.display()))
    })
}

/// What was damaged since it was read is kept under another name, so that running dispatches go on.
pub(super) fn write(path: &Path, entries: &[Entry]) -> Result<()> {
    let old = bytes(path)?;
    if let Err(cause) = parse(&old) {
        let kept = path.with_extension(format!("json.damaged-{}", now_ms()));
        write_atomic(&kept, &old)?;
        tracing::warn!(?kept, %cause, "the dispatches' file was damaged");
    }
    let text = serde_json::to_vec(entries).map_err(|error| Error::internal(error.to_string()))?;
    Ok(write_atomic(path, &text)?)
}

fn bytes(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(b"[]".to_vec()),
        read => Ok(read.map_err(jucode_store::Error::io("read", path))?),
    }
}

fn parse(bytes: &[u8]) -> serde_json::Result<Vec<Entry>> {
    let mut rows: Vec<Value> = serde_json::from_slice(bytes)?;
    for row in &mut rows {
        drop_nulls(row);
        row.get_mut("tasks").and_then(Value::as_array_mut).into_iter().flatten().for_each(drop_nulls);
    }
    rows.into_iter().map(serde_json::from_value).collect()
}
