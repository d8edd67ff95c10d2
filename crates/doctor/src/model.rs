//! Whether the built-in engine's model and the gateway can be reached.

use jucode_config::{Config, Home, Protocol, SignedOut};
use jucode_gateway::{Account, Error};
use jucode_models::{Knock, knock};
use jucode_protocol::{Finding, Health};

use crate::from_advice;

const MODEL: &str = "model";
const GATEWAY: &str = "gateway";

pub(crate) async fn check(config: &Result<Config, jucode_config::Error>) -> Finding {
    let failed = |detail: String, fix: &str| Finding::new(MODEL, Health::Failed, detail, fix);
    let model = match config {
        Ok(config) => config.model(None),
        Err(error) => return failed(error.to_string(), "Mend that. New sessions read it without a restart."),
    };
    if let Some(advice) = model.missing_key() {
        return from_advice(MODEL, Health::Failed, &advice, ": ");
    }
    let name = format!("{} from {}", model.name, model.provider);
    if model.gateway.is_some() {
        return Finding::ok(MODEL, format!("{name}, through the gateway"));
    }
    if model.protocol == Protocol::Codex {
        let fix = "Choose another `protocol` in ~/.jucode/config.json, or start sessions with `--engine codex`.";
        return failed(format!("{name} needs a ChatGPT login"), fix);
    }
    match knock(&model).await {
        Ok(Knock::Answered) => Finding::ok(MODEL, format!("{name}, which answers")),
        Ok(Knock::KeyRefused) => failed(
            format!(
                "{name}, which refuses {}",
                if model.api_key.is_some() { "the key" } else { "to work without a key" }
            ),
            "Put a valid key under \"providers\" in ~/.jucode/auth.json.",
        ),
        Err(error) if model.is_loopback() => {
            failed(format!("{name}: {error}"), "Start that server, or correct `base_url` in ~/.jucode/config.json.")
        }
        Err(error) => failed(
            format!("{name}: {error}"),
            "Check the network, the daemon's HTTPS_PROXY, and `base_url` in ~/.jucode/config.json.",
        ),
    }
}

/// Without a login, nothing is sent.
pub(crate) async fn gateway(home: &Home) -> Finding {
    let account = Account::of(home);
    let trouble = match account.token().await {
        Err(Error::SignedOut(SignedOut::Absent)) => {
            return Finding::new(GATEWAY, Health::Off, "not signed in", "To use its models, run `jucode login`.");
        }
        Err(Error::SignedOut(why)) => return from_advice(GATEWAY, Health::Failed, &why.to_string(), ": "),
        Err(Error::Local(cause)) => return Finding::new(GATEWAY, Health::Failed, cause, "Mend that."),
        Err(error) => error.to_string(),
        Ok(_) => match account.catalog().await {
            catalog if !catalog.signed_in => {
                return from_advice(GATEWAY, Health::Failed, &SignedOut::Expired.to_string(), ": ");
            }
            catalog => match catalog.error {
                Some(trouble) => trouble,
                None => return Finding::ok(GATEWAY, "signed in"),
            },
        },
    };
    Finding::new(GATEWAY, Health::Failed, trouble, "Check the network and the daemon's HTTPS_PROXY, or try later.")
}
