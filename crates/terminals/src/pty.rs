//! A program on a pty: all of this crate that depends on the operating system.

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use filedescriptor::FileDescriptor;
use portable_pty::{CommandBuilder, PtySize, SlavePty, native_pty_system};
use rustix::buffer::spare_capacity;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use rustix::termios::{self, InputModes, OptionalActions, Winsize};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::signal::unix::{self as signals, SignalKind};
use tokio::time::{sleep, timeout};

use crate::size::Size;

/// How long a process has between SIGHUP and SIGKILL.
const GRACE: Duration = Duration::from_secs(1);
/// A process in uninterruptible sleep outlasts SIGKILL; nobody waits for it longer than this.
const PATIENCE: Duration = Duration::from_secs(5);
/// The end of a job that is not our child can only be polled for.
const JOB_POLL: Duration = Duration::from_millis(10);
/// Less than any system's pty holds, so a shorter read has taken all that was there.
const SHORT_READ_BYTES: usize = 256;

/// The daemon's end of a pty. Nothing on it blocks.
pub(crate) struct Pty(AsyncFd<FileDescriptor>);

/// The process that leads a pty's session.
pub(crate) struct Program {
    child: std::process::Child,
    child_ended: signals::Signal,
    /// Held so that the pty stays usable while a program has closed its own descriptors.
    _slave: Box<dyn SlavePty + Send>,
}

/// Starts a command on a new pty. It blocks.
pub(crate) fn start(mut command: CommandBuilder, directory: &Path, size: Size) -> anyhow::Result<(Pty, Program)> {
    // portable-pty would fall back to the home directory without a word.
    ensure!(directory.is_dir(), "{} is not a directory", directory.display());
    command.cwd(directory);

    let pair = native_pty_system().openpty(PtySize { rows: size.rows, cols: size.cols, ..PtySize::default() })?;
    let mut master = FileDescriptor::dup(&pair.master.as_raw_fd().context("the pty has no descriptor")?)?;
    master.set_non_blocking(true)?;
    // Backspace then erases a whole character, also in a program that has no line editor.
    let mut modes = termios::tcgetattr(&master)?;
    modes.input_modes |= InputModes::IUTF8;
    termios::tcsetattr(&master, OptionalActions::Now, &modes)?;
    let pty = Pty(watch(master, Interest::READABLE)?);

    let child_ended = signals::signal(SignalKind::child())?;
    let child: Box<dyn portable_pty::Child> = pair.slave.spawn_command(command)?;
    let child = *child.downcast().ok().context("the pty's child is not a process")?;
    Ok((pty, Program { child, child_ended, _slave: pair.slave }))
}

#[expect(deprecated, reason = "unsound only for a borrowed descriptor, and its successor is unsafe")]
fn watch(descriptor: FileDescriptor, interest: Interest) -> io::Result<AsyncFd<FileDescriptor>> {
    AsyncFd::with_interest(descriptor, interest)
}

impl Pty {
    /// Waits for output and appends it to `buffer`, within its capacity. Zero means that there will be no more.
    pub(crate) async fn read(&self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let drained_below = SHORT_READ_BYTES.min(buffer.capacity() - buffer.len());
        loop {
            let mut ready = self.0.readable().await?;
            if let Ok(read) = ready.try_io(|_| self.try_read(buffer)) {
                // A read that finds nothing waits for the kernel's worker, and an echo would wait behind it.
                if read.as_ref().is_ok_and(|length| (1..drained_below).contains(length)) {
                    ready.clear_ready();
                }
                return read;
            }
        }
    }

    pub(crate) fn try_read(&self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        Ok(rustix::io::retry_on_intr(|| rustix::io::read(self.0.get_ref(), spare_capacity(buffer)))?)
    }

    /// Calls `write` whenever the pty has room, until it no longer fails with `WouldBlock`.
    pub(crate) async fn when_writable(&self, mut write: impl FnMut() -> io::Result<()>) -> io::Result<()> {
        // Only for this while, or each key that the program reads would wake us.
        let room = watch(self.0.get_ref().try_clone().map_err(io::Error::other)?, Interest::WRITABLE)?;
        room.async_io(Interest::WRITABLE, |_| write()).await
    }

    pub(crate) fn try_write(&self, bytes: &[u8]) -> io::Result<usize> {
        Ok(rustix::io::retry_on_intr(|| rustix::io::write(self.0.get_ref(), bytes))?)
    }

    pub(crate) fn resize(&self, size: Size) -> io::Result<()> {
        let size = Winsize { ws_row: size.rows, ws_col: size.cols, ws_xpixel: 0, ws_ypixel: 0 };
        Ok(termios::tcsetwinsize(self.0.get_ref(), size)?)
    }
}

impl Program {
    /// Waits for the program's end and reaps it. There is no code if a signal ended it.
    pub(crate) async fn wait(&mut self) -> Option<i32> {
        loop {
            if let Some(status) = self.child.try_wait().ok()? {
                return status.code();
            }
            self.child_ended.recv().await?;
        }
    }

    /// Ends the program and its foreground job. A background job that ignores SIGHUP stays, as its user meant it to.
    pub(crate) async fn hang_up(&mut self, pty: &Pty) -> Option<i32> {
        let leader = Pid::from_child(&self.child);
        let job = termios::tcgetpgrp(pty.0.get_ref()).ok().filter(|group| *group != leader);
        let end_job = async {
            if let Some(job) = job {
                end_group(job, group_gone(job)).await;
            }
        };
        tokio::join!(end_group(leader, self.wait()), end_job).0.flatten()
    }
}

/// Sends a group SIGHUP, and SIGKILL unless `ended` comes in time.
async fn end_group<T>(group: Pid, ended: impl Future<Output = T>) -> Option<T> {
    // A signal fails when the group is gone already, or is another user's, as under `sudo`.
    let send = |signal| kill_process_group(group, signal).unwrap_or_default();
    let mut ended = std::pin::pin!(ended);
    send(Signal::HUP);
    send(Signal::CONT);
    if let Ok(outcome) = timeout(GRACE, &mut ended).await {
        return Some(outcome);
    }
    send(Signal::KILL);
    timeout(PATIENCE, ended).await.inspect_err(|_| tracing::warn!(?group, "processes outlived SIGKILL")).ok()
}

async fn group_gone(group: Pid) {
    while test_kill_process_group(group).is_ok() {
        sleep(JOB_POLL).await;
    }
}
