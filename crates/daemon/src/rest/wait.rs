//! Holds an answer back until what it tells of is over. It listens without watching, so nobody attends the session.

use std::{sync::Arc, time::Duration};

use axum::http::StatusCode;
use jucode_outbox::{Client, Clients, Text};
use jucode_protocol::{Error, EventScope, ListUpdates, SessionId, Subscribe, limits::WAIT_SECONDS};
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};

use super::Caller;
use crate::http::Refusal;

/// The frames after which a message or a cell may be over, or gone.
const ENDINGS: [&str; 5] = ["turn_ended", "unqueued", "cell_finished", "session_closed", "session_removed"];

/// How long a caller is willing to wait.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "u64")]
pub(super) struct Wait(Duration);

/// The query of a route that takes nothing else.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Waiting {
    #[serde(default)]
    pub(super) wait: Wait,
}

impl TryFrom<u64> for Wait {
    type Error = String;

    fn try_from(seconds: u64) -> Result<Self, String> {
        let wait = (seconds <= WAIT_SECONDS).then(|| Self(Duration::from_secs(seconds)));
        wait.ok_or_else(|| format!("at most {WAIT_SECONDS} seconds"))
    }
}

impl Wait {
    /// What `look` finds once that is over, or else when the time is up.
    pub(super) async fn until<T, F: Future<Output = Result<T, Refusal>>>(
        self,
        caller: &Caller,
        session: &SessionId,
        look: impl Fn() -> F,
        is_over: impl Fn(&T) -> bool,
    ) -> Result<T, Refusal> {
        let deadline = Instant::now() + self.0;
        loop {
            // Before the look, so that no ending falls between the two.
            let listener = Listener::join(caller, session);
            let found = look().await?;
            if is_over(&found) || Instant::now() >= deadline {
                return Ok(found);
            }
            let _ = timeout_at(deadline, listener.ending(session)).await;
            if caller.app.connections.is_closed() {
                return Err(Error::stopping().into());
            }
        }
    }
}

/// The status of an answer to a request that began some work.
pub(super) fn status(is_over: bool) -> StatusCode {
    if is_over { StatusCode::OK } else { StatusCode::ACCEPTED }
}

struct Listener {
    clients: Clients,
    client: Arc<Client>,
}

impl Listener {
    fn join(caller: &Caller, session: &SessionId) -> Self {
        let little = Subscribe { events: Some(EventScope::Watched), sessions: Some(ListUpdates::Changes) };
        let clients = caller.app.clients.clone();
        let client = clients.join(caller.device.clone(), &little);
        client.set_watching(session, true);
        Self { clients, client }
    }

    /// It also returns when the client is closed: the token is revoked, or the daemon stops.
    async fn ending(&self, session: &SessionId) {
        let mut frames = Vec::new();
        while self.client.next(&mut frames).await.is_ok() && !frames.drain(..).any(|it| is_ending(&it, session)) {}
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.clients.leave(&self.client);
    }
}

fn is_ending(frame: &Text, of: &SessionId) -> bool {
    #[derive(Deserialize)]
    struct Head<'a> {
        r#type: &'a str,
        session: &'a str,
    }
    serde_json::from_slice(frame.as_bytes())
        .is_ok_and(|Head { r#type, session }| session == of.as_str() && ENDINGS.contains(&r#type))
}
