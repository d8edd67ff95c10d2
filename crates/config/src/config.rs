//! The settings in config.json.

use std::time::Duration;

use jucode_protocol::{ApprovalMode, Confinement};

use crate::auth::StoredKeys;
use crate::document::{Document, Field, Table};
use crate::model::{EFFORTS, Family, ModelRow, nearest_effort};
use crate::provider::{Choice, Provider, key_variables};
use crate::router::{RouterChoice, RouterSettings, is_routed};
use crate::{
    Environment, Error, GatewayRoute, GatewaySettings, Home, ModelSettings, Protocol, process_environment,
    remember_secret, variable,
};

const UNKNOWN_CONTEXT_WINDOW: u64 = 128_000;
const USUAL_EFFORTS: [&str; 3] = ["low", "medium", "high"];
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;

/// The user's settings, with defaults for what config.json leaves out.
#[derive(Clone, Debug)]
pub struct Config {
    /// The mode in which a new session starts.
    pub approval_mode: ApprovalMode,
    /// Whether a project's `AGENTS.md` goes into the system prompt.
    pub include_project_instructions: bool,
    /// The sandbox and command rules of every session but an agent's.
    pub confinement: Confinement,
    /// Set if sessions run the routed loop.
    pub router: Option<RouterSettings>,
    /// The name and description of each model that a subagent may be given.
    pub subagent_models: Vec<(String, String)>,
    /// Where the gateway is, and what it does for the web tools.
    pub gateway: GatewaySettings,
    home: Home,
    provider: Provider,
    models: Vec<ModelRow>,
    context_windows: Vec<(String, u64)>,
    title_model: Option<String>,
    safety_model: Option<String>,
    safety_effort: String,
    reasoning_effort: String,
    compaction_percent: u64,
    retry_attempts: u32,
    connect_timeout: Duration,
    read_timeout: Duration,
}

impl Config {
    /// Reads config.json and the keys, and remembers every key for redaction (blocking).
    pub fn load(home: &Home) -> Result<Self, Error> {
        Self::load_with(home, &process_environment)
    }

    /// Only remembers the keys for redaction, as many as a broken file leaves in sight (blocking).
    pub fn remember_keys(home: &Home) {
        if Self::load(home).is_err() {
            key_variables(&Choice::default(), &process_environment);
        }
    }

    /// As [`Config::load`], in the given environment.
    pub fn load_with(home: &Home, environment: Environment) -> Result<Self, Error> {
        let keys = StoredKeys::load(home)?;
        Document::open(home.config())?.read(|file| {
            let gateway = GatewaySettings::read(file)?;
            let provider = Provider::resolve(&Choice::read(file)?, &gateway, &keys, environment)?;
            Self::read(file, provider, gateway, home)?.with_router(file, &keys, environment)
        })
    }

    /// The router's key is kept from tools and logs whichever loop runs.
    fn with_router(mut self, file: Table, keys: &StoredKeys, environment: Environment) -> Result<Self, Error> {
        let choice = file.get("router", RouterChoice::read)?.unwrap_or_default();
        if let Some(name) = &choice.key_variable {
            variable(environment, name).iter().for_each(|key| remember_secret(key));
            self.provider.key_variables.push(name.clone());
        }
        if file.get("loop", is_routed)? == Some(true) {
            self.router = Some(choice.resolve(&self.model(None), keys, environment)?);
        }
        Ok(self)
    }

    fn read(file: Table, provider: Provider, gateway: GatewaySettings, home: &Home) -> Result<Self, Error> {
        let seconds = |name, default| {
            let seconds = file.get(name, Field::number)?.filter(|&seconds| seconds > 0.0).unwrap_or(default);
            Ok::<_, Error>(Duration::from_secs_f64(seconds.min(MAX_TIMEOUT_SECONDS)))
        };
        let mut models = file.get("models", |models| models.list(ModelRow::read))?.unwrap_or_default();
        if provider.uses_login {
            let is_new = |row: &&ModelRow| models.iter().all(|known| known.name != row.name);
            models.extend(gateway.models.iter().filter(is_new).cloned().collect::<Vec<_>>());
        }
        let windows = file.get("context_window_overrides", |windows| windows.table()?.entries(Field::count))?;
        Ok(Self {
            approval_mode: file.get("approval_mode", approval_mode)?.unwrap_or(ApprovalMode::Manual),
            include_project_instructions: file.get("include_project_instructions", Field::flag)?.unwrap_or(true),
            confinement: crate::confinement::read(file, home)?,
            router: None,
            subagent_models: file.get("subagent_models", |models| models.list(subagent_model))?.unwrap_or_default(),
            gateway,
            home: home.clone(),
            provider,
            context_windows: windows.unwrap_or_default(),
            title_model: file.get("title_model", Field::text)?,
            safety_model: file.get("safety_model", Field::text)?.or(file.get("compact_model", Field::text)?),
            safety_effort: file.get("safety_reasoning_effort", |field| effort(field, &models))?.unwrap_or("low".into()),
            reasoning_effort: file.get("reasoning_effort", |field| effort(field, &models))?.unwrap_or("medium".into()),
            models,
            compaction_percent: file.get("compaction_threshold_percent", Field::count)?.unwrap_or(75).clamp(10, 95),
            retry_attempts: file.get("retry_attempts", Field::count)?.unwrap_or(5).try_into().unwrap_or(u32::MAX),
            connect_timeout: seconds("connect_timeout_seconds", 30.0)?,
            read_timeout: seconds("read_timeout_seconds", 300.0)?,
        })
    }

    /// The settings of the named model, or of the main one.
    pub fn model(&self, name: Option<&str>) -> ModelSettings {
        let name = name.map(str::trim).filter(|name| !name.is_empty()).unwrap_or(&self.provider.model);
        let (row, family) = (self.row(name).cloned().unwrap_or_default(), Family::of(name));
        let overridden = self.context_windows.iter().find(|(model, window)| model == name && *window > 0);
        let known_window = overridden.map(|&(_, window)| window).or(row.context_window).or(family.context_window);
        let context_window = known_window.unwrap_or(UNKNOWN_CONTEXT_WINDOW);
        let reasoning_efforts = row.reasoning_efforts.unwrap_or_else(|| self.likely_efforts(&family));
        let by_name = if name.starts_with("claude-") { Protocol::Anthropic } else { Protocol::Responses };
        ModelSettings {
            provider: self.provider.id.clone(),
            protocol: self.provider.protocol.unwrap_or(by_name),
            name: name.to_owned(),
            base_url: self.provider.base_url.clone(),
            api_key: self.provider.key.clone().ok().flatten(),
            gateway: self.provider.uses_login.then(|| GatewayRoute {
                home: self.home.clone(),
                api_url: self.gateway.api_url.clone(),
                group: self.gateway.group_of(name).map(str::to_owned),
                turn: None,
            }),
            reasoning_effort: nearest_effort(&self.reasoning_effort, &reasoning_efforts),
            reasoning_efforts,
            context_window,
            context_limit: context_window.saturating_mul(self.compaction_percent) / 100,
            max_output_tokens: row.max_output_tokens,
            retry_attempts: self.retry_attempts,
            connect_timeout: self.connect_timeout,
            read_timeout: self.read_timeout,
            prices: row.prices,
            key_advice: self.provider.key.clone().err(),
        }
    }

    /// The settings of the model that writes titles, at a low effort.
    pub fn title_model(&self) -> ModelSettings {
        self.side_model(self.title_model.as_deref(), "low")
    }

    /// The settings of the model that judges whether a command may leave the sandbox.
    pub fn safety_model(&self) -> ModelSettings {
        self.side_model(self.safety_model.as_deref(), &self.safety_effort)
    }

    fn side_model(&self, name: Option<&str>, effort: &str) -> ModelSettings {
        // A name that the list lacks was left behind by a change of provider.
        let model = self.model(name.filter(|name| self.models.is_empty() || self.row(name).is_some()));
        ModelSettings { reasoning_effort: nearest_effort(effort, &model.reasoning_efforts), ..model }
    }

    /// The models that config.json lists.
    pub fn model_names(&self) -> impl Iterator<Item = &str> {
        self.models.iter().map(|row| row.name.as_str())
    }

    /// The names of the environment variables that hold provider keys.
    pub fn key_variables(&self) -> Vec<String> {
        self.provider.key_variables.clone()
    }

    fn row(&self, name: &str) -> Option<&ModelRow> {
        self.models.iter().find(|row| row.name == name)
    }

    /// With no list to go by, the user's own choice is taken to be one that the model knows.
    fn likely_efforts(&self, family: &Family) -> Vec<String> {
        let is_likely = |effort: &&str| USUAL_EFFORTS.contains(effort) || *effort == self.reasoning_effort;
        EFFORTS.into_iter().filter(|effort| family.reasons && is_likely(effort)).map(str::to_owned).collect()
    }
}

fn subagent_model(field: Field) -> Result<(String, String), Error> {
    if let Ok(name) = field.text() {
        return Ok((name, String::new()));
    }
    let row = field.table()?;
    let name = row.get("name", Field::text)?.ok_or_else(|| field.invalid("has a row with no `name`"))?;
    Ok((name, row.get("description", Field::text)?.unwrap_or_default()))
}

fn approval_mode(field: Field) -> Result<ApprovalMode, Error> {
    let mode = field.word()?.replace(['_', ' '], "-");
    mode.parse().map_err(|_| field.invalid("must be manual, plan, auto-edit, auto or full-access"))
}

fn effort(field: Field, models: &[ModelRow]) -> Result<String, Error> {
    let effort = field.word().map(|effort| if effort == "off" { "none".into() } else { effort })?;
    let is_listed = models.iter().flat_map(|row| &row.reasoning_efforts).any(|efforts| efforts.contains(&effort));
    if is_listed || EFFORTS.contains(&effort.as_str()) {
        return Ok(effort);
    }
    Err(field.invalid(&format!("must be one of {}", EFFORTS.join(", "))))
}
