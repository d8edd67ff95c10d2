use jucode_config::SignedOut;

/// Why the gateway could not be used. Its text is fit to show, and holds no token.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// There is no login to use, and nothing was sent.
    #[error(transparent)]
    SignedOut(#[from] SignedOut),
    /// The gateway answered with an error.
    #[error("The JuCode gateway answered HTTP {status}{}{words}", if words.is_empty() { "" } else { ": " })]
    Refused { status: u16, words: String },
    /// It was not reached, was too slow, or said something that can't be read.
    #[error("{0}")]
    Unavailable(String),
    /// Something on this computer is in the way, such as a broken file.
    #[error("{0}")]
    Local(String),
}

/// The result of a call to the gateway.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Whether the same call may work a little later.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Refused { status: 408 | 429 | 500.., .. })
    }
}

impl From<jucode_config::Error> for Error {
    fn from(error: jucode_config::Error) -> Self {
        Self::Local(error.to_string())
    }
}

impl From<jucode_store::Error> for Error {
    fn from(error: jucode_store::Error) -> Self {
        Self::Local(error.to_string())
    }
}

impl From<Error> for jucode_protocol::Error {
    fn from(error: Error) -> Self {
        Self::unavailable(error.to_string())
    }
}
