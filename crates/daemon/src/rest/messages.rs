//! Messages whose text is a request's whole body, and what came of them.

use axum::{
    Extension,
    body::Body,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use jucode_protocol::{
    AdmissionGet, AdmissionState, Frame, MessageResult, MessageSend, SessionId, TurnResult, UserMessage, encode,
};
use jucode_store::random_hex;
use serde::Deserialize;

use super::{
    Caller,
    input::{InPath, InQuery, dedupe_key, read_text},
    wait::{self, Wait, Waiting},
};
use crate::http::Refusal;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ToSession {
    dedupe_key: Option<String>,
    #[serde(default)]
    wait: Wait,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ToAgent {
    dedupe_key: Option<String>,
    new_session: Option<bool>,
}

/// `POST /api/v1/sessions/<id>/messages`.
pub(super) async fn send(
    Extension(caller): Extension<Caller>,
    InPath(session): InPath<SessionId>,
    InQuery(query): InQuery<ToSession>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    // Without a key there would be nothing to ask about later.
    let key = dedupe_key(query.dedupe_key, &headers).unwrap_or_else(|| random_hex(16));
    let text = UserMessage::new(session.clone(), read_text(body).await?);
    let admitted = caller.call(&UserMessage { dedupe_key: Some(key.clone()), ..text }).await?;
    let result = follow(&caller, AdmissionGet { session, dedupe_key: key }, query.wait).await?;
    let status = wait::status(is_over(result.admission.state));
    Ok(answer(status, &MessageResult { duplicate: Some(admitted.duplicate), ..result }))
}

/// `GET /api/v1/sessions/<id>/admissions/<key>`.
pub(super) async fn result(
    Extension(caller): Extension<Caller>,
    InPath((session, dedupe_key)): InPath<(SessionId, String)>,
    InQuery(Waiting { wait }): InQuery<Waiting>,
) -> Result<Response, Refusal> {
    Ok(answer(StatusCode::OK, &follow(&caller, AdmissionGet { session, dedupe_key }, wait).await?))
}

/// `POST /api/v1/agents/<id>/messages`. A webhook's sender waits only seconds, so this never waits for the turn.
pub(super) async fn tell_agent(
    Extension(caller): Extension<Caller>,
    InPath(agent): InPath<String>,
    InQuery(ToAgent { dedupe_key: key, new_session }): InQuery<ToAgent>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let (body, dedupe_key) = (read_text(body).await?, dedupe_key(key, &headers));
    let accepted = caller.call(&MessageSend { agent, body, dedupe_key, new_session, ..MessageSend::default() }).await?;
    Ok(answer(StatusCode::ACCEPTED, &accepted))
}

async fn follow(caller: &Caller, op: AdmissionGet, wait: Wait) -> Result<MessageResult, Refusal> {
    let admission = wait.until(caller, &op.session, || caller.call(&op), |found| is_over(found.state)).await?;
    let sessions = &caller.app.sessions;
    let (session_state, turn) = match (admission.state, admission.execution_id.clone()) {
        (AdmissionState::Queued | AdmissionState::Running, _) => (sessions.state(&op.session), TurnResult::default()),
        (AdmissionState::Withdrawn, _) | (_, None) => (None, TurnResult::default()),
        (_, Some(execution_id)) => (None, sessions.turn_result(&op.session, execution_id).await?),
    };
    Ok(MessageResult { admission, dedupe_key: op.dedupe_key, duplicate: None, session_state, turn })
}

fn is_over(state: AdmissionState) -> bool {
    !matches!(state, AdmissionState::Queued | AdmissionState::Running)
}

fn answer(status: StatusCode, frame: &impl Frame) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], encode(frame, None)).into_response()
}
