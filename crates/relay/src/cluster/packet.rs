//! What the two ends of a pipe publish to each other.

use bytes::{Buf, BufMut, Bytes};

use crate::close::Close;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Packet {
    /// Counts its sender's packets from 0, so that a gap shows.
    pub(super) number: u64,
    /// The weight of the messages that its sender has passed on so far.
    pub(super) taken: u64,
    pub(super) content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Content {
    Beat,
    /// Of a message that may be larger than NATS allows.
    Piece {
        bytes: Bytes,
        is_last: bool,
    },
    Close(Close),
}

impl Packet {
    pub(super) const HEADER_BYTES: usize = 17;

    pub(super) fn encode(&self) -> Bytes {
        let (kind, code, rest) = match &self.content {
            Content::Beat => (0, None, &[][..]),
            Content::Piece { bytes, is_last } => (1 + u8::from(*is_last), None, &bytes[..]),
            Content::Close(close) => (3, Some(close.code), close.reason.as_bytes()),
        };
        let mut bytes = Vec::with_capacity(Self::HEADER_BYTES + 2 + rest.len());
        bytes.put_u8(kind);
        bytes.put_u64(self.number);
        bytes.put_u64(self.taken);
        code.into_iter().for_each(|code| bytes.put_u16(code));
        bytes.put_slice(rest);
        bytes.into()
    }

    pub(super) fn decode(mut bytes: Bytes) -> Option<Self> {
        let (kind, number, taken) = (bytes.try_get_u8().ok()?, bytes.try_get_u64().ok()?, bytes.try_get_u64().ok()?);
        let content = match kind {
            0 => Content::Beat,
            1 | 2 => Content::Piece { bytes, is_last: kind == 2 },
            3 => {
                let code = bytes.try_get_u16().ok()?;
                Content::Close(Close { code, reason: String::from_utf8(bytes.into()).ok()?.into() })
            }
            _ => return None,
        };
        Some(Self { number, taken, content })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn golden_bytes() {
        let piece = |is_last| Content::Piece { bytes: Bytes::from_static(b"hi"), is_last };
        let close = Content::Close(Close { code: 4410, reason: "no".into() });
        for (content, kind, rest) in
            [(Content::Beat, 0, &b""[..]), (piece(false), 1, b"hi"), (piece(true), 2, b"hi"), (close, 3, b"\x11\x3ano")]
        {
            let packet = Packet { number: 1, taken: 258, content };
            let bytes = Bytes::from([&[kind][..], b"\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\x01\x02", rest].concat());
            assert_eq!(packet.encode(), bytes);
            assert_eq!(Packet::decode(bytes), Some(packet));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_are_refused_or_read_back(bytes in prop::collection::vec(0u8..5, 0..24)) {
            if let Some(packet) = Packet::decode(bytes.clone().into()) {
                prop_assert!(bytes.starts_with(&packet.encode()));
            }
        }
    }
}
