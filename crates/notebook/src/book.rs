//! A session's cells on disk: a log, and beside it a file for each cell whose outputs are large. All of it blocks.
//!
//! The lines are a stored format. A cell that the log leaves open was cut off, so a crash needs no repair.

use std::{
    fs::{self, File},
    io::ErrorKind,
    path::PathBuf,
};

use indexmap::IndexMap;
use jucode_config::Home;
use jucode_engine::Folder;
use jucode_protocol::{Cell, CellAuthor, CellOutput, CellStatus, Language, Recovery, Result, SessionId};
use jucode_store::{Durability, Error as StoreError, Log, create_private_dir, write_atomic};
use serde::{Deserialize, Serialize};

use crate::outputs::note;

const CUT_OFF: &str = "The session stopped before this cell ended.";

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Line {
    Queued(Source),
    /// Its code has gone to a kernel.
    Started {
        cell: String,
    },
    Finished(End),
    /// A person ended the kernel.
    Restarted {
        language: Language,
    },
    /// The kernels of these languages have what could be brought back.
    Recovered {
        languages: Vec<Language>,
        recovery: Recovery,
    },
    /// A kind that a later version writes.
    #[serde(other)]
    Unknown,
}

/// A cell as it was asked for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Source {
    pub(crate) cell: String,
    pub(crate) execution_id: String,
    pub(crate) language: Language,
    pub(crate) code: String,
    pub(crate) author: CellAuthor,
    pub(crate) at: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) dedupe_key: Option<String>,
    /// It only hands over a task's result, so only the export shows it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) hidden: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct End {
    pub(crate) cell: String,
    pub(crate) status: CellStatus,
    pub(crate) execution_count: Option<u64>,
    pub(crate) duration_ms: Option<u64>,
    pub(crate) artifacts: Vec<String>,
    /// Without them, they are in the cell's own file.
    pub(crate) outputs: Option<Vec<CellOutput>>,
}

pub(crate) struct Entry {
    pub(crate) source: Source,
    pub(crate) end: Option<End>,
}

/// The cells that made a language's variables, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Lineage {
    pub(crate) cells: Vec<String>,
    /// So many of them ran in kernels that have ended.
    pub(crate) lost: usize,
    /// After a restart that a person asked for, the next cell begins a new lineage.
    is_abandoned: bool,
}

/// What the log folds to.
#[derive(Default)]
pub(crate) struct Book {
    pub(crate) entries: IndexMap<String, Entry>,
    /// By language.
    pub(crate) lineages: [Lineage; 2],
    pub(crate) recovery: Option<Recovery>,
}

/// Where a session's cells lie.
#[derive(Clone)]
pub(crate) struct Files(Folder);

/// Appends to the log.
pub(crate) struct Writer {
    log: Log,
    /// Facts that the disk has refused so far.
    owed: Vec<Line>,
}

impl Source {
    pub(crate) fn to_cell(&self, status: CellStatus, outputs: Vec<CellOutput>) -> Cell {
        let Self { cell, execution_id, language, code, author, at: queued_at, .. } = self.clone();
        let (execution_count, duration_ms, artifacts) = Default::default();
        Cell {
            cell,
            execution_id,
            language,
            code,
            author,
            status,
            outputs,
            execution_count,
            queued_at,
            duration_ms,
            artifacts,
        }
    }
}

impl Lineage {
    pub(crate) fn add(&mut self, cell: String) {
        if self.is_abandoned {
            *self = Self::default();
        }
        self.cells.push(cell);
    }

    pub(crate) fn lose(&mut self) {
        self.lost = self.cells.len();
    }

    pub(crate) fn abandon(&mut self) {
        self.is_abandoned = true;
    }

    pub(crate) fn regain(&mut self) {
        (self.lost, self.is_abandoned) = (0, false);
    }
}

impl Book {
    fn apply(&mut self, line: Line) {
        match line {
            Line::Queued(source) => drop(self.entries.insert(source.cell.clone(), Entry { source, end: None })),
            Line::Started { cell } => {
                if let Some(Entry { source, .. }) = self.entries.get(&cell).filter(|it| !it.source.hidden) {
                    self.lineages[source.language as usize].add(cell);
                }
            }
            Line::Finished(end) => {
                if let Some(entry) = self.entries.get_mut(&end.cell) {
                    entry.end = Some(end);
                }
            }
            Line::Restarted { language } => self.lineages[language as usize].abandon(),
            Line::Recovered { languages, recovery } => {
                languages.into_iter().for_each(|language| self.lineages[language as usize].regain());
                self.recovery = Some(recovery);
            }
            Line::Unknown => {}
        }
    }
}

impl Files {
    pub(crate) fn of(home: &Home, session: &SessionId) -> Self {
        Self(Folder::of(home, session))
    }

    /// The book as a process with no kernel finds it.
    pub(crate) fn read(&self) -> Result<Book> {
        let mut book = Book::default();
        Log::new(self.log()).read(|line| match line {
            Ok(line) => book.apply(line),
            Err(error) => tracing::warn!(%error, "a line of a notebook is skipped"),
        })?;
        book.lineages.iter_mut().for_each(Lineage::lose);
        Ok(book)
    }

    pub(crate) fn writer(&self) -> Writer {
        Writer { log: Log::new(self.log()), owed: Vec::new() }
    }

    /// Makes all that was written survive a power cut.
    pub(crate) fn sync(&self) -> Result<()> {
        Ok(File::open(self.log()).and_then(|file| file.sync_data()).map_err(StoreError::io("sync", &self.log()))?)
    }

    pub(crate) fn keep_outputs(&self, cell: &str, json: &[u8]) -> Result<()> {
        create_private_dir(&self.0.path().join("cells"))?;
        Ok(write_atomic(&self.outputs_of(cell), json)?)
    }

    /// A cell with its outputs. If it is among those that wait or run, it is taken from there.
    pub(crate) fn cell(&self, Entry { source, end }: Entry, open: &mut Vec<Cell>) -> Cell {
        if let Some(at) = open.iter().position(|open| open.cell == source.cell) {
            return open.swap_remove(at);
        }
        let Some(End { cell, status, execution_count, duration_ms, artifacts, outputs }) = end else {
            let mut outputs = self.outputs(&source.cell, false);
            outputs.push(note(CUT_OFF));
            return source.to_cell(CellStatus::Interrupted, outputs);
        };
        let outputs = outputs.unwrap_or_else(|| self.outputs(&cell, true));
        Cell { execution_count, duration_ms, artifacts, ..source.to_cell(status, outputs) }
    }

    fn outputs(&self, cell: &str, must_exist: bool) -> Vec<CellOutput> {
        match fs::read(self.outputs_of(cell)).and_then(|json| Ok(serde_json::from_slice(&json)?)) {
            Ok(outputs) => outputs,
            Err(error) if error.kind() == ErrorKind::NotFound && !must_exist => Vec::new(),
            Err(error) => vec![note(&format!("This cell's outputs can't be read: {error}"))],
        }
    }

    fn log(&self) -> PathBuf {
        self.0.path().join("cells.jsonl")
    }

    fn outputs_of(&self, cell: &str) -> PathBuf {
        self.0.path().join("cells").join(format!("{cell}.json"))
    }
}

impl Writer {
    /// For a request, which is refused if this fails.
    pub(crate) fn commit(&mut self, line: &Line) -> Result<()> {
        self.catch_up()?;
        Ok(self.log.append(line, Durability::Synced)?)
    }

    /// For a fact. If this fails, it goes out with the next write that works.
    pub(crate) fn note(&mut self, line: Line) -> Result<()> {
        self.owed.push(line);
        self.catch_up()
    }

    pub(crate) fn catch_up(&mut self) -> Result<()> {
        while let Some(line) = self.owed.first() {
            self.log.append(line, Durability::Written)?;
            self.owed.remove(0);
        }
        Ok(())
    }
}
