//! What sessions are doing, hidden ones too, without asking their actors.

use jucode_protocol::{SessionId, SessionState};

use crate::{SessionService, catalog::Hosted};

/// All sessions at one moment.
#[derive(Debug)]
pub struct Census {
    /// One for each session.
    pub states: Vec<SessionState>,
    pub open: usize,
    /// Deferred actions that wait for a person.
    pub open_actions: usize,
}

impl SessionService {
    /// Counts the sessions.
    pub fn census(&self) -> Census {
        let open_actions = self.0.actions.list().actions.len();
        let catalog = self.0.listing.catalog();
        let open = catalog.hosted.values().filter(|hosted| hosted.live.open).count();
        Census { states: catalog.hosted.values().map(Hosted::state).collect(), open, open_actions }
    }

    /// What a session is doing.
    pub fn state(&self, session: &SessionId) -> Option<SessionState> {
        self.0.listing.catalog().hosted.get(session).map(Hosted::state)
    }
}
