//! Who sent a request, and the ops that are sent in their name.

use std::sync::Arc;

use axum::extract::Request;
use jucode_outbox::Text;
use jucode_protocol::{Envelope, Error, ErrorFrame, Op, Role, encode_op};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    app::App,
    connection::Connection,
    http::{Refusal, bearer},
    listener::Seat,
};

/// How an `error` begins. A reply of any other type is passed on unread.
const ERROR_START: &[u8] = br#"{"type":"error""#;

#[derive(Clone)]
pub(super) struct Caller {
    pub(super) app: Arc<App>,
    /// `None` for a local client.
    pub(super) device: Option<String>,
    token: String,
    seat: Option<Seat>,
}

impl Caller {
    pub(super) fn of(app: &Arc<App>, request: &Request) -> Result<Self, Refusal> {
        let token = bearer(request.headers()).ok_or_else(Refusal::unauthorized)?.to_owned();
        let device = app.identify(&token).ok_or_else(Refusal::unauthorized)?.device;
        Ok(Self { app: app.clone(), device, token, seat: request.extensions().get().cloned() })
    }

    pub(super) fn role(&self) -> Role {
        if self.device.is_some() { Role::Device } else { Role::Local }
    }

    /// Sends an op, and reads its reply.
    pub(super) async fn call<O: Op>(&self, op: &O) -> Result<O::Reply, Refusal> {
        read(&self.send(Envelope::read(&encode_op(op, 0), self.role())).await?)
    }

    /// Gives an op to the handler that a socket would, and returns its reply.
    pub(super) async fn send(&self, mut envelope: Envelope) -> Result<Text, Refusal> {
        // The token may have been revoked while the body came, or during a wait.
        self.app.identify(&self.token).ok_or_else(Refusal::unauthorized)?;
        envelope.id.get_or_insert(Value::Null);
        let (connection, seat) = (Connection::visit(&self.app, self.device.clone()), self.seat.clone());
        // A task, since a caller that hangs up must not stop an op halfway. Its seat keeps such tasks bounded.
        let answered = self.app.connections.spawn(async move {
            let (_seat, mut frames) = (seat, Vec::new());
            connection.run(envelope).await;
            connection.client.next(&mut frames).await.ok().and(frames.into_iter().next())
        });
        let reply = answered.await.ok().flatten().ok_or_else(|| Error::internal("an op ended without a reply"))?;
        if reply.as_bytes().starts_with(ERROR_START) {
            return Err(read::<ErrorFrame>(&reply)?.into());
        }
        Ok(reply)
    }
}

fn read<T: DeserializeOwned>(reply: &Text) -> Result<T, Refusal> {
    let unreadable = |error| Error::internal(format!("a reply can't be read: {error}")).into();
    serde_json::from_slice(reply.as_bytes()).map_err(unreadable)
}
