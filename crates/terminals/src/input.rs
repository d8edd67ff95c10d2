//! What a client types, on its way to the program.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use jucode_protocol::{Error, Result, limits::TERMINAL_INPUT_BYTES};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::pty::Pty;

/// The input that the pty had no room for.
#[derive(Default)]
pub(crate) struct Input {
    waiting: Mutex<VecDeque<u8>>,
    backed_up: Notify,
    typed: AtomicBool,
}

impl Input {
    /// Writes at once what the pty takes and queues the rest. Past the limit, none of `bytes` is written.
    pub(crate) fn write(&self, pty: &Pty, bytes: &[u8]) -> Result<()> {
        let mut waiting = self.waiting.lock();
        if waiting.len() + bytes.len() > TERMINAL_INPUT_BYTES {
            return Err(Error::too_large(format!(
                "the terminal's program is not reading, and at most {} MiB of input may wait for it",
                TERMINAL_INPUT_BYTES >> 20
            )));
        }
        self.typed.store(true, Ordering::SeqCst);
        let written = if waiting.is_empty() { pty.try_write(bytes).unwrap_or(0) } else { 0 };
        if written < bytes.len() {
            waiting.extend(&bytes[written..]);
            self.backed_up.notify_one();
        }
        Ok(())
    }

    /// Whether anything was typed since the last call.
    pub(crate) fn take_typed(&self) -> bool {
        self.typed.swap(false, Ordering::SeqCst)
    }

    /// Writes the queue as the program reads.
    pub(crate) async fn pump(&self, pty: &Pty) -> Infallible {
        loop {
            self.backed_up.notified().await;
            if let Err(error) = pty.when_writable(|| self.flush(pty)).await {
                tracing::debug!(%error, "a terminal takes no more input");
                *self.waiting.lock() = VecDeque::new();
            }
        }
    }

    fn flush(&self, pty: &Pty) -> io::Result<()> {
        let mut waiting = self.waiting.lock();
        while !waiting.is_empty() {
            match pty.try_write(waiting.as_slices().0)? {
                0 => return Err(io::ErrorKind::WouldBlock.into()),
                written => drop(waiting.drain(..written)),
            }
        }
        waiting.shrink_to_fit();
        Ok(())
    }
}
