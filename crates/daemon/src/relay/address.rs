//! Where a relay is.

use std::str::FromStr;

use anyhow::{Context, bail, ensure};
use reqwest::Url;

const BASE_PATH: &str = "/relay/v1";

/// The address of a relay, such as `wss://relay.example/relay/v1`.
#[derive(Debug, Clone)]
pub struct RelayUrl(Url);

impl FromStr for RelayUrl {
    type Err = anyhow::Error;

    /// Takes `http` for `ws` too, and adds the usual path to an address that has none.
    fn from_str(typed: &str) -> anyhow::Result<Self> {
        let (scheme, rest) = typed.trim().split_once("://").unwrap_or_default();
        let scheme = match scheme.to_ascii_lowercase().as_str() {
            "ws" | "http" => "http",
            "wss" | "https" => "https",
            _ => bail!("a relay's address starts with wss:// or ws://"),
        };
        let mut url = Url::parse(&format!("{scheme}://{rest}")).context("that is no address")?;
        let is_plain = url.query().is_none() && url.fragment().is_none() && !url.authority().contains('@');
        ensure!(is_plain, "a relay's address has no user name, `?` or `#`");
        let path = url.path().trim_end_matches('/').to_owned();
        url.set_path(if path.is_empty() { BASE_PATH } else { &path });
        Ok(Self(url))
    }
}

impl std::fmt::Display for RelayUrl {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0.as_str().replacen("http", "ws", 1))
    }
}

impl RelayUrl {
    /// One of its routes, as an HTTP URL.
    pub(crate) fn route(&self, name: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{name}", self.0.path()));
        url
    }

    /// The page that it serves.
    pub(crate) fn page(&self) -> String {
        let prefix = self.0.path().strip_suffix(BASE_PATH).unwrap_or_default();
        format!("{}{prefix}/remote", self.0.origin().ascii_serialization())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_type_it() {
        for (typed, shown, page) in [
            ("wss://r.example/relay/v1", "wss://r.example/relay/v1", "https://r.example/remote"),
            (" https://r.example/ ", "wss://r.example/relay/v1", "https://r.example/remote"),
            ("ws://[::1]:81/a/relay/v1/", "ws://[::1]:81/a/relay/v1", "http://[::1]:81/a/remote"),
        ] {
            let url: RelayUrl = typed.parse().unwrap();
            assert_eq!((url.to_string(), url.page()), (shown.to_owned(), page.to_owned()));
        }
        for wrong in ["r.example", "ftp://r.example", "wss://", "wss://me:secret@r.example", "wss://r.example?a"] {
            assert!(wrong.parse::<RelayUrl>().is_err(), "{wrong}");
        }
    }
}
