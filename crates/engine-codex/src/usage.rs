//! Counts each request to the model once, from totals that are cumulative and often repeated.

use std::collections::HashMap;

use jucode_engine::{Usage, child::Output};
use jucode_protocol::Tokens;
use serde::Deserialize;

use crate::translator::AppServer;

/// Past this many requests that wait for a turn, a further one is added to the last.
const UNBILLED: usize = 256;

#[derive(Default)]
pub(crate) struct Meter {
    /// The cumulative count that each thread reported last.
    pub(crate) totals: HashMap<String, Tokens>,
    unbilled: Vec<Usage>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UsageNews {
    thread_id: String,
    turn_id: String,
    token_usage: ThreadUsage,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadUsage {
    total: Counts,
    last: Counts,
    model_context_window: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Counts {
    total_tokens: u64,
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
    reasoning_output_tokens: u64,
}

impl Counts {
    fn tokens(&self) -> Tokens {
        Tokens {
            input_tokens: self.input_tokens,
            cached_input_tokens: self.cached_input_tokens,
            cache_write_tokens: self.cache_write_input_tokens,
            output_tokens: self.output_tokens,
            reasoning_tokens: self.reasoning_output_tokens,
        }
    }
}

impl Meter {
    fn note(&mut self, request: Usage) {
        match self.unbilled.get_mut(UNBILLED - 1) {
            Some(last) => last.usage += request.usage,
            None => self.unbilled.push(request),
        }
    }
}

impl AppServer {
    /// Only a turn can be billed, so what a subagent uses between turns goes to the next.
    pub(crate) fn bill(&mut self) {
        if self.turns.is_busy() {
            self.out.extend(self.meter.unbilled.drain(..).map(Output::Usage));
        }
    }

    pub(crate) fn count(&mut self, UsageNews { thread_id, turn_id, token_usage }: UsageNews) {
        let ThreadUsage { total, last, model_context_window } = token_usage;
        // Without an earlier total, this one may hold the requests of an earlier process or of a parent.
        let before = self.meter.totals.insert(thread_id.clone(), total.tokens());
        let usage = before.map_or_else(|| last.tokens(), |before| total.tokens().saturating_sub(before));
        // A resumed thread repeats the total of its last turn.
        let model = match self.is_subagent(&thread_id) {
            true => self.count_for_subagent(&thread_id, &turn_id, usage),
            false => (self.turns.running == Some(turn_id)).then(|| self.turns.model.clone()),
        };
        if let Some(model) = model.filter(|_| usage != Tokens::default()) {
            let provider = self.settings.provider.clone();
            self.meter.note(Usage { provider, model, usage, cost_usd: None, step: None });
            self.bill();
        }
        if thread_id == self.thread {
            self.out.push(Output::Context(last.total_tokens));
            if model_context_window.is_some() && self.settings.context_window != model_context_window {
                self.settings.context_window = model_context_window;
                self.show_model();
            }
        }
    }
}
