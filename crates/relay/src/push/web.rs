//! Web Push (RFC 8030), to the browsers' push services alone.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jucode_protocol::PushKeys;
use jucode_store::now_ms;
use reqwest::{StatusCode, Url, header};
use serde_json::Value;

use super::{
    bad_gateway, bad_request,
    encrypt::encrypt,
    outbound::{Outbound, quote},
    vapid::Vapid,
};
use crate::routes::Refusal;

/// Those of Chrome, Chromium, Firefox, Safari and Edge. A leading dot stands for any name under it.
const SERVICES: [&str; 5] =
    ["fcm.googleapis.com", "jmt17.google.com", ".push.services.mozilla.com", ".push.apple.com", ".notify.windows.com"];
/// How long a service keeps a notification for a phone that is off.
const KEEP_SECONDS: u32 = 24 * 60 * 60;

pub(super) struct WebPush {
    pub(super) vapid: Vapid,
    pub(super) also_allowed: Vec<Url>,
}

impl WebPush {
    pub(super) async fn send(
        &self,
        outbound: &Outbound,
        endpoint: &str,
        keys: &PushKeys,
        payload: &[u8],
    ) -> Result<(), Refusal> {
        let endpoint = Url::parse(endpoint).map_err(|error| bad_request(format!("`endpoint` is no URL: {error}")))?;
        let origin = endpoint.origin().ascii_serialization();
        if !is_allowed(&endpoint, &self.also_allowed) {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                format!("{origin} is no push service that this relay knows"),
            ));
        }
        let body = decode(&keys.p256dh).zip(decode(&keys.auth)).and_then(|(key, auth)| encrypt(&key, &auth, payload));
        let body = body.ok_or_else(|| bad_request("`keys` must hold a P-256 key and a secret of 16 bytes"))?;
        let authorization = self.vapid.authorization(&origin, now_ms() / 1000);
        let authorization = authorization.ok_or_else(|| bad_gateway("the relay can't sign with its push key"))?;
        let posted = outbound.post(endpoint, |request| {
            let request = request.header(header::AUTHORIZATION, authorization).header("ttl", KEEP_SECONDS);
            let request = request.header(header::CONTENT_TYPE, "application/octet-stream").header("urgency", "high");
            request.header(header::CONTENT_ENCODING, "aes128gcm").body(body)
        });
        match posted.await? {
            (status, _) if status.is_success() => Ok(()),
            (StatusCode::NOT_FOUND | StatusCode::GONE, _) => {
                Err(Refusal::new(StatusCode::GONE, "the subscription is gone"))
            }
            (status, answer) => {
                let json: Value = serde_json::from_str(&answer).unwrap_or_default();
                let reason = json["reason"].as_str().or(json["message"].as_str()).unwrap_or(&answer);
                Err(bad_gateway(format!("the push service answered {}: {}", status.as_u16(), quote(reason))))
            }
        }
    }
}

fn is_allowed(endpoint: &Url, also_allowed: &[Url]) -> bool {
    let name = endpoint.domain().unwrap_or_default();
    let is_named = |service: &&str| if service.starts_with('.') { name.ends_with(service) } else { name == *service };
    let is_a_browsers = endpoint.scheme() == "https" && endpoint.port().is_none() && SERVICES.iter().any(is_named);
    let is_added = also_allowed.iter().any(|allowed| allowed.origin() == endpoint.origin());
    (is_a_browsers || is_added) && !endpoint.authority().contains('@')
}

/// Some clients pad a key, or write it in the standard alphabet.
fn decode<const N: usize>(key: &str) -> Option<[u8; N]> {
    let key = key.trim_end_matches('=').replace('+', "-").replace('/', "_");
    BASE64_URL_SAFE_NO_PAD.decode(key).ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_browsers_services_and_added_origins_are_allowed() {
        let added = ["https://push.example:8443".parse().unwrap()];
        for (endpoint, allowed) in [
            ("https://fcm.googleapis.com/fcm/send/a", true),
            ("https://updates.push.services.mozilla.com:443/wpush/v2/a", true),
            ("https://WEB.push.apple.com/a", true),
            ("https://wns2-par02p.notify.windows.com/w/?token=a", true),
            ("https://push.example:8443/a", true),
            ("https://push.example/a", false),
            ("http://fcm.googleapis.com/a", false),
            ("https://fcm.googleapis.com:8443/a", false),
            ("https://fcm.googleapis.com.example/a", false),
            ("https://fcm.googleapis.com@other.example/a", false),
            ("https://me@fcm.googleapis.com/a", false),
            ("https://notpush.apple.com/a", false),
            ("https://192.0.2.1/a", false),
        ] {
            assert_eq!(is_allowed(&endpoint.parse().unwrap(), &added), allowed, "{endpoint}");
        }
    }
}
