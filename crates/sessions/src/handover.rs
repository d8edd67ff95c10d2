//! The mark that an embedded process leaves in a session's folder. Every function blocks.
//!
//! It tells the daemon that the journal has turns and actions which its logs lack, and tells whoever comes next whose
//! processes to end if that one crashed.

use std::{fs, io, path::PathBuf};

use jucode_engine::{Folder, Record};
use jucode_protocol::SessionId;
use jucode_store::{Error, JournalReader, Result, private_file, write_atomic};

use crate::{catalog::Place, ledger::Row, state::State};

fn path(folder: &Folder) -> PathBuf {
    folder.path().join("embedded")
}

/// Leaves the mark, with the name of this process's supervisor.
pub(crate) fn mark(folder: &Folder, owner: &str) -> Result<()> {
    write_atomic(&path(folder), owner.as_bytes())
}

/// Leaves a mark with no name, for a turn that the ledger refused. An empty file fits on most full disks.
pub(crate) fn mark_for_ledger(folder: &Folder) {
    // Without it the row waits in memory alone.
    let _ = private_file().append(true).open(path(folder));
}

pub(crate) fn is_marked(folder: &Folder) -> bool {
    path(folder).exists()
}

/// The name in the mark, if there is one.
pub(crate) fn owner(folder: &Folder) -> Result<Option<String>> {
    match fs::read(path(folder)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Ok(Some(String::from_utf8_lossy(&read.map_err(Error::io("read", &path(folder)))?).into_owned())),
    }
}

pub(crate) fn clear(folder: &Folder) {
    // One that stays only costs the next opening a look at the ledger.
    let _ = fs::remove_file(path(folder));
}

/// The ledger's rows for a journal's turns, on any branch.
#[derive(Default)]
pub(crate) struct Turns {
    pub(crate) ended: Vec<Row>,
    /// The turn in which the journal stops, if it has used anything.
    unfinished: Option<Row>,
    /// Why no more could be read.
    pub(crate) damage: Option<Error>,
}

impl Turns {
    /// For the holder of the journal's lock, who knows that an unfinished turn will use no more.
    pub(crate) fn all(self) -> Vec<Row> {
        self.ended.into_iter().chain(self.unfinished).collect()
    }
}

pub(crate) fn turns(folder: &Folder, session: &SessionId, place: &Place) -> Turns {
    let (mut state, mut ended, mut last_at) = (State::default(), Vec::new(), 0);
    let read = JournalReader::open(&folder.journal()).and_then(|journal| {
        journal.forward(0).try_for_each(|stored| {
            let stored = stored?;
            if let (Record::TurnEnded { .. }, Some(running)) = (&stored.record, &state.turn) {
                ended.push(Row::new(session, place, running).taken_up(stored.at));
            }
            state.apply(&stored.record);
            last_at = stored.at;
            Ok(())
        })
    });
    let unfinished = state.turn.filter(|running| running.spent.requests > 0);
    let unfinished = unfinished.map(|running| Row::new(session, place, &running).taken_up(last_at));
    Turns { ended, unfinished, damage: read.err() }
}
