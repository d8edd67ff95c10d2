//! The comments on a session's artifacts, as its journal folds to them.
//!
//! A message names its comments in the record that admits it, so no crash can part the two.

use indexmap::{IndexMap, IndexSet};
use jucode_engine::{Input, PinnedComment, Record};
use jucode_protocol::{Comment, CommentState, Error, Result, text};

/// Between what a person typed and the comments. Those are indented, so none of them holds it.
const HEADING: &str = "\n\nComments on files that cells wrote:\n";

#[derive(Debug, Default)]
pub(crate) struct Comments {
    all: IndexMap<String, Held>,
    /// The running turn has them, and its model has not begun to answer.
    pub(crate) unanswered: Vec<String>,
    /// Clients have not heard of their new state.
    changed: IndexSet<String>,
}

#[derive(Debug)]
struct Held {
    comment: Comment,
    place: String,
    /// The execution id of the message that took it.
    taker: Option<String>,
}

impl Comments {
    pub(crate) fn apply(&mut self, record: &Record) {
        match record {
            Record::CommentPinned(pinned) => self.pin(pinned.clone()),
            Record::CommentRemoved { comment } => drop(self.all.shift_remove(comment)),
            Record::CommentsReleased { comments } => self.set(comments, CommentState::Pinned, None),
            Record::Admitted(input) => self.set(&input.comments, CommentState::Reserved, Some(input)),
            Record::Withdrawn { execution_id } => {
                let taken = self.all.iter().filter(|(_, held)| held.taker.as_ref() == Some(execution_id));
                self.set(&taken.map(|(id, _)| id.clone()).collect::<Vec<_>>(), CommentState::Pinned, None);
            }
            Record::User(input) => {
                self.set(&input.comments, CommentState::Sent, Some(input));
                self.unanswered.extend_from_slice(&input.comments);
            }
            Record::Partial { .. } | Record::Reply(_) | Record::ToolStarted(_) | Record::TurnEnded { .. } => {
                self.unanswered.clear();
            }
            _ => {}
        }
    }

    fn pin(&mut self, PinnedComment { id, version, text, anchor, place, created_at }: PinnedComment) {
        let state = CommentState::Pinned;
        let comment = Comment { comment: id.clone(), version, text, anchor, state, dedupe_key: None, created_at };
        self.all.insert(id.clone(), Held { comment, place, taker: None });
        self.changed.insert(id);
    }

    fn set(&mut self, ids: &[String], state: CommentState, taker: Option<&Input>) {
        for id in ids {
            let Some(held) = self.all.get_mut(id) else { continue };
            held.comment.state = state;
            held.comment.dedupe_key = taker.and_then(|input| input.dedupe_key.clone());
            held.taker = taker.map(|input| input.execution_id.clone());
            self.changed.insert(id.clone());
        }
    }

    /// Oldest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Comment> {
        self.all.values().map(|held| &held.comment)
    }

    pub(crate) fn take_changed(&mut self) -> Vec<Comment> {
        let changed = std::mem::take(&mut self.changed);
        changed.iter().filter_map(|id| Some(self.all.get(id)?.comment.clone())).collect()
    }

    /// Refuses a comment that is not there, or that a message has taken.
    pub(crate) fn check_pinned(&self, id: &str) -> Result<()> {
        match self.all.get(id).map(|held| held.comment.state) {
            None => Err(Error::not_found(format!("there is no comment `{}`", text::head(id, 200)))),
            Some(CommentState::Reserved) => Err(Error::conflict(format!("a queued message has the comment `{id}`"))),
            Some(CommentState::Sent) => Err(Error::conflict(format!("a turn has had the comment `{id}`"))),
            Some(CommentState::Pinned) => Ok(()),
        }
    }

    /// A message's text with these comments in it, which is how every engine gets them, and their ids without repeats.
    pub(crate) fn enclose(&self, typed: &str, ids: &[String]) -> Result<(String, Vec<String>)> {
        if ids.is_empty() {
            return Ok((typed.to_owned(), Vec::new()));
        }
        ids.iter().try_for_each(|id| self.check_pinned(id))?;
        let pinned = self.all.iter().filter(|(_, held)| held.comment.state == CommentState::Pinned);
        let line = |held: &Held| format!("- {}: {}", held.place, held.comment.text.replace('\n', "\n  "));
        let (ids, lines): (Vec<_>, Vec<_>) =
            pinned.filter(|(id, _)| ids.contains(id)).map(|(id, held)| (id.clone(), line(held))).unzip();
        let start = if typed.trim().is_empty() { HEADING.trim_start().to_owned() } else { [typed, HEADING].concat() };
        Ok((start + &lines.join("\n"), ids))
    }
}

/// What the person typed, without the comments that went with it.
pub(crate) fn typed_text(input: &Input) -> &str {
    match input.comments.is_empty() {
        true => &input.text,
        false => input.text.rsplit_once(HEADING).map_or("", |(typed, _)| typed),
    }
}
