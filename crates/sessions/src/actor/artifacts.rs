//! What a session does with the files that its cells wrote: lists them, keeps comments on them, and delivers them.

use std::path::PathBuf;

use jucode_artifacts::Shelf;
use jucode_engine::{PinnedComment, Record};
use jucode_protocol::{
    Artifacts, CommentPin, CommentPinned, CommentRemove, CommentState, Delivery, Done, Error, Event, Result,
};
use jucode_store::{blocking, now_ms, random_hex};

use super::Actor;

const COMMENT_BYTES: usize = 4 << 10;
/// Comments that no turn has had. With [`COMMENT_BYTES`], all of them fit in one message.
const OPEN_COMMENTS: usize = 100;

impl Actor {
    fn shelf(&self) -> Shelf {
        Shelf::of(&self.shared.home, &self.id)
    }

    pub(super) async fn artifact_list(&mut self) -> Result<Artifacts> {
        self.check_hosted()?;
        let (shelf, session) = (self.shelf(), self.id.clone());
        let versions = blocking(move || shelf.versions()).await?;
        // The page asks this of every session that it shows, and most have nothing.
        if !versions.is_empty() {
            self.peek_if_closed().await?;
        }
        let state = &self.recorder.state;
        let (comments, deliveries) = (state.comments.iter().cloned().collect(), state.deliveries.clone());
        Ok(Artifacts { session, versions, comments, deliveries })
    }

    pub(super) async fn comment_pin(&mut self, op: CommentPin) -> Result<CommentPinned> {
        let CommentPin { session, version, text, anchor } = op;
        let text = text.trim().to_owned();
        if text.is_empty() {
            return Err(Error::bad_request("the comment is empty"));
        }
        if text.len() > COMMENT_BYTES {
            return Err(Error::too_large(format!("a comment may be at most {} KiB", COMMENT_BYTES >> 10)));
        }
        let shelf = self.shelf();
        let pinned = blocking(move || -> Result<_> {
            let place = shelf.describe(&version, anchor.as_ref())?;
            Ok(PinnedComment { id: format!("n-{}", random_hex(8)), version, text, anchor, place, created_at: now_ms() })
        })
        .await?;
        let comment = self.change_journal(async |actor| actor.pin(pinned).await).await?;
        Ok(CommentPinned { session, comment })
    }

    /// The same words in the same place are one comment, so a client that lost the answer may ask again.
    async fn pin(&mut self, new: PinnedComment) -> Result<jucode_protocol::Comment> {
        let find = |actor: &Self| {
            let mut pinned = actor.recorder.state.comments.iter().filter(|it| it.state == CommentState::Pinned);
            pinned.find(|it| (&it.version, &it.text, &it.anchor) == (&new.version, &new.text, &new.anchor)).cloned()
        };
        if let Some(same) = find(self) {
            return Ok(same);
        }
        if self.recorder.state.comments.iter().filter(|it| it.state != CommentState::Sent).count() >= OPEN_COMMENTS {
            return Err(Error::rate_limited(format!("at most {OPEN_COMMENTS} comments may wait for a turn")));
        }
        self.recorder.commit(Record::CommentPinned(new.clone())).await?;
        find(self).ok_or_else(|| Error::internal("a pinned comment is missing"))
    }

    pub(super) async fn comment_remove(&mut self, CommentRemove { comment, .. }: CommentRemove) -> Result<Done> {
        self.change_journal(async |actor| {
            actor.recorder.state.comments.check_pinned(&comment)?;
            actor.recorder.commit(Record::CommentRemoved { comment: comment.clone() }).await?;
            actor.stream.emit(Event::CommentRemoved { comment });
            Ok(Done {})
        })
        .await
    }

    /// Tells clients of the comments that are new or have a new state.
    pub(super) fn show_comments(&mut self) {
        for comment in self.recorder.state.comments.take_changed() {
            self.stream.emit(Event::Comment(comment));
        }
    }

    /// For a turn that a crash cut off: comments that its model never began to answer may go with another.
    pub(super) fn release_unanswered_comments(&mut self) {
        let comments = std::mem::take(&mut self.recorder.state.comments.unanswered);
        if !comments.is_empty() {
            self.recorder.note(Record::CommentsReleased { comments });
        }
    }

    /// What a turn that has completed hands over, once each version is found whole. It is not recorded yet.
    pub(super) async fn prepare_delivery(&self, execution_id: &str) -> Result<Option<Delivery>> {
        let (shelf, directory, turn) = (self.shelf(), PathBuf::from(&self.place.cwd), execution_id.to_owned());
        let links = blocking(move || shelf.results_of(&turn, &directory)).await;
        let links = links
            .map_err(|error| Error { message: format!("the turn's files are not delivered: {error}"), ..error })?;
        let (delivery_id, execution_id) = (format!("d-{}", random_hex(8)), execution_id.to_owned());
        Ok((!links.is_empty()).then_some(Delivery { delivery_id, execution_id, links }))
    }
}
