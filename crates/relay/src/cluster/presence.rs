//! Speaks for a connected host to the other relays.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use async_nats::Subject;
use futures_util::StreamExt;
use tokio::sync::Notify;

use super::{Ask, Cluster, Pipe, subject_of};
use crate::{App, close::Close, hub::Host, push, splice::splice};

impl Cluster {
    /// How long a host's `ready` waits for its claim. Without NATS it still serves this relay's clients.
    pub(crate) const CLAIM_DEADLINE: Duration = Duration::from_secs(5);

    /// Ends when a newer connection takes over. `claimed` is told once the other relays know of this one.
    pub(crate) async fn represent(&self, app: &Arc<App>, host: &Arc<Host>, claimed: &Notify) -> Option<Close> {
        let (subject, ours, since) = (subject_of(host.id), jucode_store::random_hex(16), Instant::now());
        let claim = async || {
            // One that waited for NATS would give too young an age.
            if self.is_connected() {
                let claim = Ask::Claim { connection: ours.clone(), age: since.elapsed() };
                let _ = self.nats.publish(subject.clone(), claim.encode()).await;
            }
        };
        let mut reconnections = self.is_connected.clone();
        let mut asks = self.nats.subscribe(subject.clone()).await.ok()?;
        reconnections.mark_changed();
        loop {
            let message = tokio::select! {
                message = asks.next() => message?,
                // At first, and after each outage, in which the host may have connected elsewhere.
                Ok(()) = reconnections.changed() => {
                    claim().await;
                    continue;
                }
            };
            match (serde_json::from_slice(&message.payload), message.reply) {
                (Ok(Ask::Claim { connection, .. }), _) if connection == ours => claimed.notify_one(),
                (Ok(Ask::Claim { age, .. }), _) if age < since.elapsed() => return Some(Close::REPLACED),
                (Ok(Ask::Claim { .. }), _) => claim().await,
                (Ok(Ask::Open), Some(peer)) => {
                    _ = app.tasks.spawn(bridge(self.clone(), app.clone(), host.clone(), peer))
                }
                (Ok(Ask::Push), Some(asker)) => {
                    let standing = serde_json::json!(push::admit(app, host.id)).to_string();
                    let _ = self.nats.publish(asker, standing.into()).await;
                }
                // Perhaps of a later version.
                _ => {}
            }
        }
    }
}

/// To the hub, a client on another relay is like one on this.
async fn bridge(cluster: Cluster, app: Arc<App>, host: Arc<Host>, peer: Subject) {
    let Some(pipe) = Pipe::accept(&cluster, peer).await else { return };
    match app.hub.open(host, &app.limits).await {
        Ok(stream) => {
            // The client's relay counts the messages.
            let close = splice(&pipe, &stream, app.limits.idle, |_, _| {}).await;
            pipe.close(close);
            stream.close().await;
        }
        Err(refusal) => pipe.close(refusal),
    }
}
