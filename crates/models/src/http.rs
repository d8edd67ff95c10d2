//! Sends a request to a provider.

use std::time::Duration;

use bytes::Bytes;
use jucode_config::{ModelSettings, Protocol, Secret};
use jucode_net::{Route, root_cause};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use reqwest::{Client, RequestBuilder, Response, Url};
use tokio::sync::Mutex;

use crate::Error;

pub(crate) const ANTHROPIC_VERSION: &str = "2023-06-01";

/// One client, and so one pool of connections, for each route; with the connect timeout that it was built for.
static CLIENTS: [Mutex<Option<(Duration, Client)>>; 3] = [const { Mutex::const_new(None) }; 3];

/// Posts a body, and returns once the answer's headers have come.
pub(crate) async fn post(settings: &ModelSettings, body: Bytes) -> Result<Response, Error> {
    if let Some(route) = &settings.gateway {
        return Box::pin(crate::gateway::post(settings, route, body)).await;
    }
    let (request, host) = json(&settings.endpoint(), settings.connect_timeout, body).await?;
    stream(settings, with_key(request, settings.protocol, settings.api_key.as_ref())?, &host).await
}

/// Sends a request whose answer is a stream of events.
pub(crate) async fn stream(settings: &ModelSettings, request: RequestBuilder, host: &str) -> Result<Response, Error> {
    let mut request = request.header(ACCEPT, "text/event-stream");
    if settings.protocol == Protocol::Anthropic {
        request = request.header("anthropic-version", ANTHROPIC_VERSION);
    }
    let patience = settings.connect_timeout + settings.read_timeout;
    let silent = |_| Error::passing(&format!("{host} did not answer within {} s.", patience.as_secs()));
    tokio::time::timeout(patience, request.send()).await.map_err(silent)?.map_err(|error| unreachable(host, &error))
}

/// A POST of this JSON, and the host that it goes to.
pub(crate) async fn json(url: &str, connect_timeout: Duration, body: Bytes) -> Result<(RequestBuilder, String), Error> {
    let url = Url::parse(url).map_err(|error| Error::fatal(&format!("base_url is no URL: {error}")))?;
    let host = url.origin().ascii_serialization();
    let request = client(Route::to(&url), connect_timeout).await?.post(url).body(body);
    Ok((request.header(CONTENT_TYPE, "application/json"), host))
}

pub(crate) fn with_key(
    request: RequestBuilder,
    protocol: Protocol,
    key: Option<&Secret>,
) -> Result<RequestBuilder, Error> {
    let Some(key) = key else { return Ok(request) };
    let (name, value) = key_header(protocol, key.expose())?;
    Ok(request.header(name, value))
}

pub(crate) fn unreachable(host: &str, error: &reqwest::Error) -> Error {
    let cause = root_cause(error);
    let message = format!("Cannot reach {host}: {cause}");
    if cause.contains("certificate") { Error::fatal(&message) } else { Error::passing(&message) }
}

fn key_header(protocol: Protocol, key: &str) -> Result<(&'static str, HeaderValue), Error> {
    let (name, scheme) = match protocol {
        Protocol::Anthropic => ("x-api-key", ""),
        Protocol::Azure => ("api-key", ""),
        _ => ("authorization", "Bearer "),
    };
    let value = HeaderValue::try_from(format!("{scheme}{key}")).ok().filter(|_| key.is_ascii());
    let mut value =
        value.ok_or_else(|| Error::fatal("The API key holds a character that no key has: copy it again."))?;
    value.set_sensitive(true);
    Ok((name, value))
}

pub(crate) async fn client(route: Route, connect_timeout: Duration) -> Result<Client, Error> {
    let mut shared = CLIENTS[route as usize].lock().await;
    if let Some((_, client)) = shared.as_ref().filter(|(timeout, _)| *timeout == connect_timeout) {
        return Ok(client.clone());
    }
    let failed = |error: &dyn std::error::Error| Error::fatal(&format!("Cannot set up HTTP: {}", root_cause(error)));
    let build = move || route.client().connect_timeout(connect_timeout).build();
    let built = match route {
        Route::Loopback => build(),
        // These read the system's root certificates from disk.
        Route::LoopbackTls | Route::Remote => {
            tokio::task::spawn_blocking(build).await.map_err(|error| failed(&error))?
        }
    };
    let client = built.map_err(|error| failed(&error))?;
    *shared = Some((connect_timeout, client.clone()));
    Ok(client)
}
