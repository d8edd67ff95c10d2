//! Decides whom to ask, where, and with which key.

use crate::auth::StoredKeys;
use crate::document::{Field, Table};
use crate::endpoint::{BaseUrl, Protocol};
use crate::{Environment, Error, GatewaySettings, Secret, remember_secret, variable};

/// A provider that needs no `base_url`.
#[derive(PartialEq)]
struct Vendor {
    id: &'static str,
    base_url: &'static str,
    key_variable: Option<&'static str>,
    /// `None` where it follows from the model's name.
    protocol: Option<Protocol>,
}

const fn chat(id: &'static str, base_url: &'static str, key_variable: Option<&'static str>) -> Vendor {
    Vendor { id, base_url, key_variable, protocol: Some(Protocol::Chat) }
}

const OPENAI: Vendor = Vendor { protocol: None, ..chat("openai", "https://api.openai.com/v1", Some("OPENAI_API_KEY")) };
const ANTHROPIC: Vendor = Vendor {
    protocol: Some(Protocol::Anthropic),
    ..chat("anthropic", "https://api.anthropic.com/v1", Some("ANTHROPIC_API_KEY"))
};
const GATEWAY: Vendor = Vendor { protocol: None, ..chat("jucode", "https://api.jucode.net/v1", None) };
const VENDORS: &[Vendor] = &[
    OPENAI,
    ANTHROPIC,
    GATEWAY,
    chat("deepseek", "https://api.deepseek.com/v1", Some("DEEPSEEK_API_KEY")),
    chat("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", Some("GEMINI_API_KEY")),
    chat("groq", "https://api.groq.com/openai/v1", Some("GROQ_API_KEY")),
    chat("mistral", "https://api.mistral.ai/v1", Some("MISTRAL_API_KEY")),
    chat("openrouter", "https://openrouter.ai/api/v1", Some("OPENROUTER_API_KEY")),
    chat("xai", "https://api.x.ai/v1", Some("XAI_API_KEY")),
    chat("ollama", "http://127.0.0.1:11434/v1", None),
    chat("lmstudio", "http://127.0.0.1:1234/v1", None),
];
const AZURE_KEY_VARIABLE: &str = "AZURE_OPENAI_API_KEY";
const OTHER_KEY_VARIABLES: [&str; 5] = [
    AZURE_KEY_VARIABLE,
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    crate::router::KEY_VARIABLE,
];

impl Vendor {
    fn named(id: &str) -> Option<&'static Self> {
        VENDORS.iter().find(|vendor| vendor.id == id)
    }

    fn hosting(base: &BaseUrl) -> Option<&'static Self> {
        let origin = format!("{}/", base.url.origin().ascii_serialization().replace("http:", "https:"));
        VENDORS.iter().find(|vendor| vendor.base_url.starts_with(&origin))
    }

    /// Its URL, or the one in the variable that its own SDK obeys, since the key then belongs to that host.
    fn base(&self, environment: Environment) -> Result<BaseUrl, Error> {
        let invalid = |name| Error::Variable { name, cause: BaseUrl::RULE };
        let (name, suffix) = if *self == ANTHROPIC { ("ANTHROPIC_BASE_URL", "/v1") } else { ("OPENAI_BASE_URL", "") };
        let moved = variable(environment, name).filter(|_| [ANTHROPIC, OPENAI].contains(self));
        let moved = moved.map(|url| format!("{}{suffix}", url.trim_end_matches('/').trim_end_matches(suffix)));
        BaseUrl::parse(moved.as_deref().unwrap_or(self.base_url)).ok_or(invalid(name))
    }
}

/// What config.json says about the provider.
#[derive(Default, PartialEq)]
pub(crate) struct Choice {
    provider: Option<String>,
    protocol: Option<Protocol>,
    model: Option<String>,
    base_url: Option<BaseUrl>,
    key_variable: Option<String>,
}

impl Choice {
    pub(crate) fn read(file: Table) -> Result<Self, Error> {
        let protocol = |field: Field| {
            Protocol::named(&field.word()?).ok_or_else(|| field.invalid("must be chat, responses, anthropic or azure"))
        };
        let base_url = |field: Field| BaseUrl::parse(&field.text()?).ok_or_else(|| field.invalid(BaseUrl::RULE));
        Ok(Self {
            provider: file.get("provider", Field::word)?,
            protocol: file.get("protocol", protocol)?,
            model: file.get("model", Field::text)?,
            base_url: file.get("base_url", base_url)?,
            key_variable: file.get("api_key_env", |field| Ok(variable_name(&field.text()?)))?.flatten(),
        })
    }

    /// Whether the gateway is named, or else is what a login leaves as the natural choice.
    fn means_gateway(&self, gateway: &GatewaySettings, keys: &StoredKeys, has_own_key: bool) -> bool {
        match (&self.provider, &self.base_url) {
            (Some(id), base) => id == GATEWAY.id && base.as_ref().is_none_or(|base| gateway.is_at(base)),
            (None, Some(base)) => gateway.is_at(base),
            (None, None) => keys.signed_out.is_none() && (!has_own_key || *self == Self::default()),
        }
    }

    /// The vendor that is meant where none is named.
    fn likely_vendor(&self, keys: &StoredKeys, environment: Environment) -> &'static Vendor {
        if let Some(base) = &self.base_url {
            return Vendor::hosting(base).unwrap_or(&OPENAI);
        }
        let by_variable = |name| VENDORS.iter().find(|vendor| vendor.key_variable == Some(name));
        let is_anthropic = match (self.protocol, &self.model, &self.key_variable) {
            (Some(protocol), ..) => protocol == Protocol::Anthropic,
            (_, Some(model), _) => model.starts_with("claude-"),
            (.., Some(name)) => return by_variable(name.as_str()).unwrap_or(&OPENAI),
            _ => keys.get(ANTHROPIC.id).is_some() || variable(environment, "ANTHROPIC_API_KEY").is_some(),
        };
        if is_anthropic { &ANTHROPIC } else { &OPENAI }
    }
}

/// The name in `api_key_env`, or `None` when a key was pasted there instead.
pub(crate) fn variable_name(typed: &str) -> Option<String> {
    let name = typed.trim_matches(['$', '%', '{', '}']);
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let looks_random = name.split('_').any(|part| part.len() >= 20 && part.contains(|c: char| c.is_ascii_digit()));
    if is_name && !looks_random && !name.is_empty() {
        return Some(name.to_owned());
    }
    remember_secret(typed);
    None
}

/// The provider in use.
#[derive(Clone, Debug)]
pub(crate) struct Provider {
    pub(crate) id: String,
    pub(crate) protocol: Option<Protocol>,
    pub(crate) model: String,
    pub(crate) base_url: String,
    /// The key, or the sentence that says how to give one.
    pub(crate) key: Result<Option<Secret>, String>,
    /// Whether the gateway login stands in for a key.
    pub(crate) uses_login: bool,
    pub(crate) key_variables: Vec<String>,
}

impl Provider {
    pub(crate) fn resolve(
        choice: &Choice,
        gateway: &GatewaySettings,
        keys: &StoredKeys,
        environment: Environment,
    ) -> Result<Self, Error> {
        let keyed = Self::keyed(choice, keys, environment)?;
        let has_own_key = keyed.key.is_ok();
        if !choice.means_gateway(gateway, keys, has_own_key) || (has_own_key && keys.signed_out.is_some()) {
            return Ok(keyed);
        }
        Ok(Self {
            id: GATEWAY.id.to_owned(),
            protocol: choice.protocol.or(choice.base_url.as_ref().and_then(|base| base.implied)),
            model: choice.model.as_deref().unwrap_or("gpt-5.5").to_owned(),
            base_url: format!("{}/v1", gateway.api_url),
            key: keys.signed_out.map_or(Ok(None), |why| Err(why.to_string())),
            uses_login: true,
            ..keyed
        })
    }

    fn keyed(choice: &Choice, keys: &StoredKeys, environment: Environment) -> Result<Self, Error> {
        let id = choice.provider.as_deref().unwrap_or_else(|| choice.likely_vendor(keys, environment).id);
        let named = Vendor::named(id);
        let base = match &choice.base_url {
            Some(base) => base.clone(),
            None => named.unwrap_or(&OPENAI).base(environment)?,
        };
        let host = Vendor::hosting(&base);
        let vendor = host.or(named);
        let azure = (id == "azure").then_some(Protocol::Azure);
        let protocol = choice.protocol.or(azure).or(base.implied).or(vendor.and_then(|vendor| vendor.protocol));
        let key = if choice.base_url.is_none() && (named.is_none() || protocol == Some(Protocol::Azure)) {
            Err("JuCode does not know where this provider is: set base_url in ~/.jucode/config.json.".to_owned())
        } else {
            KeySource::new(choice, id, host, protocol).find(keys, environment, *choice == Choice::default())
        };
        let default_model = if vendor == Some(&ANTHROPIC) { "claude-sonnet-5-5" } else { "gpt-5" };
        Ok(Self {
            id: id.to_owned(),
            protocol,
            model: choice.model.as_deref().unwrap_or(default_model).to_owned(),
            base_url: host.filter(|_| base.url.path() == "/").map_or(base.text(), |vendor| vendor.base_url.into()),
            key: key.map(Some),
            uses_login: false,
            key_variables: key_variables(choice, environment),
        })
    }
}

/// The names of the variables that hold keys, whose values are remembered for redaction on the way.
pub(crate) fn key_variables(choice: &Choice, environment: Environment) -> Vec<String> {
    let known = VENDORS.iter().filter_map(|vendor| vendor.key_variable).chain(OTHER_KEY_VARIABLES);
    let mut names: Vec<String> = known.map(str::to_owned).chain(choice.key_variable.clone()).collect();
    names.sort();
    names.dedup();
    names.iter().filter_map(|name| variable(environment, name)).for_each(|key| remember_secret(&key));
    names
}

/// Where a key may be taken from.
struct KeySource<'a> {
    /// Its name in auth.json.
    entry: &'a str,
    variable: Option<&'a str>,
}

impl<'a> KeySource<'a> {
    /// A vendor's own host is never sent a key that is filed under another vendor's name.
    fn new(choice: &'a Choice, id: &'a str, host: Option<&'static Vendor>, protocol: Option<Protocol>) -> Self {
        let named = Vendor::named(id);
        let is_foreign = |name: &str| {
            let is_vendors = VENDORS.iter().any(|vendor| vendor.key_variable == Some(name));
            (is_vendors || OTHER_KEY_VARIABLES.contains(&name))
                && host.is_some_and(|host| host.key_variable != Some(name))
        };
        let usual = match host.or(named) {
            _ if protocol == Some(Protocol::Azure) && host.is_none() => Some(AZURE_KEY_VARIABLE),
            Some(vendor) => vendor.key_variable,
            None => OPENAI.key_variable,
        };
        Self {
            entry: named.and(host).map_or(id, |host| host.id),
            variable: choice.key_variable.as_deref().filter(|name| !is_foreign(name)).or(usual),
        }
    }

    fn find(&self, keys: &StoredKeys, environment: Environment, is_unconfigured: bool) -> Result<Secret, String> {
        let entry = self.entry;
        let stored = keys.get(entry).filter(|_| entry != GATEWAY.id).cloned();
        let from_environment = || Some(Secret::new(&variable(environment, self.variable?)?));
        stored.or_else(from_environment).ok_or_else(|| match self.variable {
            _ if entry == GATEWAY.id => {
                "The gateway login needs provider jucode and no base_url in ~/.jucode/config.json.".to_owned()
            }
            _ if keys.is_undecryptable(entry) => format!(
                "The key for {entry} in ~/.jucode/auth.json cannot be decrypted: \
                 set JUCODE_SECRET_KEY_PATH to the secret.key that it was saved with, or save the key again."
            ),
            _ if is_unconfigured => "No model is set up: set ANTHROPIC_API_KEY or OPENAI_API_KEY where JuCode starts, \
                                     run `jucode login`, or choose a provider in ~/.jucode/config.json."
                .to_owned(),
            Some(name) => format!(
                "There is no API key for {entry}: set {name} where JuCode starts, \
                 or put the key under \"providers\" in ~/.jucode/auth.json."
            ),
            None => format!("There is no API key for {entry}: put it under \"providers\" in ~/.jucode/auth.json."),
        })
    }
}
