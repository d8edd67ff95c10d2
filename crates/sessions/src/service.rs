//! The handlers of the session ops. Those that act on one session pass through its actor, in order.

use std::{collections::HashSet, path::PathBuf, sync::Arc, time::Duration};

use futures_util::future::join_all;
use jucode_config::Home;
use jucode_engine::{Abilities, AgentRef, Engine, Folder};
use jucode_outbox::{Client, Clients, Reply, Text};
use jucode_protocol::*;
use jucode_store::{Durability, blocking, create_private_dir};

use crate::{
    SessionPolicy,
    actor::Message,
    catalog::{BUILT_IN, MetaChange, Place},
    legacy,
    mailboxes::Mailboxes,
    outputs, saved,
    shared::{Hosting, Shared},
    transcript, unfinished,
};

const PAGE_ITEMS: usize = 100;
/// How long the start waits for a recovery. One whose engine is slow to start goes on while clients are served.
const RECOVERY_WAIT: Duration = Duration::from_secs(2);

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
        let recover = async |session| {
            let failure = tokio::time::timeout(RECOVERY_WAIT, service.recover(session)).await.ok()?.err()?;
            Some(format!("Session {session} was not recovered: {failure}"))
        };
        warnings.extend(join_all(marked.iter().map(recover)).await.into_iter().flatten());
        Ok(service)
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

    /// Handles `session_create`.
    pub async fn session_create(&self, role: Role, op: SessionCreate, reply: Reply<SessionCreated>) {
        if op.agent.is_some() {
            return reply.send(Err(Error::unavailable("only the daemon runs agents")));
        }
        self.create(role, op, None, |_| async { Ok(()) }, reply).await;
    }

    /// Creates a session, perhaps an agent's. `announce` is given its id before anything of it is on disk.
    pub async fn create<F: Future<Output = Result<()>>>(
        &self,
        role: Role,
        op: SessionCreate,
        agent: Option<AgentRef>,
        announce: impl FnOnce(SessionId) -> F,
        reply: Reply<SessionCreated>,
    ) {
        let options = op.options.clone().unwrap_or_default();
        let start = async {
            self.0.check_may_start(role, op.engine.as_deref().unwrap_or(BUILT_IN), &options)?;
            let place = self.new_place(op, agent).await?;
            let (started, processes) = self.0.start_engine(None, &place, options.clone()).await?;
            if let Err(error) = announce(started.session.clone()).await {
                processes.end().await;
                return Err(error);
            }
            Ok(((started, processes), place))
        };
        match start.await {
            Ok((engine, place)) => {
                let session = engine.0.session.clone();
                self.deliver(&session, Ok(place), reply, |reply| Message::Create(engine, options, reply)).await;
            }
            Err(error) => reply.send(Err(error)),
        }
    }

    async fn new_place(&self, op: SessionCreate, agent: Option<AgentRef>) -> Result<Place> {
        let home = self.0.home.clone();
        let cwd = blocking(move || match op.cwd {
            _ if op.chat == Some(true) => {
                create_private_dir(&home.chats())?;
                saved::resolve_dir(&home, &home.chats().to_string_lossy())
            }
            Some(cwd) => saved::resolve_dir(&home, &cwd),
            None => Err(Error::bad_request("session_create: give `cwd`, or `chat: true`")),
        });
        Ok(Place { cwd: cwd.await?, engine: op.engine.unwrap_or_else(|| BUILT_IN.to_owned()), agent })
    }

    /// Handles `session_open`.
    pub async fn session_open(&self, role: Role, op: SessionOpen, reply: Reply<SessionOpened>) {
        let place = self.place_to_open(&op).await;
        self.deliver(&op.session, place, reply, |reply| Message::Open(role, op.options.unwrap_or_default(), reply))
            .await;
    }

    async fn place_to_open(&self, op: &SessionOpen) -> Result<Place> {
        let home = self.0.home.clone();
        let cwd = match op.cwd.clone() {
            Some(cwd) => Some(blocking(move || saved::resolve_dir(&home, &cwd)).await?),
            None => None,
        };
        let place = self.find(&op.session, cwd.clone()).await.ok_or_else(no_such_session)?;
        if cwd.is_some_and(|cwd| cwd != place.cwd) && op.cwd.as_ref() != Some(&place.cwd) {
            return Err(Error::conflict(format!("that session works in {}", place.cwd)));
        }
        if op.engine.as_ref().is_some_and(|engine| *engine != place.engine) {
            return Err(Error::conflict(format!("that session runs on the engine `{}`", place.engine)));
        }
        Ok(place)
    }

    /// Where a session belongs, whether the daemon has hosted it or it is only saved.
    async fn find(&self, session: &SessionId, cwd: Option<String>) -> Option<Place> {
        let (shared, id) = (self.0.clone(), session.clone());
        let on_disk = move || {
            saved::place(&shared.home, &id, cwd.as_deref()).or_else(|| saved::place_in_archive(&shared, &id, &cwd?))
        };
        match self.0.listing.place(session) {
            None => blocking(on_disk).await,
            hosted => hosted,
        }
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

    /// Handles `watch`.
    pub async fn watch(&self, client: Arc<Client>, op: Watch, reply: Reply<Watching>) {
        match self.hosted(&op.session) {
            Ok(place) => {
                self.deliver(&op.session.clone(), Ok(place), reply, |reply| Message::Watch(client, op, reply)).await
            }
            Err(_) => reply.send(Ok(self.watching_nothing(op.session, true))),
        }
    }

    /// Handles `unwatch`.
    pub async fn unwatch(&self, client: Arc<Client>, op: Unwatch, reply: Reply<Watching>) {
        match self.hosted(&op.session) {
            Ok(place) => self.deliver(&op.session, Ok(place), reply, |reply| Message::Unwatch(client, reply)).await,
            Err(_) => reply.send(Ok(self.watching_nothing(op.session, false))),
        }
    }

    fn watching_nothing(&self, session: SessionId, watching: bool) -> Watching {
        Watching {
            session,
            watching,
            epoch: self.0.epoch.clone(),
            seq: 0,
            state: None,
            execution_id: None,
            failure: None,
        }
    }

    /// Ends the attendance of a client whose connection is gone.
    pub async fn client_left(&self, client: &Arc<Client>) {
        let unwatch = |session| self.unwatch(client.clone(), Unwatch { session }, Reply::new(drop));
        join_all(client.watched().into_iter().map(unwatch)).await;
    }

    /// Handles `transcript_page`.
    pub async fn transcript_page(&self, op: TranscriptPage) -> Result<Page> {
        let (place, home) = (self.hosted(&op.session)?, self.0.home.clone());
        let before = op.before.as_deref().map(str::parse).transpose()?;
        let query =
            transcript::Query { before, limit: Some(op.limit.unwrap_or(PAGE_ITEMS).max(1)), ..Default::default() };
        blocking(move || {
            legacy::import(&home, &place.cwd, &op.session)?;
            let (items, before) = transcript::read(&Folder::of(&home, &op.session), query)?;
            Ok(Page { session: op.session, items, before })
        })
        .await
    }

    /// Handles `output_read`.
    pub async fn output_read(&self, op: OutputRead) -> Result<Output> {
        self.hosted(&op.session)?;
        let folder = Folder::of(&self.0.home, &op.session);
        blocking(move || outputs::read(&folder, op)).await
    }

    /// Handles `artifact_list`. Its actor answers, so that the events after the reply go on from it.
    pub async fn artifact_list(&self, op: ArtifactList, reply: Reply<Artifacts>) {
        self.deliver(&op.session, self.hosted(&op.session), reply, Message::ListArtifacts).await;
    }

    /// Handles `actions_list`.
    pub fn actions_list(&self) -> Actions {
        self.0.actions.list()
    }

    /// Handles `item_close` for an action.
    pub async fn close_action(&self, op: ItemClose) -> Result<ItemClosed> {
        let reason = op.reason.unwrap_or_default();
        check_label("reason", &reason)?;
        self.0.actions.close(op.item.clone(), reason).await?;
        self.0.actions.find_closed(&op.item).iter().for_each(|action| self.0.policy.glance_again(&action.session_id));
        Ok(ItemClosed { item: op.item })
    }

    /// Handles `item_reopen` for an action.
    pub async fn reopen_action(&self, op: ItemReopen) -> Result<ItemReopened> {
        let session = self.0.actions.find_closed(&op.item)?.session_id;
        self.hosted(&session)?;
        self.unarchive(&session).await?;
        self.0.actions.reopen(op.item.clone()).await?;
        self.0.policy.glance_again(&session);
        Ok(ItemReopened { item: op.item })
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
