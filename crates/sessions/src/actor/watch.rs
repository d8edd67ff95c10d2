//! Attendance, and bringing a client up to date by replay or by snapshot.

use jucode_outbox::{Client, Reply, Text};
use jucode_protocol::{Event, Gap, ReplayBegin, ReplayEnd, Result, Watch, Watching, encode_event};
use jucode_store::{Durability, blocking};

use super::{Actor, reports::start_event};
use crate::transcript::{self, Query};

impl Actor {
    /// No event is numbered between the reply and the last frame here, so live events follow with no hole or overlap.
    pub(super) async fn watch(&mut self, client: &Client, op: Watch, reply: Reply<Watching>) {
        let frames = match self.catch_up(&op).await {
            Ok(frames) => frames,
            Err(error) => return reply.send(Err(error)),
        };
        client.set_watching(&self.id, true);
        // A client that left while this waited has already been through the sessions that it watched.
        if client.is_closing() {
            return reply.send(Ok(self.watching(false)));
        }
        let first = self.watchers.insert(client.id()) && self.watchers.len() == 1;
        self.show_row();
        if first {
            self.stream.emit(Event::Attended { attended: true });
        }
        reply.send_then(Ok(self.watching(true)), || {
            frames.into_iter().for_each(|frame| client.send(frame));
            self.stream.flush();
        });
        self.advance().await;
    }

    pub(super) async fn unwatch(&mut self, client: &Client) -> Watching {
        client.set_watching(&self.id, false);
        if self.watchers.remove(&client.id()) && self.watchers.is_empty() {
            self.stream.emit(Event::Attended { attended: false });
            self.defer_approvals().await;
        }
        self.watching(false)
    }

    fn watching(&self, watching: bool) -> Watching {
        let state = &self.recorder.state;
        let turn = state.turn.as_ref().filter(|_| self.is_running());
        Watching {
            session: self.id.clone(),
            watching,
            epoch: self.shared.epoch.clone(),
            seq: self.stream.seq(),
            state: Some(self.session_state()),
            execution_id: turn.map(|running| running.turn.execution_id.clone()),
            failure: state.last_error.clone().filter(|_| turn.is_none()),
        }
    }

    async fn catch_up(&mut self, op: &Watch) -> Result<Vec<Text>> {
        self.check_hosted()?;
        self.peek_if_closed().await?;
        let session = &self.id;
        let same_epoch = op.epoch.as_ref() == Some(&self.shared.epoch);
        if let Some(missed) = op.after.filter(|_| same_epoch).and_then(|after| self.stream.since(after)) {
            let (begin, end) = (ReplayBegin { session: session.clone() }, ReplayEnd { session: session.clone() });
            return Ok([Text::of(&begin)].into_iter().chain(missed.cloned()).chain([Text::of(&end)]).collect());
        }
        let gap = op.after.map(|_| Text::of(&Gap { session: session.clone() }));
        Ok(gap.into_iter().chain(self.snapshot(op.tail).await?).collect())
    }

    async fn snapshot(&mut self, tail: Option<usize>) -> Result<Vec<Text>> {
        self.save_draft();
        // While the disk refuses writes, the transcript is what it holds; the step's next write tells of that.
        let _ = self.recorder.flush(Durability::Written).await;
        let (before, after) = (self.events_before_transcript(), self.events_after_transcript());
        let query = Query { before: None, limit: tail, draft: self.recorder.state.draft.clone() };
        let (folder, session) = (self.folder.clone(), self.id.clone());
        blocking(move || {
            let (items, cursor) = transcript::read(&folder, query)?;
            let events = before.into_iter().chain([Event::Transcript { items, before: cursor }]).chain(after);
            Ok(events.map(|event| encode_event(&session, None, &event).into()).collect())
        })
        .await
    }

    fn events_before_transcript(&self) -> Vec<Event> {
        let mut events = match self.is_open() {
            true => self.state_events.clone(),
            false => {
                self.recorder.state.options.approval_mode.map(|mode| Event::ApprovalMode { mode }).into_iter().collect()
            }
        };
        events.extend(self.recorder.state.board.events());
        events
    }

    fn events_after_transcript(&self) -> Vec<Event> {
        let mut events = Vec::new();
        if self.is_running() {
            events.push(Event::status("streaming"));
            for call in &self.recorder.state.running_tools {
                events.push(start_event(call));
                events.extend(self.tool_updates.get(&call.call_id).cloned());
            }
            events.extend(self.subagent_call_events());
            events.extend(self.plan_draft.as_deref().cloned());
        }
        events.extend(self.recorder.state.board.plan_event());
        events.extend(self.queue_event());
        events.extend(self.approvals.iter().map(|open| Event::ApprovalRequest(open.card.clone())));
        events.extend(self.blocked_events());
        events.push(Event::Attended { attended: true });
        events
    }
}
