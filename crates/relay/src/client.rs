//! A client's connection, which is one stream.

use std::{
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::Duration,
};

use bytes::Bytes;
use jucode_link::HostId;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::Message;

use crate::{
    App,
    close::Close,
    metrics::Open,
    socket::{SILENT_PAUSES, Socket},
    splice::{End, splice},
};

/// Gives why the stream ended, or why there was none.
pub(crate) async fn serve(app: &App, socket: &Socket, host: HostId) -> Result<Close, Close> {
    let Some(host) = app.hub.find(host) else {
        let opened = app.stop.run_until_cancelled(app.cluster.as_ref().ok_or(Close::OFFLINE)?.open(host)).await;
        return Ok(carry(app, socket, &opened.ok_or(Close::STOPPING)??).await);
    };
    let stream = app.hub.open(host, &app.limits).await?;
    let close = carry(app, socket, &stream).await;
    // The client's close code must not wait for a host that is slow to read.
    app.tasks.spawn(stream.close());
    Ok(close)
}

async fn carry(app: &App, socket: &Socket, host: &impl End) -> Close {
    let _counted = Open::count(&app.metrics.streams);
    let client = Client { socket, silent_pauses: AtomicU32::new(0) };
    let count = |bytes, to_host| app.metrics.passed(bytes, to_host);
    let carried = async {
        tokio::select! {
            close = splice(&client, host, app.limits.idle, count) => close,
            close = client.probe(app.limits.ping) => close,
        }
    };
    let close = app.stop.run_until_cancelled(carried).await;
    close.filter(|_| !app.stop.is_cancelled()).unwrap_or(Close::STOPPING)
}

struct Client<'a> {
    socket: &'a Socket,
    silent_pauses: AtomicU32,
}

impl Client<'_> {
    /// Until a phone that has lost its network is dropped, it watches its sessions, and they notify nobody.
    async fn probe(&self, pause: Duration) -> Close {
        sleep(pause).await;
        while self.silent_pauses.fetch_add(1, Relaxed) < SILENT_PAUSES {
            let ping = timeout(pause, self.socket.write(Message::Ping(Bytes::new()), false));
            let _ = tokio::join!(ping, sleep(pause));
        }
        Close::SILENT
    }
}

impl End for Client<'_> {
    async fn next(&self) -> Result<Bytes, Close> {
        loop {
            let message = self.socket.read().await?;
            self.silent_pauses.store(0, Relaxed);
            match message {
                Message::Binary(message) => return Ok(message),
                Message::Text(_) => return Err(Close::TEXT),
                _ => {}
            }
        }
    }

    async fn send(&self, message: Bytes) {
        self.socket.write(Message::Binary(message), false).await;
    }
}
