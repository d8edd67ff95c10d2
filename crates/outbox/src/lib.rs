//! What waits to be sent to each client. This crate knows no transport: a connection drains its [`Client`].
//!
//! Nothing here ever waits for a client on behalf of another, so a slow one stalls nobody.

mod call;
mod client;
mod clients;
mod reply;
mod stream;

pub use call::Call;
pub use client::{Client, ClientId, Closing, Text};
pub use clients::Clients;
pub use reply::{Reply, log_failure};
pub use stream::Stream;
