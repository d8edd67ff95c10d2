//! A server at an endpoint of streamable HTTP.

use std::convert::Infallible;
use std::sync::Arc;

use jucode_net::{Route, root_cause};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{StatusCode, Url};
use rmcp::service::ClientLifecycleMode;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};

use crate::connection::serve;
use crate::server::Server;
use crate::wire::{Link, MAX_MESSAGE_BYTES};

/// The transport sets these itself, and refuses to be given them.
const OWN_HEADERS: [&str; 4] = ["accept", "content-type", "mcp-session-id", "last-event-id"];
const MAX_REDIRECTS: usize = 3;

pub(crate) async fn run(
    server: &Arc<Server>,
    url: &Url,
    headers: &[(String, String)],
    handshake: ClientLifecycleMode,
) -> Result<Infallible, String> {
    let header = |(name, value): &(String, String)| {
        let mut value = HeaderValue::from_bytes(value.trim().as_bytes()).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::try_from(name).ok().filter(|name| !OWN_HEADERS.contains(&name.as_str()))?, value))
    };
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(headers.iter().filter_map(header).collect())
        .max_sse_event_size(MAX_MESSAGE_BYTES)
        .max_json_response_size(MAX_MESSAGE_BYTES)
        .reinit_on_expired_session(true);
    // A call is never sent on an idle connection, which the server may just have closed: nobody could tell then
    // whether it had run.
    let route = Route::to(url);
    let build = move || route.client().redirect(Policy::custom(redirect)).pool_max_idle_per_host(0).build();
    let client = jucode_store::blocking(build).await;
    let client = client.map_err(|error| root_cause(&error))?;
    serve(server, Link::Http(StreamableHttpClientTransport::with_client(client, config)), handshake).await
}

/// Many servers send `/mcp` on to `/mcp/`. The headers go along, so no redirect may lead to another origin.
fn redirect(attempt: Attempt) -> Action {
    let keeps_body = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let stays = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
    if keeps_body && stays && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

/// Never quotes the URL, which may hold a key.
pub(crate) fn describe(error: StreamableHttpError<reqwest::Error>) -> String {
    match error {
        StreamableHttpError::Client(error) => format!("can't reach it: {}", root_cause(&error.without_url())),
        StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_) => {
            "it refused the login (HTTP 401 or 403); give it a valid `Authorization` in `headers`".to_owned()
        }
        other => other.to_string(),
    }
}
