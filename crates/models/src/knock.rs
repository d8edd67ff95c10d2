//! Finds out whether a provider can be reached, without spending a token.

use std::time::Duration;

use jucode_config::{ModelSettings, Protocol};
use jucode_net::Route;
use reqwest::{StatusCode, Url};

use crate::Error;
use crate::http::{ANTHROPIC_VERSION, client, unreachable, with_key};

const PATIENCE: Duration = Duration::from_secs(10);

/// How a provider took the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knock {
    /// Anything but a refusal: a server may have no list of models, or keep it from a key that can run them.
    Answered,
    /// It does not know the key.
    KeyRefused,
}

/// Asks a provider for its list of models.
pub async fn knock(settings: &ModelSettings) -> Result<Knock, Error> {
    let mut url =
        Url::parse(&settings.base_url).map_err(|error| Error::fatal(&format!("base_url is no URL: {error}")))?;
    url.set_path(&format!("{}/models", url.path().trim_end_matches('/')));
    let host = url.origin().ascii_serialization();
    let mut request = client(Route::to(&url), settings.connect_timeout).await?.get(url).timeout(PATIENCE);
    if settings.protocol == Protocol::Anthropic {
        request = request.header("anthropic-version", ANTHROPIC_VERSION);
    }
    let sent = with_key(request, settings.protocol, settings.api_key.as_ref())?.send().await;
    let status = sent.map_err(|error| unreachable(&host, &error))?.status();
    if status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED {
        return Err(Error::passing(&format!("{host} answered HTTP {status}")));
    }
    Ok(if status == StatusCode::UNAUTHORIZED { Knock::KeyRefused } else { Knock::Answered })
}
