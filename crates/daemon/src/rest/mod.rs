//! `/api/v1`: the op table over HTTP, and routes that suit curl. They send ops too, so a socket's rights apply.

mod caller;
mod cells;
mod downloads;
mod input;
mod messages;
mod wait;

use std::{panic::AssertUnwindSafe, sync::Arc};

use axum::{
    Extension, Json, Router,
    body::Body,
    extract::{Request, State},
    http::{HeaderName, HeaderValue, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bytes::Bytes;
use futures_util::FutureExt;
use jucode_protocol::{Envelope, Error, SessionList, SessionPage};
use serde::Deserialize;

use self::{
    caller::Caller,
    input::{InPath, InQuery, read_text},
};
use crate::{app::App, http::Refusal, metrics};

const PAGE_ROWS: usize = 200;
/// An answer may hold what a model or a cell wrote, which must never run with the page's origin.
const INERT: [(HeaderName, &str); 3] = [
    (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

/// The routes that need a token. `crates/protocol/src/generate/openapi.rs` describes each.
pub(crate) fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    Router::new()
        .route("/api/v1/ops/{op}", post(op))
        .route("/api/v1/sessions", get(sessions))
        .route("/api/v1/sessions/{session}/messages", post(messages::send))
        .route("/api/v1/sessions/{session}/admissions/{key}", get(messages::result))
        .route("/api/v1/sessions/{session}/cells", post(cells::run))
        .route("/api/v1/sessions/{session}/cells/{cell}", get(cells::read))
        .route("/api/v1/sessions/{session}/notebook.ipynb", get(downloads::notebook))
        .route("/api/v1/agents/{agent}/messages", post(messages::tell_agent))
        .route("/api/v1/artifacts/{version}", get(downloads::artifact))
        .route("/api/v1/openapi.json", get(downloads::openapi))
        .route("/api/v1/metrics", get(metrics::serve))
        .route_layer(middleware::from_fn_with_state(app.clone(), guard))
}

/// Checks the token before anything else is read.
async fn guard(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let mut response = match Caller::of(&app, &request) {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            contain_panic(next.run(request)).await
        }
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().extend(INERT.map(|(name, value)| (name, HeaderValue::from_static(value))));
    app.metrics.answered(response.status());
    response
}

async fn contain_panic(handler: impl Future<Output = Response>) -> Response {
    let failed = |_| Refusal::from(Error::internal("a route's handler panicked")).into_response();
    AssertUnwindSafe(handler).catch_unwind().await.unwrap_or_else(failed)
}

/// `POST /api/v1/ops/<op>`.
async fn op(Extension(caller): Extension<Caller>, InPath(op): InPath<String>, body: Body) -> Result<Response, Refusal> {
    let envelope = Envelope::read_posted(&op, &read_text(body).await?, caller.role());
    let reply = caller.send(envelope).await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], Bytes::from(reply)).into_response())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Paging {
    limit: Option<usize>,
    cursor: Option<String>,
}

/// `GET /api/v1/sessions`.
async fn sessions(
    Extension(caller): Extension<Caller>,
    InQuery(Paging { limit, cursor }): InQuery<Paging>,
) -> Result<Json<SessionPage>, Refusal> {
    let page = caller.call(&SessionList { limit: limit.or(Some(PAGE_ROWS)), cursor }).await?;
    Ok(Json(SessionPage {
        sessions: page.sessions,
        has_more: page.next_cursor.is_some(),
        next_cursor: page.next_cursor,
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[tokio::test]
    async fn an_internal_failure_shows_its_request_id_and_nothing_of_its_cause() {
        let panicked = contain_panic(async { panic!("the cause") }).await;
        for response in [panicked, Refusal::from(Error::internal("the cause")).into_response()] {
            assert_eq!(response.status(), 500);
            let request_id = response.headers()["x-request-id"].to_str().unwrap().to_owned();
            let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
            let error = "the daemon failed; its log has the cause, under this request_id";
            let expected = json!({"error": error, "code": "internal", "request_id": request_id});
            assert_eq!(serde_json::from_slice::<Value>(&body).unwrap(), expected);
        }
    }
}
