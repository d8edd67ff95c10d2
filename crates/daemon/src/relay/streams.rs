//! Carries many clients' streams over the one link, so that none holds up another.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use anyhow::{Result, bail};
use bytes::Bytes;
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use jucode_link::{Frame, Identity, StreamId};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    dial::{Socket, received},
    flow::{self, Inlet},
    tunnel,
};
use crate::app::App;

/// Twice what a relay allows by default. One more is closed at once.
const STREAMS: usize = 64;
/// Few, since streams take turns for each place: a small reply waits for only so many pieces of a large one.
const WAITING_FRAMES: usize = 4;
const UNANSWERED_PINGS: u32 = 2;
const FAREWELL: Duration = Duration::from_secs(1);

/// The way to one client.
pub(super) struct Outgoing {
    stream: StreamId,
    frames: mpsc::Sender<Frame>,
    ended: CancellationToken,
}

impl Outgoing {
    /// Waits for this stream's turn. `None` if the stream has ended.
    pub(super) async fn send(&self, message: Bytes) -> Option<()> {
        self.ended.run_until_cancelled(self.frames.send(Frame::Data(self.stream, message))).await?.ok()
    }
}

/// Dropping it ends the stream.
struct Entry {
    messages: Inlet,
    _ending: DropGuard,
}

/// Ends well only when the link is no longer wanted.
pub(super) async fn carry(
    app: &Arc<App>,
    identity: Arc<Identity>,
    socket: Socket,
    ping_every: Duration,
    unwanted: impl Future<Output = ()>,
) -> Result<()> {
    let (sink, source) = socket.split();
    let ((frames, waiting), unanswered) = (mpsc::channel(WAITING_FRAMES), AtomicU32::new(0));
    let (pings, ping_due) = mpsc::channel(1);
    let mut writing = pin!(write(sink, waiting, ping_due));
    tokio::select! {
        ended = read(app, &identity, source, frames, &unanswered) => return ended,
        ended = probe(pings, ping_every, &unanswered) => return ended,
        ended = &mut writing => return ended,
        () = unwanted => {}
    }
    let _ = tokio::time::timeout(FAREWELL, writing).await;
    Ok(())
}

/// Only a pong shows that both directions work. This is apart from the writer, which a dead link can block.
async fn probe(pings: mpsc::Sender<()>, every: Duration, unanswered: &AtomicU32) -> Result<()> {
    loop {
        tokio::time::sleep(every).await;
        if unanswered.fetch_add(1, Ordering::Relaxed) == UNANSWERED_PINGS {
            bail!("the relay has not answered for {:.0?}", every * UNANSWERED_PINGS);
        }
        let _ = pings.try_send(());
    }
}

async fn write(
    mut sink: SplitSink<Socket, Message>,
    mut frames: mpsc::Receiver<Frame>,
    mut ping_due: mpsc::Receiver<()>,
) -> Result<()> {
    loop {
        let message = tokio::select! {
            biased;
            Some(()) = ping_due.recv() => Message::Ping(Bytes::new()),
            Some(frame) = frames.recv() => Message::Binary(frame.encode()),
            else => return Ok(sink.close().await?),
        };
        let sent = if frames.is_empty() { sink.send(message).await } else { sink.feed(message).await };
        sent.or_else(|error| received(Some(Err(error))).map(drop))?;
    }
}

async fn read(
    app: &Arc<App>,
    identity: &Arc<Identity>,
    mut source: SplitStream<Socket>,
    frames: mpsc::Sender<Frame>,
    unanswered: &AtomicU32,
) -> Result<()> {
    let mut streams = HashMap::<StreamId, Entry>::new();
    loop {
        let frame = match received(source.next().await)? {
            Message::Binary(bytes) => Frame::decode(bytes).ok(),
            Message::Pong(_) => {
                unanswered.store(0, Ordering::Relaxed);
                None
            }
            _ => None,
        };
        let refused = match frame {
            Some(Frame::Open(stream)) => {
                streams.retain(|_, entry| !entry.messages.is_closed());
                let has_room = streams.len() < STREAMS;
                streams.extend(has_room.then(|| (stream, open(app, identity, stream, frames.clone()))));
                (!has_room).then_some(stream)
            }
            Some(Frame::Data(stream, message)) => {
                // A stream whose task has ended has sent its own close.
                let entry = streams.get(&stream).filter(|entry| !entry.messages.is_closed());
                entry.is_some_and(|entry| entry.messages.pass(message).is_none()).then_some(stream)
            }
            Some(Frame::Close(stream)) => streams.remove(&stream).and(None),
            // Perhaps of a later version.
            None => None,
        };
        if let Some(stream) = refused {
            streams.remove(&stream);
            let _ = frames.send(Frame::Close(stream)).await;
        }
    }
}

fn open(app: &Arc<App>, identity: &Arc<Identity>, stream: StreamId, frames: mpsc::Sender<Frame>) -> Entry {
    let ((messages, incoming), ended) = (flow::queue(), CancellationToken::new());
    let (app, identity, outgoing) = (app.clone(), identity.clone(), Outgoing { stream, frames, ended: ended.clone() });
    app.connections.clone().spawn(async move {
        if let Err(fault) = tunnel::serve(&app, &identity, incoming, &outgoing).await {
            tracing::debug!(stream, "{fault}");
        }
        outgoing.ended.run_until_cancelled(outgoing.frames.send(Frame::Close(stream))).await;
    });
    Entry { messages, _ending: ended.drop_guard() }
}
