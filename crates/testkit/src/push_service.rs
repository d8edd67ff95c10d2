//! A browser's push service and Getui, on loopback. It decrypts with a library that the relay does not use.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use parking_lot::Mutex;
use ring::{digest, rand, signature};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use web_push_native::p256::{SecretKey, elliptic_curve::sec1::ToEncodedPoint};

use crate::within;

const GETUI_APP_ID: &str = "test-app";
const GETUI_APP_KEY: &str = "test-app-key";
const GETUI_MASTER_SECRET: &str = "test-master-secret";
const GETUI_TOKEN_EXPIRED: u32 = 10001;
const DAY_SECONDS: u64 = 24 * 60 * 60;

/// A notification that the service took.
#[derive(Debug)]
pub struct Push {
    /// The subscription's endpoint, or Getui's client id.
    pub to: String,
    /// The decrypted payload, or the whole of the request to Getui.
    pub payload: Value,
    /// The VAPID key that signed it, or Getui's token.
    pub signer: String,
}

/// Like Apple's, it answers 403 to a VAPID token that is wrong, or whose contact nobody could reach.
pub struct PushService {
    service: Arc<Service>,
    taken: mpsc::UnboundedReceiver<Push>,
    _server: AbortOnDropHandle<()>,
}

struct Service {
    origin: String,
    browsers: Mutex<Vec<(SecretKey, [u8; 16])>>,
    /// By endpoint or client id: the status, or Getui's code, and the reason.
    refusals: Mutex<HashMap<String, (u16, String)>>,
    getui_tokens: Mutex<Vec<String>>,
    taken: mpsc::UnboundedSender<Push>,
}

impl PushService {
    /// Starts one on a free port.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (origin, (sender, taken)) =
            (format!("http://{}", listener.local_addr().unwrap()), mpsc::unbounded_channel());
        let (browsers, refusals, getui_tokens) = Default::default();
        let service = Arc::new(Service { origin, browsers, refusals, getui_tokens, taken: sender });
        let routes = Router::new()
            .route("/browser/{number}", post(web_push))
            .route(&format!("/v2/{GETUI_APP_ID}/auth"), post(getui_auth))
            .route(&format!("/v2/{GETUI_APP_ID}/push/single/cid"), post(getui_push))
            .with_state(service.clone());
        let server = tokio::spawn(async move { axum::serve(listener, routes).await.unwrap() });
        Self { service, taken, _server: AbortOnDropHandle::new(server) }
    }

    /// What a relay's `--push-origin` takes.
    pub fn origin(&self) -> String {
        self.service.origin.clone()
    }

    /// A new browser's subscription: `{endpoint, keys: {p256dh, auth}}`.
    pub fn subscribe(&self) -> Value {
        let (key, auth) = (SecretKey::from_slice(&random::<32>()).unwrap(), random());
        let public = key.public_key().to_encoded_point(false);
        let mut browsers = self.service.browsers.lock();
        let endpoint = format!("{}/browser/{}", self.service.origin, browsers.len());
        browsers.push((key, auth));
        json!({"endpoint": endpoint, "keys": {"p256dh": BASE64.encode(public), "auth": BASE64.encode(auth)}})
    }

    /// From now on answers for this subscription with a status, or Getui's code. A redirect leads to `reason`.
    pub fn refuse(&self, subscription: &Value, status: u16, reason: &str) {
        let to = subscription["endpoint"].as_str().or(subscription["client_id"].as_str()).unwrap();
        self.service.refusals.lock().insert(to.to_owned(), (status, reason.to_owned()));
    }

    /// Ends the tokens that Getui has given out.
    pub fn expire_getui_tokens(&self) {
        self.service.getui_tokens.lock().clear();
    }

    /// Waits for the next notification.
    pub async fn next(&mut self) -> Push {
        within("a notification", self.taken.recv()).await.unwrap()
    }

    /// Whether every notification so far has been read with [`PushService::next`].
    pub fn is_empty(&self) -> bool {
        self.taken.is_empty()
    }

    pub(crate) fn getui_environment() -> Vec<(&'static str, String)> {
        let names = ["GETUI_APP_ID", "GETUI_APP_KEY", "GETUI_MASTER_SECRET"];
        names.into_iter().zip([GETUI_APP_ID, GETUI_APP_KEY, GETUI_MASTER_SECRET].map(str::to_owned)).collect()
    }
}

async fn web_push(
    service: State<Arc<Service>>,
    Path(number): Path<usize>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let refuse = |status, reason: &str| (StatusCode::from_u16(status).unwrap(), Json(json!({"reason": reason})));
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let to = format!("{}/browser/{number}", service.origin);
    let Some(signer) = vapid_signer(header("authorization"), &service.origin) else {
        return refuse(403, "BadJwtToken").into_response();
    };
    if let Some((status, reason)) = service.refusals.lock().get(&to) {
        return ([(header::LOCATION, reason)], refuse(*status, reason)).into_response();
    }
    if header("content-encoding") != "aes128gcm" || header("ttl").parse::<u32>().is_err() || body.len() > 4096 {
        return refuse(400, "BadWebPushRequest").into_response();
    }
    let (key, auth) = service.browsers.lock()[number].clone();
    let payload = web_push_native::decrypt(body.into(), &key, &auth.into()).expect("the browser can decrypt the push");
    service.taken.send(Push { to, payload: serde_json::from_slice(&payload).unwrap(), signer }).unwrap();
    StatusCode::CREATED.into_response()
}

/// The key in an `Authorization` header that is right by RFC 8292.
fn vapid_signer(authorization: &str, origin: &str) -> Option<String> {
    let (token, key) = authorization.strip_prefix("vapid t=")?.split_once(", k=")?;
    let (signed, signature) = token.rsplit_once('.')?;
    let verifier = signature::UnparsedPublicKey::new(&signature::ECDSA_P256_SHA256_FIXED, BASE64.decode(key).ok()?);
    verifier.verify(signed.as_bytes(), &BASE64.decode(signature).ok()?).ok()?;
    let parse = |part| serde_json::from_slice::<Value>(&BASE64.decode(part).ok()?).ok();
    let (head, claims) = signed.split_once('.').and_then(|(head, claims)| parse(head).zip(parse(claims)))?;
    let (contact, now) = (claims["sub"].as_str()?, SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs());
    let is_reachable = ["mailto:", "https://"].iter().any(|scheme| contact.starts_with(scheme))
        && !["localhost", ".local", ".invalid"].iter().any(|name| contact.trim_end_matches('/').ends_with(name));
    let is_current = (now..now + DAY_SECONDS).contains(&claims["exp"].as_u64()?);
    (head["alg"] == "ES256" && claims["aud"] == origin && is_reachable && is_current).then(|| key.to_owned())
}

async fn getui_auth(service: State<Arc<Service>>, Json(request): Json<Value>) -> Json<Value> {
    let signed = format!("{GETUI_APP_KEY}{}{GETUI_MASTER_SECRET}", request["timestamp"].as_str().unwrap());
    if request["appkey"] != GETUI_APP_KEY
        || request["sign"] != hex::encode(digest::digest(&digest::SHA256, signed.as_bytes()))
    {
        return Json(json!({"code": 20001, "msg": "sign is invalid"}));
    }
    let token = hex::encode(random::<16>());
    service.getui_tokens.lock().push(token.clone());
    Json(json!({"code": 0, "msg": "success", "data": {"token": token}}))
}

async fn getui_push(service: State<Arc<Service>>, headers: HeaderMap, Json(payload): Json<Value>) -> Json<Value> {
    let signer = headers["token"].to_str().unwrap().to_owned();
    let to = payload["audience"]["cid"][0].as_str().unwrap().to_owned();
    if !service.getui_tokens.lock().contains(&signer) {
        return Json(json!({"code": GETUI_TOKEN_EXPIRED, "msg": "token is invalid"}));
    }
    if let Some((code, reason)) = service.refusals.lock().get(&to) {
        return Json(json!({"code": code, "msg": reason}));
    }
    service.taken.send(Push { to, payload, signer }).unwrap();
    Json(json!({"code": 0, "msg": "success"}))
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    rand::SecureRandom::fill(&rand::SystemRandom::new(), &mut bytes).unwrap();
    bytes
}
