//! One cell, from its start to the record of its end.

use std::time::Duration;

use jucode_artifacts::Captured;
use jucode_config::redact;
use jucode_engine::Ran;
use jucode_kernels::{Outcome, Step};
use jucode_protocol::{Cell, CellOutput, CellStatus, Event, Result};
use jucode_store::blocking;
use tokio::{sync::oneshot, time::Instant};

use super::{Halt, Runner, slots::Loss};
use crate::{
    Terms,
    book::{End, Line, Source},
    observation::observe,
    outputs::{Outputs, note},
};

/// Outputs that come faster than this go to clients together.
const SHOW_PAUSE: Duration = Duration::from_millis(40);
/// The longest that a crash can cost of a running cell's outputs, unless they are large.
const SAVE_PAUSE: Duration = Duration::from_millis(500);
/// Either pause lasts so long for each MiB that was just sent or saved.
const PAUSE_PER_MIB: Duration = Duration::from_millis(500);
/// Larger outputs get a file of their own, so that the log stays quick to read.
const INLINE_BYTES: usize = 2 << 10;
const VARIABLES_GONE: &str = "This cell ran in a new kernel: the variables and imports of earlier cells are gone.";

/// The cell that runs.
pub(super) struct Running {
    source: Source,
    outputs: Outputs,
    /// Clients hear of no output before then.
    quiet_until: Instant,
    has_news: bool,
    save_at: Option<Instant>,
    has_file: bool,
}

/// How a cell ended, but for its outputs.
struct Ending {
    outcome: Outcome,
    duration: Option<Duration>,
    captured: Captured,
    /// The variables of earlier cells were not there.
    began_afresh: bool,
}

impl Running {
    fn new(source: Source) -> Self {
        let outputs = Outputs::default();
        Self { source, outputs, quiet_until: Instant::now(), has_news: false, save_at: None, has_file: false }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.has_news.then_some(self.quiet_until).into_iter().chain(self.save_at).min()
    }

    pub(super) fn to_cell(&self) -> Cell {
        self.source.to_cell(CellStatus::Running, self.outputs.all().to_vec())
    }

    fn changed(&mut self) {
        self.has_news = true;
        self.save_at.get_or_insert_with(|| Instant::now() + pause(SAVE_PAUSE, self.outputs.bytes()));
    }

    fn take_news(&mut self) -> Vec<Event> {
        let (events, bytes) = self.outputs.take_news(&self.source.cell);
        (self.has_news, self.quiet_until) = (false, Instant::now() + pause(SHOW_PAUSE, bytes));
        if self.source.hidden { Vec::new() } else { events }
    }
}

impl Ending {
    fn with(status: CellStatus) -> Self {
        let outcome = Outcome { status, execution_count: None, submitted: None };
        Self { outcome, duration: None, captured: Captured::default(), began_afresh: false }
    }
}

type Waiter = Option<oneshot::Sender<Result<Ran>>>;

impl Runner {
    pub(super) async fn run_cell(&mut self, source: Source, done: Waiter, terms: &Terms, held: Box<dyn Send + Sync>) {
        let Source { cell, execution_id, language, code, hidden, .. } = source.clone();
        if !hidden {
            self.emit(Event::CellStarted { cell: cell.clone(), execution_id: execution_id.clone() }).await;
        }
        self.running = Some(Running::new(source));
        let mut ending = Ending::with(CellStatus::Interrupted);
        ending.began_afresh =
            !self.has_kernel(language, terms) && !self.slots[language as usize].lineage.cells.is_empty();
        let (kernel, result) = match self.borrow(language, terms).await {
            Ok(mut kernel) => {
                self.capture.begin().await;
                let began = Instant::now();
                let result = self.execute(&mut kernel, &code).await;
                ending.duration = Some(began.elapsed());
                (Some(kernel), result)
            }
            Err(loss) => (None, Err(loss)),
        };
        self.give_back(language, kernel, result.as_ref().err()).await;
        if ending.duration.is_some() {
            ending.captured = self.capture.finish(&cell, &execution_id).await;
        }

        let Some(mut running) = self.running.take() else { return };
        running.outputs.close();
        match result {
            Ok((outcome, _)) => ending.outcome = outcome,
            Err(Loss::Failed(cause)) => {
                ending.outcome.status = CellStatus::Error;
                running.outputs.push(death(&cause));
            }
            Err(Loss::Stubborn) => running.outputs.push(note("The cell did not stop, so its kernel was ended.")),
            Err(Loss::Halted(Halt::Restart)) => running.outputs.push(note("The kernel was restarted.")),
            Err(Loss::Halted(Halt::Close)) => running.outputs.push(note("The session ended its kernels.")),
            Err(Loss::Halted(Halt::Interrupt)) => {}
        }
        self.finish(running, ending, done, held).await;
    }

    pub(super) async fn withdraw_cell(&mut self, source: Source, done: Waiter, held: Box<dyn Send + Sync>) {
        self.finish(Running::new(source), Ending::with(CellStatus::Interrupted), done, held).await;
    }

    /// The running cell's code has gone to its kernel.
    pub(super) async fn note_start(&mut self) {
        let Some(Running { source, .. }) = self.running.as_ref().filter(|it| !it.source.hidden) else { return };
        let cell = source.cell.clone();
        self.slots[source.language as usize].lineage.add(cell.clone());
        self.note(Line::Started { cell }).await;
    }

    pub(super) async fn take_step(&mut self, step: Step) {
        let Some(running) = &mut self.running else { return };
        running.outputs.apply(step);
        running.changed();
        self.tend_outputs().await;
    }

    /// Tells the running cell's readers something.
    pub(super) fn say(&mut self, text: &str) {
        if let Some(running) = &mut self.running {
            running.outputs.push(note(text));
            running.changed();
        }
    }

    /// Shows and saves the running cell's outputs, as far as that is due.
    pub(super) async fn tend_outputs(&mut self) {
        let now = Instant::now();
        if self.running.as_ref().is_some_and(|it| it.has_news && it.quiet_until <= now) {
            self.show_outputs().await;
        }
        if let Some(mut running) = self.running.take_if(|it| it.save_at.is_some_and(|due| due <= now)) {
            // The cell's end tries again, and tells of a failure.
            running.has_file |= self.save_outputs(&running).await.is_ok();
            running.save_at = None;
            self.running = Some(running);
        }
    }

    pub(super) async fn show_outputs(&mut self) {
        for event in self.running.as_mut().map(Running::take_news).unwrap_or_default() {
            self.emit(event).await;
        }
    }

    async fn save_outputs(&mut self, running: &Running) -> Result<()> {
        let (files, cell, outputs) = (self.files.clone(), running.source.cell.clone(), running.outputs.all().to_vec());
        blocking(move || files.keep_outputs(&cell, &serde_json::to_vec(&outputs).unwrap_or_default())).await
    }

    /// The outputs for the log; `None` once they are in the cell's own file.
    async fn store_outputs(&mut self, running: &Running) -> Option<Vec<CellOutput>> {
        if running.has_file || running.outputs.bytes() > INLINE_BYTES {
            let error = self.save_outputs(running).await.err()?;
            self.fail(error).await;
        }
        Some(running.outputs.all().to_vec())
    }

    async fn finish(&mut self, mut running: Running, ending: Ending, done: Waiter, held: Box<dyn Send + Sync>) {
        let Ending { outcome: Outcome { status, execution_count, submitted }, duration, captured, began_afresh } =
            ending;
        captured.notices.iter().for_each(|notice| running.outputs.push(note(notice)));
        let (cell, is_shown) = (running.source.cell.clone(), !running.source.hidden);
        let duration_ms = duration.map(|duration| duration.as_millis() as u64);
        let artifacts: Vec<_> = captured.versions.iter().map(|it| it.version.clone()).collect();
        let outputs = self.store_outputs(&running).await;
        let end =
            End { cell: cell.clone(), status, execution_count, duration_ms, artifacts: artifacts.clone(), outputs };
        self.note(Line::Finished(end)).await;

        // Whoever hears of the end finds the session idle.
        drop(held);
        let files: Vec<_> = captured.versions.iter().map(|it| it.path.clone()).collect();
        let finished = Event::CellFinished { cell: cell.clone(), status, execution_count, duration_ms, artifacts };
        let saved = captured.versions.into_iter().map(Event::ArtifactSaved);
        for event in running.take_news().into_iter().chain(saved).chain(is_shown.then_some(finished)) {
            self.emit(event).await;
        }
        if let Some(done) = done {
            let (mut text, plots) = observe(running.outputs.all());
            let kept = (!files.is_empty()).then(|| format!("Kept as artifacts: {}", files.join(", ")));
            for remark in kept.as_deref().into_iter().chain(began_afresh.then_some(VARIABLES_GONE)) {
                text += &format!("{}[{remark}]", if text.is_empty() { "" } else { "\n" });
            }
            let submitted = submitted.filter(|_| status == CellStatus::Ok).map(|it| redact(&it).into_owned());
            let ran = Ran { cell: is_shown.then_some(cell), status, text, plots, submitted };
            // Through the session, so that it hears of the cell's files before the turn can end.
            self.report(crate::Report::Answer(Box::new(|| drop(done.send(Ok(ran)))))).await;
        }
    }
}

fn pause(least: Duration, bytes: usize) -> Duration {
    least.max(PAUSE_PER_MIB.mul_f64(bytes as f64 / f64::from(1 << 20)))
}

fn death(cause: &str) -> CellOutput {
    let evalue = redact(cause).into_owned();
    let traceback = vec![format!("KernelDied: {evalue}"), "The next cell starts a new kernel.".to_owned()];
    CellOutput::Error { ename: "KernelDied".to_owned(), evalue, traceback }
}
