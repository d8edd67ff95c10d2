//! The settings of the routed loop.

use std::time::Duration;

use crate::auth::StoredKeys;
use crate::document::{Field, Table};
use crate::endpoint::{BaseUrl, is_loopback};
use crate::provider::variable_name;
use crate::{Environment, Error, Secret, variable};

pub(crate) const KEY_VARIABLE: &str = "TYPESAFE_API_KEY";
/// The key's name in auth.json.
const KEY_ENTRY: &str = "typesafe";
const BASE_URL: &str = "https://api.typesafe.ai";
const OFFLOAD_VARIABLE: &str = "JEV_ARGUMENT_OFFLOAD";
const OFFLOAD_RULE: &str = "must be deterministic or off";
/// The service takes 32,000 tokens a question, and a byte may be a token.
const ROUTER_BYTES: std::ops::RangeInclusive<u64> = 4_000..=28_000;
const LEAST_GENERATOR_BYTES: u64 = 16_000;

/// All that it takes to call the decision model, and the routed loop's limits.
#[derive(Clone, Debug)]
pub struct RouterSettings {
    /// The URL that requests go to.
    pub endpoint: String,
    /// The decision model's name.
    pub model: String,
    /// The key, `None` where none is needed, or the sentence that says how to give one.
    pub api_key: Result<Option<Secret>, String>,
    /// A decision with less confidence pauses the turn.
    pub confidence_floor: f64,
    /// The most that the router is sent.
    pub context_bytes: usize,
    /// The most that the main model is sent.
    pub generator_context_bytes: usize,
    /// Whether arguments that a schema fixes are filled in without the main model.
    pub offload_arguments: bool,
    /// How often a failed request is sent again.
    pub retry_attempts: u32,
    /// How long connecting may take.
    pub connect_timeout: Duration,
    /// How long the answer may take.
    pub read_timeout: Duration,
}

/// What config.json says under `router`.
#[derive(Default, PartialEq)]
pub(crate) struct RouterChoice {
    base_url: Option<BaseUrl>,
    model: Option<String>,
    pub(crate) key_variable: Option<String>,
    confidence_floor: Option<f64>,
    context_bytes: Option<u64>,
    generator_context_bytes: Option<u64>,
    offload_arguments: Option<bool>,
}

/// Whether `loop` asks for the router.
pub(crate) fn is_routed(field: Field) -> Result<bool, Error> {
    match field.word()?.as_str() {
        "direct" => Ok(false),
        "routed" => Ok(true),
        _ => Err(field.invalid("must be direct or routed")),
    }
}

fn offloads(word: &str) -> Option<bool> {
    [("deterministic", true), ("off", false)].into_iter().find(|(name, _)| *name == word).map(|(_, on)| on)
}

impl RouterChoice {
    pub(crate) fn read(field: Field) -> Result<Self, Error> {
        let router: Table = field.table()?;
        let base_url = |field: Field| BaseUrl::parse(&field.text()?).ok_or_else(|| field.invalid(BaseUrl::RULE));
        let floor = |field: Field| {
            let floor = Some(field.number()?).filter(|floor| (0.0..=1.0).contains(floor));
            floor.ok_or_else(|| field.invalid("must be from 0 to 1"))
        };
        let router_bytes = |field: Field| {
            let bytes = Some(field.count()?).filter(|bytes| ROUTER_BYTES.contains(bytes));
            bytes.ok_or_else(|| field.invalid("must be from 4000 to 28000"))
        };
        let generator_bytes = |field: Field| {
            let bytes = Some(field.count()?).filter(|bytes| *bytes >= LEAST_GENERATOR_BYTES);
            bytes.ok_or_else(|| field.invalid("must be at least 16000"))
        };
        let offload = |field: Field| offloads(&field.word()?).ok_or_else(|| field.invalid(OFFLOAD_RULE));
        Ok(Self {
            base_url: router.get("base_url", base_url)?,
            model: router.get("model", Field::text)?,
            key_variable: router.get("api_key_env", |field| Ok(variable_name(&field.text()?)))?.flatten(),
            confidence_floor: router.get("confidence_floor", floor)?,
            context_bytes: router.get("context_bytes", router_bytes)?,
            generator_context_bytes: router.get("generator_context_bytes", generator_bytes)?,
            offload_arguments: router.get("argument_offload", offload)?,
        })
    }

    /// It is as patient as the main `model`.
    pub(crate) fn resolve(
        self,
        model: &crate::ModelSettings,
        keys: &StoredKeys,
        environment: Environment,
    ) -> Result<RouterSettings, Error> {
        let base = self.base_url.as_ref().map_or(BASE_URL.to_owned(), BaseUrl::text);
        let base = base.trim_end_matches("/systemone").trim_end_matches("/v1");
        let name = self.key_variable.as_deref().unwrap_or(KEY_VARIABLE);
        let key = keys.get(KEY_ENTRY).cloned().or_else(|| Some(Secret::new(&variable(environment, name)?)));
        let api_key = match key.is_some() || self.base_url.as_ref().is_some_and(|base| is_loopback(&base.url)) {
            true => Ok(key),
            false => Err(format!(
                "There is no API key for the router: set {name} where JuCode starts, \
                 or set loop to direct in ~/.jucode/config.json."
            )),
        };
        let invalid = || Error::Variable { name: OFFLOAD_VARIABLE, cause: OFFLOAD_RULE };
        let by_variable = variable(environment, OFFLOAD_VARIABLE).map(|word| offloads(&word).ok_or_else(invalid));
        let bytes = |set: Option<u64>, default| set.map_or(default, |bytes| bytes.try_into().unwrap_or(usize::MAX));
        Ok(RouterSettings {
            endpoint: format!("{base}/v1/systemone"),
            model: self.model.unwrap_or_else(|| "jev-latest".to_owned()),
            api_key,
            confidence_floor: self.confidence_floor.unwrap_or(0.35),
            context_bytes: bytes(self.context_bytes, 24_000),
            generator_context_bytes: bytes(self.generator_context_bytes, 96_000),
            offload_arguments: self.offload_arguments.or(by_variable.transpose()?).unwrap_or(true),
            retry_attempts: model.retry_attempts,
            connect_timeout: model.connect_timeout,
            read_timeout: model.read_timeout,
        })
    }
}
