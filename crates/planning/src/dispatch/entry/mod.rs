//! One dispatch, and every rule by which it changes. Nothing here does I/O.

mod progress;

use jucode_protocol::{
    ApprovalMode, Dispatch, DispatchSend, DispatchStatus, DispatchTask, Error, Result, Role, SessionId, TaskStatus,
    text,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const MOST_TASKS: usize = 30;
pub(super) const SUMMARY_BYTES: usize = 8 * 1024;
/// What the delivery line says of a letter that is no task's update.
const OWN_WORD: &str = "message from dispatch";
const CUT_OFF: &str = "JuCode stopped while this task ran. Some of its work may be done.";

/// Something of which the user is told.
#[derive(Debug, Clone, PartialEq)]
pub struct DispatchAlert {
    pub event: DispatchEvent,
    /// The request, or the task's title.
    pub title: String,
    pub detail: String,
    /// The dispatcher's, or the task's.
    pub session: SessionId,
}

/// Why the user is told.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DispatchEvent {
    PlanWaits,
    TaskWaits,
    TaskCutOff,
    Done,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub(super) row: Dispatch,
    #[serde(default)]
    pub(super) work: Work,
    #[serde(flatten)]
    unknown: Map<String, Value>,
    /// Sent once the change that raised them is on disk.
    #[serde(skip)]
    pub(super) alerts: Vec<DispatchAlert>,
}

/// What clients are not shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Work {
    /// A local client sent it, so its tasks have that client's rights.
    local: bool,
    /// Of the tasks that are not over.
    orders: Vec<Order>,
    /// Task ids are never used again, since they are admission keys.
    tasks_planned: u32,
    /// For the dispatcher, oldest first.
    pub(super) mail: Vec<Letter>,
    letters_written: u32,
    /// The key of the last letter that was delivered, until its turn is over.
    pub(super) awaited: Option<String>,
    reminded: bool,
    /// The dispatcher's session is closed when it next rests.
    pub(super) closing: bool,
    /// The user has cancelled it, so whatever still runs for it is stopped.
    pub(super) stopping: bool,
}

/// What a task's session is to be told.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Order {
    task: u32,
    pub(super) prompt: String,
    pub(super) new_session: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Letter {
    pub(super) key: String,
    /// What its delivery line says. The user's request has none.
    pub(super) source: Option<String>,
    pub(super) body: String,
}

/// A task that has been checked, and has no id yet.
pub(super) struct Draft {
    pub(super) title: String,
    pub(super) project: String,
    pub(super) prompt: String,
    pub(super) session: Option<SessionId>,
    pub(super) engine: String,
}

pub(super) fn is_under_way(task: &DispatchTask) -> bool {
    matches!(task.status, TaskStatus::Sent | TaskStatus::Running | TaskStatus::Waiting)
}

impl Entry {
    /// The dispatcher reads `briefing` under the request.
    pub(super) fn new(id: SessionId, role: Role, op: DispatchSend, briefing: &str, now: u64) -> Self {
        let row = Dispatch {
            id,
            text: op.text.clone(),
            plan: op.plan.unwrap_or(false),
            mode: op.approval_mode.unwrap_or(ApprovalMode::Auto),
            status: DispatchStatus::Planning,
            tasks: Vec::new(),
            summary: String::new(),
            requirement: op.requirement,
            created_at: now,
            updated_at: now,
        };
        let work = Work { local: role == Role::Local, ..Work::default() };
        let mut entry = Self { row, work, unknown: Map::new(), alerts: Vec::new() };
        entry.write(None, op.text + briefing);
        entry
    }

    /// An earlier program kept nothing by which its work could be followed.
    pub(super) fn end_if_foreign(&mut self) {
        if self.work.letters_written == 0 {
            for task in self.row.tasks.iter_mut().filter(|task| is_under_way(task)) {
                (task.status, task.reply) = (TaskStatus::Failed, CUT_OFF.to_owned());
            }
            if !self.is_over() {
                self.row.status = DispatchStatus::Failed;
                self.row.summary = "An earlier version of JuCode left this dispatch unfinished.".to_owned();
            }
        }
    }

    pub(super) fn role(&self) -> Role {
        if self.work.local { Role::Local } else { Role::Device }
    }

    pub(super) fn is_over(&self) -> bool {
        matches!(self.row.status, DispatchStatus::Done | DispatchStatus::Cancelled | DispatchStatus::Failed)
    }

    pub(super) fn tasks_under_way(&self) -> impl Iterator<Item = &DispatchTask> {
        self.row.tasks.iter().filter(|task| is_under_way(task))
    }

    pub(super) fn has_tasks_under_way(&self) -> bool {
        self.tasks_under_way().next().is_some()
    }

    pub(super) fn task_in(&self, session: &SessionId) -> Option<&DispatchTask> {
        self.tasks_under_way().find(|task| task.session.as_ref() == Some(session))
    }

    /// A task that is not over, with its order.
    pub(super) fn open_task(&self, id: u32) -> Option<(&DispatchTask, &Order)> {
        self.row.tasks.iter().find(|task| task.id == id).zip(self.work.orders.iter().find(|order| order.task == id))
    }

    pub(super) fn task_mut(&mut self, id: u32) -> Result<&mut DispatchTask> {
        let task = self.row.tasks.iter_mut().find(|task| task.id == id);
        task.ok_or_else(|| Error::not_found(format!("there is no task {id}")))
    }

    /// The admission key of a task's message.
    pub(super) fn task_key(&self, task: u32) -> String {
        format!("task-{}-{task}", self.row.id)
    }

    pub(super) fn keys_under_way(&self) -> impl Iterator<Item = String> {
        let letters = self.work.mail.iter().map(|letter| letter.key.clone()).chain(self.work.awaited.clone());
        self.tasks_under_way().map(|task| self.task_key(task.id)).chain(letters)
    }

    /// Refuses whatever the dispatcher asks for while it is not its move.
    fn check_dispatchers_move(&self) -> Result<()> {
        match self.row.status {
            DispatchStatus::Planning | DispatchStatus::Running => Ok(()),
            DispatchStatus::Awaiting => Err(Error::conflict("the plan waits for the user: end your turn")),
            _ => Err(Error::conflict("this dispatch is over; more work needs a new one")),
        }
    }

    pub(super) fn plan(&mut self, drafts: Vec<Draft>) -> Result<()> {
        self.check_dispatchers_move()?;
        self.drop_planned();
        if drafts.is_empty() || self.row.tasks.len() + drafts.len() > MOST_TASKS {
            return Err(Error::bad_request(format!("a plan needs a task, and a dispatch has at most {MOST_TASKS}")));
        }
        let titles = drafts.iter().map(|draft| draft.title.as_str()).collect::<Vec<_>>().join("; ");
        for Draft { title, project, prompt, session, engine } in drafts {
            self.work.tasks_planned += 1;
            let (id, engine, status) = (self.work.tasks_planned, Some(engine), TaskStatus::Planned);
            self.work.orders.push(Order { task: id, prompt, new_session: session.is_none() });
            self.row.tasks.push(DispatchTask { id, title, project, session, engine, status, reply: String::new() });
        }
        if self.row.plan {
            self.row.status = DispatchStatus::Awaiting;
            self.alert(DispatchEvent::PlanWaits, titles);
        }
        Ok(())
    }

    fn planned(&self) -> Vec<u32> {
        self.row.tasks.iter().filter(|task| task.status == TaskStatus::Planned).map(|task| task.id).collect()
    }

    fn drop_planned(&mut self) {
        let planned = self.planned();
        self.row.tasks.retain(|task| !planned.contains(&task.id));
        self.work.orders.retain(|order| !planned.contains(&order.task));
    }

    pub(super) fn decide(&mut self, approve: bool, note: &str) -> Result<()> {
        if self.row.status != DispatchStatus::Awaiting {
            return Err(Error::conflict("that dispatch has no plan that waits for a decision"));
        }
        if !approve && self.planned().len() == self.row.tasks.len() {
            self.end(DispatchStatus::Cancelled, note);
            return Ok(());
        }
        self.row.status = DispatchStatus::Running;
        if !approve {
            self.drop_planned();
        }
        let decision = if approve { "approved the plan" } else { "turned the new tasks down" };
        let note = if note.is_empty() { String::new() } else { format!(" Their note:\n{note}") };
        self.tell(OWN_WORD.to_owned(), &format!("The user {decision}.{note}"));
        Ok(())
    }

    /// Marks a task as sent, and gives the session that it goes on in, if any.
    pub(super) fn send(&mut self, id: u32, context: &str, new_session: bool) -> Result<Option<SessionId>> {
        self.check_dispatchers_move()?;
        let task = self.task_mut(id)?;
        if task.status != TaskStatus::Planned {
            return Err(Error::conflict(format!("task {id} has been sent already")));
        }
        task.status = TaskStatus::Sent;
        task.session.take_if(|_| new_session);
        let session = task.session.clone();
        for order in self.work.orders.iter_mut().filter(|order| order.task == id) {
            order.new_session = session.is_none();
            order.prompt.extend((!context.is_empty()).then(|| format!("\n\n{context}")));
        }
        (self.row.status, self.work.reminded) = (DispatchStatus::Running, false);
        Ok(session)
    }

    pub(super) fn finish(&mut self, summary: &str) -> Result<()> {
        self.check_dispatchers_move()?;
        if let Some(task) = self.tasks_under_way().next() {
            return Err(Error::conflict(format!("task {} is under way: end your turn, and wait for it", task.id)));
        }
        self.end(DispatchStatus::Done, summary);
        Ok(())
    }

    /// One that has failed stays so, and only its tasks stop.
    pub(super) fn cancel(&mut self) -> Result<()> {
        if self.is_over() && self.row.status != DispatchStatus::Cancelled && !self.has_tasks_under_way() {
            return Err(Error::conflict("that dispatch is over already"));
        }
        self.work.stopping = true;
        self.end(DispatchStatus::Cancelled, "");
        Ok(())
    }

    pub(super) fn end(&mut self, status: DispatchStatus, summary: &str) {
        if self.is_over() {
            return;
        }
        (self.row.status, self.row.summary) = (status, text::head(summary.trim(), SUMMARY_BYTES).to_owned());
        let planned = self.planned();
        self.work.orders.retain(|order| !planned.contains(&order.task));
        (self.work.mail, self.work.awaited, self.work.closing) = (Vec::new(), None, true);
        match status {
            DispatchStatus::Done => self.alert(DispatchEvent::Done, self.row.summary.clone()),
            DispatchStatus::Failed => self.alert(DispatchEvent::Failed, self.row.summary.clone()),
            _ => {}
        }
    }

    fn overview(&self) -> String {
        let line = |task: &DispatchTask| format!("{}. {} ({})", task.id, task.title, name(task.status));
        match self.row.tasks.is_empty() {
            true => "No task was planned.".to_owned(),
            false => self.row.tasks.iter().map(line).collect::<Vec<_>>().join("\n"),
        }
    }

    /// Writes to the dispatcher, with how every task stands.
    fn tell(&mut self, source: String, news: &str) {
        if !self.is_over() {
            self.write(Some(source), format!("{news}\n\nThe tasks now:\n{}", self.overview()));
        }
    }

    fn write(&mut self, source: Option<String>, body: String) {
        self.work.letters_written += 1;
        let key = format!("m-{}-{}", self.row.id, self.work.letters_written);
        self.work.mail.push(Letter { key, source, body });
    }

    fn alert(&mut self, event: DispatchEvent, detail: String) {
        self.alerts.push(DispatchAlert { event, title: self.row.text.clone(), detail, session: self.row.id.clone() });
    }
}

fn name(status: TaskStatus) -> &'static str {
    match status {
        TaskStatus::Planned => "planned",
        TaskStatus::Sent => "sent",
        TaskStatus::Running => "running",
        TaskStatus::Waiting => "waiting",
        TaskStatus::Done => "done",
        TaskStatus::Failed => "failed",
    }
}
