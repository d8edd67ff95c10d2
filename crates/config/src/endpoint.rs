//! The address of a model API.

use url::{Host, Url};

use crate::remember_secret;

/// The API in which a provider is spoken to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// OpenAI's Chat Completions, which most other servers copy.
    Chat,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Anthropic,
    /// Responses on Azure, which takes its key in another header.
    Azure,
    /// Responses behind a ChatGPT login.
    Codex,
}

impl Protocol {
    /// The name that config.json has for it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
            Self::Azure => "azure",
            Self::Codex => "codex",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let all = [Self::Chat, Self::Responses, Self::Anthropic, Self::Azure, Self::Codex];
        let aliases = [("chat-completions", Self::Chat), ("messages", Self::Anthropic)];
        let mut names = all.into_iter().map(|protocol| (protocol.as_str(), protocol)).chain(aliases);
        names.find(|(known, _)| crate::document::same_name(known, name)).map(|(_, protocol)| protocol)
    }

    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Anthropic => "/messages",
            Self::Responses | Self::Azure | Self::Codex => "/responses",
        }
    }
}

/// A base URL in its clean form.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BaseUrl {
    pub(crate) url: Url,
    /// The API whose path was pasted along with the base.
    pub(crate) implied: Option<Protocol>,
}

impl BaseUrl {
    pub(crate) const RULE: &str = "must be an http or https URL, such as https://api.openai.com/v1";

    pub(crate) fn parse(typed: &str) -> Option<Self> {
        let mut url = with_scheme(typed.trim_matches(['<', '>', '/']))?;
        let segments = url.path_segments()?.filter(|segment| !segment.is_empty());
        let mut path: String = segments.flat_map(|segment| ["/", segment]).collect();
        let pasted = [Protocol::Chat, Protocol::Responses, Protocol::Anthropic];
        let implied = pasted.into_iter().find(|protocol| path.ends_with(protocol.path()));
        path.truncate(path.len() - implied.map_or(0, |protocol| protocol.path().len()));
        url.set_path(&path);
        url.set_fragment(None);
        url.password().into_iter().for_each(remember_secret);
        Some(Self { url, implied })
    }

    /// The URL with no slash at its end.
    pub(crate) fn text(&self) -> String {
        self.url.as_str().trim_end_matches('/').to_owned()
    }
}

fn with_scheme(typed: &str) -> Option<Url> {
    if typed.contains(char::is_whitespace) {
        return None;
    }
    if typed.contains(":/") || typed.contains(":\\") {
        return Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    }
    let plain = Url::parse(&format!("http://{typed}")).ok()?;
    if is_loopback(&plain) {
        return Some(plain);
    }
    // A lone word is more likely a slip than a host.
    let is_address = plain.port().is_some() || plain.host_str()?.contains('.');
    Url::parse(&format!("https://{typed}")).ok().filter(|_| is_address)
}

/// Whether a URL's host is this computer.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.') == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}
