//! The one seam to the operating system: listing, starting and signalling processes.

#[cfg(target_os = "linux")]
mod procfs;
#[cfg(any(test, not(target_os = "linux")))]
mod ps;

#[cfg(target_os = "linux")]
pub(crate) use procfs::{boot, list, started};
#[cfg(not(target_os = "linux"))]
pub(crate) use ps::{boot, list, started};
use rustix::process::{Pid, Signal, kill_process, setsid, test_kill_process_group};
use serde::{Deserialize, Serialize};
use tokio::process::Command;

/// Names one process for good: a pid alone is reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub(crate) pid: u32,
    /// Hundredths of a second from an origin that holds for one boot.
    pub(crate) started: u64,
}

/// One row of the system's process table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Process {
    pub(crate) id: Identity,
    pub(crate) parent: u32,
    /// The leader of its session, or of its process group where sessions can't be listed.
    pub(crate) leader: u32,
    pub(crate) zombie: bool,
    pub(crate) marks: String,
}

/// Gives the child a session of its own, so that a prompt on `/dev/tty` fails at once instead of hanging.
#[allow(unsafe_code, reason = "stable Rust has no other way to call setsid between fork and exec")]
pub(crate) fn detach(command: &mut Command) {
    // SAFETY: the closure makes one async-signal-safe system call and allocates nothing.
    unsafe { command.pre_exec(|| setsid().map(drop).map_err(Into::into)) };
}

/// Asks a process to end, waking it first if it is stopped.
pub(crate) fn terminate(pid: u32) {
    signal(pid, Signal::TERM);
    signal(pid, Signal::CONT);
}

pub(crate) fn interrupt(pid: u32) {
    signal(pid, Signal::INT);
}

/// Ends a process at once; false if it is gone or not ours to end.
pub(crate) fn kill(pid: u32) -> bool {
    signal(pid, Signal::KILL)
}

pub(crate) fn group_exists(leader: u32) -> bool {
    to_pid(leader).is_some_and(|leader| test_kill_process_group(leader).is_ok())
}

fn signal(pid: u32, signal: Signal) -> bool {
    to_pid(pid).is_some_and(|pid| kill_process(pid, signal).is_ok())
}

fn to_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(pid).ok()?)
}
