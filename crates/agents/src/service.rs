//! The way to the desk, the loop that keeps time and delivers, and what sessions ask of their agents.

use std::{
    collections::HashMap,
    mem,
    panic::AssertUnwindSafe,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use futures_util::{FutureExt, future::join_all};
use jiff::tz::TimeZone;
use jucode_config::Home;
use jucode_engine::AgentRef;
use jucode_outbox::{Clients, Reply, Text};
use jucode_protocol::Result;
use jucode_sessions::{AgentTerms, News, SessionService};
use jucode_store::{blocking, now_ms};
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, SetOnce},
    task::JoinSet,
};

use crate::{
    Host,
    book::Book,
    desk::{Changed, Desk, Greeting, Round},
    mail::Mail,
    questions,
    register::Register,
    reports,
    roster::Roster,
    timers,
    tools::AgentTools,
};

/// Every agent of one home. Clones share them.
#[derive(Clone)]
pub struct AgentService(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) host: Arc<dyn Host>,
    pub(crate) register: Arc<Mutex<Register>>,
    /// There from the moment that sessions have recovered.
    started: SetOnce<Started>,
    greeting: Arc<Mutex<Greeting>>,
    /// Emptied by whoever comes to the desk next. Sessions add to it no faster than they write to the same disk.
    news: Mutex<Vec<News>>,
    wake: Notify,
    greeted: AtomicBool,
}

struct Started {
    desk: Arc<Mutex<Desk>>,
    sessions: SessionService,
}

/// Agents whose files are read. Their sessions can recover under the right terms, and nothing is delivered yet.
pub struct Opened {
    /// For the policy that sessions start with.
    pub service: AgentService,
    roster: Roster,
    mail: Mail,
    timers: Book<timers::Active>,
    questions: Book<questions::Unanswered>,
    reports: Book<reports::Posted>,
}

impl Opened {
    /// Reads the agents' folders and logs. Damage that does not stop the daemon is added to `warnings`. It blocks.
    pub fn read(home: Home, host: Arc<dyn Host>, warnings: &mut Vec<String>) -> Result<Self> {
        let state = home.daemon();
        let roster = Roster::open(home, host.clone(), warnings)?;
        let (started, greeting, news, wake, greeted) = Default::default();
        let shared = Shared { host, register: roster.register.clone(), started, greeting, news, wake, greeted };
        Ok(Self {
            service: AgentService(Arc::new(shared)),
            roster,
            mail: Mail::open(state.join("messages.jsonl"), warnings)?,
            timers: Book::open(state.join("timers.jsonl"), warnings)?,
            questions: Book::open(state.join("questions.jsonl"), warnings)?,
            reports: Book::open(state.join("reports.jsonl"), warnings)?,
        })
    }

    /// Settles what a crash left half recorded. Nothing is delivered until [`AgentService::run`].
    pub async fn start(self, sessions: SessionService, clients: Clients) -> AgentService {
        let Self { service, roster, mail, timers, questions, reports } = self;
        let desk = Desk {
            roster,
            mail,
            timers,
            questions,
            reports,
            clients,
            sessions: sessions.clone(),
            greeting: service.0.greeting.clone(),
            changed: Changed { agents: true, schedules: true, questions: true, timers: false },
            zone: TimeZone::UTC,
            runs: HashMap::new(),
            errands: Vec::new(),
            router: Default::default(),
            pace: Default::default(),
        };
        let _ = service.0.started.set(Started { desk: Arc::new(desk.into()), sessions });
        let settle = |desk: &mut Desk| {
            desk.settle_fired_timers();
            desk.settle_answered_questions();
            desk.report_blocked_sessions();
        };
        service.at_desk(settle).await;
        service
    }
}

impl AgentService {
    /// Keeps time and delivers messages, for as long as it is polled.
    pub async fn run(&self) {
        let sessions = self.sessions().await;
        self.confirm_deliveries(sessions).await;
        let mut tasks = JoinSet::new();
        loop {
            let greeted = self.0.greeted.swap(false, Ordering::Relaxed);
            let round = self.visit_desk(false, move |desk| desk.round(greeted));
            // A panic is in the log, and must not end all agents' work, or the daemon.
            let Round { jobs, errands, quiet_for } = AssertUnwindSafe(round).catch_unwind().await.unwrap_or_default();
            for job in jobs {
                tasks.spawn(self.clone().deliver(sessions.clone(), job));
            }
            for errand in errands {
                tasks.spawn(errand.run(sessions.clone()));
            }
            while tasks.try_join_next().is_some() {}
            match quiet_for {
                Some(time) => drop(tokio::time::timeout(time, self.0.wake.notified()).await),
                None => self.0.wake.notified().await,
            }
        }
    }

    pub(crate) async fn sessions(&self) -> &SessionService {
        &self.0.started.wait().await.sessions
    }

    /// False while sessions recover.
    pub(crate) fn has_started(&self) -> bool {
        self.0.started.initialized()
    }

    /// Does work at the desk, and then lets the router see what has become possible.
    pub(crate) async fn at_desk<T: Send + 'static>(&self, work: impl FnOnce(&mut Desk) -> T + Send + 'static) -> T {
        self.visit_desk(true, work).await
    }

    /// As [`AgentService::at_desk`], and returns only once sessions have done what the work asks of them.
    pub(crate) async fn with_sessions<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Desk) -> T + Send + 'static,
    ) -> T {
        let (outcome, errands) = self.at_desk(|desk| (work(desk), mem::take(&mut desk.errands))).await;
        let sessions = self.sessions().await;
        join_all(errands.into_iter().map(|errand| errand.run(sessions.clone()))).await;
        outcome
    }

    /// Answers with a list before leaving the desk, so that no broadcast of a later change can overtake it.
    pub(crate) async fn list<T: 'static>(&self, reply: Reply<T>, list: impl FnOnce(&mut Desk) -> T + Send + 'static) {
        self.at_desk(|desk| {
            let list = list(desk);
            desk.publish();
            reply.send(Ok(list));
        })
        .await;
    }

    /// The work sees all that sessions have done so far, and clients are sent what it changes.
    async fn visit_desk<T: Send + 'static>(&self, wake: bool, work: impl FnOnce(&mut Desk) -> T + Send + 'static) -> T {
        let (desk, shared) = (self.0.started.wait().await.desk.clone(), self.0.clone());
        blocking(move || {
            let mut desk = desk.lock();
            desk.follow_clock(now_ms());
            let news = mem::take(&mut *shared.news.lock());
            news.into_iter().for_each(|news| desk.hear(news));
            let outcome = work(&mut desk);
            desk.publish();
            if wake {
                shared.wake.notify_one();
            }
            outcome
        })
        .await
    }

    /// The `agents`, `schedules` and `questions` with which a client is greeted. Whatever was edited by hand follows.
    pub fn greeting(&self) -> [Text; 3] {
        self.0.greeted.store(true, Ordering::Relaxed);
        self.0.wake.notify_one();
        let Greeting { agents, schedules, questions } = self.0.greeting.lock().clone();
        [agents, schedules, questions]
    }

    /// What an agent's session runs under. Once the agent is deleted, that is its last limits and no tools.
    pub fn terms(&self, agent: &AgentRef) -> AgentTerms {
        let (register, key) = (self.0.register.clone(), agent.clone());
        let (mode, is_there) = {
            let register = register.lock();
            (register.limits(agent).approval_mode, register.profile(agent).is_some())
        };
        AgentTerms {
            confinement: Arc::new(move || register.lock().limits(&key).confinement),
            lent: is_there.then(|| Arc::new(AgentTools { service: self.clone(), agent: agent.clone() }) as _),
            mode,
        }
    }

    /// Takes note of what a session has done. It does not block.
    pub fn hear(&self, news: News) {
        if news.agent.is_some() {
            self.0.news.lock().push(news);
            self.0.wake.notify_one();
        }
    }

    /// The directories in which agents work, or may read.
    pub fn directories(&self) -> Vec<PathBuf> {
        let register = self.0.register.lock();
        let agents = register.profiles.values().map(|profile| &profile.agent);
        let paths =
            agents.flat_map(|agent| agent.confinement.directories.iter().map(|it| &it.path).chain([&agent.cwd]));
        paths.map(PathBuf::from).collect()
    }
}
