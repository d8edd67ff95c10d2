//! The `/gw` route, and the upload of usage.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use jucode_gateway::{Account, Error, Forwarded, Proxy};
use serde_json::json;

use crate::{app::App, http::bearer};

const MAX_BODY_BYTES: usize = 64 << 20;
const FIRST_UPLOAD_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_UPLOAD_PAUSE: Duration = Duration::from_secs(15 * 60);
/// They speak of the connection to the gateway, or would lead a program past the proxy.
const WITHHELD_HEADERS: [header::HeaderName; 4] =
    [header::CONNECTION, header::TRANSFER_ENCODING, header::SET_COOKIE, header::LOCATION];

/// The key is checked before the body is read. The answer is streamed, and a program that hangs up ends it.
pub(crate) async fn proxy(State(app): State<Arc<App>>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let Some(holder) = keys(&parts.headers).find_map(|key| app.proxy.holder(key)) else {
        return refusal(StatusCode::UNAUTHORIZED, "This is not the key of a running JuCode session.");
    };
    let target = parts.uri.path_and_query().and_then(|target| target.as_str().strip_prefix("/gw")).unwrap_or_default();
    if !Proxy::serves(&parts.method, target.split('?').next().unwrap_or_default()) {
        return refusal(StatusCode::NOT_FOUND, "A session's key works only on the routes of models.");
    }
    let Ok(body) = to_bytes(body, MAX_BODY_BYTES).await else {
        return refusal(StatusCode::PAYLOAD_TOO_LARGE, "A request to a model may have at most 64 MiB.");
    };
    let group = holder.session.as_ref().and_then(|session| app.sessions.group_of(session));
    let request = Forwarded { method: parts.method, target: target.to_owned(), headers: parts.headers, body };
    match app.proxy.forward(&holder, group.as_deref(), request).await {
        Ok(answer) => {
            let (status, mut headers) = (answer.status(), answer.headers().clone());
            WITHHELD_HEADERS.iter().for_each(|name| drop(headers.remove(name)));
            (status, headers, Body::from_stream(answer.bytes_stream())).into_response()
        }
        Err(error) if error.is_passing() => refusal(StatusCode::BAD_GATEWAY, &error.to_string()),
        // After a 401 or a 403, both programs try again, and then advise a login of their own.
        Err(error) => refusal(StatusCode::BAD_REQUEST, &error.to_string()),
    }
}

fn keys(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    bearer(headers).into_iter().chain(headers.get("x-api-key").and_then(|key| key.to_str().ok()))
}

/// In a shape that the clients of both model APIs show.
fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"type": "error", "error": {"type": "jucode_proxy_error", "message": message}})))
        .into_response()
}

/// Sends what is unsent now, and again after each turn, until it is dropped.
pub(crate) async fn upload_usage(app: &App) {
    let (account, mut pause) = (Account::of(&app.home), FIRST_UPLOAD_PAUSE);
    loop {
        match account.upload_usage().await {
            Ok(()) | Err(Error::SignedOut(_)) => {
                pause = FIRST_UPLOAD_PAUSE;
                app.turn_ended.notified().await;
            }
            Err(error) => {
                tracing::info!("usage is sent later: {error}");
                let _ = tokio::time::timeout(pause, app.turn_ended.notified()).await;
                pause = LONGEST_UPLOAD_PAUSE.min(pause * 2);
            }
        }
    }
}
