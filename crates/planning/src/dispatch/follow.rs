//! Sends what is to be sent, and records what became of it. Every step can be repeated: messages have admission keys.

use std::{collections::HashSet, panic::AssertUnwindSafe, time::Duration};

use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use jucode_config::redact;
use jucode_engine::{Chain, Origin};
use jucode_outbox::Reply;
use jucode_protocol::{
    AckInterrupted, AdmissionGet, DispatchStatus, DispatchTask, Error, Interrupt, Result, SessionCreate, SessionId,
    SessionOpen, SessionOptions, SessionState, TaskStatus, Unqueue,
};
use jucode_sessions::{Course, Delivery, GateMessage, SessionOp};

use super::{
    DispatchService, Started,
    entry::{Entry, Letter, Order, is_under_way},
};

/// How long a step waits after the disk has refused it.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// What is followed by one step at a time. An engine that is slow to start holds up no other.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Dispatcher(SessionId),
    Task(SessionId, u32),
}

impl Subject {
    pub(super) fn all_of(entry: &Entry) -> impl Iterator<Item = Self> {
        let tasks = entry.tasks_under_way().map(|task| Self::Task(entry.row.id.clone(), task.id));
        tasks.chain((!entry.is_over() || entry.work.closing).then(|| Self::Dispatcher(entry.row.id.clone())))
    }
}

impl DispatchService {
    /// Follows every dispatch, for as long as it is polled.
    pub async fn run(&self) {
        let (mut steps, mut busy) = (FuturesUnordered::new(), HashSet::new());
        loop {
            let due: Vec<_> = self.0.due.lock().extract_if(|subject| !busy.contains(subject)).collect();
            busy.extend(due.iter().cloned());
            steps.extend(due.into_iter().map(|subject| Box::pin(self.step(subject))));
            tokio::select! {
                Some(subject) = steps.next() => drop(busy.remove(&subject)),
                () = self.0.wake.notified() => {}
            }
        }
    }

    async fn step(&self, subject: Subject) -> Subject {
        let step = async {
            let (Subject::Dispatcher(dispatch) | Subject::Task(dispatch, _)) = &subject;
            let Ok(entry) = self.0.board.get(dispatch) else { return Ok(()) };
            match subject {
                Subject::Dispatcher(_) => self.follow_dispatcher(&entry).await,
                Subject::Task(_, task) => self.follow_task(&entry, task).await,
            }
        };
        // A panic is in the log, and must not end the daemon.
        if let Ok(Err(error)) = AssertUnwindSafe(step).catch_unwind().await {
            tracing::warn!(cause = ?error.message, "a dispatch is held up");
            tokio::time::sleep(RETRY_AFTER).await;
            self.look_again([subject.clone()]);
        }
        subject
    }

    /// Records what recovery has found. What fails here is tried again by `run`.
    pub(super) async fn take_stock(&self) {
        let sessions = &self.started().await.sessions;
        for entry in self.0.board.entries().iter() {
            for task in entry.tasks_under_way() {
                let Some(session) = &task.session else { continue };
                if entry.work.stopping {
                    let _ = self.stop_task(entry, task).await;
                }
                if let Ok(course) = sessions.course(session, &entry.task_key(task.id)).await
                    && course != Course::Gone
                {
                    let _ = self.record_task(entry, task.id, course).await;
                }
            }
            let _ = self.unblock(&entry.row.id).await;
        }
    }

    /// A dispatcher's call that a crash cut off needs no person's check: its next message says how the tasks stand.
    async fn unblock(&self, dispatcher: &SessionId) -> Result<()> {
        let sessions = &self.started().await.sessions;
        if sessions.glance(dispatcher).is_some_and(|it| it.state == SessionState::Blocked) {
            AckInterrupted { session: dispatcher.clone() }.ask(sessions).await?;
        }
        Ok(())
    }

    /// Whether a message whose turn was interrupted had been cut off by the last daemon's end.
    fn is_inherited(&self, key: &str, course: &Course) -> bool {
        let mut inherited = self.0.inherited.lock();
        if *course == Course::Running {
            inherited.remove(key);
        }
        inherited.contains(key)
    }

    async fn follow_dispatcher(&self, entry: &Entry) -> Result<()> {
        let (sessions, id) = (&self.started().await.sessions, &entry.row.id);
        let state = sessions.glance(id).map(|glance| glance.state);
        if entry.is_over() {
            if entry.work.closing && state != Some(SessionState::Running) {
                sessions.close_if_unused(id).await;
                self.update(id, |entry| entry.work.closing = false).await?;
            } else if entry.work.closing && entry.work.stopping {
                Interrupt { session: id.clone() }.ask(sessions).await?;
            }
            return Ok(());
        }
        if state.is_none() {
            return self.update(id, |entry| entry.follow_dispatcher(Course::Gone, false)).await;
        }
        match self.serve_dispatcher(entry).await {
            Ok(Served::Nothing) => Ok(()),
            Ok(Served::Letter(key)) => self.update(id, |entry| entry.letter_delivered(key)).await,
            Ok(Served::Turn { course, inherited }) => {
                self.update(id, move |entry| entry.follow_dispatcher(course, inherited)).await
            }
            Err(error) => {
                self.update(id, move |entry| entry.end(DispatchStatus::Failed, &redact(&error.message))).await
            }
        }
    }

    async fn serve_dispatcher(&self, entry: &Entry) -> Result<Served> {
        let (sessions, id) = (&self.started().await.sessions, &entry.row.id);
        self.unblock(id).await?;
        // Before the next letter, which would hide how this one's turn ended.
        if let Some(key) = &entry.work.awaited {
            let course = sessions.course(id, key).await?;
            let inherited = self.is_inherited(key, &course);
            match course {
                Course::Dormant => return self.reopen(entry, id).await.map(|()| Served::Nothing),
                Course::Queued | Course::Running | Course::Asking => return Ok(Served::Nothing),
                course => return Ok(Served::Turn { course, inherited }),
            }
        }
        let Some(letter) = entry.work.mail.first() else { return Ok(Served::Nothing) };
        sessions.take(id, delivery(id, letter)).await?;
        Ok(Served::Letter(letter.key.clone()))
    }

    async fn update(&self, dispatch: &SessionId, edit: impl FnOnce(&mut Entry) + Send + 'static) -> Result<()> {
        let edit = |entry: &mut Entry, _: &[Entry]| {
            edit(entry);
            Ok(())
        };
        self.change(dispatch, edit).await
    }

    async fn follow_task(&self, entry: &Entry, id: u32) -> Result<()> {
        let Some((task, order)) = entry.open_task(id).filter(|(task, _)| is_under_way(task)) else { return Ok(()) };
        if entry.work.stopping {
            return self.record_task(entry, id, self.stop_task(entry, task).await?).await;
        }
        match self.serve_task(entry, task, order).await {
            Ok(course) => self.record_task(entry, id, course).await,
            Err(error) => {
                self.change(&entry.row.id, move |entry, _| entry.fail_task(id, &redact(&error.message))).await
            }
        }
    }

    async fn record_task(&self, entry: &Entry, id: u32, course: Course) -> Result<()> {
        let inherited = self.is_inherited(&entry.task_key(id), &course);
        self.change(&entry.row.id, move |entry, _| entry.follow_task(id, course, inherited)).await
    }

    async fn stop_task(&self, entry: &Entry, task: &DispatchTask) -> Result<Course> {
        let Some(session) = &task.session else { return Ok(Course::Unsent) };
        let (sessions, key) = (&self.started().await.sessions, entry.task_key(task.id));
        sessions.stop_course(session, &key).await?;
        sessions.course(session, &key).await
    }

    /// Moves a task on as far as it goes without a person. An error is its end.
    async fn serve_task(&self, entry: &Entry, task: &DispatchTask, order: &Order) -> Result<Course> {
        let (sessions, key) = (&self.started().await.sessions, entry.task_key(task.id));
        let is_sent = task.status == TaskStatus::Sent;
        // A new session is on record before it exists, so a crash may have left only its id.
        let known = task.session.clone().filter(|it| !(is_sent && order.new_session) || sessions.glance(it).is_some());
        let session = match known {
            Some(session) => session,
            None => self.new_session(entry, task).await?,
        };
        let admission = || AdmissionGet { session: session.clone(), dedupe_key: key.clone() }.ask(sessions);
        match sessions.course(&session, &key).await? {
            Course::Unsent if is_sent => self.hand_over(entry, task, order, &session).await?,
            Course::Unsent => return Err(Error::conflict("Its session has lost the task's message.")),
            Course::Dormant => {
                if let Err(error) = self.reopen(entry, &session).await {
                    // A task that has failed must not run when the session next opens.
                    if let Some(queued) = admission().await?.execution_id {
                        Unqueue { session, index: None, execution_id: Some(queued) }.ask(sessions).await?;
                    }
                    return Err(error);
                }
            }
            ended @ Course::Ended { .. } => {
                // Waits until the session has told of the turn's end, while the dispatch still speaks for it.
                let _ = admission().await;
                return Ok(ended);
            }
            course => return Ok(course),
        }
        self.look_again([Subject::Task(entry.row.id.clone(), task.id)]);
        Ok(Course::Queued)
    }

    async fn new_session(&self, entry: &Entry, task: &DispatchTask) -> Result<SessionId> {
        let options = Some(SessionOptions { approval_mode: Some(entry.row.mode), ..SessionOptions::default() });
        let (cwd, engine, id) = (Some(task.project.clone()), task.engine.clone(), task.id);
        let op = SessionCreate { cwd, engine, options, ..SessionCreate::default() };
        let record = |session| {
            self.change(&entry.row.id, move |entry, _| entry.task_mut(id).map(|task| task.session = Some(session)))
        };
        let (reply, created) = Reply::channel();
        self.started().await.sessions.create(entry.role(), op, None, record, reply).await;
        Ok(created.await?.session)
    }

    async fn hand_over(&self, entry: &Entry, task: &DispatchTask, order: &Order, session: &SessionId) -> Result<()> {
        let started @ Started { sessions, requirements } = self.started().await;
        // The user may have taken it up since, and their turn must keep its mode.
        if !order.new_session {
            started.check_idle(session)?;
        }
        let mut images = Vec::new();
        if let Some(requirement) = &entry.row.requirement {
            match requirements.link(requirement, session).await {
                Ok(it) => images = it.images,
                Err(error) => tracing::warn!(%session, cause = ?error.message, "a task's session was not linked"),
            }
        }
        let message = GateMessage {
            key: entry.task_key(task.id),
            text: order.prompt.clone(),
            images,
            label: task.title.clone(),
            mode: Some(entry.row.mode).filter(|_| !order.new_session),
        };
        sessions.take_gate_message(entry.role(), session, message).await
    }

    async fn reopen(&self, entry: &Entry, session: &SessionId) -> Result<()> {
        let op = SessionOpen { session: session.clone(), cwd: None, engine: None, options: None };
        let (reply, opened) = Reply::channel();
        self.started().await.sessions.session_open(entry.role(), op, reply).await;
        opened.await.map(drop)
    }
}

/// What a step has found, or done, for a dispatcher.
enum Served {
    Nothing,
    Letter(String),
    Turn { course: Course, inherited: bool },
}

fn delivery(dispatch: &SessionId, Letter { key, source, body }: &Letter) -> Delivery {
    let chain = Chain { root: dispatch.to_string(), hops: 0 };
    let origin =
        source.as_ref().map_or(Origin::Person, |_| Origin::Message { from: format!("task:{dispatch}"), chain });
    let line = source.as_ref().map(|source| format!("[{source} · {key}]"));
    // There is one letter at a time, so it can't flood the queue.
    Delivery { key: key.clone(), line, body: body.clone(), title: None, origin, queue_limit: usize::MAX }
}
