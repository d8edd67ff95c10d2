//! The `jucode` binary.

mod access;
mod acp;
mod agent;
mod daemon;
mod display;
mod front;
mod logging;
mod login;
mod relay;
mod run;
mod serve;
mod session;
mod tui;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use jucode_config::Home;

/// A home for coding agents. With no command, a chat with the built-in engine in the current directory.
#[derive(Parser)]
#[command(name = "jucode", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(flatten)]
    chat: tui::ChatArgs,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Do one task with the built-in engine, and exit.
    Run(run::RunArgs),
    /// Speak one session's ops and events on stdin and stdout.
    Serve(serve::ServeArgs),
    /// Be an agent of the Agent Client Protocol, for an editor.
    Acp,
    /// Sign this computer in to the JuCode gateway.
    Login(login::LoginArgs),
    /// Sign it out.
    Logout,
    /// Host sessions until stopped.
    Daemon(daemon::DaemonArgs),
    /// Run a relay, through which phones reach daemons from anywhere.
    Relay(Box<jucode_relay::Options>),
    /// Open the daemon's page in a browser, as a local client.
    Open(access::OpenArgs),
    /// Show a link and a QR code that pair a phone.
    Pair(access::PairArgs),
    /// List the paired devices, or revoke one.
    Devices {
        #[command(subcommand)]
        command: Option<access::DevicesCommand>,
    },
    /// Manage the daemon's token.
    #[command(subcommand)]
    Token(access::TokenCommand),
    /// Work with the daemon's sessions from a shell.
    Session {
        /// The daemon's address [default: the one that the running daemon recorded].
        #[arg(long, value_name = "HOST:PORT", global = true)]
        daemon: Option<String>,
        #[command(subcommand)]
        command: session::SessionCommand,
    },
    /// Work with the daemon's long-lived agents from a shell.
    Agent {
        /// The daemon's address [default: the one that the running daemon recorded].
        #[arg(long, value_name = "HOST:PORT", global = true)]
        daemon: Option<String>,
        #[command(subcommand)]
        command: agent::AgentCommand,
    },
}

fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        eprintln!("jucode: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    let home = Home::from_env()?;
    let Some(command) = cli.command else {
        return front::block_on(tui::run(cli.chat, home)).map(|()| ExitCode::SUCCESS);
    };
    let done = match command {
        Command::Run(args) => return front::block_on(run::run(args, home)),
        Command::Serve(args) => front::block_on(serve::run(args, home)),
        Command::Acp => front::block_on(acp::run(home)),
        Command::Login(args) => as_client(login::login(args, &home)),
        Command::Logout => as_client(login::logout(&home)),
        Command::Daemon(args) => daemon::run(args, home),
        Command::Relay(options) => relay::run(*options, &home),
        Command::Open(args) => as_client(access::open(args, &home)),
        Command::Pair(args) => as_client(access::pair(args, &home)),
        Command::Devices { command } => as_client(access::devices(command, &home)),
        Command::Token(command) => as_client(access::token(command, &home)),
        Command::Agent { daemon, command } => return as_client(agent::run(command, &home, daemon.as_deref())),
        Command::Session { daemon, command } => return as_client(session::run(command, &home, daemon.as_deref())),
    };
    done.map(|()| ExitCode::SUCCESS)
}

fn as_client<T>(command: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(command)
}
