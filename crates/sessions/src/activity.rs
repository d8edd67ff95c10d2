//! Counts the sessions that are working, so that the daemon can stop at a moment when none is.

use tokio::sync::watch;

#[derive(Debug, Default)]
pub(crate) struct Activity(watch::Sender<Count>);

#[derive(Debug, Default)]
struct Count {
    busy: usize,
    stopped: bool,
}

/// Held by a session while it works.
#[derive(Debug)]
pub(crate) struct Busy(watch::Sender<Count>);

impl Activity {
    /// Lets a session start work, unless the daemon is stopping; its queue then waits for the next daemon.
    pub(crate) fn enter(&self) -> Option<Busy> {
        let entered = self.0.send_if_modified(|count| {
            count.busy += usize::from(!count.stopped);
            !count.stopped
        });
        entered.then(|| Busy(self.0.clone()))
    }

    pub(crate) fn stop(&self) {
        self.0.send_modify(|count| count.stopped = true);
    }

    pub(crate) async fn stop_when_idle(&self) {
        let mut changes = self.0.subscribe();
        let stop_if_idle = |count: &mut Count| {
            count.stopped |= count.busy == 0;
            count.stopped
        };
        while !self.0.send_if_modified(stop_if_idle) && changes.changed().await.is_ok() {}
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.send_modify(|count| count.busy -= 1);
    }
}
