//! Models' prices, as config.json lists them.

use jucode_protocol::Tokens;

use crate::document::{Document, Field, Table};
use crate::model::ModelRow;
use crate::{Error, Home};

/// Anthropic bills a write to the cache at this multiple of the input price.
const ANTHROPIC_CACHE_WRITE: f64 = 1.25;

/// US dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Prices {
    input: Option<f64>,
    cached_input: Option<f64>,
    output: Option<f64>,
}

impl Prices {
    pub(crate) fn read(row: Table) -> Result<Self, Error> {
        // Zero stands for unknown.
        let price = |name| Ok::<_, Error>(row.get(name, Field::number)?.filter(|&price| price > 0.0));
        Ok(Self {
            input: price("input_cost")?,
            cached_input: price("cached_input_cost")?,
            output: price("output_cost")?,
        })
    }

    pub(crate) fn cost_usd(&self, tokens: &Tokens, is_anthropic: bool) -> Option<f64> {
        let (input, output) = (self.input?, self.output?);
        let write = if is_anthropic { input * ANTHROPIC_CACHE_WRITE } else { input };
        let fresh =
            tokens.input_tokens.saturating_sub(tokens.cached_input_tokens).saturating_sub(tokens.cache_write_tokens);
        let bill = [
            (fresh, input),
            (tokens.cached_input_tokens, self.cached_input.unwrap_or(input)),
            (tokens.cache_write_tokens, write),
            (tokens.output_tokens, output),
        ];
        Some(bill.iter().map(|&(count, price)| count as f64 * price).sum::<f64>() / 1e6)
    }
}

/// What another program's request cost in US dollars, if `models` or `jucode_models` prices its model (blocking).
pub fn listed_cost_usd(home: &Home, model: &str, tokens: &Tokens) -> Result<Option<f64>, Error> {
    Document::open(home.config())?.read(|file| {
        let list = |key| Ok::<_, Error>(file.get(key, |models| models.list(ModelRow::read))?.unwrap_or_default());
        let rows = list("models")?.into_iter().chain(list("jucode_models")?);
        Ok(rows.filter(|row| row.name == model).find_map(|row| row.prices.cost_usd(tokens, model.contains("claude-"))))
    })
}
