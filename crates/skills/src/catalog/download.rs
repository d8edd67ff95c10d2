//! Downloads with a limit on size and on time.

use std::time::Duration;

use jucode_config::{Secret, is_loopback};
use jucode_net::{Route, root_cause};
use jucode_protocol::{Error, Result};
use jucode_store::blocking;
use reqwest::{Client, Response, StatusCode, Url, header::LOCATION};
use tokio::sync::OnceCell;

/// How long a server may say nothing.
const SILENCE: Duration = Duration::from_secs(30);
/// How long one download may take.
const PATIENCE: Duration = Duration::from_secs(300);
const MAX_REDIRECTS: usize = 5;

/// Fetches from a server that the user's settings name, and from where that sends it.
pub(super) struct Downloader {
    source: Url,
    /// Sent to the source alone. What is refused with it is asked for again without.
    token: Option<Secret>,
    clients: [OnceCell<Client>; 3],
}

pub(super) fn address(url: &str) -> Result<Url> {
    Url::parse(url).map_err(|error| Error::unavailable(format!("an address in config.json is no URL: {error}")))
}

impl Downloader {
    pub(super) fn new(source: Url) -> Self {
        Self { source, token: None, clients: Default::default() }
    }

    pub(super) fn with_token(self, token: Option<Secret>) -> Self {
        Self { token, ..self }
    }

    pub(super) fn source(&self) -> &Url {
        &self.source
    }

    /// `what` names the download in errors, since its address may hold a signature.
    pub(super) async fn get(&self, what: &str, url: Url, max_bytes: u64) -> Result<Vec<u8>> {
        let failed = |cause: String| Error::unavailable(format!("cannot download {what}: {cause}"));
        let too_large = || Error::too_large(format!("{what} is over {max_bytes} bytes"));
        let mut response = self.follow(url).await.map_err(failed)?;
        if response.content_length().is_some_and(|length| length > max_bytes) {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| failed(cause(&error)))? {
            if (bytes.len() + chunk.len()) as u64 > max_bytes {
                return Err(too_large());
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    async fn follow(&self, mut url: Url) -> Result<Response, String> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.request(&url).await?;
            let (status, header) = (response.status(), |name| response.headers().get(name)?.to_str().ok());
            let is_limited = status == StatusCode::TOO_MANY_REQUESTS || header("x-ratelimit-remaining") == Some("0");
            match header(LOCATION.as_str()).and_then(|next| url.join(next).ok()) {
                _ if status.is_success() => return Ok(response),
                Some(next) if status.is_redirection() => url = next,
                _ if is_limited => return Err("the server's rate limit is reached; try again later".to_owned()),
                _ => return Err(format!("the server answered HTTP {}", status.as_u16())),
            }
        }
        Err(format!("it was redirected more than {MAX_REDIRECTS} times"))
    }

    async fn request(&self, url: &Url) -> Result<Response, String> {
        if !may_lead_to(&self.source, url) {
            return Err("its address is not HTTPS, or is on this computer".to_owned());
        }
        let route = Route::to(url);
        // It reads the system's certificates from disk.
        let build = || blocking(move || route.client().connect_timeout(SILENCE).read_timeout(SILENCE).build());
        let client = self.clients[route as usize].get_or_try_init(build).await.map_err(|error| cause(&error))?;
        let request = || client.get(url.clone()).timeout(PATIENCE);
        if let Some(token) = self.token.as_ref().filter(|_| url.origin() == self.source.origin()) {
            let response = request().bearer_auth(token.expose()).send().await.map_err(|error| cause(&error))?;
            if !matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
                return Ok(response);
            }
        }
        request().send().await.map_err(|error| cause(&error))
    }
}

/// A server elsewhere must not make this computer call its own ports.
fn may_lead_to(source: &Url, url: &Url) -> bool {
    url.origin() == source.origin() || if is_loopback(url) { is_loopback(source) } else { url.scheme() == "https" }
}

fn cause(error: &reqwest::Error) -> String {
    if error.is_timeout() { "the server did not answer in time".to_owned() } else { root_cause(error) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_download_goes_only_where_its_source_may_send_it() {
        for (source, url, allowed) in [
            ("https://market.test", "https://files.test/a.zip", true),
            ("https://market.test", "http://files.test/a.zip", false),
            ("https://market.test", "https://localhost/a.zip", false),
            ("https://market.test", "file:///a.zip", false),
            ("http://market.test", "http://market.test/a.zip", true),
            ("http://127.0.0.1:1", "http://127.0.0.1:2/a.zip", true),
        ] {
            assert_eq!(may_lead_to(&source.parse().unwrap(), &url.parse().unwrap()), allowed, "{source} to {url}");
        }
    }
}
