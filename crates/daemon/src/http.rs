//! The routes of the daemon's one port.
//!
//! There are no cookies, so `Host` and `Origin` grant nothing and are not checked.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{Request, State},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::post,
};
use jucode_outbox::log_failure;
use jucode_protocol::{Error, ErrorCode, limits::HANDSHAKE_SECONDS, text};
use jucode_store::{now_ms, random_hex};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{app::App, socket};

/// Anyone may post a pairing request, so it gets far less room than a frame.
const PAIR_BODY_BYTES: usize = 64 << 10;

/// Lets one page pair with several computers. No other route answers across origins.
const CROSS_ORIGIN: [(header::HeaderName, &str); 4] = [
    (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
    (header::ACCESS_CONTROL_ALLOW_METHODS, "POST"),
    (header::ACCESS_CONTROL_ALLOW_HEADERS, "content-type"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(crate) fn routes(app: Arc<App>) -> Router {
    let pairing = post(async |State(app): State<Arc<App>>, body| (CROSS_ORIGIN, pair(&app, body).await))
        .options(async || (StatusCode::NO_CONTENT, CROSS_ORIGIN))
        .fallback(async || Refusal::with_status(StatusCode::METHOD_NOT_ALLOWED, Error::bad_request("use POST")));
    Router::new().route("/api/pair", pairing).fallback(other).with_state(app)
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

#[derive(Deserialize)]
struct PairRequest {
    code: String,
    name: Option<String>,
}

#[derive(Serialize)]
struct NewDevice {
    device: String,
    name: String,
    token: String,
}

async fn pair(app: &Arc<App>, body: Body) -> Result<Json<NewDevice>, Refusal> {
    let read =
        tokio::time::timeout(Duration::from_secs(HANDSHAKE_SECONDS), axum::body::to_bytes(body, PAIR_BODY_BYTES));
    let body = read
        .await
        .map_err(|_| Error::bad_request(format!("the body did not arrive within {HANDSHAKE_SECONDS} s")))?
        .map_err(|_| Error::too_large(format!("a pairing request may be at most {} KiB", PAIR_BODY_BYTES >> 10)))?;
    let request: PairRequest = serde_json::from_str(&text::mend_json(&String::from_utf8_lossy(&body)))
        .map_err(|_| Error::bad_request("the body must be a JSON object with the strings `code` and `name`"))?;

    let code = app.codes.redeem(&request.code, now_ms())?;
    let token = random_hex(32);
    let paired = app.devices.pair(&request.name.unwrap_or_default(), token.as_bytes()).await;
    let device = paired.inspect_err(|_| app.codes.restore(code))?;
    Ok(Json(NewDevice { device: device.id, name: device.name, token }))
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
