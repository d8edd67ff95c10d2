//! The one owner of a session's kernels. It takes the agent's cells, the person's and recoveries in the order they came.
//!
//! A job is written from its start to its end, and waits only through [`Runner::attend`], which obeys orders meanwhile.

mod cell;
mod orders;
mod recovery;
mod slots;

use std::{
    collections::{HashMap, VecDeque},
    future::pending,
    pin::pin,
    time::Duration,
};

use jucode_artifacts::Capture;
use jucode_engine::Ran;
use jucode_outbox::Reply;
use jucode_protocol::{Error, Event, Language, Result};
use jucode_store::blocking;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until},
};

use self::{cell::Running, slots::Slot};
use crate::{
    CurrentTerms, Order, Report, Setting,
    book::{Files, Line, Source, Writer},
};

/// The longest that the end of a cell is only written, and not yet synced. No cell waits for that.
const SYNC_AFTER: Duration = Duration::from_millis(250);

pub(crate) struct Runner {
    setting: Setting,
    orders: mpsc::Receiver<Order>,
    reports: mpsc::Sender<Report>,
    files: Files,
    /// Away while it writes.
    writer: Option<Writer>,
    capture: Capture,
    /// The cell and the execution id of each dedupe key.
    keys: HashMap<String, (String, String)>,
    queue: VecDeque<Job>,
    /// The id of the job that runs.
    owner: Option<String>,
    running: Option<Running>,
    /// By language.
    slots: [Slot; 2],
    sync_at: Option<Instant>,
}

struct Job {
    work: Work,
    terms: CurrentTerms,
    held: Box<dyn Send + Sync>,
}

enum Work {
    Cell(Source, Option<oneshot::Sender<Result<Ran>>>),
    Recovery(String, Vec<Language>),
}

/// Why a job is to end early.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Halt {
    Interrupt,
    /// Of the kernel that it uses.
    Restart,
    Close,
}

impl Job {
    fn id(&self) -> &str {
        match &self.work {
            Work::Cell(source, _) => &source.cell,
            Work::Recovery(execution_id, _) => execution_id,
        }
    }
}

impl Runner {
    pub(crate) async fn open(
        setting: Setting,
        orders: mpsc::Receiver<Order>,
        reports: mpsc::Sender<Report>,
    ) -> Result<Box<Self>> {
        let Setting { session, site, .. } = &setting;
        let (files, capture) = (Files::of(&site.home, session), Capture::new(&site.home, session, &site.cwd));
        let reader = files.clone();
        let book = blocking(move || reader.read()).await?;
        let sources = book.entries.into_values().map(|entry| entry.source);
        Ok(Box::new(Self {
            keys: sources.filter_map(|it| Some((it.dedupe_key?, (it.cell, it.execution_id)))).collect(),
            slots: book.lineages.map(Slot::new),
            writer: Some(files.writer()),
            queue: VecDeque::new(),
            owner: None,
            running: None,
            sync_at: None,
            setting,
            orders,
            reports,
            files,
            capture,
        }))
    }

    pub(crate) async fn run(mut self: Box<Self>) {
        while !(self.orders.is_closed() && self.orders.is_empty()) {
            let Some(job) = self.queue.pop_front() else {
                self.serve(&mut pending::<()>()).await;
                continue;
            };
            self.owner = Some(job.id().to_owned());
            let terms = (job.terms)();
            match job.work {
                Work::Cell(source, done) => Box::pin(self.run_cell(source, done, &terms, job.held)).await,
                Work::Recovery(id, languages) => Box::pin(self.recover(id, languages, &terms, job.held)).await,
            }
            self.owner = None;
        }
        while let Some(job) = self.queue.pop_front() {
            self.withdraw(job).await;
        }
        self.end_kernels().await;
        self.sync().await;
    }

    /// Waits for `work`, which is dropped if its job is told to end.
    async fn attend<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Halt> {
        let mut work = pin!(work);
        loop {
            if let Some(result) = self.serve(&mut work).await {
                return result;
            }
        }
    }

    /// Handles whatever happens next. It returns something only if that concerns the job that waits for `work`.
    async fn serve<T>(&mut self, work: &mut (impl Future<Output = T> + Unpin)) -> Option<Result<T, Halt>> {
        let due = self.running.iter().flat_map(Running::due).chain(self.sync_at).min();
        tokio::select! {
            biased;
            order = self.orders.recv() => match order {
                Some(order) => return Box::pin(self.obey(order)).await.map(Err),
                None => return Some(Err(Halt::Close)),
            },
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => Box::pin(self.wake()).await,
            language = slots::idle_death(&mut self.slots) => Box::pin(self.end_idle_kernel(language)).await,
            value = work => return Some(Ok(value)),
        }
        None
    }

    async fn wake(&mut self) {
        if self.sync_at.is_some_and(|due| due <= Instant::now()) {
            self.sync().await;
        }
        self.tend_outputs().await;
    }

    async fn sync(&mut self) {
        let files = self.files.clone();
        if self.sync_at.take().is_some()
            && let Err(error) = self.write(move |writer| writer.catch_up().and_then(|()| files.sync())).await
        {
            tracing::warn!(session = %self.setting.session, %error, "the notebook is not synced");
        }
    }

    async fn write(&mut self, write: impl FnOnce(&mut Writer) -> Result<()> + Send + 'static) -> Result<()> {
        let mut writer = self.writer.take().unwrap_or_else(|| self.files.writer());
        let (written, writer) = blocking(move || (write(&mut writer), writer)).await;
        self.writer = Some(writer);
        written
    }

    /// Records a fact.
    async fn note(&mut self, line: Line) {
        self.sync_at.get_or_insert_with(|| Instant::now() + SYNC_AFTER);
        if let Err(error) = self.write(|writer| writer.note(line)).await {
            self.fail(error).await;
        }
    }

    async fn emit(&mut self, event: Event) {
        self.report(Report::Event(Box::new(event))).await;
    }

    async fn answer<T: Send + 'static>(&mut self, reply: Reply<T>, answer: Result<T>) {
        self.report(Report::Answer(Box::new(|| reply.send(answer)))).await;
    }

    async fn fail(&mut self, error: Error) {
        self.report(Report::Failure(error)).await;
    }

    async fn report(&mut self, report: Report) {
        // A session that no longer listens is about to drop this task.
        let _ = self.reports.send(report).await;
    }
}
