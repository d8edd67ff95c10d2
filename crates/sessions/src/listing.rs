//! The session list: changing it, paging it, and telling clients of it.
//!
//! A frame is queued while the catalog is locked, so that no client gets an older list after a newer one.

use std::{fs, path::PathBuf, time::Duration};

use jucode_config::Home;
use jucode_engine::Folder;
use jucode_outbox::{Client, Clients, Reply, Text};
use jucode_protocol::{
    Error, ListUpdates, Result, SessionId, SessionList, SessionRemoved, SessionState, SessionUpdated, Sessions,
};
use jucode_store::{Durability, StateLog, now_ms};
use parking_lot::MutexGuard;
use tokio::sync::Notify;

use crate::{
    catalog::{BUILT_IN, Catalog, Line, Live, Meta, MetaChange, Opening, Place},
    saved,
    shared::Hosting,
};

const PAGE_ROWS: usize = 200;
const MAX_PAGE_ROWS: usize = 1000;
/// Changes within this time of a broadcast share the next one.
const COALESCE: Duration = Duration::from_millis(50);

pub(crate) struct Listing {
    log: StateLog<Catalog>,
    clients: Clients,
    /// The folder of chats, with symlinks resolved.
    pub(crate) chats: PathBuf,
    list_changed: Notify,
}

impl Listing {
    pub(crate) fn open(hosting: Hosting, home: &Home, clients: Clients, warnings: &mut Vec<String>) -> Result<Self> {
        let log = hosting.log::<Catalog>(home.daemon().join("sessions.jsonl"), warnings)?;
        for (session, hosted) in &mut log.state().hosted {
            hosted.updated_at = saved::written_at(&Folder::of(home, session)).max(hosted.created_at);
        }
        let chats = fs::canonicalize(home.chats())
            .unwrap_or_else(|_| fs::canonicalize(home.root()).map_or(home.chats(), |root| root.join("chats")));
        Ok(Self { log, clients, chats, list_changed: Notify::new() })
    }

    pub(crate) fn catalog(&self) -> MutexGuard<'_, Catalog> {
        self.log.state()
    }

    pub(crate) fn place(&self, session: &SessionId) -> Option<Place> {
        self.catalog().hosted.get(session).map(|hosted| hosted.place.clone())
    }

    pub(crate) fn is_closed_on_purpose(&self, session: &SessionId) -> bool {
        self.catalog().hosted.get(session).is_some_and(|hosted| hosted.closed_on_purpose)
    }

    pub(crate) async fn opened(&self, session: &SessionId, place: &Place) -> Result<()> {
        let (session, place) = (session.clone(), place.clone());
        let line = move |catalog: &Catalog| {
            let gateway = catalog.hosted.get(&session).and_then(|known| known.gateway.then_some(true));
            let (agent, agent_generation) = place.agent.map(|agent| (agent.id, agent.generation)).unzip();
            let engine = Some(place.engine).filter(|engine| engine != BUILT_IN);
            Ok(Some(Line::Open(Opening {
                session,
                cwd: place.cwd,
                agent,
                agent_generation,
                at: now_ms(),
                engine,
                gateway,
            })))
        };
        self.log.update(Durability::Synced, line).await.map(drop)
    }

    pub(crate) async fn closed(&self, session: &SessionId) -> Result<()> {
        self.append(Line::Close { session: session.clone(), at: now_ms() }).await
    }

    /// Its titles go from the disk. The lines that opened it stay, since they number the sessions after it.
    pub(crate) async fn deleted(&self, session: &SessionId) -> Result<()> {
        let (named, forgotten) = (session.clone(), session.clone());
        let is_its_meta = move |line| matches!(line, Line::Meta { session, .. } if session == named);
        self.log.erase(is_its_meta, move |catalog| catalog.forget_meta(&forgotten)).await?;
        self.append(Line::Delete { session: session.clone(), at: now_ms() }).await?;
        self.announce(session);
        Ok(())
    }

    async fn append(&self, line: Line) -> Result<()> {
        self.log.update(Durability::Synced, |_| Ok(Some(line))).await.map(drop)
    }

    /// Makes the change that `decide` wants, given the meta as it is.
    pub(crate) async fn change_meta(
        &self,
        session: &SessionId,
        durability: Durability,
        decide: impl FnOnce(&Meta) -> Option<MetaChange> + Send + 'static,
    ) -> Result<()> {
        let id = session.clone();
        let shown = self.catalog().row(session, &self.chats);
        let line = move |catalog: &Catalog| {
            Ok::<_, Error>(decide(catalog.meta(&id)).map(|change| Line::Meta { session: id, at: now_ms(), change }))
        };
        let changed = self.log.update(durability, line).await?;
        // A client's change is always answered by the list; our own, only if it shows.
        if changed && (durability == Durability::Synced || self.catalog().row(session, &self.chats) != shown) {
            self.announce(session);
        }
        Ok(())
    }

    /// Stores the state at rest, if it has changed.
    pub(crate) async fn save_state(&self, session: &SessionId, state: SessionState) -> Result<()> {
        if self.catalog().hosted.get(session).is_none_or(|hosted| hosted.saved_state == state) {
            return Ok(());
        }
        let change = MetaChange { state: Some(state), ..MetaChange::default() };
        self.append(Line::Meta { session: session.clone(), at: now_ms(), change }).await
    }

    /// Shows what a session is doing now. `active` also moves its `updated_at`.
    pub(crate) fn show(&self, session: &SessionId, live: Live, active: bool) {
        let mut catalog = self.catalog();
        let Some(hosted) = catalog.hosted.get_mut(session) else { return };
        if hosted.live.open != live.open {
            self.list_changed.notify_one();
        }
        hosted.live = live;
        if active {
            hosted.updated_at = now_ms();
        }
        if !catalog.meta(session).hidden {
            self.send_change(&catalog, session);
        }
    }

    fn announce(&self, session: &SessionId) {
        self.send_change(&self.catalog(), session);
        self.list_changed.notify_one();
    }

    fn send_change(&self, catalog: &Catalog, session: &SessionId) {
        self.clients.broadcast_to(
            |client| client.list_updates() == ListUpdates::Changes,
            || match catalog.row(session, &self.chats) {
                Some(row) => Text::of(&SessionUpdated { row }),
                None => Text::of(&SessionRemoved { session: session.clone() }),
            },
        );
    }

    /// Sends the whole list after each change, for as long as it is polled.
    pub(crate) async fn broadcast_lists(&self) {
        loop {
            self.list_changed.notified().await;
            self.send_whole_list();
            tokio::time::sleep(COALESCE).await;
        }
    }

    fn send_whole_list(&self) {
        let catalog = self.catalog();
        let wanted = |client: &Client| client.list_updates() == ListUpdates::Whole;
        self.clients.broadcast_to(wanted, || Text::of(&self.whole(&catalog)));
    }

    /// Hands over the list that a client starts from.
    pub(crate) fn first_list<T>(&self, updates: ListUpdates, take: impl FnOnce(Text) -> T) -> T {
        let catalog = self.catalog();
        take(Text::of(&match updates {
            ListUpdates::Whole => self.whole(&catalog),
            ListUpdates::Changes => self.page(&catalog, u64::MAX, PAGE_ROWS),
        }))
    }

    pub(crate) fn list(&self, op: &SessionList, reply: Reply<Sessions>) {
        let catalog = self.catalog();
        reply.send(match op {
            SessionList { limit: None, cursor: None } => Ok(self.whole(&catalog)),
            SessionList { limit: Some(0), .. } => Err(Error::bad_request("`limit` must be at least 1")),
            SessionList { limit, cursor } => cursor
                .as_deref()
                .map_or(Ok(u64::MAX), read_cursor)
                .map(|before| self.page(&catalog, before, limit.unwrap_or(PAGE_ROWS).min(MAX_PAGE_ROWS))),
        });
    }

    fn whole(&self, catalog: &Catalog) -> Sessions {
        let sessions = catalog.hosted.keys().filter_map(|session| catalog.row(session, &self.chats)).collect();
        Sessions { sessions, has_more: None, next_cursor: None }
    }

    fn page(&self, catalog: &Catalog, before: u64, limit: usize) -> Sessions {
        let older = catalog.hosted.iter().rev().filter(|(_, hosted)| hosted.number < before);
        let mut rows = older.filter_map(|(session, hosted)| Some((hosted.number, catalog.row(session, &self.chats)?)));
        let (numbers, sessions): (Vec<_>, _) = rows.by_ref().take(limit).unzip();
        let next_cursor = rows.next().and(numbers.last()).map(|number| format!("n{number}"));
        Sessions { sessions, has_more: Some(next_cursor.is_some()), next_cursor }
    }
}

fn read_cursor(cursor: &str) -> Result<u64> {
    let number = cursor.strip_prefix('n').and_then(|number| number.parse().ok());
    number.ok_or_else(|| Error::bad_request("`cursor` is not a `next_cursor` of this list"))
}
