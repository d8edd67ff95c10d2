//! The connecting side of ZeroMQ's wire protocol (ZMTP 3.0, NULL mechanism) on a Unix socket.
//!
//! It is our own because the `zeromq` crate holds a message of any size in memory, and a cell decides that size.

use std::io::{self, ErrorKind};
use std::mem::take;
use std::path::Path;

use bytes::{Buf, BufMut, BytesMut};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

/// What a message has beyond this many bytes, or beyond so many frames, is read and dropped.
pub(crate) const MAX_MESSAGE_BYTES: u64 = 16 << 20;
const MAX_FRAMES: usize = 16;
const READ_BYTES: usize = 16 << 10;

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;

/// A message's first frames.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Frames {
    pub(crate) kept: Vec<Vec<u8>>,
    /// The size of the frames that followed them.
    pub(crate) dropped_bytes: u64,
}

pub(crate) struct Socket {
    stream: UnixStream,
    unread: BytesMut,
    unsent: BytesMut,
    decoder: Decoder,
}

impl Socket {
    /// Connects as a socket of this type, such as `DEALER`.
    pub(crate) async fn connect(path: &Path, kind: &str) -> io::Result<Self> {
        let mut stream = UnixStream::connect(path).await?;
        let mut greeting = [0; 64];
        greeting[..16].copy_from_slice(b"\xff\0\0\0\0\0\0\0\0\x7f\x03\0NULL");
        stream.write_all(&greeting).await?;
        stream.read_exact(&mut greeting).await?;
        if greeting[0] != 0xff || greeting[10] < 3 {
            return Err(io::Error::other("the kernel does not speak ZMTP 3"));
        }
        let ready =
            [b"\x05READY\x0bSocket-Type".as_slice(), &(kind.len() as u32).to_be_bytes(), kind.as_bytes()].concat();
        let mut socket = Self { stream, unread: BytesMut::new(), unsent: BytesMut::new(), decoder: Decoder::default() };
        put_frame(&mut socket.unsent, COMMAND, &ready);
        // libzmq hangs up on a message that comes before its own READY has gone out.
        while socket.unread.is_empty() {
            socket.exchange().await?;
        }
        Ok(socket)
    }

    /// The process that listens, by its pid outside any sandbox.
    pub(crate) fn peer(&self) -> Option<u32> {
        self.stream.peer_cred().ok()?.pid()?.try_into().ok()
    }

    /// Sends what the socket takes now, and the rest while [`Socket::receive`] waits.
    pub(crate) fn send(&mut self, frames: &[&[u8]]) {
        for (index, frame) in frames.iter().enumerate() {
            put_frame(&mut self.unsent, if index + 1 < frames.len() { MORE } else { 0 }, frame);
        }
        self.unsent.advance(self.stream.try_write(&self.unsent).unwrap_or(0));
    }

    /// The next message. Safe to cancel.
    pub(crate) async fn receive(&mut self) -> io::Result<Frames> {
        loop {
            if let Some(frames) = self.decoder.decode(&mut self.unread) {
                return Ok(frames);
            }
            self.exchange().await?;
        }
    }

    async fn exchange(&mut self) -> io::Result<()> {
        let (mut reader, mut writer) = self.stream.split();
        self.unread.reserve(READ_BYTES);
        let moved = tokio::select! {
            biased;
            written = writer.write_buf(&mut self.unsent), if !self.unsent.is_empty() => written?,
            read = reader.read_buf(&mut self.unread) => read?,
        };
        if moved == 0 { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
    }
}

fn put_frame(bytes: &mut BytesMut, flags: u8, body: &[u8]) {
    if let Ok(size) = u8::try_from(body.len()) {
        bytes.put_slice(&[flags, size]);
    } else {
        bytes.put_u8(flags | LONG);
        bytes.put_u64(body.len() as u64);
    }
    bytes.put_slice(body);
}

/// Turns bytes into messages, and passes over commands.
#[derive(Default)]
struct Decoder {
    message: Frames,
    frame: Option<Frame>,
}

struct Frame {
    flags: u8,
    missing: u64,
    is_kept: bool,
}

impl Decoder {
    fn decode(&mut self, bytes: &mut BytesMut) -> Option<Frames> {
        loop {
            let mut frame = self.frame.take().or_else(|| self.open_frame(bytes))?;
            let arrived = frame.missing.min(bytes.len() as u64);
            let body = bytes.split_to(arrived as usize);
            if let Some(kept) = self.message.kept.last_mut().filter(|_| frame.is_kept) {
                kept.extend_from_slice(&body);
            }
            frame.missing -= arrived;
            if frame.missing > 0 {
                self.frame = Some(frame);
                return None;
            }
            if frame.flags & (MORE | COMMAND) == 0 {
                return Some(take(&mut self.message));
            }
        }
    }

    fn open_frame(&mut self, bytes: &mut BytesMut) -> Option<Frame> {
        let flags = *bytes.first()?;
        let width = if flags & LONG == 0 { 1 } else { 8 };
        let size = bytes.get(1..=width)?.get_uint(width);
        bytes.advance(1 + width);
        let Frames { kept, dropped_bytes } = &mut self.message;
        let room = MAX_MESSAGE_BYTES - kept.iter().map(|frame| frame.len() as u64).sum::<u64>();
        let is_kept = flags & COMMAND == 0 && *dropped_bytes == 0 && size <= room && kept.len() < MAX_FRAMES;
        if is_kept {
            kept.push(Vec::with_capacity(size as usize));
        } else if flags & COMMAND == 0 {
            *dropped_bytes = dropped_bytes.saturating_add(size);
        }
        Some(Frame { flags, missing: size, is_kept })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn decode_in_pieces(wire: &[u8], piece: usize) -> Vec<Frames> {
        let (mut decoder, mut bytes, mut messages) = (Decoder::default(), BytesMut::new(), Vec::new());
        for piece in wire.chunks(piece) {
            bytes.put_slice(piece);
            messages.extend(std::iter::from_fn(|| decoder.decode(&mut bytes)));
        }
        messages
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn messages_come_out_whole_however_they_arrive(
            messages in vec(vec(vec(any::<u8>(), 0..400), 1..5), 0..4),
            piece in 1usize..50,
        ) {
            let mut wire = BytesMut::new();
            for frames in &messages {
                put_frame(&mut wire, COMMAND, b"\x04PING");
                for (index, frame) in frames.iter().enumerate() {
                    put_frame(&mut wire, u8::from(index + 1 < frames.len()), frame);
                }
            }
            let whole: Vec<_> = messages.into_iter().map(|kept| Frames { kept, dropped_bytes: 0 }).collect();
            prop_assert_eq!(decode_in_pieces(&wire, piece), whole);
        }

        #[test]
        fn noise_decodes_the_same_in_any_pieces(wire in vec(prop_oneof![0u8..8, any::<u8>()], 0..300)) {
            prop_assert_eq!(decode_in_pieces(&wire, 1), decode_in_pieces(&wire, 300));
        }
    }

    #[test]
    fn fuzz_the_wire() {
        let (signer, mut wire) = (crate::message::Signer::new("key"), BytesMut::new());
        let content = format!(r#"{{"name":"stdout","text":"{}"}}"#, "项".repeat(100));
        let parts = [r#"{"msg_type":"stream"}"#, r#"{"msg_id":"1"}"#, "{}", &content];
        let signature =
            ring::hmac::sign(&ring::hmac::Key::new(ring::hmac::HMAC_SHA256, b"key"), parts.concat().as_bytes());
        put_frame(&mut wire, COMMAND, b"\x05READY\x0bSocket-Type\0\0\0\x03PUB");
        for frame in ["stream.stdout", "<IDS|MSG>", &hex::encode(signature), parts[0], parts[1], parts[2]] {
            put_frame(&mut wire, MORE, frame.as_bytes());
        }
        put_frame(&mut wire, 0, content.as_bytes());
        let said = |frames: &Frames| signer.open(frames)?.content.ok().map(|content| content.to_string());
        assert_eq!(said(&decode_in_pieces(&wire, 7)[0]), Some(content.clone()));

        jucode_testkit::Fuzzer::new("ZMTP", [wire.repeat(2)], 2000).check(|input| {
            let messages = decode_in_pieces(input, READ_BYTES);
            assert_eq!(decode_in_pieces(input, 1 + input.len() % 9), messages);
            assert!(messages.iter().filter_map(said).all(|said| said == content), "a changed message passed as signed");
        });
    }

    #[test]
    fn a_huge_frame_is_dropped_and_the_next_message_is_whole() {
        let mut wire = BytesMut::new();
        put_frame(&mut wire, MORE, b"head");
        put_frame(&mut wire, 0, &vec![0; MAX_MESSAGE_BYTES as usize]);
        put_frame(&mut wire, 0, b"next");
        let cut = Frames { kept: vec![b"head".into()], dropped_bytes: MAX_MESSAGE_BYTES };
        assert_eq!(decode_in_pieces(&wire, READ_BYTES), [cut, Frames { kept: vec![b"next".into()], dropped_bytes: 0 }]);
    }
}
