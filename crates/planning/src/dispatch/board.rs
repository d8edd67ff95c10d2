//! The list of dispatches. A change is on disk before anybody sees it, and one that the disk refuses has not happened.

use std::{mem, path::PathBuf, sync::Arc};

use jucode_outbox::Clients;
use jucode_protocol::{Dispatches, Error, Result, SessionId};
use jucode_store::now_ms;
use parking_lot::Mutex;

use super::{entry::Entry, file};

const KEPT: usize = 50;

pub(super) struct Board {
    path: PathBuf,
    clients: Clients,
    /// Held by whoever writes. It says whether the file has been read.
    is_loaded: Mutex<bool>,
    /// Newest first. Readers never wait for the disk.
    entries: Mutex<Arc<Vec<Entry>>>,
}

impl Board {
    pub(super) fn new(path: PathBuf, clients: Clients) -> Self {
        Self { path, clients, is_loaded: Mutex::default(), entries: Mutex::default() }
    }

    pub(super) fn entries(&self) -> Arc<Vec<Entry>> {
        self.entries.lock().clone()
    }

    pub(super) fn get(&self, dispatch: &SessionId) -> Result<Entry> {
        let entries = self.entries();
        position(&entries, dispatch).map(|at| entries[at].clone())
    }

    /// Reads the file and shows `found` each entry, unless that has worked before (blocking).
    pub(super) fn load(&self, found: impl Fn(&Entry)) -> Result<()> {
        let mut is_loaded = self.is_loaded.lock();
        if !*is_loaded {
            let mut entries = file::read(&self.path)?;
            entries.iter_mut().for_each(Entry::end_if_foreign);
            (*self.entries.lock(), *is_loaded) = (Arc::new(entries), true);
            self.entries().iter().for_each(found);
        }
        Ok(())
    }

    /// Makes room by forgetting the oldest that has nothing under way (blocking).
    pub(super) fn add(&self, entry: Entry) -> Result<()> {
        let _writing = self.is_loaded.lock();
        let mut entries = self.entries().to_vec();
        while entries.len() >= KEPT {
            let oldest = entries.iter().rposition(|entry| entry.is_over() && !entry.has_tasks_under_way());
            let full = || Error::rate_limited(format!("{KEPT} dispatches are under way: let one end first"));
            entries.remove(oldest.ok_or_else(full)?);
        }
        entries.insert(0, entry);
        self.save(entries)
    }

    /// Also gives the entry, with its alerts, if it has changed (blocking).
    pub(super) fn change<T>(
        &self,
        dispatch: &SessionId,
        edit: impl FnOnce(&mut Entry, &[Entry]) -> Result<T>,
    ) -> Result<(T, Option<Entry>)> {
        let _writing = self.is_loaded.lock();
        let before = self.entries();
        let at = position(&before, dispatch)?;
        let mut entry = before[at].clone();
        let outcome = edit(&mut entry, &before)?;
        if entry == before[at] {
            return Ok((outcome, None));
        }
        if entry.row != before[at].row {
            entry.row.updated_at = now_ms();
        }
        let (alerts, mut entries) = (mem::take(&mut entry.alerts), before.to_vec());
        entries[at] = entry.clone();
        self.save(entries)?;
        entry.alerts = alerts;
        Ok((outcome, Some(entry)))
    }

    fn save(&self, entries: Vec<Entry>) -> Result<()> {
        file::write(&self.path, &entries)?;
        let shown = list(&entries);
        let before = mem::replace(&mut *self.entries.lock(), Arc::new(entries));
        if !before.iter().map(|entry| &entry.row).eq(&shown.dispatches) {
            self.clients.broadcast(&shown);
        }
        Ok(())
    }
}

pub(super) fn list(entries: &[Entry]) -> Dispatches {
    Dispatches { dispatches: entries.iter().map(|entry| entry.row.clone()).collect() }
}

fn position(entries: &[Entry], dispatch: &SessionId) -> Result<usize> {
    let found = entries.iter().position(|entry| entry.row.id == *dispatch);
    found.ok_or_else(|| Error::not_found(format!("there is no dispatch `{dispatch}`")))
}
