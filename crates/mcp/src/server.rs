//! What is known of one server, shared by its task and its session.

use std::sync::Arc;
use std::time::Duration;

use jucode_config::McpSettings;
use jucode_protocol::text::head;
use parking_lot::Mutex;
use rmcp::{Peer, RoleClient};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::tool::Listing;

/// How long after its start a request to the model waits for a server's tools.
const START_PATIENCE: Duration = Duration::from_secs(5);
/// The same, after a server says that its tools have changed.
const REFRESH_PATIENCE: Duration = Duration::from_secs(1);
const MAX_ERROR_BYTES: usize = 1500;

/// Wakes those who follow a session's servers.
#[derive(Default)]
pub(crate) struct Bells {
    /// For the one who shows their state.
    pub(crate) changed: Notify,
    /// For all who wait for a tool list.
    pub(crate) settled: Notify,
}

pub(crate) struct Server {
    pub(crate) settings: McpSettings,
    /// Asks the server's task to list the tools again.
    pub(crate) stale: Notify,
    state: Mutex<State>,
    awaited_until: Mutex<Option<Instant>>,
    bells: Arc<Bells>,
}

#[derive(Clone)]
pub(crate) enum State {
    Disabled,
    Connecting,
    Connected(Peer<RoleClient>, Arc<Listing>),
    Failed { cause: String, had_connected: bool },
}

impl Server {
    pub(crate) fn new(settings: McpSettings, bells: Arc<Bells>) -> Self {
        let state = if settings.enabled { State::Connecting } else { State::Disabled };
        let awaited_until = settings.enabled.then(|| Instant::now() + START_PATIENCE).into();
        Self { settings, stale: Notify::new(), state: state.into(), awaited_until, bells }
    }

    pub(crate) fn state(&self) -> State {
        self.state.lock().clone()
    }

    /// Until when its tool list is worth waiting for.
    pub(crate) fn awaited_until(&self) -> Option<Instant> {
        *self.awaited_until.lock()
    }

    pub(crate) fn refresh(&self) {
        self.awaited_until.lock().get_or_insert_with(|| Instant::now() + REFRESH_PATIENCE);
        self.stale.notify_one();
    }

    pub(crate) fn listed(&self, peer: &Peer<RoleClient>, listing: Listing) {
        if !matches!(self.state(), State::Connected(_, known) if *known == listing) {
            self.enter(State::Connected(peer.clone(), Arc::new(listing)));
        }
        self.settle();
    }

    pub(crate) fn failed(&self, cause: &str) {
        let cause = head(&self.settings.mask(cause), MAX_ERROR_BYTES).to_owned();
        // Its words are for its session alone.
        tracing::warn!(server = self.settings.name, "an MCP server failed");
        self.enter(State::Failed { cause, had_connected: matches!(self.state(), State::Connected(..)) });
        self.settle();
    }

    fn enter(&self, state: State) {
        *self.state.lock() = state;
        self.bells.changed.notify_one();
    }

    fn settle(&self) {
        *self.awaited_until.lock() = None;
        self.bells.settled.notify_waiters();
    }
}
