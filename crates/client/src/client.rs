//! One connection: requests, their replies, and the frames in between.

use std::{collections::VecDeque, time::Duration};

use futures_util::{SinkExt, StreamExt};
use jucode_protocol::{ErrorFrame, EventScope, Frame, Hello, Op, Ping, encode_op, limits};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_tungstenite::tungstenite::Message;

use crate::{Daemon, Error, Incoming, Result, daemon::Socket};

/// Silence after which the daemon is pinged.
const QUIET_TIME: Duration = Duration::from_secs(5);
/// Silence after a ping, or a stalled write, after which the connection counts as lost.
const ANSWER_TIME: Duration = Duration::from_secs(10);

/// A connection to the daemon. Its futures may be dropped at any time without losing an incoming frame.
pub struct Client {
    socket: Socket,
    hello: Hello,
    last_id: u64,
    /// Frames that arrived during a call, with their sizes. Past [`limits::BACKLOG_BYTES`] the call fails.
    backlog: VecDeque<(Incoming, usize)>,
    backlog_bytes: usize,
    deadline: Instant,
    pinged: bool,
}

impl Client {
    /// Connects, to receive the list's changes and the events of these sessions.
    pub async fn connect(daemon: &Daemon, events: EventScope) -> Result<Self> {
        let query = match events {
            EventScope::All => "sessions=changes",
            EventScope::Watched => "sessions=changes&events=watched",
        };
        let (socket, hello) = daemon.dial(query).await?;
        let deadline = Instant::now() + QUIET_TIME;
        Ok(Self { socket, hello, last_id: 0, backlog: VecDeque::new(), backlog_bytes: 0, deadline, pinged: false })
    }

    /// The daemon's greeting.
    pub fn hello(&self) -> &Hello {
        &self.hello
    }

    /// Sends an op and waits for its reply. Frames that come before it are kept for [`Client::next`].
    pub async fn call<O: Op>(&mut self, op: &O) -> Result<O::Reply> {
        let id = self.write(op).await?;
        loop {
            let (frame, bytes) = self.read().await?;
            if frame["id"].as_u64() == Some(id) {
                return reply::<O>(frame);
            }
            if let Some(incoming) = Incoming::read(frame) {
                self.backlog.push_back((incoming, bytes));
                self.backlog_bytes += bytes;
                if self.backlog_bytes > limits::BACKLOG_BYTES {
                    return Err(Error::Lost("too many of its frames were left unread".to_owned()));
                }
            }
        }
    }

    /// Waits for a frame that answers no request. Those that this version does not know are skipped.
    pub async fn next(&mut self) -> Result<Incoming> {
        if let Some(incoming) = self.buffered() {
            return Ok(incoming);
        }
        loop {
            if let Some(incoming) = Incoming::read(self.read().await?.0) {
                return Ok(incoming);
            }
        }
    }

    /// The oldest unread frame of those that came before the last reply.
    pub(crate) fn buffered(&mut self) -> Option<Incoming> {
        let (incoming, bytes) = self.backlog.pop_front()?;
        self.backlog_bytes -= bytes;
        Some(incoming)
    }

    async fn write<O: Op>(&mut self, op: &O) -> Result<u64> {
        self.last_id += 1;
        let frame = encode_op(op, self.last_id);
        if frame.len() > limits::FRAME_BYTES {
            // The daemon would hang up, which looks like a reason to send it again.
            let limit = format!("a request may be at most {} MiB", limits::FRAME_BYTES >> 20);
            return Err(jucode_protocol::Error::too_large(limit).into());
        }
        timeout(ANSWER_TIME, self.socket.send(Message::text(frame))).await.map_err(|_| silent())?.map_err(|_| cut())?;
        Ok(self.last_id)
    }

    /// The next text frame and its size. It is null if it is not JSON.
    async fn read(&mut self) -> Result<(Value, usize)> {
        loop {
            let Ok(message) = timeout_at(self.deadline, self.socket.next()).await else {
                self.probe().await?;
                continue;
            };
            (self.deadline, self.pinged) = (Instant::now() + QUIET_TIME, false);
            match message {
                Some(Ok(Message::Text(text))) => {
                    return Ok((serde_json::from_str(&text).unwrap_or_default(), text.len()));
                }
                Some(Ok(Message::Close(Some(close)))) if !close.reason.is_empty() => {
                    return Err(Error::Lost(close.reason.to_string()));
                }
                Some(Ok(Message::Close(_)) | Err(_)) | None => return Err(cut()),
                Some(Ok(_)) => {}
            }
        }
    }

    async fn probe(&mut self) -> Result<()> {
        if self.pinged {
            return Err(silent());
        }
        self.write(&Ping {}).await?;
        (self.deadline, self.pinged) = (Instant::now() + ANSWER_TIME, true);
        Ok(())
    }
}

fn reply<O: Op>(frame: Value) -> Result<O::Reply> {
    let unreadable = |cause| Error::Reply { op: O::NAME, cause };
    if frame["type"] == ErrorFrame::TYPE {
        let ErrorFrame { code, message, .. } = ErrorFrame::deserialize(frame).map_err(unreadable)?;
        let refusal = jucode_protocol::Error { code, message };
        let is_leaving = refusal == jucode_protocol::Error::stopping();
        return Err(if is_leaving { Error::Lost(refusal.message) } else { refusal.into() });
    }
    serde_json::from_value(frame).map_err(unreadable)
}

fn cut() -> Error {
    Error::Lost("it was closed".to_owned())
}

fn silent() -> Error {
    Error::Lost("it stopped answering".to_owned())
}
