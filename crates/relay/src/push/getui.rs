//! Notifications to the Android app, through Getui's REST API v2.

use anyhow::bail;
use jucode_config::Secret;
use jucode_link::HostId;
use jucode_store::{now_ms, random_hex};
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use ring::digest::{SHA256, digest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    bad_gateway, bad_request,
    outbound::{Outbound, quote},
};
use crate::routes::Refusal;

pub(crate) const DEFAULT_INTENT: &str =
    "intent:#Intent;launchFlags=0x04000000;S.type=relay;S.host={host};S.session={session};end";
const VARIABLES: [&str; 3] = ["GETUI_APP_ID", "GETUI_APP_KEY", "GETUI_MASTER_SECRET"];
const ESCAPED_IN_INTENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

pub(super) struct Getui {
    /// Ends with the app's id.
    base: Url,
    app_key: String,
    master_secret: Secret,
    intent: String,
    token: Mutex<Option<String>>,
}

#[derive(Deserialize)]
struct Payload {
    title: String,
    body: String,
    session: Option<String>,
}

#[derive(Deserialize)]
struct Answer {
    code: i64,
    #[serde(default)]
    msg: String,
    #[serde(default)]
    data: Value,
}

impl Getui {
    /// `None` if none of its variables is set.
    pub(super) fn from_env(mut base: Url, intent: String) -> anyhow::Result<Option<Self>> {
        match VARIABLES.map(|name| std::env::var(name).ok().filter(|value| !value.is_empty())) {
            [None, None, None] => Ok(None),
            [Some(app_id), Some(app_key), Some(secret)] => {
                base.set_path(&format!("{}/{app_id}", base.path().trim_end_matches('/')));
                Ok(Some(Self { base, app_key, master_secret: Secret::new(&secret), intent, token: Mutex::new(None) }))
            }
            values => {
                let unset = VARIABLES.iter().zip(values).filter_map(|(name, value)| value.is_none().then_some(*name));
                bail!("Getui also needs {}", unset.collect::<Vec<_>>().join(" and "))
            }
        }
    }

    pub(super) async fn send(
        &self,
        outbound: &Outbound,
        host: HostId,
        to: &str,
        payload: Value,
    ) -> Result<(), Refusal> {
        let Payload { title, body, session } = serde_json::from_value(payload)
            .map_err(|error| bad_request(format!("a payload for Getui is {{title, body, session?}}: {error}")))?;
        if to.trim().is_empty() {
            return Err(bad_request("`client_id` is empty"));
        }
        let session = utf8_percent_encode(session.as_deref().unwrap_or_default(), ESCAPED_IN_INTENT).to_string();
        let intent = self.intent.replace("{host}", &host.to_string()).replace("{session}", &session);
        let notification = json!({"title": title, "body": body, "click_type": "intent", "intent": intent});
        let request = json!({
            "request_id": random_hex(16),
            "audience": {"cid": [to]},
            "push_message": {"notification": notification},
            "push_channel": {"android": {"ups": {"notification": notification}}},
        });
        // Any refusal may mean that the token has run out. A refused push was not sent, so none is sent twice.
        let kept = self.token.lock().clone();
        if let Some(token) = kept
            && self.call(outbound, "push/single/cid", Some(&token), &request).await?.code == 0
        {
            return Ok(());
        }
        let token = self.log_in(outbound).await?;
        self.call(outbound, "push/single/cid", Some(&token), &request).await?.accepted().map(drop)
    }

    async fn log_in(&self, outbound: &Outbound) -> Result<String, Refusal> {
        let timestamp = now_ms().to_string();
        let signed = [&self.app_key, &timestamp, self.master_secret.expose()].concat();
        let sign = hex::encode(digest(&SHA256, signed.as_bytes()));
        let request = json!({"appkey": self.app_key, "timestamp": timestamp, "sign": sign});
        let data = self.call(outbound, "auth", None, &request).await?.accepted()?;
        let token = data["token"].as_str().ok_or_else(|| bad_gateway("Getui gave no token"))?;
        Ok(self.token.lock().insert(token.to_owned()).clone())
    }

    async fn call(
        &self,
        outbound: &Outbound,
        route: &str,
        token: Option<&str>,
        body: &Value,
    ) -> Result<Answer, Refusal> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{route}", self.base.path()));
        let posted = outbound.post(url, |request| match token {
            Some(token) => request.header("token", token).json(body),
            None => request.json(body),
        });
        let (status, answer) = posted.await?;
        serde_json::from_str(&answer).map_err(|_| bad_gateway(format!("Getui answered {}", status.as_u16())))
    }
}

impl Answer {
    fn accepted(self) -> Result<Value, Refusal> {
        match self.code {
            0 => Ok(self.data),
            code => Err(bad_gateway(format!("Getui answered code {code}: {}", quote(&self.msg)))),
        }
    }
}
