//! The `bash` and `write_stdin` tools.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use jucode_engine::{Effect, ToolStatus};
use jucode_process::Scope;
use jucode_protocol::text::head;
use jucode_store::blocking;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;
use tokio::time::sleep;

use super::arguments::{amount, count, flag};
use super::capture::Excerpt;
use super::job::{Ending, Job, Spawned};
use super::launch::Launch;
use super::output::Output;
use super::{Checked, Run, Task};
use crate::limits::{Limits, Place};

const DEFAULT_YIELD: Duration = Duration::from_secs(120);
const DEFAULT_YIELD_AFTER_INPUT: Duration = Duration::from_secs(1);
const DEFAULT_YIELD_OF_POLL: Duration = Duration::from_secs(30);
/// Time for input to be written, even when the model asks for no wait at all.
const SHORTEST_YIELD: Duration = Duration::from_millis(50);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
const UPDATE_INTERVAL: Duration = Duration::from_millis(250);
/// Unfinished commands a session may keep; one more is ended instead of kept.
const MAX_JOBS: usize = 16;
const LISTED_BYTES: usize = 120;
/// Linux takes no longer argument.
const MAX_COMMAND_BYTES: usize = 128 * 1024 - 1;

#[derive(Debug, Deserialize)]
pub(super) struct Bash {
    command: String,
    #[serde(default, deserialize_with = "amount")]
    timeout: Option<f64>,
    #[serde(default, deserialize_with = "count")]
    yield_time_ms: Option<u64>,
    #[serde(default, deserialize_with = "flag")]
    escalate: bool,
    justification: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(super) struct WriteStdin {
    #[serde(deserialize_with = "count")]
    session_id: Option<u64>,
    #[serde(alias = "chars")]
    text: Option<String>,
    #[serde(default, deserialize_with = "count")]
    yield_time_ms: Option<u64>,
    close_stdin: Option<bool>,
    kill: Option<bool>,
}

/// One session's commands.
pub(super) struct Shell {
    limits: Arc<Limits>,
    processes: Scope,
    key_variables: Vec<String>,
    unfinished: Mutex<Vec<(u64, Arc<Job>)>>,
}

impl Bash {
    pub(super) fn only_looks(&self) -> bool {
        !self.escalate && jucode_sandbox::is_read_only(&self.command)
    }

    /// Describes the command for whoever approves it.
    fn summary(&self, escalates: bool) -> String {
        let reason = self.justification.as_deref().map(str::trim).filter(|reason| !reason.is_empty());
        let reason = reason.map(|reason| reason.replace(char::is_control, " "));
        let notes: Vec<&str> =
            escalates.then_some("Outside the sandbox").into_iter().chain(reason.as_deref()).collect();
        if notes.is_empty() { self.command.clone() } else { format!("{}\n# {}", self.command, notes.join(": ")) }
    }
}

impl WriteStdin {
    fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    /// The end of input is input too: a program may act on it.
    fn sends_input(&self) -> bool {
        !self.text().is_empty() || self.close_stdin == Some(true)
    }
}

impl Shell {
    pub(super) fn new(limits: Arc<Limits>, processes: Scope, key_variables: Vec<String>) -> Self {
        Self { limits, processes, key_variables, unfinished: Mutex::default() }
    }

    pub(super) async fn check_bash(&self, call: Bash) -> Result<Checked, String> {
        if call.command.trim().is_empty() || call.command.contains('\0') {
            return Err("`command` is empty or has a NUL character.".to_owned());
        }
        if call.command.len() > MAX_COMMAND_BYTES {
            return Err("`command` is over 128 KiB; put it in a file with `write`, and run that.".to_owned());
        }
        let limits = self.limits.clone();
        blocking(move || {
            let placed = limits.place(&call.command, call.escalate)?;
            Ok(Checked {
                summary: call.summary(placed.escalates),
                effect: placed.effect,
                task: Task::Bash(call, placed.place),
            })
        })
        .await
    }

    pub(super) async fn check_input(&self, call: WriteStdin) -> Result<Checked, String> {
        let (job, limits) = (self.find(&call)?, self.limits.clone());
        if !call.sends_input() {
            return Ok(Checked { summary: job.command.clone(), effect: Effect::Read, task: Task::WriteStdin(call) });
        }
        blocking(move || {
            let effect = limits.effect_of_input(call.text(), job.confined.as_ref().map(|confined| &confined.by))?;
            let summary = format!("{}\n# input: {:?}", job.command, call.text());
            Ok(Checked { summary, effect, task: Task::WriteStdin(call) })
        })
        .await
    }

    pub(super) async fn bash(&self, call: Bash, place: Place, outputs: &Path, run: &Run<'_>) -> Result<Output, String> {
        let failed = |error| format!("Cannot start a shell in {}: {error}.", self.limits.site.cwd.display());
        let spawned = self.spawn(&call, place).await.map_err(failed)?;
        let seconds = call.timeout.filter(|seconds| *seconds > 0.0);
        let limit = seconds.map(|seconds| Duration::from_secs_f64(seconds.min(LONGEST_TIMEOUT.as_secs_f64())));
        let job = Arc::new(Job::start(call.command, spawned, limit, outputs));
        let default = if limit.is_some() { Duration::MAX } else { DEFAULT_YIELD };
        follow(&job, call.yield_time_ms.map_or(default, Duration::from_millis), run).await;

        let id = new_id();
        if job.ending().is_some() || self.keep(id, &job) {
            return Ok(self.report(id, &job, run).await);
        }
        job.kill().await;
        let known = self.known();
        let why =
            format!("{MAX_JOBS} commands are running already; end one with `write_stdin`, then try again.{known}");
        let mut output = self.report(id, &job, run).await.noting(Some(&why));
        (output.status, output.card["error"]) = (ToolStatus::Error, why.into());
        Ok(output)
    }

    pub(super) async fn write_stdin(&self, call: WriteStdin, run: &Run<'_>) -> Result<Output, String> {
        let job = self.find(&call)?;
        let default = if call.sends_input() { DEFAULT_YIELD_AFTER_INPUT } else { DEFAULT_YIELD_OF_POLL };
        let mut trouble = None;
        if call.kill == Some(true) {
            job.kill().await;
        } else {
            let followed = follow(&job, call.yield_time_ms.map_or(default, Duration::from_millis), run);
            tokio::pin!(followed);
            tokio::select! {
                biased;
                sent = job.send(call.text(), call.close_stdin == Some(true)) => match sent {
                    Ok(()) => followed.await,
                    Err(error) => trouble = Some(format!("The text was not sent: {error}.")),
                },
                () = &mut followed => trouble = Some("Only part of the text was sent: the command did not read it.".into()),
            }
        }
        Ok(self.report(call.session_id.unwrap_or_default(), &job, run).await.noting(trouble))
    }

    fn find(&self, call: &WriteStdin) -> Result<Arc<Job>, String> {
        let found = self.unfinished.lock().iter().find(|(id, _)| Some(*id) == call.session_id).cloned();
        found.map(|(_, job)| job).ok_or_else(|| {
            format!("No command has this `session_id`: it has ended, or the session was reopened.{}", self.known())
        })
    }

    /// A line for each unfinished command, since the model never saw a subagent's, and its own may be archived.
    fn known(&self) -> String {
        let line = |(id, job): &(u64, Arc<Job>)| format!("\nsession_id {id}: {:?}", head(&job.command, LISTED_BYTES));
        self.unfinished.lock().iter().map(line).collect()
    }

    async fn spawn(&self, call: &Bash, place: Place) -> io::Result<Spawned> {
        let (limits, line) = (self.limits.clone(), call.command.clone());
        let Launch { command, lease, confined } = blocking(move || Launch::prepare(&limits, &place, &line)).await?;
        let mut command = Command::from(command);
        for name in &self.key_variables {
            command.env_remove(name);
        }
        command.stdin(if call.yield_time_ms.is_some() { Stdio::piped() } else { Stdio::null() });
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Spawned { tree: self.processes.spawn(command).await?, lease, confined })
    }

    /// Says whether there was room for the job; one that has ended unseen makes way.
    fn keep(&self, id: u64, job: &Arc<Job>) -> bool {
        let mut unfinished = self.unfinished.lock();
        if unfinished.len() >= MAX_JOBS {
            let Some(ended) = unfinished.iter().position(|(_, job)| job.ending().is_some()) else { return false };
            unfinished.remove(ended);
        }
        unfinished.push((id, job.clone()));
        true
    }

    async fn report(&self, id: u64, job: &Job, run: &Run<'_>) -> Output {
        // Read first: an ending means that the output which is taken next is complete.
        let ending = job.ending();
        if ending.is_some() {
            self.unfinished.lock().retain(|(known, _)| *known != id);
        }
        let output = describe(&job.command, id, ending, run.cancel.is_cancelled(), job.take_output().await);
        let confined = job.confined.as_ref().filter(|_| output.status == ToolStatus::Error);
        let hint = confined.and_then(|confined| confined.hint(&output.for_model));
        job.mended().iter().fold(output.noting(hint), |output, path| {
            output.noting(Some(format!("{} is protected, so the change to it was undone.", path.display())))
        })
    }
}

/// Random, so that input that was deferred before a restart never reaches a command started after it.
fn new_id() -> u64 {
    u64::from_str_radix(&jucode_store::random_hex(4), 16).unwrap_or_default()
}

/// Shows the output as it grows, until the command ends or `patience` does. An interrupt ends the command.
async fn follow(job: &Job, patience: Duration, run: &Run<'_>) {
    let show_progress = async {
        let mut shown = <[String; 2]>::default();
        loop {
            sleep(UPDATE_INTERVAL).await;
            let latest = job.preview().await;
            if latest != shown {
                run.update(json!({"command": job.command, "stdout": latest[0], "stderr": latest[1], "running": true}))
                    .await;
                shown = latest;
            }
        }
    };
    // The branches are dropped before the kill is awaited, so `show_progress` can't sit on a stream's lock.
    tokio::select! {
        biased;
        () = run.cancel.cancelled() => job.kill().await,
        () = job.ended() => {}
        () = sleep(patience.max(SHORTEST_YIELD)) => {}
        () = show_progress => {}
    }
}

fn describe(command: &str, id: u64, ending: Option<Ending>, interrupted: bool, [out, err]: [Excerpt; 2]) -> Output {
    let exit_code = if let Some(Ending::Exited(code)) = ending { Some(code) } else { None };
    let mut card = json!({
        "command": command,
        "exit_code": exit_code,
        "stdout": out.text,
        "stderr": err.text,
        "timed_out": ending == Some(Ending::TimedOut),
        "truncated": out.truncated || err.truncated,
    });
    let (status, verdict) = match ending {
        Some(Ending::Exited(0)) => (ToolStatus::Ok, "exit code 0".to_owned()),
        Some(Ending::Exited(code)) => (ToolStatus::Error, format!("exit code {code}")),
        Some(Ending::TimedOut) => (ToolStatus::Error, "The command timed out and was ended.".to_owned()),
        Some(Ending::Killed) if interrupted => {
            (ToolStatus::Error, "The command was interrupted; it may have done part of its work.".to_owned())
        }
        Some(Ending::Killed) => (ToolStatus::Ok, "The command was ended.".to_owned()),
        None => (ToolStatus::Running, format!("Still running; go on with `write_stdin`, session_id {id}.")),
    };
    if ending.is_none() {
        (card["session_id"], card["running"]) = (id.into(), true.into());
    } else if status == ToolStatus::Error && exit_code.is_none() {
        card["error"] = verdict.as_str().into();
    }
    let mut output = Output::new(card, out.text).noting((!err.text.is_empty()).then_some("stderr"));
    if !err.text.is_empty() {
        output.for_model.extend(["\n", &err.text]);
    }
    let exit_code = exit_code.or(ending.is_none().then_some(-1));
    let mut saved = out.artifact.into_iter().chain(err.artifact);
    Output { status, exit_code, artifact: saved.next(), stderr_artifact: saved.next(), ..output.noting(Some(verdict)) }
}
