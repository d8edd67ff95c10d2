//! Runs git within bounds, in a way that lets no configuration start a program.

use std::{
    env,
    ffi::{OsStr, OsString},
    io,
    os::unix::ffi::OsStrExt,
    path::Path,
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use jucode_protocol::{Error, Result, text};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::Command,
    sync::Semaphore,
};

/// Further calls wait, within their time.
const AT_ONCE: usize = 16;
const PATIENCE: Duration = Duration::from_secs(20);
const OUTPUT_BYTES: usize = 16 << 20;
const COMPLAINT_BYTES: usize = 64 << 10;
/// An empty variable, for the settings that are switched off by name.
const EMPTY: &str = "JUCODE_EMPTY";

const SETTINGS: [&str; 7] = [
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
    "core.quotePath=false",
    "core.safecrlf=false",
    "diff.suppressBlankEmpty=false",
    // Larger files count as binary, so that git never compares them line by line.
    "core.bigFileThreshold=16m",
];

const VARIABLES: [(&str, &str); 6] = [
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    // No transport is allowed, for a git that does not know the variable above.
    ("GIT_ALLOW_PROTOCOL", ""),
    ("GIT_FLUSH", "0"),
    ("LC_ALL", "C"),
    (EMPTY, ""),
];

/// The `git` program. Clones share the limit on how many run.
#[derive(Clone)]
pub(crate) struct Git {
    home: Arc<Path>,
    running: Arc<Semaphore>,
}

/// One run of git. Dropping it kills the process.
pub(crate) struct Call {
    command: Command,
    running: Arc<Semaphore>,
    input: Vec<u8>,
    limit: usize,
    patience: Duration,
}

pub(crate) struct Output {
    pub(crate) bytes: Vec<u8>,
    /// Git had more to say than the limit, and was stopped.
    pub(crate) cut: bool,
    pub(crate) code: Option<i32>,
    pub(crate) complaint: String,
}

impl Git {
    pub(crate) fn new(home: &Path) -> Self {
        Self { home: home.into(), running: Arc::new(Semaphore::new(AT_ONCE)) }
    }

    /// Makes a repository in a folder.
    pub(crate) async fn init(&self, dir: &Path) -> Result<()> {
        self.call(dir, &[]).args(["init", "--quiet"]).whole().await.map(drop)
    }

    /// Git in a folder, with the `switched_off` settings emptied.
    pub(crate) fn call(&self, dir: &Path, switched_off: &[OsString]) -> Call {
        let mut command = Command::new("git");
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"GIT_")) {
            command.env_remove(name);
        }
        command.envs(VARIABLES).env("HOME", &*self.home).current_dir("/").kill_on_drop(true);
        command.arg("--no-pager").arg("-C").arg(dir).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        for key in switched_off {
            // `-c` would split a key that holds `=`.
            command.arg(["--config-env=".as_ref(), key.as_os_str(), "=".as_ref(), EMPTY.as_ref()].join(OsStr::new("")));
        }
        Call { command, running: self.running.clone(), input: Vec::new(), limit: OUTPUT_BYTES, patience: PATIENCE }
    }
}

impl Call {
    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn input(self, input: Vec<u8>) -> Self {
        Self { input, ..self }
    }

    pub(crate) fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    pub(crate) fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// All that a successful run printed.
    pub(crate) async fn whole(self) -> Result<Vec<u8>> {
        let output = self.run().await?.succeeded()?;
        if output.cut { Err(Error::too_large("git's answer is too long to read")) } else { Ok(output.bytes) }
    }

    /// Runs git, however it ends.
    pub(crate) async fn run(self) -> Result<Output> {
        let patience = self.patience;
        match tokio::time::timeout(patience, self.exchange()).await {
            Ok(Ok(output)) => Ok(output),
            Ok(Err(cause)) if cause.kind() == io::ErrorKind::NotFound => {
                Err(Error::unavailable("git is not installed, or is not on the daemon's PATH"))
            }
            Ok(Err(cause)) => Err(Error::unavailable(format!("can't run git: {cause}"))),
            Err(_) => Err(Error::unavailable(format!("git gave no answer in {} seconds", patience.as_secs()))),
        }
    }

    async fn exchange(mut self) -> io::Result<Output> {
        let _turn = self.running.acquire().await.map_err(io::Error::other)?;
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = jucode_store::blocking(move || self.command.spawn()).await?;
        let (stdin, mut stdout, mut stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // Git may end without reading it all, and its exit code then says why.
                let _ = stdin.write_all(&self.input).await;
            }
        };
        let read = async {
            let bytes = read_up_to(&mut stdout, self.limit + 1).await?;
            if bytes.len() > self.limit {
                child.start_kill()?;
            }
            io::Result::Ok(bytes)
        };
        let ((), bytes, complaint) = tokio::join!(feed, read, last_words(&mut stderr));
        let (mut bytes, complaint, code) = (bytes?, complaint?, child.wait().await?.code());
        let cut = bytes.len() > self.limit;
        bytes.truncate(self.limit);
        Ok(Output { bytes, cut, code, complaint })
    }
}

async fn read_up_to(pipe: &mut Option<impl AsyncRead + Unpin>, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(limit as u64).read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

/// Drains the pipe, and keeps what follows git's warnings.
async fn last_words(pipe: &mut Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut last = Vec::new();
    loop {
        match read_up_to(pipe, COMPLAINT_BYTES).await? {
            more if more.is_empty() => break,
            more => last = more,
        }
    }
    let last = String::from_utf8_lossy(&last);
    let lines: Vec<_> = last.lines().map(str::trim).filter(|line| !line.starts_with("warning:")).collect();
    Ok(text::head(lines.join(" ").trim(), 600).to_owned())
}

impl Output {
    pub(crate) fn succeeded(self) -> Result<Self> {
        if self.cut || self.code == Some(0) {
            Ok(self)
        } else {
            Err(Error::unavailable(format!("git failed: {}", self.complaint)))
        }
    }
}

/// The whole records of output that was asked for with `-z`.
pub(crate) fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|&byte| byte == 0).filter_map(|record| record.strip_suffix(b"\0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_git_that_hangs_is_killed() {
        let dir = tempfile::tempdir().unwrap();
        let pipe = dir.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().await.unwrap().success());
        let call = Git::new(dir.path()).call(dir.path(), &[]).args(["hash-object", "pipe"]);
        let running = tokio::spawn(call.run());
        // Opening returns once git has the other end, and the end of git is then an error at this one.
        let writer = jucode_store::blocking(|| std::fs::File::create(pipe).unwrap()).await;
        running.abort();
        let writer = tokio::net::unix::pipe::Sender::from_file(writer).unwrap();
        let ended = tokio::time::timeout(PATIENCE, writer.ready(tokio::io::Interest::ERROR)).await;
        assert!(ended.is_ok());
    }

    #[tokio::test]
    async fn time_and_output_are_bounded() {
        let dir = tempfile::tempdir().unwrap();
        assert!(Command::new("mkfifo").arg(dir.path().join("pipe")).status().await.unwrap().success());
        let call = || Git::new(dir.path()).call(dir.path(), &[]);
        let late = call().args(["hash-object", "pipe"]).patience(Duration::ZERO).whole().await;
        assert!(late.unwrap_err().message.starts_with("git gave no answer"));
        let long = call().args(["--version"]).limit(3).run().await.unwrap();
        assert_eq!((&long.bytes[..], long.cut), (&b"git"[..], true));
    }
}
