//! The routes by which a browser gets in: it trades a short-lived code for a token.

use std::{sync::Arc, time::Duration};

use axum::{Json, body::Body, extract::State, http::HeaderMap};
use jucode_protocol::{Error, limits::HANDSHAKE_SECONDS, text};
use jucode_store::{now_ms, random_hex};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    app::App,
    http::{Refusal, bearer, read_body},
};

/// Anyone may post these requests, so they get far less room than a frame.
const BODY_BYTES: usize = 64 << 10;

#[derive(Deserialize)]
struct Offer {
    code: String,
    name: Option<String>,
}

/// `POST /api/pair`.
pub(crate) async fn pair(State(app): State<Arc<App>>, body: Body) -> Result<Json<Value>, Refusal> {
    let offer = read_offer(body).await?;
    let token = random_hex(32);
    let device = app.pair_device(&offer.code, offer.name.as_deref(), token.as_bytes()).await?;
    Ok(Json(json!({"device": device.id, "name": device.name, "token": token})))
}

/// `POST /api/login`.
pub(crate) async fn login(State(app): State<Arc<App>>, body: Body) -> Result<Json<Value>, Refusal> {
    app.login_codes.redeem(&read_offer(body).await?.code, now_ms())?;
    Ok(Json(json!({"token": app.token.current()})))
}

/// `GET /api/v1/auth/status`. A browser can't see why its WebSocket was refused.
pub(crate) async fn status(State(app): State<Arc<App>>, headers: HeaderMap) -> Json<Value> {
    Json(json!({"authenticated": bearer(&headers).is_some_and(|token| app.identify(token).is_some())}))
}

async fn read_offer(body: Body) -> Result<Offer, Error> {
    let body = read_body(body, BODY_BYTES, Duration::from_secs(HANDSHAKE_SECONDS)).await?;
    serde_json::from_str(&text::mend_json(&body))
        .map_err(|_| Error::bad_request("the body must be a JSON object whose `code` and `name` are strings"))
}
