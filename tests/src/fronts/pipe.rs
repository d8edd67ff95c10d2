//! A running program that speaks lines of JSON.

use std::process::{ExitStatus, Stdio};

use jucode_testkit::{Daemon, PATIENCE, Signal, contains, within};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

pub(super) struct Pipe {
    child: Child,
    lines: Option<Lines<BufReader<ChildStdout>>>,
    /// All that it has printed.
    pub(super) seen: Vec<Value>,
    /// How much of that `take` has passed.
    taken: usize,
}

impl Pipe {
    pub(super) fn start(daemon: &Daemon, arguments: &[&str]) -> Self {
        Self::spawn(&mut daemon.command(arguments))
    }

    pub(super) fn spawn(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        Self { lines: child.stdout.take().map(|out| BufReader::new(out).lines()), child, seen: Vec::new(), taken: 0 }
    }

    pub(super) async fn send(&mut self, line: Value) {
        self.send_raw(line.to_string().as_bytes()).await;
    }

    pub(super) async fn send_raw(&mut self, line: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).await.unwrap();
    }

    /// Waits for a line that comes after the last one taken.
    pub(super) async fn take(&mut self, pattern: Value) -> Value {
        self.until(pattern).await.pop().unwrap()
    }

    /// As `take`, with the lines before that one.
    pub(super) async fn until(&mut self, pattern: Value) -> Vec<Value> {
        let first = self.taken;
        loop {
            assert!(self.read().await, "no {pattern} in {:#?}", &self.seen[first..]);
            self.taken = self.seen.len();
            if contains(&self.seen[self.taken - 1], &pattern) {
                return self.seen[first..].to_vec();
            }
        }
    }

    async fn read(&mut self) -> bool {
        let Some(lines) = &mut self.lines else { return false };
        let Ok(Ok(Some(line))) = tokio::time::timeout(PATIENCE, lines.next_line()).await else { return false };
        self.seen.push(serde_json::from_str(&line).unwrap());
        true
    }

    pub(super) fn stop_reading(&mut self) {
        self.lines = None;
    }

    /// Sends a frame again and again, until the program has closed its input.
    pub(super) async fn repeat(&mut self, frame: Value) {
        let (input, line) = (self.child.stdin.as_mut().unwrap(), format!("{frame}\n"));
        within("the program ends", async { while input.write_all(line.as_bytes()).await.is_ok() {} }).await;
    }

    pub(super) fn end_input(&mut self) {
        self.child.stdin = None;
    }

    pub(super) fn signal(&self, signal: Signal) {
        let pid = rustix::process::Pid::from_raw(self.child.id().unwrap().cast_signed()).unwrap();
        rustix::process::kill_process(pid, signal).unwrap();
    }

    /// Reads the rest, and waits for its end. Its input stays open.
    pub(super) async fn exited(&mut self) -> ExitStatus {
        let _input = self.child.stdin.take();
        while self.read().await {}
        within("the program ends", self.child.wait()).await.unwrap()
    }
}
