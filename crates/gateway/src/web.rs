//! Searching and fetching through the gateway.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Account, Result, http::Call};

const PATIENCE: Duration = Duration::from_secs(60);

/// A page as one of the gateway's services read it.
#[derive(Debug, Deserialize)]
pub struct FetchedPage {
    /// Where it was found.
    pub url: Option<String>,
    /// Its title.
    pub title: Option<String>,
    /// Its text.
    pub content: Option<String>,
    /// The HTTP status that its host gave.
    pub status: Option<u16>,
}

impl Account {
    /// The results of a search, by the engine that config.json names.
    pub async fn search(&self, query: &str, max_results: Option<u32>, freshness: Option<&str>) -> Result<Vec<Value>> {
        #[derive(Deserialize)]
        struct Found {
            results: Option<Vec<Value>>,
        }
        let mut body = json!({"query": query, "engine": self.settings().await?.search_engine});
        if let Some(most) = max_results {
            body["max_results"] = most.into();
        }
        if let Some(age) = freshness {
            body["freshness"] = age.into();
        }
        let Found { results } = self.call(Call { patience: PATIENCE, ..Call::post("/tools/v1/search", &body) }).await?;
        Ok(results.unwrap_or_default())
    }

    /// A public page, read by this service.
    pub async fn fetch(&self, url: &str, engine: &str) -> Result<FetchedPage> {
        let body = json!({"url": url, "engine": engine});
        self.call(Call { patience: PATIENCE, ..Call::post("/tools/v1/fetch", &body) }).await
    }
}
