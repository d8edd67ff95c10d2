//! Obeys the session's commands. Between them it holds no history, buffer or task.

use futures_util::StreamExt;
use futures_util::future::BoxFuture as Work;
use futures_util::stream::FuturesUnordered;
use jucode_engine::{BoxFuture, Command, Conversation, Host};
use jucode_models::Model;
use jucode_protocol::{CommandInfo, Error, Event, SessionId};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::calls::Caller;
use crate::prompt::Prompt;
use crate::tools::Toolbox;
use crate::turn;

const HELP: &str = "Type a request, and the agent reads, edits and runs what it takes.\n\
    /help  Show this help\n\
    /ack   Go on after a crash left a tool call's outcome unknown\n\
    /quit  Close the session";

/// All that an open session keeps.
pub(crate) struct Agent {
    pub(crate) session: SessionId,
    pub(crate) model: Model,
    pub(crate) prompt: Prompt,
    pub(crate) tools: Toolbox,
}

impl Conversation for Agent {
    fn run(self: Box<Self>, host: Host, commands: mpsc::Receiver<Command>) -> BoxFuture<()> {
        Box::pin(async move { self.obey(&host, commands).await })
    }
}

impl Agent {
    async fn obey(&self, host: &Host, mut commands: mpsc::Receiver<Command>) {
        // At most a turn and an action. Both are polled here, so a panic in either reaches the session.
        let mut running = FuturesUnordered::<Work<()>>::new();
        let mut cancel = CancellationToken::new();
        loop {
            let command = tokio::select! {
                biased;
                command = commands.recv() => command,
                Some(()) = running.next() => continue,
            };
            let caller = Caller { tools: &self.tools, host, cancel: cancel.clone() };
            match command {
                Some(Command::Turn(_)) => running.push(Box::pin(turn::run(self, caller))),
                Some(Command::RunAction(action)) => running.push(Box::pin(caller.run_action(action))),
                Some(Command::Interrupt) => std::mem::take(&mut cancel).cancel(),
                Some(Command::Slash(input)) => slash(host, &input).await,
                None => break,
            }
        }
        cancel.cancel();
        while running.next().await.is_some() {}
    }
}

pub(crate) fn commands() -> Vec<CommandInfo> {
    let description = "Show the commands".to_owned();
    vec![CommandInfo { command: "/help".to_owned(), marker: None, args: String::new(), description }]
}

async fn slash(host: &Host, input: &str) {
    match input.split_whitespace().next().unwrap_or_default() {
        "/help" => host.emit(Event::info(HELP)).await,
        other => host.failure(Error::bad_request(format!("unknown command `{other}`; /help lists the commands"))).await,
    }
}
