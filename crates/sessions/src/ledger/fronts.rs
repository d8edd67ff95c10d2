//! The turns that ran without the daemon, in sessions that it has not opened since. All of it blocks.
//!
//! They are taken from their journals when a session is opened or deleted, and before a report. A report has no
//! journal's lock, so it leaves out an unfinished turn: a front may still be at work on it.

use std::{collections::BTreeMap, fs};

use jucode_config::Home;
use jucode_engine::Folder;
use jucode_protocol::SessionId;
use jucode_store::{Result, write_atomic};

use super::{Ledger, Row};
use crate::{catalog::Place, handover, saved};

impl Ledger {
    /// Adds the turns of a session whose journal the caller has locked, as far as they can be read.
    pub(crate) fn take_up(&self, folder: &Folder, session: &SessionId, place: &Place) -> Result<()> {
        if handover::is_marked(folder) { self.add_found(handover::turns(folder, session, place).all()) } else { Ok(()) }
    }

    /// Adds the ended turns of these sessions.
    pub(super) fn catch_up_with(&self, home: &Home, sessions: &[SessionId]) -> Result<()> {
        let marked = sessions.iter().filter(|session| handover::is_marked(&Folder::of(home, session)));
        self.add_found(marked.flat_map(|session| ended_turns(home, session, &mut Vec::new())).collect())
    }

    /// Adds the ended turns of every session, and names the journals that can't be read.
    pub(super) fn catch_up(&self, home: &Home, warnings: &mut Vec<String>) -> Result<()> {
        let _one_at_a_time = self.catching_up.lock();
        // How long each journal was when it was last read. Losing this costs only another reading.
        let path = home.daemon().join("usage.seen");
        let known: BTreeMap<String, u64> =
            fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let (mut seen, mut rows, mut damage) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (session, length) in marked_journals(home) {
            let damaged_before = damage.len();
            if known.get(session.as_str()) != Some(&length) {
                rows.extend(ended_turns(home, &session, &mut damage));
            }
            if damage.len() == damaged_before {
                seen.insert(session.to_string(), length);
            }
        }
        let count = damage.len();
        warnings
            .extend(damage.first().map(|first| format!("{first}. Sessions that are not counted in full: {count}.")));
        self.add_found(rows)?;
        if seen == known { Ok(()) } else { write_atomic(&path, serde_json::json!(seen).to_string().as_bytes()) }
    }

    fn add_found(&self, mut rows: Vec<Row>) -> Result<()> {
        rows.sort_by_key(|row| row.ended_at);
        let writer = self.writer.as_ref().filter(|_| !rows.is_empty());
        writer.map_or(Ok(()), |writer| writer.lock().add_missing(rows))
    }
}

/// With their lengths.
fn marked_journals(home: &Home) -> impl Iterator<Item = (SessionId, u64)> {
    fs::read_dir(home.sessions()).into_iter().flatten().flatten().filter_map(|entry| {
        let session = entry.file_name().to_str()?.parse().ok()?;
        let folder = Some(Folder::of(home, &session)).filter(handover::is_marked)?;
        Some((session, fs::metadata(folder.journal()).ok()?.len()))
    })
}

fn ended_turns(home: &Home, session: &SessionId, damage: &mut Vec<String>) -> Vec<Row> {
    let Some(place) = saved::place(home, session, None) else { return Vec::new() };
    let turns = handover::turns(&Folder::of(home, session), session, &place);
    damage.extend(turns.damage.filter(|error| !error.is_missing()).map(|error| error.to_string()));
    turns.ended
}
