//! A `jucode session` command that is still running, on pipes or on a terminal.

use std::os::fd::OwnedFd;
use std::process::Stdio;

use jucode_testkit::{Daemon, PATIENCE, Signal, within};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::net::unix::pipe::Receiver;
use tokio::process::{Child, Command};

/// What a program has printed on one stream.
pub(super) struct Printed {
    source: Box<dyn AsyncRead + Unpin>,
    bytes: Vec<u8>,
    /// The end of the text that was last waited for.
    seen: usize,
}

impl Printed {
    fn new(source: impl AsyncRead + Unpin + 'static) -> Self {
        Self { source: Box::new(source), bytes: Vec::new(), seen: 0 }
    }

    /// Waits for a text that comes after the last one waited for.
    pub(super) async fn until(&mut self, text: &str) {
        loop {
            if let Some(at) = self.bytes[self.seen..].windows(text.len()).position(|part| part == text.as_bytes()) {
                self.seen += at + text.len();
                return;
            }
            assert!(self.read().await, "{text:?} is not in {:?}", self.text());
        }
    }

    async fn read(&mut self) -> bool {
        matches!(tokio::time::timeout(PATIENCE, self.source.read_buf(&mut self.bytes)).await, Ok(Ok(1..)))
    }

    async fn rest(mut self) -> String {
        while self.read().await {}
        self.text()
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

/// How a program ended.
#[derive(Debug)]
pub(super) struct Ended {
    pub(super) code: i32,
    pub(super) out: String,
    pub(super) err: String,
}

pub(super) struct Program {
    child: Child,
    pub(super) out: Printed,
    /// Standard error, or the terminal.
    pub(super) err: Printed,
    keys: Option<OwnedFd>,
}

pub(super) fn command(daemon: &Daemon, arguments: &[&str]) -> Command {
    daemon.command(&[&["session"], arguments].concat())
}

impl Program {
    pub(super) fn start(daemon: &Daemon, arguments: &[&str]) -> Self {
        Self::spawn(&mut command(daemon, arguments))
    }

    pub(super) fn spawn(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let out = child.stdout.take().map_or_else(|| Printed::new(tokio::io::empty()), Printed::new);
        Self { out, err: Printed::new(child.stderr.take().unwrap()), child, keys: None }
    }

    /// Starts it with standard input and standard error on a new terminal.
    pub(super) fn at_terminal(command: &mut Command) -> Self {
        let keys = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&keys, rustix::io::FdFlags::CLOEXEC).unwrap();
        rustix::fs::fcntl_setfl(&keys, OFlags::NONBLOCK).unwrap();
        pty::grantpt(&keys).and_then(|()| pty::unlockpt(&keys)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let terminal = rustix::fs::open(pty::ptsname(&keys, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();

        command.env("TERM", "xterm").stdin(terminal.try_clone().unwrap()).stderr(terminal);
        let mut child = command.spawn().unwrap();
        // The terminal's output ends once the program alone holds it.
        command.stdin(Stdio::null()).stderr(Stdio::null());
        let err = Printed::new(Receiver::from_owned_fd_unchecked(keys.try_clone().unwrap()).unwrap());
        Self { out: Printed::new(child.stdout.take().unwrap()), err, child, keys: Some(keys) }
    }

    pub(super) fn press(&self, keys: &str) {
        rustix::io::write(self.keys.as_ref().unwrap(), keys.as_bytes()).unwrap();
    }

    pub(super) fn signal(&self, signal: Signal) {
        let pid = rustix::process::Pid::from_raw(self.child.id().unwrap().cast_signed()).unwrap();
        rustix::process::kill_process(pid, signal).unwrap();
    }

    pub(super) async fn end(mut self) -> Ended {
        let (status, out, err) =
            tokio::join!(within("the command ends", self.child.wait()), self.out.rest(), self.err.rest());
        Ended { code: status.unwrap().code().unwrap(), out, err }
    }
}
