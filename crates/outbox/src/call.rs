//! One request, and the ways of answering it.

use std::{sync::Arc, time::Duration};

use jucode_protocol::{Done, Error, ErrorFrame, Frame, Result, SessionId, encode};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{Client, Reply, log_failure};

/// How long one session, whose engine is starting or whose disk is slow, may hold up a client's ops on the others.
const PATIENCE: Duration = Duration::from_millis(500);

/// Who asked, and what the answer must echo.
#[derive(Clone)]
pub struct Call {
    pub client: Arc<Client>,
    /// `null` asks for every answer, as any `id` does, but is not echoed.
    pub id: Option<Value>,
    pub session: Option<SessionId>,
}

impl Call {
    /// `ok` is sent only to a request with an `id`.
    pub fn answer<T: Frame>(&self, answer: Result<T>) {
        match answer {
            Ok(_) if T::TYPE == Done::TYPE && self.id.is_none() => {}
            Ok(frame) => self.client.send(encode(&frame, self.echo()).into()),
            Err(error) => self.refuse(&error),
        }
    }

    /// Answers with an `error`.
    pub fn refuse(&self, error: &Error) {
        let frame = ErrorFrame {
            message: jucode_config::redact(&error.message).into_owned(),
            code: error.code,
            request_id: log_failure(error),
            session: self.session.clone(),
        };
        self.client.send(encode(&frame, self.echo()).into());
    }

    fn echo(&self) -> Option<&Value> {
        self.id.as_ref().filter(|id| !id.is_null())
    }

    /// Lets a handler answer when it chooses, and waits a while for that.
    pub async fn through<T: Frame, F: Future>(&self, handler: impl FnOnce(Reply<T>) -> F) {
        self.through_if(true, handler).await;
    }

    /// As `through`, but a success is sent only if it is `wanted`.
    pub async fn through_if<T: Frame, F: Future>(&self, wanted: bool, handler: impl FnOnce(Reply<T>) -> F) {
        let (call, (answered, done)) = (self.clone(), oneshot::channel::<()>());
        let reply = Reply::new(move |answer| {
            if wanted || answer.is_err() {
                call.answer(answer);
            }
        });
        handler(reply.holding(answered)).await;
        let _ = tokio::time::timeout(PATIENCE, done).await;
    }

    /// As `through`, but a request that names no session is answered by `mcp_saved`.
    pub async fn saving_mcp<F: Future>(&self, handler: impl FnOnce(Reply<Done>) -> F) {
        if self.session.is_some() {
            return self.through(handler).await;
        }
        let call = self.clone();
        handler(Reply::new(move |answer| call.answer(answer.map(|Done {}| jucode_protocol::McpSaved {})))).await;
    }

    /// The way back for a handler that answers when it chooses, and that nobody waits for.
    pub fn into_reply<T: Frame>(self) -> Reply<T> {
        Reply::new(move |answer| self.answer(answer))
    }
}
