//! The journal's one writer, and the state that mirrors it.

use std::mem;

use jucode_engine::{Folder, Record};
use jucode_protocol::{Error, Result, SessionId};
use jucode_store::{Durability, Journal, JournalReader, Stored, blocking, create_private_dir};

use crate::{board::Board, state::State};

#[derive(Debug, Default)]
pub(crate) struct Recorder {
    /// Held, with its lock, while the session is open.
    journal: Option<Journal>,
    /// Facts that are in `state` and not yet in the file. They outlast a failed write, and go out with the next.
    unwritten: Vec<Record>,
    pub(crate) state: State,
}

impl Recorder {
    /// Takes the journal's lock and reads it, creating it if need be.
    pub(crate) async fn lock(folder: Folder, session: SessionId) -> Result<Self> {
        blocking(move || {
            create_private_dir(folder.path())?;
            let mut state = State::default();
            let each = |stored: Stored<Record>| state.apply(&stored.record);
            let journal = match Journal::open(folder.journal(), session.clone(), jucode_config::redact, each) {
                Err(jucode_store::Error::Locked { .. }) => return Err(in_use(&session)),
                opened => opened?,
            };
            Self { journal: Some(journal), unwritten: Vec::new(), state }.once_read(&folder)
        })
        .await
    }

    /// Reads the journal as it is now, leaving it to whoever wants to write.
    pub(crate) async fn peek(folder: Folder) -> Result<Self> {
        blocking(move || {
            let mut recorder = Self::default();
            match JournalReader::open(&folder.journal()) {
                Err(error) if error.is_missing() => {}
                reader => {
                    for stored in reader?.forward(0) {
                        recorder.state.apply(&stored?.record);
                    }
                }
            }
            recorder.once_read(&folder)
        })
        .await
    }

    fn once_read(mut self, folder: &Folder) -> Result<Self> {
        // What was read is no news.
        self.state.comments.take_changed();
        if self.state.board.is_stale {
            self.state.board = Board::of_branch(folder, mem::take(&mut self.state.board.decided))?;
        }
        Ok(self)
    }

    /// Records what has already happened, and so can't be refused. The next write carries it.
    pub(crate) fn note(&mut self, record: Record) {
        self.state.apply(&record);
        self.unwritten.push(record);
    }

    /// Writes what was noted.
    pub(crate) async fn flush(&mut self, durability: Durability) -> Result<()> {
        if self.unwritten.is_empty() { Ok(()) } else { self.write(Vec::new(), durability).await }
    }

    /// Records what happens only if it reaches the disk.
    pub(crate) async fn commit(&mut self, record: Record) -> Result<()> {
        self.write(vec![record], Durability::Synced).await
    }

    /// Writes what was noted and then `records`, which change the state only if that succeeds.
    pub(crate) async fn write(&mut self, records: Vec<Record>, durability: Durability) -> Result<()> {
        let mut journal = self.journal.take().ok_or_else(|| Error::conflict("the session is closed"))?;
        let mut batch = mem::take(&mut self.unwritten);
        let noted = batch.len();
        batch.extend(records);
        let (journal, mut batch, written) = blocking(move || {
            let written = journal.append(&batch, durability);
            (journal, batch, written)
        })
        .await;
        self.journal = Some(journal);
        if written.is_ok() {
            batch[noted..].iter().for_each(|record| self.state.apply(record));
        } else {
            batch.truncate(noted);
            self.unwritten = batch;
        }
        Ok(written?)
    }

    /// Whether the file holds all that was noted.
    pub(crate) fn is_current(&self) -> bool {
        self.unwritten.is_empty()
    }
}

fn in_use(session: &SessionId) -> Error {
    Error::conflict(format!(
        "session {session} is in use by another process: quit the `jucode` that has it, or close it in the daemon"
    ))
}
