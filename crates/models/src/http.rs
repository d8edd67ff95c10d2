//! Sends a request to a provider.

use std::time::Duration;

use bytes::Bytes;
use jucode_config::{ModelSettings, Protocol};
use jucode_net::{Route, root_cause};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Response, Url};
use tokio::sync::Mutex;

use crate::Error;

const ANTHROPIC_VERSION: &str = "2023-06-01";

/// One client, and so one pool of connections, for each route; with the connect timeout that it was built for.
static CLIENTS: [Mutex<Option<(Duration, Client)>>; 3] = [const { Mutex::const_new(None) }; 3];

/// Posts a body, and returns once the answer's headers have come.
pub(crate) async fn post(settings: &ModelSettings, body: Bytes) -> Result<Response, Error> {
    let url =
        Url::parse(&settings.endpoint()).map_err(|error| Error::fatal(&format!("base_url is no URL: {error}")))?;
    let host = url.origin().ascii_serialization();
    let mut request = client(Route::to(&url), settings.connect_timeout).await?.post(url).body(body);
    request = request.header(CONTENT_TYPE, "application/json").header(ACCEPT, "text/event-stream");
    if settings.protocol == Protocol::Anthropic {
        request = request.header("anthropic-version", ANTHROPIC_VERSION);
    }
    if let Some(key) = &settings.api_key {
        let (name, value) = key_header(settings.protocol, key.expose())?;
        request = request.header(name, value);
    }
    let patience = settings.connect_timeout + settings.read_timeout;
    let silent = |_| Error::passing(&format!("{host} did not answer within {} s.", patience.as_secs()));
    tokio::time::timeout(patience, request.send()).await.map_err(silent)?.map_err(|error| {
        let cause = root_cause(&error);
        let message = format!("Cannot reach {host}: {cause}");
        if cause.contains("certificate") { Error::fatal(&message) } else { Error::passing(&message) }
    })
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

async fn client(route: Route, connect_timeout: Duration) -> Result<Client, Error> {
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
