//! A log and the state that it folds to, for an owner that may block.

use std::{ops::Deref, path::PathBuf};

use jucode_protocol::Result;
use jucode_store::{Durability, Fold, Log};

pub(crate) struct Book<S> {
    log: Log,
    state: S,
}

impl<S: Fold> Book<S> {
    pub(crate) fn open(path: PathBuf, warnings: &mut Vec<String>) -> Result<Self> {
        let (log, mut state) = (Log::new(path), S::default());
        log.read_past_damage(warnings, |line| line.into_iter().for_each(|record| state.apply(record)))?;
        Ok(Self { log, state })
    }

    /// Nothing changes unless the record is on disk.
    pub(crate) fn commit(&mut self, record: S::Record) -> Result<()> {
        self.log.append(&record, Durability::Synced)?;
        self.state.apply(record);
        Ok(())
    }

    /// For a fact that another log holds too, from which the next start learns it if this write is lost.
    pub(crate) fn note(&mut self, record: S::Record) {
        if let Err(error) = self.log.append(&record, Durability::Written) {
            tracing::warn!("{error}");
        }
        self.state.apply(record);
    }
}

impl<S> Deref for Book<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.state
    }
}
