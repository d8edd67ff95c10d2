//! Whose limits a request counts against.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

/// One subscriber has a whole /64.
const IPV6_NETWORK: u128 = u128::MAX << 64;

/// The nearest sender that is no trusted proxy. Whatever stands before it in `X-Forwarded-For` is its own claim.
pub(crate) fn of_sender(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')).map(parse);
    let mut sender = peer.to_canonical();
    while trusted.iter().any(|network| network.contains(&sender))
        && let Some(Some(hop)) = hops.next()
    {
        sender = hop.to_canonical();
    }
    match sender {
        IpAddr::V4(_) => sender,
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & IPV6_NETWORK).into(),
    }
}

fn parse(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_trusted_proxies_are_believed() {
        let trusted = ["10.0.0.0/8".parse().unwrap()];
        for (peer, lines, sender) in [
            ("192.0.2.1", &["192.0.2.9"][..], "192.0.2.1"),
            ("10.0.0.1", &[], "10.0.0.1"),
            ("10.0.0.1", &["192.0.2.8, 192.0.2.9"], "192.0.2.9"),
            ("::ffff:10.0.0.1", &["192.0.2.8", "192.0.2.9:4000, 10.0.0.2"], "192.0.2.9"),
            ("10.0.0.1", &["192.0.2.8, unknown"], "10.0.0.1"),
            ("10.0.0.1", &["é, 2001:db8:1:2:3:4:5:6"], "2001:db8:1:2::"),
        ] {
            let headers =
                lines.iter().map(|line| ("x-forwarded-for".parse().unwrap(), line.as_bytes().try_into().unwrap()));
            assert_eq!(of_sender(peer.parse().unwrap(), &headers.collect(), &trusted).to_string(), sender);
        }
    }
}
