//! The routes of the daemon's one port.
//!
//! There are no cookies, so `Host` and `Origin` grant nothing and are not checked.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use futures_util::StreamExt;
use jucode_outbox::log_failure;
use jucode_protocol::{Error, ErrorCode, ErrorFrame, HttpError};
use serde_json::json;

use crate::{app::App, entry, rest, socket};

const INTERNAL: &str = "the daemon failed; its log has the cause, under this request_id";
/// Lets one page pair with several computers. No other route answers across origins.
const CROSS_ORIGIN: [(header::HeaderName, &str); 4] = [
    (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
    (header::ACCESS_CONTROL_ALLOW_METHODS, "POST"),
    (header::ACCESS_CONTROL_ALLOW_HEADERS, "content-type"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(crate) fn routes(app: Arc<App>) -> Router {
    let pairing = post(async |app: State<Arc<App>>, body| (CROSS_ORIGIN, entry::pair(app, body).await))
        .options(async || (StatusCode::NO_CONTENT, CROSS_ORIGIN));
    let wrong_method = Error::bad_request("this route does not take that method");
    Router::new()
        .route("/health", get(async || Json(json!({"status": "ok"}))))
        .route("/api/pair", pairing)
        .route("/api/login", post(entry::login))
        .route("/api/v1/auth/status", get(entry::status))
        .route("/gw/{*route}", any(crate::gateway::proxy))
        .merge(rest::routes(&app))
        .method_not_allowed_fallback(async || Refusal::with_status(StatusCode::METHOD_NOT_ALLOWED, wrong_method))
        .fallback(other)
        .with_state(app)
}

async fn other(State(app): State<Arc<App>>, request: Request) -> Result<Response, Refusal> {
    let path = request.uri().path();
    if path == "/api" || path.starts_with("/api/") {
        Err(Error::not_found("there is no such route").into())
    } else if request.headers().get(header::UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket"))
    {
        socket::upgrade(app, request)
    } else {
        Ok(app.page.serve(request).await)
    }
}

/// The token in an `Authorization` header.
pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// A request's body as text, mended where it is not UTF-8.
pub(crate) async fn read_body(body: Body, most_bytes: usize, patience: Duration) -> Result<String, Error> {
    let read = async {
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes.extend_from_slice(&chunk.map_err(|_| Error::bad_request("the body was cut off"))?);
            if bytes.len() > most_bytes {
                return Err(Error::too_large(format!("this request's body may be at most {} KiB", most_bytes >> 10)));
            }
        }
        Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    };
    let late = |_| Error::bad_request(format!("the body did not arrive within {} s", patience.as_secs()));
    tokio::time::timeout(patience, read).await.map_err(late)?
}

/// A failure as an HTTP response.
pub(crate) struct Refusal {
    status: StatusCode,
    error: Error,
    /// If it is in the log already.
    request_id: Option<String>,
}

impl Refusal {
    pub(crate) fn with_status(status: StatusCode, error: Error) -> Self {
        Self { status, error, request_id: None }
    }

    pub(crate) fn unauthorized() -> Self {
        Self::with_status(StatusCode::UNAUTHORIZED, Error::forbidden("the token is missing or wrong"))
    }
}

impl From<ErrorFrame> for Refusal {
    fn from(ErrorFrame { message, code, request_id, .. }: ErrorFrame) -> Self {
        Self { request_id: Some(request_id), ..Error { code, message }.into() }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error.code {
            ErrorCode::BadRequest => StatusCode::BAD_REQUEST,
            ErrorCode::Forbidden => StatusCode::FORBIDDEN,
            ErrorCode::UnknownOp | ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::Conflict => StatusCode::CONFLICT,
            ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            ErrorCode::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::with_status(status, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let request_id = self.request_id.unwrap_or_else(|| log_failure(&self.error));
        let Error { code, message } = self.error;
        let error = if code == ErrorCode::Internal { INTERNAL.into() } else { jucode_config::redact(&message) };
        let challenge = (self.status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        let named = [("x-request-id", request_id.clone())];
        (self.status, challenge, named, Json(HttpError { error: error.into_owned(), code, request_id })).into_response()
    }
}
