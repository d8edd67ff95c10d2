//! Bounds what waits in each direction of a stream, which the relay's own protocol does not.

use std::{num::NonZeroU32, sync::Arc};

use bytes::Bytes;
use jucode_protocol::limits::FRAME_BYTES;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};
use tokio_util::sync::CancellationToken;

/// What may wait in a [`queue`]. A client can't be made to wait, so past this it is closed.
const UNREAD_BYTES: usize = 2 * FRAME_BYTES;
/// Counted for each message, so that empty ones are bounded too.
const MESSAGE_OVERHEAD: usize = 256;

/// A queue for what a client sends, bounded in bytes.
pub(super) fn queue() -> (Inlet, Incoming) {
    let (messages, incoming) = mpsc::unbounded_channel();
    (Inlet { messages, room: Arc::new(Semaphore::new(UNREAD_BYTES)) }, Incoming(incoming))
}

pub(super) struct Inlet {
    messages: mpsc::UnboundedSender<(Bytes, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
}

impl Inlet {
    /// `None` if the queue is full, or nobody reads it.
    pub(super) fn pass(&self, message: Bytes) -> Option<()> {
        let weight = (message.len() + MESSAGE_OVERHEAD).try_into().ok()?;
        self.messages.send((message, self.room.clone().try_acquire_many_owned(weight).ok()?)).ok()
    }

    pub(super) fn is_closed(&self) -> bool {
        self.messages.is_closed()
    }
}

pub(super) struct Incoming(mpsc::UnboundedReceiver<(Bytes, OwnedSemaphorePermit)>);

impl Incoming {
    /// `None` once the inlet is dropped and all that came before is taken.
    pub(super) async fn next(&mut self) -> Option<Bytes> {
        self.0.recv().await.map(|(message, _)| message)
    }
}

/// The bytes on their way to a client that sends receipts. Holding back makes a slow phone pace a terminal, as a slow
/// socket does, where it would otherwise fall behind until the relay closes it.
pub(super) struct Window {
    size: Option<NonZeroU32>,
    on_the_way: watch::Sender<usize>,
    shut: CancellationToken,
}

impl Window {
    /// With no size, nothing is held back.
    pub(super) fn new(size: Option<NonZeroU32>) -> Self {
        Self { size, on_the_way: watch::Sender::new(0), shut: CancellationToken::new() }
    }

    /// Waits for any room at all, so that a message larger than the window still passes. `None` once it is shut.
    pub(super) async fn take(&self, bytes: usize) -> Option<()> {
        let Some(size) = self.size else { return Some(()) };
        let mut changes = self.on_the_way.subscribe();
        self.shut.run_until_cancelled(changes.wait_for(|&waiting| waiting < size.get() as usize)).await?.ok()?;
        self.on_the_way.send_modify(|on_the_way| *on_the_way += bytes);
        Some(())
    }

    /// No more receipts will come.
    pub(super) fn shut(&self) {
        self.shut.cancel();
    }

    /// `None` if the client asked for no window.
    pub(super) fn received(&self, bytes: u32) -> Option<()> {
        self.size?;
        self.on_the_way.send_modify(|on_the_way| *on_the_way = on_the_way.saturating_sub(bytes as usize));
        Some(())
    }
}
