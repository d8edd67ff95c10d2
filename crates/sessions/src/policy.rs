//! How the crates above advise a session.

use std::{path::PathBuf, sync::Arc};

use jucode_engine::{AgentRef, BoxFuture, CurrentConfinement, Lent};
use jucode_protocol::{ApprovalMode, Error, Result, SessionId};

use crate::News;

/// Asked whenever a session opens, and told what it does; recovery included.
pub trait SessionPolicy: Send + Sync {
    /// The other directories in which a session that starts in `cwd` may work.
    fn extra_dirs(&self, cwd: PathBuf) -> BoxFuture<Vec<PathBuf>>;

    /// What an agent's session runs under. A host that knows no agents can't keep their limits, so it runs none.
    fn agent_terms(&self, agent: &AgentRef) -> Result<AgentTerms> {
        Err(Error::forbidden(format!("that session belongs to the agent `{}`, so only the daemon runs it", agent.id)))
    }

    /// Whether a start gate holds the session read-only; `None` leaves it as it last was. It must not block.
    fn holds(&self, _session: &SessionId) -> Option<bool> {
        None
    }

    /// The session's state, or its open actions, may have changed; or it was deleted. It must not block.
    fn glance_again(&self, _session: &SessionId) {}

    /// The way to the gateway for engines that are other programs. Only the daemon has one.
    fn proxy(&self) -> Option<jucode_gateway::Proxy> {
        None
    }

    /// Called by the session's actor, in order, so it must not block.
    fn hear(&self, news: News);
}

/// What an agent's session runs under.
pub struct AgentTerms {
    pub confinement: CurrentConfinement,
    /// `None` once the agent is deleted.
    pub lent: Option<Arc<dyn Lent>>,
    /// The mode in which it opens, unless a client names another.
    pub mode: ApprovalMode,
}

impl AgentTerms {
    /// The mode for a session that is opened again: the agent's, or the one it was left in if that asks more.
    pub(crate) fn no_looser_than(&self, left_in: Option<ApprovalMode>) -> ApprovalMode {
        use ApprovalMode::{Auto, AutoEdit, FullAccess, Manual, Plan};
        let mut strictest_first = [Plan, Manual, AutoEdit, Auto, FullAccess].into_iter();
        strictest_first.find(|&mode| mode == self.mode || Some(mode) == left_in).unwrap_or(self.mode)
    }
}
