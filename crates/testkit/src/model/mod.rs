//! A model on loopback that does what the user's message tells it to.

mod anthropic;
mod chat;
mod history;
mod responses;
mod server;
mod stream;

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;

use axum::http::HeaderMap;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::{Step, say, within};

/// Token counts, with the cached tokens among the input and the reasoning among the output.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    pub reasoning: u64,
}

/// What every reply reports.
pub const USAGE: Usage = Usage { input: 100, cached: 40, output: 10, reasoning: 4 };

/// A request that the model received.
#[derive(Clone, Debug)]
pub struct Recorded {
    /// Its path and query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Recorded {
    /// Whether it offers tools, as a turn's requests do and a title's does not.
    pub fn has_tools(&self) -> bool {
        self.body["tools"].as_array().is_some_and(|tools| !tools.is_empty())
    }

    /// The texts of its user messages, oldest first.
    pub fn user_messages(&self) -> Vec<String> {
        history::entries(&self.body).into_iter().filter(|entry| !entry.is_result).map(|entry| entry.text).collect()
    }

    /// The texts of its tool results, oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        history::entries(&self.body).into_iter().filter(|entry| entry.is_result).map(|entry| entry.text).collect()
    }
}

struct State {
    requests: Vec<Recorded>,
    /// How many earlier requests `requests` no longer has.
    forgotten: usize,
    without_tools: Step,
    /// How often each step of each script has been asked for.
    visits: HashMap<String, usize>,
    reached_gates: HashSet<String>,
    open_gates: HashSet<String>,
    open_streams: usize,
}

type Shared = watch::Sender<State>;

/// A server of Chat Completions, Responses and Anthropic Messages that follows a [`script`](crate::script).
pub struct ScriptedModel {
    address: SocketAddr,
    state: Shared,
    _server: AbortOnDropHandle<()>,
}

impl ScriptedModel {
    /// Starts it on a free port.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (requests, visits, reached_gates, open_gates) = Default::default();
        let without_tools = say("ok");
        let state = Shared::new(State {
            requests,
            forgotten: 0,
            without_tools,
            visits,
            reached_gates,
            open_gates,
            open_streams: 0,
        });
        let address = listener.local_addr().unwrap();
        let server = tokio::spawn(server::serve(listener, state.clone()));
        Self { address, state, _server: AbortOnDropHandle::new(server) }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// For another server to stand in front of.
    pub(crate) fn routes(&self) -> axum::Router {
        server::routes(self.state.clone())
    }

    /// The `base_url` for config.json.
    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Sets the answer to requests that offer no tools, such as those for a title; at first it is `ok`.
    pub fn answer_titles(&self, step: Step) {
        self.state.send_modify(|state| state.without_tools = step);
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Recorded> {
        self.state.borrow().requests.clone()
    }

    /// Frees the requests so far, of which a long run has gigabytes.
    pub fn forget_requests(&self) {
        self.state.send_modify(|state| {
            state.forgotten += state.requests.len();
            state.requests.clear();
        });
    }

    /// The requests so far that offer tools.
    pub fn turn_requests(&self) -> Vec<Recorded> {
        self.requests().into_iter().filter(Recorded::has_tools).collect()
    }

    /// The oldest request that matches, once there is one.
    pub async fn request(&self, matches: impl Fn(&Recorded) -> bool) -> Recorded {
        self.until("a matching request to the model", |state| state.requests.iter().any(&matches)).await;
        self.state.borrow().requests.iter().find(|request| matches(request)).unwrap().clone()
    }

    /// Waits until a reply has come to this [`gate`](crate::gate).
    pub async fn reached(&self, gate: &str) {
        self.until(&format!("the model reaches the gate {gate}"), |state| state.reached_gates.contains(gate)).await;
    }

    /// Lets replies pass this gate, now and from now on.
    pub fn open(&self, gate: &str) {
        self.state.send_modify(|state| state.open_gates.extend([gate.to_owned()]));
    }

    /// Waits until every reply has ended or been hung up on.
    pub async fn idle(&self) {
        self.until("the model's streams end", |state| state.open_streams == 0).await;
    }

    async fn until(&self, what: &str, check: impl FnMut(&State) -> bool) {
        within(what, self.state.subscribe().wait_for(check)).await.unwrap();
    }
}
