//! A relay's hosts and clients with no Noise and no daemon, sharing no code with the relay.

use std::net::SocketAddr;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use futures_util::{SinkExt, StreamExt};
use ring::signature::{Ed25519KeyPair, KeyPair};
use ring::{digest, rand};
use serde_json::{Value, json};
use tokio::net::TcpSocket;
use tokio_tungstenite::tungstenite::{Bytes, Message, client::IntoClientRequest, protocol::WebSocketConfig};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::within;

/// Fixed, so that the relay feels a peer that does not read.
const RECEIVE_BUFFER_BYTES: u32 = 128 << 10;
const READ_BUFFER_BYTES: usize = 16 << 10;

/// A host's Ed25519 key.
pub struct HostKey(Ed25519KeyPair);

impl HostKey {
    /// A new one.
    pub fn random() -> Self {
        let pkcs8 = Ed25519KeyPair::generate_pkcs8(&rand::SystemRandom::new()).unwrap();
        Self(Ed25519KeyPair::from_pkcs8(pkcs8.as_ref()).unwrap())
    }

    /// Its public half, in base64.
    pub fn public(&self) -> String {
        BASE64.encode(self.0.public_key())
    }

    /// Its host id.
    pub fn id(&self) -> String {
        BASE64.encode(&digest::digest(&digest::SHA256, self.0.public_key().as_ref()).as_ref()[..16])
    }

    /// Its signature of the two joined, in base64.
    pub fn sign(&self, prefix: &str, message: &[u8]) -> String {
        BASE64.encode(self.0.sign(&[prefix.as_bytes(), message].concat()))
    }

    /// Its answer to a challenge.
    pub fn proof(&self, challenge: &Value) -> Value {
        let nonce = BASE64.decode(challenge["nonce"].as_str().unwrap()).unwrap();
        assert_eq!((&challenge["t"], nonce.len()), (&json!("challenge"), 32));
        json!({"t": "auth", "pub": self.public(), "sig": self.sign("jucode-relay-v1:", &nonce), "v": "test"})
    }
}

/// A WebSocket to a relay.
pub struct RelayPeer(pub WebSocketStream<tokio::net::TcpStream>);

impl RelayPeer {
    /// The kinds of a host's frames.
    pub const OPEN: u8 = 1;
    pub const DATA: u8 = 2;
    pub const CLOSE: u8 = 3;

    /// Opens a route under `/relay/v1`.
    pub async fn dial(relay: SocketAddr, route: &str, forwarded_for: Option<&str>) -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_recv_buffer_size(RECEIVE_BUFFER_BYTES).unwrap();
        let stream = socket.connect(relay).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let mut request = format!("ws://{relay}/relay/v1/{route}").into_client_request().unwrap();
        if let Some(hops) = forwarded_for {
            request.headers_mut().insert("x-forwarded-for", hops.parse().unwrap());
        }
        let config = WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES);
        let upgraded = within("the upgrade", client_async_with_config(request, stream, Some(config))).await;
        Self(upgraded.expect("a relay takes every upgrade").0)
    }

    /// A host that has proved itself.
    pub async fn host(relay: SocketAddr, key: &HostKey) -> Self {
        let mut host = Self::dial(relay, "host", None).await;
        let proof = key.proof(&host.json().await);
        host.send(proof.to_string()).await;
        assert_eq!(host.json().await, json!({"t": "ready", "host": key.id()}));
        host
    }

    /// A client of that host.
    pub async fn client(relay: SocketAddr, key: &HostKey) -> Self {
        Self::dial(relay, &format!("connect?host={}", key.id()), None).await
    }

    /// Text for a string, binary for bytes.
    pub async fn send(&mut self, message: impl Into<Message>) {
        within("the relay takes a message", self.0.send(message.into())).await.unwrap();
    }

    /// Sends a host's frame.
    pub async fn send_frame(&mut self, kind: u8, stream: u32, data: &[u8]) {
        self.send([&[kind], &stream.to_be_bytes()[..], data].concat()).await;
    }

    /// The next text or binary message, or else the close code: 1006 if the relay gave none.
    pub async fn next(&mut self) -> Result<Bytes, u16> {
        loop {
            match within("a message from the relay", self.0.next()).await {
                Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
                Some(Ok(Message::Close(frame))) => return Err(frame.map_or(1005, |frame| frame.code.into())),
                Some(Ok(message)) => return Ok(message.into_data()),
                _ => return Err(1006),
            }
        }
    }

    /// The next message, which must be JSON.
    pub async fn json(&mut self) -> Value {
        serde_json::from_slice(&self.next().await.unwrap()).unwrap()
    }

    /// A host's next frame: its kind, stream and data.
    pub async fn frame(&mut self) -> (u8, u32, Bytes) {
        let frame = self.next().await.unwrap();
        (frame[0], u32::from_be_bytes(frame[1..5].try_into().unwrap()), frame.slice(5..))
    }

    /// The stream that a host's next frame must open.
    pub async fn opened(&mut self) -> u32 {
        let (kind, stream, data) = self.frame().await;
        assert!(kind == Self::OPEN && stream != 0 && data.is_empty(), "kind {kind} for stream {stream}");
        stream
    }
}
