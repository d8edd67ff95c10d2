//! Brings back what ended kernels held, by running again the cells that are known to be safe.

use jucode_config::MASK;
use jucode_protocol::{CellStatus, Event, Language, Recovery, RecoveryStatus, SkippedCell};
use jucode_store::blocking;

use super::{
    Halt, Runner,
    slots::{Loss, Started},
};
use crate::{
    Terms,
    book::{Book, Entry, Line},
    replay::Replay,
};

const STOPPED: &str = "the recovery was stopped";

/// One language's part of a recovery.
#[derive(Default)]
struct Part {
    replayed: Vec<String>,
    skipped: Vec<SkippedCell>,
    kernel: Option<Box<Started>>,
    loss: Option<Loss>,
    /// Why no more cells run.
    stopped: Option<String>,
}

impl Runner {
    pub(super) async fn recover(
        &mut self,
        id: String,
        wanted: Vec<Language>,
        terms: &Terms,
        held: Box<dyn Send + Sync>,
    ) {
        let files = self.files.clone();
        let book = match blocking(move || files.read()).await {
            Ok(book) => book,
            Err(error) => {
                self.fail(error).await;
                return self.withdraw_recovery(id, &wanted, held).await;
            }
        };
        let (mut replayed, mut skipped, mut regained, mut stopped) = (Vec::new(), Vec::new(), Vec::new(), None);
        for language in wanted {
            let part = self.replay(language, &book, terms, stopped.clone()).await;
            regained.extend(part.stopped.is_none().then_some(language));
            stopped = part.stopped.filter(|why| why == STOPPED);
            replayed.extend(part.replayed);
            skipped.extend(part.skipped);
        }
        self.conclude(id, regained, replayed, skipped, held).await;
    }

    pub(super) async fn withdraw_recovery(&mut self, id: String, wanted: &[Language], held: Box<dyn Send + Sync>) {
        let lineages = wanted.iter().map(|&language| &self.slots[language as usize].lineage);
        let lost = lineages.flat_map(|lineage| &lineage.cells[..lineage.lost]);
        let skipped = lost.map(|cell| SkippedCell { cell: cell.clone(), reason: STOPPED.to_owned() }).collect();
        self.conclude(id, Vec::new(), Vec::new(), skipped, held).await;
    }

    async fn conclude(
        &mut self,
        execution_id: String,
        languages: Vec<Language>,
        replayed: Vec<String>,
        skipped: Vec<SkippedCell>,
        held: Box<dyn Send + Sync>,
    ) {
        let status = if skipped.is_empty() { RecoveryStatus::Complete } else { RecoveryStatus::Partial };
        let recovery = Recovery { execution_id, status, replayed, skipped };
        self.note(Line::Recovered { languages, recovery: recovery.clone() }).await;
        drop(held);
        self.emit(Event::NotebookRecovered(recovery)).await;
    }

    async fn replay(&mut self, language: Language, book: &Book, terms: &Terms, stopped: Option<String>) -> Part {
        let mut part = Part { stopped, ..Part::default() };
        if self.status(language).recoverable && part.stopped.is_none() && !self.has_kernel(language, terms) {
            // A kernel under other terms is about to go, with what newer cells put there.
            self.end_idle_kernel(language).await;
        }
        let lineage = &self.slots[language as usize].lineage;
        let entries = |cells: &[String]| cells.iter().filter_map(|cell| book.entries.get(cell)).collect::<Vec<_>>();
        let (lost, newer) = (entries(&lineage.cells[..lineage.lost]), entries(&lineage.cells[lineage.lost..]));
        let mut replay = Replay::new(language, newer.iter().map(|entry| entry.source.code.as_str()));
        let has_newer_cells = !newer.is_empty();
        for entry in lost {
            let (cell, reading) = (entry.source.cell.clone(), replay.read(&entry.source.code));
            let doubt = part.stopped.clone().or_else(|| how_it_went(entry)).or_else(|| replay.doubt(&reading));
            let reason = match doubt {
                None => self.run_again(entry, terms, &mut part).await,
                doubt => doubt,
            };
            replay.note(reading, reason.is_none());
            match reason {
                None => part.replayed.push(cell),
                Some(reason) => part.skipped.push(SkippedCell { cell, reason }),
            }
        }

        if part.stopped.is_none() {
            self.slots[language as usize].lineage.regain();
        } else if part.kernel.is_some() && !has_newer_cells {
            // An import that was cut off can leave a library broken for the next try.
            part.loss.get_or_insert(Loss::Halted(Halt::Interrupt));
        }
        if let Some(reason) = part.loss.as_ref().and(part.stopped.as_ref()) {
            part.skipped.extend(part.replayed.drain(..).map(|cell| SkippedCell { cell, reason: reason.clone() }));
        }
        match (part.kernel.take(), part.loss.take()) {
            (None, None) => self.emit(Event::KernelStatus(self.status(language))).await,
            (kernel, loss) => self.give_back(language, kernel, loss.as_ref()).await,
        }
        part
    }

    /// Returns why the cell's variables are not back, if they are not.
    async fn run_again(&mut self, Entry { source, .. }: &Entry, terms: &Terms, part: &mut Part) -> Option<String> {
        let ran = async {
            let kernel = match &mut part.kernel {
                Some(kernel) => kernel,
                none => none.insert(self.borrow(source.language, terms).await?),
            };
            self.execute(kernel, &source.code).await
        };
        match ran.await {
            Ok((_, true)) => part.stopped = Some(STOPPED.to_owned()),
            Ok((outcome, _)) => return (outcome.status != CellStatus::Ok).then(|| "it failed this time".to_owned()),
            Err(loss) => {
                part.stopped = Some(if let Loss::Failed(cause) = &loss { cause.clone() } else { STOPPED.to_owned() });
                part.loss = Some(loss);
            }
        }
        part.stopped.clone()
    }
}

/// What speaks against a cell in the record of its first run.
fn how_it_went(Entry { source, end }: &Entry) -> Option<String> {
    let reason = match end {
        _ if source.code.contains(MASK) => "it held a key, which was not kept",
        Some(end) if end.status == CellStatus::Error => "it failed",
        Some(end) if end.status == CellStatus::Ok && end.artifacts.is_empty() => return None,
        Some(end) if end.status == CellStatus::Ok => "it wrote files",
        _ => "it was interrupted",
    };
    Some(reason.to_owned())
}
