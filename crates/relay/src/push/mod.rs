//! `POST /push`: sends a host's notification on, if the host may.

mod encrypt;
mod getui;
mod outbound;
mod vapid;
mod web;

use std::{sync::Arc, time::Instant};

use axum::{
    body::to_bytes,
    extract::{Request, State},
    http::StatusCode,
};
use jucode_config::Home;
use jucode_link::{HostId, PushRequest, SIGNATURE_HEADER};
use jucode_protocol::PushSubscription;
use jucode_store::now_ms;
use serde::{Deserialize, Serialize};

pub(crate) use self::{encrypt::LARGEST_PAYLOAD, getui::DEFAULT_INTENT};
use self::{getui::Getui, outbound::Outbound, vapid::Vapid, web::WebPush};
use crate::{App, options::PushOptions, routes::Refusal};

/// Room for a subscription, and a payload in which every character is escaped.
const REQUEST_BYTES: usize = 32 << 10;

pub(crate) struct Push {
    web: WebPush,
    getui: Option<Getui>,
    outbound: Outbound,
}

impl Push {
    pub(crate) fn new(home: &Home, options: PushOptions) -> anyhow::Result<Self> {
        let key_file = options.push_key.unwrap_or_else(|| home.daemon().join("relay-push-key.pem"));
        let web = WebPush { vapid: Vapid::load(&key_file, options.push_contact)?, also_allowed: options.push_origin };
        Ok(Self {
            web,
            getui: Getui::from_env(options.getui_url, options.getui_intent)?,
            outbound: Outbound::default(),
        })
    }

    pub(crate) fn public_key(&self) -> &str {
        &self.web.vapid.public_key
    }
}

/// Whether a host may send a notification now.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Standing {
    Admitted,
    TooOften,
    Offline,
}

/// Counts a notification of a host that is connected to this relay.
pub(crate) fn admit(app: &App, host: HostId) -> Standing {
    if app.push_rate.admits(host, Instant::now()) { Standing::Admitted } else { Standing::TooOften }
}

pub(crate) async fn post(State(app): State<Arc<App>>, request: Request) -> Result<StatusCode, Refusal> {
    let (provider, sent) = match authenticate(&app, request).await {
        Ok(push) if matches!(push.subscription, PushSubscription::Web { .. }) => ("web", send(&app, push).await),
        Ok(push) => ("getui", send(&app, push).await),
        Err(refusal) => ("unknown", Err(refusal)),
    };
    let status = sent.as_ref().map_or_else(|refusal| refusal.status, |()| StatusCode::NO_CONTENT);
    tracing::debug!(provider, status = status.as_u16(), "answered a request for a notification");
    app.metrics.pushed(provider, status.as_u16());
    sent.map(|()| status)
}

async fn authenticate(app: &App, request: Request) -> Result<PushRequest, Refusal> {
    let signature = request.headers().get(SIGNATURE_HEADER).and_then(|value| value.to_str().ok()?.parse().ok());
    let body = tokio::time::timeout(app.limits.handshake, to_bytes(request.into_body(), REQUEST_BYTES)).await;
    let body = body.map_err(|_| bad_request("the request did not arrive in time"))?;
    let body = body.map_err(|_| bad_request(format!("the request is cut off, or over {REQUEST_BYTES} bytes")))?;
    let push: PushRequest =
        serde_json::from_slice(&body).map_err(|error| bad_request(format!("the request is malformed: {error}")))?;
    if !signature.is_some_and(|signature| push.key.verify_push(&body, &signature)) {
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, "X-JuCode-Signature is missing or wrong"));
    }
    let skew = app.limits.push_skew;
    if u128::from(push.ts.abs_diff(now_ms())) > skew.as_millis() {
        let reason = format!("`ts` is over {} s from the relay's time: check the computer's clock", skew.as_secs());
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, reason));
    }
    Ok(push)
}

async fn send(app: &App, PushRequest { key, subscription, payload, .. }: PushRequest) -> Result<(), Refusal> {
    let (host, text, Push { web, getui, outbound }) = (key.id(), payload.to_string(), &app.push);
    if text.len() > app.limits.max_push_bytes.into() {
        return Err(bad_request(format!("a payload may be at most {} bytes", app.limits.max_push_bytes)));
    }
    match standing(app, host).await {
        Standing::Admitted => {}
        Standing::Offline => {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "this host is not connected to the relay"));
        }
        Standing::TooOften => {
            return Err(Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too many notifications from this host in a minute",
            ));
        }
    }
    match (subscription, getui) {
        (PushSubscription::Web { endpoint, keys }, _) => web.send(outbound, &endpoint, &keys, text.as_bytes()).await,
        (PushSubscription::Getui { client_id, .. }, Some(getui)) => {
            getui.send(outbound, host, &client_id, payload).await
        }
        (PushSubscription::Getui { .. }, None) => {
            Err(Refusal::new(StatusCode::NOT_IMPLEMENTED, "Getui is not set up on this relay"))
        }
    }
}

async fn standing(app: &App, host: HostId) -> Standing {
    match (app.hub.find(host), &app.cluster) {
        (Some(_), _) => admit(app, host),
        (None, Some(cluster)) => cluster.standing(host).await.unwrap_or(Standing::Offline),
        (None, None) => Standing::Offline,
    }
}

fn bad_request(reason: impl Into<String>) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, reason)
}

fn bad_gateway(reason: impl Into<String>) -> Refusal {
    Refusal::new(StatusCode::BAD_GATEWAY, reason)
}
