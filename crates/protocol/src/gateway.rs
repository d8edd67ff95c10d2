//! The JuCode gateway: its catalog, and moving a session onto it.

use macro_rules_attribute::apply;
use serde_json::Value;

use crate::SessionId;

#[apply(request!)]
pub struct GatewayCatalogGet {}

/// Both lists are empty when the daemon's computer is signed out, or can't reach the gateway.
#[apply(wire!)]
#[derive(Default)]
pub struct GatewayCatalog {
    /// Whether the daemon's computer has a login, which `jucode login` gives it.
    pub signed_in: bool,
    /// `jucode_models` of config.json.
    pub models: Vec<GatewayModel>,
    /// As the gateway gives them: `id`, `name`, `rate_multiplier`, and perhaps `description`, `billing_source` and `models`.
    pub groups: Vec<Value>,
    /// Why the lists are empty, if something failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[apply(wire!)]
pub struct GatewayModel {
    pub name: String,
    pub display_name: Option<String>,
    /// 0 when it is unknown.
    pub context_window: u64,
}

#[apply(request!)]
pub struct SetGateway {
    pub session: SessionId,
    /// `true` for the gateway, `false` for the engine's own login.
    pub gateway: bool,
    /// The model from then on.
    pub model: Option<String>,
}
