//! `jucode session`: the daemon's sessions from a shell.

mod actions;
mod find;
mod list;
mod live;
mod manage;
mod send;
mod stream;
mod turn;
mod watch;

use std::{io, process::ExitCode};

use jucode_client::{Client, Daemon};
use jucode_config::Home;
use jucode_protocol::{ApprovalMode, Decision, EventScope};

use self::find::SessionArg;
pub(crate) use self::{find::by_prefix, manage::absolute, send::show_admitted};
use crate::display::{screen::Screen, text};

/// What `jucode session` can do.
#[derive(clap::Subcommand)]
pub(crate) enum SessionCommand {
    /// Start a session and print its id.
    New(manage::NewArgs),
    /// Send a message and show its turn: the reply on stdout, the rest on stderr.
    #[command(after_help = "Exits with 0 if the turn completed, and with 2 if it did not.")]
    Send(send::SendArgs),
    /// Show a session's conversation, then follow it.
    Watch(watch::WatchArgs),
    /// List the sessions, newest first.
    #[command(visible_alias = "ls")]
    List(list::ListArgs),
    /// End a session's running turn.
    Interrupt(SessionArg),
    /// Let a blocked session go on, once you have checked what its cut-off tool did.
    Ack(SessionArg),
    /// Choose which tool calls ask for approval.
    Mode {
        #[command(flatten)]
        session: SessionArg,
        /// The new mode.
        #[arg(value_parser = crate::arguments::Mode)]
        mode: ApprovalMode,
    },
    /// End a session's turn and processes. A message reopens it.
    Close(SessionArg),
    /// Erase a session and its conversation.
    Delete(SessionArg),
    /// List the tool calls that wait for your decision.
    Actions(actions::ActionsArgs),
    /// Run a tool call that waits for your decision.
    Allow(actions::ActionArg),
    /// Decline a tool call that waits for your decision.
    Deny(actions::ActionArg),
}

/// What every command works with.
pub(crate) struct Shell<'a> {
    pub(crate) home: &'a Home,
    daemon: Daemon,
    pub(crate) client: Client,
    pub(crate) screen: &'a mut Screen,
}

pub(crate) async fn run(command: SessionCommand, home: &Home, address: Option<&str>) -> anyhow::Result<ExitCode> {
    in_shell(home, address, async |shell| dispatch(command, shell).await).await
}

/// Runs a command against the daemon at `address`, or else this home's.
pub(crate) async fn in_shell(
    home: &Home,
    address: Option<&str>,
    command: impl AsyncFnOnce(Shell) -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    let daemon = address.map_or_else(|| Daemon::local(home), |address| Daemon::at(home, address));
    match connect_and_run(command, home, daemon).await {
        // Whoever read the output has seen enough, as `head` does.
        Err(error)
            if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            Ok(ExitCode::SUCCESS)
        }
        // A refusal can quote a provider or a tool.
        outcome => outcome.map_err(|error| anyhow::Error::msg(text::one_line(&format!("{error:#}")))),
    }
}

async fn connect_and_run(
    command: impl AsyncFnOnce(Shell) -> anyhow::Result<ExitCode>,
    home: &Home,
    daemon: Daemon,
) -> anyhow::Result<ExitCode> {
    let client = Client::connect(&daemon, EventScope::Watched).await?;
    let mut screen = Screen::new();
    let outcome = command(Shell { home, daemon, client, screen: &mut screen }).await;
    screen.finish().await?;
    outcome
}

async fn dispatch(command: SessionCommand, shell: Shell<'_>) -> anyhow::Result<ExitCode> {
    match command {
        SessionCommand::New(args) => manage::new(shell, args).await?,
        SessionCommand::Send(args) => return send::send(shell, args).await,
        SessionCommand::Watch(args) => watch::watch(shell, args).await?,
        SessionCommand::List(args) => list::list(shell, args).await?,
        SessionCommand::Interrupt(session) => manage::interrupt(shell, session).await?,
        SessionCommand::Ack(session) => manage::acknowledge(shell, session).await?,
        SessionCommand::Mode { session, mode } => manage::set_mode(shell, session, mode).await?,
        SessionCommand::Close(session) => manage::close(shell, session).await?,
        SessionCommand::Delete(session) => manage::delete(shell, session).await?,
        SessionCommand::Actions(args) => actions::list(shell, args).await?,
        SessionCommand::Allow(action) => actions::decide(shell, action, Decision::Allow).await?,
        SessionCommand::Deny(action) => actions::decide(shell, action, Decision::Deny).await?,
    }
    Ok(ExitCode::SUCCESS)
}
