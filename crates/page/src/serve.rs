//! Serves the remote page: the one in the binary, or the files of a folder and nothing outside it.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use axum::{
    extract::Request,
    http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use jucode_store::blocking;
use percent_encoding::percent_decode_str;
use tower_http::services::ServeFile;

use crate::FILES;

/// Where the page's files come from.
#[derive(Debug)]
pub struct Page {
    folder: Option<PathBuf>,
}

impl Page {
    /// The folder that was asked for, or else `web` beside the binary, or else the page in the binary.
    pub fn find(asked: Option<&Path>) -> Result<Self> {
        let Some(folder) = asked else {
            let beside = std::env::current_exe().ok().map(|binary| binary.with_file_name("web"));
            return Ok(Self { folder: beside.filter(|folder| folder.is_dir()) });
        };
        let found = fs::metadata(folder).with_context(|| format!("can't serve the page from {}", folder.display()))?;
        ensure!(found.is_dir(), "can't serve the page from {}: it is not a folder", folder.display());
        Ok(Self { folder: Some(std::path::absolute(folder)?) })
    }

    /// Whether it is more than the note of a build without one (blocking).
    pub fn is_present(&self) -> bool {
        self.folder.as_ref().map_or(FILES.len() > 1, |folder| folder.join("index.html").is_file())
    }

    /// Answers a request for one of its files or routes.
    pub async fn serve(&self, request: Request) -> Response {
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")]).into_response();
        }
        if request.uri().path() == "/" {
            // Relative, so that a proxy's path prefix is kept.
            return (StatusCode::FOUND, [(header::LOCATION, "./remote")]).into_response();
        }
        let missing = || (StatusCode::NOT_FOUND, "Not found.\n").into_response();
        let Some(name) = file_name(request.uri().path()) else { return missing() };
        // The build names these files after their content.
        let is_fixed = self.folder.is_none() && name.starts_with("assets/");
        let way_up = way_up(request.uri()).filter(|_| self.folder.is_none() && name == "index.html");
        let found = match self.folder.clone() {
            Some(folder) => from_folder(folder, name, request).await,
            None => from_binary(&name, request.headers()),
        };
        let Some(mut response) = found else { return missing() };
        let caching = if is_fixed { "public, max-age=31536000, immutable" } else { "no-cache" };
        response.headers_mut().extend([
            (header::CACHE_CONTROL, HeaderValue::from_static(caching)),
            (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
            // The rest of the policy is in the page; this part works only as a header.
            (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static("frame-ancestors 'none'")),
            // A pairing link holds its code.
            (header::REFERRER_POLICY, HeaderValue::from_static("no-referrer")),
        ]);
        response.headers_mut().extend(way_up.map(|refresh| (header::REFRESH, refresh)));
        response
    }
}

/// The file for a URL's path. One without an extension is a route of the page itself.
fn file_name(asked: &str) -> Option<String> {
    let decoded = percent_decode_str(asked).decode_utf8().ok()?;
    let name = decoded.trim_start_matches('/');
    let stays_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    stays_inside.then(|| if Path::new(name).extension().is_some() { name } else { "index.html" }.to_owned())
}

/// Our page finds its files beside itself, so from `/remote/` or deeper a browser is sent on to `/remote`.
fn way_up(asked: &Uri) -> Option<HeaderValue> {
    let depth = asked.path().matches('/').count().checked_sub(1).filter(|depth| *depth > 0)?;
    let query = asked.query().map(|query| format!("?{query}")).unwrap_or_default();
    HeaderValue::try_from(format!("0; url={}remote{query}", "../".repeat(depth))).ok()
}

async fn from_folder(folder: PathBuf, name: String, request: Request) -> Option<Response> {
    let file = blocking(move || {
        let folder = fs::canonicalize(folder).ok()?;
        fs::canonicalize(folder.join(name)).ok().filter(|file| file.starts_with(&folder) && file.is_file())
    });
    ServeFile::new(file.await?).try_call(request).await.ok().map(IntoResponse::into_response)
}

fn from_binary(name: &str, asked: &HeaderMap) -> Option<Response> {
    let file = FILES.iter().find(|file| file.path == name)?;
    let has = |name, word| asked.get(name).and_then(|value| value.to_str().ok()).is_some_and(|it| it.contains(word));
    let headers = [(header::CONTENT_TYPE, file.mime), (header::ETAG, file.etag), (header::VARY, "accept-encoding")];
    Some(match file.gzip.filter(|_| has(header::ACCEPT_ENCODING, "gzip")) {
        _ if has(header::IF_NONE_MATCH, file.etag) => (StatusCode::NOT_MODIFIED, headers).into_response(),
        Some(packed) => (headers, [(header::CONTENT_ENCODING, "gzip")], packed).into_response(),
        None => (headers, file.bytes).into_response(),
    })
}
