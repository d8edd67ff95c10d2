//! Goes through the waiting messages, and picks those that can be delivered now.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use jucode_engine::AgentRef;
use jucode_protocol::{Error, ErrorCode, MessageDelivered, Result, SessionId, SessionRow, SessionState, Spending};
use jucode_sessions::{Bill, Taken};
use jucode_store::now_ms;

use crate::{
    brakes::{self, Brake},
    desk::Desk,
    message::{Message, Sender},
    recurrence,
    register::Profile,
    reports::Notice,
    routing::{self, Candidates, RUNS_AT_ONCE},
    staffing::why_disabled,
};

const RETRY_AFTER: Duration = Duration::from_secs(1);
/// A session that fails to start is tried less and less often, since each try may start a program.
const LONGEST_RETRY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Router {
    /// The delivery under way to each agent. There is one at a time, so that its messages keep their order.
    delivering: HashMap<String, Lane>,
    refused: HashMap<Lane, Refusal>,
    /// Each agent's bill, and the day that it is for.
    bills: HashMap<AgentRef, (Range<u64>, Bill)>,
}

/// Messages that one refusal holds up together.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Lane {
    pub(crate) agent: String,
    /// `None` is a new one.
    pub(crate) session: Option<SessionId>,
    pub(crate) queue_limit: usize,
}

struct Refusal {
    reason: String,
    failures: u32,
    until: Instant,
}

/// A message that is to be delivered now.
pub(crate) struct Job {
    pub(crate) message: Arc<Message>,
    pub(crate) profile: Arc<Profile>,
    pub(crate) lane: Lane,
}

enum Verdict {
    Go(Job),
    Wait(String),
    Brake(Brake),
    GiveUp(String),
}

impl Router {
    pub(crate) fn is_delivering_to(&self, agent: &str) -> bool {
        self.delivering.contains_key(agent)
    }

    pub(crate) fn retry_now(&mut self, which: impl Fn(&Lane) -> bool) {
        self.refused.retain(|lane, _| !which(lane));
    }

    pub(crate) fn forget_bill(&mut self, agent: &AgentRef) {
        self.bills.remove(agent);
    }
}

impl Desk {
    /// What a person has asked for gets the first free run.
    pub(crate) fn pick_deliveries(&mut self) -> Vec<Job> {
        let mut waiting: Vec<_> = self.mail.pending().map(|pending| pending.message.clone()).collect();
        waiting.sort_by_key(|message| !message.is_wanted_by_person());
        let (mut jobs, mut refreshed) = (Vec::new(), HashSet::new());
        for message in waiting {
            if self.router.is_delivering_to(&message.to) {
                continue;
            }
            if refreshed.insert(message.to.clone()) {
                let _ = self.agent(&message.to);
            }
            let (reason, braked) = match self.judge(&message).unwrap_or_else(|error| Verdict::Wait(error.message)) {
                Verdict::Go(job) => {
                    self.router.delivering.insert(message.to.clone(), job.lane.clone());
                    jobs.push(job);
                    (None, false)
                }
                Verdict::Wait(reason) => (Some(reason), false),
                Verdict::Brake(brake) => (Some(brake.reason()), true),
                Verdict::GiveUp(reason) => {
                    self.mail.give_up(&message.id, &reason).unwrap_or_else(|error| self.trouble(&error));
                    self.changed.agents = true;
                    continue;
                }
            };
            if let Some(pending) = self.mail.find(&message.id) {
                self.changed.agents |= braked != pending.braked || (braked && reason != pending.reason);
                (pending.reason, pending.braked) = (reason, braked);
            }
        }
        jobs
    }

    fn judge(&mut self, message: &Arc<Message>) -> Result<Verdict> {
        let Ok(profile) = self.roster.get(&message.to) else {
            return Ok(Verdict::GiveUp("there is no such agent".to_owned()));
        };
        if let Some(reason) = why_disabled(&profile.agent) {
            return Ok(Verdict::Wait(reason));
        }
        if !message.is_wanted_by_person()
            && let Some(verdict) = self.apply_brakes(message, &profile)?
        {
            return Ok(verdict);
        }
        let Some(candidates) = self.candidates(message, &profile)? else {
            return Ok(Verdict::Wait("the message that it replies to still waits".to_owned()));
        };
        let is_agents = |session: &SessionId| self.sessions.agent_of(session).as_ref() == Some(&profile.key);
        let session = routing::destination(message, candidates, is_agents, || self.most_recent_session(&profile));
        let lane = Lane { agent: message.to.clone(), session, queue_limit: routing::queue_limit(message) };
        Ok(match self.obstacle(message, &profile, &lane) {
            Some(reason) => Verdict::Wait(reason),
            None => Verdict::Go(Job { message: message.clone(), profile, lane }),
        })
    }

    fn apply_brakes(&mut self, message: &Message, profile: &Profile) -> Result<Option<Verdict>> {
        if let Sender::Schedule(id) = message.sender()
            && !self.task(&message.to, id).is_some_and(|task| task.schedule.enabled)
        {
            return Ok(Some(Verdict::GiveUp("its scheduled task was disabled or deleted".to_owned())));
        }
        if let Some(most) = self.hop_limit_passed(message, profile) {
            let reason = format!("{most} messages have gone from agent to agent with no person among them");
            self.tell(Notice {
                agent: message.to.clone(),
                session: message.from_session.clone(),
                title: "A chain of agents' messages was stopped".to_owned(),
                body: format!(
                    "{reason} (`max_hops`), so {} was not delivered. Write to an agent to go on.\n\nIt said: {}",
                    message.id, message.body
                ),
                about: Some(format!("hops:{}", message.chain().root)),
            });
            return Ok(Some(Verdict::GiveUp(reason)));
        }
        let spent = if brakes::has_budget(&profile.agent) { self.spent_today(profile)? } else { Spending::default() };
        let brake = brakes::holding(&profile.agent, spent, self.mail.wakeups(&message.to, now_ms()));
        brake.inspect(|&brake| self.tell_of_brake(profile, brake, None));
        Ok(brake.map(Verdict::Brake))
    }

    pub(crate) fn hop_limit_passed(&self, message: &Message, recipient: &Profile) -> Option<u32> {
        let Sender::Agent(sender) = message.sender() else { return None };
        let sender = self.roster.get(sender).ok();
        brakes::hop_limit_passed(message.chain().hops, sender.as_ref().map(|it| &it.agent), &recipient.agent)
    }

    /// Once a day, and again for a limit that the user has changed.
    pub(crate) fn tell_of_brake(&mut self, profile: &Profile, brake: Brake, interrupted: Option<SessionId>) {
        let AgentRef { id, generation } = &profile.key;
        let (day, until) = match brake {
            Brake::Wakeups(_) => (0, "until the last hour has had fewer"),
            _ => (self.today().start, "until midnight"),
        };
        let stopped = if interrupted.is_some() { "One run used all of it, and was interrupted. " } else { "" };
        self.tell(Notice {
            agent: id.clone(),
            session: interrupted,
            title: brake.reason(),
            body: format!(
                "{stopped}Timers, scheduled tasks and other agents' messages wait {until}, or until `{}` is raised. \
                 Your own messages still run.",
                brake.setting()
            ),
            about: Some(format!("{id}:{generation}:{day}:{}", brake.reason())),
        });
    }

    /// In milliseconds.
    fn today(&self) -> Range<u64> {
        let day = recurrence::day_around(now_ms() / 1000, &self.zone);
        day.start * 1000..day.end * 1000
    }

    pub(crate) fn spent_today(&mut self, profile: &Profile) -> Result<Spending> {
        let (key, today) = (&profile.key, self.today());
        let bill = match self.router.bills.get(key).filter(|(day, _)| *day == today) {
            Some((_, bill)) => *bill,
            None => self.sessions.bill(key, today.clone())?,
        };
        self.router.bills.insert(key.clone(), (today, bill));
        if bill.unpriced && profile.agent.daily_cost_budget_usd.is_some() && profile.agent.daily_token_budget.is_none()
        {
            self.tell(Notice {
                agent: key.id.clone(),
                session: None,
                title: "The cost budget misses some runs".to_owned(),
                body: "The model's price is not known, so its runs count as free. Set `daily_token_budget` too."
                    .to_owned(),
                about: Some(format!("unpriced:{}", key.id)),
            });
        }
        Ok(bill.spent)
    }

    /// `None` while it is not known where the message that it replies to goes.
    fn candidates(&mut self, message: &Message, profile: &Profile) -> Result<Option<Candidates>> {
        let continued = match message.sender() {
            Sender::Schedule(id) => self.task(&message.to, id).map(|task| &task.schedule).filter(|it| !it.new_session),
            _ => None,
        };
        let continued = continued.and_then(|schedule| schedule.last_session.clone());
        let continued = continued.filter(|it| self.sessions.row(it).is_none_or(|row| where_it_works(profile)(&row)));
        let mut thread = self.mail.find(&message.id).and_then(|pending| pending.thread.clone());
        if let Some(earlier) = message.reply_to.as_deref().filter(|_| thread.is_none() && message.session.is_none()) {
            // One that a brake holds must not hold the user's.
            if self
                .mail
                .find(earlier)
                .is_some_and(|it| it.message.to == message.to && !it.braked && it.message.id != message.id)
            {
                return Ok(None);
            }
            thread = Some(self.mail.thread_of(earlier)?);
        }
        Ok(self.mail.find(&message.id).map(|pending| {
            pending.thread.clone_from(&thread);
            Candidates { routed: pending.routed.clone(), continued, thread: thread.unwrap_or_default() }
        }))
    }

    fn most_recent_session(&self, profile: &Profile) -> Option<SessionId> {
        let rows = self.sessions.agent_rows(|agent, _| *agent == profile.key).into_iter();
        rows.filter(where_it_works(profile)).max_by_key(|row| row.updated_at).map(|row| row.session)
    }

    fn obstacle(&self, message: &Message, profile: &Profile, lane: &Lane) -> Option<String> {
        if let Some(refusal) = self.router.refused.get(lane).filter(|refusal| refusal.until > Instant::now()) {
            return Some(refusal.reason.clone());
        }
        let is_running = |lane: &Lane| lane.session.as_ref().is_some_and(|session| self.runs.contains_key(session));
        let row = lane.session.as_ref().and_then(|session| self.sessions.row(session));
        let queues = is_running(lane) || row.is_some_and(|row| row.state == SessionState::Blocked);
        // Once queued, it would run whatever the turns before it spend.
        if queues && !message.is_wanted_by_person() && brakes::has_budget(&profile.agent) {
            return Some("its session is busy, and the budget is checked when that is over".to_owned());
        }
        let starting = self.router.delivering.values().filter(|lane| !is_running(lane)).count();
        (!queues && self.runs.len() + starting >= RUNS_AT_ONCE).then(|| format!("{RUNS_AT_ONCE} runs are in progress"))
    }

    pub(crate) fn finish_delivery(&mut self, Job { message, lane, .. }: Job, outcome: Result<(SessionId, Taken)>) {
        self.router.delivering.remove(&lane.agent);
        let failures = self.router.refused.remove(&lane).map_or(0, |refusal| refusal.failures);
        let (reason, failures) = match outcome {
            Ok((session, Taken::Admitted)) => return self.record_delivery(&message, session),
            Ok((_, Taken::NoRoom)) => ("other messages are queued in its session".to_owned(), 0),
            Err(error) if error.code == ErrorCode::TooLarge => return self.give_up_on(&message, &error),
            Err(error) => (jucode_config::redact(&error.message).into_owned(), failures + 1),
        };
        if failures == 2 {
            self.tell(Notice {
                agent: message.to.clone(),
                session: lane.session.clone(),
                title: "A message can't be delivered".to_owned(),
                body: format!("{reason}\n\nIt is kept, and tried again until this works."),
                about: Some(format!("undelivered:{}", message.to)),
            });
        }
        let wait = RETRY_AFTER.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1))).min(LONGEST_RETRY);
        self.router.refused.insert(lane, Refusal { reason, failures, until: Instant::now() + wait });
    }

    fn give_up_on(&mut self, message: &Message, cause: &Error) {
        self.mail.give_up(&message.id, &cause.message).unwrap_or_else(|error| self.trouble(&error));
        let (title, body) = ("A message was not delivered".to_owned(), format!("{}: {cause}", message.id));
        self.tell(Notice { agent: message.to.clone(), session: None, title, body, about: Some(message.id.clone()) });
    }

    /// The task first: if a crash follows, the next start does both again.
    pub(crate) fn record_delivery(&mut self, message: &Message, session: SessionId) {
        if let Sender::Schedule(id) = message.sender() {
            self.note_task(&message.to, id, |task| task.schedule.last_session = Some(session.clone()));
        }
        self.mail.delivered(message, session.clone());
        let (id, agent, from) = (message.id.clone(), message.to.clone(), message.from.clone());
        self.clients.broadcast(&MessageDelivered { id, agent, from, session });
        self.changed.agents = true;
    }
}

/// Tells the sessions in an agent's present directory and on its present engine. None can follow it to another.
fn where_it_works(Profile { agent, .. }: &Profile) -> impl Fn(&SessionRow) -> bool {
    let cwd = std::fs::canonicalize(&agent.cwd).unwrap_or_else(|_| agent.cwd.as_str().into());
    move |row| row.engine == agent.engine && cwd.as_os_str() == row.cwd.as_str()
}
