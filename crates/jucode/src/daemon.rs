//! `jucode daemon`.

use std::{
    io::{self, IsTerminal, Write},
    net::ToSocketAddrs,
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result};
use jucode_config::Home;
use jucode_daemon::{Daemon, Options, RelayUrl};
use jucode_page::Page;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    display::text::one_line,
    service::{self, ServiceCommand},
};

/// In the log, before the cause.
pub(crate) const FAILED_START: &str = "can't start: ";
const DEFAULT_ADDRESS: &str = "127.0.0.1:7788";
const DEFAULT_RELAY: &str = "wss://app.jucode.net/relay/v1";
/// The daemon waits on sockets and disks, so more threads would only cost memory and wake-ups.
const WORKER_THREADS: usize = 2;
/// How long disk work that nobody awaits may hold up the exit.
const EXIT_DEADLINE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct DaemonArgs {
    #[command(subcommand)]
    pub(crate) command: Option<ServiceCommand>,
    #[command(flatten)]
    serving: Serving,
    /// Log to this file in place of stderr. At 4 MiB it becomes FILE.1.
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// A login service starts the daemon again when it exits, so it restarts only for a new binary.
    #[arg(long)]
    supervised: bool,
}

/// The flags that `install` hands on to the service.
#[derive(clap::Args)]
pub(crate) struct Serving {
    /// Where to listen. Port 0 picks a free one [default: 127.0.0.1:7788].
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
    /// Serve the remote page from this folder [default: `web` beside the binary, else the built-in page].
    #[arg(long, value_name = "FOLDER")]
    web: Option<PathBuf>,
    /// The relay to use, once `jucode pair --relay` has turned that on [default: wss://app.jucode.net/relay/v1].
    #[arg(long, value_name = "URL")]
    relay: Option<RelayUrl>,
    /// Never connect to a relay.
    #[arg(long)]
    no_relay: bool,
}

impl Serving {
    /// Those that were given, as they work from any folder. Fails on one that no daemon could start with.
    pub(crate) fn to_flags(&self) -> Result<Vec<String>> {
        let mut flags = Vec::new();
        if let Some(listen) = &self.listen {
            listen.to_socket_addrs().with_context(|| format!("can't listen on {listen}"))?;
            flags.push(format!("--listen={listen}"));
        }
        if let Some(web) = &self.web {
            Page::find(Some(web))?;
            flags.push(format!("--web={}", std::path::absolute(web)?.to_str().context("--web is not UTF-8")?));
        }
        flags.extend(self.relay.iter().map(|relay| format!("--relay={relay}")));
        flags.extend(self.no_relay.then(|| "--no-relay".to_owned()));
        Ok(flags)
    }
}

pub(crate) fn run(args: DaemonArgs, home: Home) -> Result<()> {
    crate::logging::start(args.log.as_deref())?;
    let has_log = args.log.is_some();
    // `main` tells stderr, which nobody reads under a service.
    serve(args, home).inspect_err(|error| {
        if has_log {
            tracing::error!("{FAILED_START}{}", one_line(&format!("{error:#}")));
        }
    })
}

fn serve(args: DaemonArgs, home: Home) -> Result<()> {
    if args.supervised {
        service::take_saved_keys(&home)?;
    }
    let Serving { listen, web, relay, no_relay } = args.serving;
    let mut options = Options::new(listen.unwrap_or_else(|| DEFAULT_ADDRESS.to_owned()));
    (options.web, options.supervised) = (web, args.supervised);
    options.relay = (!no_relay).then(|| relay.map_or_else(|| DEFAULT_RELAY.parse(), Ok)).transpose()?;
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(WORKER_THREADS).enable_all().build()?;
    let served = runtime.block_on(async {
        let stop = stop_signal()?;
        let daemon = Daemon::start(home, options).await?;
        if args.log.is_some() {
            tracing::info!("jucode {} listens on {}", env!("CARGO_PKG_VERSION"), daemon.address());
        }
        // Nobody need be reading.
        let _ = writeln!(io::stdout(), "Listening on ws://{}", daemon.address());
        // Only for a person: anything else that reads this is a log.
        if io::stdout().is_terminal() {
            let _ = writeln!(io::stdout(), "Open {} (`jucode open` gives a new link)", daemon.login_link());
        }
        Ok(tokio::spawn(daemon.run(stop)).await?)
    });
    runtime.block_on(jucode_gateway::finish_refresh());
    runtime.shutdown_timeout(EXIT_DEADLINE);
    served
}

/// Listens from now on, so that a signal during the start is a clean stop too.
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()> + use<>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // Commands would outlive a closed terminal. Under `nohup` there is none, and the signal must stay ignored.
    let mut hang_up = io::stderr().is_terminal().then(|| signal(SignalKind::hangup())).transpose()?;
    // Once handled, a file size limit fails the write instead of killing the daemon.
    drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Some(()) = async { hang_up.as_mut()?.recv().await } => {}
        }
    })
}
