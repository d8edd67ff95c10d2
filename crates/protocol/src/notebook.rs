//! Ops and frames about a session's notebook: its cells, kernels and recovery.

use macro_rules_attribute::apply;
use serde_json::{Map, Value};

use crate::SessionId;

/// What a cell is written in. A session has one kernel for each.
#[apply(wire!)]
#[derive(Copy, Eq, Hash, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Python,
    R,
}

/// Who asked for a cell.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum CellAuthor {
    User,
    Agent,
}

/// How far a cell has come. `cell_finished` has one of the last three.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum CellStatus {
    Queued,
    Running,
    Ok,
    Error,
    Interrupted,
}

/// An output, as nbformat 4 has it. `data` maps media types to text, base64 or JSON.
#[apply(wire!)]
#[serde(tag = "output_type", rename_all = "snake_case")]
pub enum CellOutput {
    /// `name` is `stdout` or `stderr`.
    Stream {
        name: String,
        text: String,
    },
    DisplayData {
        data: Map<String, Value>,
        metadata: Map<String, Value>,
    },
    ExecuteResult {
        data: Map<String, Value>,
        metadata: Map<String, Value>,
        execution_count: Option<u64>,
    },
    Error {
        ename: String,
        evalue: String,
        traceback: Vec<String>,
    },
}

/// A cell and what it has put out so far.
#[apply(wire!)]
pub struct Cell {
    pub cell: String,
    /// The turn's for the agent's cell, and otherwise its own.
    pub execution_id: String,
    pub language: Language,
    pub code: String,
    pub author: CellAuthor,
    pub status: CellStatus,
    pub outputs: Vec<CellOutput>,
    pub execution_count: Option<u64>,
    pub queued_at: u64,
    pub duration_ms: Option<u64>,
    /// The artifact versions that it wrote.
    pub artifacts: Vec<String>,
}

/// What a kernel is doing.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum KernelState {
    /// It is not installed.
    Missing,
    /// The next cell starts it.
    Off,
    Starting,
    Idle,
    Busy,
}

/// A session's kernel for one language.
#[apply(wire!)]
pub struct KernelStatus {
    pub language: Language,
    pub state: KernelState,
    /// The command that installs a missing kernel.
    pub install: Option<String>,
    /// Cells ran in a kernel that has since ended, so `notebook_recover` has work.
    pub recoverable: bool,
}

#[apply(request!)]
pub struct CellRun {
    pub session: SessionId,
    pub language: Language,
    pub code: String,
    /// A cell whose key was seen before, even before a restart, does not run.
    pub dedupe_key: Option<String>,
}

/// A cell is on disk.
#[apply(wire!)]
pub struct CellAccepted {
    pub session: SessionId,
    pub cell: String,
    pub execution_id: String,
    pub duplicate: bool,
}

#[apply(request!)]
pub struct CellInterrupt {
    pub session: SessionId,
    pub cell: String,
}

#[apply(request!)]
pub struct KernelRestart {
    pub session: SessionId,
    pub language: Language,
}

#[apply(request!)]
pub struct NotebookGet {
    pub session: SessionId,
    /// The `before` of the page that follows this one; the newest page without it.
    pub before: Option<String>,
    /// 50 cells by default. A page of large outputs has fewer.
    pub limit: Option<usize>,
}

/// Cells in the order in which they were queued. The events that follow this reply are not in it.
#[apply(wire!)]
pub struct Notebook {
    pub session: SessionId,
    pub cells: Vec<Cell>,
    /// The cursor of the cells before these; `null` at the start of the notebook.
    pub before: Option<String>,
    pub kernels: Vec<KernelStatus>,
    /// The latest recovery that has ended.
    pub recovery: Option<Recovery>,
}

#[apply(request!)]
pub struct NotebookExport {
    pub session: SessionId,
}

/// Every cell, as the text of an `.ipynb` file.
#[apply(wire!)]
pub struct NotebookFile {
    pub session: SessionId,
    pub ipynb: String,
}

#[apply(request!)]
pub struct NotebookRecover {
    pub session: SessionId,
    /// Both without it.
    pub language: Option<Language>,
}

/// A recovery waits for its turn. `notebook_recovered` tells how it went.
#[apply(wire!)]
pub struct RecoveryAccepted {
    pub session: SessionId,
    pub execution_id: String,
}

/// Whether a recovery brought everything back.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum RecoveryStatus {
    Complete,
    Partial,
}

/// What a recovery ran again.
#[apply(wire!)]
pub struct Recovery {
    pub execution_id: String,
    pub status: RecoveryStatus,
    pub replayed: Vec<String>,
    pub skipped: Vec<SkippedCell>,
}

/// A cell that a recovery did not bring back.
#[apply(wire!)]
pub struct SkippedCell {
    pub cell: String,
    pub reason: String,
}
