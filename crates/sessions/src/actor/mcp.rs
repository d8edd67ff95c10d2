//! Changes to the MCP servers in config.json, which every open session of the built-in engine follows.

use jucode_config::{McpChange, McpSettings};
use jucode_engine::{Command, EngineOp};
use jucode_outbox::Reply;
use jucode_protocol::{Done, Error, McpRemove, McpSet, McpToggle, Op, Result, Role, SessionId, text};
use jucode_store::blocking;

use super::{Actor, Message};
use crate::{SessionService, catalog::BUILT_IN};

impl SessionService {
    /// Handles [`McpSet`].
    pub async fn mcp_set(&self, role: Role, op: McpSet, reply: Reply<Done>) {
        match McpSettings::try_from(&op.server) {
            Ok(_) => self.change_mcp(role, op.session, McpChange::Set(op.server.into()), reply).await,
            Err(cause) => reply.send(Err(Error::bad_request(cause))),
        }
    }

    /// Handles [`McpRemove`].
    pub async fn mcp_remove(&self, role: Role, op: McpRemove, reply: Reply<Done>) {
        self.change_mcp(role, op.session, McpChange::Remove(op.name), reply).await;
    }

    /// Handles [`McpToggle`].
    pub async fn mcp_toggle(&self, role: Role, op: McpToggle, reply: Reply<Done>) {
        self.change_mcp(role, op.session, McpChange::Toggle(op.name, op.enabled), reply).await;
    }

    async fn change_mcp(&self, role: Role, session: Option<SessionId>, change: McpChange, reply: Reply<Done>) {
        let place = match session.as_ref().map(|session| self.hosted(session)).transpose() {
            Ok(place) => place,
            Err(error) => return reply.send(Err(error)),
        };
        let saved = match &place {
            Some(place) if place.engine != BUILT_IN => Ok(false),
            _ => self.save_mcp(change.clone()).await,
        };
        let (name, changed) = (change.name().to_owned(), saved == Ok(true));
        let op = match (saved, change) {
            (Err(error), _) => return reply.send(Err(error)),
            (Ok(true), _) => EngineOp::McpChanged { name: name.clone() },
            // The server may be the engine's or the session's own.
            (_, McpChange::Toggle(name, enabled)) if session.is_some() => EngineOp::McpToggle { name, enabled },
            _ => {
                return reply.send(Err(match place.filter(|place| place.engine != BUILT_IN) {
                    Some(place) => Error::bad_request(format!(
                        "the engine `{}` does not take `mcp_set` or `mcp_remove`: it has settings of its own",
                        place.engine
                    )),
                    None => Error::not_found(format!("config.json has no MCP server `{}`", text::head(&name, 64))),
                }));
            }
        };
        match session.as_ref().zip(place) {
            Some((session, place)) => self.deliver(session, Ok(place), reply, |it| Message::Mcp(role, op, it)).await,
            None => reply.send(Ok(Done {})),
        }
        if changed {
            self.announce_mcp(&name, session.as_ref()).await;
        }
    }

    async fn save_mcp(&self, change: McpChange) -> Result<bool> {
        let home = self.0.home.clone();
        blocking(move || change.save(&home)).await.map_err(|error| Error::unavailable(error.to_string()))
    }

    async fn announce_mcp(&self, name: &str, told: Option<&SessionId>) {
        let open: Vec<_> = (self.0.listing.catalog().hosted.iter())
            .filter(|(session, hosted)| hosted.live.open && hosted.place.engine == BUILT_IN && Some(*session) != told)
            .map(|(session, hosted)| (session.clone(), hosted.place.clone()))
            .collect();
        for (session, place) in open {
            self.deliver(&session, Ok(place), Reply::<Done>::new(drop), |_| Message::McpChanged(name.to_owned())).await;
        }
    }
}

impl Actor {
    pub(super) async fn pass_mcp_change(&mut self, op: EngineOp) -> Result<Done> {
        self.check_hosted()?;
        self.check_ability(McpToggle::NAME)?;
        self.reopen().await?;
        self.pass_to_engine(Command::Op(op))
    }
}
