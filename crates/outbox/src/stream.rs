//! Frames from a source that can wait, such as a terminal.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::client::Lane;
use crate::{Client, Text};

/// Bytes of one stream that may wait before its source does. Whatever is queued next waits behind them.
const WINDOW_BYTES: usize = 64 << 10;

/// One source's frames to one client, in order with its other frames.
///
/// They neither put the client behind nor hold up its requests: the source waits for [`Stream::room`] instead.
#[derive(Debug)]
pub struct Stream {
    client: Arc<Client>,
    waiting_bytes: Arc<AtomicUsize>,
}

impl Stream {
    /// A stream with nothing waiting.
    pub fn new(client: Arc<Client>) -> Self {
        Self { client, waiting_bytes: Arc::default() }
    }

    /// Who receives it.
    pub fn client(&self) -> &Arc<Client> {
        &self.client
    }

    /// Queues a frame, whether or not there is room.
    pub fn send(&self, frame: Text) {
        self.client.push(Lane::Stream(self.waiting_bytes.clone()), frame);
    }

    /// Waits until the client has taken most of this stream's frames, or they have been dropped.
    pub async fn room(&self) {
        let has_room = || self.waiting_bytes.load(Ordering::SeqCst) < WINDOW_BYTES;
        if !has_room() {
            self.client.drained(has_room).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::Closing;

    fn full_stream(client: &Arc<Client>, bytes: usize) -> Stream {
        let stream = Stream::new(client.clone());
        stream.send("x".repeat(bytes).into());
        assert_eq!(stream.room().now_or_never(), None);
        stream
    }

    #[test]
    fn a_full_stream_holds_up_only_its_source() {
        let client = Arc::new(Client::new(1, None));
        let stream = full_stream(&client, 20 << 20);
        client.broadcast(&"event".to_owned().into());
        assert_eq!(client.closing().now_or_never(), None);
        assert_eq!(client.caught_up().now_or_never(), Some(()));
        assert_eq!(Stream::new(client.clone()).room().now_or_never(), Some(()));

        assert_eq!(client.next(&mut Vec::new()).now_or_never(), Some(Ok(())));
        assert_eq!(stream.room().now_or_never(), Some(()));
    }

    #[test]
    fn a_client_that_left_holds_up_no_source() {
        let client = Arc::new(Client::new(1, None));
        let stream = full_stream(&client, WINDOW_BYTES);
        client.close(Closing::Left);
        assert_eq!(stream.room().now_or_never(), Some(()));
    }
}
