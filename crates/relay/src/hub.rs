//! The hosts that are connected to this relay.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::AtomicUsize},
};

use bytes::Bytes;
use jucode_link::{Frame, HostId, StreamId};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::{
    close::Close,
    options::Limits,
    stream::{Backlog, Stream},
};

/// Few, since streams wait their turn for each place: a small message is behind only so many large ones.
const WAITING_FRAMES: usize = 4;

#[derive(Default)]
pub(crate) struct Hub {
    hosts: Mutex<HashMap<HostId, Arc<Host>>>,
    /// The sum of all backlogs.
    pub(crate) backlog_bytes: Arc<AtomicUsize>,
}

/// One connection of a host.
pub(crate) struct Host {
    pub(crate) id: HostId,
    pub(crate) frames: mpsc::Sender<Frame>,
    pub(crate) replaced: CancellationToken,
    streams: Mutex<Streams>,
}

#[derive(Default)]
struct Streams {
    open: HashMap<StreamId, Arc<Backlog>>,
    last_id: StreamId,
    is_gone: bool,
}

/// A host's place in the hub. Dropping it ends the host's streams.
pub(crate) struct Presence<'a> {
    hub: &'a Hub,
    pub(crate) host: Arc<Host>,
}

impl Hub {
    /// Takes over from an older connection. The frames are those for the host.
    pub(crate) fn join(&self, id: HostId) -> (Presence<'_>, mpsc::Receiver<Frame>) {
        let (frames, for_host) = mpsc::channel(WAITING_FRAMES);
        let host = Arc::new(Host { id, frames, replaced: CancellationToken::new(), streams: Mutex::default() });
        if let Some(older) = self.hosts.lock().insert(id, host.clone()) {
            older.replaced.cancel();
        }
        (Presence { hub: self, host }, for_host)
    }

    pub(crate) fn find(&self, id: HostId) -> Option<Arc<Host>> {
        self.hosts.lock().get(&id).cloned()
    }

    pub(crate) async fn open(&self, host: Arc<Host>, limits: &Limits) -> Result<Stream, Close> {
        let backlog = Arc::new(Backlog::new(self.backlog_bytes.clone()));
        let id = host.streams.lock().add(backlog.clone(), limits)?;
        let _ = host.frames.send(Frame::Open(id)).await;
        Ok(Stream { id, host, backlog })
    }
}

impl Streams {
    fn add(&mut self, backlog: Arc<Backlog>, limits: &Limits) -> Result<StreamId, Close> {
        if self.is_gone {
            return Err(Close::OFFLINE);
        }
        if self.open.len() >= limits.streams_per_host.into() {
            return Err(Close::TOO_MANY_STREAMS);
        }
        // An id is never used twice, so a late frame can't reach the wrong client.
        self.last_id = self.last_id.checked_add(1).ok_or(Close::TOO_MANY_STREAMS)?;
        self.open.insert(self.last_id, backlog);
        Ok(self.last_id)
    }
}

impl Host {
    /// Never waits, so that a slow client holds up no other.
    pub(crate) fn deliver(&self, stream: StreamId, message: Bytes, limits: &Limits) {
        if let Some(backlog) = self.streams.lock().open.get(&stream) {
            backlog.push(message, limits);
        }
    }

    /// Frees the stream's place, and says whether it still had one.
    pub(crate) fn end(&self, stream: StreamId, close: Close) -> bool {
        self.streams.lock().open.remove(&stream).inspect(|backlog| backlog.finish(close)).is_some()
    }
}

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        let mut hosts = self.hub.hosts.lock();
        if hosts.get(&self.host.id).is_some_and(|current| Arc::ptr_eq(current, &self.host)) {
            hosts.remove(&self.host.id);
        }
        let mut streams = self.host.streams.lock();
        streams.is_gone = true;
        streams.open.drain().for_each(|(_, backlog)| backlog.finish(Close::OFFLINE));
    }
}
