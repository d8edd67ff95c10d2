//! Reads the parts of a request. Axum's own extractors would refuse in plain text, outside the one envelope.

use std::time::Duration;

use axum::{
    body::Body,
    extract::{FromRequestParts, Path, Query},
    http::{HeaderMap, request::Parts},
};
use jucode_protocol::{
    Error, Result,
    limits::{BODY_SECONDS, FRAME_BYTES},
    text,
};
use serde::de::DeserializeOwned;

use crate::http::{Refusal, read_body};

/// The rest of a refusal would only quote the request.
const REFUSAL_BYTES: usize = 400;

pub(super) struct InPath<T>(pub(super) T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for InPath<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(values)| Self(values)).map_err(|error| malformed(&error.body_text()))
    }
}

pub(super) struct InQuery<T>(pub(super) T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for InQuery<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        Query::try_from_uri(&parts.uri).map(|Query(values)| Self(values)).map_err(|error| malformed(&error.body_text()))
    }
}

fn malformed(why: &str) -> Refusal {
    Error::bad_request(text::head(why, REFUSAL_BYTES)).into()
}

/// A body as text, whatever its `Content-Type` says: `curl -d` calls everything a form.
pub(super) async fn read_text(body: Body) -> Result<String> {
    read_body(body, FRAME_BYTES, Duration::from_secs(BODY_SECONDS)).await
}

/// The key under which a request runs at most once: the query's, or else the `Idempotency-Key`.
pub(super) fn dedupe_key(in_query: Option<String>, headers: &HeaderMap) -> Option<String> {
    let in_header = headers.get("idempotency-key").map(|key| String::from_utf8_lossy(key.as_bytes()).into_owned());
    in_query.into_iter().chain(in_header).find(|key| !key.is_empty())
}
