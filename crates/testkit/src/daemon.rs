//! The real binary, in a home of its own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{ExitStatus, Output, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::binary::BINARY;
use crate::{Client, FaultProxy, Process, ScriptedModel, processes, within};

/// The dummy key that the daemon finds in `SCRIPTED_KEY`.
pub const API_KEY: &str = "sk-scripted-0123456789";
const NOBODY: u32 = 65534;

/// `jucode` with a temporary home, an emptied environment and a scripted model; dropping it ends all that it started.
pub struct Daemon {
    /// The model that config.json points at.
    pub model: ScriptedModel,
    /// `$HOME`.
    pub home: PathBuf,
    /// An empty folder for sessions to work in.
    pub project: PathBuf,
    config: Value,
    environment: BTreeMap<String, OsString>,
    flags: Vec<String>,
    /// The binary's copy, if it runs as `nobody`.
    unprivileged: Option<PathBuf>,
    running: Option<(Child, SocketAddr)>,
    _folder: TempDir,
}

impl Daemon {
    /// Sets up the home and the model, and does not start the daemon yet.
    pub async fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("jucode-").tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let project = home.join("project");
        fs::create_dir(&project).unwrap();
        fs::create_dir(home.join(".jucode")).unwrap();
        let (model, environment, flags) = (ScriptedModel::start().await, BTreeMap::new(), Vec::new());
        let (config, unprivileged) = (json!({}), None);
        let mut daemon =
            Self { model, home, project, config, environment, flags, unprivileged, running: None, _folder: folder };
        daemon.env("HOME", daemon.home.clone()).env("PATH", std::env::var_os("PATH").unwrap_or_default());
        daemon.env("SHELL", "/bin/sh").env("TZ", "UTC").env("SCRIPTED_KEY", API_KEY);
        daemon.configure(json!({
            "provider": "scripted",
            "protocol": "chat",
            "model": "scripted",
            "base_url": daemon.model.base_url(),
            "api_key_env": "SCRIPTED_KEY",
            "sandbox": "full-access",
            "retry_attempts": 1,
        }));
        daemon
    }

    /// A new one that is listening.
    pub async fn started() -> Self {
        let mut daemon = Self::new().await;
        daemon.start().await;
        daemon
    }

    /// Sets these keys of config.json, and keeps the others.
    pub fn configure(&mut self, settings: Value) -> &mut Self {
        self.config.as_object_mut().unwrap().extend(settings.as_object().expect("settings are an object").clone());
        fs::write(self.home.join(".jucode/config.json"), self.config.to_string()).unwrap();
        self
    }

    /// Sets an environment variable for whatever is started from now on.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// If the test runs as root, gives the home to `nobody` and starts everything as that user, with these engines.
    pub fn without_privileges(&mut self, engines: &[&str]) -> &mut Self {
        if !rustix::process::getuid().is_root() {
            return self;
        }
        let run = |command: &mut std::process::Command| assert!(command.status().unwrap().success(), "{command:?}");
        run(std::process::Command::new("chown").args(["-R", &NOBODY.to_string()]).arg(&self.home));
        // The checkout may be out of that user's reach.
        let folder = self.home.join("bin");
        fs::create_dir(&folder).unwrap();
        for program in engines.iter().map(|name| crate::real_engines().join(name)).chain([BINARY.clone()]) {
            run(std::process::Command::new("cp").arg(program).arg(&folder));
        }
        self.unprivileged = Some(folder.join(BINARY.file_name().unwrap()));
        self.env("PATH", format!("{}:/usr/bin:/bin", folder.display()))
    }

    /// Adds arguments for the daemon's next starts.
    pub fn flags(&mut self, flags: &[&str]) -> &mut Self {
        self.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        self
    }

    /// Starts the daemon on a free port, and waits until it listens.
    pub async fn start(&mut self) {
        assert!(self.running.is_none(), "the daemon is running already");
        let log = File::options().create(true).append(true).open(self.log_path()).unwrap();
        let mut command = self.command(&["daemon", "--listen", "127.0.0.1:0"]);
        // The default relay is never to be contacted.
        command.args((!self.flags.iter().any(|flag| flag == "--relay")).then_some("--no-relay"));
        let mut child = command.args(&self.flags).current_dir(&self.home).stderr(log).spawn().expect("jucode starts");
        let mut line = String::new();
        within("the daemon listens", BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line))
            .await
            .unwrap();
        let address = line.trim().strip_prefix("Listening on ws://").and_then(|address| address.parse().ok());
        let address = address.unwrap_or_else(|| panic!("the daemon printed {line:?}; its log:\n{}", self.log()));
        self.running = Some((child, address));
    }

    /// Kills the daemon, and only the daemon, with SIGKILL.
    pub async fn crash(&mut self) {
        self.signal(Signal::KILL).await;
    }

    /// Sends the daemon a signal, and waits for it to end.
    pub async fn signal(&mut self, signal: Signal) -> ExitStatus {
        processes::signal(self.pid(), signal);
        self.exited().await
    }

    /// Waits for the daemon to end.
    pub async fn exited(&mut self) -> ExitStatus {
        let (mut child, _) = self.running.take().expect("the daemon is running");
        within("the daemon ends", child.wait()).await.unwrap()
    }

    /// The daemon's process id.
    pub fn pid(&self) -> u32 {
        self.running.as_ref().and_then(|(child, _)| child.id()).expect("the daemon is running")
    }

    /// Where the daemon listens; it differs after a restart.
    pub fn address(&self) -> SocketAddr {
        self.running.as_ref().expect("the daemon is running").1
    }

    /// `~/.jucode/daemon`.
    pub fn state(&self) -> PathBuf {
        self.home.join(".jucode/daemon")
    }

    /// The path of a session's journal.
    pub fn journal(&self, session: &str) -> PathBuf {
        self.home.join(".jucode/sessions").join(session).join("events.jsonl")
    }

    /// The daemon's token.
    pub fn token(&self) -> String {
        fs::read_to_string(self.state().join("token")).unwrap().trim().to_owned()
    }

    /// All that the daemon has written to stderr, over all its starts.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_path()).unwrap_or_default()).into_owned()
    }

    fn log_path(&self) -> PathBuf {
        self.home.join("stderr.log")
    }

    /// A client that has been greeted.
    pub async fn connect(&self) -> Client {
        self.connect_with("").await
    }

    /// A client with more in its URL's query, such as `events=watched`.
    pub async fn connect_with(&self, query: &str) -> Client {
        Client::connect(self.address(), &self.token(), query).await.expect("the daemon takes its token")
    }

    /// A client behind a proxy that stands in front of [`Daemon::address`].
    pub async fn connect_through(&self, proxy: &FaultProxy, query: &str) -> Client {
        Client::connect(proxy.address(), &self.token(), query).await.expect("the daemon takes its token")
    }

    /// `jucode` with these arguments in the project folder, with no input and piped output, ready to spawn.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.unprivileged.as_ref().unwrap_or(&BINARY));
        if self.unprivileged.is_some() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(arguments).env_clear().envs(&self.environment).current_dir(&self.project);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command
    }

    /// Runs `jucode` with these arguments to its end.
    pub async fn cli(&self, arguments: &[&str]) -> Output {
        let output = self.command(arguments).output();
        within(&format!("jucode {arguments:?} ends"), output).await.expect("jucode starts")
    }

    /// The live processes that work in this home, the daemon among them.
    pub fn processes(&self) -> Vec<Process> {
        processes::working_in(&self.home)
    }

    /// How many of them have exactly this argument.
    pub fn running(&self, argument: &str) -> usize {
        self.processes().iter().filter(|process| process.command.iter().any(|given| given == argument)).count()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop(self.running.take());
        self.processes().iter().for_each(|process| processes::signal(process.pid, Signal::KILL));
        if std::thread::panicking() {
            eprintln!("the daemon's log:\n{}", self.log());
        }
    }
}
