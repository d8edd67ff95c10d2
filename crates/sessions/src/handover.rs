//! The mark that an embedded process leaves in a session's folder. Every function blocks.
//!
//! It tells the daemon that the journal has turns and actions which its logs lack, and tells whoever comes next whose
//! processes to end if that one crashed.

use std::{fs, io, path::PathBuf};

use jucode_engine::{Folder, Record};
use jucode_protocol::SessionId;
use jucode_store::{Error, JournalReader, Result, write_atomic};

use crate::{catalog::Place, ledger::Row, state::State};

fn path(folder: &Folder) -> PathBuf {
    folder.path().join("embedded")
}

/// Leaves the mark, with the name of this process's supervisor.
pub(crate) fn mark(folder: &Folder, owner: &str) -> Result<()> {
    write_atomic(&path(folder), owner.as_bytes())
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

/// The ledger's row for each turn that has ended, on any branch.
pub(crate) fn ended_turns(folder: &Folder, session: &SessionId, place: &Place) -> Result<Vec<Row>> {
    let (mut state, mut rows) = (State::default(), Vec::new());
    for stored in JournalReader::open(&folder.journal())?.forward(0) {
        let stored = stored?;
        if let (Record::TurnEnded { .. }, Some(running)) = (&stored.record, &state.turn) {
            rows.push(Row::new(session, place, running).taken_up(stored.at));
        }
        state.apply(&stored.record);
    }
    Ok(rows)
}
