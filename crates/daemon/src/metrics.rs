//! What `/api/v1/metrics` shows: sums alone, and nothing of any one session or client.

use std::sync::Arc;

use axum::{
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use jucode_protocol::{Outcome, SessionState};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::{ConstGauge, Gauge},
        info::Info,
    },
    registry::Registry,
};
use serde::Serialize;

use crate::app::App;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const STATES: [SessionState; 6] = {
    use SessionState::*;
    [Idle, Running, Waiting, Blocked, Failed, Interrupted]
};
const OUTCOMES: [Outcome; 4] = [Outcome::Completed, Outcome::Failed, Outcome::Interrupted, Outcome::NeedsInput];

type Label = [(&'static str, String); 1];

/// What is counted as it happens. The rest is counted when it is asked for. Clones share the counts.
#[derive(Clone, Default)]
pub(crate) struct Metrics {
    pub(crate) ops: Counter,
    turns: Family<Label, Counter>,
    responses: Family<Label, Counter>,
}

impl Metrics {
    pub(crate) fn turn_ended(&self, outcome: Outcome) {
        self.turns.get_or_create(&label("outcome", outcome)).inc();
    }

    pub(crate) fn answered(&self, status: StatusCode) {
        self.responses.get_or_create(&label("status", status.as_str())).inc();
    }
}

/// `GET /api/v1/metrics`.
pub(crate) async fn serve(State(app): State<Arc<App>>) -> impl IntoResponse {
    let Metrics { ops, turns, responses } = app.metrics.clone();
    // A series that begins at 1 would hide its first rise from `rate()`.
    OUTCOMES.iter().for_each(|outcome| drop(turns.get_or_create(&label("outcome", outcome))));
    let (census, sessions) = (app.sessions.census(), Family::<Label, Gauge>::default());
    for state in STATES {
        let count = census.states.iter().filter(|&&other| other == state).count();
        sessions.get_or_create(&label("state", state)).set(count as i64);
    }
    let gauge = |count: usize| ConstGauge::new(count as i64);

    let mut all = Registry::with_prefix("jucode");
    all.register("build", "The daemon's version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
    all.register("sessions", "Sessions, open or closed", sessions);
    all.register("open_sessions", "Sessions that are open", gauge(census.open));
    all.register("open_actions", "Deferred actions that wait for a person", gauge(census.open_actions));
    all.register("clients", "WebSockets, relay streams and requests that wait", gauge(app.clients.count()));
    all.register("turns", "Turns that have ended", turns);
    all.register("ops", "Ops that have been received, whatever carried them", ops);
    all.register("http_responses", "Answers of the routes that need a token", responses);
    let mut text = String::new();
    // Writing to a string can't fail.
    let _ = encode(&mut text, &all);
    ([(header::CONTENT_TYPE, OPEN_METRICS)], text)
}

/// A label whose value is spelled as on the wire.
fn label(name: &'static str, value: impl Serialize) -> Label {
    [(name, serde_json::json!(value).as_str().unwrap_or_default().to_owned())]
}
