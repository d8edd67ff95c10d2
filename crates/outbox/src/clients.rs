//! Everyone who is connected.

use std::sync::Arc;

use jucode_protocol::{Frame, Subscribe};
use parking_lot::RwLock;

use crate::{Client, ClientId, Closing, Text};

/// The connected clients. Clones share them.
#[derive(Debug, Clone, Default)]
pub struct Clients(Arc<RwLock<Connected>>);

#[derive(Debug, Default)]
struct Connected {
    clients: Vec<Arc<Client>>,
    last_id: ClientId,
}

impl Clients {
    /// Adds a paired device's client, or with `None` a local one. It receives broadcasts from now on.
    pub fn join(&self, device: Option<String>, subscription: &Subscribe) -> Arc<Client> {
        let mut connected = self.0.write();
        connected.last_id += 1;
        let client = Arc::new(Client::new(connected.last_id, device));
        client.subscribe(subscription);
        connected.clients.push(client.clone());
        client
    }

    /// A client for one request. It receives no broadcast, and need not leave.
    pub fn visitor(&self, device: Option<String>) -> Arc<Client> {
        let mut connected = self.0.write();
        connected.last_id += 1;
        Arc::new(Client::new(connected.last_id, device))
    }

    /// Removes a client whose connection has ended.
    pub fn leave(&self, client: &Client) {
        client.close(Closing::Left);
        self.0.write().clients.retain(|other| other.id() != client.id());
    }

    /// How many are connected.
    pub fn count(&self) -> usize {
        self.0.read().clients.len()
    }

    /// Sends a frame to every client.
    pub fn broadcast(&self, frame: &impl Frame) {
        self.broadcast_to(|_| true, || Text::of(frame));
    }

    /// Sends a frame to some clients. It is made only if there is one.
    pub fn broadcast_to(&self, wanted: impl Fn(&Client) -> bool, frame: impl FnOnce() -> Text) {
        let connected = self.0.read();
        let mut receivers = connected.clients.iter().filter(|client| wanted(client)).peekable();
        if receivers.peek().is_some() {
            let frame = frame();
            receivers.for_each(|client| client.broadcast(&frame));
        }
    }

    /// Ends some clients' connections.
    pub fn close(&self, why: Closing, wanted: impl Fn(&Client) -> bool) {
        self.0.read().clients.iter().filter(|client| wanted(client)).for_each(|client| client.close(why));
    }
}
