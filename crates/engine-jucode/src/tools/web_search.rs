//! The `web_search` tool, which the gateway carries out.

use jucode_gateway::{Account, Error};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Output, Run, bulk};
use crate::limits::Limits;

const MAX_QUERY_BYTES: usize = 2048;
const MAX_RESULTS: u32 = 20;

#[derive(Deserialize)]
pub(super) struct Search {
    pub(super) query: String,
    max_results: Option<u32>,
    freshness: Option<String>,
}

impl Search {
    pub(super) async fn run(self, limits: &Limits, run: &Run<'_>) -> Result<Output, String> {
        let query = jucode_config::redact(self.query.trim()).into_owned();
        if !limits.current().network {
            return Err("This session has no network access, so nothing was searched.".to_owned());
        } else if query.is_empty() || query.len() > MAX_QUERY_BYTES {
            return Err(format!("`query` must have from 1 to {MAX_QUERY_BYTES} bytes."));
        }
        let (account, most) = (Account::of(&limits.site.home), self.max_results.map(|it| it.clamp(1, MAX_RESULTS)));
        let search = account.search(&query, most, self.freshness.as_deref().filter(|age| !age.is_empty()));
        let results = run.cancel.run_until_cancelled(search).await.ok_or("The call was interrupted.")?;
        let results = results.map_err(|error| match error {
            Error::SignedOut(why) => {
                format!("Searching needs a login, so tell the user: {why} `web_fetch` needs none.")
            }
            error => error.to_string(),
        })?;
        let listed = results.iter().map(describe).collect::<Vec<_>>().join("\n\n");
        let (card, folder) = (json!({"query": query}), run.host.folder().clone());
        let text = if listed.is_empty() { "Nothing was found.".to_owned() } else { listed };
        Ok(jucode_store::blocking(move || bulk::text(card, "", &text, &folder)).await)
    }
}

/// Each engine has fields of its own, so all are shown.
fn describe(result: &Value) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let Some(fields) = result.as_object() else { return plain(result) };
    let given = fields.iter().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| format!("{name}: {}", plain(value))).collect::<Vec<_>>().join("\n")
}
