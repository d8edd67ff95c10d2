//! The server: it says who a client is, checks what it may do, and hands each op to the crate that owns it.

mod agents;
mod app;
mod connection;
mod devices;
mod dispatch;
mod dispatches;
mod engines;
mod entry;
mod gateway;
mod health;
mod http;
mod listener;
mod metrics;
mod pairing;
mod push;
mod relay;
mod requirements;
mod rest;
mod restart;
mod socket;
mod token;
mod tui;
mod usage;
mod worktrees;

use std::{
    fs,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use jucode_config::Home;
use jucode_outbox::Closing;
use jucode_page::Page;
use jucode_protocol::DaemonRestarting;
use jucode_store::{FileLock, create_private_dir, write_atomic};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{app::App, token::Token};
pub use crate::{health::diagnose, relay::RelayUrl};

/// How long clients have to take their last frames when the daemon stops.
const FAREWELL: Duration = Duration::from_secs(1);
/// Each connection and each open session holds a descriptor. macOS allows no more than this.
const OPEN_FILES: u64 = 10_240;

/// How a daemon runs.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// `host:port`.
    pub listen: String,
    /// The folder of the remote page; by default `web` beside the binary, or else the page in the binary.
    pub web: Option<PathBuf>,
    /// A login service starts the daemon again whenever it exits.
    pub supervised: bool,
    /// The relay to connect to once a local client turns that on. Without one, it stays off.
    pub relay: Option<RelayUrl>,
}

impl Options {
    /// The defaults, with this address.
    pub fn new(listen: String) -> Self {
        Self { listen, web: None, supervised: false, relay: None }
    }
}

/// A daemon that has its state folder and its port.
pub struct Daemon {
    app: Arc<App>,
    listener: TcpListener,
    address: SocketAddr,
    _lock: FileLock,
    _recorded: Option<fs::File>,
}

impl Daemon {
    /// Takes the state folder and the port, and recovers from a crash if there was one.
    pub async fn start(home: Home, options: Options) -> Result<Self> {
        let page = Page::find(options.web.as_deref())?;
        let lock = lock_state(&home)?;
        // Clients read the token as soon as the port answers.
        let token = Token::load(&home)?;
        // Before recovery, which starts queued work.
        let listener =
            TcpListener::bind(&options.listen).await.with_context(|| format!("can't listen on {}", options.listen))?;
        let address = listener.local_addr()?;
        if !address.ip().is_loopback() {
            tracing::warn!("{address} can be reached from other computers, and the daemon has no TLS of its own");
        }
        // Only a convenience, so a full disk must not keep the daemon from starting.
        let recorded = record_address(&home, address).inspect_err(|error| tracing::warn!("{error:#}")).ok();
        jucode_net::raise_file_limit(OPEN_FILES);
        let app = Arc::new(App::start(home, token, page, dialable(address), &options).await?);
        Ok(Self { app, listener, address, _lock: lock, _recorded: recorded })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A link that opens the page as a local client. It works once, within 5 minutes.
    pub fn login_link(&self) -> String {
        format!("http://{}/remote#login={}", dialable(self.address), self.app.start_login().code)
    }

    /// Serves until `stop` completes or a restart is due, then ends every session and connection.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let app = self.app;
        let unlink = CancellationToken::new();
        let link = tokio::spawn(relay::maintain(app.clone(), unlink.clone()));
        let restart = async {
            app.restart.requested().await;
            app.sessions.stop_when_idle().await;
            app.clients.broadcast(&DaemonRestarting {});
        };
        tokio::select! {
            () = listener::serve(&self.listener, &app) => {}
            () = push::deliver(&app) => {}
            () = gateway::upload_usage(&app) => {}
            () = app.agents.run() => {}
            () = app.requirements.run() => {}
            () = app.dispatches.run() => {}
            () = stop => tracing::info!("stopping"),
            () = restart => tracing::info!("stopping for a restart"),
        }
        app.shutdown().await;
        app.clients.close(Closing::Shutdown, |_| true);
        app.connections.close();
        let _ = tokio::time::timeout(FAREWELL, app.connections.wait()).await;
        // Only now, since it carries some of those connections.
        unlink.cancel();
        let _ = link.await;
        let _ = fs::remove_file(app.home.address());
        // Whoever sees the port close may start the next daemon at once.
        drop(self._lock);
        drop(self.listener);
    }
}

/// Replaces the token of a home in which no daemon runs.
pub fn rotate_token(home: &Home) -> Result<()> {
    let _lock = lock_state(home)?;
    Ok(token::write_new(home).map(drop)?)
}

/// The file is locked while the daemon lives. A crash leaves it behind, and the token is not for the port's next owner.
fn record_address(home: &Home, address: SocketAddr) -> Result<fs::File> {
    let (path, line) = (home.address(), format!("{}\n", dialable(address)));
    if !fs::read_to_string(&path).is_ok_and(|recorded| recorded == line) {
        write_atomic(&path, line.as_bytes())?;
    }
    let locked = fs::OpenOptions::new().append(true).open(&path).and_then(|file| file.lock().map(|()| file));
    locked.with_context(|| format!("can't lock {}", path.display()))
}

fn lock_state(home: &Home) -> Result<FileLock> {
    create_private_dir(&home.daemon())?;
    FileLock::take(&home.daemon().join("lock")).map_err(|error| match error {
        jucode_store::Error::Locked { .. } => {
            let address = fs::read_to_string(home.address()).map(|address| format!(", on {}", address.trim()));
            anyhow!("another daemon is already running for {}{}", home.daemon().display(), address.unwrap_or_default())
        }
        error => error.into(),
    })
}

/// The address at which a client on this computer reaches a listener.
fn dialable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}
