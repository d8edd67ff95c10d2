//! A decision model on loopback. It refuses what the schema of TypeSafe's System One API refuses.

use std::collections::VecDeque;
use std::net::SocketAddr;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::{Recorded, within};

/// What the router does with one request.
#[derive(Clone, Debug)]
pub enum Decision {
    /// Chooses this, with this confidence.
    Choose(&'static str, f64),
    /// Answers with this HTTP status, and allows a retry at once.
    Fail(u16),
    /// Never answers.
    Stall,
}

#[derive(Default)]
struct Script {
    decisions: VecDeque<Decision>,
    requests: Vec<Recorded>,
}

/// Makes the decisions that it is given, in order, and then chooses `done`.
pub struct ScriptedRouter {
    address: SocketAddr,
    script: watch::Sender<Script>,
    _server: AbortOnDropHandle<()>,
}

impl ScriptedRouter {
    /// Starts it on a free port.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, script) = (listener.local_addr().unwrap(), watch::Sender::default());
        let routes = Router::new().route("/v1/systemone", post(answer)).with_state(script.clone());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { address, script, _server: AbortOnDropHandle::new(server) }
    }

    /// The `router.base_url` for config.json.
    pub fn base_url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Adds decisions to those still to be made.
    pub fn decide(&self, decisions: &[Decision]) {
        self.script.send_modify(|script| script.decisions.extend(decisions.iter().cloned()));
    }

    /// Adds confident choices.
    pub fn choose(&self, choices: &[&'static str]) {
        self.decide(&choices.iter().map(|choice| Decision::Choose(choice, 0.9)).collect::<Vec<_>>());
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Recorded> {
        self.script.borrow().requests.clone()
    }

    /// Waits until every decision has been asked for.
    pub async fn exhausted(&self) {
        within("the router is asked", self.script.subscribe().wait_for(|it| it.decisions.is_empty())).await.unwrap();
    }
}

async fn answer(
    State(script): State<watch::Sender<Script>>,
    uri: Uri,
    headers: HeaderMap,
    body: Json<Value>,
) -> Response {
    let Json(body) = body;
    if let Some(field) = invalid_field(&body) {
        let detail = json!([{"loc": ["body", field], "msg": format!("{field} is invalid"), "type": "value_error"}]);
        return (StatusCode::UNPROCESSABLE_ENTITY, Json(json!({"detail": detail}))).into_response();
    }
    let mut next = None;
    script.send_modify(|script| {
        script.requests.push(Recorded { path: uri.to_string(), headers, body: body.clone() });
        next = script.decisions.pop_front();
    });
    let (choice, confidence) = match next.unwrap_or(Decision::Choose("done", 0.9)) {
        Decision::Choose(choice, confidence) => (choice, confidence),
        Decision::Fail(status) => {
            let refusal = Json(json!({"detail": "scripted failure"}));
            return (StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], refusal).into_response();
        }
        Decision::Stall => std::future::pending().await,
    };
    let answer = |(name, question): (&String, &Value)| {
        let names = question["criteria"].as_object().unwrap().keys();
        let probabilities: Map<_, _> = names.map(|name| (name.clone(), json!(f64::from(name == choice)))).collect();
        (
            name.clone(),
            json!({"type": "choice", "choice": choice, "confidence": confidence, "probabilities": probabilities}),
        )
    };
    let answers: Map<_, _> = body["questions"].as_object().unwrap().iter().map(answer).collect();
    Json(json!({"model": "jev-scripted", "answers": answers, "usage": {"input_tokens": 7, "output_tokens": 1}}))
        .into_response()
}

fn invalid_field(body: &Value) -> Option<&'static str> {
    let is_content = |value: &Value| value.is_string() || value.is_object() || value.is_array();
    let is_optional_content = |value: &Value| value.is_null() || is_content(value);
    let is_choice = |question: &Value| {
        let criteria = question["criteria"].as_object().is_some_and(|it| it.values().all(is_optional_content));
        question["type"] == "choice" && is_optional_content(&question["instructions"]) && criteria
    };
    let questions = body["questions"].as_object().is_some_and(|it| !it.is_empty() && it.values().all(is_choice));
    let fields =
        [("model", body["model"].is_string()), ("state", is_content(&body["state"])), ("questions", questions)];
    fields.into_iter().find(|(_, is_valid)| !is_valid).map(|(field, _)| field)
}
