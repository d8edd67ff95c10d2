//! The usage ledger: one row a turn in `usage.jsonl`, and the turns that have none yet.
//!
//! No row stays in memory, and a reader never holds up the writer. A turn that is found twice is counted once.

mod fronts;
mod import;
mod local;
mod report;
mod row;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    fs,
    ops::Range,
    path::PathBuf,
    sync::Arc,
};

use jucode_config::Home;
use jucode_protocol::SessionId;
use jucode_store::{Durability, Log, Result, blocking};
use parking_lot::Mutex;
pub(crate) use row::{Row, is_gateway};
use serde::de::IgnoredAny;
use tokio::sync::Semaphore;

use crate::shared::Hosting;

/// Rows that may wait for a disk that refuses them. Past that, or after a crash, they are taken from their journals.
const UNWRITTEN_ROWS: usize = 1024;
/// A start looks for damage in a ledger up to this size. In a larger one, `usage_local` finds it.
const CHECKED_AT_START: u64 = 256 << 10;
/// Replies that may wait for the gateway's charges. One more goes out at once, without them.
const BILLING_LOOKUPS: usize = 64;
const DAY_MS: u64 = 86_400_000;

#[derive(Debug)]
pub(crate) struct Ledger {
    path: PathBuf,
    /// An embedded process has none: the daemon takes its turns up from their journals.
    writer: Option<Arc<Mutex<Writer>>>,
    running: Mutex<HashMap<SessionId, Row>>,
    lookups: Semaphore,
    catching_up: Mutex<()>,
}

#[derive(Debug)]
struct Writer {
    log: Log,
    /// They go out before the next row.
    unwritten: VecDeque<Row>,
}

impl Writer {
    fn add(&mut self, row: Row) -> Result<()> {
        self.unwritten.truncate(UNWRITTEN_ROWS);
        self.unwritten.push_back(row);
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        while let Some(row) = self.unwritten.front() {
            self.log.append(row, Durability::Synced)?;
            self.unwritten.pop_front();
        }
        Ok(())
    }

    fn add_missing(&mut self, mut rows: Vec<Row>) -> Result<()> {
        let Some(earliest) = rows.iter().map(|row| row.started_at).min() else { return Ok(()) };
        let mut missing: HashSet<_> = rows.iter().map(|row| row.turn_id.clone()).collect();
        missing.retain(|turn| self.unwritten.iter().all(|waiting| waiting.turn_id != *turn));
        self.log.read_back(|row: Row| {
            missing.remove(&row.turn_id);
            // A day further, for a clock that was set back.
            !missing.is_empty() && row.may_follow(earliest.saturating_sub(DAY_MS))
        })?;
        rows.retain(|row| missing.remove(&row.turn_id));
        // One sync for them all.
        let Some(last) = rows.pop() else { return self.flush() };
        rows.iter().try_for_each(|row| self.log.append(row, Durability::Written))?;
        self.add(last)
    }
}

impl Ledger {
    pub(crate) fn open(hosting: Hosting, home: &Home, warnings: &mut Vec<String>) -> Result<Self> {
        let path = home.daemon().join("usage.jsonl");
        let log = (hosting == Hosting::Daemon).then(|| Log::new(path.clone()));
        if let Some(log) = log.as_ref().filter(|_| fs::metadata(&path).is_ok_and(|it| it.len() <= CHECKED_AT_START)) {
            log.read_past_damage(warnings, |_: Option<IgnoredAny>| {})?;
        }
        let writer = log.map(|log| Arc::new(Mutex::new(Writer { log, unwritten: VecDeque::new() })));
        let lookups = Semaphore::new(BILLING_LOOKUPS);
        Ok(Self { path, writer, running: Mutex::default(), lookups, catching_up: Mutex::default() })
    }

    /// Counts what a turn has used so far, until its row is added.
    pub(crate) fn show_running(&self, row: Row) {
        self.running.lock().insert(row.session.clone(), Row { running: true, ..row });
    }

    pub(crate) async fn add(&self, row: Row) -> Result<()> {
        self.write(row.session.clone(), move |writer| writer.add(row)).await
    }

    /// For a turn that a crash cut off, which may have its row already.
    pub(crate) async fn add_missing(&self, row: Row) -> Result<()> {
        self.write(row.session.clone(), move |writer| writer.add_missing(vec![row])).await
    }

    async fn write(&self, of: SessionId, add: impl FnOnce(&mut Writer) -> Result<()> + Send + 'static) -> Result<()> {
        let written = match self.writer.clone() {
            Some(writer) => blocking(move || add(&mut writer.lock())).await,
            None => Ok(()),
        };
        // Only now, so that a reader finds the turn in one place or in both.
        self.running.lock().remove(&of);
        written
    }

    fn unwritten(&self) -> Vec<Row> {
        self.writer.iter().flat_map(|writer| writer.lock().unwritten.clone()).collect()
    }

    /// Hands over the turns that ended within a time, newest first. It blocks.
    pub(crate) fn ended_within(&self, time: Range<u64>, mut each: impl FnMut(Row)) -> Result<()> {
        let mut seen = HashSet::new();
        let mut offer = |row: Row| {
            if time.contains(&row.ended_at) && seen.insert(row.turn_id.clone()) {
                each(row);
            }
        };
        self.unwritten().into_iter().rev().for_each(&mut offer);
        Log::new(self.path.clone()).read_back(|row: Row| {
            let more = row.may_follow(time.start);
            offer(row);
            more
        })
    }

    /// Hands over each turn that is `wanted`, running or not, and each damaged line. It blocks.
    ///
    /// A line is parsed only if `may_be_wanted` says so of its bytes.
    fn read(
        &self,
        may_be_wanted: impl FnMut(&[u8]) -> bool,
        wanted: impl Fn(&Row) -> bool,
        mut each: impl FnMut(Result<Row>),
    ) -> Result<()> {
        // A turn moves from `running` through `unwritten` to the file, so this order misses none.
        let running: Vec<_> = self.running.lock().values().cloned().collect();
        let (unwritten, mut seen) = (self.unwritten(), HashSet::new());
        let mut offer = |line: Result<Row>| {
            if line.as_ref().map_or(true, |row| wanted(row) && seen.insert(row.turn_id.clone())) {
                each(line);
            }
        };
        Log::new(self.path.clone()).read_where(may_be_wanted, &mut offer)?;
        unwritten.into_iter().chain(running).map(Ok).for_each(offer);
        Ok(())
    }
}

/// The sum of the amounts that are known, if any is.
fn add_known(sum: &mut Option<f64>, amount: Option<f64>) {
    if let Some(amount) = amount {
        *sum.get_or_insert(0.0) += amount;
    }
}
