//! What every HTTP client and server here needs.

use reqwest::{Client, ClientBuilder, Url, redirect};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// How a request reaches its host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Plain HTTP on this computer.
    Loopback,
    /// TLS on this computer.
    LoopbackTls,
    /// Through the environment's proxy, if it names one.
    Remote,
}

impl Route {
    /// The route to an `http` or `https` URL.
    pub fn to(url: &Url) -> Self {
        match (jucode_config::is_loopback(url), url.scheme()) {
            (true, "http") => Self::Loopback,
            (true, _) => Self::LoopbackTls,
            (false, _) => Self::Remote,
        }
    }

    /// A client that follows no redirect. But for `Loopback`, building it reads the system's certificates from disk.
    pub fn client(self) -> ClientBuilder {
        // This fails only where a provider is installed already.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far lighter than aws-lc")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let builder = Client::builder()
            .user_agent(concat!("jucode/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none());
        match self {
            Self::Loopback => builder.no_proxy().tls_certs_only([]),
            Self::LoopbackTls => builder.no_proxy(),
            Self::Remote => builder,
        }
    }
}

/// The innermost error, since the outer ones only say that sending failed, and quote the URL.
pub fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

/// Raises the limit of open files to `wanted`, or as near as the system allows.
pub fn raise_file_limit(wanted: u64) {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(wanted);
    if current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum })
    {
        tracing::warn!("can't raise the limit of open files: {error}");
    }
}
