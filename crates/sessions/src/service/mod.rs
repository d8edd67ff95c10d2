//! The handlers of the session ops. Those that act on one session pass through its actor, in order.

mod deferred;
mod opening;
mod watching;

use std::{collections::HashSet, path::PathBuf, sync::Arc, time::Duration};

use futures_util::future::join_all;
use jucode_config::Home;
use jucode_engine::{Abilities, Engine};
use jucode_outbox::{Client, Clients, Reply, Text};
use jucode_protocol::*;
use jucode_store::{Durability, blocking, is_for_lack_of_room};
use tokio::sync::oneshot;

use crate::{
    SessionPolicy,
    actor::Message,
    catalog::{MetaChange, Place},
    mailboxes::Mailboxes,
    saved,
    shared::{Hosting, Shared},
    unfinished,
};

/// How long the start waits for a recovery. One whose engine is slow to start goes on while clients are served.
const RECOVERY_WAIT: Duration = Duration::from_secs(2);
/// Between attempts at a recovery that a full disk refuses.
const FIRST_RECOVERY_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_RECOVERY_PAUSE: Duration = Duration::from_secs(60);

/// Every session of one home. Clones share them.
#[derive(Clone)]
pub struct SessionService(pub(crate) Arc<Shared>);

impl SessionService {
    /// Reads the logs, ends what a crash left running, and takes up the work that it cut off.
    ///
    /// Damage that does not stop the daemon is added to `warnings`.
    pub async fn start(
        home: Home,
        clients: Clients,
        engines: Vec<Box<dyn Engine>>,
        policy: Box<dyn SessionPolicy>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        jucode_process::sweep(&home).await;
        let (shared, marked, damage) = blocking(move || -> Result<_> {
            jucode_sandbox::sweep(&home);
            jucode_notebook::sweep(&home);
            let (mut damage, marked) = (Vec::new(), unfinished::list(&home));
            let shared = Shared::open(Hosting::Daemon, home, clients, engines, policy, &mut damage)?;
            Ok((Arc::new(shared), marked, damage))
        })
        .await?;
        warnings.extend(damage);
        let owner = shared.clone();
        shared.spawn_until_stopped(async move { owner.listing.broadcast_lists().await });

        let service = Self(shared);
        let recover = async |session: &SessionId| {
            let (tell, first_attempt) = oneshot::channel();
            service.0.spawn_until_stopped(service.clone().recover_when_there_is_room(session.clone(), tell));
            let failure = tokio::time::timeout(RECOVERY_WAIT, first_attempt).await.ok()?.ok()?.err()?;
            Some(format!("Session {session} was not recovered: {failure}"))
        };
        warnings.extend(join_all(marked.iter().map(recover)).await.into_iter().flatten());
        Ok(service)
    }

    /// Nobody else may ever open the session, and its queue was acknowledged.
    async fn recover_when_there_is_room(self, session: SessionId, first_attempt: oneshot::Sender<Result<()>>) {
        let (mut recovered, mut pause) = (self.recover(&session).await, FIRST_RECOVERY_PAUSE);
        let _ = first_attempt.send(recovered.clone());
        while recovered.is_err_and(|error| is_for_lack_of_room(&error)) {
            tokio::time::sleep(pause).await;
            (recovered, pause) = (self.recover(&session).await, LONGEST_RECOVERY_PAUSE.min(pause * 2));
        }
    }

    async fn recover(&self, session: &SessionId) -> Result<()> {
        // The journal knows the session even if the line that opened it is damaged.
        let Some(place) = self.find(session, None).await else {
            unfinished::clear(&self.0.home, session).await;
            return Ok(());
        };
        let (reply, recovered) = Reply::channel();
        self.deliver(session, Ok(place), reply, Message::Recover).await;
        recovered.await.map(drop)
    }

    /// Waits until no session is running. From then on no turn starts: new messages wait for the next daemon.
    pub async fn stop_when_idle(&self) {
        self.0.activity.stop_when_idle().await;
    }

    /// Interrupts every turn and ends every process. Queued messages run at the next start.
    pub async fn shutdown(&self) {
        self.0.activity.stop();
        self.0.stopping.cancel();
        self.0.tasks.close();
        self.0.tasks.wait().await;
    }

    /// Names this run of the daemon, within which cursors hold.
    pub fn epoch(&self) -> &str {
        &self.0.epoch
    }

    /// The directories in which sessions work.
    pub fn directories(&self) -> Vec<PathBuf> {
        let catalog = self.0.listing.catalog();
        let distinct: HashSet<_> = catalog.hosted.values().map(|hosted| &hosted.place.cwd).collect();
        distinct.into_iter().map(PathBuf::from).collect()
    }

    /// The directory in which a session works.
    pub fn directory(&self, session: &SessionId) -> Option<PathBuf> {
        self.0.listing.place(session).map(|place| place.cwd.into())
    }

    /// The session list with which a client is greeted.
    pub fn greeting(&self, client: &Client) -> Text {
        self.0.listing.first_list(client.list_updates(), |list| list)
    }

    /// Handles `subscribe`. A client that names how it wants the list gets one to start from.
    pub fn subscribe(&self, client: &Client, op: &Subscribe, reply: Reply<Subscribed>) {
        reply.send(Ok(client.subscribe(op)));
        if let Some(updates) = op.sessions {
            self.0.listing.first_list(updates, |list| client.send(list));
        }
    }

    /// Handles `session_list`.
    pub fn session_list(&self, op: &SessionList, reply: Reply<Sessions>) {
        self.0.listing.list(op, reply);
    }

    /// Handles `session_history`.
    pub async fn session_history(&self, op: SessionHistory) -> Result<History> {
        let shared = self.0.clone();
        blocking(move || Ok(History { sessions: saved::history(&shared, &op.cwd)?, cwd: op.cwd })).await
    }

    /// Handles `engine_list`.
    pub async fn engine_list(&self) -> Engines {
        let shared = self.0.clone();
        let describe = |engine: &dyn Engine, home| {
            let Abilities { ops, plan_mode, local_only, agents, .. } = engine.abilities();
            let ops = ops.iter().map(|&op| op.to_owned()).collect();
            EngineInfo {
                engine: engine.name().to_owned(),
                ops,
                plan_mode,
                local_only,
                agents,
                ..engine.describe(&home)
            }
        };
        blocking(move || Engines {
            engines: shared.engines.iter().map(|it| describe(&**it, shared.home.clone())).collect(),
        })
        .await
    }

    /// Handles `session_delete`.
    pub async fn session_delete(&self, op: SessionDelete, reply: Reply<SessionDeleted>) {
        let place = self.find(&op.session, None).await.ok_or_else(no_such_session);
        self.deliver(&op.session, place, reply, Message::Delete).await;
    }

    /// Handles `session_meta`.
    pub async fn session_meta(&self, op: SessionMeta) -> Result<Done> {
        let (home, id) = (self.0.home.clone(), op.session.clone());
        if self.hosted(&op.session).is_err() && !blocking(move || saved::exists(&home, &id)).await {
            return Err(no_such_session());
        }
        let label = |name, text: String| check_label(name, &text).map(|()| text.trim().to_owned());
        let change = MetaChange {
            title: op.title.map(|title| label("title", title)).transpose()?,
            group: op.group.map(|group| label("group", group.unwrap_or_default())).transpose()?,
            archived: op.archived,
            hidden: op.hidden,
            ..MetaChange::default()
        };
        let title = change.title.clone().filter(|title| !title.is_empty());
        self.0.listing.change_meta(&op.session, Durability::Synced, |_| Some(change)).await?;
        if let Some(title) = title {
            self.deliver(&op.session, self.hosted(&op.session), Reply::<Done>::new(drop), |_| Message::Rename(title))
                .await;
        }
        Ok(Done {})
    }

    /// Takes a session out of the archive, if it is there.
    pub async fn unarchive(&self, session: &SessionId) -> Result<()> {
        let unarchive = MetaChange { archived: Some(false), ..MetaChange::default() };
        self.0.listing.change_meta(session, Durability::Synced, |meta| meta.archived.then_some(unarchive)).await
    }

    pub(crate) fn hosted(&self, session: &SessionId) -> Result<Place> {
        self.0.listing.place(session).ok_or_else(no_such_session)
    }

    pub(crate) async fn deliver<T>(
        &self,
        session: &SessionId,
        place: Result<Place>,
        reply: Reply<T>,
        message: impl FnOnce(Reply<T>) -> Message,
    ) {
        let room = async {
            let mailbox = Mailboxes::of(&self.0, session, place?)?;
            mailbox.reserve_owned().await.map_err(|_| Error::stopping())
        };
        match room.await {
            Ok(room) => drop(room.send(Box::new(message(reply)))),
            Err(error) => reply.send(Err(error)),
        }
    }
}

pub(crate) fn no_such_session() -> Error {
    Error::not_found("there is no such session")
}

pub(crate) fn check_label(name: &str, text: &str) -> Result<()> {
    match text.len() > limits::LABEL_BYTES {
        true => Err(Error::too_large(format!("`{name}` may be at most {} bytes", limits::LABEL_BYTES))),
        false => Ok(()),
    }
}
