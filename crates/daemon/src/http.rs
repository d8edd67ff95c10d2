//! The routes of the daemon's one port.
//!
//! There are no cookies, so `Host` and `Origin` grant nothing and are not checked.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use jucode_outbox::log_failure;
use jucode_protocol::{Error, ErrorCode};
use serde_json::json;

use crate::{app::App, entry, socket};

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

/// A failure as an HTTP response.
pub(crate) struct Refusal {
    status: StatusCode,
    error: Error,
}

impl Refusal {
    pub(crate) fn with_status(status: StatusCode, error: Error) -> Self {
        Self { status, error }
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
        Self { status, error }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body =
            json!({"error": self.error.message, "code": self.error.code, "request_id": log_failure(&self.error)});
        (self.status, Json(body)).into_response()
    }
}
