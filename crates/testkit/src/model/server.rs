//! The scripted model's HTTP side.

use std::convert::Infallible;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use axum::serve::ListenerExt;
use futures_util::stream::{self, StreamExt};
use serde_json::Value;
use tokio::net::TcpListener;

use super::stream::{Api, Piece, pieces};
use super::{Recorded, Shared, anthropic, chat, history, responses};
use crate::script::Act;

pub(super) async fn serve(listener: TcpListener, state: Shared) {
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    axum::serve(listener, routes(state)).await.unwrap();
}

pub(super) fn routes(state: Shared) -> Router {
    Router::new().fallback(answer).layer(DefaultBodyLimit::disable()).with_state(state)
}

async fn answer(State(state): State<Shared>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let model = body["model"].as_str().unwrap_or_default().to_owned();
    let path = uri.path_and_query().map(ToString::to_string).unwrap_or_default();
    let (number, acts) = record(&state, Recorded { path, headers, body });
    let mut api: Box<dyn Api> = match uri.path() {
        "/v1/chat/completions" => Box::new(chat::Chat::new(number, model)),
        "/v1/responses" => Box::new(responses::Responses::new(number, model)),
        "/v1/messages" => Box::new(anthropic::Messages::new(number, model)),
        _ => return Response::builder().status(404).body(r#"{"error":{"message":"no such route"}}"#.into()).unwrap(),
    };
    if let Some(response) = plain_response(&state, &acts).await {
        return response;
    }
    let pieces = pieces(api.as_mut(), acts);
    let open = OpenStream::new(state);
    let body = stream::iter(pieces).filter_map(move |piece| play(open.state(), piece));
    Response::builder().header("content-type", "text/event-stream").body(Body::from_stream(body)).unwrap()
}

/// The request's number, and what to do about it this time.
fn record(state: &Shared, request: Recorded) -> (usize, Vec<Act>) {
    let mut place = history::place(&request.body);
    let (mut number, mut visit) = (0, 0);
    state.send_modify(|state| {
        if !request.has_tools() {
            (place.step, place.key) = (state.without_tools.clone(), String::new());
        }
        state.requests.push(request);
        let visits = state.visits.entry(place.key).or_default();
        *visits += 1;
        (number, visit) = (state.forgotten + state.requests.len(), *visits);
    });
    let due = place.step.0.into_iter().filter(|part| part.only_first.is_none_or(|times| visit <= times));
    let act = |act| match act {
        Act::Echo => Act::Say { text: place.last_result.clone(), times: 1 },
        other => other,
    };
    (number, due.map(|part| act(part.act)).collect())
}

/// The answer of a step that has one which is no stream, once the gates before it are open.
async fn plain_response(state: &Shared, acts: &[Act]) -> Option<Response> {
    let at = acts.iter().position(|act| !matches!(act, Act::Gate(_)))?;
    let Act::Respond { status, headers, body } = &acts[at] else { return None };
    for act in &acts[..at] {
        if let Act::Gate(name) = act {
            pass(state, name).await;
        }
    }
    let response = headers.iter().fold(Response::builder(), |response, (name, value)| response.header(name, value));
    Some(response.status(*status).body(body.clone().into()).unwrap())
}

async fn play(state: Shared, piece: Piece) -> Option<Result<String, Infallible>> {
    match piece {
        Piece::Event(event) => return Some(Ok(event)),
        Piece::Gate(name) => pass(&state, &name).await,
        Piece::Pause(pause) => tokio::time::sleep(pause).await,
        Piece::Stall => std::future::pending().await,
    }
    None
}

async fn pass(state: &Shared, gate: &str) {
    state.send_modify(|state| state.reached_gates.extend([gate.to_owned()]));
    state.subscribe().wait_for(|state| state.open_gates.contains(gate)).await.unwrap();
}

/// Counts a stream as open for as long as it lives.
struct OpenStream(Shared);

impl OpenStream {
    fn new(state: Shared) -> Self {
        state.send_modify(|state| state.open_streams += 1);
        Self(state)
    }

    fn state(&self) -> Shared {
        self.0.clone()
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.0.send_modify(|state| state.open_streams -= 1);
    }
}
