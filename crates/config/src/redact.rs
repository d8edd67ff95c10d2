//! Keeps keys out of journals and logs.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use memchr::memmem::Finder;
use parking_lot::RwLock;

/// What stands in for a secret.
pub const MASK: &str = "[redacted]";
/// Shorter keys are placeholders such as `ollama`, and masking those would mangle ordinary text.
const MIN_CHARACTERS: usize = 12;
/// Past this many, the secret that was seen longest ago is forgotten.
const MAX_SECRETS: usize = 256;

static SECRETS: RwLock<Vec<Finder<'static>>> = RwLock::new(Vec::new());

/// A key that does not show itself in debug output, and that [`redact`] masks.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(Arc<str>);

impl Secret {
    /// Wraps a key, and remembers it for redaction.
    pub fn new(key: &str) -> Self {
        remember_secret(key);
        Self(key.into())
    }

    /// The key itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

/// Makes [`redact`] mask this text in the whole process, if it has 12 characters or more.
pub fn remember_secret(secret: &str) {
    let secret = secret.trim();
    if secret.chars().count() < MIN_CHARACTERS {
        return;
    }
    // Journal lines are JSON, where a quote or a backslash is spelled differently.
    let quoted = serde_json::Value::from(secret).to_string();
    let mut secrets = SECRETS.write();
    for spelling in [secret, &quoted[1..quoted.len() - 1]] {
        let finder = match secrets.iter().position(|known| known.needle() == spelling.as_bytes()) {
            Some(at) => secrets.remove(at),
            None => Finder::new(spelling).into_owned(),
        };
        secrets.push(finder);
    }
    let excess = secrets.len().saturating_sub(MAX_SECRETS);
    secrets.drain(..excess);
}

/// The text with each remembered secret replaced by `[redacted]`.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut found = Vec::new();
    for secret in SECRETS.read().iter() {
        found.extend(secret.find_iter(text.as_bytes()).map(|start| (start, start + secret.needle().len())));
    }
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    found.sort_unstable();
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for (start, end) in found {
        if start >= copied {
            masked.push_str(&text[copied..start]);
            masked.push_str(MASK);
        }
        copied = copied.max(end);
    }
    masked.push_str(&text[copied..]);
    Cow::Owned(masked)
}
