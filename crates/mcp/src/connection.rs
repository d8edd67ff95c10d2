//! The life of one connection: the handshake, the tool list, and each new list until the server is gone.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use jucode_config::McpTransport;
use rmcp::model::{
    ClientConfig, ClientRequest, Implementation, ListToolsRequest, PaginatedRequestParams, ProtocolVersion,
    ServerResult, SubscriptionFilter, SubscriptionsListenRequest, SubscriptionsListenRequestParams,
};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt};
use rmcp::{Peer, RoleClient, ServiceError};

use crate::offer::MAX_TOOLS;
use crate::server::{Server, State};
use crate::tool::Listing;
use crate::wire::{Link, Wire};
use crate::{Launch, http, stdio};

pub(crate) const CLOSED: &str = "it closed the connection";
/// The least time between two lists, however often a server asks for one.
const REFRESH_PAUSE: Duration = Duration::from_millis(200);
const REFUSED: &str = "it refused to connect";
const MAX_PAGES: usize = MAX_TOOLS + 1;

/// A server's task.
pub(crate) async fn keep(server: Arc<Server>, launch: Arc<Launch>) {
    // The old handshake goes first, since many old servers answer the new one with silence or a crash.
    let mut cause = connect(&server, &launch, ClientLifecycleMode::Initialize).await;
    if cause.starts_with(REFUSED) {
        let preferred_versions = vec![ProtocolVersion::LATEST];
        let later = connect(&server, &launch, ClientLifecycleMode::Discover { preferred_versions }).await;
        if matches!(server.state(), State::Connected(..)) {
            cause = later;
        }
    }
    server.failed(&cause);
}

async fn connect(server: &Arc<Server>, launch: &Launch, handshake: ClientLifecycleMode) -> String {
    let Err(cause) = match &server.settings.transport {
        McpTransport::Stdio { command, args, env } => {
            stdio::run(server, stdio::command(launch, command, args, env), &launch.processes, handshake).await
        }
        McpTransport::Http { url, headers } => http::run(server, url, headers, handshake).await,
    };
    cause
}

/// Returns only when the connection is of no more use, with the reason.
pub(crate) async fn serve(
    server: &Arc<Server>,
    link: Link,
    handshake: ClientLifecycleMode,
) -> Result<Infallible, String> {
    let client = ClientConfig::new(Default::default(), Implementation::new("jucode", env!("CARGO_PKG_VERSION")))
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let must_subscribe = handshake != ClientLifecycleMode::Initialize;
    let handshake = client.serve_with_lifecycle(Wire::new(link, server.clone()), handshake);
    let running = in_time(server, handshake).await?.map_err(|error| match error {
        ClientInitializeError::TransportError { error, .. } => error.error.to_string(),
        ClientInitializeError::ConnectionClosed(_) => CLOSED.to_owned(),
        ClientInitializeError::JsonRpcError(error) => format!("{REFUSED}: {}", error.message),
        other => format!("it does not speak MCP as expected: {other}"),
    })?;
    let peer = running.peer().clone();
    tokio::select! {
        ended = follow_tools(server, &peer) => ended,
        never = subscribe(&peer), if must_subscribe => match never {},
        _ = running.waiting() => Err(CLOSED.to_owned()),
    }
}

/// Without this, a server of the new kind tells of no change. It is never answered while it holds.
async fn subscribe(peer: &Peer<RoleClient>) -> Infallible {
    let changes = SubscriptionsListenRequestParams::new(SubscriptionFilter::builder().tools_list_changed().build());
    let _ =
        peer.send_request(ClientRequest::SubscriptionsListenRequest(SubscriptionsListenRequest::new(changes))).await;
    std::future::pending().await
}

async fn follow_tools(server: &Server, peer: &Peer<RoleClient>) -> Result<Infallible, String> {
    loop {
        server.listed(peer, in_time(server, list_tools(server, peer)).await??);
        tokio::join!(server.stale.notified(), tokio::time::sleep(REFRESH_PAUSE));
    }
}

async fn list_tools(server: &Server, peer: &Peer<RoleClient>) -> Result<Listing, String> {
    let (mut listing, mut cursor) = (Listing::default(), None);
    for _ in 0..MAX_PAGES {
        let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let page = match peer.send_request(ClientRequest::ListToolsRequest(request)).await {
            Ok(ServerResult::ListToolsResult(page)) => serde_json::to_value(page).unwrap_or_default(),
            // A list with a flaw in any tool arrives untyped.
            Ok(ServerResult::CustomResult(page)) => page.0,
            Ok(_) => return Err("it answered `tools/list` with something else".to_owned()),
            // It offers only prompts or resources.
            Err(ServiceError::McpError(_)) if peer.peer_info().is_some_and(|it| it.capabilities.tools.is_none()) => {
                return Ok(listing);
            }
            Err(error) => return Err(describe(error)),
        };
        for row in page["tools"].as_array().ok_or("its answer to `tools/list` has no `tools`")? {
            listing.add(row, &server.settings);
            if listing.tools.len() > MAX_TOOLS {
                return Err(format!("it has over {MAX_TOOLS} tools, the most that a model is offered in all"));
            }
        }
        cursor = page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()).map(str::to_owned);
        if cursor.is_none() {
            return Ok(listing);
        }
    }
    Err("its list of tools never ends".to_owned())
}

pub(crate) async fn in_time<T>(server: &Server, work: impl Future<Output = T>) -> Result<T, String> {
    let limit = server.settings.timeout;
    let late = |_| format!("it did not answer within {} s (`timeout_seconds`)", limit.as_secs());
    tokio::time::timeout(limit, work).await.map_err(late)
}

pub(crate) fn describe(error: ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => format!("it answered with error {}: {}", error.code.0, error.message),
        ServiceError::TransportSend(error) => error.error.to_string(),
        ServiceError::TransportClosed => CLOSED.to_owned(),
        ServiceError::UnexpectedResponse => "its answer is not one that MCP allows".to_owned(),
        other => other.to_string(),
    }
}
