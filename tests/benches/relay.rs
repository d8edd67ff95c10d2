//! Measures what a relay costs: memory for idle hosts, time added to a round trip, and throughput.
//!
//! `$JUCODE` names the binary; without it, the one of this profile is built. The cluster's row needs `nats-server`.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

#[allow(dead_code, reason = "only memory is measured here")]
use std::{process::ExitCode, time::Instant};

use futures_util::{SinkExt, StreamExt};
use jucode_testkit::measure::{median, megabytes};
use jucode_testkit::{HostKey, Nats, Relay, RelayPeer};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Bytes, Message,
        protocol::{Role, WebSocketConfig},
    },
};

const IDLE_HOSTS: usize = 5000;
const MOST_MEGABYTES: f64 = 200.0;
const MOST_ADDED_MICROSECONDS: f64 = 500.0;
const LEAST_MEGABYTES_A_SECOND: f64 = 100.0;

const RUNS: usize = 3;
const ROUND_TRIPS: usize = 2000;
/// A full piece of a daemon's frame, encrypted.
const PIECE_BYTES: usize = 65_017;
/// About 8 MB: the largest reply. The next is sent when this one has arrived.
const PIECES_A_BURST: usize = 128;
const BURSTS: usize = 32;
const UNLIMITED: [&str; 4] = ["--hosts-per-minute", "0", "--clients-per-minute", "0"];

/// A host and one of its clients.
struct Pair {
    host: RelayPeer,
    client: RelayPeer,
    /// What the host puts before a message.
    header: Vec<u8>,
}

struct Figures {
    round_trip: f64,
    to_client: f64,
    to_host: f64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();

    let relay = Relay::started(&UNLIMITED).await;
    let (empty, mut idle) = (megabytes(relay.pid()), Vec::new());
    for _ in 0..IDLE_HOSTS {
        idle.push(RelayPeer::host(relay.address(), &HostKey::random()).await);
    }
    let megabytes = megabytes(relay.pid());
    println!("memory: {empty:.1} MB with no host, {megabytes:.1} MB with {IDLE_HOSTS} idle hosts\n");

    println!("{:<22}{:>16}{:>18}{:>16}", "median of 3 runs", "round trip, µs", "to client, MB/s", "to host, MB/s");
    let direct = Pair::direct().await.measure("no relay").await;
    let single = Pair::through(&relay, &relay).await.measure("one relay, hosts idle").await;
    drop((idle, relay));
    let nats = Nats::start(&[]).await;
    let flags = ["--nats", &nats.url()];
    let (hosts, clients) = (Relay::started(&flags).await, Relay::started(&flags).await);
    Pair::through(&hosts, &clients).await.measure("two relays and NATS").await;

    let (added, speed) = (single.round_trip - direct.round_trip, single.to_client.min(single.to_host));
    let verdicts = [
        (megabytes <= MOST_MEGABYTES, format!("{megabytes:.0} MB for the idle hosts, of at most {MOST_MEGABYTES}")),
        (added <= MOST_ADDED_MICROSECONDS, format!("{added:.0} µs added, of at most {MOST_ADDED_MICROSECONDS}")),
        (speed >= LEAST_MEGABYTES_A_SECOND, format!("{speed:.0} MB/s, of at least {LEAST_MEGABYTES_A_SECOND}")),
    ];
    println!();
    for (is_met, target) in &verdicts {
        println!("{}: {target}", if *is_met { "met" } else { "MISSED" });
    }
    if verdicts.iter().all(|(is_met, _)| *is_met) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

impl Pair {
    async fn direct() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let peer = async |stream: TcpStream, role| {
            stream.set_nodelay(true).unwrap();
            let config = WebSocketConfig::default().read_buffer_size(16 << 10);
            RelayPeer(WebSocketStream::from_raw_socket(stream, role, Some(config)).await)
        };
        let client = peer(TcpStream::connect(listener.local_addr().unwrap()).await.unwrap(), Role::Client).await;
        let host = peer(listener.accept().await.unwrap().0, Role::Server).await;
        Self { host, client, header: Vec::new() }
    }

    async fn through(hosts: &Relay, clients: &Relay) -> Self {
        let key = HostKey::random();
        let mut host = RelayPeer::host(hosts.address(), &key).await;
        let client = RelayPeer::client(clients.address(), &key).await;
        let header = [&[RelayPeer::DATA][..], &host.opened().await.to_be_bytes()].concat();
        Self { host, client, header }
    }

    async fn measure(mut self, name: &str) -> Figures {
        let piece = vec![7; PIECE_BYTES];
        let (framed, piece) = (Bytes::from([&self.header[..], &piece].concat()), Bytes::from(piece));
        let [mut round_trips, mut to_client, mut to_host] = [const { Vec::new() }; 3];
        for _ in 0..RUNS {
            round_trips.push(self.round_trip().await);
            to_client.push(flood(&mut self.host, &mut self.client, &framed, piece.len()).await);
            to_host.push(flood(&mut self.client, &mut self.host, &piece, framed.len()).await);
        }
        let [round_trip, to_client, to_host] = [round_trips, to_client, to_host].map(median);
        println!("{name:<22}{round_trip:>16.0}{to_client:>18.0}{to_host:>16.0}");
        Figures { round_trip, to_client, to_host }
    }

    async fn round_trip(&mut self) -> f64 {
        let (ask, mut microseconds) = (Bytes::from_static(&[7; 100]), Vec::new());
        for _ in 0..ROUND_TRIPS {
            let began = Instant::now();
            self.client.send(ask.clone()).await;
            let frame = self.host.next().await.unwrap();
            self.host.send(frame).await;
            assert_eq!(self.client.next().await.unwrap(), ask);
            microseconds.push(began.elapsed().as_secs_f64() * 1e6);
        }
        median(microseconds)
    }
}

/// Megabytes a second.
async fn flood(from: &mut RelayPeer, to: &mut RelayPeer, message: &Bytes, arriving_bytes: usize) -> f64 {
    let began = Instant::now();
    for _ in 0..BURSTS {
        let mut burst = futures_util::stream::repeat(Message::Binary(message.clone())).take(PIECES_A_BURST).map(Ok);
        let reading = async {
            for _ in 0..PIECES_A_BURST {
                assert_eq!(to.next().await.unwrap().len(), arriving_bytes);
            }
        };
        tokio::join!(from.0.send_all(&mut burst), reading).0.unwrap();
    }
    (BURSTS * PIECES_A_BURST * PIECE_BYTES) as f64 / 1e6 / began.elapsed().as_secs_f64()
}
