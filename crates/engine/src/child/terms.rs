//! What the host lends a process and holds it to, and how both stay current.

use std::{mem, sync::Arc};

use jucode_protocol::SessionId;
use jucode_sandbox::Lease;
use jucode_store::blocking;
use serde_json::Value;
use tokio::task::JoinHandle;

use super::{Act, Judgement, LentResult, LentServer, Limits, Order, driver::Driver, loopback::Incoming};
use crate::{Lent, LentCall, LentTool, Pass, Setup, cell_language, cell_tool};

/// What a process starts under.
#[derive(Clone, Default)]
pub struct Terms {
    /// What follows the engine's own system prompt; perhaps nothing.
    pub brief: String,
    /// The tools that it is lent.
    pub tools: LentTools,
    /// Where those are served, if the program [wants that](super::Program::borrows_over_http).
    pub server: Option<LentServer>,
    /// Given for an agent's session.
    pub limits: Option<Limits>,
    /// Given if it runs on the gateway.
    pub pass: Option<Arc<Pass>>,
}

/// Lent tools, as a translator needs them: to list and to show, not to call.
#[derive(Clone, Default)]
pub struct LentTools {
    agents: Option<Arc<dyn Lent>>,
    /// The agent's, and those that run cells.
    all: Vec<LentTool>,
}

impl LentTools {
    fn of(setup: &Setup) -> Self {
        let (agents, mut all) = (setup.lent.clone(), setup.lent.as_deref().map_or(&[][..], Lent::tools).to_vec());
        if !agents.as_deref().is_some_and(Lent::are_the_only_tools) {
            all.extend(setup.languages.iter().copied().map(cell_tool));
        }
        Self { agents, all }
    }

    /// All of them.
    pub fn list(&self) -> &[LentTool] {
        &self.all
    }

    /// Whether an agent's own are among them.
    pub fn are_an_agents(&self) -> bool {
        self.agents.is_some()
    }

    /// Whether one has this name.
    pub fn has(&self, name: &str) -> bool {
        self.list().iter().any(|tool| tool.name == name)
    }

    /// What a call acts on, for people; `None` if the tool is not lent.
    pub fn summary(&self, session: &SessionId, tool: &str, arguments: &Value) -> Option<String> {
        if cell_language(tool).is_some() && self.has(tool) {
            return Some(arguments["code"].as_str().unwrap_or_default().to_owned());
        }
        let lent = self.agents.as_ref().filter(|_| self.has(tool))?;
        let call = LentCall { session: session.clone(), tool: tool.to_owned(), arguments: arguments.clone() };
        Some(lent.preview(&call).summary)
    }
}

impl Terms {
    pub(super) async fn of(setup: &Setup) -> jucode_protocol::Result<Self> {
        let limits = match setup.confinement.as_ref().map(|current| (setup.clone(), current())) {
            Some((setup, confinement)) => Some(blocking(move || Limits::survey(&setup, confinement)).await?),
            None => None,
        };
        let pass = match &setup.proxy {
            Some(proxy) => Some(Arc::new(proxy.issue().await?)),
            None => None,
        };
        Ok(Self {
            brief: brief(setup).await.unwrap_or_default(),
            tools: LentTools::of(setup),
            server: None,
            limits,
            pass,
        })
    }
}

async fn brief(setup: &Setup) -> Option<String> {
    Some(setup.lent.as_ref()?.prompt().await)
}

async fn result_of(running: JoinHandle<LentResult>) -> LentResult {
    running.await.unwrap_or_else(|_| Err("The tool failed inside the daemon.".to_owned()).into())
}

impl Driver {
    /// Before a turn: tells the process its brief, or else returns that another must take its place.
    pub(super) async fn is_outdated(&mut self) -> bool {
        if !mem::take(&mut self.terms_are_due) {
            return false;
        }
        let limits = self.process.as_ref().and_then(|process| process.limits.clone());
        if let Some((limits, now)) = limits.zip(self.setup.confinement.as_ref().map(|now| now()))
            && !blocking(move || limits.hold(&now)).await
        {
            return true;
        }
        let brief = brief(&self.setup).await;
        let Some(process) = &self.process else { return false };
        let has_old_brief = self.program.fixes_brief() && brief.as_ref().is_some_and(|it| *it != process.brief);
        if has_old_brief && !self.is_at_work() && process.can_rest() {
            return true;
        }
        if let Some(brief) = brief {
            self.give(Order::Brief(brief)).await;
        }
        false
    }

    pub(super) fn call_lent(&mut self, token: Value, tool: String, arguments: Value) {
        let running = self.start_lent(tool, arguments);
        self.live.errands.push(Box::pin(async { (Order::Called { token, result: result_of(running).await }, None) }));
    }

    pub(super) fn serve_lent(&mut self, Incoming { tool, arguments, answer }: Incoming) {
        let running = self.start_lent(tool, arguments);
        self.live.served.push(Box::pin(async { drop(answer.send(result_of(running).await)) }));
    }

    /// An agent's own tool runs to its end, also if the process does not.
    fn start_lent(&mut self, tool: String, arguments: Value) -> JoinHandle<LentResult> {
        if let Some(language) = cell_language(&tool).filter(|_| LentTools::of(&self.setup).has(&tool)) {
            return self.call_cell(tool, language, arguments);
        }
        let lent = self.setup.lent.clone().filter(|lent| lent.tools().iter().any(|known| known.name == tool));
        let session = self.setup.session.clone();
        tokio::spawn(async move {
            match lent.zip(session) {
                Some((lent, session)) => lent.call(LentCall { session, tool, arguments }).await.into(),
                None => Err(format!("There is no tool `{tool:.80}`.")).into(),
            }
        })
    }

    pub(super) fn judge(&mut self, token: Value, act: Act) {
        let limits = self.process.as_ref().and_then(|process| process.limits.clone());
        let mode = self.setup.options.approval_mode.unwrap_or_default();
        self.live.errands.push(Box::pin(async move {
            let judge = move || limits.map_or((Judgement::Ask, None::<Lease>), |limits| limits.judge(&act, mode));
            let (judgement, lease) = blocking(judge).await;
            (Order::Judged { token, judgement }, lease)
        }));
    }

    pub(super) async fn end_leases(&mut self) {
        let leases = mem::take(&mut self.live.leases);
        if !leases.is_empty() {
            blocking(move || drop(leases)).await;
        }
    }
}
