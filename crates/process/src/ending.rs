//! Ends a set of processes: politely, then not.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::members::Target;
use crate::system;

/// How long a process has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(750);
/// A process in uninterruptible sleep outlasts SIGKILL; nobody waits for it longer than this.
const PATIENCE: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Blocks until the target's processes are gone. Each round lists them anew, since they may fork meanwhile.
pub(crate) fn end(mut target: Target) {
    let began = Instant::now();
    let mut pause = FIRST_PAUSE;
    for round in 0.. {
        let mut members = target.members(&system::list(), std::process::id());
        if round == 0 {
            members.iter().for_each(|member| system::terminate(member.pid));
        } else if began.elapsed() >= GRACE {
            members.retain(|member| system::kill(member.pid));
        }
        if members.is_empty() {
            return;
        }
        if began.elapsed() >= PATIENCE {
            tracing::warn!(?members, "processes outlived SIGKILL");
            return;
        }
        // Once its parent is gone, only this list ties an unmarked child to the tree.
        members.retain(|member| !target.known.contains(member));
        target.known.extend(members);
        sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// Runs blocking work off the runtime's threads. It goes on if the caller stops waiting.
pub(crate) async fn off_thread(work: impl FnOnce() + Send + 'static) {
    if let Err(error) = tokio::task::spawn_blocking(work).await {
        tracing::warn!(%error, "ending processes was cut short");
    }
}

/// Runs blocking work from a destructor, where there may be no runtime.
pub(crate) fn in_background(work: impl FnOnce() + Send + 'static) {
    if let Err(error) = std::thread::Builder::new().name("end-processes".to_owned()).spawn(work) {
        tracing::warn!(%error, "cannot start a thread to end processes");
    }
}
