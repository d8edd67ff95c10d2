//! Where a URL leads, and whether that is a place that only this computer can reach.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use url::{Host, Url};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
/// Network, and the length of its prefix: all that IANA does not list as globally reachable, and multicast.
const PRIVATE_V4: [([u8; 4], u32); 13] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];
const PRIVATE_ENDINGS: [&str; 6] = [".local", ".internal", ".lan", ".home", ".corp", ".home.arpa"];

/// A URL with the addresses that it was judged by. Nothing else is connected to, whatever DNS says later.
#[derive(Debug, Clone)]
pub(super) struct Target {
    pub(super) url: Url,
    /// None if the name has no address here. A proxy may still know it.
    pub(super) addresses: Vec<SocketAddr>,
}

impl Target {
    pub(super) async fn resolve(mut url: Url) -> Result<Self, String> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(format!("Only http and https addresses can be fetched, not `{}:`.", url.scheme()));
        }
        url.set_fragment(None);
        let port = url.port_or_known_default().unwrap_or_default();
        let addresses = match url.host().ok_or("The URL has no host.")? {
            Host::Ipv4(address) => vec![address.into()],
            Host::Ipv6(address) => vec![address.into()],
            Host::Domain(name) => look_up(name).await,
        };
        Ok(Self { addresses: addresses.into_iter().map(|address| SocketAddr::new(address, port)).collect(), url })
    }

    /// The first private address, or the name if it has no address and is of a kind that only private networks use.
    pub(super) fn private_place(&self) -> Option<String> {
        let name = self.url.domain().filter(|name| self.addresses.is_empty() && is_private_name(name));
        let address = self.addresses.iter().map(SocketAddr::ip).find(|address| is_private(*address));
        address.map(|address| address.to_string()).or(name.map(str::to_owned))
    }

    /// Whether it is this computer, which no proxy can reach on our behalf.
    pub(super) fn is_loopback(&self) -> bool {
        !self.addresses.is_empty() && self.addresses.iter().all(|address| address.ip().to_canonical().is_loopback())
    }
}

async fn look_up(name: &str) -> Vec<IpAddr> {
    // RFC 6761 settles these two without a question to any resolver.
    match name.trim_end_matches('.').rsplit('.').next() {
        Some("localhost") => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        Some("invalid") => Vec::new(),
        _ => match tokio::time::timeout(LOOKUP_TIMEOUT, tokio::net::lookup_host((name, 0))).await {
            Ok(Ok(found)) => found.map(|address| address.ip()).collect(),
            _ => Vec::new(),
        },
    }
}

fn is_private_name(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    !name.contains('.') || PRIVATE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn is_private(address: IpAddr) -> bool {
    let inner = |high: u16, low: u16| is_private(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
    match address {
        IpAddr::V4(address) => PRIVATE_V4
            .iter()
            .any(|(network, prefix)| (address.to_bits() ^ u32::from_be_bytes(*network)) >> (32 - prefix) == 0),
        IpAddr::V6(address) => match address.segments() {
            // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
            [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                inner(high, low)
            }
            [0x2001, 0..0x200 | 0xdb8, ..] => true,
            [first, ..] => !(0x2000..0x3fff).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(url: &str, addresses: &[&str]) -> Option<String> {
        let addresses = addresses.iter().map(|address| SocketAddr::new(address.parse().unwrap(), 80)).collect();
        Target { url: url.parse().unwrap(), addresses }.private_place()
    }

    #[test]
    fn only_what_anyone_can_reach_is_public() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.8.8.8 169.254.1.1 172.16.0.1 172.31.255.255 \
            192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:192.168.1.1 64:ff9b::a00:1 \
            64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1";
        let public = "1.2.3.4 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 \
            223.255.255.255 ::ffff:1.2.3.4 64:ff9b::102:304 2002:102:304:: 2001:200::1 2a00::1";
        for (addresses, expected) in [(private, true), (public, false)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_private(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn a_name_is_judged_by_every_answer_and_by_itself_when_it_has_none() {
        assert_eq!(place("http://a.example", &["1.2.3.4", "10.0.0.1"]).as_deref(), Some("10.0.0.1"));
        assert_eq!(place("http://a.example", &["1.2.3.4"]), None);
        assert_eq!(place("http://a.example", &[]), None);
        assert_eq!(place("http://wiki", &[]).as_deref(), Some("wiki"));
        assert_eq!(place("http://db.INTERNAL.", &[]).as_deref(), Some("db.internal."));
    }

    #[tokio::test]
    async fn every_spelling_of_this_computer_is_seen_through() {
        for url in
            ["2130706433", "0x7f.1", "0177.0.0.1", "[::ffff:7f00:1]", "LocalHost.", "a.localhost", "a.example@127.1"]
        {
            let target = Target::resolve(format!("http://{url}/").parse().unwrap()).await.unwrap();
            assert!(target.is_loopback() && target.private_place().is_some(), "{url}");
        }
    }
}
