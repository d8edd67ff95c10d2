//! `jucode relay`, as hosts, clients and operators see it.

mod cluster;
mod limits;
mod operation;
mod push;
mod streams;

use std::net::SocketAddr;

use jucode_testkit::*;
use tokio_tungstenite::tungstenite::Bytes;

const GOING_AWAY: u16 = 1001;
const NO_CODE: u16 = 1006;
const TEXT: u16 = 4400;
const BAD_PROOF: u16 = 4401;
const OFFLINE: u16 = 4404;
const REPLACED: u16 = 4409;
const HOST_CLOSED: u16 = 4410;
const LIMIT: u16 = 4429;
const MIB: usize = 1 << 20;

/// A connected host, and the relays by which clients reach it.
struct Site {
    key: HostKey,
    host: RelayPeer,
    /// The host's first, the clients' last.
    relays: Vec<Relay>,
    _nats: Option<Nats>,
}

impl Site {
    /// One relay, and a cluster of two: a client must not be able to tell them apart.
    async fn both(flags: &[&str]) -> [Self; 2] {
        [Self::single(flags).await, Self::cluster(Nats::start(&[]).await, flags).await]
    }

    async fn single(flags: &[&str]) -> Self {
        Self::on(vec![Relay::started(flags).await], None).await
    }

    async fn cluster(nats: Nats, flags: &[&str]) -> Self {
        Self::on(vec![member(nats.address, flags).await, member(nats.address, flags).await], Some(nats)).await
    }

    async fn on(relays: Vec<Relay>, nats: Option<Nats>) -> Self {
        let key = HostKey::random();
        Self { host: RelayPeer::host(relays[0].address(), &key).await, key, relays, _nats: nats }
    }

    fn front(&self) -> SocketAddr {
        self.relays.last().unwrap().address()
    }

    async fn dial(&self) -> RelayPeer {
        RelayPeer::client(self.front(), &self.key).await
    }

    /// A client, and its stream.
    async fn join(&mut self) -> (RelayPeer, u32) {
        (self.dial().await, self.host.opened().await)
    }

    async fn round_trip(&mut self, client: &mut RelayPeer, stream: u32) {
        client.send(&b"there"[..]).await;
        assert_eq!(self.host.frame().await, data(stream, b"there"));
        self.host.send_frame(RelayPeer::DATA, stream, b"back").await;
        assert_eq!(client.next().await.unwrap(), "back");
    }
}

async fn member(nats: SocketAddr, flags: &[&str]) -> Relay {
    Relay::started(&[&["--nats", &format!("nats://{nats}")], flags].concat()).await
}

fn data(stream: u32, bytes: &[u8]) -> (u8, u32, Bytes) {
    (RelayPeer::DATA, stream, Bytes::copy_from_slice(bytes))
}

fn closed(stream: u32) -> (u8, u32, Bytes) {
    (RelayPeer::CLOSE, stream, Bytes::new())
}

/// Differs with its number, and in each part.
fn message(number: usize, bytes: usize) -> Vec<u8> {
    let pattern: Vec<u8> = (0..251).map(|at| (at + number) as u8).collect();
    let mut message = pattern.repeat(bytes / pattern.len() + 1);
    message.truncate(bytes);
    message
}

async fn metric(relay: &Relay, name: &str) -> Option<u64> {
    let text = relay.http("GET /metrics", &[], "").await.body;
    text.lines().find_map(|line| line.strip_prefix("jucode_relay_")?.strip_prefix(name)?.trim().parse().ok())
}

/// Each look waits for the relay's answer, so this needs no pause.
async fn metric_becomes(relay: &Relay, name: &str, value: u64) {
    within(name, async { while metric(relay, name).await != Some(value) {} }).await;
}
