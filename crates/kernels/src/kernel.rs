//! A running kernel.

use std::time::Duration;

use jucode_process::Scope;
use jucode_protocol::Language;
use jucode_store::random_hex;
use serde_json::json;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until, timeout};

use crate::execution::{Channel, Execution};
use crate::message::Signer;
use crate::process::{Died, Process};
use crate::zmtp::Socket;
use crate::{Launch, Step};

const START_DEADLINE: Duration = Duration::from_secs(60);
/// A kernel that has been silent for so long is asked whether it is free.
const PROBE_PAUSE: Duration = Duration::from_millis(200);
/// A kernel announces a cell a little before it runs it, and a signal in between is lost or ends the kernel.
const SETTLING: Duration = Duration::from_millis(50);
/// A flood can swallow that announcement.
const ANNOUNCEMENT_DEADLINE: Duration = Duration::from_secs(2);

/// Runs one cell at a time. Dropping it ends its processes.
pub struct Kernel {
    shell: Socket,
    iopub: Socket,
    signer: Signer,
    cell: Option<Running>,
    process: Process,
}

struct Running {
    execution: Execution,
    /// From when on a signal would reach the cell itself.
    reachable: Instant,
    last_heard: Instant,
    wants_signal: bool,
    signalling: Option<JoinHandle<()>>,
    end: Option<Step>,
}

impl Kernel {
    /// Starts a kernel among the scope's processes, and waits until it is ready for a cell.
    pub async fn start(launch: Launch, scope: &Scope) -> Result<Self, Died> {
        let (language, key) = (launch.spec.language, random_hex(32));
        let signer = Signer::new(&key);
        let failed = |error| Died(format!("the kernel cannot start: {error}"));
        let mut process = Process::start(launch, key, scope).await.map_err(failed)?;
        let ready = async {
            let (shell, mut iopub) = process.sockets().await?;
            iopub.send(&[b"\x01"]);
            let mut kernel = Self { shell, iopub, signer, cell: None, process };
            // Outputs are lost until the subscription has arrived, and this cell ends only when it has.
            kernel.execute(if language == Language::Python { include_str!("host.py") } else { "" }, true);
            while !matches!(kernel.next().await?, Step::Finished(_)) {}
            Ok(kernel)
        };
        let late = |_| Died(format!("the kernel did not answer within {} s", START_DEADLINE.as_secs()));
        timeout(START_DEADLINE, ready).await.map_err(late)?
    }

    /// Begins a cell. Call it only when the last one has finished.
    pub fn begin(&mut self, code: &str) {
        self.execute(code, false);
    }

    /// Has [`Kernel::next`] interrupt the running cell, and no later one. A cell may ignore that.
    pub fn interrupt(&mut self) {
        self.cell.iter_mut().for_each(|cell| cell.wants_signal = true);
    }

    /// What the running cell does next; without one, it waits for the kernel's death. Safe to cancel.
    pub async fn next(&mut self) -> Result<Step, Died> {
        loop {
            if let Some(end) = self.take_end().await {
                return Ok(end);
            }
            let due = self.cell.as_ref().and_then(Running::due);
            // Outputs come before the exit, so that a cell's last ones are not lost with its kernel.
            let (channel, frames) = tokio::select! {
                biased;
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                    self.act();
                    continue;
                }
                frames = self.iopub.receive() => (Channel::Iopub, frames),
                frames = self.shell.receive() => (Channel::Shell, frames),
                _ = self.process.tree.wait() => return Err(self.process.death().await),
            };
            let Ok(frames) = frames else { return Err(self.process.death().await) };
            if let Some(cell) = &mut self.cell
                && let Some(message) = self.signer.open(&frames)
            {
                let step = cell.execution.hear(channel, message);
                cell.last_heard = Instant::now();
                if cell.execution.has_begun {
                    cell.reachable = cell.reachable.min(cell.last_heard + SETTLING);
                }
                match step {
                    Some(Step::Finished(_)) => cell.end = step,
                    Some(step) => return Ok(step),
                    None => {}
                }
            }
        }
    }

    /// Ends the kernel with all that it started, and waits until it is gone.
    pub async fn end(self) {
        self.process.end().await;
    }

    fn execute(&mut self, code: &str, silent: bool) {
        let request = json!({
            "code": code, "silent": silent, "store_history": !silent, "user_expressions": {},
            "allow_stdin": false, "stop_on_error": false,
        });
        let execution = Execution::new(self.signer.send(&mut self.shell, "execute_request", &request));
        let now = Instant::now();
        let reachable = now + ANNOUNCEMENT_DEADLINE;
        self.cell =
            Some(Running { execution, reachable, last_heard: now, wants_signal: false, signalling: None, end: None });
    }

    /// A cell's end waits for a signal that is on its way, which would otherwise hit the next cell.
    async fn take_end(&mut self) -> Option<Step> {
        let cell = self.cell.as_mut()?;
        if let Some(signalling) = &mut cell.signalling {
            let _ = signalling.await;
            cell.signalling = None;
        }
        self.cell.take_if(|cell| cell.end.is_some())?.end
    }

    fn act(&mut self) {
        let Some(cell) = &mut self.cell else { return };
        if cell.execution.is_ending() {
            cell.last_heard = Instant::now();
            cell.execution.probes.push(self.signer.send(&mut self.shell, "kernel_info_request", &json!({})));
        } else {
            (cell.wants_signal, cell.execution.was_signalled) = (false, true);
            cell.signalling = self.shell.peer().map(|pid| self.process.tree.interrupt(pid));
        }
    }
}

impl Running {
    /// When to probe or to signal.
    fn due(&self) -> Option<Instant> {
        if self.execution.is_ending() {
            return Some(self.last_heard + PROBE_PAUSE);
        }
        self.wants_signal.then_some(self.reachable)
    }
}
