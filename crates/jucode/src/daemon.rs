//! `jucode daemon`.

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::Result;
use jucode_config::Home;
use jucode_daemon::{Daemon, Options, RelayUrl};
use tokio::signal::unix::{SignalKind, signal};

/// The daemon waits on sockets and disks, so more threads would only cost memory and wake-ups.
const WORKER_THREADS: usize = 2;
/// How long disk work that nobody awaits may hold up the exit.
const EXIT_DEADLINE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub(crate) struct DaemonArgs {
    /// Where to listen. Port 0 picks a free one.
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7788")]
    listen: String,
    /// Serve the remote page from this folder [default: `web` beside the binary, else the built-in page].
    #[arg(long, value_name = "FOLDER")]
    web: Option<PathBuf>,
    /// The relay to use, once `jucode pair --relay` or the page has turned that on.
    #[arg(long, value_name = "URL", default_value = "wss://app.jucode.net/relay/v1")]
    relay: RelayUrl,
    /// Never connect to a relay.
    #[arg(long)]
    no_relay: bool,
    /// A login service starts the daemon again when it exits, so it restarts only for a new binary.
    #[arg(long)]
    supervised: bool,
}

pub(crate) fn run(args: DaemonArgs, home: Home) -> Result<()> {
    crate::logging::start();
    let mut options = Options::new(args.listen);
    (options.web, options.supervised) = (args.web, args.supervised);
    options.relay = (!args.no_relay).then_some(args.relay);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(WORKER_THREADS).enable_all().build()?;
    let served = runtime.block_on(async {
        let stop = stop_signal()?;
        let daemon = Daemon::start(home, options).await?;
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
