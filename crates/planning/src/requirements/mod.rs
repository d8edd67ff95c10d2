//! What the user means to get done, and the sessions that work on it.

use jucode_protocol::{Error, Result, SessionId};

/// Every requirement of one home. Clones share them.
#[derive(Clone, Default)]
pub struct RequirementService;

impl RequirementService {
    /// Refuses an id that names no requirement.
    pub async fn check(&self, requirement: &str) -> Result<()> {
        Err(Error::not_found(format!("there is no requirement `{requirement}`")))
    }

    /// Has a session work on a requirement, which becomes open. The session leaves any other, and that one's gate.
    pub async fn link(&self, requirement: &str, _session: &SessionId) -> Result<()> {
        self.check(requirement).await
    }

    /// Whether a start gate holds this session read-only.
    pub fn holds(&self, _session: &SessionId) -> bool {
        false
    }
}
