//! What can go wrong between a client and the daemon.

use std::{io, path::PathBuf};

use jucode_protocol::PROTOCOL;

/// The outcome of talking to the daemon.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, worded for the person who will read it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This home has no daemon that listens.
    #[error("no daemon is running: start it with `jucode daemon`")]
    NoDaemon,
    /// The daemon's token or address can't be read.
    #[error("can't read {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// The address is not a host and a port.
    #[error("`{0}` is no daemon address: use HOST:PORT, such as 127.0.0.1:7788")]
    Address(String),
    /// No daemon answers at the address.
    #[error("no daemon answers at {address}: {reason}")]
    Unreachable { address: String, reason: String },
    /// The daemon does not accept this home's token.
    #[error("the daemon at {address} refused the token in {}: does it run in another home?", path.display())]
    Token { address: String, path: PathBuf },
    /// The daemon speaks another version of the protocol.
    #[error("the daemon speaks protocol {0} and this client speaks {PROTOCOL}: update the older of the two")]
    Version(u64),
    /// A reply does not have the shape that its op promises.
    #[error("the daemon's reply to `{op}` can't be read: {cause}")]
    Reply { op: &'static str, cause: serde_json::Error },
    /// The connection ended or fell silent. An op that was under way may or may not have run.
    #[error("lost the connection to the daemon: {0}")]
    Lost(String),
    /// The op was refused, and the connection still works.
    #[error(transparent)]
    Refused(#[from] jucode_protocol::Error),
}

impl Error {
    /// Whether dialling again may help.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self, Self::NoDaemon | Self::Unreachable { .. } | Self::Lost(_))
    }
}
