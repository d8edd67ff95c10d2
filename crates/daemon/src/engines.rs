//! The engines that the daemon hosts, and what it tells their sessions.

use std::{path::PathBuf, sync::Arc};

use jucode_agents::AgentService;
use jucode_engine::{
    AgentRef, BoxFuture, Engine,
    child::{ChildEngine, Pool},
};
use jucode_engine_acp::Acp;
use jucode_engine_claude::ClaudeCode;
use jucode_engine_codex::Codex;
use jucode_engine_jucode::BuiltIn;
use jucode_gateway::Proxy;
use jucode_planning::{DispatchService, RequirementService};
use jucode_protocol::{Result, SessionId};
use jucode_sessions::{AgentTerms, News, SessionPolicy};
use jucode_workspace::Workspace;

use crate::{
    metrics::Metrics,
    push::{Notice, Notifier},
};

pub(crate) fn all() -> Vec<Box<dyn Engine>> {
    let pool = Pool::default();
    vec![
        Box::new(BuiltIn),
        Box::new(ChildEngine::new(ClaudeCode, &pool)),
        Box::new(ChildEngine::new(Codex, &pool)),
        Box::new(ChildEngine::new(Acp, &pool)),
    ]
}

/// Gives a session its project's directories, its agent's terms and its start gate, and passes on what it does.
pub(crate) struct Policy {
    pub(crate) metrics: Metrics,
    pub(crate) workspace: Workspace,
    pub(crate) agents: AgentService,
    pub(crate) dispatches: DispatchService,
    pub(crate) requirements: RequirementService,
    pub(crate) notifier: Notifier,
    pub(crate) proxy: Proxy,
    pub(crate) turn_ended: Arc<tokio::sync::Notify>,
}

impl SessionPolicy for Policy {
    fn extra_dirs(&self, cwd: PathBuf) -> BoxFuture<Vec<PathBuf>> {
        let workspace = self.workspace.clone();
        Box::pin(async move { workspace.extra_dirs(&cwd).await })
    }

    fn agent_terms(&self, agent: &AgentRef) -> Result<AgentTerms> {
        Ok(self.dispatches.terms(agent).unwrap_or_else(|| {
            let terms = self.agents.terms(agent);
            let lent = terms.lent.map(|own| self.requirements.lend_beside(own, self.agents.clone(), agent));
            AgentTerms { lent, ..terms }
        }))
    }

    fn proxy(&self) -> Option<Proxy> {
        Some(self.proxy.clone())
    }

    fn holds(&self, session: &SessionId) -> Option<bool> {
        self.requirements.gate_holds(session)
    }

    fn glance_again(&self, session: &SessionId) {
        self.requirements.glance_again(session);
        self.dispatches.glance_again(session);
    }

    fn hear(&self, news: News) {
        if let jucode_sessions::Happening::TurnEnded { outcome, .. } = news.what {
            self.metrics.turn_ended(outcome);
            self.turn_ended.notify_one();
        }
        // Each wait is told once: by its dispatch, else by its requirement, else as the session's own.
        let is_told = self.dispatches.speaks_for(&news);
        if !self.requirements.hear(&news, is_told) && !is_told {
            Notice::of(&news).into_iter().for_each(|notice| self.notifier.notify(notice));
        }
        self.dispatches.hear(&news);
        if !DispatchService::is_dispatchers(&news) {
            self.agents.hear(news);
        }
    }
}
