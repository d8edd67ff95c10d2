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

/// Returns when the connection is to be closed.
pub(crate) async fn serve(app: &App, socket: &Socket, host: HostId) -> Result<Close, Close> {
    let stream = app.hub.open(app.hub.find(host).ok_or(Close::OFFLINE)?, &app.limits).await?;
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
