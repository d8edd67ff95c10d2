//! Codex's failures, worded so that they say what to do.

use jucode_protocol::Error;
use serde::Deserialize;
use serde_json::Value;

use crate::settings::Settings;

const SIGN_IN: &str = "Send /login, or run `codex login` as the daemon's user and reopen the session.";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct TurnError {
    message: String,
    /// A name, or an object with one name and perhaps an HTTP status under it.
    codex_error_info: Value,
    additional_details: Option<String>,
}

impl TurnError {
    pub(crate) fn words(&self) -> String {
        match self.additional_details.as_deref().filter(|details| !self.message.contains(details)) {
            Some(details) => format!("{} ({details})", self.message),
            None if self.message.is_empty() => "Codex failed and gave no reason".to_owned(),
            None => self.message.clone(),
        }
    }

    pub(crate) fn explain(&self, settings: &Settings) -> Error {
        let (info, words) = (&self.codex_error_info, jucode_config::redact(&self.words()).into_owned());
        let status = info.as_object().and_then(|kinds| kinds.values().next()?["httpStatusCode"].as_u64());
        let key = settings.custom_provider().and_then(|provider| provider.env_key.as_deref());
        let advice = match (info.as_str(), status, key) {
            (Some("unauthorized"), _, None) | (_, Some(401), None) => SIGN_IN.to_owned(),
            (Some("unauthorized"), _, Some(key)) | (_, Some(401), Some(key)) => {
                format!("Check the key in {key}, in the daemon's environment.")
            }
            (Some("contextWindowExceeded"), ..) => "Send /compact, or start a new session.".to_owned(),
            (Some("modelNotFound"), ..) => "Pick another model with /model.".to_owned(),
            (Some("usageLimitExceeded" | "rateLimitExceeded"), ..) | (_, Some(429), _) => {
                return Error::rate_limited(words);
            }
            _ if words.starts_with("Missing environment variable") => {
                "Set it in the daemon's environment, or in the session's `env`.".to_owned()
            }
            _ => return Error::unavailable(words),
        };
        Error::unavailable(format!("{words}\n{advice}"))
    }
}

pub(crate) fn signed_out() -> Error {
    Error::unavailable(format!("Codex is not signed in. {SIGN_IN}"))
}

/// Why there is no thread.
pub(crate) fn to_open(why: &str) -> Error {
    if why.contains("active writer") {
        return Error::conflict(
            "this Codex thread is open elsewhere: close it there and try again. \
             After `codex resume`, Codex keeps it for about a minute more",
        );
    }
    Error::unavailable(format!("Codex could not open the thread: {why}"))
}
