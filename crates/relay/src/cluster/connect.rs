//! The connection to NATS.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use async_nats::{ConnectOptions, Event, ServerAddr};
use percent_encoding::percent_decode_str;
use reqwest::Url;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use super::{Cluster, PREFIX};

impl Cluster {
    /// Fails if no server can be reached now, since that is most likely a mistake. Later it redials without end.
    pub(crate) async fn join(urls: &[String], patience: Duration, tasks: TaskTracker) -> Result<Self> {
        let (mut options, mut servers) = (ConnectOptions::new(), Vec::new());
        for typed in urls {
            // The error does not quote it, since it may hold a password.
            let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "nats" | "tls") && url.has_host());
            let url = url.context("--nats takes nats://HOST:PORT or tls://HOST:PORT")?;
            options = with_credentials(options, &url);
            let place = url.authority().rsplit('@').next().unwrap_or_default();
            servers.push(format!("{}://{place}", url.scheme()));
        }
        let addresses = servers.iter().map(|server| server.parse()).collect::<Result<Vec<ServerAddr>, _>>()?;
        let (connected, is_connected) = watch::channel(true);
        let options = options.name("jucode relay").custom_inbox_prefix(format!("{PREFIX}.inbox"));
        let options = options.ping_interval(patience).event_callback(move |event| {
            note(&event, &connected);
            async {}
        });
        let unreached = |error| anyhow!("can't join NATS at {}: {error}", servers.join(", "));
        Ok(Self { nats: options.connect(addresses).await.map_err(unreached)?, is_connected, patience, tasks })
    }
}

/// `user:password@`, or `token@`.
fn with_credentials(options: ConnectOptions, url: &Url) -> ConnectOptions {
    let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    match (url.username(), url.password()) {
        (user, Some(password)) => options.user_and_password(decode(user), decode(password)),
        ("", None) => options,
        (token, None) => options.token(decode(token)),
    }
}

fn note(event: &Event, connected: &watch::Sender<bool>) {
    match event {
        Event::Connected => {
            tracing::info!("connected to NATS");
            connected.send_replace(true);
        }
        Event::Disconnected => {
            tracing::warn!("NATS is out of reach: until it is back, only this relay's own hosts are served");
            connected.send_replace(false);
        }
        Event::ServerError(_) | Event::SlowConsumer(_) => tracing::warn!("NATS: {event}"),
        _ => tracing::debug!("NATS: {event}"),
    }
}
