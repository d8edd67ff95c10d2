//! What a host posts to `/push`.

use jucode_protocol::PushSubscription;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::HostKey;

/// The header that holds [`Identity::sign_push`](crate::Identity::sign_push) of the body.
pub const SIGNATURE_HEADER: &str = "x-jucode-signature";
/// The most that a payload may hold, as JSON.
pub const PAYLOAD_BYTES: usize = 3 << 10;

/// One notification for one subscription.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PushRequest {
    /// Who sends it.
    #[serde(rename = "pub")]
    pub key: HostKey,
    /// When, in milliseconds since 1970.
    pub ts: u64,
    /// To whom.
    pub subscription: PushSubscription,
    /// `{title, body, tag, url, session?}` for a browser; `{title, body, session?}` for Getui.
    pub payload: Value,
}
