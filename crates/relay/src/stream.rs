//! A client's place on its host's connection.
//!
//! The protocol can't ask a host to pause one stream. So a client waits for its host, but what a host sends waits
//! here for its client, up to a limit.

use std::{
    collections::VecDeque,
    mem,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use jucode_link::{Frame, StreamId};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::{close::Close, hub::Host, options::Limits, splice::End};

/// A backlog up to this is a client that keeps up, which is not closed for what the others hold.
const KEEPING_UP_BYTES: usize = 256 << 10;
/// A smaller message is copied, or it would keep the whole buffer that it was read into.
const SHARED_FROM_BYTES: usize = 32 << 10;

/// What a message counts for while it waits, so that empty ones are bounded too.
pub(crate) fn weight(message: &[u8]) -> usize {
    message.len() + 128
}

pub(crate) struct Stream {
    pub(crate) id: StreamId,
    pub(crate) host: Arc<Host>,
    pub(crate) backlog: Arc<Backlog>,
}

impl Stream {
    /// Tells the host, unless it was the host that ended it.
    pub(crate) async fn close(self) {
        if self.host.end(self.id, Close::LEFT) {
            let _ = self.host.frames.send(Frame::Close(self.id)).await;
        }
    }
}

impl End for Stream {
    async fn next(&self) -> Result<Bytes, Close> {
        loop {
            match self.backlog.pop() {
                Some(next) => return next,
                None => self.backlog.changed.notified().await,
            }
        }
    }

    async fn send(&self, message: Bytes) {
        if self.backlog.waiting.lock().close.is_none() {
            let _ = self.host.frames.send(Frame::Data(self.id, message)).await;
        }
    }

    async fn broken(&self) -> Close {
        self.backlog.overflowed.cancelled().await;
        Close::TOO_SLOW
    }
}

/// What a host has sent that its client has not taken.
pub(crate) struct Backlog {
    waiting: Mutex<Waiting>,
    changed: Notify,
    overflowed: CancellationToken,
    total_bytes: Arc<AtomicUsize>,
}

#[derive(Default)]
struct Waiting {
    messages: VecDeque<Bytes>,
    bytes: usize,
    close: Option<Close>,
}

impl Backlog {
    pub(crate) fn new(total_bytes: Arc<AtomicUsize>) -> Self {
        Self { waiting: Mutex::default(), changed: Notify::new(), overflowed: CancellationToken::new(), total_bytes }
    }

    pub(crate) fn push(&self, message: Bytes, limits: &Limits) {
        let mut waiting = self.waiting.lock();
        if waiting.close.is_some() {
            return;
        }
        let is_crowded = self.total_bytes.load(Relaxed) > limits.total_backlog_bytes;
        if waiting.bytes > limits.stream_backlog_bytes || (is_crowded && waiting.bytes > KEEPING_UP_BYTES) {
            let dropped = mem::replace(&mut *waiting, Waiting { close: Some(Close::TOO_SLOW), ..Waiting::default() });
            self.total_bytes.fetch_sub(dropped.bytes, Relaxed);
            return self.overflowed.cancel();
        }
        waiting.bytes += weight(&message);
        self.total_bytes.fetch_add(weight(&message), Relaxed);
        let is_small = message.len() < SHARED_FROM_BYTES;
        waiting.messages.push_back(if is_small { Bytes::copy_from_slice(&message) } else { message });
        self.changed.notify_one();
    }

    /// What is waiting is still passed on.
    pub(crate) fn finish(&self, close: Close) {
        self.waiting.lock().close.get_or_insert(close);
        self.changed.notify_one();
    }

    fn pop(&self) -> Option<Result<Bytes, Close>> {
        let mut waiting = self.waiting.lock();
        let Some(message) = waiting.messages.pop_front() else { return waiting.close.clone().map(Err) };
        waiting.bytes -= weight(&message);
        self.total_bytes.fetch_sub(weight(&message), Relaxed);
        Some(Ok(message))
    }
}

impl Drop for Backlog {
    fn drop(&mut self) {
        self.total_bytes.fetch_sub(self.waiting.get_mut().bytes, Relaxed);
    }
}
