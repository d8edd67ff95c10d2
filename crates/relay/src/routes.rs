//! The routes of the relay's one port.

use std::{sync::Arc, time::Instant};

use axum::{
    Extension, Json, Router,
    body::Body,
    extract::{Query, Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use jucode_link::{Frame, HostId};
use serde::Deserialize;
use serde_json::json;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use crate::{App, address, client, close::Close, host, listener::Peer, push, socket::Socket};

/// Enough for a host's proof, however small a message must be.
const GREETING_BYTES: usize = 1 << 10;
const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub(crate) fn all(app: Arc<App>) -> Router {
    let metrics = async |State(app): State<Arc<App>>| ([(header::CONTENT_TYPE, METRICS_TYPE)], app.metrics.text(&app));
    Router::new()
        .route("/relay/v1/host", get(async |app, peer, request| upgrade(app, peer, request, Party::Host)))
        .route("/relay/v1/connect", get(connect))
        .route("/relay/v1/push", post(push::post))
        .route("/relay/v1/push/key", get(async |app: State<Arc<App>>| Json(json!({"key": app.push.public_key()}))))
        .route("/relay/v1/healthz", get("ok"))
        .route("/healthz", get("ok"))
        .route("/metrics", get(metrics))
        .fallback(page)
        .with_state(app)
}

enum Party {
    Host,
    /// With the host that it asks for, if that is an id at all.
    Client(Option<HostId>),
}

async fn connect(app: State<Arc<App>>, peer: Extension<Peer>, request: Request) -> Result<Response, Refusal> {
    #[derive(Deserialize)]
    struct Wanted {
        host: HostId,
    }
    let host = Query::<Wanted>::try_from_uri(request.uri()).ok().map(|wanted| wanted.host);
    upgrade(app, peer, request, Party::Client(host))
}

/// Accepts even those that it turns away, since a browser can read a close code but not a status.
fn upgrade(
    State(app): State<Arc<App>>,
    Extension(peer): Extension<Peer>,
    mut request: Request,
    party: Party,
) -> Result<Response, Refusal> {
    let response = create_response_with_body(&request, Body::empty)
        .map_err(|error| Refusal::new(StatusCode::BAD_REQUEST, format!("this route takes a WebSocket: {error}")))?;
    let sender = address::of_sender(peer.address, request.headers(), &app.trusted_proxies);
    let upgraded = hyper::upgrade::on(&mut request);
    app.tasks.clone().spawn(async move {
        let (Ok(connection), message_bytes) = (upgraded.await, app.limits.max_message_bytes as usize) else { return };
        let (name, rate, message_bytes) = match party {
            Party::Host => ("host", &app.host_rate, GREETING_BYTES.max(message_bytes + Frame::HEADER_BYTES)),
            Party::Client(_) => ("client", &app.client_rate, message_bytes),
        };
        let socket = Socket::new(connection, message_bytes).await;
        let close = match party {
            _ if peer.is_over_limit => Close::FULL,
            _ if !rate.admits(sender, Instant::now()) => Close::TOO_OFTEN,
            Party::Host => host::serve(&app, &socket).await,
            Party::Client(None) => Close::OFFLINE,
            Party::Client(Some(host)) => Box::pin(client::serve(&app, &socket, host)).await.unwrap_or_else(|why| why),
        };
        tracing::debug!(%sender, code = close.code, reason = &*close.reason, "closing a {name}'s connection");
        app.metrics.closed(name, close.code);
        socket.close(close).await;
        drop(peer);
    });
    Ok(response)
}

async fn page(State(app): State<Arc<App>>, peer: Extension<Peer>, request: Request) -> Result<Response, Refusal> {
    match request.uri().path().split('/').nth(1) {
        Some("api" | "relay") => Err(Refusal::new(StatusCode::NOT_FOUND, "a relay has no such route")),
        _ if peer.is_over_limit => Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, Close::FULL.reason)),
        _ => Ok(app.page.serve(request).await),
    }
}

/// A failure as an HTTP response.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) reason: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, reason: impl Into<String>) -> Self {
        Self { status, reason: reason.into() }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"error": self.reason}))).into_response()
    }
}
