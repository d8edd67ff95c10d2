//! Finds a session's actor, and starts one when it is needed. A closed session that nobody watches has none.

use std::{collections::HashMap, sync::Arc};

use jucode_protocol::{Error, Result, SessionId};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::{
    actor::{Actor, Message},
    catalog::Place,
    shared::Shared,
};

/// Messages that may wait for one session. When they are that many, their senders wait.
const WAITING_MESSAGES: usize = 32;

#[derive(Default)]
pub(crate) struct Mailboxes(Mutex<HashMap<SessionId, Slot>>);

enum Slot {
    Serving(mpsc::Sender<Box<Message>>),
    /// The next actor numbers its events from here.
    Retired {
        seq: u64,
    },
}

impl Mailboxes {
    /// The mailbox of a session that runs at `place`.
    pub(crate) fn of(shared: &Arc<Shared>, session: &SessionId, place: Place) -> Result<mpsc::Sender<Box<Message>>> {
        let mut slots = shared.mailboxes.0.lock();
        let seq = match slots.get(session) {
            _ if shared.stopping.is_cancelled() => return Err(Error::stopping()),
            Some(Slot::Serving(sender)) => return Ok(sender.clone()),
            Some(Slot::Retired { seq }) => *seq,
            None => 0,
        };
        let (sender, mailbox) = mpsc::channel(WAITING_MESSAGES);
        slots.insert(session.clone(), Slot::Serving(sender.clone()));
        shared.tasks.spawn(Actor::new(shared.clone(), session.clone(), place, seq).run(mailbox));
        Ok(sender)
    }

    /// Lets an actor go, unless a message is waiting or about to be sent.
    pub(crate) fn retire(&self, session: &SessionId, mailbox: &mpsc::Receiver<Box<Message>>, seq: u64) -> bool {
        let mut slots = self.0.lock();
        // In this order: a sender lets go only after its message is in.
        let unused = mailbox.sender_strong_count() == 1 && mailbox.is_empty();
        if unused {
            slots.insert(session.clone(), Slot::Retired { seq });
        }
        unused
    }
}
