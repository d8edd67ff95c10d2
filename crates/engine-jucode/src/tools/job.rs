//! One running command: a task owns its processes and drains its pipes, whether or not anyone is waiting.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use jucode_process::Tree;
use jucode_sandbox::Lease;
use jucode_store::blocking;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::capture::{Capture, Excerpt};
use super::launch::Confined;

const READ_BYTES: usize = 64 * 1024;
/// After the command has ended, how long its pipes may take to close; a background child can hold them for good.
const LINGER: Duration = Duration::from_millis(100);
/// Enough reads to empty the largest pipe, and few enough to get away from a child that never stops writing.
const LAST_READS: usize = 16;
/// After this much silence, an unfinished word is a prompt rather than half of a key.
const QUIET: Duration = Duration::from_millis(100);
const PREVIEW_BYTES: usize = 2048;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    Exited(i32),
    TimedOut,
    Killed,
}

/// A command's handle; dropping it ends the command.
pub(super) struct Job {
    pub(super) command: String,
    /// `None` outside the sandbox.
    pub(super) confined: Option<Confined>,
    mended: Arc<OnceLock<Vec<PathBuf>>>,
    stdin: Mutex<Option<ChildStdin>>,
    streams: [Stream; 2],
    ending: watch::Receiver<Option<Ending>>,
    kill: CancellationToken,
    _task: AbortOnDropHandle<()>,
}

/// A command that has just started.
pub(super) struct Spawned {
    pub(super) tree: Tree,
    pub(super) lease: Lease,
    pub(super) confined: Option<Confined>,
}

/// A capture, and when it last grew.
#[derive(Clone)]
struct Stream(Arc<Mutex<(Capture, Instant)>>);

impl Job {
    pub(super) fn start(command: String, spawned: Spawned, limit: Option<Duration>, outputs: &Path) -> Self {
        let (Spawned { mut tree, lease, confined }, mended) = (spawned, Arc::new(OnceLock::new()));
        let streams = [(); 2].map(|()| Stream(Arc::new(Mutex::new((Capture::new(outputs), Instant::now())))));
        let (announce, ending) = watch::channel(None);
        let (stdin, kill) = (Mutex::new(tree.stdin.take()), CancellationToken::new());
        let ([out, err], killed, undone) = (streams.clone(), kill.clone(), mended.clone());
        let is_confined = confined.is_some();
        let task = tokio::spawn(async move {
            let (stdout, stderr, over) = (tree.stdout.take(), tree.stderr.take(), CancellationToken::new());
            let supervised = async {
                let ending = supervise(tree, limit, &killed, is_confined).await;
                over.cancel();
                ending
            };
            let (ending, stdout, stderr) = tokio::join!(supervised, out.fill(stdout, &over), err.fill(stderr, &over));
            let (paths, lease) = blocking(move || (lease.release(), lease)).await;
            undone.get_or_init(|| paths);
            if stdout.is_some() || stderr.is_some() {
                // It ends with the last writer, at the latest when the session's scope ends.
                tokio::spawn(async move {
                    tokio::join!(drain(stdout), drain(stderr));
                    blocking(move || lease.release()).await
                });
            }
            announce.send_replace(Some(ending));
        });
        Self { command, confined, mended, stdin, streams, ending, kill, _task: AbortOnDropHandle::new(task) }
    }

    /// Set once the command has ended and all its output is captured.
    pub(super) fn ending(&self) -> Option<Ending> {
        *self.ending.borrow()
    }

    /// The protected paths that the command changed, and that were put back when it ended.
    pub(super) fn mended(&self) -> &[PathBuf] {
        self.mended.get().map_or(&[], Vec::as_slice)
    }

    pub(super) async fn ended(&self) {
        // An error means that the task is gone, and the tree with it.
        let _ = self.ending.clone().wait_for(Option::is_some).await;
    }

    pub(super) async fn kill(&self) {
        self.kill.cancel();
        self.ended().await;
    }

    /// Waits for as long as the command does not read.
    pub(super) async fn send(&self, text: &str, close: bool) -> io::Result<()> {
        let mut stdin = self.stdin.lock().await;
        if !text.is_empty() {
            let closed =
                || io::Error::other("its input is closed; only a command started with `yield_time_ms` has one");
            stdin.as_mut().ok_or_else(closed)?.write_all(text.as_bytes()).await?;
        }
        if close {
            *stdin = None;
        }
        Ok(())
    }

    /// The ends of standard output and standard error so far.
    pub(super) async fn preview(&self) -> [String; 2] {
        let preview = async |stream: &Stream| stream.0.lock().await.0.preview(PREVIEW_BYTES).to_owned();
        [preview(&self.streams[0]).await, preview(&self.streams[1]).await]
    }

    /// Standard output and standard error since the last call.
    pub(super) async fn take_output(&self) -> [Excerpt; 2] {
        let streams = self.streams.clone();
        let take = |stream: Stream| {
            let (capture, grew) = &mut *stream.0.blocking_lock();
            if grew.elapsed() >= QUIET {
                capture.flush();
            }
            capture.take()
        };
        blocking(move || streams.map(take)).await
    }
}

async fn supervise(mut tree: Tree, limit: Option<Duration>, killed: &CancellationToken, is_confined: bool) -> Ending {
    let ending = tokio::select! {
        biased;
        Ok(status) = tree.wait() => {
            // A sandbox's first process is always still there, and looking for it takes as long as a short command.
            if is_confined { drop(tokio::spawn(tree.release())) } else { tree.release().await }
            return Ending::Exited(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(-1));
        }
        () = killed.cancelled() => Ending::Killed,
        () = sleep(limit.unwrap_or_default()), if limit.is_some() => Ending::TimedOut,
    };
    tree.end().await;
    ending
}

/// Keeps a pipe empty, so that a child in the background neither blocks nor dies.
async fn drain(pipe: Option<impl AsyncRead + Unpin>) {
    if let Some(mut pipe) = pipe {
        let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    }
}

impl Stream {
    /// Gives the pipe back if a child in the background still holds it.
    async fn fill<P: AsyncRead + AsFd + Unpin>(&self, pipe: Option<P>, over: &CancellationToken) -> Option<P> {
        let mut pipe = pipe?;
        let mut buffer = vec![0; READ_BYTES];
        let lingered = async {
            over.cancelled().await;
            sleep(LINGER).await;
        };
        tokio::pin!(lingered);
        let is_held = loop {
            tokio::select! {
                biased;
                () = &mut lingered => break true,
                read = pipe.read(&mut buffer) => match read {
                    Ok(0) | Err(_) => break false,
                    Ok(length) => self.push(&buffer[..length]).await,
                },
            }
        };
        for _ in 0..if is_held { LAST_READS } else { 0 } {
            match rustix::io::read(&pipe, &mut *buffer) {
                Ok(0) | Err(_) => break,
                Ok(length) => self.push(&buffer[..length]).await,
            }
        }
        self.update(Capture::finish).await;
        is_held.then_some(pipe)
    }

    async fn push(&self, bytes: &[u8]) {
        let bytes = bytes.to_vec();
        self.update(move |capture| capture.push(&bytes)).await;
    }

    async fn update(&self, change: impl FnOnce(&mut Capture) + Send + 'static) {
        let mut state = self.0.clone().lock_owned().await;
        state.1 = Instant::now();
        blocking(move || change(&mut state.0)).await;
    }
}
