//! Reads a message, and answers at the terminal even when standard input is a pipe.

use std::{
    ffi::CStr,
    io::{self, IsTerminal},
};

use anyhow::{Context, ensure};
use jucode_protocol::limits;
use rustix::{
    fs::{Mode, OFlags},
    termios::{self, QueueSelector},
};
use tokio::{io::AsyncReadExt, net::unix::pipe::Receiver};

use super::screen::Screen;

/// The longest line that a terminal delivers.
const LINE_BYTES: usize = 4096;

/// The terminal that shows standard error.
pub(crate) struct Keyboard(Receiver);

impl Keyboard {
    /// The keyboard, unless there is no terminal or this is a background job, which a read would stop.
    pub(crate) fn open() -> Option<Self> {
        let shown = io::stderr();
        if !shown.is_terminal() || termios::tcgetpgrp(&shown).is_ok_and(|group| group != rustix::process::getpgrp()) {
            return None;
        }
        // Opened anew, because the shell shares the flags of an inherited descriptor.
        let open = |path: &CStr| {
            let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
            Receiver::from_owned_fd_unchecked(rustix::fs::open(path, flags, Mode::empty()).ok()?).ok()
        };
        termios::ttyname(&shown, Vec::new()).ok().and_then(|name| open(&name)).or_else(|| open(c"/dev/tty")).map(Self)
    }

    /// Forgets what was typed so far, so that it can't answer a question that nobody has seen.
    pub(crate) fn discard(&self) -> io::Result<()> {
        Ok(termios::tcflush(&self.0, QueueSelector::IFlush)?)
    }

    /// Waits for a line. There is none after Ctrl-D, or once the terminal is gone.
    pub(crate) async fn line(&self) -> Option<String> {
        let mut line = [0; LINE_BYTES];
        loop {
            self.0.readable().await.ok()?;
            match self.0.try_read(&mut line) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                Ok(0) | Err(_) => return None,
                Ok(bytes) => return Some(String::from_utf8_lossy(&line[..bytes]).into_owned()),
            }
        }
    }
}

/// Reads a message from standard input.
pub(crate) async fn read_message(screen: &mut Screen) -> anyhow::Result<String> {
    if io::stdin().is_terminal() {
        screen.note("Type the message, then Ctrl-D on an empty line.");
        screen.flush().await?;
    }
    let mut bytes = Vec::new();
    let mut stdin = tokio::io::stdin().take(limits::MESSAGE_BYTES as u64 + 1);
    stdin.read_to_end(&mut bytes).await.context("can't read the message from stdin")?;
    ensure!(bytes.len() <= limits::MESSAGE_BYTES, "a message may be at most {} MiB", limits::MESSAGE_BYTES >> 20);
    Ok(String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned())
}
