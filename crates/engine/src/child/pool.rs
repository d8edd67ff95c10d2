//! Keeps the number of live engine processes within `max_live_engines`, by asking idle ones to stop.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

/// How long a new process waits for an idle one to make room.
const ROOM_DEADLINE: Duration = Duration::from_secs(5);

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
    live: Vec<Member>,
    limit: usize,
}

struct Member {
    ask_to_stop: Arc<Notify>,
    idle_since: Option<Instant>,
    asked: bool,
}

impl Members {
    /// Asks the longest idle to stop until that would be enough. Returns whether any is still to go.
    fn trim(&mut self) -> bool {
        while self.live.iter().filter(|member| !member.asked).count() > self.limit {
            let idle = self.live.iter_mut().filter(|member| !member.asked && member.idle_since.is_some());
            let Some(longest) = idle.min_by_key(|member| member.idle_since) else { break };
            longest.asked = true;
            longest.ask_to_stop.notify_one();
        }
        self.live.len() > self.limit && self.live.iter().any(|member| member.asked)
    }
}

impl Pool {
    /// Makes room for a process. If none is idle it goes past the limit, since work never waits for other work.
    pub(super) async fn seat(&self, limit: usize) -> Seat {
        let seat = Seat { pool: self.0.clone(), ask_to_stop: Arc::default() };
        {
            let mut members = self.0.members.lock();
            members.limit = limit;
            members.live.push(Member { ask_to_stop: seat.ask_to_stop.clone(), idle_since: None, asked: false });
        }
        let room = async {
            loop {
                let changed = self.0.changed.notified();
                if !self.0.members.lock().trim() {
                    break;
                }
                changed.await;
            }
        };
        let _ = tokio::time::timeout(ROOM_DEADLINE, room).await;
        seat
    }
}

/// A live process's place in the pool.
pub(super) struct Seat {
    pool: Arc<Shared>,
    ask_to_stop: Arc<Notify>,
}

impl Seat {
    /// Says since when the process could stop, or that it can't. This also declines a request to stop.
    pub(super) fn set_idle(&self, since: Option<Instant>) {
        let mut members = self.pool.members.lock();
        if let Some(own) = members.live.iter_mut().find(|member| Arc::ptr_eq(&member.ask_to_stop, &self.ask_to_stop)) {
            (own.idle_since, own.asked) = (since, false);
        }
        members.trim();
        self.pool.changed.notify_waiters();
    }

    pub(super) async fn asked_to_stop(&self) {
        loop {
            self.ask_to_stop.notified().await;
            let members = self.pool.members.lock();
            if members.live.iter().any(|member| member.asked && Arc::ptr_eq(&member.ask_to_stop, &self.ask_to_stop)) {
                return;
            }
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.pool.members.lock().live.retain(|member| !Arc::ptr_eq(&member.ask_to_stop, &self.ask_to_stop));
        self.pool.changed.notify_waiters();
    }
}
