//! Serves the lent tools by MCP over HTTP, to a program that can be lent them in no other way.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, header::AUTHORIZATION},
    response::{IntoResponse, Response},
    routing::post,
};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use jucode_protocol::{Error, Result, limits::HANDSHAKE_SECONDS};
use jucode_store::random_hex;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    task::JoinSet,
};

use super::{LentResult, LentTools, McpAnswer};

/// Further connections wait to be accepted, and further calls to be taken.
const CONNECTIONS: usize = 32;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Where one process finds the lent tools.
#[derive(Clone)]
pub struct LentServer {
    /// On this computer alone.
    pub url: String,
    /// The value of the `Authorization` header, which only that process is told.
    pub authorization: String,
}

/// A call that has come in.
pub(super) struct Incoming {
    pub(super) tool: String,
    pub(super) arguments: Value,
    pub(super) answer: oneshot::Sender<LentResult>,
}

/// The port closes when this is dropped.
pub(super) struct Loopback {
    pub(super) calls: mpsc::Receiver<Incoming>,
    _serving: JoinSet<()>,
}

struct Served {
    tools: LentTools,
    authorization: String,
    calls: mpsc::Sender<Incoming>,
}

impl Loopback {
    pub(super) async fn open(tools: LentTools) -> Result<(LentServer, Self)> {
        let failed = |error| Error::unavailable(format!("the engine's tools can't be served: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?;
        let url = format!("http://{}/mcp", listener.local_addr().map_err(failed)?);
        let (authorization, (sender, calls)) = (format!("Bearer {}", random_hex(32)), mpsc::channel(CONNECTIONS));
        let served = Arc::new(Served { tools, authorization: authorization.clone(), calls: sender });
        let mut serving = JoinSet::new();
        serving.spawn(accept(listener, Router::new().route("/mcp", post(answer)).with_state(served)));
        Ok((LentServer { url, authorization }, Self { calls, _serving: serving }))
    }
}

async fn accept(listener: TcpListener, routes: Router) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < CONNECTIONS => match accepted {
                Ok((stream, _)) => {
                    let mut server = http1::Builder::new();
                    server.keep_alive(false).timer(TokioTimer::new());
                    server.header_read_timeout(Duration::from_secs(HANDSHAKE_SECONDS));
                    let service = TowerToHyperService::new(routes.clone());
                    connections.spawn(server.serve_connection(TokioIo::new(stream), service));
                }
                Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
            },
        }
    }
}

async fn answer(State(served): State<Arc<Served>>, headers: HeaderMap, Json(message): Json<Value>) -> Response {
    let offered = headers.get(AUTHORIZATION).map_or(&[][..], |value| value.as_bytes());
    if !bool::from(offered.ct_eq(served.authorization.as_bytes())) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    if message["id"].is_null() {
        return StatusCode::ACCEPTED.into_response();
    }
    let (field, value) = match served.tools.answer_mcp(&message) {
        McpAnswer::Now(field, value) => (field, value),
        McpAnswer::Call { tool, arguments } => {
            let (answer, answered) = oneshot::channel();
            let _ = served.calls.send(Incoming { tool, arguments, answer }).await;
            let Ok(result) = answered.await else { return StatusCode::SERVICE_UNAVAILABLE.into_response() };
            ("result", result.to_mcp())
        }
    };
    Json(json!({"jsonrpc": "2.0", "id": message["id"], field: value})).into_response()
}
