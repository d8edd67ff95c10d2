//! The way to the desk, the loop that follows sessions, and what sessions ask of their requirements.

use std::{mem, panic::AssertUnwindSafe, sync::Arc};

use futures_util::FutureExt;
use jucode_config::Home;
use jucode_outbox::{Clients, Text};
use jucode_protocol::{Outcome, Requirements, SessionId};
use jucode_sessions::{Happening, News, SessionService};
use jucode_store::blocking;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, SetOnce},
    task::JoinSet,
};

use super::{
    RequirementHost,
    desk::{Board, Desk},
};

/// Every requirement of one home. Clones share them.
#[derive(Clone)]
pub struct RequirementService(Arc<Shared>);

struct Shared {
    desk: Mutex<Desk>,
    board: Arc<Mutex<Board>>,
    /// There from the moment that sessions have recovered.
    sessions: SetOnce<SessionService>,
    wake: Notify,
}

impl RequirementService {
    /// Reads requirements.json, so that sessions can recover behind their gates. It blocks.
    pub fn open(home: Home, host: Arc<dyn RequirementHost>, clients: Clients) -> Self {
        let board = Arc::<Mutex<Board>>::default();
        let desk = Desk::open(home, host, clients, board.clone()).into();
        Self(Arc::new(Shared { desk, board, sessions: SetOnce::new(), wake: Notify::new() }))
    }

    /// Makes the list ready for the first client. Nothing is sent to a session until [`RequirementService::run`].
    ///
    /// If a restart has cut off one of the sessions in `is_told`, the user hears of that anyway.
    pub async fn start(&self, sessions: SessionService, is_told: Vec<SessionId>) {
        let _ = self.0.sessions.set(sessions);
        self.at_desk(move |desk, sessions| desk.take_up_owed(sessions, &is_told)).await;
    }

    /// Sends what a crash left unsent, follows sessions and asks the title model, for as long as it is polled.
    pub async fn run(&self) {
        let mut tasks = JoinSet::new();
        loop {
            // A panic is in the log, and must not end the daemon.
            let round = AssertUnwindSafe(self.at_desk(|desk, _| (desk.take_unsent(), desk.jobs.take_ready())));
            let (unsent, jobs) = round.catch_unwind().await.unwrap_or_default();
            for (it, unsent) in unsent {
                tasks.spawn(self.clone().send_again(it, unsent));
            }
            for job in jobs {
                tasks.spawn(self.clone().write_up(job));
            }
            while tasks.try_join_next().is_some() {}
            self.0.wake.notified().await;
        }
    }

    pub(super) async fn sessions(&self) -> &SessionService {
        self.0.sessions.wait().await
    }

    /// The work sees all that sessions have done so far. Clients and sessions are told what it changes.
    pub(super) async fn at_desk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Desk, &SessionService) -> T + Send + 'static,
    ) -> T {
        let (shared, sessions) = (self.0.clone(), self.sessions().await.clone());
        let (outcome, regated) = blocking(move || {
            let mut desk = shared.desk.lock();
            desk.catch_up(&sessions);
            let outcome = work(&mut desk, &sessions);
            desk.note_owed(&sessions);
            desk.publish(&sessions);
            if desk.jobs.has_ready() || desk.left_unsent().next().is_some() {
                shared.wake.notify_one();
            }
            (outcome, mem::take(&mut desk.regated))
        })
        .await;
        for session in regated {
            self.sessions().await.gate_changed(&session).await;
        }
        outcome
    }

    /// The `requirements` with which a client is greeted.
    pub fn greeting(&self) -> Text {
        self.0.board.lock().greeting.clone().unwrap_or_else(|| Text::of(&Requirements { requirements: Vec::new() }))
    }

    /// Why requirements.json can't be read, if it can't.
    pub fn warning(&self) -> Option<String> {
        self.0.board.lock().warning.clone()
    }

    /// Whether a start gate holds this session read-only; `None` if requirements.json has never been read whole.
    pub fn gate_holds(&self, session: &SessionId) -> Option<bool> {
        let board = self.0.board.lock();
        board.is_known.then(|| board.links.get(session).is_some_and(|link| link.is_held))
    }

    /// Whether a start gate is known to hold this session read-only.
    pub(crate) fn holds(&self, session: &SessionId) -> bool {
        self.gate_holds(session) == Some(true)
    }

    /// Takes note of what a session has done. Returns whether its requirement tells the user of that. It does not block.
    ///
    /// `is_told` says that the user hears of it anyway.
    pub fn hear(&self, news: &News, is_told: bool) -> bool {
        let mut board = self.0.board.lock();
        let is_wanted = matches!(news.what, Happening::Waits { .. } | Happening::TurnEnded { .. });
        let Some(link) = board.links.get(&news.session).copied().filter(|_| is_wanted) else { return false };
        board.news.push(News { watched: news.watched || is_told, ..news.clone() });
        self.0.wake.notify_one();
        link.is_followed && !matches!(news.what, Happening::TurnEnded { outcome: Outcome::Failed, .. })
    }

    /// A session's state may have changed. It does not block.
    pub fn glance_again(&self, session: &SessionId) {
        let mut board = self.0.board.lock();
        if board.links.contains_key(session) {
            board.moved.insert(session.clone());
            self.0.wake.notify_one();
        }
    }

    /// The user's projects may have changed. It does not block.
    pub fn projects_changed(&self) {
        self.0.wake.notify_one();
    }
}
