//! Sessions in a process that is not the daemon, and may run beside it.
//!
//! Such a process writes only its sessions' own folders. It reads the daemon's logs once, and keeps its changes to them
//! in memory: what must last is in the journal, from which the daemon takes it up (see `handover`).

use std::{cmp::Reverse, fs, sync::Arc};

use jucode_config::Home;
use jucode_engine::{Engine, Folder, Record, ToolCall};
use jucode_outbox::{Clients, Reply};
use jucode_protocol::{Action, Done, Error, Outcome, Result, SessionId, SessionOptions};
use jucode_store::blocking;
use serde::Deserialize;
use tokio::sync::oneshot;

use crate::{
    SessionPolicy, SessionService,
    actor::{FrontOp, Message},
    catalog::{BUILT_IN, Place},
    saved,
    shared::{Hosting, Shared},
};

/// The sessions of a front such as `jucode run`.
#[derive(Clone)]
pub struct Embedded(SessionService);

/// How a front takes up a saved session.
#[derive(Debug, Default)]
pub struct Resume {
    /// The directory in which it must work.
    pub cwd: Option<String>,
    /// The options to change.
    pub options: SessionOptions,
    /// Whether a person answers its approvals, also those of a queue that the opening starts.
    pub attended: bool,
    /// How much of the conversation follows the startup events.
    pub recap: Recap,
}

/// How much of a conversation is shown when it is taken up.
#[derive(Debug, Clone, Copy, Default)]
pub enum Recap {
    /// None.
    #[default]
    Nothing,
    /// A page with so many of its last items.
    Last(usize),
    /// All of it.
    Whole,
}

/// Where a session stands.
#[derive(Debug)]
pub struct Standing {
    /// It runs a turn or an action, or is about to.
    pub working: bool,
    /// How many messages wait.
    pub queued: usize,
    /// The calls that block it.
    pub uncertain: Vec<ToolCall>,
    /// The deferred actions that wait for a person.
    pub undecided: Vec<Action>,
    /// How its last turn ended.
    pub outcome: Option<Outcome>,
    /// Why that turn failed.
    pub failure: Option<String>,
}

/// What a turn left.
#[derive(Debug, Default)]
pub struct LastTurn {
    /// Its last words, or why it paused.
    pub answer: String,
    /// The ids of the actions that its calls became.
    pub put_off: Vec<String>,
}

impl Embedded {
    /// Recovers nothing and ends no process: a session is settled when it is resumed.
    pub async fn start(
        home: Home,
        clients: Clients,
        engines: Vec<Box<dyn Engine>>,
        policy: Box<dyn SessionPolicy>,
    ) -> Result<Self> {
        // Damage in the daemon's logs is for the daemon to report.
        let open = move || Shared::open(Hosting::Embedded, home, clients, engines, policy, &mut Vec::new());
        Ok(Self(SessionService(Arc::new(blocking(open).await?))))
    }

    /// The handlers that it shares with the daemon.
    pub fn service(&self) -> &SessionService {
        &self.0
    }

    /// Opens a saved session, and returns its directory. Its open actions are announced again.
    ///
    /// `here` finds a conversation of an earlier JuCode, which is known only by its directory.
    pub async fn resume(&self, session: &SessionId, here: &str, resume: Resume) -> Result<String> {
        let (shared, id) = (self.0.0.clone(), session.clone());
        let (here, wanted) = (here.to_owned(), resume.cwd.clone());
        let place = blocking(move || place_to_resume(&shared, &id, &here, wanted.as_deref())).await?;
        let cwd = place.cwd.clone();
        self.ask(session, Ok(place), |reply| FrontOp::Resume(Box::new(resume), reply)).await.map(|Done {}| cwd)
    }

    /// Says whether a person answers the session's approvals. Without one, they become deferred actions.
    pub async fn attend(&self, session: &SessionId, attended: bool) -> Result<Done> {
        self.ask(session, self.0.hosted(session), |reply| FrontOp::Attend(attended, reply)).await
    }

    /// Runs a turn on the conversation as it is, with no new message.
    pub async fn retry(&self, session: &SessionId) -> Result<Done> {
        self.ask(session, self.0.hosted(session), FrontOp::Retry).await
    }

    /// Waits until the engine has obeyed the commands so far, and their events have been sent.
    pub async fn standing(&self, session: &SessionId) -> Result<Standing> {
        let (barrier, passed) = oneshot::channel();
        self.ask(session, self.0.hosted(session), |reply| FrontOp::Barrier(barrier, reply)).await?;
        let _ = passed.await;
        self.ask(session, self.0.hosted(session), FrontOp::Standing).await
    }

    /// What the session's last turn left.
    pub async fn last_turn(&self, session: &SessionId) -> Result<LastTurn> {
        #[derive(Deserialize)]
        struct PutOff {
            action: String,
        }
        let (folder, mut last) = (Folder::of(&self.0.0.home, session), LastTurn::default());
        blocking(move || {
            folder.walk_back(None, |stored| {
                let record = match stored.record {
                    // What a subagent put off waits for a person too.
                    Record::Subagent { record, .. } if matches!(*record, Record::ToolFinished(_)) => *record,
                    record => record,
                };
                match record {
                    Record::Reply(jucode_engine::Reply { text, .. })
                    | Record::Paused { message: text }
                    | Record::PlanProposed { markdown: text, .. }
                        if last.answer.is_empty() =>
                    {
                        last.answer = text;
                    }
                    Record::ToolFinished(result) => {
                        last.put_off.extend(serde_json::from_str(&result.text).ok().map(|it: PutOff| it.action));
                    }
                    Record::TurnStarted(_) => return false,
                    _ => {}
                }
                true
            })?;
            Ok(last)
        })
        .await
    }

    /// The built-in engine's saved sessions with their directories, the last written first.
    pub async fn list(&self) -> Vec<(SessionId, String)> {
        let home = self.0.0.home.clone();
        blocking(move || {
            let folders = fs::read_dir(home.sessions()).into_iter().flatten().flatten();
            let ids = folders.filter_map(|folder| folder.file_name().to_str()?.parse::<SessionId>().ok());
            let built_in = |id| {
                saved::place(&home, &id, None)
                    .filter(|it| it.engine == BUILT_IN && it.agent.is_none())
                    .map(|it| (id, it.cwd))
            };
            let mut found: Vec<_> = ids.filter_map(built_in).collect();
            found.sort_by_cached_key(|(id, _)| (Reverse(saved::written_at(&Folder::of(&home, id))), id.clone()));
            found
        })
        .await
    }

    async fn ask<T: Send + 'static>(
        &self,
        session: &SessionId,
        place: Result<Place>,
        op: impl FnOnce(Reply<T>) -> FrontOp,
    ) -> Result<T> {
        let (reply, answer) = Reply::channel();
        self.0.deliver(session, place, reply, |reply| Message::Front(op(reply))).await;
        answer.await
    }
}

fn place_to_resume(shared: &Shared, session: &SessionId, here: &str, wanted: Option<&str>) -> Result<Place> {
    let home = &shared.home;
    let wanted = wanted.map(|cwd| saved::resolve_dir(home, cwd)).transpose()?;
    let hosted = shared.listing.place(session);
    let cwd = hosted.as_ref().map(|it| it.cwd.as_str()).or(wanted.as_deref()).unwrap_or(here);
    let Some(place) = saved::place(home, session, Some(cwd)) else {
        // A journal that is there and names no directory has a damaged first line.
        let journal = jucode_store::JournalReader::open(&Folder::of(home, session).journal());
        let damage = journal.ok().and_then(|journal| journal.forward::<Record>(0).next()?.err());
        let missing = || Error::not_found(format!("there is no session {session} in {}", home.sessions().display()));
        return Err(damage.map_or_else(missing, Error::from));
    };
    // Before its journal is touched. Only the daemon knows an agent's sandbox, tools and budget.
    if let Some(agent) = place.agent_id().or_else(|| hosted?.agent_id()) {
        return Err(Error::forbidden(format!(
            "session {session} belongs to the agent `{agent}`: open it in the daemon"
        )));
    }
    if place.engine != BUILT_IN {
        return Err(Error::conflict(format!("session {session} runs on `{}`: open it in the daemon", place.engine)));
    }
    match wanted {
        Some(cwd) if cwd != place.cwd => {
            Err(Error::conflict(format!("session {session} works in {}, not in {cwd}", place.cwd)))
        }
        _ => Ok(place),
    }
}
