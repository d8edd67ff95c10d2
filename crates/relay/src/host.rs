//! A host's connection: its proof, then its frames.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use bytes::Bytes;
use jucode_link::{Encoded, Frame, Greeting, HostId};
use tokio::{
    sync::{Notify, mpsc},
    time::{sleep, timeout},
};
use tokio_tungstenite::tungstenite::Message;

use crate::{
    App,
    close::Close,
    cluster::Cluster,
    hub::Host,
    metrics::Open,
    options::Limits,
    socket::{SILENT_PAUSES, Socket},
};

/// Returns when the connection is to be closed.
pub(crate) async fn serve(app: &Arc<App>, socket: &Socket) -> Close {
    let id = match app.stop.run_until_cancelled(timeout(app.limits.handshake, challenge(socket))).await {
        Some(Ok(Ok(id))) => id,
        Some(Ok(Err(close))) => return close,
        Some(Err(_)) => return Close::NO_PROOF,
        None => return Close::STOPPING,
    };
    let (presence, frames) = app.hub.join(id);
    let (host, _counted) = (&presence.host, Open::count(&app.metrics.hosts));
    tracing::debug!(host = %id, "a host has connected");
    let (silent_pauses, ping_due, claimed) = (AtomicU32::new(0), Notify::new(), Notify::new());
    // Boxed, so that a relay without a cluster does not pay for it with each host.
    let represented = async { Box::pin(app.cluster.as_ref()?.represent(app, host, &claimed)).await };
    let writing = async {
        // Once a host hears `ready`, a client finds it on any relay.
        if app.cluster.as_ref().is_some_and(Cluster::is_connected) {
            let _ = timeout(Cluster::CLAIM_DEADLINE, claimed.notified()).await;
        }
        socket.write(Message::text(Greeting::Ready { host: id }.encode()), false).await;
        write(socket, frames, &ping_due, &app.limits).await
    };
    let probing = async {
        loop {
            sleep(app.limits.ping).await;
            if silent_pauses.fetch_add(1, Relaxed) == SILENT_PAUSES {
                return Close::SILENT;
            }
            ping_due.notify_one();
        }
    };
    tokio::select! {
        close = read(socket, host, &silent_pauses, &app.limits) => close,
        close = writing => close,
        close = probing => close,
        Some(close) = represented => close,
        () = host.replaced.cancelled() => Close::REPLACED,
        () = app.stop.cancelled() => Close::STOPPING,
    }
}

async fn challenge(socket: &Socket) -> Result<HostId, Close> {
    let nonce = Encoded::random();
    socket.write(Message::text(Greeting::Challenge { nonce }.encode()), false).await;
    let answer = loop {
        match socket.read().await? {
            Message::Text(text) => break Greeting::decode(&text),
            Message::Binary(_) => return Err(Close::BAD_PROOF),
            _ => {}
        }
    };
    match answer {
        Ok(Greeting::Auth { key, signature, .. }) if key.verify_proof(&nonce, &signature) => Ok(key.id()),
        _ => Err(Close::BAD_PROOF),
    }
}

async fn read(socket: &Socket, host: &Host, silent_pauses: &AtomicU32, limits: &Limits) -> Close {
    loop {
        let frame = match socket.read().await {
            Ok(Message::Binary(bytes)) => Frame::decode(bytes).ok(),
            Ok(_) => None,
            Err(close) => return close,
        };
        // Not only a pong, which a slow link may hold behind a large reply.
        silent_pauses.store(0, Relaxed);
        match frame {
            Some(Frame::Data(stream, message)) => host.deliver(stream, message, limits),
            Some(Frame::Close(stream)) => _ = host.end(stream, Close::HOST_CLOSED),
            // Perhaps of a later version.
            Some(Frame::Open(_)) | None => {}
        }
    }
}

async fn write(socket: &Socket, mut frames: mpsc::Receiver<Frame>, ping_due: &Notify, limits: &Limits) -> Close {
    loop {
        let message = tokio::select! {
            biased;
            () = ping_due.notified() => Message::Ping(Bytes::new()),
            Some(frame) = frames.recv() => Message::Binary(frame.encode()),
        };
        if timeout(limits.ping * SILENT_PAUSES, socket.write(message, !frames.is_empty())).await.is_err() {
            return Close::TOO_SLOW;
        }
    }
}
