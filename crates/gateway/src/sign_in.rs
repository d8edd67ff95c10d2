//! Signing in, by OAuth's code flow with PKCE, and signing out.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jucode_config::Login;
use jucode_store::{blocking, random_bytes, random_hex};
use reqwest::Url;
use ring::digest::{SHA256, digest};
use serde::de::IgnoredAny;
use serde_json::json;

use crate::{
    Account, Error, Result,
    http::{Call, shown},
    refresh::{self, CLIENT_ID},
};

/// A sign-in that waits for the browser to come back.
pub struct SignIn {
    account: Account,
    page: Url,
    redirect_uri: String,
    verifier: String,
    state: String,
}

/// How signing out went. In each case this computer has no login afterwards.
#[derive(Debug)]
pub enum SignedOff {
    /// There was none.
    Already,
    /// The login is gone.
    Now,
    /// The gateway could not be told, so a copy of the login would work until it expires.
    Untold(Error),
}

impl SignIn {
    /// Begins one whose browser comes back to this port of 127.0.0.1. Nothing is sent yet.
    pub async fn begin(account: &Account, port: u16) -> Result<Self> {
        let (verifier, state) = (URL_SAFE_NO_PAD.encode(random_bytes::<32>()), random_hex(16));
        let redirect_uri = format!("http://127.0.0.1:{port}/callback");
        let query = [
            ("response_type", "code"),
            ("client_id", CLIENT_ID),
            ("redirect_uri", &redirect_uri),
            ("code_challenge", &URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes()))),
            ("code_challenge_method", "S256"),
            ("state", &state),
        ];
        let page = Url::parse_with_params(&format!("{}/cli/oauth", account.settings().await?.web_url), query);
        let page = page.map_err(|error| Error::Local(format!("jucode_web_url is no URL: {error}")))?;
        Ok(Self { account: account.clone(), page, redirect_uri, verifier, state })
    }

    /// The page on which the user signs in.
    pub fn page(&self) -> &str {
        self.page.as_str()
    }

    /// The code in the address that a browser came back to; `None` if that does not answer this sign-in.
    pub fn code_in(&self, address: &str) -> Option<Result<String>> {
        let query = address.trim().split('#').next()?.rsplit('?').next()?;
        let field = |name| url::form_urlencoded::parse(query.as_bytes()).find(|it| it.0 == name).map(|it| it.1);
        if field("state")? != self.state {
            return None;
        }
        if let Some(reason) = field("error_description").or(field("error")) {
            return Some(Err(Error::Local(format!("The sign-in was turned down: {}", shown(&reason)))));
        }
        Some(Ok(field("code").filter(|code| !code.is_empty())?.into_owned()))
    }

    /// Trades the code for a login, and saves that in the place of any other.
    pub async fn finish(&self, code: &str, device_name: &str) -> Result<()> {
        let body = json!({
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": self.redirect_uri,
            "code_verifier": self.verifier,
            "device_name": device_name,
        });
        let login = refresh::grant(&self.account, body).await?;
        let _lock = refresh::lock(&self.account.home).await?;
        refresh::save(&self.account.home, login).await
    }
}

impl Account {
    /// Removes the login, and has the gateway revoke it. One that another computer made is left working there.
    pub async fn sign_out(&self) -> Result<SignedOff> {
        let lock = refresh::lock(&self.home).await?;
        let (login, home) = (self.login().await, self.home.clone());
        let was_there = blocking(move || Login::remove(&home)).await?;
        drop(lock);
        let Ok(login) = login else { return Ok(if was_there { SignedOff::Now } else { SignedOff::Already }) };
        let body = json!({"refresh_token": login.refresh_token.expose()});
        let told = async { Call::post("/v1/oauth/revoke", &body).send(&self.settings().await?.api_url, None).await };
        Ok(told.await.map_or_else(SignedOff::Untold, |IgnoredAny| SignedOff::Now))
    }
}
