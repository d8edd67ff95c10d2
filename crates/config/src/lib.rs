//! The home folder, config.json, auth.json and redaction.

mod auth;
mod config;
mod confinement;
mod document;
mod endpoint;
mod error;
mod gateway;
mod github;
mod home;
mod login;
mod mcp;
mod model;
mod prices;
mod provider;
mod redact;
mod router;
mod save;
mod secret_paths;
mod settings;
mod text;

pub use config::Config;
pub use endpoint::{Protocol, is_loopback};
pub use error::Error;
pub use gateway::{GatewayRoute, GatewaySettings};
pub use github::GitHubSettings;
pub use home::Home;
pub use login::{Login, SignedOut};
pub use mcp::{McpChange, McpConfig, McpSettings, McpTransport};
pub use model::ModelSettings;
pub use prices::listed_cost_usd;
pub use redact::{MASK, Secret, redact, remember_secret};
pub use router::RouterSettings;
pub use secret_paths::SecretPaths;
pub use settings::Settings;

/// Looks up an environment variable, so that tests need not change the real environment.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

fn process_environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// A variable's value, where blank counts as unset.
fn variable(environment: Environment, name: &str) -> Option<String> {
    environment(name).map(|value| text::trim(&value).to_owned()).filter(|value| !value.is_empty())
}
