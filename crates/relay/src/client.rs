//! A client's connection, which is one stream.

use bytes::Bytes;
use jucode_link::HostId;
use tokio_tungstenite::tungstenite::Message;

use crate::{
    App,
    close::Close,
    metrics::Open,
    socket::Socket,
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
    let carried = splice(socket, host, app.limits.idle, |bytes, to_host| app.metrics.passed(bytes, to_host));
    let close = app.stop.run_until_cancelled(carried).await;
    close.filter(|_| !app.stop.is_cancelled()).unwrap_or(Close::STOPPING)
}

impl End for Socket {
    async fn next(&self) -> Result<Bytes, Close> {
        loop {
            match self.read().await? {
                Message::Binary(message) => return Ok(message),
                Message::Text(_) => return Err(Close::TEXT),
                _ => {}
            }
        }
    }

    async fn send(&self, message: Bytes) {
        self.write(Message::Binary(message), false).await;
    }
}
