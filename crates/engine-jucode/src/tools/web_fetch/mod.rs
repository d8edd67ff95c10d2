//! The `web_fetch` tool. Each hop is judged by its own addresses, and a private one needs permission.

mod address;
mod charset;
mod download;
mod html;
mod service;

use jucode_engine::{Call, Effect, Folder, ToolStatus, Verdict};
use jucode_protocol::image_mime;
use jucode_protocol::text::head;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use self::address::Target;
use self::download::{Fetched, Page, download};
use super::{Checked, Output, Run, Task, bulk};
use crate::limits::Limits;

const MAX_REDIRECTS: usize = 10;
const MAX_URL_BYTES: usize = 8 * 1024;
const MAX_TITLE_BYTES: usize = 300;
const NO_NETWORK: &str = "This session has no network access, so nothing was fetched.";

#[derive(Deserialize)]
pub(super) struct Arguments {
    url: String,
}

/// A fetch whose first address is known.
pub(super) struct Fetch(Target);

pub(super) async fn check(Arguments { url }: Arguments, limits: &Limits) -> Result<Checked, String> {
    let url = url.trim();
    let parsed = match Url::parse(url) {
        Err(url::ParseError::RelativeUrlWithoutBase) if !url.starts_with('/') => Url::parse(&format!("https://{url}")),
        parsed => parsed,
    };
    let target = locate(parsed.map_err(|error| format!("`url` is not a web address: {error}."))?, limits).await?;
    let (summary, effect) = judge(&target);
    Ok(Checked { summary, effect, task: Task::Fetch(Fetch(target)) })
}

/// A question to DNS can carry data too, so it is not asked without `network`.
async fn locate(url: Url, limits: &Limits) -> Result<Target, String> {
    if !limits.current().network {
        return Err(NO_NETWORK.to_owned());
    } else if url.as_str().len() > MAX_URL_BYTES {
        return Err(format!("The URL is over {MAX_URL_BYTES} bytes."));
    }
    Target::resolve(url).await
}

fn judge(target: &Target) -> (String, Effect) {
    match target.private_place() {
        Some(place) => (format!("{} (private address {place})", target.url), Effect::Unsandboxed),
        None => (target.url.to_string(), Effect::Read),
    }
}

impl Fetch {
    /// Whether an action with this summary was allowed while the URL led somewhere else than the private place of now.
    pub(super) fn has_moved_from(&self, summary: &str) -> bool {
        self.0.private_place().is_some() && judge(&self.0).0 != summary
    }

    pub(super) async fn run(self, limits: &Limits, run: &Run<'_>) -> Result<Output, String> {
        let fetched = run.cancel.run_until_cancelled(self.follow(limits, run)).await;
        fetched.unwrap_or_else(|| Err("The call was interrupted.".to_owned()))
    }

    async fn follow(self, limits: &Limits, run: &Run<'_>) -> Result<Output, String> {
        let mut target = self.0;
        for hop in 1..=MAX_REDIRECTS + 1 {
            if !limits.current().network {
                return Err(NO_NETWORK.to_owned());
            }
            if hop == 1
                && let Some(output) = service::fetch(&target, limits, run).await
            {
                return output;
            }
            let url = match download(&target).await? {
                Fetched::Redirect(url) => url,
                Fetched::Page(page) => {
                    let folder = run.host.folder().clone();
                    return jucode_store::blocking(move || present(page, &folder)).await;
                }
            };
            // The same host and port keep the addresses that were allowed.
            if url.origin() == target.url.origin() {
                target.url = url;
                continue;
            }
            target = locate(url, limits).await?;
            if let Some(stop) = ask(&target, hop, run).await {
                return Ok(stop);
            }
        }
        Err(format!("{} redirects more than {MAX_REDIRECTS} times.", run.call.summary))
    }
}

/// Asks as for a call of the redirect's own URL, which is what runs if it is put off. `None` lets the fetch go on.
async fn ask(target: &Target, hop: usize, run: &Run<'_>) -> Option<Output> {
    target.private_place()?;
    let (summary, effect) = judge(target);
    let (id, arguments) = (format!("{}-redirect-{hop}", run.call.id), json!({"url": target.url.as_str()}).to_string());
    match run.host.permit(&Call { id, arguments, summary, effect, ..run.call.clone() }).await {
        Verdict::Allow => None,
        Verdict::Deferred { action } => Some(Output::deferred(&action)),
        Verdict::NotDeferred { why } => Some(Output::failure(&why)),
        _ => Some(Output::failure(&format!("The redirect to {}, a private address, was not allowed.", target.url))),
    }
}

fn present(page: Page, folder: &Folder) -> Result<Output, String> {
    let Page { url, status, content_type, body, cut } = page;
    let mut card = json!({"url": url.as_str(), "status": status.as_u16()});
    let heading = format!("{url} (HTTP {status})");
    let mut output = if let Some(mime) = image_mime(&body).filter(|_| cut.is_none()) {
        card["text"] = "".into();
        bulk::with_image(Output::new(card, heading), url.as_str(), mime, &body, folder)
    } else {
        let kind = head(content_type.split(';').next().unwrap_or_default().trim(), 100);
        let is_html = kind.contains("html") || kind.is_empty() && body.trim_ascii_start().starts_with(b"<");
        let text = (!body.starts_with(b"%PDF-"))
            .then(|| charset::decode(&body, &content_type, is_html || kind.ends_with("xml"), cut.is_some()));
        let unreadable = || format!("{heading} is neither text nor an image, but {} bytes of `{kind}`.", body.len());
        let text = text.flatten().ok_or_else(unreadable)?;
        let (title, text) = if is_html { html::readable(&text, &url) } else { (None, text) };
        let title = title.as_deref().map(|title| head(title, MAX_TITLE_BYTES));
        if let Some(title) = title {
            card["title"] = title.into();
        }
        let is_blank = is_html && text.is_empty();
        let heading = [heading.as_str()].into_iter().chain(title).collect::<Vec<_>>().join("\n") + "\n\n";
        bulk::text(card, &heading, &text, folder)
            .noting(is_blank.then_some("The page has no text; it may need scripts."))
    };
    if cut.is_some() {
        output.card["truncated"] = true.into();
    }
    if status.is_client_error() || status.is_server_error() {
        output.status = ToolStatus::Error;
    }
    Ok(output.noting(cut.map(|cause| format!("The download stopped early: {cause}."))))
}
