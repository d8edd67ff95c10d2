//! A company's HTTP proxy, as far as a client can tell.

use std::net::SocketAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{self, AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

type Targets = Arc<Mutex<Vec<String>>>;

/// An HTTP proxy that notes which host is asked for, and passes everything to one loopback address instead.
pub struct ForwardProxy {
    address: SocketAddr,
    targets: Targets,
    _server: AbortOnDropHandle<()>,
}

impl ForwardProxy {
    /// Starts one in front of a loopback address.
    pub async fn start(upstream: SocketAddr) -> Self {
        assert!(upstream.ip().is_loopback(), "{upstream} is not on loopback");
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, targets) = (listener.local_addr().unwrap(), Targets::default());
        let noted = targets.clone();
        let server = tokio::spawn(async move {
            let mut links = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                while links.try_join_next().is_some() {}
                links.spawn(forward(BufReader::new(client), upstream, noted.clone()));
            }
        });
        Self { address, targets, _server: AbortOnDropHandle::new(server) }
    }

    /// The value for `HTTPS_PROXY` or `HTTP_PROXY`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// What was asked for, oldest first: `host:443` for a CONNECT, otherwise a whole URL.
    pub fn targets(&self) -> Vec<String> {
        self.targets.lock().clone()
    }
}

async fn forward(mut client: BufReader<TcpStream>, upstream: SocketAddr, targets: Targets) -> io::Result<()> {
    let mut request_line = String::new();
    client.read_line(&mut request_line).await?;
    let [method, target, _] = request_line.split(' ').collect::<Vec<_>>()[..] else { return Ok(()) };
    targets.lock().push(target.to_owned());
    let mut server = TcpStream::connect(upstream).await?;
    if method == "CONNECT" {
        while client.read_line(&mut String::new()).await? > "\r\n".len() {}
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else {
        // One request a connection, so that each is noted.
        server.write_all(format!("{request_line}connection: close\r\n").as_bytes()).await?;
    }
    io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}
