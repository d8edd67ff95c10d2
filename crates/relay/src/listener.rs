//! Accepts connections, within their limit.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use axum::Router;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream, lookup_host},
    sync::{OwnedSemaphorePermit, Semaphore},
};

use crate::{App, routes};

/// After a restart, every host dials at about the same time.
const ACCEPT_QUEUE: u32 = 4096;
/// Connections past the limit that may be waiting for their refusal. Any more are dropped unanswered.
const REFUSALS: usize = 64;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
const HEADER_BYTES: usize = 32 << 10;

/// The connection that a request came on. Holding it keeps the connection's place among those allowed.
#[derive(Clone)]
pub(crate) struct Peer {
    pub(crate) address: IpAddr,
    pub(crate) is_over_limit: bool,
    _place: Arc<OwnedSemaphorePermit>,
}

pub(crate) async fn bind(address: &str) -> io::Result<TcpListener> {
    let address = lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if let SocketAddr::V4(_) = address { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(ACCEPT_QUEUE)
}

/// Serves until it is dropped.
pub(crate) async fn serve(listener: TcpListener, app: &Arc<App>) {
    let [places, refusals] = [app.limits.max_connections as usize, REFUSALS].map(Semaphore::new).map(Arc::new);
    let routes = routes::all(app.clone());
    loop {
        let (stream, from) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                // Most likely descriptors have run out, which takes a moment to pass.
                tracing::warn!("can't accept a connection: {error}");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let place = places.clone().try_acquire_owned();
        let is_over_limit = place.is_err();
        if let Ok(place) = place.or_else(|_| refusals.clone().try_acquire_owned()) {
            let peer = Peer { address: from.ip(), is_over_limit, _place: Arc::new(place) };
            app.tasks.spawn(speak_http(app.clone(), stream, peer, routes.clone()));
        }
    }
}

async fn speak_http(app: Arc<App>, stream: TcpStream, peer: Peer, routes: Router) {
    // A keystroke must not wait for the one before to be acknowledged.
    let _ = stream.set_nodelay(true);
    // What waits in the kernel can't be passed by another stream, nor be counted against a limit.
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(128 << 10);
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request| {
        request.extensions_mut().insert(peer.clone());
        routes.call(request)
    });
    let mut server = http1::Builder::new();
    server.timer(TokioTimer::new()).header_read_timeout(app.limits.handshake).max_buf_size(HEADER_BYTES);
    let mut connection = pin!(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
    // A client that hangs up or probes the port is no fault of ours, so errors are dropped.
    if app.stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
