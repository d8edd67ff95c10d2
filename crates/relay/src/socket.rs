//! A WebSocket that one task reads and writes at the same time.

use std::{future::poll_fn, time::Duration};

use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use jucode_link::MESSAGE_BYTES;
use parking_lot::Mutex;
use tokio::io::{self, AsyncWriteExt};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Error, Message,
        protocol::{CloseFrame, Role, WebSocketConfig},
    },
};

use crate::close::Close;

/// Most of what an idle connection costs. A larger message gets a buffer of its own size.
const READ_BUFFER_BYTES: usize = 8 << 10;
/// Small messages are gathered up to this, while more are waiting.
const WRITE_BUFFER_BYTES: usize = 32 << 10;
/// Only pongs that nobody reads can reach this, since a message waits until the one before has left.
const UNWRITTEN_BYTES: usize = 2 * MESSAGE_BYTES;
/// A peer is dropped after so many pauses between pings without a word from it.
pub(crate) const SILENT_PAUSES: u32 = 3;
/// How long a peer has to read its way to the close code.
const CLOSE_DEADLINE: Duration = Duration::from_secs(30);

pub(crate) struct Socket(Mutex<Box<WebSocketStream<TokioIo<Upgraded>>>>);

impl Socket {
    pub(crate) async fn new(connection: Upgraded, message_bytes: usize) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(WRITE_BUFFER_BYTES)
            .max_write_buffer_size(UNWRITTEN_BYTES)
            .max_message_size(Some(message_bytes))
            .max_frame_size(Some(message_bytes));
        let socket = WebSocketStream::from_raw_socket(TokioIo::new(connection), Role::Server, Some(config)).await;
        Self(Mutex::new(Box::new(socket)))
    }

    pub(crate) async fn read(&self) -> Result<Message, Close> {
        match poll_fn(|task| self.0.lock().poll_next_unpin(task)).await {
            Some(Err(Error::Capacity(_))) => Err(Close::TOO_LARGE),
            Some(Err(Error::Utf8(_))) => Err(Close::TEXT),
            Some(Ok(Message::Close(_)) | Err(_)) | None => Err(Close::LEFT),
            Some(Ok(message)) => Ok(message),
        }
    }

    /// With `more`, it may stay in the buffer until the next write. A failure shows in [`Socket::read`].
    pub(crate) async fn write(&self, message: Message, more: bool) {
        let is_ready = poll_fn(|task| self.0.lock().poll_ready_unpin(task)).await.is_ok();
        if is_ready && self.0.lock().start_send_unpin(message).is_ok() && !more {
            let _ = poll_fn(|task| self.0.lock().poll_flush_unpin(task)).await;
        }
    }

    pub(crate) async fn close(self, Close { code, reason }: Close) {
        let mut socket = self.0.into_inner();
        let farewell = async {
            // This fails if the peer closed first, and then the flush sends the answer.
            let _ = socket.feed(Message::Close(Some(CloseFrame { code: code.into(), reason: (*reason).into() }))).await;
            let _ = socket.flush().await;
            // Hanging up with anything unread resets the connection, and the peer would lose the code.
            let mut connection = socket.into_inner();
            connection.shutdown().await?;
            io::copy(&mut connection, &mut io::sink()).await
        };
        let _ = tokio::time::timeout(CLOSE_DEADLINE, Box::pin(farewell)).await;
    }
}
