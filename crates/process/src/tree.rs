//! One child process and its descendants.

use std::io;
use std::process::ExitStatus;

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use crate::{Scope, ending};

/// A child with all its descendants, ended on drop unless it was released.
pub struct Tree {
    /// The child's input, if it was piped.
    pub stdin: Option<ChildStdin>,
    /// The child's output, if it was piped.
    pub stdout: Option<ChildStdout>,
    /// The child's error output, if it was piped.
    pub stderr: Option<ChildStderr>,
    child: Child,
    pid: u32,
    mark: String,
    scope: Scope,
    end_on_drop: bool,
}

impl Tree {
    pub(crate) fn new(mut child: Child, mark: String, scope: Scope) -> Self {
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        Self { stdin, stdout, stderr, pid: child.id().unwrap_or_default(), child, mark, scope, end_on_drop: true }
    }

    /// The pid that the child started with.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Waits for the child itself, not for its descendants or pipes; safe to cancel and to call again.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Sends SIGINT to one process of the tree and its descendants, as Ctrl-C would; a sandbox around it is spared.
    pub fn interrupt(&self, pid: u32) -> JoinHandle<()> {
        let (owner, mark) = (self.scope.owner(), self.mark.clone());
        tokio::task::spawn_blocking(move || owner.interrupt(&mark, pid))
    }

    /// Ends the child and every descendant (SIGTERM, a short grace, SIGKILL), and waits until they are gone.
    pub async fn end(&mut self) {
        let (owner, mark) = (self.scope.owner(), self.mark.clone());
        ending::off_thread(move || owner.end(&mark)).await;
        self.end_on_drop = false;
        // Collects the exit status; tokio does it later for a child that is not quite dead.
        let _ = self.child.try_wait();
    }

    /// Leaves what the child started in the background running until its scope ends; call it right after `wait`.
    pub async fn release(mut self) {
        self.end_on_drop = false;
        let (owner, mark, leader) = (self.scope.owner(), self.mark.clone(), self.pid);
        ending::off_thread(move || owner.adopt_leftovers(&mark, leader)).await;
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if self.end_on_drop {
            let (owner, mark) = (self.scope.owner(), std::mem::take(&mut self.mark));
            ending::in_background(move || owner.end(&mark));
        }
    }
}
