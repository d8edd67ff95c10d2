//! A link that a test can break.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

const CHUNK_BYTES: usize = 4 << 10;
/// Small, so that the server feels a slow link instead of filling the kernel's buffers.
const RECEIVE_BUFFER_BYTES: u32 = 32 << 10;

#[derive(Clone, Copy, Default)]
struct Faults {
    cuts: u64,
    is_stalled: bool,
    /// Connections before this one pass nothing on to the server.
    first_heard: u64,
    accepted: u64,
    bytes_per_second: Option<u32>,
}

/// A TCP proxy on loopback that cuts, stalls and throttles when told to.
pub struct FaultProxy {
    address: SocketAddr,
    faults: watch::Sender<Faults>,
    _server: AbortOnDropHandle<()>,
}

impl FaultProxy {
    /// Starts one in front of a loopback address.
    pub async fn start(target: SocketAddr) -> Self {
        assert!(target.ip().is_loopback(), "{target} is not on loopback");
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, (faults, watched)) = (listener.local_addr().unwrap(), watch::channel(Faults::default()));
        let counter = faults.clone();
        let server = tokio::spawn(async move {
            let mut links = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while links.try_join_next().is_some() {}
                links.spawn(link(client, target, *watched.borrow(), watched.clone()));
                counter.send_modify(|faults| faults.accepted += 1);
            }
        });
        Self { address, faults, _server: AbortOnDropHandle::new(server) }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Drops every connection that is open now; new ones work.
    pub fn cut(&self) {
        self.faults.send_modify(|faults| faults.cuts += 1);
    }

    /// Passes nothing on, in either direction, and closes nothing.
    pub fn stall(&self) {
        self.faults.send_modify(|faults| faults.is_stalled = true);
    }

    /// The server hears no more from the connections that are open now, though they still hear it; new ones work.
    pub fn mute(&self) {
        self.faults.send_modify(|faults| faults.first_heard = faults.accepted);
    }

    /// Limits each direction of each connection to this speed.
    pub fn throttle(&self, bytes_per_second: u32) {
        self.faults.send_modify(|faults| faults.bytes_per_second = Some(bytes_per_second));
    }

    /// Ends a stall and a throttle.
    pub fn resume(&self) {
        self.faults.send_modify(|faults| (faults.is_stalled, faults.bytes_per_second) = (false, None));
    }
}

async fn link(
    mut client: TcpStream,
    target: SocketAddr,
    at_start: Faults,
    mut faults: watch::Receiver<Faults>,
) -> io::Result<()> {
    let socket = if target.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_recv_buffer_size(RECEIVE_BUFFER_BYTES)?;
    let mut server = socket.connect(target).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let up =
        pump(from_client, to_server, faults.clone(), |now| !now.is_stalled && at_start.accepted >= now.first_heard);
    let down = pump(from_server, to_client, faults.clone(), |now| !now.is_stalled);
    tokio::select! {
        biased;
        _ = faults.wait_for(|faults| faults.cuts != at_start.cuts) => Ok(()),
        ended = async { tokio::try_join!(up, down) } => ended.map(drop),
    }
}

async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    mut faults: watch::Receiver<Faults>,
    flows: impl Fn(&Faults) -> bool,
) -> io::Result<()> {
    let mut buffer = [0; CHUNK_BYTES];
    loop {
        let length = from.read(&mut buffer).await?;
        let speed = faults.wait_for(&flows).await.map_err(io::Error::other)?.bytes_per_second;
        if length == 0 {
            return to.shutdown().await;
        }
        to.write_all(&buffer[..length]).await?;
        if let Some(speed) = speed {
            tokio::time::sleep(Duration::from_secs(length as u64) / speed).await;
        }
    }
}
