//! The requirements in memory: how they change, and what clients and sessions are told of them.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::Path,
    sync::Arc,
};

use jucode_config::Home;
use jucode_engine::Folder;
use jucode_outbox::{Clients, Text};
use jucode_protocol::{
    Outcome, Requirement, RequirementRow, RequirementState, RequirementStatus, Requirements, Result, SessionId,
    WorkState, text,
};
use jucode_sessions::{Happening, News, SessionService};
use jucode_store::now_ms;
use parking_lot::Mutex;

use super::{
    Awaits, RequirementAlert, RequirementHost,
    book::{Book, Entry},
    file::File,
    journal::{self, Answer},
    scribe::{Job, Jobs},
    status,
    unsent::Fate,
};

const LAST_REPLY_BYTES: usize = 1200;

/// What others may ask without waiting for the desk.
#[derive(Default)]
pub(super) struct Board {
    /// False until requirements.json has been read whole.
    pub(super) is_known: bool,
    pub(super) links: HashMap<SessionId, Link>,
    pub(super) greeting: Option<Text>,
    pub(super) warning: Option<String>,
    /// For the desk's next visitor. Sessions add to these no faster than they write to the same disk.
    pub(super) news: Vec<News>,
    pub(super) moved: HashSet<SessionId>,
}

/// How a session is tied to its requirement.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) is_held: bool,
    /// The requirement's notifications stand in for the session's own.
    pub(super) is_followed: bool,
}

/// What the journal of a session at rest has said.
#[derive(Clone, Default)]
struct Reading {
    reply: Option<String>,
    answer: Answer,
}

pub(super) struct Desk {
    pub(super) home: Home,
    pub(super) host: Arc<dyn RequirementHost>,
    pub(super) book: Book,
    pub(super) jobs: Jobs,
    /// The sessions that have not heard yet that their gate has come or gone.
    pub(super) regated: Vec<SessionId>,
    /// By the keys of the unsent messages.
    pub(super) fates: HashMap<String, Fate>,
    file: File,
    clients: Clients,
    board: Arc<Mutex<Board>>,
    readings: HashMap<SessionId, Reading>,
    shown: Option<Requirements>,
    /// By requirement: what an unwatched session did that the user has not been told of.
    untold: HashMap<String, (SessionId, String)>,
    /// The requirements whose wait for an approval has been told.
    told_of_approval: HashSet<String>,
}

impl Desk {
    pub(super) fn open(home: Home, host: Arc<dyn RequirementHost>, clients: Clients, board: Arc<Mutex<Board>>) -> Self {
        let file = File::at(home.daemon().join("requirements.json"));
        let (book, jobs, regated, fates, readings, shown, untold, told_of_approval) = Default::default();
        let mut desk = Self {
            home,
            host,
            book,
            jobs,
            regated,
            fates,
            file,
            clients,
            board,
            readings,
            shown,
            untold,
            told_of_approval,
        };
        desk.reread();
        // Sessions ask as they open.
        desk.regated.clear();
        desk
    }

    fn reread(&mut self) {
        if let Some(book) = self.file.read_if_changed() {
            self.adopt(book);
        }
        self.board.lock().warning = self.file.damage.as_ref().map(|damage| damage.message.clone());
    }

    /// Refuses while requirements.json is damaged, since what is in memory may not be all.
    pub(super) fn get(&self, id: &str) -> Result<&Entry> {
        self.book.get(id).or_else(|unknown| self.file.check().and(Err(unknown)))
    }

    /// Makes a change on disk and in memory, or in neither.
    pub(super) fn change<T>(&mut self, change: impl FnOnce(&mut Book) -> Result<T>) -> Result<T> {
        self.file.check()?;
        let mut book = self.book.clone();
        let outcome = change(&mut book)?;
        if book != self.book {
            let before: HashMap<_, _> = self.book.requirements.iter().map(|old| (&old.it.id, &old.it)).collect();
            for entry in &mut book.requirements {
                if before.get(&entry.it.id).is_some_and(|old| **old != entry.it) {
                    entry.it.updated_at = now_ms();
                }
            }
            self.save(book)?;
        }
        Ok(outcome)
    }

    fn save(&mut self, book: Book) -> Result<()> {
        self.file.write(&book).map(|()| self.adopt(book))
    }

    /// For a change that nobody waits for, and that the next visit tries again or can do without.
    pub(super) fn change_quietly(&mut self, change: impl FnOnce(&mut Book) -> Result<()>) {
        if let Err(error) = self.change(change) {
            tracing::debug!(%error, "a requirement stays as it was");
        }
    }

    fn adopt(&mut self, book: Book) {
        let mut links = HashMap::new();
        for it in book.requirements.iter().map(|entry| &entry.it) {
            let is_followed = it.state == RequirementState::Open && it.proposal.is_none();
            links.extend(it.sessions.iter().map(|session| (session.clone(), Link { is_held: false, is_followed })));
        }
        for gate in book.requirements.iter().filter_map(|entry| entry.it.gate.as_ref()) {
            links.entry(gate.session.clone()).or_insert(Link { is_held: true, is_followed: false }).is_held = true;
        }
        let step_of = |book: &Book, session: &SessionId| book.of_session(session).map(|entry| entry.step.clone());
        self.readings.retain(|session, _| step_of(&book, session) == step_of(&self.book, session));
        self.book = book;

        let held = |links: &HashMap<SessionId, Link>| -> HashSet<_> {
            links.iter().filter(|(_, link)| link.is_held).map(|(session, _)| session.clone()).collect()
        };
        let mut board = self.board.lock();
        self.regated.extend(held(&links).symmetric_difference(&held(&board.links)).cloned());
        (board.links, board.is_known) = (links, true);
    }

    /// Takes up edits by hand, new projects, and what sessions have done.
    pub(super) fn catch_up(&mut self, sessions: &SessionService) {
        self.reread();
        self.migrate();
        let (news, moved) = {
            let mut board = self.board.lock();
            (std::mem::take(&mut board.news), std::mem::take(&mut board.moved))
        };
        news.into_iter().for_each(|news| self.hear(news));
        for session in moved {
            self.readings.remove(&session);
            if sessions.glance(&session).is_none() {
                self.change_quietly(|book| {
                    book.requirements.iter_mut().for_each(|entry| entry.unlink(&session));
                    Ok(())
                });
            }
        }
        self.follow_fates(sessions);
    }

    /// It leaves `updated_at` alone, by which boards are sorted.
    fn migrate(&mut self) {
        let is_due = self.book.requirements.iter().any(|entry| entry.projects.is_some());
        if is_due && !self.host.project_dirs().is_empty() {
            let mut book = self.book.clone();
            book.migrate(|path| project_at(&*self.host, &self.home.expand(&path.to_string_lossy())));
            if let Err(error) = self.save(book) {
                tracing::debug!(%error, "requirements keep their paths until the next visit");
            }
        }
    }

    fn hear(&mut self, News { session, watched, what, .. }: News) {
        self.readings.remove(&session);
        let Some(id) = self.book.of_session(&session).map(|entry| entry.it.id.clone()) else { return };
        let summary = match what {
            Happening::Waits { summary, .. } => Some(summary),
            Happening::TurnEnded { outcome, summary, more, .. } => {
                self.jobs.want(Job::Progress { requirement: id.clone(), session: session.clone() });
                (!more && matches!(outcome, Outcome::Completed | Outcome::NeedsInput)).then_some(summary)
            }
            _ => return,
        };
        match summary.filter(|_| !watched) {
            Some(summary) => self.untold.insert(id, (session, summary)),
            None => self.untold.remove(&id),
        };
    }

    /// What has become of the message that began the gate's step.
    pub(super) fn answer(&self, entry: &Entry) -> Answer {
        let Some((gate, step)) = entry.it.gate.as_ref().zip(entry.step.as_ref()) else { return Answer::None };
        journal::answer(&Folder::of(&self.home, &gate.session), &step.key).unwrap_or_default()
    }

    /// Reads the journals of the sessions that have come to rest, and notes the steps that they have answered.
    fn read_journals(&mut self, states: &HashMap<SessionId, (WorkState, bool)>) {
        let mut answered = Vec::new();
        for entry in self.book.requirements.iter().filter(|entry| entry.it.state == RequirementState::Open) {
            for session in entry.foremost().into_iter().chain(entry.it.sessions.last()) {
                let is_running = states.get(session).is_some_and(|(state, _)| *state == WorkState::Running);
                if !is_running && entry.unsent.is_none() && !self.readings.contains_key(session) {
                    let reply = journal::last_reply(&Folder::of(&self.home, session)).ok().flatten();
                    let reply = reply.map(|reply| text::tail(&reply, LAST_REPLY_BYTES).to_owned());
                    self.readings.insert(session.clone(), Reading { reply, answer: self.answer(entry) });
                }
            }
            let reading =
                entry.it.gate.as_ref().filter(|it| !it.answered).and_then(|it| self.readings.get(&it.session));
            // An earlier program's gate names no message.
            if reading.is_some_and(|it| it.answer == Answer::Given || (entry.step.is_none() && it.reply.is_some())) {
                answered.push(entry.it.id.clone());
            }
        }
        for id in answered {
            self.change_quietly(|book| {
                book.get_mut(&id).map(|it| it.it.gate.iter_mut().for_each(|it| it.answered = true))
            });
        }
    }

    /// The list as it is now. Clients get it if it has changed.
    pub(super) fn publish(&mut self, sessions: &SessionService) -> &Requirements {
        let linked = self.book.requirements.iter().flat_map(|entry| &entry.it.sessions);
        let glance = |id: &SessionId| sessions.glance(id).map(|it| (id.clone(), (status::work_state(&it), it.open)));
        let states = linked.filter_map(glance).collect();
        self.read_journals(&states);
        let requirements: Vec<_> = self.book.requirements.iter().map(|entry| self.row(entry, &states)).collect();
        requirements.iter().for_each(|row| self.tell(row));

        let list = Requirements { requirements };
        if self.shown.as_ref() != Some(&list) {
            let text = Text::of(&list);
            self.board.lock().greeting = Some(text.clone());
            self.clients.broadcast_to(|_| true, || text);
        }
        self.shown.insert(list)
    }

    /// `states` also says whether a session is open.
    fn row(&self, entry: &Entry, states: &HashMap<SessionId, (WorkState, bool)>) -> RequirementRow {
        let refusal = self.refusal(entry);
        let state_of = |session: &SessionId| {
            let (state, is_open) = states.get(session).copied().unwrap_or((WorkState::Idle, false));
            let is_coming = entry.foremost() == Some(session)
                && self.readings.get(session).is_some_and(|reading| reading.answer == Answer::Coming);
            let is_sent_to = entry.unsent.as_ref().is_some_and(|unsent| unsent.session == *session);
            match state {
                _ if is_sent_to && refusal.is_some() => WorkState::Failed,
                _ if is_sent_to => WorkState::Running,
                WorkState::Idle if is_open && is_coming => WorkState::Running,
                state => state,
            }
        };
        let status = status::of(&entry.it, state_of);
        let speaker = match status {
            RequirementStatus::Confirm => entry.foremost(),
            RequirementStatus::Review | RequirementStatus::Failed => entry.it.sessions.last(),
            _ => None,
        };
        RequirementRow {
            requirement: entry.it.clone(),
            status,
            session_states: entry.it.sessions.iter().map(|session| (session.to_string(), state_of(session))).collect(),
            last_reply: speaker
                .and_then(|session| refusal.map(str::to_owned).or_else(|| self.readings.get(session)?.reply.clone())),
        }
    }

    fn tell(&mut self, RequirementRow { requirement: it, status, .. }: &RequirementRow) {
        if *status != RequirementStatus::Approval {
            self.told_of_approval.remove(&it.id);
        }
        let awaits = match status {
            RequirementStatus::Running => return,
            RequirementStatus::Approval => Some(Awaits::Approval),
            RequirementStatus::Confirm => Some(Awaits::Confirmation),
            RequirementStatus::Review => Some(Awaits::Review),
            _ => None,
        };
        if let Some(((session, detail), awaits)) = self.untold.remove(&it.id).zip(awaits)
            && (awaits != Awaits::Approval || self.told_of_approval.insert(it.id.clone()))
        {
            self.alert(awaits, it, session, detail);
        }
    }

    pub(super) fn alert(&self, awaits: Awaits, it: &Requirement, session: SessionId, detail: String) {
        let (requirement, title) = (it.id.clone(), it.title.clone());
        self.host.alert_requirement(RequirementAlert { awaits, requirement, title, detail, session });
    }
}

/// The project whose main directory this is.
pub(super) fn project_at(host: &dyn RequirementHost, directory: &Path) -> Option<String> {
    let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let wanted = real(directory);
    host.project_dirs().into_iter().find(|(_, path)| real(path) == wanted).map(|(id, _)| id)
}
