//! `/tree`, `/fork`, `/checkout` and `/rewind`. Each move is one more record, so no branch ever loses anything.

use jucode_engine::Record;
use jucode_protocol::{Error, Event, Result, limits};
use jucode_store::{Durability, blocking};

use super::Actor;
use crate::{
    board::Board,
    transcript::{self, Query},
    tree::Tree,
};

/// A longer conversation is broadcast as its newest page, so that it can't fill a client's queue.
const WHOLE_TRANSCRIPT_BYTES: usize = 1 << 20;
const PAGE_ITEMS: usize = 100;
const FILES_STAY: &str = "Files are as they were left, and /tree has the other branches.";

impl Actor {
    pub(super) async fn show_tree(&mut self) -> Result<()> {
        let nodes = self.read_tree().await?.view();
        self.stream.emit(Event::TreeView { nodes });
        Ok(())
    }

    pub(super) async fn fork(&mut self, name: &str) -> Result<()> {
        self.check_may_branch()?;
        let tree = self.read_tree().await?;
        if name.len() > limits::LABEL_BYTES || name.contains(char::is_control) || name.parse::<u64>().is_ok() {
            return Err(Error::bad_request("a branch's name is one short line, and no number"));
        }
        if !name.is_empty() && tree.has_branch(name) {
            return Err(Error::conflict(format!("there is a branch named `{name}` already")));
        }
        let unused = || (1..).map(|number| format!("fork-{number}")).find(|name| !tree.has_branch(name));
        let label = if name.is_empty() { unused().unwrap_or_default() } else { name.to_owned() };
        self.branch(tree.last, label.clone()).await?;
        self.stream.emit(Event::info(format!("The conversation goes on in the branch `{label}`.")));
        Ok(())
    }

    pub(super) async fn checkout(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            return self.show_tree().await;
        }
        self.check_may_branch()?;
        let tree = self.read_tree().await?;
        let node = tree.find(name)?;
        self.branch(node.end, String::new()).await?;
        self.stream.emit(Event::info(format!("The conversation goes on after “{}”. {FILES_STAY}", node.label)));
        Ok(())
    }

    pub(super) async fn rewind(&mut self, id: &str) -> Result<()> {
        if id.is_empty() {
            let items = self.read_tree().await?.checkpoints();
            self.stream.emit(Event::CheckpointView { items });
            return Ok(());
        }
        self.check_may_branch()?;
        let (tree, folder, id) = (self.read_tree().await?, self.folder.clone(), id.to_owned());
        let (seq, content) = blocking(move || tree.request(&id).and_then(|it| Ok((it.seq, it.text(&folder)?)))).await?;
        self.branch(seq.saturating_sub(1), String::new()).await?;
        self.stream.emit(Event::FillInput { content });
        self.stream.emit(Event::info(format!("The conversation is back before that request. {FILES_STAY}")));
        Ok(())
    }

    /// Sends the conversation anew, with the plan that waits in it.
    pub(super) async fn resend_transcript(&mut self) -> Result<()> {
        self.save_draft();
        self.recorder.flush(Durability::Written).await?;
        let (folder, draft) = (self.folder.clone(), self.recorder.state.draft.clone());
        let (items, before) = blocking(move || {
            let (items, before) = transcript::read(&folder, Query { draft: draft.clone(), ..Query::default() })?;
            match items.iter().map(transcript::size).sum::<usize>() > WHOLE_TRANSCRIPT_BYTES {
                true => transcript::read(&folder, Query { before: None, limit: Some(PAGE_ITEMS), draft }),
                false => Ok((items, before)),
            }
        })
        .await?;
        self.stream.emit(Event::Transcript { items, before });
        self.recorder.state.board.plan_event().into_iter().for_each(|plan| self.stream.emit(plan));
        Ok(())
    }

    /// The same, where a failure must stop nothing else.
    pub(super) async fn show_transcript(&mut self) {
        if let Err(error) = self.resend_transcript().await {
            self.stream.emit_error(&error);
        }
    }

    fn check_may_branch(&self) -> Result<()> {
        let state = &self.recorder.state;
        match () {
            () if self.is_running() => Err(Error::conflict("a turn is running: wait for its end, or interrupt it")),
            () if !state.uncertain.is_empty() => Err(Error::conflict("a call's outcome is unknown: send /ack first")),
            () if state.has_work() => Err(Error::conflict("messages are queued: let them run, or withdraw them")),
            () => Ok(()),
        }
    }

    async fn read_tree(&mut self) -> Result<Tree> {
        self.recorder.flush(Durability::Written).await?;
        let folder = self.folder.clone();
        blocking(move || Tree::read(&folder)).await
    }

    async fn branch(&mut self, from: u64, label: String) -> Result<()> {
        self.recorder.commit(Record::Branch { from, label }).await?;
        self.active = true;
        self.state_events.retain(|event| !matches!(event, Event::ContextUsage { .. }));
        if self.recorder.state.board.is_stale {
            let (folder, decided) = (self.folder.clone(), self.recorder.state.board.decided.clone());
            let board = blocking(move || Board::of_branch(&folder, decided)).await?;
            self.stream.emit(Event::Plan { plan: board.steps.clone() });
            self.stream.emit(board.runs_event());
            self.recorder.state.board = board;
        }
        self.resend_transcript().await
    }
}
