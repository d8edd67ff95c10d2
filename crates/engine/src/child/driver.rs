//! Keeps one conversation going across as many processes as it takes.

use std::{
    collections::{HashSet, VecDeque},
    mem,
    sync::Arc,
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use jucode_protocol::{ApprovalMode, Error, Event, Outcome, Result, SessionId, SessionOptions};
use jucode_sandbox::Lease;
use jucode_store::random_hex;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until},
};

use super::{
    Order, Output, Pool, Program,
    beside::Beside,
    loopback::Loopback,
    pipes::when,
    process::{Launched, Process},
    updates::Updates,
};
use crate::{Answer, BoxFuture, Command, Host, Report, Setup};

/// How long a process counts as busy after its session has said that it is needed.
const STAY_AWAKE: Duration = Duration::from_secs(1);
const WAS_KILLED: &str = "The engine did not stop, so its process was ended. It starts again with the next message.";

pub(super) struct Driver {
    pub(super) program: Arc<dyn Program>,
    pool: Pool,
    /// What the next process starts from.
    pub(super) setup: Setup,
    pub(super) host: Host,
    pub(super) process: Option<Process>,
    /// A process that is starting, and the change of options that it is to prove.
    launching: Option<(BoxFuture<Result<Launched>>, Option<SessionOptions>)>,
    /// Orders that no process has been given yet.
    pub(super) waiting: VecDeque<Order>,
    /// A change of options that needs another process, once no turn runs.
    pub(super) restart: Option<SessionOptions>,
    /// What clients were last told by `approval_mode_pending`.
    pub(super) pending_mode: Option<ApprovalMode>,
    /// The process is running a turn that it was given.
    pub(super) ordered_turn: bool,
    /// A turn waits, and the brief or the limits may have changed since the process started.
    pub(super) terms_are_due: bool,
    pub(super) live: Live,
}

/// What lasts only as long as one process.
#[derive(Default)]
pub(super) struct Live {
    /// Goes before each card's id, so that an old card never answers a new process.
    pub(super) card_prefix: String,
    pub(super) cards: HashSet<String>,
    pub(super) answers: FuturesUnordered<BoxFuture<(String, Answer)>>,
    /// Lent calls and judgements that the process waits for. They are passed on before more of its lines are read.
    pub(super) errands: FuturesUnordered<BoxFuture<(Order, Option<Lease>)>>,
    loopback: Option<Loopback>,
    /// The calls that came that way.
    pub(super) served: FuturesUnordered<BoxFuture<()>>,
    /// Dropping one interrupts its cell.
    pub(super) cells: Vec<oneshot::Sender<()>>,
    /// Kept until the turn's end.
    pub(super) leases: Vec<Lease>,
    pub(super) own_turn: bool,
    pub(super) beside: Beside,
    pub(super) kill_at: Option<Instant>,
    pub(super) remind_at: Option<Instant>,
    pub(super) updates: Updates,
    idle_since: Option<Instant>,
    awake_until: Option<Instant>,
}

impl Driver {
    pub(super) fn new(program: Arc<dyn Program>, pool: Pool, setup: Setup, host: Host) -> Self {
        let (process, launching, waiting, restart, pending_mode, ordered_turn, terms_are_due, live) =
            Default::default();
        Self {
            program,
            pool,
            setup,
            host,
            process,
            launching,
            waiting,
            restart,
            pending_mode,
            ordered_turn,
            terms_are_due,
            live,
        }
    }

    pub(super) async fn run(mut self, first: Launched, mut commands: mpsc::Receiver<Command>) {
        self.adopt(first, None).await;
        loop {
            self.give_waiting_orders().await;
            self.launch_if_needed();
            self.note_idleness();
            let rest_at = self.process.as_ref().and_then(|it| self.live.idle_since?.checked_add(it.idle_limit?));
            let seat = self.process.as_ref().map(|process| process.seat.clone()).zip(self.live.idle_since);
            tokio::select! {
                // An interrupt must reach the process before the cards that it expires.
                biased;
                command = commands.recv() => match command {
                    Some(command) => self.obey(command).await,
                    None => break,
                },
                Some((call_id, answer)) = self.live.answers.next() => if self.live.cards.remove(&call_id) {
                    self.give(Order::Answer { call_id, answer }).await;
                },
                Some((order, lease)) = self.live.errands.next() => {
                    self.live.leases.extend(lease);
                    self.give(order).await;
                }
                Some(()) = self.live.served.next() => {}
                Some(call) = when(self.live.loopback.as_mut().map(|it| it.calls.recv())) => self.serve_lent(call),
                () = when(self.live.kill_at.map(sleep_until)) => {
                    self.host.emit(Event::info(WAS_KILLED)).await;
                    self.stop(Ok(Outcome::Interrupted)).await;
                }
                () = when(self.live.updates.due.map(sleep_until)) => self.release_updates().await,
                () = when(self.live.remind_at.map(sleep_until)) => {
                    self.live.remind_at = None;
                    self.give(Order::Reminder).await;
                }
                launched = when(self.launching.as_mut().map(|(launch, _)| launch)) => self.launched(launched).await,
                outputs = when(self.process.as_mut().map(Process::next)) => match outputs {
                    Ok(outputs) => self.relay(outputs).await,
                    Err(error) => self.crashed(error).await,
                },
                () = when(self.live.awake_until.map(sleep_until)) => self.live.awake_until = None,
                () = when(rest_at.map(sleep_until)) => self.rest().await,
                () = when(seat.map(async |(seat, since)| seat.asked_to_stop(since).await)) => self.rest().await,
            }
        }
        self.stop(Ok(Outcome::Interrupted)).await;
        self.end_waiting_turn(Ok(Outcome::Interrupted)).await;
    }

    pub(super) fn has_turn(&self) -> bool {
        self.ordered_turn || self.live.own_turn
    }

    pub(super) fn is_at_work(&self) -> bool {
        self.has_turn() || !self.live.cards.is_empty() || self.live.beside.has_tasks || !self.live.errands.is_empty()
    }

    /// An order that needs another process leaves those after it to that one, and so does a process that is dying.
    async fn give_waiting_orders(&mut self) {
        while self.process.as_ref().is_some_and(|process| !process.is_ending()) {
            let turn_is_next = matches!(self.waiting.front(), Some(Order::Turn(_)));
            if (self.restart.is_some() && !self.has_turn()) || (turn_is_next && self.is_outdated().await) {
                return self.stop(Ok(Outcome::Interrupted)).await;
            }
            let Some(order) = self.waiting.pop_front() else { return };
            self.give(order).await;
        }
    }

    fn launch_if_needed(&mut self) {
        // A name is not worth a process: it waits for the next. Nor is a steer, which is the next turn.
        let needs_one = |order: &Order| !matches!(order, Order::Rename(_) | Order::Steer(_));
        if self.process.is_none()
            && self.launching.is_none()
            && (self.restart.is_some() || self.waiting.iter().any(needs_one))
        {
            let (change, mut setup) = (self.restart.take(), self.setup.clone());
            self.terms_are_due = false;
            change.iter().for_each(|change| setup.options.merge(change));
            self.launching = Some((Box::pin(Process::launch(self.program.clone(), self.pool.clone(), setup)), change));
        }
    }

    /// Tells the pool whether the process could stop.
    fn note_idleness(&mut self) {
        let Some(process) = &self.process else { return };
        let is_idle = !self.is_at_work() && self.live.awake_until.is_none() && process.can_rest();
        if is_idle != self.live.idle_since.is_some() {
            self.live.idle_since = is_idle.then(Instant::now);
            process.seat.set_idle(self.live.idle_since);
        }
    }

    async fn launched(&mut self, launched: Result<Launched>) {
        let change = self.launching.take().and_then(|(_, change)| change);
        match launched {
            Ok(launched) => self.adopt(launched, change).await,
            // What waits gets a process with the options as they were.
            Err(error) if change.is_some() => {
                self.clear_pending_mode().await;
                self.host.failure(error).await;
            }
            Err(error) => {
                if !self.end_waiting_turn(Err(error.clone())).await {
                    self.host.failure(error).await;
                }
                self.waiting.retain(|order| matches!(order, Order::Rename(_)));
            }
        }
    }

    async fn adopt(&mut self, launched: Launched, change: Option<SessionOptions>) {
        let Launched { process, ready, outputs, loopback } = launched;
        self.live.loopback = loopback;
        process.pass.iter().for_each(|pass| pass.assign(self.setup.session.clone(), self.host.latest_turn().clone()));
        self.process = Some(process);
        self.live.card_prefix = random_hex(4);
        let mut change = change.unwrap_or_default();
        if Some(ready.mode) != self.setup.options.approval_mode || change.approval_mode.is_some() {
            change.approval_mode = Some(ready.mode);
        }
        let changed = (change != SessionOptions::default()).then(|| Output::Options(Box::new(change)));
        self.relay([Output::EngineSession(ready.engine_session)].into_iter().chain(changed).collect()).await;
        self.clear_pending_mode().await;
        self.relay(outputs).await;
    }

    async fn crashed(&mut self, error: Error) {
        tracing::warn!(session = self.setup.session.as_ref().map(SessionId::as_str), "the engine's process ended");
        if !self.has_turn() {
            self.host.emit(Event::info(format!("{error}\nIt starts again with the next message."))).await;
        }
        self.stop(if self.live.kill_at.is_some() { Ok(Outcome::Interrupted) } else { Err(error) }).await;
    }

    async fn rest(&mut self) {
        match self.host.ask(Report::MayRest).await {
            Ok(true) => self.stop(Ok(Outcome::Interrupted)).await,
            _ => self.live.awake_until = Some(Instant::now() + STAY_AWAKE),
        }
    }

    /// Ends the process, all that waited on it, and with this outcome the turn that it was running.
    async fn stop(&mut self, outcome: Result<Outcome>) {
        let Some(process) = self.process.take() else { return };
        process.end().await;
        let mut last: Vec<_> = self.live.cards.iter().cloned().map(Output::Withdraw).collect();
        last.extend(mem::take(&mut self.live.beside).end().into_iter().map(Output::Event));
        last.extend([Output::OwnTurnEnded(outcome.clone()), Output::TurnEnded(outcome)]);
        self.relay(last).await;
        self.live = Live::default();
        // The process was to apply it when its turn ended; the next one starts in it instead.
        if let Some(mode) = self.pending_mode {
            self.restart.get_or_insert_default().approval_mode = Some(mode);
        }
    }
}
