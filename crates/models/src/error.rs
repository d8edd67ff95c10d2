//! A failed request, in the provider's own words.

use std::time::Duration;

use jucode_config::{ModelSettings, redact};
use jucode_protocol::text::{head, mend_json};
use reqwest::StatusCode;
use serde_json::Value;

const MAX_WORDS_BYTES: usize = 1_000;

// Providers share no error codes, so these are looked for anywhere in the lower-cased body.
const OUT_OF_CREDIT: &[&str] =
    &["insufficient_quota", "billing_hard_limit", "billing_error", "credit balance", "insufficient balance"];
const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum prompt length",
    "exceeds the maximum number of tokens",
    "exceeded model token limit",
    "request_too_large",
];
const OPTIONAL_PARTS: &[&str] = &[
    "signature",
    "encrypted",
    "thinking` block",
    "required following item",
    "reasoning.summary",
    "reasoning_content",
    "stream_options",
    "prompt_cache_key",
    "tool_choice",
    "parallel_tool_calls",
];
const PASSING: &[&str] =
    &["overloaded", "rate_limit", "rate limit", "server_error", "api_error", "timeout", "unavailable", "try again"];

/// Why a model gave no reply; its text is fit to show and holds no key.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    pub(crate) remedy: Remedy,
}

/// What might make a failed request work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    None,
    /// Asking again, after the time that the provider named, if any.
    Wait(Option<Duration>),
    /// A shorter conversation.
    Compact,
    /// Leaving out what is optional.
    Simplify,
}

impl Error {
    /// Whether the conversation is too long for the model.
    pub fn is_context_overflow(&self) -> bool {
        self.remedy == Remedy::Compact
    }

    fn new(message: &str, remedy: Remedy) -> Self {
        Self { message: redact(message).into_owned(), remedy }
    }

    pub(crate) fn fatal(message: &str) -> Self {
        Self::new(message, Remedy::None)
    }

    pub(crate) fn passing(message: &str) -> Self {
        Self::new(message, Remedy::Wait(None))
    }

    pub(crate) fn unreadable(event: &str) -> Self {
        Self::passing(&format!("The provider sent an event that cannot be read: {}", excerpt(event)))
    }

    /// An answer that is no stream of events, whatever its status.
    pub(crate) fn answered(settings: &ModelSettings, status: StatusCode, body: &str, wait: Option<Duration>) -> Self {
        let remedy = match remedy(status.as_u16(), body) {
            Remedy::Wait(_) => Remedy::Wait(wait),
            other => other,
        };
        let hint = match status.as_u16() {
            200..=299 => " (that is no stream of events: check base_url and protocol in ~/.jucode/config.json)",
            300..=399 => " (redirects are not followed: set base_url in ~/.jucode/config.json to the new address)",
            401 if settings.gateway.is_some() => " (run `jucode login`)",
            401 => " (check the API key, in ~/.jucode/auth.json or in the environment)",
            404 => " (check model, protocol and base_url in ~/.jucode/config.json; base_url usually ends in /v1)",
            _ => "",
        };
        let words = words(body);
        let colon = if words.is_empty() { "" } else { ": " };
        Self::new(&format!("{} answered HTTP {}{colon}{words}{hint}", settings.provider, status.as_u16()), remedy)
    }

    /// The router's refusal.
    pub(crate) fn from_router(status: StatusCode, body: &str, wait: Option<Duration>) -> Self {
        let status = status.as_u16();
        let remedy = if matches!(status, 408 | 429 | 500..600) { Remedy::Wait(wait) } else { Remedy::None };
        let hint = match status {
            401 | 403 => " (check the router's API key)",
            300..=399 | 404 => " (check router.base_url and router.model in ~/.jucode/config.json)",
            _ => "",
        };
        Self::new(&format!("The router answered HTTP {status}: {}{hint}", words(body)), remedy)
    }

    /// An error that the provider sent as an event.
    pub(crate) fn streamed(error: &str) -> Self {
        let json: Value = serde_json::from_str(error).unwrap_or_default();
        let code = ["/code", "/error/code"].iter().find_map(|at| json.pointer(at)?.as_u64()?.try_into().ok());
        let status = code.unwrap_or(if mentions(error, PASSING) { 500 } else { 400 });
        Self::new(&format!("The provider ended its reply with an error: {}", words(error)), remedy(status, error))
    }
}

fn mentions(body: &str, phrases: &[&str]) -> bool {
    let body = body.to_ascii_lowercase();
    phrases.iter().any(|phrase| body.contains(phrase))
}

fn remedy(status: u16, body: &str) -> Remedy {
    match status {
        _ if mentions(body, OUT_OF_CREDIT) => Remedy::None,
        413 => Remedy::Compact,
        200 | 400 | 422 | 500 if mentions(body, TOO_LONG) => Remedy::Compact,
        400 | 422 if mentions(body, OPTIONAL_PARTS) => Remedy::Simplify,
        408 | 409 | 429 | 500..600 => Remedy::Wait(None),
        _ => Remedy::None,
    }
}

/// The sentence in an error body, which may be JSON of several shapes, a web page or plain text.
fn words(body: &str) -> String {
    let json: Value = serde_json::from_str(&mend_json(body)).unwrap_or_default();
    let places =
        ["/error/message", "/0/error/message", "/message", "/detail", "/detail/0/msg", "/detail/message", "/error"];
    match places.iter().find_map(|at| json.pointer(at)?.as_str()) {
        Some(message) => excerpt(message),
        None if body.trim_start().starts_with('<') => excerpt(&page_text(body)),
        None => excerpt(body),
    }
}

fn page_text(html: &str) -> String {
    let is_code = |tag: &str| ["script", "style"].iter().any(|name| head(tag, name.len()).eq_ignore_ascii_case(name));
    let pieces = html.split('<').filter_map(|piece| piece.split_once('>'));
    pieces.filter(|(tag, _)| !is_code(tag)).flat_map(|(_, text)| [text, " "]).collect()
}

/// One bounded line. Keys are masked before the cut, which could otherwise leave the start of one.
pub(crate) fn excerpt(text: &str) -> String {
    let text = redact(text);
    let start = head(&text, MAX_WORDS_BYTES * 16);
    let words = start.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    if line.len() > MAX_WORDS_BYTES { format!("{}…", head(&line, MAX_WORDS_BYTES)) } else { line }
}
