//! The relay's protocol, version 1: a host's keys, the frames between host and relay, and the Noise stream inside.
//!
//! Bytes in, bytes out: this crate knows no socket and no clock.

mod encoded;
mod frame;
mod keys;
mod noise;
mod push;

pub use encoded::Encoded;
pub use frame::{Frame, Greeting, MESSAGE_BYTES, StreamId, close};
pub use keys::{HostId, HostKey, Identity};
pub use noise::{Handshake, Offer, Opened, Opener, Sealer, Verdict};
pub use push::{PAYLOAD_BYTES, PushRequest, SIGNATURE_HEADER};

/// Why a peer's bytes were refused. It ends the stream or connection that they came on.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// They are not in the protocol's format.
    #[error("{0} is malformed")]
    Malformed(&'static str),
    /// They were encrypted to another key, changed, or out of order.
    #[error("a message can't be decrypted")]
    Unreadable,
    /// Their pieces add up to more than is allowed.
    #[error("a frame is too large")]
    TooLarge,
}
