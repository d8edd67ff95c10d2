//! Stays with one session through cut connections and restarts of the daemon.

use std::{collections::VecDeque, time::Duration};

use jucode_protocol::{
    Admission, AdmissionGet, Admitted, Event, EventScope, Item, Op, SessionId, TranscriptPage, Unwatch, UserMessage,
    Watch, Watching,
};
use tokio::time::{Instant, sleep};

use crate::{
    Client, Daemon, Error, Incoming, Result,
    position::{Missed, Position},
};

/// How long a daemon may stay away before the follower gives up.
const PATIENCE: Duration = Duration::from_secs(60);
const REDIAL_PAUSE: Duration = Duration::from_millis(200);
/// Updates that may wait while calls reconnect. Past that, the call fails.
const WAITING_UPDATES: usize = 64;

/// How a session is followed.
#[derive(Debug, Clone, Copy)]
pub struct FollowOptions {
    /// Approvals wait for this follower's answer. Otherwise they are deferred, unless another client attends.
    pub attend: bool,
    /// Begin with the conversation so far. Otherwise snapshots hold only later messages and what follows them.
    pub history: bool,
}

/// News of a followed session.
#[derive(Debug, Clone, PartialEq)]
pub enum Update {
    /// The first update, and the one that stands in for events that can't be replayed.
    Snapshot(Snapshot),
    /// An event. None comes twice.
    Event { seq: u64, event: Event },
    /// The session's engine has stopped. A message reopens it.
    Closed,
    /// The connection is lost, and the follower dials again.
    Disconnected,
    /// The follower is back, and what it missed comes next.
    Reconnected,
}

/// A session as it is now.
#[derive(Debug, Clone, PartialEq)]
pub struct Snapshot {
    /// Its state and its running turn.
    pub watching: Watching,
    /// The part of the conversation that no earlier update held.
    pub items: Vec<Item>,
    /// The first item is the rest of a text that earlier updates began.
    pub continues: bool,
    /// Its settings, running tools, queue and open approvals.
    pub events: Vec<Event>,
}

/// How far a follower has come.
#[derive(Clone)]
struct Cursor {
    epoch: String,
    seq: u64,
    position: Position,
    /// The page cursor of old items that `position` leaves out. They are only read if a snapshot needs placing.
    uncounted: Option<String>,
    /// The running calls of subagents, which no transcript has.
    subagent_calls: Vec<String>,
}

impl Cursor {
    fn advance(&mut self, event: &Event) {
        match event {
            // The conversation is on another branch.
            Event::Transcript { items, before } => {
                (self.position, self.uncounted) = (Position::after(items), before.clone());
            }
            Event::ToolStart { call_id, subagent: Some(_), .. } => self.subagent_calls.push(call_id.clone()),
            Event::ToolOutput { call_id, .. } if self.subagent_calls.contains(call_id) => {
                self.subagent_calls.retain(|running| running != call_id);
            }
            event => self.position.advance(event),
        }
    }
}

/// Follows one session. Its futures may be dropped at any time without losing an update.
pub struct Follower {
    daemon: Daemon,
    session: SessionId,
    options: FollowOptions,
    client: Option<Client>,
    cursor: Option<Cursor>,
    lost_at: Option<Instant>,
    waiting: VecDeque<Update>,
}

impl Follower {
    /// Starts to follow a session. This first dial is not repeated if it fails.
    pub async fn start(daemon: Daemon, session: SessionId, options: FollowOptions) -> Result<Self> {
        let mut follower =
            Self { daemon, session, options, client: None, cursor: None, lost_at: None, waiting: VecDeque::new() };
        follower.client = Some(follower.join().await?);
        Ok(follower)
    }

    /// Waits for the next update. It fails if the session is deleted, or the daemon stays away for a minute.
    pub async fn next(&mut self) -> Result<Update> {
        loop {
            if let Some(update) = self.buffered() {
                return Ok(update);
            }
            let Some(client) = &mut self.client else {
                self.client = Some(self.rejoin().await?);
                continue;
            };
            match client.next().await {
                Ok(incoming) => {
                    if let Some(update) = self.accept(incoming) {
                        return Ok(update);
                    }
                }
                Err(_) => self.disconnect(),
            }
        }
    }

    /// The oldest unread update of those that came before the last reply.
    pub fn buffered(&mut self) -> Option<Update> {
        let mut update = self.waiting.pop_front();
        while update.is_none() {
            let incoming = self.client.as_mut()?.buffered()?;
            update = self.accept(incoming);
        }
        update
    }

    /// Sends an op once. After [`Error::Lost`] it may or may not have run, and the follower goes on.
    pub async fn call<O: Op>(&mut self, op: &O) -> Result<O::Reply> {
        let client = match self.client.take() {
            Some(client) => client,
            None => self.rejoin().await?,
        };
        let reply = self.client.insert(client).call(op).await;
        if matches!(reply, Err(Error::Lost(_))) {
            self.disconnect();
        }
        reply
    }

    /// Sends a message until the daemon acknowledges it. Its key makes sure that it runs once.
    pub async fn send(&mut self, content: &str, images: &[String], dedupe_key: &str) -> Result<Admitted> {
        let message = UserMessage {
            images: (!images.is_empty()).then(|| images.to_vec()),
            dedupe_key: Some(dedupe_key.to_owned()),
            ..UserMessage::new(self.session.clone(), content)
        };
        self.insist(&message).await
    }

    /// Asks what became of a message, until the daemon answers.
    pub async fn admission(&mut self, dedupe_key: &str) -> Result<Admission> {
        self.insist(&AdmissionGet { session: self.session.clone(), dedupe_key: dedupe_key.to_owned() }).await
    }

    /// Goes on following, but has approvals deferred unless another client attends.
    pub fn stop_attending(&mut self) {
        self.options.attend = false;
        self.client = None;
    }

    async fn insist<O: Op>(&mut self, op: &O) -> Result<O::Reply> {
        loop {
            match self.call(op).await {
                Err(Error::Lost(_)) if self.has_patience() => {}
                reply => return reply,
            }
        }
    }

    fn accept(&mut self, incoming: Incoming) -> Option<Update> {
        match incoming {
            Incoming::Event { session, seq: Some(seq), event } if session == self.session => {
                let cursor = self.cursor.as_mut().filter(|cursor| seq > cursor.seq)?;
                cursor.seq = seq;
                cursor.advance(&event);
                Some(Update::Event { seq, event })
            }
            Incoming::SessionClosed(closed) if closed.session == self.session => Some(Update::Closed),
            Incoming::SessionRemoved(removed) if removed.session == self.session => {
                // Joining again tells a deleted session from a hidden one.
                self.client = None;
                None
            }
            _ => None,
        }
    }

    /// Drops the connection. Its unread events lie past the cursor, so they come again.
    fn disconnect(&mut self) {
        self.client = None;
        self.lost_at = Some(Instant::now());
        self.waiting.push_back(Update::Disconnected);
    }

    fn has_patience(&self) -> bool {
        self.waiting.len() < WAITING_UPDATES && self.lost_at.is_none_or(|lost| lost.elapsed() < PATIENCE)
    }

    async fn rejoin(&mut self) -> Result<Client> {
        loop {
            if self.lost_at.is_some() {
                sleep(REDIAL_PAUSE).await;
            }
            match self.join().await {
                Err(error) if error.is_transient() && self.has_patience() => {
                    if self.lost_at.is_none() {
                        self.disconnect();
                    }
                }
                joined => return joined,
            }
        }
    }

    /// Connects and catches up. Nothing changes until the last step, so that it can be dropped half way.
    async fn join(&mut self) -> Result<Client> {
        // Who does not attend can't stay a watcher, and so has to hear every session.
        let scope = if self.options.attend { EventScope::Watched } else { EventScope::All };
        let mut client = Client::connect(&self.daemon, scope).await?;
        let watching = self.watch(&mut client).await?;
        let fresh = match self.read_snapshot(&mut client).await? {
            Some(events) => Some(self.place(&mut client, watching, events).await?),
            None => None,
        };
        if !self.options.attend {
            client.call(&Unwatch { session: self.session.clone() }).await?;
        }

        self.waiting.extend(self.lost_at.take().map(|_| Update::Reconnected));
        if let Some((cursor, snapshot)) = fresh {
            self.cursor = Some(cursor);
            self.waiting.push_back(Update::Snapshot(snapshot));
        }
        Ok(client)
    }

    async fn watch(&self, client: &mut Client) -> Result<Watching> {
        let watch = Watch {
            session: self.session.clone(),
            after: self.cursor.as_ref().map(|cursor| cursor.seq),
            epoch: self.cursor.as_ref().map(|cursor| cursor.epoch.clone()),
            tail: (self.cursor.is_none() && !self.options.history).then_some(1),
        };
        let watching = client.call(&watch).await?;
        if watching.state.is_none() {
            return Err(jucode_protocol::Error::not_found(format!("there is no session {}", self.session)).into());
        }
        // The snapshot or replay covers whatever came before the reply.
        while client.buffered().is_some() {}
        Ok(watching)
    }

    /// The snapshot that follows `watching`, or nothing if a replay does.
    async fn read_snapshot(&self, client: &mut Client) -> Result<Option<Vec<Event>>> {
        let mut events = Vec::new();
        while !matches!(events.last(), Some(Event::Attended { .. })) {
            match client.next().await? {
                Incoming::ReplayBegin(_) => return Ok(None),
                Incoming::Event { session, seq: None, event } if session == self.session => events.push(event),
                _ => {}
            }
        }
        Ok(Some(events))
    }

    /// Cuts a snapshot's conversation down to what is new.
    async fn place(
        &self,
        client: &mut Client,
        watching: Watching,
        mut events: Vec<Event>,
    ) -> Result<(Cursor, Snapshot)> {
        let transcript = events.iter().position(|event| matches!(event, Event::Transcript { .. }));
        let (items, uncounted) = match transcript.map(|at| events.remove(at)) {
            Some(Event::Transcript { items, before }) => (items, before),
            _ => (Vec::new(), None),
        };
        let (position, Missed { items, continues }) = match &self.cursor {
            Some(cursor) => (Position::after(&items), self.count_back(client, cursor.clone()).await?.missed(items)),
            None if self.options.history => (Position::after(&items), Missed { items, continues: false }),
            None => (Position::before_next_message(&items), Missed::default()),
        };
        let (epoch, seq) = (watching.epoch.clone(), watching.seq);
        let mut cursor = Cursor { epoch, seq, position, uncounted, subagent_calls: Vec::new() };
        events.iter().filter(|event| matches!(event, Event::ToolStart { .. })).for_each(|event| cursor.advance(event));
        Ok((cursor, Snapshot { watching, items, continues, events }))
    }

    /// A cursor's position, counted from the start of the conversation.
    async fn count_back(&self, client: &mut Client, mut cursor: Cursor) -> Result<Position> {
        while let before @ Some(_) = cursor.uncounted {
            let page = client.call(&TranscriptPage { session: self.session.clone(), before, limit: None }).await?;
            cursor.position.prepend(&page.items);
            cursor.uncounted = page.before;
        }
        Ok(cursor.position)
    }
}
