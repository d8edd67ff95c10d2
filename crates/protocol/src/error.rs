//! The one shape of every failure.

use macro_rules_attribute::apply;

use crate::SessionId;

/// The outcome of an op.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of failure it is, for programs to branch on.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    BadRequest,
    UnknownOp,
    Forbidden,
    NotFound,
    Conflict,
    TooLarge,
    RateLimited,
    Unavailable,
    Internal,
}

/// A refusal, worded for the person who will read it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What kind of failure it is.
    pub code: ErrorCode,
    /// The cause and, where there is one, the fix.
    pub message: String,
}

macro_rules! constructors {
    ($($(#[$doc:meta])* $name:ident => $code:ident,)*) => {
        impl Error {
            $($(#[$doc])*
            pub fn $name(message: impl Into<String>) -> Self {
                Self { code: ErrorCode::$code, message: message.into() }
            })*
        }
    };
}

constructors! {
    /// The request is malformed.
    bad_request => BadRequest,
    /// No op has that name.
    unknown_op => UnknownOp,
    /// The caller may not do that.
    forbidden => Forbidden,
    /// What the request names does not exist.
    not_found => NotFound,
    /// The request does not fit the present state.
    conflict => Conflict,
    /// The request is past a limit of size.
    too_large => TooLarge,
    /// The request is past a limit of number or rate.
    rate_limited => RateLimited,
    /// Something that the op needs, such as the disk or an engine, is not working.
    unavailable => Unavailable,
    /// A fault in the daemon.
    internal => Internal,
}

impl Error {
    /// The daemon is about to close the connection. The op has not run, and the next daemon will take it.
    pub fn stopping() -> Self {
        Self::unavailable("the daemon is stopping")
    }
}

/// An op was refused or failed.
#[apply(wire!)]
pub struct ErrorFrame {
    pub message: String,
    pub code: ErrorCode,
    /// Finds this failure in the daemon's log.
    pub request_id: String,
    /// The session that the op named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
}
