//! One stream between two relays: in order and whole, or else closed.
//!
//! Each end listens on a subject of its own. Nothing is sent twice: a gap closes the stream, and its client resumes by
//! cursor. An end sends only a window ahead of what the other has passed on, so no stream can fill NATS for the rest.

use std::mem;

use async_nats::{Client, Message, StatusCode, Subject, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::{
    sync::{Mutex, mpsc, oneshot, watch},
    time::{Instant, MissedTickBehavior, interval, timeout},
};

use super::{
    Ask, Cluster, PREFIX,
    packet::{Content, Packet},
};
use crate::{close::Close, splice::End, stream::weight};

const WINDOW_BYTES: u64 = 512 << 10;
/// Within the time that an end may be silent. A beat shows a loss after the last message, and a relay that has died.
const BEATS: u32 = 5;

/// A handle to the task that speaks for this end. Dropping it closes the stream.
pub(crate) struct Pipe {
    outgoing: mpsc::Sender<Bytes>,
    /// Bounded by the window.
    incoming: Mutex<mpsc::UnboundedReceiver<Result<Bytes, Close>>>,
    taken: watch::Sender<u64>,
    close: oneshot::Sender<Close>,
}

impl Pipe {
    /// Asks on a host's subject. The first relay to answer is the other end.
    pub(super) async fn dial(cluster: &Cluster, host: String) -> Option<Self> {
        let (own, mut packets) = listen(cluster).await?;
        cluster.nats.publish_with_reply(host, own.clone(), Ask::Open.encode()).await.ok()?;
        let answer = packets.next().await?;
        Some(Self::start(cluster, own, answer.reply.clone()?, packets, Some(answer)))
    }

    pub(super) async fn accept(cluster: &Cluster, peer: Subject) -> Option<Self> {
        let (own, packets) = listen(cluster).await?;
        Some(Self::start(cluster, own, peer, packets, None))
    }

    fn start(cluster: &Cluster, own: Subject, peer: Subject, packets: Subscriber, first: Option<Message>) -> Self {
        let ((outgoing, to_send), (received, incoming)) = (mpsc::channel(1), mpsc::unbounded_channel());
        let ((taken, now_taken), (close, closing)) = (watch::channel(0), oneshot::channel());
        let (cluster, counts, pieces) = (cluster.clone(), Counts::default(), Vec::new());
        let mut wire = Wire { cluster, own, peer, to_send, received, now_taken, counts, pieces, heard: Instant::now() };
        wire.cluster.tasks.clone().spawn(async move {
            let close = wire.run(packets, first, closing).await.unwrap_or_else(|close| close);
            let _ = wire.received.send(Err(close.clone()));
            let _ = wire.publish(Content::Close(close)).await;
        });
        Self { outgoing, incoming: Mutex::new(incoming), taken, close }
    }

    /// The other end gets the reason after all that was sent.
    pub(crate) fn close(self, why: Close) {
        let _ = self.close.send(why);
    }
}

impl End for Pipe {
    async fn next(&self) -> Result<Bytes, Close> {
        let message = self.incoming.lock().await.recv().await.ok_or(Close::LOST)??;
        self.taken.send_modify(|taken| *taken += weight(&message) as u64);
        Ok(message)
    }

    async fn send(&self, message: Bytes) {
        let _ = self.outgoing.send(message).await;
    }
}

async fn listen(cluster: &Cluster) -> Option<(Subject, Subscriber)> {
    let own = Subject::from(format!("{PREFIX}.pipe.{}", jucode_store::random_hex(16)));
    Some((own.clone(), cluster.nats.subscribe(own).await.ok()?))
}

struct Wire {
    cluster: Cluster,
    own: Subject,
    peer: Subject,
    to_send: mpsc::Receiver<Bytes>,
    received: mpsc::UnboundedSender<Result<Bytes, Close>>,
    now_taken: watch::Receiver<u64>,
    counts: Counts,
    pieces: Vec<u8>,
    heard: Instant,
}

#[derive(Default)]
struct Counts {
    packets_out: u64,
    packets_in: u64,
    /// The rest are weights of messages.
    sent: u64,
    taken_there: u64,
    told_taken: u64,
}

impl Wire {
    /// Ends well when it is this end that closes.
    async fn run(
        &mut self,
        mut packets: Subscriber,
        first: Option<Message>,
        mut closing: oneshot::Receiver<Close>,
    ) -> Result<Close, Close> {
        first.map_or(Ok(()), |first| self.receive(first))?;
        let mut beats = interval(self.cluster.patience / BEATS);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let close = loop {
            let has_room = self.counts.sent.saturating_sub(self.counts.taken_there) < WINDOW_BYTES;
            let (mut now_taken, worth_telling) = (self.now_taken.clone(), self.counts.told_taken + WINDOW_BYTES / 4);
            let made_room = async move { now_taken.wait_for(|&taken| taken >= worth_telling).await.is_ok() };
            tokio::select! {
                packet = packets.next() => self.receive(packet.ok_or(Close::LOST)?)?,
                Some(message) = self.to_send.recv(), if has_room => self.send(message).await?,
                true = made_room => self.publish(Content::Beat).await?,
                _ = beats.tick() => self.beat().await?,
                close = &mut closing => break close.unwrap_or(Close::LEFT),
            }
        };
        while let Ok(message) = self.to_send.try_recv() {
            self.send(message).await?;
        }
        Ok(close)
    }

    fn receive(&mut self, message: Message) -> Result<(), Close> {
        if message.status == Some(StatusCode::NO_RESPONDERS) {
            return Err(Close::OFFLINE);
        }
        // During a takeover, two relays may have answered.
        if message.reply.as_ref() != Some(&self.peer) {
            return Ok(());
        }
        let packet = Packet::decode(message.payload).filter(|packet| packet.number == self.counts.packets_in);
        let Packet { number, taken, content } = packet.ok_or(Close::LOST)?;
        (self.counts.packets_in, self.counts.taken_there, self.heard) = (number + 1, taken, Instant::now());
        match content {
            Content::Beat => {}
            Content::Piece { bytes, is_last: true } if self.pieces.is_empty() => _ = self.received.send(Ok(bytes)),
            Content::Piece { bytes, is_last } => {
                self.pieces.extend_from_slice(&bytes);
                if is_last {
                    let _ = self.received.send(Ok(mem::take(&mut self.pieces).into()));
                }
            }
            Content::Close(close) => return Err(close),
        }
        Ok(())
    }

    async fn beat(&mut self) -> Result<(), Close> {
        if self.heard.elapsed() > self.cluster.patience {
            return Err(Close::OFFLINE);
        }
        self.publish(Content::Beat).await
    }

    async fn send(&mut self, mut message: Bytes) -> Result<(), Close> {
        self.counts.sent += weight(&message) as u64;
        let piece_bytes = piece_bytes(&self.cluster.nats);
        while message.len() > piece_bytes {
            self.publish(Content::Piece { bytes: message.split_to(piece_bytes), is_last: false }).await?;
        }
        self.publish(Content::Piece { bytes: message, is_last: true }).await
    }

    async fn publish(&mut self, content: Content) -> Result<(), Close> {
        let packet = Packet { number: self.counts.packets_out, taken: *self.now_taken.borrow(), content };
        (self.counts.packets_out, self.counts.told_taken) = (packet.number + 1, packet.taken);
        let published = self.cluster.nats.publish_with_reply(self.peer.clone(), self.own.clone(), packet.encode());
        timeout(self.cluster.patience, published).await.ok().and_then(Result::ok).ok_or(Close::LOST)
    }
}

fn piece_bytes(nats: &Client) -> usize {
    nats.max_payload().saturating_sub(Packet::HEADER_BYTES).max(1)
}
