//! What config.json says of the JuCode gateway.

use jucode_protocol::GatewayModel;

use crate::document::{Document, Field, Table};
use crate::endpoint::BaseUrl;
use crate::model::ModelRow;
use crate::{Error, Home};

const USUAL_HOST: &str = "api.jucode.net";
const FORMER_HOST: &str = "api.jucode.cn";

/// The gateway's settings, with defaults for what config.json leaves out.
#[derive(Clone, Debug)]
pub struct GatewaySettings {
    /// Where its API is, with no `/v1` and no slash at the end. No other host gets the login's tokens.
    pub api_url: String,
    /// Where its sign-in page is.
    pub web_url: String,
    /// The search engine that `web_search` asks it to use.
    pub search_engine: String,
    /// The service through which it fetches pages for `web_fetch`; `None` if this computer does.
    pub fetch_engine: Option<String>,
    groups: Vec<(String, String)>,
    pub(crate) models: Vec<ModelRow>,
}

/// How a model is reached through the gateway.
#[derive(Clone, Debug)]
pub struct GatewayRoute {
    /// Has the login.
    pub home: Home,
    /// The gateway's address when the model was chosen.
    pub api_url: String,
    /// The group that bills the model.
    pub group: Option<String>,
    /// The turn that its requests belong to.
    pub turn: Option<String>,
}

impl GatewaySettings {
    /// Reads config.json (blocking).
    pub fn load(home: &Home) -> Result<Self, Error> {
        Document::open(home.config())?.read(Self::read)
    }

    pub(crate) fn read(file: Table) -> Result<Self, Error> {
        let former = file.get("jucode_base_url", address)?;
        let url = |name| {
            let given = file.get(name, address)?.or(former.clone());
            Ok::<_, Error>(given.unwrap_or_else(|| format!("https://{USUAL_HOST}")))
        };
        Ok(Self {
            api_url: url("jucode_api_url")?,
            web_url: url("jucode_web_url")?,
            search_engine: file.get("web_search_engine", Field::word)?.unwrap_or("auto".into()),
            fetch_engine: file.get("web_fetch_engine", Field::word)?.filter(|engine| engine != "local"),
            groups: file.get("jucode_groups", |groups| groups.table()?.entries(Field::text))?.unwrap_or_default(),
            models: file.get("jucode_models", |models| models.list(ModelRow::read))?.unwrap_or_default(),
        })
    }

    /// The group that the user chose for a model.
    pub fn group_of(&self, model: &str) -> Option<&str> {
        self.groups.iter().find(|(name, _)| name == model).map(|(_, group)| group.as_str())
    }

    /// The models that the user chose to show.
    pub fn shown_models(&self) -> Vec<GatewayModel> {
        let shown = |row: &ModelRow| GatewayModel {
            name: row.name.clone(),
            display_name: row.display_name.clone(),
            context_window: row.context_window.unwrap_or(0),
        };
        self.models.iter().map(shown).collect()
    }

    /// Whether a `base_url` means the gateway: by its address, or by the one that a new config.json has.
    pub(crate) fn is_at(&self, base: &BaseUrl) -> bool {
        let is_usual = base.url.host_str().is_some_and(|host| [USUAL_HOST, FORMER_HOST].contains(&host));
        is_usual || BaseUrl::parse(&self.api_url).is_some_and(|own| own.url.origin() == base.url.origin())
    }
}

fn address(field: Field) -> Result<String, Error> {
    let invalid = || field.invalid("must be an http or https URL, such as https://api.jucode.net");
    let mut base = BaseUrl::parse(&field.text()?).ok_or_else(invalid)?;
    if base.url.host_str() == Some(FORMER_HOST) {
        base.url.set_host(Some(USUAL_HOST)).map_err(|_| invalid())?;
    }
    base.url.set_query(None);
    Ok(base.text().trim_end_matches("/v1").to_owned())
}
