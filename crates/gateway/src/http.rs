//! Requests to the gateway, and its answers in JSON.

use std::time::Duration;

use jucode_config::{Secret, redact};
use jucode_net::{Route, root_cause};
use jucode_protocol::text::{head, mend_json};
use reqwest::{Client, Method, RequestBuilder, Response, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::{Error, Result};

/// How long a call may take, unless it says otherwise.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);
const CONNECT_PATIENCE: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 16 << 20;
const MAX_WORDS_BYTES: usize = 400;

static CLIENTS: [OnceCell<Client>; 3] = [const { OnceCell::const_new() }; 3];

/// One call of the API.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) path: &'a str,
    /// With one, it is a POST.
    pub(crate) body: Option<&'a Value>,
    pub(crate) patience: Duration,
}

impl<'a> Call<'a> {
    pub(crate) fn get(path: &'a str) -> Self {
        Self { path, body: None, patience: PATIENCE }
    }

    pub(crate) fn post(path: &'a str, body: &'a Value) -> Self {
        Self { path, body: Some(body), patience: PATIENCE }
    }

    /// An empty answer is read as `null`.
    pub(crate) async fn send<T: DeserializeOwned>(self, api_url: &str, token: Option<&Secret>) -> Result<T> {
        let method = if self.body.is_some() { Method::POST } else { Method::GET };
        let mut request = request(method, &format!("{api_url}{}", self.path), token).await?.timeout(self.patience);
        if let Some(body) = self.body {
            request = request.json(body);
        }
        let response = request.send().await.map_err(|error| unreachable(&error))?;
        let status = response.status();
        let body = read(response).await?;
        if !status.is_success() {
            return Err(Error::Refused { status: status.as_u16(), words: words(&body) });
        }
        let unreadable = |_| Error::Unavailable(format!("The JuCode gateway's answer to {} can't be read.", self.path));
        serde_json::from_str(&mend_json(if body.trim().is_empty() { "null" } else { &body })).map_err(unreadable)
    }
}

pub(crate) async fn request(method: Method, url: &str, token: Option<&Secret>) -> Result<RequestBuilder> {
    let url = Url::parse(url).map_err(|error| Error::Local(format!("jucode_api_url is no URL: {error}")))?;
    let route = Route::to(&url);
    // It reads the system's certificates from disk.
    let build = || jucode_store::blocking(move || route.client().connect_timeout(CONNECT_PATIENCE).build());
    let client = CLIENTS[route as usize].get_or_try_init(build).await;
    let client = client.map_err(|error| Error::Local(format!("Cannot set up HTTP: {}", root_cause(&error))))?;
    let request = client.request(method, url);
    Ok(match token {
        Some(token) => request.bearer_auth(token.expose()),
        None => request,
    })
}

pub(crate) fn unreachable(error: &reqwest::Error) -> Error {
    Error::Unavailable(if error.is_timeout() {
        "The JuCode gateway did not answer in time.".to_owned()
    } else {
        format!("Cannot reach the JuCode gateway: {}", root_cause(error))
    })
}

async fn read(mut response: Response) -> Result<String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| unreachable(&error))? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_ANSWER_BYTES {
            return Err(Error::Unavailable(format!("The JuCode gateway sent over {} MiB.", MAX_ANSWER_BYTES >> 20)));
        }
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}

/// The sentence in an error's body. One that is no JSON came from something in between, and has none.
fn words(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/error_description", "/message", "/error"];
    shown(places.iter().find_map(|at| json.pointer(at)?.as_str()).unwrap_or_default())
}

/// Somebody else's words, as one short line.
pub(crate) fn shown(text: &str) -> String {
    head(&redact(text), MAX_WORDS_BYTES).replace(char::is_control, " ")
}
