//! `jucode daemon install`, `uninstall` and `status`: the daemon as a login service.

mod definition;
mod install;
mod launchd;
mod manager;
mod saved;
mod status;
mod systemd;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use jucode_config::Home;

pub(crate) use self::{
    manager::Manager,
    saved::{keys_only_in_shell, take_saved_keys},
    status::{LogMark, Running},
};
use crate::display::screen::Screen;

/// What `jucode daemon` can do besides running.
#[derive(clap::Subcommand)]
pub(crate) enum ServiceCommand {
    /// Start the daemon now and at every login, and again whenever it exits.
    ///
    /// Writes a systemd user unit or a launchd agent that has this shell's PATH. Run it again after changing PATH or
    /// upgrading. With none of the daemon's flags, it keeps those of the last install.
    Install(install::InstallArgs),
    /// Stop and remove the login service. Sessions and settings stay.
    Uninstall,
    /// Say whether the daemon runs, and how.
    #[command(after_help = "Exits with 0 if the daemon runs, and with 3 if it does not.")]
    Status {
        /// Print one JSON object.
        #[arg(long)]
        json: bool,
    },
}

pub(crate) async fn run(command: ServiceCommand, home: &Home) -> Result<ExitCode> {
    let mut screen = Screen::new();
    let outcome = match command {
        ServiceCommand::Install(args) => install::install(args, home, &mut screen).await.map(|()| ExitCode::SUCCESS),
        ServiceCommand::Uninstall => install::uninstall(home, &mut screen).map(|()| ExitCode::SUCCESS),
        ServiceCommand::Status { json } => status::show(json, home, &mut screen).await,
    };
    screen.finish().await?;
    outcome
}

/// Where the service logs.
fn log_file(home: &Home) -> PathBuf {
    home.daemon().join("daemon.log")
}
