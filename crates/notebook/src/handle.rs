//! The session's end of its notebook.

use std::sync::Arc;

use jucode_engine::Ran;
use jucode_outbox::Reply;
use jucode_process::Scope;
use jucode_protocol::{
    CellAccepted, Done, Error, Event, Language, NotebookFile, NotebookGet, RecoveryAccepted, Result, SessionId,
};
use jucode_sandbox::Site;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::{CurrentTerms, runner::Runner};

/// When so many orders or reports wait, their sender does.
const WAITING: usize = 32;

/// What a notebook starts from.
pub struct Setting {
    /// Whose it is. The caller must hold that session's journal.
    pub session: SessionId,
    /// Where its kernels work.
    pub site: Site,
    /// The variables that hold keys.
    pub hidden_variables: Vec<String>,
    /// Starts its kernels, and nothing else.
    pub processes: Scope,
}

/// A cell to run.
pub struct NewCell {
    /// Its id, which is new.
    pub cell: String,
    /// The turn's, or else its own.
    pub execution_id: String,
    /// Its kernel.
    pub language: Language,
    /// What it runs.
    pub code: String,
    /// Who waits for it.
    pub asker: Asker,
}

/// Who asks for a cell.
pub enum Asker {
    /// A client, with its dedupe key. It is answered when the cell is on disk.
    Person(Option<String>, Reply<CellAccepted>),
    /// The session's model. It is answered when the cell is over.
    Agent(oneshot::Sender<Result<Ran>>),
}

/// What a notebook is asked. The last value of an order that queues work is kept until that work is over.
pub enum Order {
    /// Queues a cell.
    Run(Box<NewCell>, CurrentTerms, Box<dyn Send + Sync>),
    /// Queues a recovery, of both languages if none is named.
    Recover(Option<Language>, Reply<RecoveryAccepted>, CurrentTerms, Box<dyn Send + Sync>),
    /// Interrupts or withdraws the cell or recovery with this id.
    Interrupt(String, Reply<Done>),
    /// Interrupts whatever runs now.
    InterruptOwner,
    /// Ends a kernel.
    Restart(Language, Reply<Done>),
    /// Reads a page.
    Get(NotebookGet, Reply<jucode_protocol::Notebook>),
    /// Makes the `.ipynb` file.
    Export(Reply<NotebookFile>),
}

/// What a notebook tells its session, in the order in which clients must hear it.
pub enum Report {
    /// An event to number and send.
    Event(Box<Event>),
    /// Answers a request. Call it when the events before it have been sent.
    Answer(Box<dyn FnOnce() + Send>),
    /// A failure that no request is there to take.
    Failure(Error),
}

/// A notebook that can run cells. Dropping it ends its kernels without waiting.
pub struct Notebook {
    orders: mpsc::Sender<Order>,
    reports: mpsc::Receiver<Report>,
    /// Each job that waits or runs has a clone.
    jobs: Arc<()>,
    task: AbortOnDropHandle<()>,
}

impl Notebook {
    /// Reads the session's cells. It starts no kernel and writes nothing.
    pub async fn open(setting: Setting) -> Result<Self> {
        let ((orders, heard), (told, reports)) = (mpsc::channel(WAITING), mpsc::channel(WAITING));
        let runner = Runner::open(setting, heard, told).await?;
        Ok(Self { orders, reports, jobs: Arc::default(), task: AbortOnDropHandle::new(tokio::spawn(runner.run())) })
    }

    /// Whether a cell or a recovery waits or runs.
    pub fn is_busy(&self) -> bool {
        Arc::strong_count(&self.jobs) > 1
    }

    /// Hands over an order. Reports go to `each` meanwhile, since the notebook may be waiting to be rid of them.
    pub async fn order(&mut self, mut order: Order, mut each: impl FnMut(Report)) {
        if let Order::Run(.., held) | Order::Recover(.., held) = &mut order {
            *held = Box::new((std::mem::replace(held, Box::new(())), self.jobs.clone()));
        }
        loop {
            tokio::select! {
                biased;
                room = self.orders.reserve() => return room.into_iter().zip([order]).for_each(|(room, it)| room.send(it)),
                Some(report) = self.reports.recv() => each(report),
            }
        }
    }

    /// Waits for reports. It leaves none if the notebook has failed.
    pub async fn receive(&mut self, reports: &mut Vec<Report>) {
        self.reports.recv_many(reports, WAITING).await;
    }

    /// Ends every cell as interrupted, and waits until the kernels are gone.
    pub async fn close(self, mut each: impl FnMut(Report)) {
        let Self { orders, mut reports, task: _task, .. } = self;
        drop(orders);
        while let Some(report) = reports.recv().await {
            each(report);
        }
    }
}
