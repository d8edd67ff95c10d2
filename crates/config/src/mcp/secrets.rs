//! Which of an MCP server's settings are secret.
//!
//! What is named like a key is masked everywhere. Any other value might be a model's or a project's name, which must
//! stay whole in journals, so it is masked only in what that server says.

use url::Url;

use super::{McpSettings, McpTransport};
use crate::{MASK, redact, remember_secret};

const TELLING_WORDS: [&str; 10] =
    ["key", "apikey", "token", "secret", "password", "passwd", "pass", "pat", "authorization", "cookie"];
/// Shorter values would be found in ordinary text.
const MIN_KEY_BYTES: usize = 6;
const MIN_OTHER_BYTES: usize = 12;

impl McpSettings {
    /// A text from this server, without what its settings hold.
    pub fn mask(&self, text: &str) -> String {
        let mut secrets = self.values();
        secrets.retain(|(value, is_key)| value.len() >= if *is_key { MIN_KEY_BYTES } else { MIN_OTHER_BYTES });
        secrets.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        let masked = secrets.iter().fold(text.to_owned(), |text, (value, _)| text.replace(value, MASK));
        redact(&masked).into_owned()
    }

    pub(super) fn remember_secrets(&self) {
        self.values().iter().filter(|(_, is_key)| *is_key).for_each(|(value, _)| remember_secret(value));
    }

    /// Each value that may be secret, and whether it surely is.
    fn values(&self) -> Vec<(String, bool)> {
        let (pairs, mut values) = match &self.transport {
            McpTransport::Stdio { env, .. } => (env, Vec::new()),
            McpTransport::Http { url, headers } => (headers, in_url(url)),
        };
        for (name, value) in pairs {
            let value = value.trim();
            match Url::parse(value) {
                Ok(url) if url.has_host() => values.extend(in_url(&url)),
                _ if value.starts_with('/') && !is_key_name(name) => {}
                // `Bearer` is no secret, and a server may repeat the token without it.
                _ if name.eq_ignore_ascii_case("authorization") => {
                    values.push((value.split_once(' ').map_or(value, |(_, token)| token.trim()).to_owned(), true));
                }
                _ => values.push((value.to_owned(), is_key_name(name))),
            }
        }
        values
    }
}

fn in_url(url: &Url) -> Vec<(String, bool)> {
    let query = url.query_pairs().map(|(name, value)| (value.into_owned(), is_key_name(&name)));
    query.chain(url.password().map(|password| (password.to_owned(), true))).collect()
}

/// The last word decides: `API_KEY` holds a key, and `KEY_FILE` does not.
fn is_key_name(name: &str) -> bool {
    let last = name.rsplit(['_', '-']).next().unwrap_or(name);
    TELLING_WORDS.iter().any(|word| last.eq_ignore_ascii_case(word))
}
