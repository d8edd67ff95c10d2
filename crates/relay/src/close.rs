//! Why a connection ends.

use std::borrow::Cow;

use jucode_link::close;

/// A WebSocket's close code, and its reason for people.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Close {
    pub(crate) code: u16,
    pub(crate) reason: Cow<'static, str>,
}

impl Close {
    pub(crate) const LEFT: Self = Self::new(1000, "");
    pub(crate) const STOPPING: Self = Self::new(1001, "the relay is stopping");
    pub(crate) const TEXT: Self = Self::new(close::TEXT, "only binary messages are passed on");
    pub(crate) const BAD_PROOF: Self = Self::new(close::BAD_PROOF, "the proof is wrong");
    pub(crate) const NO_PROOF: Self = Self::new(close::BAD_PROOF, "no proof came in time");
    pub(crate) const OFFLINE: Self = Self::new(close::OFFLINE, "the host is offline");
    pub(crate) const LOST: Self = Self::new(close::OFFLINE, "a message was lost between relays");
    pub(crate) const REPLACED: Self = Self::new(close::REPLACED, "a newer connection of this host took over");
    pub(crate) const HOST_CLOSED: Self = Self::new(close::HOST_CLOSED, "the host closed the stream");
    pub(crate) const FULL: Self = Self::new(close::LIMIT, "the relay has too many connections");
    pub(crate) const TOO_OFTEN: Self = Self::new(close::LIMIT, "too many connections from this address in a minute");
    pub(crate) const TOO_MANY_STREAMS: Self = Self::new(close::LIMIT, "the host has too many streams");
    pub(crate) const TOO_LARGE: Self = Self::new(close::LIMIT, "a message is too large");
    pub(crate) const TOO_SLOW: Self = Self::new(close::LIMIT, "too much is waiting to be read");
    pub(crate) const IDLE: Self = Self::new(close::LIMIT, "the stream was idle for too long");
    pub(crate) const SILENT: Self = Self::new(close::LIMIT, "the pings were not answered");

    const fn new(code: u16, reason: &'static str) -> Self {
        Self { code, reason: Cow::Borrowed(reason) }
    }
}
