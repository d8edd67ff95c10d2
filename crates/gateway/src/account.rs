//! The account: a fresh token, and calls made with it.

use jucode_config::{GatewaySettings, Home, Login, Secret};
use jucode_store::blocking;
use serde::de::DeserializeOwned;

use crate::{Error, Result, http::Call, refresh};

/// The gateway account of one home. It reads its files at each use, so a login or a logout counts at once.
#[derive(Clone, Debug)]
pub struct Account {
    pub(crate) home: Home,
}

impl Account {
    /// Reads nothing yet.
    pub fn of(home: &Home) -> Self {
        Self { home: home.clone() }
    }

    /// What config.json says of the gateway now.
    pub async fn settings(&self) -> Result<GatewaySettings> {
        let home = self.home.clone();
        Ok(blocking(move || GatewaySettings::load(&home)).await?)
    }

    /// An access token that has time left, or [`Error::SignedOut`]. Safe to cancel.
    pub async fn token(&self) -> Result<Secret> {
        let login = self.login().await?;
        if !refresh::is_due(&login) {
            return Ok(login.access_token);
        }
        match refresh::replace(self, login.access_token.clone()).await {
            Err(error) if error.is_passing() && refresh::still_works(&login) => Ok(login.access_token),
            renewed => renewed,
        }
    }

    /// Another token, in the place of one that the gateway has refused. Safe to cancel.
    pub async fn replace(&self, refused: &Secret) -> Result<Secret> {
        refresh::replace(self, refused.clone()).await
    }

    /// Gets JSON from a path that anybody may read, such as `/v1/skills/marketplace`; with the login if that works.
    pub async fn get_public<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        match self.call(Call::get(path)).await {
            Err(Error::SignedOut(_) | Error::Local(_) | Error::Refused { status: 401 | 403, .. }) => {
                Call::get(path).send(&self.settings().await?.api_url, None).await
            }
            answer => answer,
        }
    }

    pub(crate) async fn login(&self) -> Result<Login> {
        let home = self.home.clone();
        Ok(blocking(move || Login::load(&home)).await??)
    }

    pub(crate) async fn call<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T> {
        let (token, api_url) = (self.token().await?, self.settings().await?.api_url);
        match call.send(&api_url, Some(&token)).await {
            Err(Error::Refused { status: 401, .. }) => call.send(&api_url, Some(&self.replace(&token).await?)).await,
            answer => answer,
        }
    }
}
