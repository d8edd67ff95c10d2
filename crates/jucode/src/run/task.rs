//! Drives the open session until it has nothing more to do, and shows what it does.

use std::io;

use jucode_engine::Folder;
use jucode_outbox::Text;
use jucode_protocol::{AckInterrupted, Error, Event, Outcome, Result, SessionId, SlashCommand, UserMessage};
use jucode_sessions::Standing;

use super::{
    ending::{Ending, Status},
    records::Records,
};
use crate::{
    display::{
        approvals::{Answer, Approvals},
        keyboard::Keyboard,
        view::View,
    },
    front::{Front, Heard, next_signal},
};

/// What the command line asks for.
pub(super) struct Work {
    pub(super) prompt: Option<String>,
    pub(super) images: Vec<String>,
    pub(super) compact: bool,
    pub(super) acknowledge: bool,
}

pub(super) struct Task<'a> {
    front: Front,
    session: SessionId,
    view: View<'a>,
    approvals: Approvals,
    /// With `--json`, these are printed in place of the view.
    records: Option<Records>,
    has_run_a_turn: bool,
    /// The reader was too slow for some of the events.
    has_gap: bool,
    /// The latest `error` event.
    failure: Option<Error>,
    /// The latest `info` event.
    notice: String,
}

impl<'a> Task<'a> {
    pub(super) fn new(front: Front, view: View<'a>, keyboard: Option<Keyboard>, records: Option<Records>) -> Self {
        Self {
            front,
            session: view.session.id.clone(),
            view,
            approvals: Approvals::new(keyboard),
            records,
            has_run_a_turn: false,
            has_gap: false,
            failure: None,
            notice: String::new(),
        }
    }

    /// Does the work unless `stop` comes first, then closes the session.
    pub(super) async fn finish(mut self, work: Work, stop: impl Future<Output = ()>) -> Ending {
        let ending = tokio::select! {
            ending = self.work(work) => ending.unwrap_or_else(|error| Ending::failed(&error)),
            () = stop => {
                self.view.screen.echoed();
                Ending::new(Status::Cancelled, "Cancelled.")
            }
        };
        tokio::select! {
            () = self.front.stop() => {}
            () = next_signal() => {}
        }
        self.hear(self.front.waiting());
        if let Some(records) = &mut self.records {
            records.finish(self.view.screen);
        }
        self.view.end_reply();
        ending.of(self.session.clone(), Folder::of(&self.front.home, &self.session))
    }

    async fn work(&mut self, work: Work) -> Result<Ending> {
        let session = self.session.clone();
        if work.acknowledge {
            self.front.ask(AckInterrupted { session: session.clone() }).await?;
        }
        // What an earlier process left queued goes first.
        // A blocked session is given no prompt: it would run later, unasked.
        let mut standing = self.settle().await?;
        if !standing.uncertain.is_empty() {
            return Ok(Ending::blocked(standing.uncertain));
        }
        if work.compact {
            self.failure = None;
            self.front.ask(SlashCommand { session: session.clone(), input: "/compact".to_owned() }).await?;
            self.settle().await?;
            if let Some(failure) = self.failure.take() {
                return Ok(Ending::new(Status::Error, &failure.message).shown());
            }
        }
        match (work.prompt, standing.outcome) {
            (Some(content), _) => {
                self.front.ask(UserMessage { images: Some(work.images), ..UserMessage::new(session, content) }).await?;
                standing = self.settle().await?;
            }
            (None, _) if work.compact => return Ok(Ending::new(Status::Compacted, &self.notice).shown()),
            (None, Some(Outcome::Failed | Outcome::Interrupted)) if !self.has_run_a_turn => {
                self.front.sessions.retry(&session).await?;
                standing = self.settle().await?;
            }
            (None, _) => {}
        }
        if standing.queued > 0 {
            return Err(self.failure.take().unwrap_or_else(|| Error::internal("the session closed with work undone")));
        }
        let ending = Ending::after(standing, self.front.sessions.last_turn(&self.session).await?);
        Ok(if self.has_run_a_turn && !self.has_gap { ending.shown() } else { ending })
    }

    /// Shows events until the session is at rest.
    async fn settle(&mut self) -> Result<Standing> {
        loop {
            let standing = self.front.sessions.standing(&self.session).await?;
            let has_changed = self.hear(self.front.waiting());
            if !standing.working {
                return Ok(standing);
            }
            while !has_changed && !self.next().await.map_err(|error| Error::unavailable(error.to_string()))? {}
        }
    }

    /// Waits for frames or for an answer, and returns whether the session may have come to rest.
    async fn next(&mut self) -> io::Result<bool> {
        self.approvals.ask(&mut self.view)?;
        // The task goes on for a reader who has left: the journal has it all.
        let _ = self.view.screen.flush().await;
        tokio::select! {
            frames = self.front.frames() => match frames {
                Ok(frames) => return Ok(self.hear(frames)),
                Err(_) => {
                    self.front.rejoin();
                    self.has_gap = true;
                    self.view.end_reply();
                    self.view.warn("Some output is left out, since it was read too slowly. The whole answer follows.");
                    self.act_on(Answer::Later).await;
                    return Ok(true);
                }
            },
            answer = self.approvals.answer() => self.act_on(answer).await,
        }
        Ok(false)
    }

    async fn act_on(&mut self, answer: Answer) {
        let done = match answer {
            Answer::Decide { decision, always } => {
                self.view.screen.answered();
                let Some(approve) = self.approvals.op(&self.session, decision, always) else { return };
                self.approvals.settle();
                self.front.ask(approve).await
            }
            Answer::Later => {
                self.approvals = Approvals::new(None);
                self.front.sessions.attend(&self.session, false).await
            }
            Answer::Unclear => return self.view.screen.answered(),
        };
        done.err().inspect(|error| self.view.warn(&error.message));
    }

    /// Shows frames, and returns whether the session may have come to rest.
    fn hear(&mut self, frames: Vec<Text>) -> bool {
        let mut has_changed = false;
        for heard in frames.into_iter().filter_map(Heard::read) {
            match heard {
                Heard::Event(_, event) => {
                    has_changed |= self.observe(&event);
                    self.show(&event);
                }
                Heard::Closed(_) => has_changed = true,
            }
        }
        if let Some(records) = &mut self.records {
            records.catch_up(self.view.screen);
        }
        has_changed
    }

    fn observe(&mut self, event: &Event) -> bool {
        match event {
            Event::TurnStarted { .. } => self.has_run_a_turn = true,
            Event::Error { message, code, .. } => self.failure = Some(Error { code: *code, message: message.clone() }),
            Event::Info { message } => {
                self.notice.clone_from(message);
                return false;
            }
            Event::TurnEnded { .. } | Event::ActionDecided { .. } => {}
            _ => return false,
        }
        true
    }

    fn show(&mut self, event: &Event) {
        if let Some(records) = &mut self.records {
            return records.event(event, self.view.screen);
        }
        match event {
            // The ending says what to do about these, without a daemon.
            Event::ToolUncertain { .. } | Event::ActionDeferred(_) => {}
            Event::Info { message } if message.contains("/ack") => {}
            Event::TrustPrompt { .. } => {
                self.view.aside("This project's skills and commands are left out until you trust it, in `jucode`.");
            }
            event => {
                self.approvals.observe(event, &mut self.view);
                self.view.event(None, event);
            }
        }
    }
}
