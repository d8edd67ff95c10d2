//! What is known about one model: its limits, efforts and prices.

use std::time::Duration;

use jucode_protocol::Tokens;
use url::Url;

use crate::document::Field;
use crate::endpoint::{self, Protocol};
use crate::prices::Prices;
use crate::{Error, GatewayRoute, Secret};

/// From least to most.
pub(crate) const EFFORTS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// All that it takes to call one model.
#[derive(Clone, Debug)]
pub struct ModelSettings {
    /// The provider's id, such as `openai`.
    pub provider: String,
    /// The API to speak.
    pub protocol: Protocol,
    /// The model's name at the provider.
    pub name: String,
    /// The API's address, with its `/v1` and with no slash at the end.
    pub base_url: String,
    /// The key, if there is one for this host.
    pub api_key: Option<Secret>,
    /// Set if the gateway login stands in for a key.
    pub gateway: Option<GatewayRoute>,
    /// The effort to ask for, or `None` for a model that takes none.
    pub reasoning_effort: Option<String>,
    /// The efforts that the model takes.
    pub reasoning_efforts: Vec<String>,
    /// How many tokens the model can hold.
    pub context_window: u64,
    /// How many tokens a conversation may reach before it is compacted.
    pub context_limit: u64,
    /// The longest reply, where that is known.
    pub max_output_tokens: Option<u64>,
    /// How often a failed request is sent again.
    pub retry_attempts: u32,
    /// How long connecting may take.
    pub connect_timeout: Duration,
    /// How long the provider may stay silent.
    pub read_timeout: Duration,
    pub(crate) prices: Prices,
    pub(crate) key_advice: Option<String>,
}

impl ModelSettings {
    /// What these tokens cost in US dollars, if config.json has the model's prices.
    pub fn cost_usd(&self, tokens: &Tokens) -> Option<f64> {
        self.prices.cost_usd(tokens, self.protocol == Protocol::Anthropic)
    }

    /// The sentence that says what to set, when a key is needed and there is none.
    pub fn missing_key(&self) -> Option<String> {
        self.key_advice.clone().filter(|_| self.api_key.is_none() && (self.gateway.is_some() || !self.is_loopback()))
    }

    /// Whether the model is served from this computer.
    pub fn is_loopback(&self) -> bool {
        Url::parse(&self.base_url).is_ok_and(|url| endpoint::is_loopback(&url))
    }

    /// The URL that requests go to.
    pub fn endpoint(&self) -> String {
        let (base, query) = self.base_url.split_at(self.base_url.find('?').unwrap_or(self.base_url.len()));
        [base.trim_end_matches('/'), self.protocol.path(), query].concat()
    }
}

/// A row of `models`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ModelRow {
    pub(crate) name: String,
    pub(crate) display_name: Option<String>,
    pub(crate) context_window: Option<u64>,
    pub(crate) max_output_tokens: Option<u64>,
    pub(crate) reasoning_efforts: Option<Vec<String>>,
    pub(crate) prices: Prices,
}

impl ModelRow {
    pub(crate) fn read(field: Field) -> Result<Self, Error> {
        if let Ok(name) = field.text() {
            return Ok(Self { name, ..Self::default() });
        }
        let row = field.table()?;
        // Zero stands for unknown.
        let count = |name| Ok::<_, Error>(row.get(name, Field::count)?.filter(|&count| count > 0));
        Ok(Self {
            name: row.get("name", Field::text)?.ok_or_else(|| field.invalid("has a row with no `name`"))?,
            display_name: row.get("display_name", Field::text).unwrap_or_default(),
            context_window: count("context_window")?,
            max_output_tokens: count("max_output_tokens")?,
            reasoning_efforts: row.get("reasoning_efforts", |efforts| efforts.list(Field::word))?,
            prices: Prices::read(row)?,
        })
    }
}

/// The least that every model of a well-known family offers.
#[derive(Default)]
pub(crate) struct Family {
    pub(crate) context_window: Option<u64>,
    pub(crate) reasons: bool,
}

impl Family {
    pub(crate) fn of(model: &str) -> Self {
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| model.starts_with(prefix));
        let (context_window, reasons) = match () {
            () if is(&["claude-3"]) => (200_000, false),
            () if is(&["claude-", "o3", "o4"]) => (200_000, true),
            () if is(&["gpt-5"]) && !model.contains("-chat") => (272_000, true),
            () => return Self::default(),
        };
        Self { context_window: Some(context_window), reasons }
    }
}

/// The offered effort that is closest to the wanted one.
pub(crate) fn nearest_effort(wanted: &str, offered: &[String]) -> Option<String> {
    let rank = |effort: &str| EFFORTS.iter().position(|known| *known == effort).unwrap_or(EFFORTS.len() / 2);
    offered.iter().min_by_key(|effort| (*effort != wanted, rank(effort).abs_diff(rank(wanted)))).cloned()
}
