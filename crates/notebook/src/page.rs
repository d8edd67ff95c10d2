//! Reads a notebook backwards, a page at a time. All of it blocks.

use std::path::Path;

use jucode_config::Home;
use jucode_kernels::{Spec, install_command};
use jucode_protocol::{
    Cell, Error, KernelState, KernelStatus, Notebook, NotebookGet, Result, SessionId, limits, text::head,
};

use crate::{
    book::{Book, Files},
    installed::LANGUAGES,
    outputs::size,
};

const USUAL_CELLS: usize = 50;
/// A page ends with the cell that takes it past this.
const PAGE_BYTES: usize = limits::TEXT_BYTES;

/// What only a runner knows.
pub(crate) struct Live {
    pub(crate) open: Vec<Cell>,
    pub(crate) kernels: Vec<KernelStatus>,
}

/// Answers `notebook_get` for a session that has no [`crate::Notebook`].
pub fn read(home: &Home, cwd: &Path, op: NotebookGet) -> Result<Notebook> {
    read_with(home, cwd, op, None)
}

/// Refuses a cell that the session never had.
pub fn check_known(home: &Home, session: &SessionId, cell: &str) -> Result<()> {
    match Files::of(home, session).read()?.entries.contains_key(cell) {
        true => Ok(()),
        false => Err(Error::not_found(format!("the session has no cell `{}`", head(cell, 64)))),
    }
}

pub(crate) fn read_with(home: &Home, cwd: &Path, op: NotebookGet, live: Option<Live>) -> Result<Notebook> {
    let files = Files::of(home, &op.session);
    let mut book = files.read()?;
    let Live { mut open, mut kernels } = live.unwrap_or_else(|| at_rest(&book));
    for kernel in &mut kernels {
        if kernel.state == KernelState::Off && Spec::find(kernel.language, home, cwd).is_none() {
            (kernel.state, kernel.install) = (KernelState::Missing, Some(install_command(kernel.language).to_owned()));
        }
    }
    if let Some(before) = &op.before {
        let unknown = || Error::bad_request("`before` is not a cursor of this notebook");
        book.entries.truncate(book.entries.get_index_of(before).ok_or_else(unknown)?);
    }

    let mut earlier = book.entries.into_values().rev().filter(|entry| !entry.source.hidden).peekable();
    let (limit, mut cells, mut bytes) = (op.limit.unwrap_or(USUAL_CELLS).max(1), Vec::new(), 0);
    while let Some(entry) = earlier.next_if(|_| cells.len() < limit && bytes < PAGE_BYTES) {
        let cell = files.cell(entry, &mut open);
        bytes += cell.code.len() + cell.outputs.iter().map(size).sum::<usize>();
        cells.push(cell);
    }
    let before = earlier.peek().and(cells.last()).map(|oldest| oldest.cell.clone());
    cells.reverse();
    Ok(Notebook { session: op.session, cells, before, kernels, recovery: book.recovery })
}

fn at_rest(book: &Book) -> Live {
    let status = |language| {
        let recoverable = book.lineages[language as usize].lost > 0;
        KernelStatus { language, state: KernelState::Off, install: None, recoverable }
    };
    Live { open: Vec::new(), kernels: LANGUAGES.map(status).into() }
}
