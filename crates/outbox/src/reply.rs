//! The way back from a handler to whoever asked.

use jucode_protocol::{Error, ErrorCode, Result};
use tokio::sync::oneshot;

/// Answers one request, at the moment that the handler chooses: before the events that the request causes.
///
/// Dropped unanswered, as in a panic, it answers with an internal error.
pub struct Reply<T> {
    deliver: Option<Deliver<T>>,
    held: Option<Box<dyn Send + Sync>>,
}

type Deliver<T> = Box<dyn FnOnce(Result<T>) + Send + Sync>;

impl<T> Reply<T> {
    /// A reply that hands the answer to `deliver`, which must not wait.
    pub fn new(deliver: impl FnOnce(Result<T>) + Send + Sync + 'static) -> Self {
        Self { deliver: Some(Box::new(deliver)), held: None }
    }

    /// Keeps a value until the answer, and whatever goes with it, is sent.
    pub fn holding(mut self, value: impl Send + Sync + 'static) -> Self {
        self.held = Some(Box::new(value));
        self
    }

    /// A reply, and the answer that it will be given.
    pub fn channel() -> (Self, impl Future<Output = Result<T>>)
    where
        T: Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let reply = Self::new(|answer| drop(sender.send(answer)));
        (reply, async { receiver.await.unwrap_or_else(|_| Err(unanswered())) })
    }

    /// Answers.
    pub fn send(self, answer: Result<T>) {
        self.send_then(answer, || {});
    }

    /// Answers, and sends what goes with the answer before the client's next request is handled.
    pub fn send_then(mut self, answer: Result<T>, then: impl FnOnce()) {
        if let Some(deliver) = self.deliver.take() {
            deliver(answer);
        }
        then();
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        if let Some(deliver) = self.deliver.take() {
            deliver(Err(unanswered()));
        }
    }
}

fn unanswered() -> Error {
    Error::internal("the daemon failed while it handled this request; its log has the cause")
}

/// Logs a failure that a client is about to see, and returns the `request_id` that ties the two together.
pub fn log_failure(error: &Error) -> String {
    let request_id = jucode_store::random_hex(8);
    match error.code {
        // Quoted, so that no text can forge a line.
        ErrorCode::Unavailable | ErrorCode::Internal => tracing::warn!(request_id, cause = ?error.message, "failed"),
        // A refusal may quote what the client sent, which may be a secret.
        code => tracing::info!(request_id, ?code, "refused"),
    }
    request_id
}
