//! Finds the daemon and opens a socket to it.

use std::{io::ErrorKind, path::PathBuf, time::Duration};

use futures_util::StreamExt;
use jucode_config::Home;
use jucode_protocol::{Hello, PROTOCOL};
use serde::Deserialize;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream,
    tungstenite::{
        self,
        client::IntoClientRequest,
        handshake::client::Request,
        http::{HeaderValue, StatusCode, header::AUTHORIZATION, uri::Authority},
        protocol::WebSocketConfig,
    },
};

use crate::{Error, Result};

const GREETING_TIME: Duration = Duration::from_secs(10);
/// A snapshot holds a whole conversation in one frame.
const FRAME_BYTES: usize = 1 << 30;

pub(crate) type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Where a daemon is found. Its files are read at each dial, because a restart can change them.
#[derive(Debug, Clone)]
pub struct Daemon {
    home: Home,
    address: Option<String>,
}

impl Daemon {
    /// The daemon that runs in this home.
    pub fn local(home: &Home) -> Self {
        Self { home: home.clone(), address: None }
    }

    /// The daemon at `host:port`, which is given this home's token.
    pub fn at(home: &Home, address: &str) -> Self {
        Self { home: home.clone(), address: Some(address.to_owned()) }
    }

    pub(crate) async fn dial(&self, query: &str) -> Result<(Socket, Hello)> {
        let address = match &self.address {
            Some(address) => address.clone(),
            None => self.live_address().await?,
        };
        let request = self.request(&address, query).await?;
        let unreachable = |reason: &str| Error::Unreachable { address: address.clone(), reason: reason.to_owned() };
        let (socket, greeting) = tokio::time::timeout(GREETING_TIME, greet(request))
            .await
            .map_err(|_| unreachable("it sent no greeting in time"))?
            .map_err(|error| self.explain(error, &address))?;
        match greeting["protocol"].as_u64() {
            Some(version) if version != u64::from(PROTOCOL) => Err(Error::Version(version)),
            _ => Ok((socket, Hello::deserialize(greeting).map_err(|_| unreachable("its greeting is not JuCode's"))?)),
        }
    }

    /// A daemon holds a lock on its address, so one that a crash left behind is not given the token.
    async fn live_address(&self) -> Result<String> {
        let is_stale = std::fs::File::open(self.home.address()).is_ok_and(|file| file.try_lock_shared().is_ok());
        if is_stale { Err(Error::NoDaemon) } else { read_line(self.home.address()).await }
    }

    async fn request(&self, address: &str, query: &str) -> Result<Request> {
        let no_address = || Error::Address(address.to_owned());
        let authority = address.parse::<Authority>().ok().filter(|found| found.port().is_some());
        let url = format!("ws://{}/?{query}", authority.ok_or_else(no_address)?);
        let mut request = url.into_client_request().map_err(|_| no_address())?;

        let token = read_line(self.home.token()).await?;
        let mut bearer = HeaderValue::try_from(format!("Bearer {token}"))
            .map_err(|_| Error::File { path: self.home.token(), cause: ErrorKind::InvalidData.into() })?;
        bearer.set_sensitive(true);
        request.headers_mut().insert(AUTHORIZATION, bearer);
        Ok(request)
    }

    fn explain(&self, error: tungstenite::Error, address: &str) -> Error {
        let address = address.to_owned();
        match error {
            tungstenite::Error::Http(response) if response.status() == StatusCode::UNAUTHORIZED => {
                Error::Token { address, path: self.home.token() }
            }
            tungstenite::Error::Io(error) if error.kind() == ErrorKind::ConnectionRefused => match self.address {
                Some(_) => Error::Unreachable { address, reason: "nothing listens there".to_owned() },
                None => Error::NoDaemon,
            },
            tungstenite::Error::Io(error) => Error::Unreachable { address, reason: error.to_string() },
            error => Error::Unreachable { address, reason: error.to_string() },
        }
    }
}

/// Shakes hands and reads the first frame, which is null if it is not JSON.
async fn greet(request: Request) -> tungstenite::Result<(Socket, Value)> {
    let config = WebSocketConfig::default().max_frame_size(Some(FRAME_BYTES)).max_message_size(Some(FRAME_BYTES));
    let (mut socket, _) = tokio_tungstenite::connect_async_with_config(request, Some(config), true).await?;
    let first = socket.next().await.ok_or(tungstenite::Error::ConnectionClosed)??;
    Ok((socket, serde_json::from_slice(&first.into_data()).unwrap_or_default()))
}

async fn read_line(path: PathBuf) -> Result<String> {
    match tokio::fs::read_to_string(&path).await {
        Ok(text) if text.trim().is_empty() => Err(Error::NoDaemon),
        Ok(text) => Ok(text.trim().to_owned()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Err(Error::NoDaemon),
        Err(cause) => Err(Error::File { path, cause }),
    }
}

#[cfg(test)]
mod tests {
    use futures_util::SinkExt;
    use tokio::net::TcpListener;

    use super::*;

    async fn dial_server_that_says(greeting: &'static str) -> Error {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        std::fs::create_dir_all(home.daemon()).unwrap();
        std::fs::write(home.token(), "token\n").unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let daemon = Daemon::at(&home, &listener.local_addr().unwrap().to_string());
        let serve = async {
            let mut socket = tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await.unwrap();
            socket.send(greeting.into()).await.unwrap();
            socket
        };
        tokio::join!(daemon.dial(""), serve).0.unwrap_err()
    }

    #[tokio::test]
    async fn another_protocol_or_another_program_is_refused() {
        assert!(matches!(dial_server_that_says(r#"{"type":"hello","protocol":3}"#).await, Error::Version(3)));
        assert!(dial_server_that_says("hi").await.to_string().ends_with("its greeting is not JuCode's"));
    }
}
