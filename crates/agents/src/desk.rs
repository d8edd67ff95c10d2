//! All that is known about agents, in one place, and what clients are shown of it. Every method here may block.

use std::{
    collections::HashMap,
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::tz::TimeZone;
use jucode_outbox::{Clients, Text};
use jucode_protocol::{AgentRow, Agents, Error, Frame, Questions, Schedules, SessionId};
use jucode_sessions::SessionService;
use jucode_store::now_ms;
use parking_lot::Mutex;

use crate::{
    book::Book,
    errand::Errand,
    mail::Mail,
    news::Run,
    questions, reports,
    roster::Roster,
    router::{Job, Router},
    timers,
};

/// The wall clock is read this often, since a timer of the runtime's stands still while the computer sleeps.
const TICK: Duration = Duration::from_secs(1);
/// The pause between looks for edits by hand grows by this with each agent, so that idling costs the same with many.
const PAUSE_AN_AGENT: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub(crate) struct Desk {
    pub(crate) roster: Roster,
    pub(crate) mail: Mail,
    pub(crate) timers: Book<timers::Active>,
    pub(crate) questions: Book<questions::Unanswered>,
    pub(crate) reports: Book<reports::Posted>,
    pub(crate) router: Router,
    pub(crate) runs: HashMap<SessionId, Run>,
    pub(crate) sessions: SessionService,
    pub(crate) clients: Clients,
    pub(crate) zone: TimeZone,
    pub(crate) changed: Changed,
    pub(crate) errands: Vec<Errand>,
    pub(crate) greeting: Arc<Mutex<Greeting>>,
    pub(crate) pace: Pace,
}

/// The lists that clients are to be sent.
#[derive(Default)]
pub(crate) struct Changed {
    pub(crate) agents: bool,
    pub(crate) schedules: bool,
    pub(crate) questions: bool,
    pub(crate) timers: bool,
}

/// What is to be done away from the desk, and when to come back.
pub(crate) struct Round {
    pub(crate) jobs: Vec<Job>,
    pub(crate) errands: Vec<Errand>,
    /// Without agents, nothing is ever due.
    pub(crate) quiet_for: Option<Duration>,
}

impl Default for Round {
    fn default() -> Self {
        Self { jobs: Vec::new(), errands: Vec::new(), quiet_for: Some(TICK) }
    }
}

/// The lists as clients last got them, so that a greeting never waits for the disk.
#[derive(Clone)]
pub(crate) struct Greeting {
    pub(crate) agents: Text,
    pub(crate) schedules: Text,
    pub(crate) questions: Text,
}

impl Default for Greeting {
    fn default() -> Self {
        Self {
            agents: Text::of(&Agents { agents: Vec::new() }),
            schedules: Text::of(&Schedules { schedules: Vec::new(), time_zone: None }),
            questions: Text::of(&Questions { questions: Vec::new(), closed: Vec::new() }),
        }
    }
}

#[derive(Default)]
pub(crate) struct Pace {
    /// What the wall clock last said.
    clock: u64,
    looked_at_files: Option<Instant>,
    listed: Option<Instant>,
    last_trouble: String,
}

impl Desk {
    /// Does whatever has become due or possible. `greeted` says that a client has come since the last round.
    pub(crate) fn round(&mut self, greeted: bool) -> Round {
        self.look_at_files(greeted);
        self.keep_time();
        Round { jobs: self.pick_deliveries(), errands: mem::take(&mut self.errands), quiet_for: self.quiet_for() }
    }

    /// Takes up hand edits, if it is time for that or `now` asks for it.
    pub(crate) fn look_at_files(&mut self, now: bool) {
        let is_time = |last: &mut Option<Instant>, pause| {
            let is_time = now || last.is_none_or(|then| then.elapsed() >= pause);
            if is_time {
                *last = Some(Instant::now());
            }
            is_time
        };
        let pause = PAUSE_AN_AGENT.saturating_mul(self.roster.entries.len() as u32).min(LONGEST_PAUSE);
        if is_time(&mut self.pace.looked_at_files, pause) {
            self.refresh_all();
        }
        if is_time(&mut self.pace.listed, LONGEST_PAUSE) {
            // Counts of sessions and the age of closed questions change without a word too.
            (self.changed.agents, self.changed.questions) = (true, true);
        }
    }

    /// Records a message for whatever is due.
    pub(crate) fn keep_time(&mut self) {
        let now = now_ms();
        self.follow_clock(now);
        self.run_due_schedules(now / 1000);
        self.fire_due_timers(now).and(self.pass_deadlines(now)).unwrap_or_else(|error| self.trouble(&error));
    }

    /// Next runs are worked out afresh in another time zone, and when the clock has been set back.
    pub(crate) fn follow_clock(&mut self, now: u64) {
        if self.roster.entries.is_empty() {
            return;
        }
        let zone = TimeZone::system();
        if now < mem::replace(&mut self.pace.clock, now) || zone != self.zone {
            self.roster.entries.values_mut().for_each(|entry| entry.planned = false);
            (self.zone, self.changed.schedules) = (zone, true);
        }
    }

    fn quiet_for(&self) -> Option<Duration> {
        let due = self.timers.next_due().into_iter().chain(self.questions.next_due()).min();
        // What is overdue met a disk that refuses.
        let due_in = due.and_then(|due| due.checked_sub(now_ms())).map_or(TICK, Duration::from_millis);
        (!self.roster.entries.is_empty()).then_some(due_in.min(TICK))
    }

    /// Logs a failure of work that nobody waits for, and that is tried again each second.
    pub(crate) fn trouble(&mut self, error: &Error) {
        if self.pace.last_trouble != error.message {
            tracing::warn!(cause = ?error.message, "agents' work is held up");
            self.pace.last_trouble.clone_from(&error.message);
        }
    }

    pub(crate) fn agents(&self) -> Agents {
        let counts = if self.roster.entries.is_empty() { HashMap::new() } else { self.sessions.agent_counts() };
        let braked = self.mail.pending().filter(|pending| pending.braked);
        let held: HashMap<_, _> = braked.map(|pending| (&pending.message.to, &pending.reason)).collect();
        let rows = self.roster.entries.iter().map(|(id, entry)| {
            let key = &entry.profile.key;
            let mut running: Vec<_> =
                self.runs.iter().filter(|(_, run)| run.agent == *key).map(|(id, _)| id.clone()).collect();
            running.sort();
            AgentRow {
                agent: entry.profile.agent.clone(),
                summary: entry.profile.summary.clone(),
                sessions: counts.get(key).copied().unwrap_or(0),
                busy: !running.is_empty(),
                running,
                held: held.get(id).and_then(|&reason| reason.clone()),
            }
        });
        Agents { agents: rows.collect() }
    }

    /// Sends clients the lists that have changed.
    pub(crate) fn publish(&mut self) {
        // The first agent brings the time zone with it.
        self.follow_clock(now_ms());
        let changed = mem::take(&mut self.changed);
        if changed.agents {
            self.show(&self.agents(), |greeting| &mut greeting.agents);
        }
        if changed.schedules {
            self.show(&self.schedules(None), |greeting| &mut greeting.schedules);
        }
        if changed.questions {
            self.show(&self.questions.list(now_ms()), |greeting| &mut greeting.questions);
        }
        if changed.timers {
            self.clients.broadcast(&self.timers.list(None));
        }
    }

    fn show(&self, list: &impl Frame, shown: impl Fn(&mut Greeting) -> &mut Text) {
        let text = Text::of(list);
        let mut greeting = self.greeting.lock();
        if mem::replace(shown(&mut greeting), text.clone()) != text {
            self.clients.broadcast_to(|_| true, || text);
        }
    }
}
