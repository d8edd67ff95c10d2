//! Counts each request once.
//!
//! The stream gives the tokens of the conversation's own requests. Only a turn's result gives a cost, and the tokens of
//! subagents, compaction and side questions. So a request is held until the next begins, and the last bears the cost.

use std::{collections::BTreeMap, mem};

use jucode_engine::{Usage, child::Output};
use jucode_protocol::Tokens;
use serde::Deserialize;
use serde_json::Value;

use super::Claude;

#[derive(Default)]
pub(super) struct Meter {
    /// The newest request, with its model.
    held: Option<(String, Counts)>,
    /// What has been reported since the last result.
    reported: Tokens,
    /// The last result had no price, so the next is unlikely to.
    unpriced: bool,
}

/// The API's counts, in which cached tokens are not part of the input.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Counts {
    #[serde(alias = "inputTokens")]
    input_tokens: u64,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: u64,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: u64,
    #[serde(alias = "outputTokens")]
    output_tokens: u64,
    #[serde(rename = "thinkingTokens")]
    thinking_tokens: u64,
    output_tokens_details: Value,
    #[serde(rename = "costUSD")]
    cost_usd: Option<f64>,
    #[serde(rename = "costBasis")]
    cost_basis: String,
    #[serde(rename = "maxOutputTokens")]
    max_output_tokens: u64,
}

/// What each model has used since the last result.
pub(super) type Spent = BTreeMap<String, Counts>;

impl Counts {
    fn tokens(&self) -> Tokens {
        let cached = self.cache_read_input_tokens.saturating_add(self.cache_creation_input_tokens);
        Tokens {
            input_tokens: self.input_tokens.saturating_add(cached),
            cached_input_tokens: self.cache_read_input_tokens,
            cache_write_tokens: self.cache_creation_input_tokens,
            output_tokens: self.output_tokens,
            reasoning_tokens: self.output_tokens_details["thinking_tokens"].as_u64().unwrap_or(self.thinking_tokens),
        }
    }
}

impl Meter {
    /// Takes the counts with which a message ends. They are totals, and those that it leaves out stand.
    pub(super) fn update(&mut self, later: Counts) {
        let Some((_, counts)) = &mut self.held else { return };
        counts.input_tokens = counts.input_tokens.max(later.input_tokens);
        counts.cache_read_input_tokens = counts.cache_read_input_tokens.max(later.cache_read_input_tokens);
        counts.cache_creation_input_tokens = counts.cache_creation_input_tokens.max(later.cache_creation_input_tokens);
        counts.output_tokens = counts.output_tokens.max(later.output_tokens);
        counts.output_tokens_details = later.output_tokens_details;
    }
}

impl Claude {
    pub(super) fn request_began(&mut self, model: &str, counts: Counts) {
        self.report_held((!self.meter.unpriced).then_some(0.0));
        self.meter.held = Some((model.to_owned(), counts));
    }

    pub(super) fn compacted(&mut self, metadata: &Value) {
        self.report_held((!self.meter.unpriced).then_some(0.0));
        self.out.extend(metadata["post_tokens"].as_u64().map(Output::Context));
    }

    pub(super) fn settle_usage(&mut self, spent: Option<Spent>) {
        let spent = spent.unwrap_or_default();
        let prices = spent.values().map(|counts| counts.cost_usd.filter(|_| counts.cost_basis != "unknown"));
        let mut cost = prices.sum::<Option<f64>>().filter(|_| !spent.is_empty());
        if self.meter.held.is_some() {
            self.meter.unpriced = cost.is_none();
            self.report_held(cost);
            cost = cost.and(Some(0.0));
        }
        let mut total = Tokens::default();
        spent.values().for_each(|counts| total += counts.tokens());
        let rest = total.saturating_sub(mem::take(&mut self.meter.reported));
        if rest.input_tokens > 0 || rest.output_tokens > 0 || cost.is_some_and(|cost| cost > 0.0) {
            self.report(self.model.status.model.clone(), rest, cost);
        }
        if let Some(counts) = spent.get(&self.model.status.model) {
            self.output_limit_is(counts.max_output_tokens);
        }
    }

    fn report_held(&mut self, cost: Option<f64>) {
        let Some((model, counts)) = self.meter.held.take() else { return };
        let tokens = counts.tokens();
        self.meter.reported += tokens;
        self.report(model, tokens, cost);
        self.out.push(Output::Context(tokens.input_tokens.saturating_add(tokens.output_tokens)));
    }

    fn report(&mut self, model: String, usage: Tokens, cost_usd: Option<f64>) {
        self.out.push(Output::Usage(Usage {
            provider: self.model.status.provider.clone(),
            model,
            usage,
            cost_usd,
            step: None,
        }));
    }
}
