//! The relay: it joins a client's WebSocket to a stream on its host's, and sends notifications. It reads neither.
//!
//! A stream is two ends, spliced. In a cluster, a pipe over NATS lies between them:
//!
//! ```text
//! client's socket ══ stream ── host's socket
//! client's socket ══ pipe ┄┄ NATS ┄┄ pipe ══ stream ── host's socket
//! ```

mod address;
mod client;
mod close;
mod cluster;
mod host;
mod hub;
mod listener;
mod metrics;
mod options;
mod push;
mod rate;
mod routes;
mod socket;
mod splice;
mod stream;

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use ipnet::IpNet;
use jucode_config::Home;
use jucode_link::HostId;
use jucode_page::Page;
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub use self::options::Options;
use self::{cluster::Cluster, hub::Hub, metrics::Metrics, options::Limits, push::Push, rate::PerMinute};

/// How long a relay that stops waits for its peers to take their close codes, and for pushes under way.
const STOP_DEADLINE: Duration = Duration::from_secs(5);
/// Descriptors for what is not a connection: the page's files, pushes and NATS.
const SPARE_FILES: u64 = 256;

/// A relay that has its port.
pub struct Relay {
    listener: TcpListener,
    address: SocketAddr,
    app: Arc<App>,
}

/// What all connections share.
struct App {
    limits: Limits,
    trusted_proxies: Vec<IpNet>,
    client_rate: PerMinute<IpAddr>,
    host_rate: PerMinute<IpAddr>,
    push_rate: PerMinute<HostId>,
    hub: Hub,
    cluster: Option<Cluster>,
    push: Push,
    page: Page,
    metrics: Metrics,
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl Relay {
    /// Checks the options, and takes the port.
    pub async fn start(home: &Home, options: Options) -> Result<Self> {
        let Options { listen, web, trusted_proxy, limits, cluster, push } = options;
        jucode_net::raise_file_limit(u64::from(limits.max_connections) + SPARE_FILES);
        let (page, push) = (Page::find(web.as_deref())?, Push::new(home, push)?);
        let listener = listener::bind(&listen).await.with_context(|| format!("can't listen on {listen}"))?;
        let tasks = TaskTracker::new();
        let cluster = match &cluster.nats[..] {
            [] => None,
            urls => Some(Cluster::join(urls, cluster.nats_silence, tasks.clone()).await?),
        };
        let app = App {
            trusted_proxies: trusted_proxy,
            client_rate: PerMinute::new(limits.clients_per_minute),
            host_rate: PerMinute::new(limits.hosts_per_minute),
            push_rate: PerMinute::new(limits.pushes_per_minute),
            limits,
            hub: Hub::default(),
            cluster,
            push,
            page,
            metrics: Metrics::default(),
            tasks,
            stop: CancellationToken::new(),
        };
        Ok(Self { address: listener.local_addr()?, listener, app: Arc::new(app) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`, then closes every connection in order.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let app = self.app;
        let compared = async { app.cluster.as_ref()?.compare_push_keys(app.push.public_key()).await };
        tokio::select! {
            Some(()) = compared => {}
            () = listener::serve(self.listener, &app) => {}
            () = stop => tracing::info!("stopping"),
        }
        app.stop.cancel();
        app.tasks.close();
        let closed = async {
            app.tasks.wait().await;
            if let Some(cluster) = &app.cluster {
                cluster.flush().await;
            }
        };
        let _ = tokio::time::timeout(STOP_DEADLINE, closed).await;
    }
}
