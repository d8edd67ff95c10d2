//! Following a session's events, and reading what it holds.

use std::sync::Arc;

use futures_util::future::join_all;
use jucode_engine::Folder;
use jucode_outbox::{Client, Reply};
use jucode_protocol::{
    ArtifactList, Artifacts, Output, OutputRead, Page, Result, SessionId, TranscriptPage, Unwatch, Watch, Watching,
};
use jucode_store::blocking;

use super::SessionService;
use crate::{actor::Message, legacy, outputs, transcript};

const PAGE_ITEMS: usize = 100;

impl SessionService {
    /// Handles `watch`.
    pub async fn watch(&self, client: Arc<Client>, op: Watch, reply: Reply<Watching>) {
        match self.hosted(&op.session) {
            Ok(place) => {
                self.deliver(&op.session.clone(), Ok(place), reply, |reply| Message::Watch(client, op, reply)).await
            }
            Err(_) => reply.send(Ok(self.watching_nothing(op.session, true))),
        }
    }

    /// Handles `unwatch`.
    pub async fn unwatch(&self, client: Arc<Client>, op: Unwatch, reply: Reply<Watching>) {
        match self.hosted(&op.session) {
            Ok(place) => self.deliver(&op.session, Ok(place), reply, |reply| Message::Unwatch(client, reply)).await,
            Err(_) => reply.send(Ok(self.watching_nothing(op.session, false))),
        }
    }

    fn watching_nothing(&self, session: SessionId, watching: bool) -> Watching {
        Watching {
            session,
            watching,
            epoch: self.0.epoch.clone(),
            seq: 0,
            state: None,
            execution_id: None,
            failure: None,
        }
    }

    /// Ends the attendance of a client whose connection is gone.
    pub async fn client_left(&self, client: &Arc<Client>) {
        let unwatch = |session| self.unwatch(client.clone(), Unwatch { session }, Reply::new(drop));
        join_all(client.watched().into_iter().map(unwatch)).await;
    }

    /// Handles `transcript_page`.
    pub async fn transcript_page(&self, op: TranscriptPage) -> Result<Page> {
        let (place, home) = (self.hosted(&op.session)?, self.0.home.clone());
        let before = op.before.as_deref().map(str::parse).transpose()?;
        let query =
            transcript::Query { before, limit: Some(op.limit.unwrap_or(PAGE_ITEMS).max(1)), ..Default::default() };
        blocking(move || {
            legacy::import(&home, &place.cwd, &op.session)?;
            let (items, before) = transcript::read(&Folder::of(&home, &op.session), query)?;
            Ok(Page { session: op.session, items, before })
        })
        .await
    }

    /// Handles `output_read`.
    pub async fn output_read(&self, op: OutputRead) -> Result<Output> {
        self.hosted(&op.session)?;
        let folder = Folder::of(&self.0.home, &op.session);
        blocking(move || outputs::read(&folder, op)).await
    }

    /// Handles `artifact_list`. Its actor answers, so that the events after the reply go on from it.
    pub async fn artifact_list(&self, op: ArtifactList, reply: Reply<Artifacts>) {
        self.deliver(&op.session, self.hosted(&op.session), reply, Message::ListArtifacts).await;
    }
}
