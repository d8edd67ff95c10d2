//! What a host and a relay say to each other: three texts, then binary frames.

use bytes::{BufMut, Bytes};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Encoded, Fault, HostId, HostKey};

/// The most that a client's message may hold.
pub const MESSAGE_BYTES: usize = 1 << 20;

/// Names a client's stream on its host's connection. The relay chooses it, and never 0.
pub type StreamId = u32;

/// The close codes of the relay's WebSockets.
pub mod close {
    /// The client sent text.
    pub const TEXT: u16 = 4400;
    /// The host's proof failed.
    pub const BAD_PROOF: u16 = 4401;
    /// The host is offline, or went away.
    pub const OFFLINE: u16 = 4404;
    /// A newer connection of the same host took over.
    pub const REPLACED: u16 = 4409;
    /// The host closed the stream.
    pub const HOST_CLOSED: u16 = 4410;
    /// A limit was reached.
    pub const LIMIT: u16 = 4429;
}

/// The texts with which a host's connection starts, in their order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "t", rename_all = "snake_case")]
pub enum Greeting {
    /// From the relay.
    Challenge { nonce: Encoded<32> },
    /// From the host.
    Auth {
        #[serde(rename = "pub")]
        key: HostKey,
        #[serde(rename = "sig")]
        signature: Encoded<64>,
        /// The host's version, for people to read.
        #[serde(rename = "v", default)]
        version: Value,
    },
    /// From the relay.
    Ready { host: HostId },
}

impl Greeting {
    /// Reads one.
    pub fn decode(text: &str) -> Result<Self, Fault> {
        serde_json::from_str(text).map_err(|_| Fault::Malformed("the greeting"))
    }

    /// Its text.
    pub fn encode(&self) -> String {
        serde_json::json!(self).to_string()
    }
}

/// A binary message between a host and the relay.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Frame {
    /// A client has connected.
    Open(StreamId),
    /// One message from or to a client.
    Data(StreamId, Bytes),
    /// The stream has ended.
    Close(StreamId),
}

impl Frame {
    /// The bytes before a data frame's message.
    pub const HEADER_BYTES: usize = 5;

    /// Reads one, without copying its data.
    pub fn decode(bytes: Bytes) -> Result<Self, Fault> {
        let malformed = Fault::Malformed("a frame");
        let Some(&[kind, id @ ..]) = bytes.first_chunk::<{ Self::HEADER_BYTES }>() else { return Err(malformed) };
        match (kind, StreamId::from_be_bytes(id)) {
            (_, 0) => Err(malformed),
            (1, stream) => Ok(Self::Open(stream)),
            (2, stream) => Ok(Self::Data(stream, bytes.slice(Self::HEADER_BYTES..))),
            (3, stream) => Ok(Self::Close(stream)),
            _ => Err(malformed),
        }
    }

    /// Its bytes.
    pub fn encode(&self) -> Bytes {
        let (kind, stream, data) = match self {
            Self::Open(stream) => (1, stream, &[][..]),
            Self::Data(stream, data) => (2, stream, &data[..]),
            Self::Close(stream) => (3, stream, &[][..]),
        };
        let mut bytes = Vec::with_capacity(Self::HEADER_BYTES + data.len());
        bytes.put_u8(kind);
        bytes.put_u32(*stream);
        bytes.put_slice(data);
        bytes.into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn golden_bytes() {
        let data = Frame::Data(0x0102_0304, Bytes::from_static(b"hi"));
        for (frame, bytes) in [
            (Frame::Open(1), &b"\x01\0\0\0\x01"[..]),
            (data, b"\x02\x01\x02\x03\x04hi"),
            (Frame::Close(256), b"\x03\0\0\x01\0"),
        ] {
            assert_eq!(frame.encode(), bytes);
            assert_eq!(Frame::decode(Bytes::from_static(bytes)), Ok(frame));
        }
        assert_eq!(
            Greeting::Ready { host: Encoded([0; 16]) }.encode(),
            r#"{"t":"ready","host":"AAAAAAAAAAAAAAAAAAAAAA"}"#
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_are_refused_or_read_back(bytes in prop::collection::vec(0u8..5, 0..9)) {
            if let Ok(frame) = Frame::decode(bytes.clone().into()) {
                prop_assert!(bytes.starts_with(&frame.encode()));
            }
        }
    }
}
