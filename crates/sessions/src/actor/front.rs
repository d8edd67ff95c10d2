//! What a front asks of a session in its own process, and how a journal passes between such a process and the daemon.

use jucode_engine::{Command, Input, Record};
use jucode_outbox::{ClientId, Reply};
use jucode_protocol::{Done, Error, Event, Result};
use jucode_store::{Durability, blocking};
use tokio::sync::oneshot;

use super::{Actor, turn::new_execution_id};
use crate::{
    Recap, Resume, Standing, handover,
    shared::Hosting,
    state::Stage,
    transcript::{self, Query},
};

/// The one watcher that an embedded session can have. No connection has this id.
const FRONT: ClientId = 0;

pub(crate) enum FrontOp {
    Resume(Box<Resume>, Reply<Done>),
    Attend(bool, Reply<Done>),
    Retry(Reply<Done>),
    Barrier(oneshot::Sender<()>, Reply<Done>),
    Standing(Reply<Standing>),
}

impl Actor {
    pub(super) async fn handle_front(&mut self, op: FrontOp) {
        let (done, reply) = match op {
            FrontOp::Resume(resume, reply) => (self.resume_for_front(*resume).await, reply),
            FrontOp::Attend(attended, reply) => (self.attend(attended).await, reply),
            FrontOp::Retry(reply) => (self.retry().await, reply),
            FrontOp::Barrier(barrier, reply) => {
                self.tell_engine(Command::Barrier(barrier));
                (Ok(()), reply)
            }
            FrontOp::Standing(reply) => {
                let reports = self.engine.as_mut().map(|engine| engine.waiting_reports()).unwrap_or_default();
                self.apply_reports(reports).await;
                self.advance().await;
                self.stream.flush();
                // A session that a failure has closed must not look as if nothing had happened.
                return reply.send(self.peek_if_closed().await.map(|()| self.standing()));
            }
        };
        self.answer(reply, done.map(|()| Done {})).await;
    }

    async fn resume_for_front(&mut self, resume: Resume) -> Result<()> {
        self.asker = jucode_protocol::Role::Local;
        self.open(resume.options).await?;
        self.watchers.extend(resume.attended.then_some(FRONT));
        let limit = match resume.recap {
            Recap::Nothing => return Ok(()),
            Recap::Last(items) => Some(items),
            Recap::Whole => None,
        };
        let folder = self.folder.clone();
        let (items, before) = blocking(move || transcript::read(&folder, Query { limit, ..Query::default() })).await?;
        let board = &self.recorder.state.board;
        for event in board.events().chain([Event::Transcript { items, before }]).chain(board.plan_event()) {
            self.stream.emit(event);
        }
        for action in self.shared.actions.open_of(&self.id) {
            self.stream.emit(Event::ActionDeferred(action));
        }
        Ok(())
    }

    async fn attend(&mut self, attended: bool) -> Result<()> {
        if attended {
            self.watchers.insert(FRONT);
        } else if self.watchers.remove(&FRONT) {
            self.defer_approvals().await;
        }
        Ok(())
    }

    async fn retry(&mut self) -> Result<()> {
        let state = &self.recorder.state;
        if self.is_running() || state.has_work() || !state.uncertain.is_empty() || !self.may_work() {
            return Err(Error::conflict("only an idle session can try its last request again"));
        }
        let execution_id = new_execution_id();
        let turn = self.new_turn(execution_id.clone());
        self.recorder.write(vec![Record::TurnStarted(turn)], Durability::Written).await?;
        self.stream.emit(Event::TurnStarted { execution_id: execution_id.clone() });
        self.interrupting = false;
        let request = self.recorder.state.excerpts.latest_request.clone();
        self.tell_engine(Command::Turn(Input { execution_id, ..Input::imported(request) }));
        Ok(())
    }

    fn standing(&self) -> Standing {
        let state = &self.recorder.state;
        Standing {
            // The step has just started all the work that it could.
            working: self.is_running(),
            queued: state.queue.len(),
            uncertain: state.uncertain.clone(),
            undecided: self.shared.actions.open_of(&self.id),
            outcome: state.last_outcome,
            failure: state.last_error.clone(),
        }
    }

    /// For a journal that was just locked: ends what an embedded process left running, and takes up what it recorded.
    pub(super) async fn take_over(&mut self) -> Result<()> {
        let folder = self.folder.clone();
        let earlier = blocking(move || handover::owner(&folder)).await?;
        if let Some(owner) = earlier.clone() {
            jucode_process::sweep_owner(&self.shared.home, owner).await;
        }
        if earlier.is_none() && self.shared.hosting == Hosting::Daemon {
            return Ok(());
        }
        let undecided = self.recorder.state.actions.values().filter(|(_, stage)| *stage == Stage::Undecided);
        for action in undecided.map(|(action, _)| action.clone()).collect::<Vec<_>>() {
            if !self.shared.actions.knows(&action.id) {
                self.mark_unfinished().await?;
                self.shared.actions.defer(action).await?;
            }
        }
        let folder = self.folder.clone();
        if self.shared.hosting == Hosting::Embedded {
            let owner = self.shared.supervisor.name().to_owned();
            return Ok(blocking(move || handover::mark(&folder, &owner)).await?);
        }
        let (shared, id, place) = (self.shared.clone(), self.id.clone(), self.place.clone());
        blocking(move || shared.ledger.take_up(&folder, &id, &place).map(|()| handover::clear(&folder))).await?;
        let first_request = self.recorder.state.excerpts.first_request.clone();
        crate::titles::label(&self.shared, &self.id, &first_request).await;
        Ok(())
    }
}
