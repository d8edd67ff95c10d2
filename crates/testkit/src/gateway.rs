//! The JuCode gateway on loopback: its sign-in, its API, and a scripted model behind both.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use axum::body::{Body, to_bytes};
use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::{Daemon, Recorded, ScriptedModel, within};

const TOKEN: &str = "/v1/oauth/token";
const REVOKE: &str = "/v1/oauth/revoke";
/// Every other path needs a live access token.
const PUBLIC: [&str; 3] = [TOKEN, REVOKE, "/v1/skills/marketplace"];

type Answer = Arc<dyn Fn(&Recorded) -> Response + Send + Sync>;

#[derive(Default)]
struct Books {
    requests: Vec<Recorded>,
    answers: HashMap<String, Answer>,
    held: HashSet<String>,
    /// The query of the sign-in page that gave each code.
    codes: HashMap<String, HashMap<String, String>>,
    access_tokens: HashSet<String>,
    refresh_tokens: HashSet<String>,
    pairs: usize,
}

/// A gateway whose codes and refresh tokens work once. Any path can be given another answer, or be held up.
pub struct Gateway {
    /// The model behind it, which sees only requests that had a live token.
    pub model: ScriptedModel,
    address: SocketAddr,
    books: watch::Sender<Books>,
    _server: AbortOnDropHandle<()>,
}

impl Gateway {
    /// Starts one, and makes it the gateway of this home, which is signed out.
    pub async fn of(daemon: &mut Daemon) -> Self {
        let (model, books) = (ScriptedModel::start().await, watch::Sender::new(Books::default()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let front = middleware::from_fn_with_state(books.clone(), front);
        let routes = Router::new().fallback_service(model.routes()).layer(front);
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        let gateway = Self { model, address, books, _server: AbortOnDropHandle::new(server) };
        daemon.configure(json!({"jucode_api_url": gateway.url(), "jucode_web_url": gateway.url()}));
        gateway.reply("/v1/models", 200, json!({"data": []}));
        gateway.reply("/v1/open/groups", 200, json!({"groups": []}));
        gateway.reply("/v1/oauth/agent-usage", 200, json!({}));
        gateway.reply("/v1/oauth/agent-usage/charges", 200, json!({"items": []}));
        gateway.reply("/v1/skills/marketplace", 200, json!({"skills": [], "default_skill_ids": []}));
        gateway
    }

    /// The same, with a login that lasts an hour.
    pub async fn signed_in(daemon: &mut Daemon) -> Self {
        let gateway = Self::of(daemon).await;
        gateway.sign_in(daemon, 3600);
        gateway
    }

    /// Its `jucode_api_url`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Writes an auth.json whose access token has so many seconds left, and returns its login.
    pub fn sign_in(&self, daemon: &Daemon, seconds_left: i64) -> Value {
        let mut login = Value::Null;
        self.books.send_modify(|books| login = books.new_pair());
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs().cast_signed();
        (login["access_expires_at"], login["refresh_expires_at"]) = (json!(now + seconds_left), json!(now + 86_400));
        fs::write(daemon.home.join(".jucode/auth.json"), json!({"jucode": login}).to_string()).unwrap();
        login
    }

    /// Refuses every access token that it has given so far.
    pub fn expire_access_tokens(&self) {
        self.books.send_modify(|books| books.access_tokens.clear());
    }

    /// From now on, this function answers a path. A path outside `/v1` and `/tools` needs no token.
    pub fn answer<T: IntoResponse>(&self, path: &str, answer: impl Fn(&Recorded) -> T + Send + Sync + 'static) {
        let answer: Answer = Arc::new(move |request| answer(request).into_response());
        self.books.send_modify(|books| drop(books.answers.insert(path.to_owned(), answer)));
    }

    /// From now on, a path is answered with this status and the JSON that this function gives.
    pub fn answer_json(&self, path: &str, answer: impl Fn(&Recorded) -> (u16, Value) + Send + Sync + 'static) {
        self.answer(path, move |request| json_response(answer(request)));
    }

    /// From now on, a path is answered with this status and JSON.
    pub fn reply(&self, path: &str, status: u16, body: Value) {
        self.answer_json(path, move |_| (status, body.clone()));
    }

    /// Gives the token path, or a model's, its own behaviour back.
    pub fn restore(&self, path: &str) {
        self.books.send_modify(|books| drop(books.answers.remove(path)));
    }

    /// Requests for a path are recorded, and then wait until [`Gateway::release`].
    pub fn hold(&self, path: &str) {
        self.books.send_modify(|books| books.held.extend([path.to_owned()]));
    }

    /// Ends a [`Gateway::hold`].
    pub fn release(&self, path: &str) {
        self.books.send_modify(|books| books.held.retain(|held| held != path));
    }

    /// The requests so far whose path starts so, oldest first.
    pub fn requests(&self, start: &str) -> Vec<Recorded> {
        self.books.borrow().requests.iter().filter(|request| request.path.starts_with(start)).cloned().collect()
    }

    /// The first so many requests for exactly this path, once they have come.
    pub async fn first(&self, count: usize, path: &str) -> Vec<Recorded> {
        let of = |books: &Books| books.requests.iter().filter(|it| it.path == path).take(count).cloned().collect();
        let mut books = self.books.subscribe();
        let enough = books.wait_for(|books| Vec::len(&of(books)) == count);
        of(&within(&format!("{count} requests for {path}"), enough).await.unwrap())
    }

    /// Does what a user does on this sign-in page, and returns the address to which the browser is then sent.
    pub fn approve(&self, page: &str) -> String {
        assert!(page.starts_with(&format!("{}/cli/oauth?", self.url())), "{page}");
        let Query::<HashMap<String, String>>(query) = Query::try_from_uri(&page.parse().unwrap()).unwrap();
        let fixed = ["response_type", "client_id", "code_challenge_method"].map(|name| query[name].as_str());
        assert_eq!(fixed, ["code", "jucode-cli", "S256"]);
        let code = format!("code-{}", query["code_challenge"]);
        let address = format!("{}?code={code}&state={}", query["redirect_uri"], query["state"]);
        self.books.send_modify(|books| drop(books.codes.insert(code, query)));
        address
    }
}

impl Books {
    fn new_pair(&mut self) -> Value {
        self.pairs += 1;
        let [access, refresh] = ["access", "refresh"].map(|kind| format!("mock-{kind}-token-{:04}", self.pairs));
        self.access_tokens.insert(access.clone());
        self.refresh_tokens.insert(refresh.clone());
        json!({"access_token": access, "refresh_token": refresh})
    }

    fn grant(&mut self, asked: &Value) -> (u16, Value) {
        let text = |name: &str| asked[name].as_str().unwrap_or_default();
        let is_proven = |page: HashMap<String, String>| {
            page["code_challenge"] == URL_SAFE_NO_PAD.encode(digest(&SHA256, text("code_verifier").as_bytes()))
                && page["redirect_uri"] == text("redirect_uri")
        };
        let is_granted = match (text("client_id"), text("grant_type")) {
            ("jucode-cli", "authorization_code") => self.codes.remove(text("code")).is_some_and(is_proven),
            ("jucode-cli", "refresh_token") => self.refresh_tokens.remove(text("refresh_token")),
            _ => false,
        };
        if is_granted { (200, self.new_pair()) } else { (400, json!({"error": "invalid_grant"})) }
    }

    /// `None` leaves the request to the model.
    fn respond(&mut self, path: &str, request: &Recorded) -> Option<Response> {
        let token = request.headers.get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let is_guarded = (path.starts_with("/v1/") || path.starts_with("/tools/")) && !PUBLIC.contains(&path);
        if is_guarded && !token.is_some_and(|token| self.access_tokens.contains(token)) {
            return Some(json_response((401, json!({"error": {"message": "the token is not valid"}}))));
        }
        match (self.answers.get(path), path) {
            (Some(answer), _) => Some(answer(request)),
            (_, TOKEN) => Some(json_response(self.grant(&request.body))),
            (_, REVOKE) => {
                self.refresh_tokens.retain(|token| request.body["refresh_token"] != **token);
                Some(StatusCode::NO_CONTENT.into_response())
            }
            _ => None,
        }
    }
}

async fn front(State(books): State<watch::Sender<Books>>, request: Request, model: Next) -> Response {
    let (parts, body) = request.into_parts();
    let bytes = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let (path, body) = (parts.uri.path(), serde_json::from_slice(&bytes).unwrap_or_default());
    let recorded = Recorded { path: parts.uri.to_string(), headers: parts.headers.clone(), body };
    books.send_modify(|books| books.requests.push(recorded.clone()));
    books.subscribe().wait_for(|books| !books.held.contains(path)).await.unwrap();
    let mut response = None;
    books.send_modify(|books| response = books.respond(path, &recorded));
    match response {
        Some(response) => response,
        None => model.run(Request::from_parts(parts, Body::from(bytes))).await,
    }
}

fn json_response((status, body): (u16, Value)) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}
