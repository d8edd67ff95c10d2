//! The routes that answer with a file.

use std::io::{self, Read};

use axum::{
    Extension,
    body::Body,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use flate2::read::GzDecoder;
use futures_util::stream;
use jucode_artifacts::Opened;
use jucode_protocol::{Error, NotebookExport, SessionId};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::{fs::File, io::AsyncReadExt};

use super::{Caller, input::InPath};
use crate::http::Refusal;

/// It stays on disk, in the binary, until somebody asks for it.
static OPENAPI: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/openapi.json.gz"));
const CHUNK_BYTES: usize = 256 << 10;
const ESCAPED_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

/// `GET /api/v1/sessions/<id>/notebook.ipynb`.
pub(super) async fn notebook(
    Extension(caller): Extension<Caller>,
    InPath(session): InPath<SessionId>,
) -> Result<Response, Refusal> {
    let file = caller.call(&NotebookExport { session }).await?;
    let saved_as = attachment(&format!("{}.ipynb", file.session));
    let headers = [(header::CONTENT_TYPE, "application/x-ipynb+json"), (header::CONTENT_DISPOSITION, &saved_as)];
    Ok((headers, file.ipynb).into_response())
}

/// `GET /api/v1/artifacts/<version>`. Its bytes are checked against their checksum first.
pub(super) async fn artifact(
    Extension(caller): Extension<Caller>,
    InPath(version): InPath<String>,
) -> Result<Response, Refusal> {
    let Opened { version, file } = jucode_artifacts::open(&caller.app.home, &version).await?;
    let headers = [
        (header::CONTENT_DISPOSITION, attachment(&version.path)),
        (header::CONTENT_TYPE, version.mime),
        (header::CONTENT_LENGTH, version.size.to_string()),
        (header::ETAG, format!("\"{}\"", version.sha256)),
    ];
    let chunks = stream::try_unfold(File::from_std(file), async |mut file| {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        io::Result::Ok((file.read_buf(&mut chunk).await? > 0).then_some((chunk, file)))
    });
    Ok((headers, Body::from_stream(chunks)).into_response())
}

/// `GET /api/v1/openapi.json`.
pub(super) async fn openapi(asked: HeaderMap) -> Result<Response, Refusal> {
    let json = [(header::CONTENT_TYPE, "application/json")];
    let encodings = asked.get(header::ACCEPT_ENCODING).and_then(|names| names.to_str().ok()).unwrap_or_default();
    if encodings.split(',').any(|name| name.trim() == "gzip") {
        return Ok((json, [(header::CONTENT_ENCODING, "gzip")], OPENAPI).into_response());
    }
    let mut document = Vec::new();
    GzDecoder::new(OPENAPI).read_to_end(&mut document).map_err(|error| Error::internal(error.to_string()))?;
    Ok((json, document).into_response())
}

/// Has a file saved and not shown. `curl -OJ` reads only the first name, which is plain ASCII.
fn attachment(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    let plain = name.replace(|character: char| !character.is_ascii_alphanumeric() && !".-".contains(character), "_");
    format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{}", utf8_percent_encode(name, ESCAPED_IN_NAMES))
}
