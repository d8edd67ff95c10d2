//! Ops and frames about the relay and notifications.

use macro_rules_attribute::apply;

#[apply(request!)]
pub struct RelayStatusGet {}

#[apply(request!)]
pub struct RelaySet {
    pub enabled: bool,
}

/// The daemon's link to its relay. Local clients also receive it when it changes.
#[apply(wire!)]
pub struct RelayStatus {
    pub enabled: bool,
    pub connected: bool,
    /// The id by which the relay knows this daemon; null if its keys can't be read.
    pub host: Option<String>,
    /// Null with `--no-relay`.
    pub url: Option<String>,
    /// Why it is not connected, if it has tried.
    pub error: Option<String>,
}

#[apply(request!)]
pub struct PairLinkGet {}

/// A link that pairs one device through the relay.
#[apply(wire!)]
pub struct PairLink {
    pub link: String,
    pub code: String,
    pub expires_at: u64,
}

/// Where a device takes its notifications.
#[apply(wire!)]
#[serde(untagged, expecting = "a subscription has `endpoint` and `keys`, or `provider: \"getui\"` and `client_id`")]
pub enum PushSubscription {
    /// The Android app.
    Getui { provider: PushProvider, client_id: String },
    /// A browser.
    Web { endpoint: String, keys: PushKeys },
}

/// A push service that is not a browser's.
#[apply(wire!)]
#[serde(rename_all = "snake_case")]
pub enum PushProvider {
    Getui,
}

/// The keys of a browser's subscription, in base64 of the URL alphabet.
#[apply(wire!)]
pub struct PushKeys {
    pub p256dh: String,
    pub auth: String,
}

#[apply(request!)]
pub struct PushKeyGet {}

/// The relay's VAPID key: a browser's `applicationServerKey`.
#[apply(wire!)]
pub struct PushKey {
    pub key: String,
    /// The `host` by which notifications name this daemon.
    pub host: String,
}

#[apply(request!)]
pub struct PushSubscribe {
    pub subscription: PushSubscription,
}

#[apply(wire!)]
pub struct PushSubscribed {}

/// Takes one of its fields.
#[apply(request!)]
pub struct PushUnsubscribe {
    pub endpoint: Option<String>,
    pub client_id: Option<String>,
}

#[apply(wire!)]
pub struct PushUnsubscribed {}

#[apply(request!)]
pub struct PushTest {}

#[apply(wire!)]
pub struct PushTested {
    pub results: Vec<PushResult>,
}

/// What became of one notification.
#[apply(wire!)]
pub struct PushResult {
    /// The push service's host, or `getui`.
    pub service: String,
    /// The relay's answer, if there was one: 204 when it was sent.
    pub status: Option<u16>,
    /// Why it was not sent.
    pub error: Option<String>,
}
