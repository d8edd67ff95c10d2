//! Keeps the number of live engine processes within `max_live_engines`, by asking idle ones to stop.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, timeout, timeout_at},
};

/// How long a new process waits for an idle one to make room.
const ROOM_DEADLINE: Duration = Duration::from_secs(5);
/// How long a process that went past the limit may wait for its first turn, unless another needs its place.
const FIRST_TURN_DEADLINE: Duration = Duration::from_secs(10);

/// The live processes of all engines. Clones share them.
#[derive(Clone, Default)]
pub struct Pool(Arc<Shared>);

#[derive(Default)]
struct Shared {
    members: Mutex<Members>,
    changed: Notify,
}

#[derive(Default)]
struct Members {
    live: BTreeMap<u64, Member>,
    last_id: u64,
    limit: usize,
}

#[derive(Default)]
struct Member {
    waits_for_room: bool,
    idle_since: Option<Instant>,
    has_worked: bool,
}

impl Members {
    /// Those that are to stop: the longest idle, as many as there are too many.
    fn surplus(&self) -> Vec<u64> {
        let mut idle: Vec<_> = self.live.iter().filter_map(|(id, member)| Some((member.idle_since?, *id))).collect();
        idle.sort_unstable();
        idle.into_iter().take(self.live.len().saturating_sub(self.limit)).map(|(_, id)| id).collect()
    }
}

impl Pool {
    /// Makes room for a process. If none is idle it goes past the limit, since work never waits for other work.
    pub(super) async fn seat(&self, limit: usize) -> Seat {
        let id = {
            let mut members = self.0.members.lock();
            (members.limit, members.last_id) = (limit, members.last_id + 1);
            members.last_id
        };
        let seat = Seat { pool: self.0.clone(), id };
        seat.change(|own| own.waits_for_room = true);
        let _ = timeout(ROOM_DEADLINE, seat.until(|members| members.surplus().is_empty())).await;
        seat.change(|own| own.waits_for_room = false);
        seat
    }
}

/// A live process's place in the pool.
pub(super) struct Seat {
    pool: Arc<Shared>,
    id: u64,
}

impl Seat {
    /// Says since when the process could stop, or that it can't.
    pub(super) fn set_idle(&self, since: Option<Instant>) {
        self.change(|own| (own.idle_since, own.has_worked) = (since, own.has_worked || since.is_none()));
    }

    /// Waits until the process, idle since this time, is one too many. Safe to cancel.
    pub(super) async fn asked_to_stop(&self, idle_since: Instant) {
        let is_surplus = |members: &Members| members.surplus().contains(&self.id);
        let is_due = |members: &Members| {
            members
                .live
                .iter()
                .any(|(id, member)| if *id == self.id { member.has_worked } else { member.waits_for_room })
        };
        let at_once = self.until(|members| is_surplus(members) && is_due(members));
        if timeout_at(idle_since + FIRST_TURN_DEADLINE, at_once).await.is_err() {
            self.until(is_surplus).await;
        }
    }

    fn change(&self, change: impl FnOnce(&mut Member)) {
        change(self.pool.members.lock().live.entry(self.id).or_default());
        self.pool.changed.notify_waiters();
    }

    async fn until(&self, holds: impl Fn(&Members) -> bool) {
        loop {
            let changed = self.pool.changed.notified();
            if holds(&self.pool.members.lock()) {
                return;
            }
            changed.await;
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.pool.members.lock().live.remove(&self.id);
        self.pool.changed.notify_waiters();
    }
}
