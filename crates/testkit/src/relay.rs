//! The real `jucode relay`, and a real NATS server to join several.

use std::ffi::OsString;
use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use rustix::process::Signal;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::binary::BINARY;
use crate::{PushService, Response, eventually, http, processes, within};

const ANY_PORT: &str = "127.0.0.1:0";

/// A relay with a temporary home and an emptied environment; dropping it ends it.
pub struct Relay {
    flags: Vec<String>,
    environment: Vec<(&'static str, String)>,
    address: Option<SocketAddr>,
    running: Option<Child>,
    home: TempDir,
}

impl Default for Relay {
    /// One that is not started yet.
    fn default() -> Self {
        let home = tempfile::Builder::new().prefix("jucode-relay-").tempdir().unwrap();
        Self { flags: Vec::new(), environment: Vec::new(), address: None, running: None, home }
    }
}

impl Relay {
    /// A new one that is listening, with these arguments.
    pub async fn started(flags: &[&str]) -> Self {
        let mut relay = Self::default();
        relay.flags(flags).start().await;
        relay
    }

    /// A new one that is listening, and sends both Web Push and Getui to the mock.
    pub async fn pushing_to(service: &PushService, flags: &[&str]) -> Self {
        let mut relay = Self::default();
        relay.environment = PushService::getui_environment();
        let origin = service.origin();
        relay.flags(&["--push-origin", &origin, "--getui-url", &format!("{origin}/v2")]).flags(flags).start().await;
        relay
    }

    /// Adds arguments for its next starts.
    pub fn flags(&mut self, flags: &[&str]) -> &mut Self {
        self.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        self
    }

    /// Sets a variable for its next starts.
    pub fn env(&mut self, name: &'static str, value: &str) -> &mut Self {
        self.environment.push((name, value.to_owned()));
        self
    }

    /// Sends a request such as `GET /healthz`, with these header lines.
    pub async fn http(&self, request: &str, headers: &[&str], body: &str) -> Response {
        http::exchange(self.address(), request, headers, body).await
    }

    /// Starts it and waits until it listens: on a free port the first time, and on the same one after that.
    pub async fn start(&mut self) {
        if let Err(log) = self.try_start().await {
            panic!("the relay did not start:\n{log}");
        }
    }

    /// As [`Relay::start`], but gives its log if it ends instead.
    pub async fn try_start(&mut self) -> Result<(), String> {
        assert!(self.running.is_none(), "the relay is running already");
        let log = File::options().create(true).append(true).open(self.home().join("stderr.log")).unwrap();
        let listen = self.address.map_or(ANY_PORT.to_owned(), |address| address.to_string());
        let mut command = Command::new(&*BINARY);
        command.args(["relay", "--listen", &listen]).args(&self.flags).current_dir(self.home());
        command.env_clear().env("HOME", self.home()).env("JUCODE_LOG", "debug").envs(self.environment.clone());
        let mut child =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log).kill_on_drop(true).spawn().unwrap();
        let mut line = String::new();
        within("the relay listens", BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line)).await.unwrap();
        let address = line.strip_prefix("Listening on ws://").and_then(|url| url.split('/').next()?.parse().ok());
        self.address = Some(address.ok_or_else(|| self.log())?);
        self.running = Some(child);
        Ok(())
    }

    /// Asks it to stop, and waits for it to end.
    pub async fn stop(&mut self) -> ExitStatus {
        self.end(Signal::TERM).await
    }

    /// Kills it with SIGKILL.
    pub async fn crash(&mut self) {
        self.end(Signal::KILL).await;
    }

    /// Sends it a signal, and does not wait.
    pub fn signal(&self, signal: Signal) {
        processes::signal(self.pid(), signal);
    }

    async fn end(&mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        within("the relay ends", self.running.take().unwrap().wait()).await.unwrap()
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.running.as_ref().and_then(Child::id).expect("the relay is running")
    }

    /// Where it listens, or did before it ended.
    pub fn address(&self) -> SocketAddr {
        self.address.expect("the relay has been started")
    }

    /// What a daemon's `--relay` takes.
    pub fn url(&self) -> String {
        format!("ws://{}/relay/v1", self.address())
    }

    /// Its `$HOME` and working folder.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// All that it has written to stderr, over all its starts.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home().join("stderr.log")).unwrap_or_default()).into_owned()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the relay's log:\n{}", self.log());
        }
    }
}

/// `nats-server` on a free loopback port; dropping it ends it.
pub struct Nats {
    /// Where it listens.
    pub address: SocketAddr,
    _server: Child,
    _folder: TempDir,
}

impl Nats {
    /// Starts one with these arguments.
    pub async fn start(flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = folder.path().join("log");
        // Debian puts it where only root's PATH leads.
        let path = OsString::from_iter([std::env::var_os("PATH").unwrap_or_default(), ":/usr/sbin".into()]);
        let mut command = Command::new("nats-server");
        command.args(["--addr", "127.0.0.1", "--port", "-1"]).args(flags).env_clear().env("PATH", path);
        let server = command.stderr(File::create(&log).unwrap()).kill_on_drop(true).spawn();
        let server = server.expect("nats-server is installed");
        let listening = || {
            let log = fs::read_to_string(&log).ok()?;
            log.split_once("client connections on ")?.1.split_once('\n')?.0.parse().ok()
        };
        eventually("nats-server listens", || listening().is_some()).await;
        Self { address: listening().unwrap(), _server: server, _folder: folder }
    }

    /// What a relay's `--nats` takes.
    pub fn url(&self) -> String {
        format!("nats://{}", self.address)
    }
}
