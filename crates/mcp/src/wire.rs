//! What rmcp reads and writes. It starts a task for each message that it is given, so a flood is thinned out first.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage, ServerNotification};
use rmcp::transport::{StreamableHttpClientTransport, Transport};
use tokio::sync::mpsc;

use crate::connection::CLOSED;
use crate::http;
use crate::server::Server;

/// A larger message ends the connection.
pub(crate) const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// While so many of a server's own requests wait for their answers to leave, more are dropped.
const MAX_UNANSWERED: usize = 16;
const MESSAGES_PER_BURST: usize = 128;
const PAUSE_AFTER_BURST: Duration = Duration::from_millis(10);

pub(crate) enum Link {
    Pipes(mpsc::Sender<ClientJsonRpcMessage>, mpsc::Receiver<ServerJsonRpcMessage>),
    Http(StreamableHttpClientTransport<reqwest::Client>),
}

pub(crate) struct Wire {
    link: Link,
    server: Arc<Server>,
    unanswered: Arc<AtomicUsize>,
    pace: Pace,
}

/// Keeps a server that never stops talking from having a core to itself.
#[derive(Default)]
pub(crate) struct Pace(usize);

impl Pace {
    pub(crate) fn count(&mut self, messages: usize) {
        self.0 += messages;
    }

    pub(crate) async fn wait(&mut self) {
        if self.0 >= MESSAGES_PER_BURST {
            tokio::time::sleep(PAUSE_AFTER_BURST).await;
            self.0 = 0;
        }
    }
}

impl Wire {
    pub(crate) fn new(link: Link, server: Arc<Server>) -> Self {
        Self { link, server, unanswered: Arc::default(), pace: Pace::default() }
    }

    fn admits(&self, message: &ServerJsonRpcMessage) -> bool {
        match message {
            JsonRpcMessage::Notification(news) => {
                if let ServerNotification::ToolListChangedNotification(_) = news.notification {
                    self.server.refresh();
                }
                false
            }
            JsonRpcMessage::Request(_) => {
                let one_more = |count| (count < MAX_UNANSWERED).then_some(count + 1);
                self.unanswered.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).is_ok()
            }
            _ => true,
        }
    }
}

impl Transport<RoleClient> for Wire {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let is_answer = matches!(message, JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_));
        let sending = match &mut self.link {
            Link::Pipes(outgoing, _) => {
                let outgoing = outgoing.clone();
                async move { outgoing.send(message).await.map_err(|_| CLOSED.to_owned()) }.boxed()
            }
            Link::Http(transport) => transport.send(message).map(|sent| sent.map_err(http::describe)).boxed(),
        };
        let unanswered = self.unanswered.clone();
        sending.map(move |sent| {
            if is_answer {
                let _ = unanswered.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_sub(1));
            }
            sent.map_err(io::Error::other)
        })
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            self.pace.wait().await;
            let message = match &mut self.link {
                Link::Pipes(_, incoming) => incoming.recv().await?,
                Link::Http(transport) => transport.receive().await?,
            };
            self.pace.count(1);
            if self.admits(&message) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        match &mut self.link {
            Link::Pipes(..) => Ok(()),
            Link::Http(transport) => transport.close().await.map_err(|error| io::Error::other(http::describe(error))),
        }
    }
}
