//! Accepts connections, within their limits.

use std::{pin::pin, sync::Arc, time::Duration};

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use jucode_protocol::{
    Error,
    limits::{CONNECTIONS, HANDSHAKE_SECONDS},
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_util::sync::CancellationToken;

use crate::{
    app::App,
    http::{self, Refusal},
};

/// Connections past the limit that may be waiting for their refusal. Any more are dropped unanswered.
const REFUSALS: usize = 64;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A connection's place among those allowed. It lasts through an upgrade to a WebSocket.
#[derive(Clone)]
pub(crate) struct Seat {
    _permit: Arc<OwnedSemaphorePermit>,
}

/// Serves until it is dropped, after which an HTTP connection only finishes the answer that it owes.
pub(crate) async fn serve(listener: &TcpListener, app: &Arc<App>) {
    let (seats, refusals) = (Arc::new(Semaphore::new(CONNECTIONS)), Arc::new(Semaphore::new(REFUSALS)));
    let routes = http::routes(app.clone());
    let full = Router::new().fallback(async || {
        Refusal::from(Error::rate_limited(format!("the daemon takes at most {CONNECTIONS} connections")))
    });
    let stopping = CancellationToken::new();
    let _stop_when_dropped = stopping.clone().drop_guard();
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                // Most likely descriptors have run out, which takes a moment to pass.
                tracing::warn!("can't accept a connection: {error}");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let seated = seats.clone().try_acquire_owned().map(|permit| (permit, &routes));
        if let Ok((permit, routes)) =
            seated.or_else(|_| refusals.clone().try_acquire_owned().map(|permit| (permit, &full)))
        {
            let routes = routes.clone().layer(Extension(Seat { _permit: Arc::new(permit) }));
            app.connections.spawn(speak_http(stream, routes, stopping.clone()));
        }
    }
}

async fn speak_http(stream: TcpStream, routes: Router, stopping: CancellationToken) {
    // A delta or a keystroke must not wait for the one before to be acknowledged.
    let _ = stream.set_nodelay(true);
    // What waits in the kernel can't be passed by a reply, nor be counted against a limit.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(128 << 10);
    let mut server = http1::Builder::new();
    server.timer(TokioTimer::new()).header_read_timeout(Duration::from_secs(HANDSHAKE_SECONDS));
    let mut serving =
        pin!(server.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)).with_upgrades());
    // Its errors are dropped: a client that hangs up or probes the port is no fault of ours.
    if stopping.run_until_cancelled(serving.as_mut()).await.is_none() {
        serving.as_mut().graceful_shutdown();
        let _ = serving.await;
    }
}
