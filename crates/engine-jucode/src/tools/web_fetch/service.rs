//! Has one of the gateway's services read a page, where `web_fetch_engine` names one.

use jucode_gateway::{Account, Error};
use jucode_protocol::text::head;
use serde_json::json;

use super::{MAX_TITLE_BYTES, address::Target};
use crate::limits::Limits;
use crate::tools::{Output, Run, bulk};

/// `None` leaves the fetch to this computer. No service hears of a private address or a password.
pub(super) async fn fetch(target: &Target, limits: &Limits, run: &Run<'_>) -> Option<Result<Output, String>> {
    let is_public =
        target.private_place().is_none() && target.url.username().is_empty() && target.url.password().is_none();
    let account = is_public.then(|| Account::of(&limits.site.home))?;
    let engine = account.settings().await.ok()?.fetch_engine?;
    let page = match account.fetch(target.url.as_str(), &engine).await {
        Ok(page) => page,
        Err(Error::SignedOut(_)) => return None,
        Err(error) => return Some(Err(error.to_string())),
    };
    let (url, status) = (page.url.unwrap_or_else(|| target.url.to_string()), page.status.unwrap_or(200));
    let title = head(page.title.as_deref().unwrap_or_default(), MAX_TITLE_BYTES);
    let heading = format!("{url} (HTTP {status})\n{title}\n\n");
    let (card, folder) = (json!({"url": url, "status": status, "title": title}), run.host.folder().clone());
    let text = page.content.unwrap_or_default();
    let mut output = jucode_store::blocking(move || bulk::text(card, &heading, &text, &folder)).await;
    if status >= 400 {
        output.status = jucode_engine::ToolStatus::Error;
    }
    Some(Ok(output))
}
