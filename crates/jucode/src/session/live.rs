//! What `send` and `watch` share: following a session while listening to the keyboard.

use jucode_client::{Daemon, Error, FollowOptions, Follower, Update};
use jucode_protocol::Op;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::display::{
    approvals::{Answer, Approvals},
    keyboard::Keyboard,
    view::View,
};

/// A followed session on the screen.
pub(super) struct Live<'a> {
    pub(super) follower: Follower,
    pub(super) view: View<'a>,
    approvals: Approvals,
    ctrl_c: Signal,
}

impl<'a> Live<'a> {
    /// Starts to follow. It attends only if there is a terminal to ask at.
    pub(super) async fn start(daemon: &Daemon, view: View<'a>, history: bool) -> anyhow::Result<Self> {
        let keyboard = Keyboard::open();
        let options = FollowOptions { attend: keyboard.is_some(), history };
        let follower = Follower::start(daemon.clone(), view.session.id.clone(), options).await?;
        Ok(Self { follower, view, approvals: Approvals::new(keyboard), ctrl_c: signal(SignalKind::interrupt())? })
    }

    /// The next update, or nothing for Ctrl-C. Approvals are asked about and answered meanwhile.
    pub(super) async fn next(&mut self) -> anyhow::Result<Option<Update>> {
        loop {
            if let Some(update) = self.buffered() {
                return Ok(Some(update));
            }
            self.approvals.ask(&mut self.view)?;
            self.view.screen.flush().await?;
            tokio::select! {
                update = self.follower.next() => return Ok(Some(self.observe(update?))),
                answer = self.approvals.answer() => self.act_on(answer).await?,
                _ = self.ctrl_c.recv() => {
                    self.view.screen.echoed();
                    self.approvals.forget();
                    return Ok(None);
                }
            }
        }
    }

    /// The oldest unread update of those that came before the last reply.
    pub(super) fn buffered(&mut self) -> Option<Update> {
        self.follower.buffered().map(|update| self.observe(update))
    }

    /// Sends an op once, and tells whether the daemon answered. A refusal is shown and ends nothing.
    pub(super) async fn attempt<O: Op>(&mut self, op: &O) -> anyhow::Result<bool> {
        match self.follower.call(op).await {
            Ok(_) => {}
            Err(Error::Refused(refusal)) => self.view.warn(&refusal.message),
            Err(Error::Lost(_)) => return Ok(false),
            Err(error) => return Err(error.into()),
        }
        Ok(true)
    }

    fn observe(&mut self, update: Update) -> Update {
        match &update {
            Update::Snapshot(snapshot) => self.approvals.reset(&snapshot.events, &mut self.view),
            Update::Event { event, .. } => self.approvals.observe(event, &mut self.view),
            Update::Disconnected => self.view.warn("Lost the connection to the daemon. Trying again…"),
            Update::Reconnected => self.view.aside("Connected again."),
            Update::Closed => {}
        }
        update
    }

    async fn act_on(&mut self, answer: Answer) -> anyhow::Result<()> {
        match answer {
            Answer::Decide { decision, always } => {
                self.view.screen.answered();
                let Some(approve) = self.approvals.op(&self.view.session.id, decision, always) else { return Ok(()) };
                if self.attempt(&approve).await? {
                    self.approvals.settle();
                }
            }
            Answer::Later => {
                self.approvals = Approvals::new(None);
                self.follower.stop_attending();
                self.view.aside("No more questions here: approvals are put off.");
            }
            Answer::Unclear => self.view.screen.answered(),
        }
        Ok(())
    }
}
