//! The database of an index: opening it, and starting over when it is damaged.

use std::{fs, io, path::Path, time::Duration};

use jucode_protocol::{Error, Result};
use jucode_store::private_file;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

/// Changes with the tables, and with what is put in them. An index of any other version is rebuilt.
const VERSION: i64 = 2;
/// How long a search waits for another that is bringing the index up to date.
const PATIENCE: Duration = Duration::from_secs(60);

/// A page's id is its time and then a counter, so that FTS5 yields the newest match first without sorting.
pub(crate) const COUNTER_BITS: u32 = 20;

const TABLES: &str = "
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY, session TEXT UNIQUE NOT NULL, begun_at INTEGER NOT NULL,
        size INTEGER NOT NULL DEFAULT 0, read INTEGER NOT NULL DEFAULT 0,
        cwd TEXT NOT NULL DEFAULT '', engine TEXT NOT NULL DEFAULT '');
    CREATE TABLE pages (
        id INTEGER PRIMARY KEY, source INTEGER NOT NULL, seq INTEGER NOT NULL, line_end INTEGER NOT NULL,
        start INTEGER NOT NULL, role TEXT NOT NULL, label TEXT NOT NULL, text TEXT NOT NULL);
    CREATE INDEX places ON pages (source, seq, start);
    CREATE TABLE branches (source INTEGER NOT NULL, seq INTEGER NOT NULL, origin INTEGER NOT NULL,
        PRIMARY KEY (source, seq)) WITHOUT ROWID;
    CREATE VIRTUAL TABLE words USING fts5 (
        text, content = '', tokenize = \"unicode61 remove_diacritics 2 categories 'L* N* M* Co So Cn'\");
    INSERT INTO words (words, rank) VALUES ('secure-delete', 1);";

/// Why work on an index stopped.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error("it is of another version")]
    Outdated,
    #[error("the search was interrupted")]
    Unwanted,
}

impl Fault {
    /// Damage shows in too many ways to list, so this lists what a new file would not cure.
    fn needs_new_file(&self) -> bool {
        use ErrorCode::{DatabaseBusy, DatabaseLocked, DiskFull, OutOfMemory, TooBig};
        match self {
            Self::Database(error) => !matches!(
                error.sqlite_error_code(),
                Some(DatabaseBusy | DatabaseLocked | DiskFull | OutOfMemory | TooBig)
            ),
            Self::Outdated => true,
            Self::Unwanted => false,
        }
    }
}

/// Does `work` on the index at `path`, and once more on an empty one if that is damaged.
pub(crate) fn with<T>(path: &Path, work: impl Fn(&Connection) -> Result<T, Fault>) -> Result<T> {
    let attempt = || work(&open(path)?);
    let outcome = match attempt() {
        Err(fault) if fault.needs_new_file() => {
            tracing::warn!(%fault, path = %path.display(), "rebuilding a search index");
            remove(path)?;
            attempt()
        }
        outcome => outcome,
    };
    outcome.map_err(|fault| Error::unavailable(format!("can't use the index {}: {fault}", path.display())))
}

pub(crate) fn remove(path: &Path) -> Result<()> {
    let rollback_journal = path.with_extension("sqlite3-journal");
    for file in [&rollback_journal, path] {
        match fs::remove_file(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            removed => removed.map_err(jucode_store::Error::io("remove", file))?,
        }
    }
    Ok(())
}

/// A transaction that holds the write lock from its start, so that what it reads stays true.
pub(crate) fn write(database: &Connection) -> rusqlite::Result<Transaction<'_>> {
    Transaction::new_unchecked(database, TransactionBehavior::Immediate)
}

fn open(path: &Path) -> Result<Connection, Fault> {
    // SQLite would let everybody read it. If this fails for another cause than the file being there, so does SQLite.
    let _ = private_file().write(true).create_new(true).open(path);
    let database = Connection::open(path)?;
    database.busy_timeout(PATIENCE)?;
    database.execute_batch("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;")?;
    let version = || database.query_row("PRAGMA user_version", [], |row| row.get::<_, i64>(0));
    if version()? == 0 {
        let creation = write(&database)?;
        if version()? == 0 {
            creation.execute_batch(&format!("{TABLES} PRAGMA user_version = {VERSION};"))?;
        }
        creation.commit()?;
    }
    if version()? == VERSION { Ok(database) } else { Err(Fault::Outdated) }
}

/// The records of one journal that lie on branches which the conversation has left.
pub(crate) struct Abandoned(Vec<(i64, i64)>);

impl Abandoned {
    pub(crate) fn of(database: &Connection, source: i64) -> rusqlite::Result<Self> {
        let mut branches =
            database.prepare_cached("SELECT origin, seq FROM branches WHERE source = ? ORDER BY seq DESC")?;
        let mut gaps: Vec<(i64, i64)> = Vec::new();
        for branch in branches.query_map([source], |row| Ok((row.get(0)?, row.get(1)?)))? {
            let (origin, seq) = branch?;
            if gaps.last().is_none_or(|&(newest_wanted, _)| seq <= newest_wanted) {
                gaps.push((origin, seq));
            }
        }
        Ok(Self(gaps))
    }

    pub(crate) fn contains(&self, seq: i64) -> bool {
        self.0.iter().any(|&(origin, branch)| origin < seq && seq < branch)
    }
}
