//! Scheduled tasks: changing them, and sending their prompts when they are due.

use jucode_protocol::{Error, Repeat, Result, Schedule, ScheduleChange, Schedules, text};
use jucode_store::now_ms;
use serde_json::json;

use crate::{
    brakes::FAILED_RUNS,
    desk::Desk,
    message::Message,
    recurrence::Recurrence,
    reports::Notice,
    schedule_file::{self, Task},
};

const TASKS_AN_AGENT: usize = 1000;

impl Desk {
    pub(crate) fn schedules(&self, agent: Option<&str>) -> Schedules {
        let entries = self.roster.entries.iter().filter(|(id, _)| agent.is_none_or(|agent| agent == *id));
        Schedules {
            schedules: entries.flat_map(|(_, entry)| &entry.tasks).map(|task| task.schedule.clone()).collect(),
            time_zone: self.zone.iana_name().filter(|_| !self.roster.entries.is_empty()).map(str::to_owned),
        }
    }

    pub(crate) fn task(&self, agent: &str, id: &str) -> Option<&Task> {
        self.roster.entries.get(agent)?.tasks.iter().find(|task| task.schedule.id == id)
    }

    /// A task as its file is at this moment, with nothing due.
    fn find_task(&mut self, id: &str) -> Result<Task> {
        self.refresh_all();
        self.keep_time();
        let found = self.roster.entries.values().flat_map(|entry| &entry.tasks).find(|task| task.schedule.id == id);
        found.cloned().ok_or_else(|| Error::not_found(format!("there is no scheduled task {:?}", text::head(id, 64))))
    }

    pub(crate) fn save_schedule(&mut self, change: ScheduleChange) -> Result<Schedule> {
        let old = change.id.as_deref().map(|id| self.find_task(id)).transpose()?;
        let agent = match (&old, &change.agent) {
            (Some(old), Some(agent)) if *agent != old.schedule.agent => {
                return Err(Error::bad_request("a scheduled task can't move to another agent"));
            }
            (Some(old), _) => old.schedule.agent.clone(),
            (None, Some(agent)) => self.agent(agent)?.agent.id.clone(),
            (None, None) => return Err(Error::bad_request("a new scheduled task needs `agent`")),
        };
        let mut row = old
            .as_ref()
            .map_or_else(|| json!({"id": schedule_file::new_id(), "created_at": now_ms() / 1000}), Task::row);
        for (key, value) in json!(change).as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            row[key] = value.clone();
        }
        let mut task = Task::of(&row, &agent)?;
        tidy(&mut task.schedule);
        // A run that is due, and waits for its agent, survives all but a change of its times.
        if old.as_ref().is_some_and(|old| Recurrence::of(&old.schedule) != Recurrence::of(&task.schedule)) {
            task.schedule.next_run_at = None;
        }
        self.plan(&mut task, now_ms() / 1000);
        let (saved, mut tasks) = (task.schedule.clone(), self.tasks_of(&agent));
        match tasks.iter().position(|other| other.schedule.id == saved.id) {
            Some(at) => tasks[at] = task,
            None if tasks.len() < TASKS_AN_AGENT => tasks.push(task),
            None => return Err(Error::rate_limited(format!("an agent has at most {TASKS_AN_AGENT} scheduled tasks"))),
        }
        self.commit_tasks(&agent, tasks).map(|()| saved)
    }

    pub(crate) fn delete_schedule(&mut self, id: &str) -> Result<()> {
        let agent = self.find_task(id)?.schedule.agent;
        let mut tasks = self.tasks_of(&agent);
        tasks.retain(|task| task.schedule.id != id);
        self.commit_tasks(&agent, tasks)
    }

    pub(crate) fn run_schedule(&mut self, id: &str) -> Result<()> {
        let (schedule, now) = (self.find_task(id)?.schedule, now_ms() / 1000);
        self.enabled_agent(&schedule.agent)?;
        if self.mail.post(Message { by_person: true, ..prompt(&schedule, &format!("run:{now}")) })? {
            self.note_task(&schedule.agent, id, |task| task.schedule.last_run_at = Some(now));
        }
        Ok(())
    }

    /// Sends what is due, and works out the next runs that are not known.
    pub(crate) fn run_due_schedules(&mut self, now: u64) {
        let is_due = |task: &Task| task.schedule.enabled && task.schedule.next_run_at.is_some_and(|due| due <= now);
        let entries = self.roster.entries.iter();
        let wanting =
            entries.filter(|(_, it)| !it.planned || (it.profile.agent.enabled && it.tasks.iter().any(is_due)));
        for id in wanting.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            let Ok(profile) = self.agent(&id) else { continue };
            let mut tasks = self.tasks_of(&id);
            for task in tasks.iter_mut().filter(|_| profile.agent.problem.is_none()) {
                if profile.agent.enabled && is_due(task) {
                    self.fire(&mut task.schedule, now).unwrap_or_else(|error| self.trouble(&error));
                }
                self.plan(task, now);
            }
            self.note_tasks(&id, tasks);
            self.roster.entries.get_mut(&id).into_iter().for_each(|entry| entry.planned = true);
        }
    }

    /// The message first: if a crash follows, the task is due again and its key says that it has run.
    fn fire(&mut self, schedule: &mut Schedule, now: u64) -> Result<()> {
        let message = prompt(schedule, &schedule.next_run_at.unwrap_or_default().to_string());
        // A run that still waits stands for this one too.
        if !self.mail.pending().any(|waiting| waiting.message.from == message.from) {
            self.mail.post(message)?;
        }
        (schedule.last_run_at, schedule.next_run_at) = (Some(now), None);
        Ok(())
    }

    /// A run that is due stays due. One that has happened, before the clock was set back, does not come again.
    fn plan(&self, task: &mut Task, now: u64) {
        let schedule = &mut task.schedule;
        if !schedule.enabled {
            schedule.next_run_at = None;
            return;
        }
        if schedule.paused_reason.take().is_some() {
            task.failed_runs = 0;
        }
        if schedule.next_run_at.is_none_or(|next| next > now) {
            let Ok(rule) = Recurrence::of(schedule) else { return };
            let from = format!("schedule:{}", schedule.id);
            let mut runs =
                std::iter::successors(rule.next_after(now, &self.zone), |&run| rule.next_after(run, &self.zone));
            schedule.next_run_at = runs.find(|run| !self.mail.has_seen(&from, &format!("{from}:{run}")));
        }
    }

    /// Counts a run's outcome, and pauses a task that keeps failing.
    pub(crate) fn count_run(&mut self, agent: &str, id: &str, failure: Option<Notice>) {
        let Some(task) = self.agent(agent).ok().and(self.task(agent, id).cloned()) else { return };
        let failed_runs = if failure.is_some() { task.failed_runs.saturating_add(1) } else { 0 };
        let name = &task.schedule.name;
        let pause = failure.clone().filter(|_| failed_runs >= FAILED_RUNS && task.schedule.enabled);
        self.note_task(agent, id, |task| {
            task.failed_runs = failed_runs;
            if let Some(last) = &pause {
                (task.schedule.enabled, task.schedule.next_run_at) = (false, None);
                task.schedule.paused_reason =
                    Some(format!("{FAILED_RUNS} runs in a row failed. The last: {}", last.body));
            }
        });
        if let Some(last) = pause {
            let body = format!(
                "{FAILED_RUNS} runs in a row failed. Enable the task again once the cause is gone.\n\nThe last said: {}",
                last.body
            );
            self.tell(Notice { title: format!("The scheduled task \"{name}\" is paused"), body, ..last });
        } else if let Some(only) = failure.filter(|_| task.schedule.repeat == Repeat::Once) {
            self.tell(Notice { title: format!("The scheduled task \"{name}\" failed"), ..only });
        }
    }

    fn tasks_of(&self, agent: &str) -> Vec<Task> {
        self.roster.entries.get(agent).map(|entry| entry.tasks.clone()).unwrap_or_default()
    }

    pub(crate) fn note_task(&mut self, agent: &str, id: &str, change: impl FnOnce(&mut Task)) {
        let mut tasks = self.tasks_of(agent);
        if let Some(task) = tasks.iter_mut().find(|task| task.schedule.id == id) {
            change(task);
            self.note_tasks(agent, tasks);
        }
    }

    /// For what has happened already, and so holds even if the file can't be written.
    fn note_tasks(&mut self, agent: &str, tasks: Vec<Task>) {
        if let Err(error) = self.commit_tasks(agent, tasks.clone()) {
            self.trouble(&error);
            self.keep_tasks(agent, tasks);
        }
    }

    fn commit_tasks(&mut self, agent: &str, tasks: Vec<Task>) -> Result<()> {
        if let Some(entry) = self.roster.entries.get(agent).filter(|entry| entry.tasks != tasks) {
            schedule_file::save(&entry.profile.folder, agent, &entry.tasks, &tasks)?;
            self.keep_tasks(agent, tasks);
        }
        Ok(())
    }

    fn keep_tasks(&mut self, agent: &str, tasks: Vec<Task>) {
        if let Some(entry) = self.roster.entries.get_mut(agent) {
            (entry.tasks, self.changed.schedules) = (tasks, true);
        }
    }
}

/// Drops what a task's kind has no use for.
fn tidy(schedule: &mut Schedule) {
    schedule.name = schedule.name.trim().to_owned();
    schedule.time = format!("{:0>5}", schedule.time.trim());
    schedule.days.retain(|_| schedule.repeat == Repeat::Weekly);
    schedule.days.sort_unstable();
    schedule.days.dedup();
    schedule.date.take_if(|_| schedule.repeat != Repeat::Once);
}

/// `run` tells this run from the task's others.
fn prompt(schedule: &Schedule, run: &str) -> Message {
    let from = format!("schedule:{}", schedule.id);
    let body = format!("定时任务「{}」：\n{}", schedule.name, schedule.prompt);
    let (dedupe_key, title) = (format!("{from}:{run}"), jucode_config::redact(&schedule.name).into_owned());
    Message { dedupe_key: Some(dedupe_key), title: Some(title), ..Message::new(from, schedule.agent.clone(), body) }
}
