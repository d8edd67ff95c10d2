//! Shows the turn of a message that `send` has had admitted, until its fate is known.

use jucode_client::{Snapshot, Update};
use jucode_protocol::{AdmissionState, Event, Interrupt, Outcome, Unqueue};

use super::{live::Live, turn::Turn};

/// Why there is nothing more to wait for.
enum End {
    Turn(Outcome),
    /// The turn's end was in no event that arrived, as after a restart of the daemon.
    Missed(Outcome, Option<String>),
    Withdrawn,
    Blocked,
    Closed,
}

/// How far a Ctrl-C has been acted on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    NotAsked,
    Asked,
    Withdrawing,
    Interrupting,
}

/// One message on its way through a session.
pub(super) struct Streamer<'a> {
    live: Live<'a>,
    turn: Turn,
    key: String,
    stop: Stop,
    told_of_queue: bool,
    end: Option<End>,
    /// The turn has been shown to its end, so whatever follows is another's.
    is_shown: bool,
}

impl<'a> Streamer<'a> {
    pub(super) fn new(live: Live<'a>, turn: Turn, key: String) -> Self {
        Self { live, turn, key, stop: Stop::NotAsked, told_of_queue: false, end: None, is_shown: false }
    }

    /// Shows the turn, and tells whether it completed.
    pub(super) async fn run(mut self) -> anyhow::Result<bool> {
        loop {
            let update = match self.end.take() {
                None => self.live.next().await?,
                Some(end) if self.is_shown => return Ok(self.conclude(end)),
                // The end was learnt by asking, and the events that came before the answer are still to be shown.
                Some(end) => match self.live.buffered() {
                    None => return Ok(self.conclude(end)),
                    update => {
                        self.end = Some(end);
                        update
                    }
                },
            };
            match update {
                Some(Update::Snapshot(snapshot)) => self.catch_up(snapshot).await?,
                Some(Update::Event { seq, event }) => self.show(seq, &event).await?,
                Some(Update::Closed) => {
                    self.ask_fate(Some(End::Closed), None).await?;
                }
                Some(Update::Disconnected | Update::Reconnected) => {}
                None => self.ask_to_stop().await?,
            }
            if self.end.is_none() {
                self.tell_of_queue();
                self.pursue_stop().await?;
            }
        }
    }

    async fn show(&mut self, seq: u64, event: &Event) -> anyhow::Result<()> {
        self.turn.observe(event);
        let concerns_it = match event {
            // What is said of a message, such as that an image is left out, comes before it joins the queue.
            Event::Info { .. } => !self.turn.is_queued(),
            Event::ActionDeferred(_) | Event::ToolUncertain { .. } => true,
            _ => false,
        };
        if self.turn.has_started() || concerns_it {
            self.live.view.event(Some(seq), event);
        }
        match event {
            Event::TurnEnded { outcome, .. } if self.turn.has_started() => {
                (self.end, self.is_shown) = (Some(End::Turn(*outcome)), true);
            }
            Event::Unqueued { .. } | Event::TurnEnded { .. } if !self.turn.has_started() => {
                self.ask_fate(None, None).await?;
            }
            Event::ToolUncertain { .. } => {
                self.ask_fate(Some(End::Blocked), None).await?;
            }
            _ => {}
        }
        Ok(())
    }

    async fn catch_up(&mut self, Snapshot { watching, items, continues, events }: Snapshot) -> anyhow::Result<()> {
        let is_blocked = events.iter().any(|event| matches!(event, Event::ToolUncertain { .. }));
        let state = self.ask_fate(is_blocked.then_some(End::Blocked), watching.failure).await?;
        let continues = continues && self.turn.has_started();
        let share = self.turn.share(&items, watching.execution_id.as_deref(), state);
        if !share.is_empty() {
            self.live.view.items(share, continues);
        }
        let is_running = self.turn.is_running(watching.execution_id.as_deref(), state);
        self.is_shown = self.turn.has_started() && !is_running;
        for event in &events {
            self.turn.observe(event);
            if matches!(event, Event::ToolUncertain { .. }) || is_running && matches!(event, Event::ToolStart { .. }) {
                self.live.view.event(None, event);
            }
        }
        Ok(())
    }

    /// Asks the daemon about the message, and ends the wait if that is over, or is stuck in the queue as given.
    async fn ask_fate(&mut self, stuck: Option<End>, failure: Option<String>) -> anyhow::Result<AdmissionState> {
        let state = self.live.follower.admission(&self.key).await?.state;
        self.end = match state {
            AdmissionState::Unknown => anyhow::bail!("the session no longer knows the message"),
            AdmissionState::Queued => stuck,
            AdmissionState::Running => None,
            AdmissionState::Withdrawn => Some(End::Withdrawn),
            AdmissionState::Completed => Some(End::Missed(Outcome::Completed, None)),
            AdmissionState::Failed => Some(End::Missed(Outcome::Failed, failure)),
            AdmissionState::Interrupted => Some(End::Missed(Outcome::Interrupted, None)),
            AdmissionState::NeedsInput => Some(End::Missed(Outcome::NeedsInput, None)),
        };
        Ok(state)
    }

    fn tell_of_queue(&mut self) {
        if self.turn.is_queued() && !std::mem::replace(&mut self.told_of_queue, true) {
            self.live.view.aside("Queued behind the running turn.");
        }
    }

    async fn ask_to_stop(&mut self) -> std::io::Result<()> {
        self.stop = Stop::Asked;
        let (view, notice) = (&mut self.live.view, "Stopping… Ctrl-C again leaves at once.");
        if view.screen.is_shared() {
            view.screen.status(notice)
        } else {
            view.aside(notice)
        }
        view.screen.flush().await
    }

    /// Withdraws the message or interrupts its turn. If it starts while it is being withdrawn, both happen.
    async fn pursue_stop(&mut self) -> anyhow::Result<()> {
        let session = || self.live.view.session.id.clone();
        match self.stop {
            Stop::Asked | Stop::Withdrawing if self.turn.has_started() => {
                let interrupt = Interrupt { session: session() };
                if self.live.attempt(&interrupt).await? {
                    self.stop = Stop::Interrupting;
                }
            }
            Stop::Asked => {
                let execution_id = Some(self.turn.execution_id().to_owned());
                let unqueue = Unqueue { session: session(), index: None, execution_id };
                if self.live.attempt(&unqueue).await? {
                    self.stop = Stop::Withdrawing;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn conclude(mut self, end: End) -> bool {
        let view = &mut self.live.view;
        view.end_reply();
        if let End::Missed(outcome, failure) = &end {
            view.event(
                None,
                &Event::TurnEnded { execution_id: self.turn.execution_id().to_owned(), outcome: *outcome },
            );
            match outcome {
                Outcome::Failed => view.error(failure.as_deref().unwrap_or("the turn failed")),
                Outcome::Interrupted => view.warn("The turn was interrupted."),
                Outcome::Completed | Outcome::NeedsInput => {}
            }
        }
        match end {
            End::Turn(Outcome::Completed) | End::Missed(Outcome::Completed, _) => return true,
            End::Turn(Outcome::NeedsInput) | End::Missed(Outcome::NeedsInput, _) => {
                view.warn("The agent needs your answer.")
            }
            End::Turn(_) | End::Missed(..) => {}
            End::Withdrawn => view.warn("The message was withdrawn before it ran."),
            End::Blocked => view.warn("Your message stays queued, and runs then."),
            End::Closed => view.warn("The session was closed. Your message stays queued, and runs when it reopens."),
        }
        false
    }
}
