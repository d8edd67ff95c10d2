//! A phone that comes in through a relay. Its side of the stream shares no code with the daemon's.

use std::net::SocketAddr;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use snow::resolvers::{DefaultResolver, FallbackResolver, RingResolver};
use tokio_tungstenite::tungstenite::Message;

use crate::client::{Socket, open};
use crate::{Client, within};

const PIECE_BYTES: usize = 65_000;
const RECEIPT: u8 = 2;
const NOISE_MESSAGE_BYTES: usize = 65_535;

/// A device with a key of its own, which has scanned a pairing link.
pub struct Phone {
    /// The host's id.
    pub host: String,
    /// The device's id, once a host has accepted it.
    pub device: Option<String>,
    host_key: Vec<u8>,
    code: String,
    key: snow::Keypair,
}

impl Phone {
    /// A new one that has read the link.
    pub fn scanning(link: &str) -> Self {
        let parts: Vec<_> = link.split_once("#pair=").expect("the link is for a relay").1.split('.').collect();
        let [host, host_key, code] = parts[..] else { panic!("{link} does not have three parts") };
        let (host_key, key) = (BASE64.decode(host_key).unwrap(), noise().generate_keypair().unwrap());
        Self { host: host.to_owned(), device: None, host_key, code: code.to_owned(), key }
    }

    /// Its public key.
    pub fn key(&self) -> &[u8] {
        &self.key.public
    }

    /// Connects with the link's code, or gives the host's refusal.
    pub async fn pair(&mut self, relay: SocketAddr) -> Result<Client, Value> {
        self.offer(relay, json!({"name": "Test phone", "pair": self.code})).await
    }

    /// Connects with no code, or gives the host's refusal.
    pub async fn connect(&mut self, relay: SocketAddr) -> Result<Client, Value> {
        self.offer(relay, json!({"name": "Test phone"})).await
    }

    /// Connects with this as the handshake's payload. If the stream closes instead, gives `{"closed": <code>}`.
    pub async fn offer(&mut self, relay: SocketAddr, payload: Value) -> Result<Client, Value> {
        let keyed = noise().local_private_key(&self.key.private).unwrap().remote_public_key(&self.host_key).unwrap();
        let (mut handshake, mut buffer) = (keyed.build_initiator().unwrap(), vec![0; NOISE_MESSAGE_BYTES]);
        let length = handshake.write_message(payload.to_string().as_bytes(), &mut buffer).unwrap();
        let mut socket = self.stream(relay).await;
        // If the host is offline the stream may be closed already, and reading says so.
        let _ = socket.send(Message::binary(buffer[..length].to_vec())).await;
        let answer = loop {
            match within("the host answers", socket.next()).await {
                Some(Ok(Message::Binary(answer))) => break answer,
                Some(Ok(Message::Close(Some(close)))) => return Err(json!({"closed": u16::from(close.code)})),
                Some(Ok(_)) => {}
                ended => panic!("the stream ended with {ended:?}"),
            }
        };
        let length = handshake.read_message(&answer, &mut buffer).expect("the host has the link's key");
        let verdict: Value = serde_json::from_slice(&buffer[..length]).unwrap();
        let Some(device) = verdict["device"].as_str().filter(|_| verdict["ok"] == true) else { return Err(verdict) };
        self.device = Some(device.to_owned());
        let tunnel = Tunnel {
            keys: handshake.into_transport_mode().unwrap(),
            frame: Vec::new(),
            window: verdict["window"].as_u64(),
            taken: 0,
        };
        Ok(Client::over(socket, Some(tunnel)).greeted().await)
    }

    /// Opens a stream to the host, and says nothing on it.
    pub async fn silent(&self, relay: SocketAddr) -> Client {
        Client::over(self.stream(relay).await, None)
    }

    async fn stream(&self, relay: SocketAddr) -> Socket {
        open(relay, &format!("/relay/v1/connect?host={}", self.host)).await.expect("a relay takes every upgrade")
    }
}

fn noise<'keys>() -> snow::Builder<'keys> {
    let resolver = Box::new(FallbackResolver::new(Box::new(RingResolver), Box::new(DefaultResolver)));
    let builder = snow::Builder::with_resolver("Noise_IK_25519_ChaChaPoly_SHA256".parse().unwrap(), resolver);
    builder.prologue(b"jucode-relay-v1").unwrap()
}

/// A stream after its handshake.
#[derive(Debug)]
pub(crate) struct Tunnel {
    keys: snow::TransportState,
    frame: Vec<u8>,
    window: Option<u64>,
    /// Since the last receipt.
    taken: u32,
}

impl Tunnel {
    pub(crate) fn seal(&mut self, frame: &[u8]) -> Vec<Message> {
        let pieces = frame.chunks(PIECE_BYTES);
        let more = (0..pieces.len()).rev().map(|left| u8::from(left > 0));
        pieces.zip(more).map(|(piece, more)| self.encrypt(more, piece)).collect()
    }

    /// One that is due, if the host has agreed to a window.
    pub(crate) fn receipt(&mut self) -> Option<Message> {
        self.window.filter(|window| u64::from(self.taken) >= window / 2)?;
        let taken = std::mem::take(&mut self.taken);
        Some(self.encrypt(RECEIPT, &taken.to_be_bytes()))
    }

    fn encrypt(&mut self, flag: u8, bytes: &[u8]) -> Message {
        let mut message = vec![0; NOISE_MESSAGE_BYTES];
        let length = self.keys.write_message(&[&[flag], bytes].concat(), &mut message).unwrap();
        message.truncate(length);
        Message::binary(message)
    }

    /// The frame, if this was its last piece.
    pub(crate) fn open(&mut self, message: &[u8]) -> Option<Vec<u8>> {
        self.taken += message.len() as u32;
        let mut plain = vec![0; message.len()];
        let length = self.keys.read_message(message, &mut plain).expect("the host's message decrypts");
        assert!(length <= 1 + PIECE_BYTES && plain[0] <= 1);
        self.frame.extend(&plain[1..length]);
        (plain[0] == 0).then(|| std::mem::take(&mut self.frame))
    }
}
