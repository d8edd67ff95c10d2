//! The gateway's models and groups.

use jucode_config::Config;
use jucode_protocol::GatewayCatalog;
use jucode_store::blocking;
use serde_json::{Map, Value};

use crate::{Account, Error, Result, http::Call};

const MODEL_FACTS: [&str; 4] = ["context_window", "max_context_window", "max_output_tokens", "reasoning_efforts"];

impl Account {
    /// The answer to `gateway_catalog`.
    pub async fn catalog(&self) -> GatewayCatalog {
        let listed = async { Ok((self.groups().await?, self.settings().await?.shown_models())) };
        match listed.await {
            Ok((groups, models)) => GatewayCatalog { signed_in: true, models, groups, error: None },
            Err(Error::SignedOut(_)) => GatewayCatalog::default(),
            Err(error) => {
                let signed_in = self.login().await.is_ok();
                GatewayCatalog { signed_in, error: Some(error.to_string()), ..GatewayCatalog::default() }
            }
        }
    }

    /// Lists the gateway's models in config.json, unless the user has chosen some. Returns how many it added.
    pub async fn adopt_models(&self) -> Result<usize> {
        if !self.settings().await?.shown_models().is_empty() {
            return Ok(0);
        }
        let rows: Vec<_> = self.list("/v1/models", "data").await?.iter().filter_map(model_row).collect();
        let (home, count) = (self.home.clone(), rows.len());
        if count > 0 {
            blocking(move || Config::save(&home, [("jucode_models", rows.into())])).await?;
        }
        Ok(count)
    }

    pub(crate) async fn groups(&self) -> Result<Vec<Value>> {
        self.list("/v1/open/groups", "groups").await
    }

    async fn list(&self, path: &str, name: &str) -> Result<Vec<Value>> {
        let answer: Value = self.call(Call::get(path)).await?;
        Ok(answer[name].as_array().into_iter().flatten().filter(|row| row.is_object()).cloned().collect())
    }
}

/// Only what config.json can be read with again.
fn model_row(model: &Value) -> Option<Value> {
    let is_name =
        |value: &Value| value.as_str().is_some_and(|name| !name.trim().is_empty() && !name.contains('\u{fffd}'));
    let is_fact = |name: &str, value: &Value| match value.as_array() {
        Some(efforts) => name == "reasoning_efforts" && efforts.iter().all(is_name),
        None => name != "reasoning_efforts" && value.is_u64(),
    };
    let mut row = Map::from_iter([("name".to_owned(), Some(&model["id"]).filter(|id| is_name(id))?.clone())]);
    let facts = MODEL_FACTS.into_iter().filter(|name| is_fact(name, &model[name]));
    row.extend(facts.map(|name| (name.to_owned(), model[name].clone())));
    Some(row.into())
}
