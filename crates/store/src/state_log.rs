//! State that is a fold over its log.

use std::{path::PathBuf, sync::Arc};

use parking_lot::{Mutex, MutexGuard};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Durability, Error, Log, Result, blocking};

/// State that follows from records.
pub trait Fold: Default + Send + 'static {
    /// One line of the log. It needs a catch-all for kinds that other versions write.
    type Record: Serialize + DeserializeOwned;

    /// Takes in the next record.
    fn apply(&mut self, record: Self::Record);

    /// Takes note of a line that can't be read.
    fn damaged(&mut self) {}
}

/// A log and the state that it folds to. Clones share both.
#[derive(Debug)]
pub struct StateLog<S>(Arc<Shared<S>>);

#[derive(Debug)]
struct Shared<S> {
    /// Held across a whole update. Readers never wait for it, so they never wait for the disk.
    /// A copy has none.
    log: Mutex<Option<Log>>,
    state: Mutex<S>,
}

impl<S> Clone for StateLog<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: Fold> StateLog<S> {
    /// Reads a log. Damaged lines stay in the file, and one warning tells of them.
    pub fn open(path: PathBuf, warnings: &mut Vec<String>) -> Result<Self> {
        let (log, mut state) = (Log::new(path), S::default());
        log.read_past_damage(warnings, |line| match line {
            Some(record) => state.apply(record),
            None => state.damaged(),
        })?;
        Ok(Self(Arc::new(Shared { log: Mutex::new(Some(log)), state: Mutex::new(state) })))
    }

    /// Reads a log that another process writes. Changes are made in memory alone.
    pub fn copy_of(path: PathBuf) -> Result<Self> {
        let copy = Self::open(path, &mut Vec::new())?;
        *copy.0.log.lock() = None;
        Ok(copy)
    }

    /// The state, for a short look or to change what is not stored.
    pub fn state(&self) -> MutexGuard<'_, S> {
        self.0.state.lock()
    }

    /// Appends the record that `decide` makes from the state, then applies it. Returns whether there was one.
    ///
    /// No other update comes between the decision and its effect, even if the caller stops waiting.
    pub async fn update<E: From<Error> + Send + 'static>(
        &self,
        durability: Durability,
        decide: impl FnOnce(&S) -> std::result::Result<Option<S::Record>, E> + Send + 'static,
    ) -> std::result::Result<bool, E> {
        let shared = self.0.clone();
        blocking(move || {
            let mut log = shared.log.lock();
            let Some(record) = decide(&shared.state.lock())? else { return Ok(false) };
            log.as_mut().map_or(Ok(()), |log| log.append(&record, durability))?;
            shared.state.lock().apply(record);
            Ok(true)
        })
        .await
    }

    /// Takes the `unwanted` records off the disk, and has `forget` take them out of the state, with no update in
    /// between. Returns whether there were any.
    pub async fn erase(
        &self,
        unwanted: impl FnMut(S::Record) -> bool + Send + 'static,
        forget: impl FnOnce(&mut S) + Send + 'static,
    ) -> Result<bool> {
        let shared = self.0.clone();
        blocking(move || {
            let mut log = shared.log.lock();
            log.as_mut().map_or(Ok(false), |log| log.erase(unwanted)).inspect(|_| forget(&mut shared.state.lock()))
        })
        .await
    }
}
