//! A kernel's process, from its start to its last words.

use std::io;
use std::path::Path;
use std::time::Duration;

use jucode_process::{Scope, Tree};
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::launch::{Ground, Launch};
use crate::zmtp::Socket;

/// A kernel says nothing when its sockets are there.
const CONNECT_PAUSE: Duration = Duration::from_millis(10);
/// A child of the kernel may hold its error output open.
const PIPE_DEADLINE: Duration = Duration::from_millis(200);
const EXIT_DEADLINE: Duration = Duration::from_secs(1);
/// So much of the end of a kernel's own error output is kept, to say why it died.
const LAST_WORDS_BYTES: usize = 1500;

/// Why a kernel did not start, or is gone.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct Died(pub(crate) String);

pub(crate) struct Process {
    pub(crate) tree: Tree,
    last_words: watch::Receiver<Vec<u8>>,
    _listening: AbortOnDropHandle<()>,
    ground: Ground,
}

impl Process {
    pub(crate) async fn start(launch: Launch, key: String, scope: &Scope) -> io::Result<Self> {
        let (command, ground) = spawn_blocking(move || launch.prepare(&key)).await??;
        let mut tree = scope.spawn(command.into()).await?;
        let (words, last_words) = watch::channel(Vec::new());
        let listening = AbortOnDropHandle::new(tokio::spawn(keep_last_words(tree.stderr.take(), words)));
        Ok(Self { tree, last_words, _listening: listening, ground })
    }

    /// Waits for the sockets for requests and for outputs.
    pub(crate) async fn sockets(&mut self) -> Result<(Socket, Socket), Died> {
        let [shell, iopub] = self.ground.folder.sockets();
        Ok((self.connect(&shell, "DEALER").await?, self.connect(&iopub, "SUB").await?))
    }

    async fn connect(&mut self, path: &Path, kind: &str) -> Result<Socket, Died> {
        let connected = async {
            loop {
                match Socket::connect(path, kind).await {
                    Ok(socket) => return socket,
                    Err(_) => sleep(CONNECT_PAUSE).await,
                }
            }
        };
        tokio::select! {
            socket = connected => Ok(socket),
            _ = self.tree.wait() => Err(self.death().await),
        }
    }

    pub(crate) async fn end(mut self) {
        self.tree.end().await;
        let _ = spawn_blocking(move || drop(self.ground)).await;
    }

    /// Says how the kernel ended.
    pub(crate) async fn death(&mut self) -> Died {
        let how = match timeout(EXIT_DEADLINE, self.tree.wait()).await {
            Ok(Ok(status)) => format!("the kernel ended ({status})"),
            _ => "the kernel closed its connection".to_owned(),
        };
        let _ = timeout(PIPE_DEADLINE, self.last_words.wait_for(|_| false)).await;
        let words = String::from_utf8_lossy(&self.last_words.borrow()).trim().to_owned();
        Died(if words.is_empty() { how } else { format!("{how}: {words}") })
    }
}

async fn keep_last_words(stderr: Option<ChildStderr>, words: watch::Sender<Vec<u8>>) {
    let (Some(mut stderr), mut chunk) = (stderr, [0; 4096]) else { return };
    while let Ok(size @ 1..) = stderr.read(&mut chunk).await {
        words.send_modify(|words| {
            words.extend_from_slice(&chunk[..size]);
            words.drain(..words.len().saturating_sub(LAST_WORDS_BYTES));
        });
    }
}
