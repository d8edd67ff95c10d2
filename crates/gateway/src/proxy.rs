//! Lets another program use the gateway without holding the login: it gets a key that only the daemon's `/gw` takes.

use std::{
    collections::HashMap,
    fs,
    io::Write,
    net::SocketAddr,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use jucode_config::{Home, Secret};
use jucode_protocol::SessionId;
use jucode_store::{blocking, create_private_dir, private_file, random_hex};
use parking_lot::Mutex;
use reqwest::{Method, Response, StatusCode, header::HeaderMap};
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::Value;

use crate::{Account, GROUP_HEADER, Result, TURN_HEADER, http};

/// A key buys replies from models, and nothing else of the account.
const MODEL_ROUTES: [(Method, &str); 6] = [
    (Method::POST, "/v1/messages"),
    (Method::POST, "/v1/messages/count_tokens"),
    (Method::POST, "/v1/responses"),
    (Method::POST, "/v1/responses/compact"),
    (Method::POST, "/v1/chat/completions"),
    (Method::GET, "/v1/models"),
];
/// How the names start of the headers that are passed on. Any other might hold a key to another provider.
const PASSED_HEADERS: [&str; 16] = [
    "accept",
    "anthropic-",
    "content-encoding",
    "content-type",
    "conversation",
    "openai-beta",
    "originator",
    "session",
    "thread",
    "user-agent",
    "x-app",
    "x-claude-",
    "x-client-request-id",
    "x-codex-",
    "x-openai-subagent",
    "x-stainless-",
];
const GROUPS_LAST: Duration = Duration::from_secs(60);

/// The id of a session's latest turn. The session sets it, and whoever calls a model reads it.
#[derive(Clone, Debug, Default)]
pub struct LatestTurn(Arc<Mutex<Option<String>>>);

impl LatestTurn {
    /// Says that this turn has begun.
    pub fn set(&self, turn_id: &str) {
        *self.0.lock() = Some(turn_id.to_owned());
    }

    /// `None` before the first.
    pub fn get(&self) -> Option<String> {
        self.0.lock().clone()
    }
}

/// Whose key a request has.
#[derive(Clone, Default)]
pub struct Holder {
    /// `None` until a new session has its id.
    pub session: Option<SessionId>,
    turn: LatestTurn,
}

/// The keys that are in force, and the way from them to the gateway.
#[derive(Clone)]
pub struct Proxy(Arc<Inner>);

struct Inner {
    account: Account,
    address: SocketAddr,
    /// By a digest of the key, so that the time of a look-up tells nothing.
    holders: Mutex<HashMap<Vec<u8>, Holder>>,
    groups: Mutex<Option<(Instant, Arc<[Value]>)>>,
}

/// One process's key. Dropping this ends it.
pub struct Pass {
    proxy: Proxy,
    /// What the process sends in the place of an API key.
    pub key: Secret,
    /// Holds the key, among the daemon's secrets.
    pub key_file: PathBuf,
}

/// A request to a model.
pub struct Forwarded {
    /// Its method.
    pub method: Method,
    /// Its path and query, from `/v1` on.
    pub target: String,
    /// As the program sent them.
    pub headers: HeaderMap,
    /// The whole of it.
    pub body: Bytes,
}

impl Proxy {
    /// For the daemon that is reached at this address. It removes the files of dead keys (blocking).
    pub fn new(home: &Home, address: SocketAddr) -> Self {
        let _ = fs::remove_dir_all(key_folder(home));
        Self(Arc::new(Inner {
            account: Account::of(home),
            address,
            holders: Mutex::default(),
            groups: Mutex::default(),
        }))
    }

    /// A new key, unless this computer is signed out. The gateway is not asked.
    pub async fn issue(&self) -> Result<Pass> {
        self.0.account.login().await?;
        let (key, folder) = (Secret::new(&format!("jgw-{}", random_hex(24))), key_folder(&self.0.account.home));
        let pass = Pass { proxy: self.clone(), key, key_file: folder.join(random_hex(8)) };
        self.0.holders.lock().insert(fingerprint(pass.key.expose()), Holder::default());
        blocking(move || {
            create_private_dir(&folder)?;
            let file = private_file().append(true).open(&pass.key_file);
            let written = file.and_then(|mut file| file.write_all(pass.key.expose().as_bytes()));
            written.map_err(jucode_store::Error::io("write", &pass.key_file))?;
            Ok(pass)
        })
        .await
    }

    /// Who has this key, if it is in force.
    pub fn holder(&self, key: &str) -> Option<Holder> {
        self.0.holders.lock().get(&fingerprint(key)).cloned()
    }

    /// Whether a key may be used for this.
    pub fn serves(method: &Method, path: &str) -> bool {
        MODEL_ROUTES.iter().any(|route| route.0 == method && route.1 == path)
    }

    /// Sends a request on with the login, and returns once the answer's headers have come.
    pub async fn forward(&self, holder: &Holder, session_group: Option<&str>, request: Forwarded) -> Result<Response> {
        let (account, turn) = (&self.0.account, holder.turn.get());
        let settings = account.settings().await?;
        let group = match model_in(&request.body) {
            Some(model) => self.first_to_list(&model, [session_group, settings.group_of(&model)]).await?,
            None => None,
        };
        let url = format!("{}{}", settings.api_url, request.target);
        let send = async |token: &Secret| {
            let mut outgoing = http::request(request.method.clone(), &url, Some(token)).await?;
            let is_passed = |name: &str| PASSED_HEADERS.iter().any(|start| name.starts_with(start));
            for (name, value) in request.headers.iter().filter(|(name, _)| is_passed(name.as_str())) {
                outgoing = outgoing.header(name, value);
            }
            for (name, value) in [(TURN_HEADER, turn.as_deref()), (GROUP_HEADER, group)] {
                outgoing = value.into_iter().fold(outgoing, |outgoing, value| outgoing.header(name, value));
            }
            outgoing.body(request.body.clone()).send().await.map_err(|error| http::unreachable(&error))
        };
        let token = account.token().await?;
        match send(&token).await? {
            refused if refused.status() == StatusCode::UNAUTHORIZED => send(&account.replace(&token).await?).await,
            response => Ok(response),
        }
    }

    /// A failed look-up fails the request, which another group might bill at another rate.
    async fn first_to_list<'a>(&self, model: &str, wanted: [Option<&'a str>; 2]) -> Result<Option<&'a str>> {
        if wanted == [None, None] {
            return Ok(None);
        }
        let groups = self.groups().await?;
        let has_model = |group: &Value| group["models"].as_array().is_some_and(|models| models.contains(&model.into()));
        let has_id = |group: &Value, id: &str| group["id"] == id || id.parse().is_ok_and(|id: u64| group["id"] == id);
        Ok(wanted.into_iter().flatten().find(|id| groups.iter().any(|group| has_id(group, id) && has_model(group))))
    }

    async fn groups(&self) -> Result<Arc<[Value]>> {
        let known = self.0.groups.lock().clone();
        if let Some((_, groups)) = known.clone().filter(|(since, _)| since.elapsed() < GROUPS_LAST) {
            return Ok(groups);
        }
        let groups = match self.0.account.groups().await {
            Ok(groups) => groups.into(),
            Err(error) => known.ok_or(error)?.1,
        };
        *self.0.groups.lock() = Some((Instant::now(), groups.clone()));
        Ok(groups)
    }
}

impl Pass {
    /// Where the key works, with no `/v1`.
    pub fn base_url(&self) -> String {
        format!("http://{}/gw", self.proxy.0.address)
    }

    /// The host of that address, which no HTTP proxy may stand in front of.
    pub fn host(&self) -> String {
        self.proxy.0.address.ip().to_string()
    }

    /// Says whose requests come with it from now on.
    pub fn assign(&self, session: Option<SessionId>, turn: LatestTurn) {
        self.proxy.0.holders.lock().insert(fingerprint(self.key.expose()), Holder { session, turn });
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.proxy.0.holders.lock().remove(&fingerprint(self.key.expose()));
        let _ = fs::remove_file(&self.key_file);
    }
}

fn key_folder(home: &Home) -> PathBuf {
    home.daemon().join("gateway-keys")
}

fn fingerprint(key: &str) -> Vec<u8> {
    digest(&SHA256, key.as_bytes()).as_ref().to_vec()
}

fn model_in(body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Named {
        model: String,
    }
    serde_json::from_slice(body).ok().map(|Named { model }| model)
}
