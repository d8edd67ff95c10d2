//! The JuCode marketplace.

use std::collections::HashSet;

use jucode_config::Home;
use jucode_gateway::Account;
use jucode_protocol::{CatalogSkill, Error, Result, SkillSource, text};
use jucode_store::blocking;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Content, SKILL_FILE, SkillFile,
    download::{Downloader, address},
    folder_name,
};

const MAX_PACKAGE_BYTES: u64 = 32 << 20;
const MAX_ID_BYTES: usize = 128;

#[derive(Deserialize)]
struct Answer {
    /// Each is read by itself, so that a bad one costs only its own row.
    skills: Option<Vec<Value>>,
    default_skill_ids: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Offer {
    id: String,
    name: Option<String>,
    description: Option<String>,
    tags: Option<Vec<String>>,
    enabled: Option<bool>,
    content: Option<String>,
    package_url: Option<String>,
    package_sha256: Option<String>,
}

pub(super) struct Listing {
    offers: Vec<Offer>,
    defaults: Vec<String>,
    pub(super) warnings: Vec<String>,
}

pub(super) async fn list(home: &Home) -> Result<Listing> {
    let answer = Account::of(home).get_public::<Answer>("/v1/skills/marketplace").await;
    let answer = answer.map_err(|error| Error::unavailable(format!("The marketplace can't be listed. {error}")))?;
    let (mut offers, mut skipped, mut folders) = (Vec::new(), Vec::new(), HashSet::new());
    for row in answer.skills.unwrap_or_default() {
        match Offer::deserialize(&row) {
            Ok(offer) if offer.enabled == Some(false) => {}
            Ok(offer) if is_id(&offer.id) && folders.insert(folder_name(&offer.id)) => offers.push(offer),
            _ => skipped.push(text::head(&row["id"].to_string(), MAX_ID_BYTES).to_owned()),
        }
    }
    let warning = skipped.first().map(|first| {
        format!("Marketplace entries that are malformed or repeat an id: {}, the first being {first}.", skipped.len())
    });
    Ok(Listing { offers, defaults: answer.default_skill_ids.unwrap_or_default(), warnings: Vec::from_iter(warning) })
}

fn is_id(id: &str) -> bool {
    id.len() <= MAX_ID_BYTES && id.contains(|c: char| c.is_ascii_alphanumeric())
}

impl Listing {
    /// By name.
    pub(super) fn rows(&self) -> Vec<CatalogSkill> {
        let row = |offer: &Offer| CatalogSkill {
            id: offer.id.clone(),
            name: offer.name().to_owned(),
            description: offer.description.clone().unwrap_or_default(),
            tags: offer.tags.clone().unwrap_or_default(),
            source: SkillSource::Jucode,
            is_default: self.defaults.contains(&offer.id),
            installed: false,
            license: String::new(),
            redistributable: true,
            homepage: String::new(),
        };
        let mut rows: Vec<_> = self.offers.iter().map(row).collect();
        rows.sort_by_cached_key(|row| row.name.to_lowercase());
        rows
    }
}

pub(super) async fn download(home: &Home, id: &str) -> Result<Content> {
    let missing = || Error::not_found(format!("the marketplace has no skill `{}`", text::head(id, MAX_ID_BYTES)));
    let offer = list(home).await?.offers.into_iter().find(|offer| offer.id == id).ok_or_else(missing)?;
    match (given(&offer.package_url), given(&offer.package_sha256), given(&offer.content)) {
        (Some(url), Some(checksum), _) => package(home, url, checksum).await.map(Content::Archive),
        (Some(_), None, _) => Err(Error::unavailable(format!("the marketplace gives no checksum for `{id}`"))),
        (None, _, Some(content)) => {
            let bytes = offer.with_front_matter(content).into_bytes();
            Ok(Content::Files(vec![SkillFile { path: SKILL_FILE.to_owned(), executable: false, bytes }]))
        }
        (None, _, None) => Err(Error::unavailable(format!("the marketplace has no content for `{id}`"))),
    }
}

async fn package(home: &Home, url: &str, checksum: &str) -> Result<Vec<u8>> {
    let account = Account::of(home);
    let source = address(&account.settings().await?.api_url)?;
    let url = source.join(url).map_err(|error| Error::unavailable(format!("the package has no address: {error}")))?;
    let downloader = Downloader::new(source).with_token(account.token().await.ok());
    let (bytes, checksum) = (downloader.get("the package", url, MAX_PACKAGE_BYTES).await?, checksum.trim().to_owned());
    blocking(move || match hex::encode(digest(&SHA256, &bytes)).eq_ignore_ascii_case(&checksum) {
        true => Ok(bytes),
        false => Err(Error::unavailable("the package does not match its checksum")),
    })
    .await
}

impl Offer {
    fn name(&self) -> &str {
        given(&self.name).unwrap_or(&self.id)
    }

    /// No engine offers a skill that has no description.
    fn with_front_matter(&self, content: &str) -> String {
        if content.trim_start_matches('\u{feff}').trim_start().starts_with("---") {
            return content.to_owned();
        }
        let description = json!(given(&self.description).unwrap_or(self.name()));
        format!("---\nname: {}\ndescription: {description}\n---\n\n{content}", json!(folder_name(&self.id)))
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}
