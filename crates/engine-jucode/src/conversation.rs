//! Obeys the session's commands. Between them it holds no history, buffer or task.

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::BoxFuture as Work;
use futures_util::stream::FuturesUnordered;
use jucode_config::Home;
use jucode_engine::{BoxFuture, Command, Conversation, CurrentConfinement, Host, MessageCheck};
use jucode_models::{Model, Router};
use jucode_protocol::SessionId;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::calls::Caller;
use crate::context::Gauges;
use crate::extensions::Extensions;
use crate::prompt::Prompt;
use crate::subagents::Models;
use crate::tools::Toolbox;
use crate::{slash, turn};

/// All that an open session keeps.
pub(crate) struct Agent {
    pub(crate) session: SessionId,
    pub(crate) home: Home,
    /// A turn keeps the one that it started with.
    pub(crate) model: Mutex<Arc<Model>>,
    pub(crate) prompt: Prompt,
    pub(crate) tools: Toolbox,
    pub(crate) extensions: Extensions,
    /// Set for the routed loop.
    pub(crate) router: Option<Box<Router>>,
    pub(crate) subagent_models: Models,
    pub(crate) gauges: Gauges,
}

impl Conversation for Agent {
    fn run(self: Box<Self>, host: Host, commands: mpsc::Receiver<Command>) -> BoxFuture<()> {
        Box::pin(async move { self.obey(&host, commands).await })
    }

    fn confinement(&self) -> Option<CurrentConfinement> {
        let limits = self.tools.limits.clone();
        Some(Arc::new(move || limits.current()))
    }

    fn message_check(&self) -> Option<MessageCheck> {
        self.measure();
        Some(self.gauges.message_check())
    }
}

impl Agent {
    pub(crate) fn model(&self) -> Arc<Model> {
        self.model.lock().clone()
    }

    /// Works out the longest message that the model can take.
    pub(crate) fn measure(&self) {
        self.gauges.limit_messages(turn::room(self).longest_message);
    }

    async fn obey(&self, host: &Host, mut commands: mpsc::Receiver<Command>) {
        // At most a turn and an action. Both are polled here, so a panic in either reaches the session.
        let mut running = FuturesUnordered::<Work<()>>::new();
        let mut cancel = CancellationToken::new();
        loop {
            let command = tokio::select! {
                biased;
                command = commands.recv() => command,
                () = self.extensions.mcp.servers.changed() => {
                    host.emit(self.extensions.mcp.event()).await;
                    continue;
                }
                Some(()) = running.next() => continue,
            };
            let caller = Caller { tools: &self.tools, host, cancel: cancel.clone(), team: None };
            match command {
                Some(Command::Turn(_)) => running.push(Box::pin(turn::run(self, caller))),
                Some(Command::RunAction(action)) => running.push(Box::pin(caller.run_action(action))),
                Some(Command::Interrupt) => std::mem::take(&mut cancel).cancel(),
                Some(Command::Slash(input)) => Box::pin(slash::run(self, host, &input)).await,
                Some(Command::Op(op)) => Box::pin(self.extensions.mcp.obey(host, op)).await,
                // A turn takes its steered messages by itself, and the rest is for other kinds of engine.
                Some(Command::Steer(_) | Command::SetMode(_) | Command::Rename(_)) => {}
                Some(Command::Barrier(_)) => {}
                None => break,
            }
        }
        cancel.cancel();
        while running.next().await.is_some() {}
    }
}
