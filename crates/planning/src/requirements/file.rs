//! requirements.json. One that can't be read is never written: every change is refused until it is mended.

use std::{fs, io::ErrorKind, path::PathBuf, time::SystemTime};

use jucode_protocol::{Error, Result};
use jucode_store::write_atomic;
use serde_json::Value;

use super::book::Book;
use crate::drop_nulls;

/// Tells an edit by hand.
type Stamp = Option<(SystemTime, u64)>;

pub(super) struct File {
    path: PathBuf,
    /// As it was last read or written whole.
    known: Option<Stamp>,
    pub(super) damage: Option<Error>,
}

impl File {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path, known: None, damage: None }
    }

    /// What it holds, if that is new and can be read.
    pub(super) fn read_if_changed(&mut self) -> Option<Book> {
        let stamp = self.stamp();
        if self.known == Some(stamp) && self.damage.is_none() {
            return None;
        }
        let read = self.read().map_err(|cause| {
            Error::unavailable(format!(
                "{} can't be read: {cause}. No requirement can change until it is mended or moved away.",
                self.path.display()
            ))
        });
        (self.known, self.damage) = (Some(stamp), read.as_ref().err().cloned());
        read.ok()
    }

    fn read(&self) -> Result<Book, Box<dyn std::error::Error>> {
        match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Book::default()),
            bytes => {
                let mut book: Value = serde_json::from_slice(&bytes?)?;
                for row in book.get_mut("requirements").and_then(Value::as_array_mut).into_iter().flatten() {
                    drop_nulls(row);
                    row.get_mut("progress").into_iter().for_each(drop_nulls);
                }
                Ok(serde_path_to_error::deserialize(book)?)
            }
        }
    }

    pub(super) fn write(&mut self, book: &Book) -> Result<()> {
        self.check()?;
        let json = serde_json::to_vec_pretty(book).map_err(|error| Error::internal(error.to_string()))?;
        write_atomic(&self.path, &json)?;
        self.known = Some(self.stamp());
        Ok(())
    }

    pub(super) fn check(&self) -> Result<()> {
        self.damage.clone().map_or(Ok(()), Err)
    }

    fn stamp(&self) -> Stamp {
        let found = fs::metadata(&self.path).ok()?;
        Some((found.modified().ok()?, found.len()))
    }
}
