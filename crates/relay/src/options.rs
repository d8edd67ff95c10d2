//! What an operator can set.

use std::{net::IpAddr, path::PathBuf, time::Duration};

use clap::value_parser;
use ipnet::IpNet;
use jucode_link::{MESSAGE_BYTES, PAYLOAD_BYTES};
use reqwest::Url;

use crate::push;

/// The flags of `jucode relay`.
#[derive(clap::Args)]
pub struct Options {
    /// Where to listen. Port 0 picks a free one.
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7799")]
    pub(crate) listen: String,
    /// Serve the remote page from this folder [default: `web` beside the binary, else the built-in page].
    #[arg(long, value_name = "FOLDER")]
    pub(crate) web: Option<PathBuf>,
    /// Believe `X-Forwarded-For` from this address or network. May be repeated.
    #[arg(long, value_name = "CIDR", value_delimiter = ',', value_parser = network)]
    pub(crate) trusted_proxy: Vec<IpNet>,
    #[command(flatten)]
    pub(crate) limits: Limits,
    #[command(flatten)]
    pub(crate) cluster: ClusterOptions,
    #[command(flatten)]
    pub(crate) push: PushOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct Limits {
    /// Connections of any kind at once.
    #[arg(long, value_name = "COUNT", default_value_t = 16_000, value_parser = value_parser!(u32).range(1..=10_000_000))]
    pub(crate) max_connections: u32,
    /// The size of a message.
    #[arg(long, value_name = "BYTES", default_value_t = MESSAGE_BYTES as u32, value_parser = value_parser!(u32).range(1..=MESSAGE_BYTES as i64))]
    pub(crate) max_message_bytes: u32,
    /// Streams of one host at once.
    #[arg(long, value_name = "COUNT", default_value_t = 32, value_parser = value_parser!(u16).range(1..))]
    pub(crate) streams_per_host: u16,
    /// Client connections from one address in a minute; 0 for any number.
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    pub(crate) clients_per_minute: u32,
    /// Host attempts from one address in a minute; 0 for any number.
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    pub(crate) hosts_per_minute: u32,
    /// Notifications from one host in a minute; 0 for any number.
    #[arg(long, value_name = "COUNT", default_value_t = 60)]
    pub(crate) pushes_per_minute: u32,
    /// How long a stream may carry nothing.
    #[arg(long = "idle-seconds", value_name = "SECONDS", default_value = "600", value_parser = seconds)]
    pub(crate) idle: Duration,
    /// How long a host has to prove who it is, and anybody to send a request.
    #[arg(long = "handshake-seconds", value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub(crate) handshake: Duration,
    /// The pause between pings. A host or client that is silent for three of them is dropped.
    #[arg(long = "ping-seconds", value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    pub(crate) ping: Duration,
    /// What may wait for one slow client before its stream is closed.
    #[arg(long, value_name = "BYTES", default_value_t = 32 << 20)]
    pub(crate) stream_backlog_bytes: usize,
    /// What may wait for all clients before those that are behind are closed.
    #[arg(long, value_name = "BYTES", default_value_t = 512 << 20)]
    pub(crate) total_backlog_bytes: usize,
    /// The size of a notification's payload.
    #[arg(long, value_name = "BYTES", default_value_t = PAYLOAD_BYTES as u16, value_parser = value_parser!(u16).range(1..=push::LARGEST_PAYLOAD))]
    pub(crate) max_push_bytes: u16,
    /// How far the time in a notification may be from this relay's.
    #[arg(long = "push-skew-seconds", value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    pub(crate) push_skew: Duration,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ClusterOptions {
    /// Join the relays that use this NATS server: nats://[USER:PASSWORD@]HOST:PORT, or tls://. May be repeated.
    #[arg(long, value_name = "URL", value_delimiter = ',', env = "JUCODE_NATS", hide_env_values = true)]
    pub(crate) nats: Vec<String>,
    /// How long another relay may be silent before the streams through it are closed.
    #[arg(long = "nats-silence-seconds", value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub(crate) nats_silence: Duration,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Notifications")]
pub(crate) struct PushOptions {
    /// The VAPID key, made if it is missing [default: ~/.jucode/daemon/relay-push-key.pem].
    #[arg(long, value_name = "FILE")]
    pub(crate) push_key: Option<PathBuf>,
    /// Where a push service can reach you: a mailto: or https: URL.
    #[arg(long, value_name = "URL", default_value = "https://app.jucode.net", value_parser = contact)]
    pub(crate) push_contact: String,
    /// A push service to allow besides those of the browsers. May be repeated.
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = origin)]
    pub(crate) push_origin: Vec<Url>,
    /// Getui's REST API. GETUI_APP_ID, GETUI_APP_KEY and GETUI_MASTER_SECRET turn it on.
    #[arg(long, value_name = "URL", default_value = "https://restapi.getui.com/v2", value_parser = http_url)]
    pub(crate) getui_url: Url,
    /// The Android intent that a tap starts; {host} and {session} are filled in.
    #[arg(long, value_name = "INTENT", env = "GETUI_INTENT", default_value = push::DEFAULT_INTENT)]
    pub(crate) getui_intent: String,
}

fn network(typed: &str) -> Result<IpNet, &'static str> {
    let parsed = typed.parse().or_else(|_| typed.parse::<IpAddr>().map(IpNet::from));
    parsed.map_err(|_| "give an address or a network, such as 127.0.0.1 or 10.0.0.0/8")
}

fn seconds(typed: &str) -> Result<Duration, &'static str> {
    let seconds = typed.parse::<u32>().ok().filter(|&seconds| seconds > 0);
    seconds.map(|seconds| Duration::from_secs(seconds.into())).ok_or("give a whole number of seconds, at least 1")
}

fn http_url(typed: &str) -> Result<Url, &'static str> {
    let url = Url::parse(typed).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("give a URL that starts with https:// or http://")
}

fn origin(typed: &str) -> Result<Url, &'static str> {
    let is_origin = |url: &Url| url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization());
    Some(http_url(typed)?).filter(is_origin).ok_or("give only a scheme, a host and perhaps a port")
}

/// Apple alone refuses every push whose contact nobody could reach, which is hard to find out later.
fn contact(typed: &str) -> Result<String, &'static str> {
    let url = Url::parse(typed).ok();
    let domain = url.as_ref().and_then(|url| match url.scheme() {
        "https" => url.domain(),
        "mailto" => url.path().rsplit_once('@').map(|(_, domain)| domain),
        _ => None,
    });
    let domain = domain.ok_or("give mailto:you@your.domain or https://your.domain")?.to_ascii_lowercase();
    match domain.rsplit_once('.') {
        None | Some((_, "localhost" | "local" | "invalid")) => Err("Apple refuses a contact that has no public domain"),
        Some(_) => Ok(typed.to_owned()),
    }
}
