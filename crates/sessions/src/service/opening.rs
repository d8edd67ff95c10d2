//! Creating a session, and finding the one to open.

use jucode_engine::AgentRef;
use jucode_outbox::Reply;
use jucode_protocol::{Error, Result, Role, SessionCreate, SessionCreated, SessionId, SessionOpen, SessionOpened};
use jucode_store::{blocking, create_private_dir};

use super::{SessionService, no_such_session};
use crate::{
    actor::Message,
    catalog::{BUILT_IN, Place},
    saved,
};

impl SessionService {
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
    pub(super) async fn find(&self, session: &SessionId, cwd: Option<String>) -> Option<Place> {
        let (shared, id) = (self.0.clone(), session.clone());
        let on_disk = move || {
            saved::place(&shared.home, &id, cwd.as_deref()).or_else(|| saved::place_in_archive(&shared, &id, &cwd?))
        };
        match self.0.listing.place(session) {
            None => blocking(on_disk).await,
            hosted => hosted,
        }
    }
}
