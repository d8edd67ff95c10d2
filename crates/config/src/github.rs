//! Where GitHub is, for the skills that are installed from it.

use crate::document::{Document, Field};
use crate::endpoint::BaseUrl;
use crate::{Error, Home};

/// GitHub's two addresses, or a mirror's. Neither has a slash at its end.
#[derive(Clone, Debug)]
pub struct GitHubSettings {
    /// Lists a repository's files.
    pub api_url: String,
    /// Serves their content.
    pub raw_url: String,
}

impl GitHubSettings {
    /// Reads config.json (blocking).
    pub fn load(home: &Home) -> Result<Self, Error> {
        let address = |field: Field| {
            let base = BaseUrl::parse(&field.text()?).ok_or_else(|| field.invalid("must be an http or https URL"))?;
            Ok(base.text())
        };
        Document::open(home.config())?.read(|file| {
            Ok(Self {
                api_url: file.get("github_api_url", address)?.unwrap_or("https://api.github.com".into()),
                raw_url: file.get("github_raw_url", address)?.unwrap_or("https://raw.githubusercontent.com".into()),
            })
        })
    }
}
