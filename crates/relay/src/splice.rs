//! Passes messages both ways between two ends, until one of them ends.

use std::{future::pending, time::Duration};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::close::Close;

/// One side of a stream: a client's socket, a place on a host's, or a pipe to another relay.
pub(crate) trait End {
    /// The next message. The reason for its end comes after the last.
    async fn next(&self) -> Result<Bytes, Close>;

    /// Waits for room. An end that is over drops the message, so that its own last ones are still passed on.
    async fn send(&self, message: Bytes);

    /// Comes when this end is over and what it still holds is not to be waited for.
    async fn broken(&self) -> Close {
        pending().await
    }
}

/// `passed` is told the size of each message, and whether it goes to the host.
pub(crate) async fn splice(client: &impl End, host: &impl End, idle: Duration, passed: impl Fn(usize, bool)) -> Close {
    let last_passed = Mutex::new(Instant::now());
    let note = |bytes, to_host| {
        *last_passed.lock() = Instant::now();
        passed(bytes, to_host);
    };
    let idled = async {
        loop {
            let deadline = *last_passed.lock() + idle;
            if deadline <= Instant::now() {
                return Close::IDLE;
            }
            tokio::time::sleep_until(deadline).await;
        }
    };
    tokio::select! {
        close = pass(client, host, |bytes| note(bytes, true)) => close,
        close = pass(host, client, |bytes| note(bytes, false)) => close,
        close = host.broken() => close,
        close = idled => close,
    }
}

async fn pass(from: &impl End, to: &impl End, passed: impl Fn(usize)) -> Close {
    loop {
        match from.next().await {
            Ok(message) => {
                passed(message.len());
                to.send(message).await;
            }
            Err(close) => return close,
        }
    }
}
