//! A server that is a child process, with one JSON message a line.
//!
//! rmcp's own transport for this would start the process outside the session's scope.

use std::convert::Infallible;
use std::future::pending;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{join, try_join};
use jucode_process::Scope;
use jucode_protocol::text::{mend_json, tail};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ClientLifecycleMode;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use crate::Launch;
use crate::connection::{CLOSED, serve};
use crate::server::Server;
use crate::wire::{Link, MAX_MESSAGE_BYTES, Pace};

/// Messages that may wait in each direction. Past that, their writer waits.
const WAITING_MESSAGES: usize = 4;
/// How long the pipes and the exit status may lag behind each other.
const LAST_WORDS: Duration = Duration::from_millis(500);
/// More is kept than shown, so that a key at the edge of what is shown is still masked.
const KEPT_STDERR_BYTES: usize = 8 * 1024;
const SHOWN_STDERR_BYTES: usize = 1000;

pub(crate) fn command(launch: &Launch, program: &str, args: &[String], env: &[(String, String)]) -> Command {
    let mut command = Command::new(launch.home.expand(program));
    launch.key_variables.iter().for_each(|name| _ = command.env_remove(name));
    command.args(args).envs(env.iter().cloned()).current_dir(&launch.cwd);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub(crate) async fn run(
    server: &Arc<Server>,
    command: Command,
    processes: &Scope,
    handshake: ClientLifecycleMode,
) -> Result<Infallible, String> {
    let program = command.as_std().get_program().display().to_string();
    let mut tree = processes.spawn(command).await.map_err(|error| format!("can't start `{program}`: {error}"))?;
    let (Some(stdin), Some(stdout), Some(mut stderr)) = (tree.stdin.take(), tree.stdout.take(), tree.stderr.take())
    else {
        return Err(CLOSED.to_owned());
    };

    let ((outgoing, to_write), (read, incoming)) = (mpsc::channel(WAITING_MESSAGES), mpsc::channel(WAITING_MESSAGES));
    let mut said = Vec::new();
    let pipes = async {
        let others = join(write_messages(stdin, to_write), keep_end(&mut stderr, &mut said));
        try_join(read_messages(stdout, read), others.map(Ok)).await?;
        pending().await
    };
    let Err(mut cause) = tokio::select! {
        biased;
        ended = pipes => ended,
        ended = serve(server, Link::Pipes(outgoing, incoming), handshake) => ended,
        // What it left running may hold the pipes open.
        () = async { let _ = tree.wait().await; sleep(LAST_WORDS).await } => Err(CLOSED.to_owned()),
    };

    if cause == CLOSED {
        let _ = timeout(LAST_WORDS, keep_end(&mut stderr, &mut said)).await;
        if let Ok(Ok(status)) = timeout(LAST_WORDS, tree.wait()).await {
            cause = format!("it ended ({status})");
        }
    }
    let said = server.settings.mask(&String::from_utf8_lossy(&said));
    Err(match tail(said.trim(), SHOWN_STDERR_BYTES) {
        "" => cause,
        said => format!("{cause}. Its last words: {said}"),
    })
}

/// Lines that are no message are skipped: servers print banners and logs there.
async fn read_messages(stdout: ChildStdout, read: mpsc::Sender<ServerJsonRpcMessage>) -> Result<(), String> {
    let (mut stdout, mut pace) = (BufReader::new(stdout), Pace::default());
    loop {
        let mut line = Vec::new();
        match (&mut stdout).take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => return Ok(()),
            Ok(size) if size > MAX_MESSAGE_BYTES => {
                return Err(format!("it sent a message of over {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
            Ok(size) => pace.count(1 + size / 1024),
        }
        let text = String::from_utf8_lossy(&line);
        let text = text.trim_start_matches('\u{feff}').trim();
        if let Some(Ok(message)) = text.starts_with('{').then(|| serde_json::from_str(&mend_json(text))) {
            let _ = read.send(message).await;
        }
        pace.wait().await;
    }
}

async fn write_messages(mut stdin: ChildStdin, mut messages: mpsc::Receiver<ClientJsonRpcMessage>) {
    while let Some(message) = messages.recv().await {
        let Ok(mut line) = serde_json::to_vec(&message) else { continue };
        line.push(b'\n');
        if stdin.write_all(&line).await.is_err() {
            return;
        }
    }
}

async fn keep_end(stderr: &mut ChildStderr, end: &mut Vec<u8>) {
    let mut pace = Pace::default();
    while let Ok(size @ 1..) = (&mut *stderr).take(KEPT_STDERR_BYTES as u64).read_buf(end).await {
        end.drain(..end.len().saturating_sub(KEPT_STDERR_BYTES));
        pace.count(1 + size / 1024);
        pace.wait().await;
    }
}
