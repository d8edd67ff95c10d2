//! Joins relays over core NATS, which stores nothing and may lose a message.
//!
//! No relay keeps a list of the others or of their hosts. The relay that has a host listens on the host's subject, so
//! when nobody listens, NATS itself says that the host is offline.

mod connect;
mod packet;
mod pipe;
mod presence;

use std::time::Duration;

use async_nats::Client;
use bytes::Bytes;
use futures_util::StreamExt;
use jucode_link::HostId;
use serde::{Deserialize, Serialize};
use tokio::{sync::watch, time::timeout};
use tokio_util::task::TaskTracker;

use self::pipe::Pipe;
use crate::{close::Close, push::Standing};

/// Starts every subject.
const PREFIX: &str = "jucode.relay.v1";

#[derive(Clone)]
pub(crate) struct Cluster {
    nats: Client,
    is_connected: watch::Receiver<bool>,
    /// How long another relay may leave us waiting.
    patience: Duration,
    tasks: TaskTracker,
}

/// A message on a host's subject.
#[derive(Serialize, Deserialize)]
#[serde(tag = "t", rename_all = "snake_case")]
enum Ask {
    /// The host has this connection. Its age needs no agreement between clocks.
    Claim { connection: String, age: Duration },
    /// Open a stream, as a pipe to the reply subject.
    Open,
    /// Count a notification, and reply with a [`Standing`].
    Push,
}

impl Ask {
    fn encode(&self) -> Bytes {
        serde_json::json!(self).to_string().into()
    }
}

fn subject_of(host: HostId) -> String {
    format!("{PREFIX}.host.{host}")
}

impl Cluster {
    pub(crate) fn is_connected(&self) -> bool {
        *self.is_connected.borrow()
    }

    /// A stream to a host on another relay.
    pub(crate) async fn open(&self, host: HostId) -> Result<Pipe, Close> {
        if !self.is_connected() {
            return Err(Close::OFFLINE);
        }
        timeout(self.patience, Pipe::dial(self, subject_of(host))).await.ok().flatten().ok_or(Close::OFFLINE)
    }

    /// Asks the host's own relay, so that its limit holds for the whole cluster.
    pub(crate) async fn standing(&self, host: HostId) -> Option<Standing> {
        self.is_connected().then_some(())?;
        let answer =
            timeout(self.patience, self.nats.request(subject_of(host), Ask::Push.encode())).await.ok()?.ok()?;
        serde_json::from_slice(&answer.payload).ok()
    }

    /// Warns of any relay with another push key, whose pushes the services would refuse.
    pub(crate) async fn compare_push_keys(&self, ours: &str) -> Option<()> {
        let (subject, ours) = (format!("{PREFIX}.push-key"), Bytes::copy_from_slice(ours.as_bytes()));
        let mut keys = self.nats.subscribe(subject.clone()).await.ok()?;
        self.nats.publish_with_reply(subject.clone(), subject, ours.clone()).await.ok()?;
        loop {
            let theirs = keys.next().await?;
            if theirs.payload != ours {
                tracing::warn!("another relay of this cluster has a different push key: give all the same --push-key");
                if let Some(newcomer) = theirs.reply {
                    self.nats.publish(newcomer, ours.clone()).await.ok()?;
                }
            }
        }
    }

    /// Waits until what was published has left this process.
    pub(crate) async fn flush(&self) {
        if self.is_connected() {
            let _ = self.nats.flush().await;
        }
    }
}
