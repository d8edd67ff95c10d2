//! What the host of long-lived agents needs beyond the ops.

use std::{collections::HashMap, ops::Range};

use jucode_engine::{AgentRef, Origin};
use jucode_outbox::Reply;
use jucode_protocol::{Done, Result, SessionId, SessionRow, Spending};

use crate::{SessionService, actor::Message};

/// A message for a session's queue.
#[derive(Debug)]
pub struct Delivery {
    /// Its admission key.
    pub key: String,
    /// The line before the body that says where it comes from.
    pub line: Option<String>,
    pub body: String,
    /// What a new session is called until the title model names it. Without one, the body's first line.
    pub title: Option<String>,
    pub origin: Origin,
    /// It is not taken while this many messages are queued.
    pub queue_limit: usize,
}

/// What a session did with a [`Delivery`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Taken {
    /// It is in the journal, since now or earlier.
    Admitted,
    NoRoom,
}

/// What an agent's finished turns have used.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bill {
    pub spent: Spending,
    /// A turn used tokens whose price is not known.
    pub unpriced: bool,
}

impl SessionService {
    /// Puts a message in a session's queue, opening the session if need be.
    pub async fn take(&self, session: &SessionId, delivery: Delivery) -> Result<Taken> {
        let (reply, taken) = Reply::channel();
        self.deliver(session, self.hosted(session), reply, |reply| Message::Take(delivery, reply)).await;
        taken.await
    }

    /// Closes a session unless it works, has messages queued or is watched.
    pub async fn close_if_unused(&self, session: &SessionId) {
        self.deliver(session, self.hosted(session), Reply::<Done>::new(drop), |_| Message::CloseIfUnused).await;
    }

    /// The agent whose session it is.
    pub fn agent_of(&self, session: &SessionId) -> Option<AgentRef> {
        self.0.listing.place(session)?.agent
    }

    /// A session's row, unless it is hidden.
    pub fn row(&self, session: &SessionId) -> Option<SessionRow> {
        self.0.listing.catalog().row(session, &self.0.listing.chats)
    }

    /// The rows of agents' sessions, first opened first. `wanted` is given a session's agent and whether it is open.
    pub fn agent_rows(&self, wanted: impl Fn(&AgentRef, bool) -> bool) -> Vec<SessionRow> {
        let catalog = self.0.listing.catalog();
        let hosted = catalog.hosted.iter();
        let chosen = hosted.filter(|(_, it)| it.place.agent.as_ref().is_some_and(|agent| wanted(agent, it.live.open)));
        chosen.filter_map(|(session, _)| catalog.row(session, &self.0.listing.chats)).collect()
    }

    /// An agent's open sessions, the hidden ones too.
    pub fn open_sessions_of(&self, agent: &AgentRef) -> Vec<SessionId> {
        let catalog = self.0.listing.catalog();
        let open = catalog.hosted.iter().filter(|(_, it)| it.live.open && it.place.agent.as_ref() == Some(agent));
        open.map(|(session, _)| session.clone()).collect()
    }

    /// How many listed sessions each agent has.
    pub fn agent_counts(&self) -> HashMap<AgentRef, usize> {
        let (catalog, mut counts) = (self.0.listing.catalog(), HashMap::new());
        for (session, hosted) in &catalog.hosted {
            if let Some(agent) = hosted.place.agent.as_ref().filter(|_| !catalog.meta(session).hidden) {
                *counts.entry(agent.clone()).or_default() += 1;
            }
        }
        counts
    }

    /// What an agent's turns that ended within a time have used, by the usage ledger. It blocks.
    pub fn bill(&self, agent: &AgentRef, time: Range<u64>) -> Result<Bill> {
        let mut bill = Bill::default();
        self.0.ledger.ended_within(time, |turn| {
            if turn.agent.or_else(|| self.agent_of(&turn.session)).as_ref() == Some(agent) {
                let tokens = turn.tokens.input_tokens.saturating_add(turn.tokens.output_tokens);
                bill.spent.tokens = bill.spent.tokens.saturating_add(tokens);
                bill.spent.cost_usd += turn.estimated_cost_usd.unwrap_or(0.0);
                bill.unpriced |= tokens > 0 && turn.estimated_cost_usd.is_none();
            }
        })?;
        Ok(bill)
    }
}
