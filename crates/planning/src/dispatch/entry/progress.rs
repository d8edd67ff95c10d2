//! What a dispatch makes of the course of its tasks, and of its dispatcher's turns.

use jucode_protocol::{DispatchStatus, Outcome, Result, TaskStatus, text};
use jucode_sessions::Course;

use super::{CUT_OFF, DispatchAlert, DispatchEvent, Entry, OWN_WORD, is_under_way, name};

const REPLY_BYTES: usize = 2000;

impl Entry {
    /// `inherited` says that the task was under way when the last daemon stopped.
    pub(crate) fn follow_task(&mut self, id: u32, course: Course, inherited: bool) -> Result<()> {
        let failed = |why: &str| (TaskStatus::Failed, why.to_owned());
        let mut event = None;
        let (status, reply) = match course {
            Course::Unsent | Course::Dropped if self.work.stopping => failed("Its dispatch was cancelled."),
            Course::Unsent | Course::Queued | Course::Dormant => return Ok(()),
            Course::Running => (TaskStatus::Running, String::new()),
            Course::Asking | Course::Stalled => {
                event = Some(DispatchEvent::TaskWaits);
                (TaskStatus::Waiting, String::new())
            }
            Course::Gone => failed("Its session was deleted."),
            Course::Dropped => failed("The user took its message back, or put its action aside."),
            Course::Ended { outcome: Outcome::Interrupted, .. } if inherited => {
                event = Some(DispatchEvent::TaskCutOff);
                failed(CUT_OFF)
            }
            Course::Ended { outcome, words } => {
                let words = text::tail(words.trim(), REPLY_BYTES);
                match outcome {
                    Outcome::Completed => (TaskStatus::Done, words.to_owned()),
                    Outcome::Failed => failed(words),
                    Outcome::Interrupted => failed(format!("It was interrupted.\n{words}").trim()),
                    Outcome::NeedsInput => failed(format!("It stopped, and needs the user.\n{words}").trim()),
                }
            }
        };
        self.move_task(id, status, reply, event)
    }

    pub(crate) fn fail_task(&mut self, id: u32, why: &str) -> Result<()> {
        self.move_task(id, TaskStatus::Failed, text::head(why, REPLY_BYTES).to_owned(), None)
    }

    fn move_task(&mut self, id: u32, status: TaskStatus, reply: String, event: Option<DispatchEvent>) -> Result<()> {
        let task = self.task_mut(id)?;
        if !is_under_way(task) || task.status == status {
            return Ok(());
        }
        (task.status, task.reply) = (status, reply);
        let task = task.clone();
        if !is_under_way(&task) {
            self.work.orders.retain(|order| order.task != id);
            let news = format!("“{}” is {}:\n{}", task.title, name(status), task.reply);
            self.tell(format!("task {id} update"), &news);
        }
        if let Some((event, session)) = event.zip(task.session).filter(|_| !self.is_over()) {
            self.alerts.push(DispatchAlert { event, title: task.title, detail: task.project, session });
        }
        Ok(())
    }

    pub(crate) fn letter_delivered(&mut self, key: String) {
        self.work.mail.retain(|letter| letter.key != key);
        self.work.awaited = (!self.is_over()).then_some(key);
    }

    /// Goes on from the turn that read the last letter, so that the dispatch never waits for nobody.
    pub(crate) fn follow_dispatcher(&mut self, course: Course, inherited: bool) {
        let (outcome, words) = match course {
            _ if self.is_over() => return,
            Course::Queued | Course::Running | Course::Asking | Course::Dormant => return,
            Course::Gone => return self.end(DispatchStatus::Cancelled, "The dispatcher's session was deleted."),
            Course::Stalled => return self.end(DispatchStatus::Cancelled, "The dispatcher's session was closed."),
            Course::Unsent | Course::Dropped => (Outcome::Completed, String::new()),
            Course::Ended { outcome, words } => (outcome, words),
        };
        self.work.awaited = None;
        let is_its_move = self.work.mail.is_empty() && self.row.status != DispatchStatus::Awaiting;
        match outcome {
            Outcome::Failed => self.end(DispatchStatus::Failed, &words),
            Outcome::Interrupted if !inherited => {
                self.end(DispatchStatus::Cancelled, "The dispatcher was interrupted.")
            }
            _ if !is_its_move => {}
            Outcome::Interrupted => self.tell(OWN_WORD.to_owned(), "A restart cut your turn off. Go on."),
            _ if self.has_tasks_under_way() => {}
            Outcome::Completed | Outcome::NeedsInput => self.end_unfinished(words.trim()),
        }
    }

    /// The dispatcher rests, nothing is under way, and it has not called `finish`.
    fn end_unfinished(&mut self, reply: &str) {
        if self.planned().is_empty() {
            let summary = if reply.is_empty() { self.overview() } else { reply.to_owned() };
            self.end(DispatchStatus::Done, &summary);
        } else if self.work.reminded {
            self.end(DispatchStatus::Failed, &format!("The dispatcher left tasks unsent.\n{reply}"));
        } else {
            self.work.reminded = true;
            let reminder = "Nothing is under way. Call `send_task` for the planned tasks, or `finish`.";
            self.tell(OWN_WORD.to_owned(), reminder);
        }
    }
}
