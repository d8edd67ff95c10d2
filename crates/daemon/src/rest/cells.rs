//! Cells whose code is a request's whole body, and their outputs.

use axum::{
    Extension, Json,
    body::Body,
    http::{HeaderMap, StatusCode},
};
use jucode_protocol::{Cell, CellRun, CellStatus, Error, Language, NotebookGet, SessionId};
use serde::Deserialize;

use super::{
    Caller,
    input::{InPath, InQuery, dedupe_key, read_text},
    wait::{self, Wait, Waiting},
};
use crate::http::Refusal;

/// Cells that the first page of a search reads. The one that is sought is nearly always among the newest.
const FIRST_PAGE: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ToKernel {
    language: Option<Language>,
    dedupe_key: Option<String>,
    #[serde(default)]
    wait: Wait,
}

/// `POST /api/v1/sessions/<id>/cells`.
pub(super) async fn run(
    Extension(caller): Extension<Caller>,
    InPath(session): InPath<SessionId>,
    InQuery(query): InQuery<ToKernel>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Cell>), Refusal> {
    let (language, code) = (query.language.unwrap_or(Language::Python), read_text(body).await?);
    let op = CellRun { session, language, code, dedupe_key: dedupe_key(query.dedupe_key, &headers) };
    let accepted = caller.call(&op).await?;
    let cell = follow(&caller, &op.session, &accepted.cell, query.wait).await?;
    Ok((wait::status(is_over(&cell)), Json(cell)))
}

/// `GET /api/v1/sessions/<id>/cells/<cell>`.
pub(super) async fn read(
    Extension(caller): Extension<Caller>,
    InPath((session, cell)): InPath<(SessionId, String)>,
    InQuery(Waiting { wait }): InQuery<Waiting>,
) -> Result<Json<Cell>, Refusal> {
    follow(&caller, &session, &cell, wait).await.map(Json)
}

async fn follow(caller: &Caller, session: &SessionId, cell: &str, wait: Wait) -> Result<Cell, Refusal> {
    wait.until(caller, session, || find(caller, session, cell), is_over).await
}

async fn find(caller: &Caller, session: &SessionId, id: &str) -> Result<Cell, Refusal> {
    let mut op = NotebookGet { session: session.clone(), before: None, limit: Some(FIRST_PAGE) };
    loop {
        let page = caller.call(&op).await?;
        if let Some(cell) = page.cells.into_iter().find(|cell| cell.cell == id) {
            return Ok(cell);
        }
        let before = page.before.ok_or_else(|| Error::not_found("the session has no such cell"))?;
        (op.before, op.limit) = (Some(before), None);
    }
}

fn is_over(cell: &Cell) -> bool {
    !matches!(cell.status, CellStatus::Queued | CellStatus::Running)
}
