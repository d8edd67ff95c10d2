//! One client's conversation with the daemon, whatever carries it.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use jucode_outbox::{Call, Client, Closing};
use jucode_protocol::{Envelope, Error, Subscribe};
use tokio::sync::Semaphore;

use crate::{app::App, dispatch::dispatch};

/// Slow ops that one client may have under way. Its next op waits for one of them to end.
const SLOW_OPS: usize = 16;
pub(crate) const LINGER: Duration = Duration::from_secs(2);

pub(crate) struct Connection {
    app: Arc<App>,
    pub(crate) client: Arc<Client>,
    slow_ops: Arc<Semaphore>,
}

impl Connection {
    /// Joins first and greets second, so that no change falls between the greeting and the broadcasts.
    pub(crate) fn join(app: &Arc<App>, device: Option<String>, subscription: &Subscribe) -> Self {
        let client = app.clients.join(device, subscription);
        client.greet(app.greeting(&client));
        tracing::debug!(client = client.id(), device = client.device(), "connected");
        Self { app: app.clone(), client, slow_ops: Arc::new(Semaphore::new(SLOW_OPS)) }
    }

    /// For one op over HTTP: it is sent the reply and nothing else, and need not leave.
    pub(crate) fn visit(app: &Arc<App>, device: Option<String>) -> Self {
        Self { app: app.clone(), client: app.clients.visitor(device), slow_ops: Arc::new(Semaphore::new(1)) }
    }

    pub(crate) async fn handle(&self, frame: &str) {
        self.run(Envelope::read(frame, self.client.role())).await;
    }

    /// Returns once the op has taken effect, unless it is a slow one.
    pub(crate) async fn run(&self, Envelope { id, session, request }: Envelope) {
        self.app.metrics.ops.inc();
        let call = Call { client: self.client.clone(), id, session };
        match request {
            Ok(request) => {
                let handled = AssertUnwindSafe(dispatch(&self.app, call.clone(), request, &self.slow_ops));
                if handled.catch_unwind().await.is_err() {
                    call.refuse(&Error::internal("the daemon failed while it handled this op; its log has the cause"));
                }
            }
            Err(error) => call.refuse(&error),
        }
    }

    /// Waits until no more of the client's frames are to be read. Those of one that has left count for a while.
    pub(crate) async fn ended(&self) -> Closing {
        let why = self.client.closing().await;
        if why == Closing::Left {
            tokio::time::sleep(LINGER).await;
        }
        why
    }

    pub(crate) async fn leave(&self) {
        self.app.client_left(&self.client).await;
        tracing::debug!(client = self.client.id(), "left");
    }
}
