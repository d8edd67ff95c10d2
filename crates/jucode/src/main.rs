//! The `jucode` binary.

mod daemon;
mod logging;
mod session;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use jucode_config::Home;

/// A home for coding agents.
#[derive(Parser)]
#[command(name = "jucode", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Host sessions until stopped.
    Daemon(daemon::DaemonArgs),
    /// Work with the daemon's sessions from a shell.
    Session {
        /// The daemon's address [default: the one that the running daemon recorded].
        #[arg(long, value_name = "HOST:PORT", global = true)]
        daemon: Option<String>,
        #[command(subcommand)]
        command: session::SessionCommand,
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
    match cli.command {
        Command::Daemon(args) => daemon::run(args, home).map(|()| ExitCode::SUCCESS),
        Command::Session { daemon, command } => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(session::run(command, &home, daemon.as_deref()))
        }
    }
}
