//! The `jucode` binary.

mod access;
mod acp;
mod agent;
mod arguments;
mod daemon;
mod display;
mod doctor;
mod front;
mod logging;
mod login;
mod relay;
mod run;
mod serve;
mod service;
mod session;
mod tui;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};
use jucode_config::Home;

const EXAMPLES: &str = "\
Start here:
  jucode doctor                   See what is set up, and what to do next
  jucode                          Chat in this folder
  jucode daemon install           Host sessions now and at every login
  jucode open                     Open their page in a browser
  jucode session new              Start one from the shell
  jucode session send last TASK   Give it a task";

/// A home for coding agents. With no command, a chat with the built-in engine in the current directory.
#[derive(Parser)]
#[command(name = "jucode", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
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
    /// Sign this computer out of the JuCode gateway.
    Logout,
    /// Host sessions until stopped, or manage the login service that does.
    Daemon(Box<daemon::DaemonArgs>),
    /// Check the model, engines, sandbox, kernels, relay and state, and name each fix.
    #[command(after_help = "If a daemon runs, it does the checks itself. Exits with 1 if one fails.")]
    Doctor(doctor::DoctorArgs),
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
    /// Print a script that completes commands and flags in a shell.
    #[command(after_help = "\
Examples:
  echo 'eval \"$(jucode completions bash)\"' >> ~/.bashrc
  echo 'source <(jucode completions zsh)' >> ~/.zshrc   # after compinit
  jucode completions fish > ~/.config/fish/completions/jucode.fish")]
    Completions {
        /// The shell that will read it.
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| arguments::with_tip(error).exit());
    run(cli).unwrap_or_else(|error| {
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
        Command::Daemon(mut args) => match args.command.take() {
            Some(command) => return as_client(service::run(command, &home)),
            None => daemon::run(*args, home),
        },
        Command::Doctor(args) => return as_client(doctor::run(args, &home)),
        Command::Completions { shell } => print_completions(shell),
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

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "jucode", &mut script);
    match io::stdout().write_all(&script) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn as_client<T>(command: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(command)
}
