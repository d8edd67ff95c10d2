//! A fake engine, whose every line a test reads and writes.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::unix::pipe::{OpenOptions, Receiver, Sender};

use crate::{Daemon, contains, eventually, processes, within};

/// A program to give as `bin` or `command`. Each start of it is a [`PuppetProcess`].
///
/// An op that waits for the engine's handshake must run beside it, in `tokio::join!`.
pub struct Puppet {
    /// The program.
    pub path: PathBuf,
    home: PathBuf,
    taken: usize,
}

impl Puppet {
    /// One in the daemon's home.
    pub fn new(daemon: &Daemon) -> Self {
        Self::at(daemon, "puppet")
    }

    /// One at this path below the daemon's home, such as `.local/bin/codex`.
    pub fn at(daemon: &Daemon, path: &str) -> Self {
        let puppet = Self { path: daemon.home.join(path), home: daemon.home.clone(), taken: 0 };
        fs::create_dir_all(puppet.folder()).unwrap();
        fs::write(&puppet.path, include_str!("puppet.sh")).unwrap();
        fs::set_permissions(&puppet.path, fs::Permissions::from_mode(0o755)).unwrap();
        puppet
    }

    /// How often it has been started.
    pub fn starts(&self) -> usize {
        self.pids().len()
    }

    /// The oldest of its processes that has not been taken yet, once there is one.
    pub async fn started(&mut self) -> PuppetProcess {
        eventually("the puppet is started", || self.starts() > self.taken).await;
        let pid = self.pids()[self.taken];
        self.taken += 1;
        let own = self.folder().join(pid.to_string());
        let text = |name| fs::read_to_string(own.join(name)).unwrap();
        let pair = |line: &str| line.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        let receiver = |name| BufReader::new(OpenOptions::new().open_receiver(own.join(name)).unwrap());
        PuppetProcess {
            pid,
            args: text("arguments").split_terminator('\0').map(str::to_owned).collect(),
            env: text("environment").lines().filter_map(pair).collect(),
            lines: Vec::new(),
            untaken: Vec::new(),
            home: self.home.clone(),
            // In the order in which the program opens them.
            input: receiver("input").lines(),
            results: receiver("results"),
            output: Some(sender(&own.join("output")).await),
            orders: sender(&own.join("orders")).await,
        }
    }

    fn folder(&self) -> PathBuf {
        self.path.with_added_extension("processes")
    }

    fn pids(&self) -> Vec<u32> {
        let started = fs::read_to_string(self.folder().join("started")).unwrap_or_default();
        started.lines().map(|pid| pid.parse().unwrap()).collect()
    }
}

async fn sender(pipe: &Path) -> Sender {
    let mut sender = None;
    eventually("the puppet opens its pipes", || {
        sender = OpenOptions::new().open_sender(pipe).ok();
        sender.is_some()
    })
    .await;
    sender.unwrap()
}

/// One process of a [`Puppet`]. It reads its input only while the test does, and never exits by itself.
pub struct PuppetProcess {
    pub pid: u32,
    /// Its arguments, without the program.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Every line of its input that has been read, oldest first.
    pub lines: Vec<Value>,
    untaken: Vec<usize>,
    home: PathBuf,
    input: Lines<BufReader<Receiver>>,
    results: BufReader<Receiver>,
    output: Option<Sender>,
    orders: Sender,
}

impl PuppetProcess {
    /// The oldest line of its input that [`contains`] the pattern and has not been taken yet; `{}` matches any.
    pub async fn take(&mut self, pattern: Value) -> Value {
        loop {
            if let Some(found) = self.untaken.iter().position(|&at| contains(&self.lines[at], &pattern)) {
                return self.lines[self.untaken.remove(found)].clone();
            }
            let last: String = self.lines.last().map(Value::to_string).unwrap_or_default().chars().take(400).collect();
            let what = format!("the puppet reads {pattern}; the last line: {last}");
            let line = within(&what, self.input.next_line()).await.unwrap();
            let line = line.unwrap_or_else(|| panic!("its input ended before {what}"));
            self.untaken.push(self.lines.len());
            self.lines.push(serde_json::from_str(&line).expect("a line is JSON"));
        }
    }

    /// Writes one line to its output.
    pub async fn write(&mut self, line: Value) {
        self.write_all(&[line]).await;
    }

    /// Writes these lines at one go.
    pub async fn write_all(&mut self, lines: &[Value]) {
        self.write_raw(lines.iter().map(|line| format!("{line}\n")).collect::<String>()).await;
    }

    /// Writes exactly these bytes.
    pub async fn write_raw(&mut self, bytes: impl AsRef<[u8]>) {
        let output = self.output.as_mut().expect("the puppet's output is open");
        within("the puppet's output is read", output.write_all(bytes.as_ref())).await.expect("the puppet lives");
    }

    /// Exits with this code, after all that it has written and these last words on stderr.
    pub async fn exit(&mut self, code: u8, stderr: &str) {
        self.output = None;
        let escaped: String = stderr.bytes().map(|byte| format!("\\{byte:03o}")).collect();
        self.order(&format!("wait $writer; kill $reader 2>&-; printf '{escaped}' >&2; exit {code}")).await;
    }

    /// From now on only SIGKILL ends it.
    pub async fn ignore_sigterm(&mut self) {
        self.order("trap '' TERM HUP INT").await;
    }

    /// Starts a process that ignores SIGTERM, holds its output open and has lost its parent; returns that one's pid.
    pub async fn leave_grandchild(&mut self) -> u32 {
        let order = "exec 8>&1; result=$(trap '' TERM HUP INT; sleep 600 >&8 4>&- 6<&- & echo $!); exec 8>&-";
        self.order(order).await.trim().parse().expect("the puppet lives")
    }

    /// Whether it still runs.
    pub fn is_alive(&self) -> bool {
        processes::working_in(&self.home).iter().any(|process| process.pid == self.pid)
    }

    /// Waits until it is gone.
    pub async fn ended(&self) {
        eventually("the puppet ends", || !self.is_alive()).await;
    }

    async fn order(&mut self, shell: &str) -> String {
        let mut result = String::new();
        within("the puppet takes an order", self.orders.write_all(format!("{shell}\n").as_bytes())).await.unwrap();
        within("the puppet obeys", self.results.read_line(&mut result)).await.unwrap();
        result
    }
}
