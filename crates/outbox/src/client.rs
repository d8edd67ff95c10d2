//! One client's queue of frames, and its limits.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use jucode_protocol::{
    EventScope, Frame, ListUpdates, Role, SessionId, Subscribe, Subscribed, encode, limits::BACKLOG_BYTES,
};
use parking_lot::Mutex;
use tokio::sync::Notify;

/// Bytes of replies and snapshots that may wait before the client's next request does.
const WAITING_REPLY_BYTES: usize = 256 << 10;
/// Bytes that a connection takes at a time.
const BATCH_BYTES: usize = 64 << 10;

/// Names a connection for as long as the daemon runs.
pub type ClientId = u64;

/// A frame as UTF-8 text, serialized once however many clients receive it.
#[derive(Debug, Clone, PartialEq)]
pub struct Text(Bytes);

impl Text {
    /// A frame that answers no request.
    pub fn of(frame: &impl Frame) -> Self {
        encode(frame, None).into()
    }

    /// Its text.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.0.len()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        // Spare capacity would be memory that no limit counts.
        Self(text.into_boxed_str().into_boxed_bytes().into())
    }
}

impl From<Text> for Bytes {
    fn from(text: Text) -> Self {
        text.0
    }
}

/// Why the daemon ends a connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Closing {
    /// The client went away.
    Left,
    /// It is too far behind the broadcasts.
    Behind,
    /// It sent a frame that is too large.
    FrameTooLarge,
    /// Its device was revoked, or its token replaced.
    Revoked,
    /// The token with which it connected has been replaced.
    TokenRotated,
    /// The daemon is stopping.
    Shutdown,
}

/// A connected client.
#[derive(Debug)]
pub struct Client {
    id: ClientId,
    device: Option<String>,
    queue: Mutex<Queue>,
    filled: Notify,
    drained: Notify,
    /// Apart from `drained`, since a connection waits on it all the time and would wake itself with each frame.
    closed: Notify,
}

#[derive(Debug, Default)]
struct Queue {
    frames: VecDeque<(Lane, Text)>,
    broadcast_bytes: usize,
    reply_bytes: usize,
    closing: Option<Closing>,
    subscription: Subscribed,
    watched: HashSet<SessionId>,
}

/// Which count a waiting frame is part of.
#[derive(Debug)]
pub(crate) enum Lane {
    Broadcast,
    Reply,
    Stream(Arc<AtomicUsize>),
}

impl Queue {
    fn push(&mut self, lane: Lane, frame: Text) {
        match &lane {
            Lane::Broadcast => self.broadcast_bytes += frame.size(),
            Lane::Reply => self.reply_bytes += frame.size(),
            Lane::Stream(bytes) => drop(bytes.fetch_add(frame.size(), Ordering::SeqCst)),
        }
        self.frames.push_back((lane, frame));
    }

    fn pop(&mut self) -> Option<Text> {
        let (lane, frame) = self.frames.pop_front()?;
        match lane {
            Lane::Broadcast => self.broadcast_bytes -= frame.size(),
            Lane::Reply => self.reply_bytes -= frame.size(),
            Lane::Stream(bytes) => drop(bytes.fetch_sub(frame.size(), Ordering::SeqCst)),
        }
        Some(frame)
    }
}

impl Client {
    pub(crate) fn new(id: ClientId, device: Option<String>) -> Self {
        Self {
            id,
            device,
            queue: Mutex::default(),
            filled: Notify::new(),
            drained: Notify::new(),
            closed: Notify::new(),
        }
    }

    /// Names the connection.
    pub fn id(&self) -> ClientId {
        self.id
    }

    /// What the client may do.
    pub fn role(&self) -> Role {
        if self.device.is_some() { Role::Device } else { Role::Local }
    }

    /// The id of the paired device, or `None` for a local client.
    pub fn device(&self) -> Option<&str> {
        self.device.as_deref()
    }

    /// Queues a reply or a part of a snapshot. It is never dropped: it holds up the client's next request instead.
    pub fn send(&self, frame: Text) {
        self.push(Lane::Reply, frame);
    }

    /// Puts the greeting ahead of the broadcasts that came while it was made.
    pub fn greet(&self, greeting: Vec<Text>) {
        let mut queue = self.queue.lock();
        for frame in greeting.into_iter().rev() {
            queue.reply_bytes += frame.size();
            queue.frames.push_front((Lane::Reply, frame));
        }
    }

    pub(crate) fn broadcast(&self, frame: &Text) {
        // Checked before the push, so that one large frame does not drop a client that keeps up.
        if self.queue.lock().broadcast_bytes > BACKLOG_BYTES {
            return self.close(Closing::Behind);
        }
        self.push(Lane::Broadcast, frame.clone());
    }

    pub(crate) fn push(&self, lane: Lane, frame: Text) {
        let mut queue = self.queue.lock();
        if queue.closing.is_none() {
            queue.push(lane, frame);
            drop(queue);
            self.filled.notify_one();
        }
    }

    /// Waits for frames and moves some into `batch`, or says why there will be no more.
    pub async fn next(&self, batch: &mut Vec<Text>) -> Result<(), Closing> {
        while !self.take(batch)? {
            self.filled.notified().await;
        }
        self.drained.notify_waiters();
        Ok(())
    }

    fn take(&self, batch: &mut Vec<Text>) -> Result<bool, Closing> {
        let mut queue = self.queue.lock();
        let mut taken = 0;
        while taken < BATCH_BYTES
            && let Some(frame) = queue.pop()
        {
            taken += frame.size();
            batch.push(frame);
        }
        if queue.frames.is_empty() {
            queue.frames.shrink_to(64);
        }
        queue.closing.filter(|_| taken == 0).map_or(Ok(taken > 0), Err)
    }

    /// Waits until the client has taken most of its replies, or is being closed.
    pub async fn caught_up(&self) {
        let is_caught_up = |queue: &Queue| queue.reply_bytes <= WAITING_REPLY_BYTES || queue.closing.is_some();
        self.until(&self.drained, |queue| is_caught_up(queue).then_some(())).await;
    }

    /// Whether the connection has ended or is to end.
    pub fn is_closing(&self) -> bool {
        self.queue.lock().closing.is_some()
    }

    /// Waits until the connection is to end.
    pub async fn closing(&self) -> Closing {
        self.until(&self.closed, |queue| queue.closing).await
    }

    /// Waits until `check` holds. It is tried again whenever frames leave the queue.
    pub(crate) async fn drained(&self, check: impl Fn() -> bool) {
        self.until(&self.drained, |_| check().then_some(())).await;
    }

    async fn until<T>(&self, change: &Notify, check: impl Fn(&Queue) -> Option<T>) -> T {
        loop {
            let changed = change.notified();
            if let Some(found) = check(&self.queue.lock()) {
                return found;
            }
            changed.await;
        }
    }

    /// Ends the connection. What is queued still goes out, unless the client is gone, behind or revoked.
    pub fn close(&self, why: Closing) {
        let mut queue = self.queue.lock();
        let why = *queue.closing.get_or_insert(why);
        if matches!(why, Closing::Left | Closing::Behind | Closing::Revoked) {
            while queue.pop().is_some() {}
        }
        drop(queue);
        self.filled.notify_one();
        self.drained.notify_waiters();
        self.closed.notify_waiters();
    }

    /// Changes which broadcasts the client receives, and returns the result.
    pub fn subscribe(&self, change: &Subscribe) -> Subscribed {
        let subscription = &mut self.queue.lock().subscription;
        subscription.events = change.events.unwrap_or(subscription.events);
        subscription.sessions = change.sessions.unwrap_or(subscription.sessions);
        *subscription
    }

    /// How the client learns of changes to the session list.
    pub fn list_updates(&self) -> ListUpdates {
        self.queue.lock().subscription.sessions
    }

    /// Notes that the client watches a session, or no longer does.
    pub fn set_watching(&self, session: &SessionId, watching: bool) {
        let watched = &mut self.queue.lock().watched;
        if watching {
            watched.insert(session.clone());
        } else {
            watched.remove(session);
        }
    }

    /// The sessions that the client watches.
    pub fn watched(&self) -> Vec<SessionId> {
        self.queue.lock().watched.iter().cloned().collect()
    }

    /// Whether the client receives this session's events.
    pub fn follows(&self, session: &SessionId) -> bool {
        let queue = self.queue.lock();
        queue.subscription.events == EventScope::All || queue.watched.contains(session)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn megabyte() -> Text {
        "x".repeat(1 << 20).into()
    }

    #[test]
    fn a_client_that_is_behind_on_broadcasts_is_closed() {
        let client = Client::new(1, None);
        (0..17).for_each(|_| client.broadcast(&megabyte()));
        assert_eq!(client.closing().now_or_never(), None);
        client.broadcast(&megabyte());
        assert_eq!(client.next(&mut Vec::new()).now_or_never(), Some(Err(Closing::Behind)));
    }

    #[test]
    fn a_revoked_device_gets_nothing_more() {
        let client = Client::new(1, Some("phone".to_owned()));
        assert_eq!(client.role(), Role::Device);
        client.send(megabyte());
        client.close(Closing::Revoked);
        assert_eq!(client.next(&mut Vec::new()).now_or_never(), Some(Err(Closing::Revoked)));
    }

    #[test]
    fn replies_hold_up_requests_and_never_close() {
        let client = Client::new(1, None);
        (0..20).for_each(|_| client.send(megabyte()));
        client.broadcast(&megabyte());
        let mut batch = Vec::new();
        while client.caught_up().now_or_never().is_none() {
            assert_eq!(client.next(&mut batch).now_or_never(), Some(Ok(())));
        }
        assert_eq!(batch.len(), 20);
    }
}
