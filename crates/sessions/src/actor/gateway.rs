//! Moves a session between its engine's own login and the gateway.
//!
//! The session replaces its engine between two turns, so each turn is billed as its row in the ledger says.

use jucode_gateway::{Pass, Proxy};
use jucode_protocol::{Done, Error, Event, Op, Result, SessionId, SessionOptions, SetGateway};
use jucode_store::Durability;

use super::Actor;
use crate::{SessionService, catalog::MetaChange, shared::Shared};

impl SessionService {
    /// The group that a client has put a session in.
    pub fn group_of(&self, session: &SessionId) -> Option<String> {
        self.0.listing.catalog().meta(session).group.clone()
    }
}

impl Shared {
    /// The proxy, if these options put a session of this engine on the gateway.
    pub(crate) fn proxy_for(&self, engine: &str, options: &SessionOptions) -> Result<Option<Proxy>> {
        if options.jucode_gateway != Some(true) {
            return Ok(None);
        }
        if !self.engine(engine).is_ok_and(|it| can_move(it.abilities())) {
            return Err(Error::bad_request("`jucode_gateway` is for Claude Code and Codex"));
        }
        self.policy.proxy().map(Some).ok_or_else(|| Error::unavailable("`jucode_gateway` needs the daemon"))
    }
}

fn can_move(abilities: jucode_engine::Abilities) -> bool {
    abilities.ops.contains(&SetGateway::NAME)
}

impl Actor {
    /// The move is on disk when this answers, so a crash during the running turn does not undo it.
    pub(super) async fn set_gateway(&mut self, op: SetGateway) -> Result<Done> {
        self.check_ability(SetGateway::NAME)?;
        let model = op.model.filter(|model| !model.trim().is_empty());
        let change = SessionOptions { jucode_gateway: Some(op.gateway), model, ..SessionOptions::default() };
        if self.engine.is_none() {
            return self.open(change).await.map(|()| Done {});
        }
        // While signed out, the engine is not stopped for nothing.
        self.gateway_pass(&change).await?;
        let former = SessionOptions {
            jucode_gateway: Some(self.is_listed_on_gateway()),
            model: Some(self.recorder.state.options.model.clone().unwrap_or_default()),
            ..SessionOptions::default()
        };
        let stays = former.jucode_gateway == change.jucode_gateway && change.model.is_none();
        if stays && !self.is_moving() {
            return Ok(Done {});
        }
        self.recorder.commit(jucode_engine::Record::Options(change)).await?;
        if let Some(engine) = &mut self.engine {
            engine.moving_from.get_or_insert_with(|| Box::new(former));
        }
        self.move_if_due().await.map(|()| Done {})
    }

    pub(super) fn is_moving(&self) -> bool {
        self.engine.as_ref().is_some_and(|engine| engine.moving_from.is_some())
    }

    /// If the new engine does not start, the session goes on as it was, and the error says why.
    pub(super) async fn move_if_due(&mut self) -> Result<()> {
        let former = self.engine.as_ref().and_then(|engine| engine.moving_from.clone());
        let Some(former) = former.filter(|_| !self.is_running() && self.engine_listens()) else { return Ok(()) };
        let pending = self.state_events.iter().find_map(|event| match event {
            Event::ApprovalModePending { mode } => *mode,
            _ => None,
        });
        // Its kernels have nothing to do with the move.
        let notebook = self.notebook.take();
        self.stop_engine(None).await;
        self.notebook = notebook;
        if pending.is_some() {
            self.emit_state(Event::ApprovalModePending { mode: None });
        }
        let Err(error) = self.resume(SessionOptions { approval_mode: pending, ..SessionOptions::default() }).await
        else {
            return Ok(());
        };
        if let Err(also) = self.resume(*former).await {
            self.stream.emit_error(&also);
            self.release();
        }
        Err(error)
    }

    /// An older daemon kept the choice in the list alone.
    pub(super) fn recall_gateway(&self, options: &mut SessionOptions) {
        if can_move(self.abilities) && self.is_listed_on_gateway() {
            options.jucode_gateway.get_or_insert(true);
        }
    }

    /// Has the row say what the engine that has just started runs on.
    pub(super) async fn list_gateway(&self) -> Result<()> {
        let gateway = self.recorder.state.options.jucode_gateway.filter(|on| *on != self.is_listed_on_gateway());
        if gateway.is_none() {
            return Ok(());
        }
        let change = MetaChange { gateway, ..MetaChange::default() };
        self.shared.listing.change_meta(&self.id, Durability::Synced, |_| Some(change)).await
    }

    /// The key of a terminal interface, which can't move the conversation by itself.
    pub(super) async fn tui_pass(&self) -> Result<Option<Pass>> {
        let mut options = self.recorder.state.options.clone();
        self.recall_gateway(&mut options);
        if (options.jucode_gateway == Some(true)) != self.is_listed_on_gateway() {
            return Err(Error::conflict("`set_gateway` has not taken effect yet: end the turn, or open the session"));
        }
        self.gateway_pass(&options).await
    }

    /// A key of this session's, if these options put it on the gateway.
    async fn gateway_pass(&self, options: &SessionOptions) -> Result<Option<Pass>> {
        let Some(proxy) = self.shared.proxy_for(&self.place.engine, options)? else { return Ok(None) };
        let pass = proxy.issue().await?;
        pass.assign(Some(self.id.clone()), Default::default());
        Ok(Some(pass))
    }

    fn is_listed_on_gateway(&self) -> bool {
        self.shared.listing.catalog().hosted.get(&self.id).is_some_and(|hosted| hosted.gateway)
    }
}
