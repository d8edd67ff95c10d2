//! Brings an index up to date with journals, whoever wrote them.

use std::{collections::HashMap, fs};

use jucode_engine::{Folder, Record};
use jucode_store::{JournalReader, Stored};
use rusqlite::{Connection, OptionalExtension, params};

use crate::{
    StillWanted,
    index::{self, COUNTER_BITS, Fault},
    pages::{Depth, Document},
    words::spaced,
};

/// Makes the index hold exactly these sessions. It writes only if a journal's size has changed.
///
/// It stops short of the record with which it would take in more text than its `allowance`.
pub(crate) fn catch_up(
    database: &Connection,
    sessions: &[(String, Folder)],
    depth: Depth,
    allowance: usize,
    wanted: StillWanted,
) -> Result<(), Fault> {
    let mut sizes = database.prepare("SELECT session, size FROM sources")?;
    let mut gone: HashMap<String, i64> =
        sizes.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
    let mut behind = Vec::new();
    for (session, folder) in sessions {
        let Some(journal) = fs::metadata(folder.journal()).ok().filter(|journal| journal.is_file()) else { continue };
        let size = journal.len().cast_signed();
        if gone.remove(session).unwrap_or(0) != size {
            behind.push((session, folder, size));
        }
    }
    if gone.is_empty() && behind.is_empty() {
        return Ok(());
    }
    let batch = index::write(database)?;
    gone.keys().try_for_each(|session| erase(database, session))?;
    let mut reader = Reader { database, depth, allowance, wanted };
    behind.into_iter().try_for_each(|(session, folder, size)| reader.read(session, folder, size))?;
    batch.commit()?;
    if wanted() { Ok(()) } else { Err(Fault::Unwanted) }
}

/// Removes a session's text and words from the file, not only from sight.
pub(crate) fn erase(database: &Connection, session: &str) -> rusqlite::Result<()> {
    let source = database.query_row("DELETE FROM sources WHERE session = ? RETURNING id", [session], |row| row.get(0));
    let Some(source): Option<i64> = source.optional()? else { return Ok(()) };
    let mut pages = database.prepare("SELECT id, start, label, text FROM pages WHERE source = ? ORDER BY id")?;
    let mut unindex = database.prepare("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)")?;
    let mut rows = pages.query([source])?;
    while let Some(row) = rows.next()? {
        let (id, start, label, text): (i64, i64, String, String) = row.try_into()?;
        unindex.execute(params![id, words_of(start == 0, &label, &text)])?;
    }
    database.execute("DELETE FROM pages WHERE source = ?", [source])?;
    database.execute("DELETE FROM branches WHERE source = ?", [source]).map(drop)
}

/// A result is also found by its tool and target, which are in its label.
fn words_of(is_first: bool, label: &str, text: &str) -> String {
    match label.strip_prefix("result of ").filter(|_| is_first) {
        Some(call) => spaced(&[call, "\n", text].concat()),
        None => spaced(text),
    }
}

struct Reader<'a> {
    database: &'a Connection,
    depth: Depth,
    allowance: usize,
    wanted: StillWanted<'a>,
}

impl Reader<'_> {
    /// A journal that can't be read now is tried again by the next search.
    fn read(&mut self, session: &str, folder: &Folder, size: i64) -> rusqlite::Result<()> {
        let Ok(journal) = JournalReader::open(&folder.journal()) else { return Ok(()) };
        let journal = journal.only(self.depth.kinds());
        let begun_at = journal.forward::<Record>(0).next().and_then(Result::ok).map_or(0, |first| first.at);
        let (source, mut read) = self.source(session, begun_at.cast_signed(), size)?;
        let mut is_whole = true;
        for stored in journal.forward(read.cast_unsigned()) {
            let end = stored.as_ref().map_or(read, |stored| stored.end.cast_signed());
            is_whole = match stored {
                Ok(stored) => (self.wanted)() && self.add(source, folder, stored)?,
                Err(error) => matches!(error, jucode_store::Error::Damaged { .. }),
            };
            if !is_whole {
                break;
            }
            read = end;
        }
        let mut update = self.database.prepare_cached("UPDATE sources SET size = ?, read = ? WHERE id = ?")?;
        update.execute([if is_whole { size } else { -1 }, read, source]).map(drop)
    }

    /// The journal's id in the index, and how much of it is there. One that was replaced starts over.
    fn source(&self, session: &str, begun_at: i64, size: i64) -> rusqlite::Result<(i64, i64)> {
        let mut find = self.database.prepare_cached("SELECT id, read, begun_at FROM sources WHERE session = ?")?;
        match find.query_row([session], |row| <(i64, i64, i64)>::try_from(row)).optional()? {
            Some((source, read, known)) if known == begun_at && read <= size => return Ok((source, read)),
            Some(_) => erase(self.database, session)?,
            None => {}
        }
        let mut add = self.database.prepare_cached("INSERT INTO sources (session, begun_at) VALUES (?, ?)")?;
        Ok((add.insert(params![session, begun_at])?, 0))
    }

    /// False if the record is too long for what is left of the allowance.
    fn add(&mut self, source: i64, folder: &Folder, stored: Stored<Record>) -> rusqlite::Result<bool> {
        let (database, seq) = (self.database, stored.seq.cast_signed());
        let document = match stored.record {
            Record::Session { workspace, engine, .. } => {
                let mut place = database.prepare_cached("UPDATE sources SET cwd = ?, engine = ? WHERE id = ?")?;
                return place.execute(params![workspace, engine, source]).map(|_| true);
            }
            Record::Branch { from, .. } => {
                let mut branch = database.prepare_cached("INSERT OR REPLACE INTO branches VALUES (?, ?, ?)")?;
                return branch.execute([source, seq, from.cast_signed()]).map(|_| true);
            }
            record => self.depth.document(folder, record),
        };
        let Some(Document { role, label, text }) = document else { return Ok(true) };
        let Some(allowance) = self.allowance.checked_sub(text.len()) else { return Ok(false) };
        self.allowance = allowance;
        let mut add_page = database.prepare_cached("INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        let mut add_words = database.prepare_cached("INSERT INTO words (rowid, text) VALUES (?, ?)")?;
        for (id, (start, page)) in (self.free_id(stored.at)?..).zip(self.depth.pages(&text)) {
            add_page.execute(params![id, source, seq, stored.end.cast_signed(), start as i64, role, label, page])?;
            add_words.execute(params![id, words_of(start == 0, &label, page)])?;
        }
        Ok(true)
    }

    fn free_id(&self, at: u64) -> rusqlite::Result<i64> {
        let first = at.min(u64::MAX >> (COUNTER_BITS + 2)).cast_signed() << COUNTER_BITS;
        let mut last = self.database.prepare_cached("SELECT max(id) FROM pages WHERE id >= ? AND id < ?")?;
        let taken: Option<i64> = last.query_row([first, first + (1 << COUNTER_BITS)], |row| row.get(0))?;
        Ok(taken.map_or(first, |id| id + 1))
    }
}
