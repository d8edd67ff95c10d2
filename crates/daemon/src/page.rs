//! Serves the remote page's files, and nothing outside their folder.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use axum::{
    extract::Request,
    http::{HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use jucode_store::blocking;
use percent_encoding::percent_decode_str;
use tower_http::services::ServeFile;

pub(crate) struct Page {
    folder: Option<PathBuf>,
}

impl Page {
    /// The folder that was asked for, or else `web` beside the binary.
    pub(crate) fn find(asked: Option<&Path>) -> Result<Self> {
        let Some(folder) = asked else {
            let beside = std::env::current_exe().ok().map(|binary| binary.with_file_name("web"));
            return Ok(Self { folder: beside.filter(|folder| folder.is_dir()) });
        };
        let found = fs::metadata(folder).with_context(|| format!("can't serve the page from {}", folder.display()))?;
        ensure!(found.is_dir(), "can't serve the page from {}: it is not a folder", folder.display());
        Ok(Self { folder: Some(std::path::absolute(folder)?) })
    }

    pub(crate) async fn serve(&self, request: Request) -> Response {
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")]).into_response();
        }
        if request.uri().path() == "/" {
            // Relative, so that a proxy's path prefix is kept.
            return (StatusCode::FOUND, [(header::LOCATION, "./remote")]).into_response();
        }
        let Some(folder) = self.folder.clone() else {
            return (StatusCode::NOT_FOUND, "This daemon has no page. Start it with --web FOLDER.\n").into_response();
        };
        let asked = request.uri().path().to_owned();
        let served = match blocking(move || file_for(&folder, &asked)).await {
            Some(file) => ServeFile::new(file).try_call(request).await.ok(),
            None => None,
        };
        let mut response =
            served.map_or((StatusCode::NOT_FOUND, "Not found.\n").into_response(), IntoResponse::into_response);
        response.headers_mut().extend([
            (header::CACHE_CONTROL, HeaderValue::from_static("no-cache")),
            (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        ]);
        response
    }
}

/// The file for a URL's path. One without an extension is a route of the page itself.
fn file_for(folder: &Path, asked: &str) -> Option<PathBuf> {
    let decoded = percent_decode_str(asked).decode_utf8().ok()?;
    let relative = Path::new(decoded.trim_start_matches('/'));
    if !relative.components().all(|part| matches!(part, Component::Normal(_))) {
        return None;
    }
    let folder = fs::canonicalize(folder).ok()?;
    let file = folder.join(if relative.extension().is_some() { relative } else { Path::new("index.html") });
    fs::canonicalize(file).ok().filter(|file| file.starts_with(&folder) && file.is_file())
}
