//! A host's end of a stream: the Noise IK handshake, then frames cut into encrypted pieces.

use std::{num::NonZeroU32, sync::Arc};

use bytes::Bytes;
use jucode_protocol::{Error, Subscribe, text};
use serde::Deserialize;
use serde_json::json;
use snow::{
    Builder, HandshakeState, StatelessTransportState,
    params::DHChoice,
    resolvers::{CryptoResolver, DefaultResolver, FallbackResolver, RingResolver},
};

use crate::{Encoded, Fault, Identity};

const PATTERN: &str = "Noise_IK_25519_ChaChaPoly_SHA256";
const PROLOGUE: &[u8] = b"jucode-relay-v1";
const PIECE_BYTES: usize = 65_000;
const TAG_BYTES: usize = 16;
/// The ephemeral key and the tag around the second message's payload.
const ANSWER_OVERHEAD: usize = 32 + TAG_BYTES;
const MORE: u8 = 1;
const LAST: u8 = 0;
const RECEIPT: u8 = 2;

impl From<snow::Error> for Fault {
    fn from(_: snow::Error) -> Self {
        Self::Unreadable
    }
}

fn builder<'keys>() -> Result<Builder<'keys>, snow::Error> {
    // ring's cipher is the faster, but it has no X25519 with a stored key.
    let resolver = FallbackResolver::new(Box::new(RingResolver), Box::new(DefaultResolver));
    Builder::with_resolver(PATTERN.parse()?, Box::new(resolver)).prologue(PROLOGUE)
}

pub(crate) fn public_key(secret: &Encoded<32>) -> Encoded<32> {
    let mut public = [0; 32];
    if let Some(mut exchange) = DefaultResolver.resolve_dh(&DHChoice::Curve25519) {
        exchange.set(&secret.0);
        public.copy_from_slice(exchange.pubkey());
    }
    Encoded(public)
}

/// What a client says in its first message.
#[derive(Deserialize)]
pub struct Offer {
    /// What the device calls itself.
    pub name: Option<String>,
    /// A pairing code, if it is not paired yet.
    pub pair: Option<String>,
    /// The bytes that may be on their way to it. It then sends [`Opened::Receipt`]s.
    pub window: Option<NonZeroU32>,
    /// What a WebSocket's URL would say of the broadcasts that it wants.
    #[serde(flatten)]
    pub subscription: Subscribe,
}

/// What the host answers.
#[derive(Debug)]
pub enum Verdict<'a> {
    /// The client is this paired device.
    Accepted { device: &'a str, name: &'a str },
    /// Why it is not.
    Refused(&'a Error),
}

/// A handshake of which the first message has been read.
pub struct Handshake {
    state: HandshakeState,
    /// The client's static key, which is its credential.
    pub client_key: Vec<u8>,
    /// The first message's payload.
    pub offer: Offer,
}

impl Handshake {
    /// Reads a stream's first message.
    pub fn read(identity: &Identity, message: &[u8]) -> Result<Self, Fault> {
        let mut state = builder()?.local_private_key(&identity.noise_secret.0)?.build_responder()?;
        let mut payload = vec![0; message.len()];
        let length = state.read_message(message, &mut payload)?;
        let payload = text::mend_json(&String::from_utf8_lossy(&payload[..length])).into_owned();
        let offer = serde_json::from_str(&payload).map_err(|_| Fault::Malformed("the handshake's payload"))?;
        let client_key = state.get_remote_static().ok_or(Fault::Unreadable)?.to_vec();
        Ok(Self { state, client_key, offer })
    }

    /// The second message, and the two directions of the stream. A frame may be at most `frame_bytes` long.
    pub fn answer(mut self, verdict: Verdict, frame_bytes: usize) -> Result<(Bytes, Sealer, Opener), Fault> {
        let mut payload = match verdict {
            Verdict::Accepted { device, name } => json!({"ok": true, "device": device, "name": name}),
            Verdict::Refused(error) => json!({"ok": false, "error": error.message, "code": error.code}),
        };
        if let Some(window) = self.offer.window {
            payload["window"] = window.get().into();
        }
        let payload = payload.to_string();
        let mut message = vec![0; payload.len() + ANSWER_OVERHEAD];
        self.state.write_message(payload.as_bytes(), &mut message)?;
        let (sealer, opener) = split(self.state, frame_bytes)?;
        Ok((message.into(), sealer, opener))
    }
}

fn split(state: HandshakeState, frame_bytes: usize) -> Result<(Sealer, Opener), Fault> {
    let keys = Arc::new(state.into_stateless_transport_mode()?);
    Ok((Sealer { keys: keys.clone(), nonce: 0 }, Opener { keys, nonce: 0, frame: Vec::new(), frame_bytes }))
}

/// Encrypts what the host sends.
pub struct Sealer {
    keys: Arc<StatelessTransportState>,
    nonce: u64,
}

impl Sealer {
    /// The messages of a frame, each encrypted only when it is asked for. All must be sent, in order.
    pub fn seal<'a>(&'a mut self, frame: &'a [u8]) -> impl Iterator<Item = Result<Bytes, Fault>> + 'a {
        let pieces = frame.len().div_ceil(PIECE_BYTES).max(1);
        (1..=pieces).map(move |count| {
            let piece = &frame[(count - 1) * PIECE_BYTES..frame.len().min(count * PIECE_BYTES)];
            let plain = [&[if count < pieces { MORE } else { LAST }], piece].concat();
            let mut message = vec![0; plain.len() + TAG_BYTES];
            self.keys.write_message(self.nonce, &plain, &mut message)?;
            self.nonce += 1;
            Ok(message.into())
        })
    }
}

/// What a client's message held.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Opened {
    /// A piece of a frame, of which more follow.
    Piece,
    /// The last piece, and so the whole frame.
    Frame(Vec<u8>),
    /// It has taken this many more bytes of the host's messages.
    Receipt(u32),
}

/// Decrypts what the client sends, and joins the pieces.
pub struct Opener {
    keys: Arc<StatelessTransportState>,
    nonce: u64,
    frame: Vec<u8>,
    frame_bytes: usize,
}

impl Opener {
    /// Takes the next message.
    pub fn open(&mut self, message: &[u8]) -> Result<Opened, Fault> {
        let mut plain = vec![0; message.len()];
        let length = self.keys.read_message(self.nonce, message, &mut plain)?;
        self.nonce += 1;
        let (flag, piece) = match &plain[..length] {
            [flag @ (MORE | LAST), piece @ ..] => (*flag, piece),
            &[RECEIPT, a, b, c, d] => return Ok(Opened::Receipt(u32::from_be_bytes([a, b, c, d]))),
            _ => return Err(Fault::Malformed("a piece")),
        };
        if self.frame.len() + piece.len() > self.frame_bytes {
            return Err(Fault::TooLarge);
        }
        self.frame.extend_from_slice(piece);
        Ok(if flag == LAST { Opened::Frame(std::mem::take(&mut self.frame)) } else { Opened::Piece })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: usize = 3 * PIECE_BYTES;

    /// The client's sending half and the host's receiving half.
    fn stream() -> (Sealer, Opener) {
        let (host, client) = (Identity::generate(), Encoded::<32>::random());
        let host_key = host.noise_key();
        let keyed = builder().unwrap().local_private_key(&client.0).unwrap().remote_public_key(&host_key.0).unwrap();
        let (mut initiator, mut buffer) = (keyed.build_initiator().unwrap(), [0; 200]);
        let length = initiator.write_message(br#"{"name":"phone"}"#, &mut buffer).unwrap();
        assert!(Handshake::read(&Identity::generate(), &buffer[..length]).is_err());

        let handshake = Handshake::read(&host, &buffer[..length]).unwrap();
        assert_eq!(handshake.client_key, public_key(&client).0);
        let (answer, _, opener) = handshake.answer(Verdict::Accepted { device: "d", name: "n" }, LIMIT).unwrap();
        let length = initiator.read_message(&answer, &mut buffer).unwrap();
        assert_eq!(&buffer[..length], br#"{"ok":true,"device":"d","name":"n"}"#);
        (split(initiator, LIMIT).unwrap().0, opener)
    }

    #[test]
    fn frames_of_every_length_arrive_whole() {
        let (mut sealer, mut opener) = stream();
        for (length, pieces) in [(0, 1), (1, 1), (PIECE_BYTES, 1), (PIECE_BYTES + 1, 2), (LIMIT, 3)] {
            let frame: Vec<_> = (0..length).map(|at| at as u8).collect();
            let opened: Vec<_> = sealer.seal(&frame).map(|message| opener.open(&message.unwrap()).unwrap()).collect();
            assert_eq!(opened, [vec![Opened::Piece; pieces - 1], vec![Opened::Frame(frame)]].concat());
        }
        let last = sealer.seal(&[0; LIMIT + 1]).map(|message| opener.open(&message.unwrap())).last();
        assert_eq!(last, Some(Err(Fault::TooLarge)));
    }

    #[test]
    fn a_changed_cut_or_repeated_message_is_refused() {
        let (mut sealer, mut opener) = stream();
        let message = sealer.seal(b"ping").next().unwrap().unwrap();
        for at in 0..message.len() {
            let mut changed = message.to_vec();
            changed[at] ^= 1;
            assert_eq!(opener.open(&changed), Err(Fault::Unreadable));
            assert_eq!(opener.open(&message[..at]), Err(Fault::Unreadable));
        }
        assert_eq!(opener.open(&message), Ok(Opened::Frame(b"ping".to_vec())));
        assert_eq!(opener.open(&message), Err(Fault::Unreadable));
    }
}
