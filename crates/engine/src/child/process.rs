//! One process of an engine, from its start to its end, with its translator.

use std::{sync::Arc, time::Duration};

use jucode_config::Settings;
use jucode_process::Tree;
use jucode_protocol::{Error, Event, Result};
use jucode_store::blocking;
use tokio::time::Instant;

use super::{
    Limits, Order, Output, Pool, Program, Ready, Terms, Translator,
    command::{prepare, unstartable},
    loopback::Loopback,
    pipes::{LINE_BYTES, Pipes, Read, when},
    pool::Seat,
};
use crate::{Pass, Setup};

const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(60);
const HANDSHAKE_OUTPUTS: usize = 4096;
/// How long output may still come after the exit, and an exit after the output has closed.
const AFTERMATH: Duration = Duration::from_millis(500);
/// Reads after that time: enough for what a pipe holds, and an end to a grandchild that never stops writing.
const LATE_READS: usize = 128;

pub(super) struct Process {
    name: String,
    tree: Tree,
    pipes: Pipes,
    translator: Box<dyn Translator>,
    /// How it ended, once it has.
    exit: Option<String>,
    /// Set once it is ending.
    give_up_at: Option<Instant>,
    late_reads: usize,
    pub(super) idle_limit: Option<Duration>,
    pub(super) seat: Arc<Seat>,
    /// As it was at the start.
    pub(super) brief: String,
    pub(super) limits: Option<Arc<Limits>>,
    /// Its key to the gateway, which ends with it.
    pub(super) pass: Option<Arc<Pass>>,
}

/// A process after its handshake.
pub(super) struct Launched {
    pub(super) process: Process,
    pub(super) ready: Ready,
    /// What else the handshake gave.
    pub(super) outputs: Vec<Output>,
    pub(super) loopback: Option<Loopback>,
}

impl Process {
    /// Dropping this ends the process.
    pub(super) async fn launch(program: Arc<dyn Program>, pool: Pool, setup: Setup) -> Result<Launched> {
        let scope = setup.processes.clone();
        let (mut terms, mut loopback) = (Terms::of(&setup).await?, None);
        if program.borrows_over_http() && !terms.tools.list().is_empty() {
            (terms.server, loopback) = Some(Loopback::open(terms.tools.clone()).await?).unzip();
        }
        let (command, translator, settings, terms) = blocking(move || {
            let (command, translator) = prepare(&*program, &setup, &terms)?;
            Ok::<_, Error>((command, translator, Settings::load(&setup.home), terms))
        })
        .await?;
        let notice = settings.as_ref().err().map(|error| format!("{error}. The default limits on idle engines apply."));
        let Settings { max_live_engines, engine_idle: idle_limit, .. } = settings.unwrap_or_default();
        let name = command.as_std().get_program().display().to_string();
        let seat = Arc::new(pool.seat(max_live_engines).await);
        let mut tree = match scope.spawn(command).await {
            Ok(tree) => tree,
            Err(error) => return Err(blocking(move || unstartable(&name, &error)).await),
        };
        let pipes = Pipes::of(&mut tree);
        let mut process = Self {
            name,
            tree,
            pipes,
            translator,
            exit: None,
            give_up_at: None,
            late_reads: 0,
            idle_limit,
            seat,
            brief: terms.brief,
            limits: terms.limits.map(Arc::new),
            pass: terms.pass,
        };

        let mut outputs: Vec<_> = notice.map(|notice| Output::Event(Event::info(notice))).into_iter().collect();
        let ready = tokio::time::timeout(HANDSHAKE_DEADLINE, process.shake_hands(&mut outputs)).await;
        let silent = format!("did not answer within {} s", HANDSHAKE_DEADLINE.as_secs());
        let ready = ready.unwrap_or_else(|_| Err(process.failure(&silent)));
        match ready {
            Ok(ready) => Ok(Launched { process, ready, outputs, loopback }),
            Err(error) => {
                process.end().await;
                Err(error)
            }
        }
    }

    async fn shake_hands(&mut self, kept: &mut Vec<Output>) -> Result<Ready> {
        let (mut outputs, mut ready) = (self.translate(|translator, out| translator.start(out)), None);
        loop {
            for output in outputs {
                match output {
                    Output::Ready(now) => ready = Some(now),
                    Output::Refused(error) => return Err(error),
                    other if kept.len() < HANDSHAKE_OUTPUTS => kept.push(other),
                    _ => return Err(self.failure("writes without end before it is ready")),
                }
            }
            // One that is dying would take no order, and be started again for ever.
            if let Some(ready) = ready.take_if(|_| !self.is_ending()) {
                return Ok(ready);
            }
            outputs = self.next().await?;
        }
    }

    pub(super) fn order(&mut self, order: Order) -> Vec<Output> {
        self.translate(|translator, out| translator.order(order, out))
    }

    pub(super) fn can_rest(&self) -> bool {
        self.translator.can_rest()
    }

    /// Whether it has exited or closed a pipe, so that an order would be lost on it.
    pub(super) fn is_ending(&self) -> bool {
        self.exit.is_some() || self.pipes.closed().is_some()
    }

    /// Waits for outputs, or says how the process ended. Safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Vec<Output>> {
        while !(self.exit.is_some() && self.pipes.all_closed()) && self.late_reads < LATE_READS {
            if self.is_ending() {
                // A grandchild may hold the pipes open for ever.
                let give_up_at = *self.give_up_at.get_or_insert_with(|| Instant::now() + AFTERMATH);
                self.late_reads += usize::from(give_up_at <= Instant::now());
            }
            tokio::select! {
                // Its last lines count, even if a slow session kept us from reading them in time.
                biased;
                status = self.tree.wait(), if self.exit.is_none() => {
                    self.exit = Some(status.map_or_else(|error| format!("was lost ({error})"), |it| format!("ended ({it})")));
                }
                lines = self.pipes.step() => {
                    let outputs = self.translate(|translator, out| lines.into_iter().for_each(|line| match line {
                        Read::Line(line) => translator.line(&line, out),
                        Read::LineTooLong => out.push(too_long()),
                    }));
                    if !outputs.is_empty() {
                        return Ok(outputs);
                    }
                }
                () = when(self.give_up_at.map(tokio::time::sleep_until)) => break,
            }
        }
        Err(self.failure(self.exit.as_deref().or(self.pipes.closed()).unwrap_or("ended")))
    }

    /// Sends the lines among the translator's outputs, and returns the rest.
    fn translate(&mut self, step: impl FnOnce(&mut dyn Translator, &mut Vec<Output>)) -> Vec<Output> {
        let mut outputs = Vec::new();
        step(&mut *self.translator, &mut outputs);
        outputs.retain(|output| match output {
            Output::Line(line) => {
                self.pipes.write_line(line);
                false
            }
            _ => true,
        });
        outputs
    }

    fn failure(&self, what: &str) -> Error {
        let words = self.pipes.stderr_end();
        Error::unavailable(format!("{} {what}{}{words}", self.name, if words.is_empty() { "" } else { ": " }))
    }

    /// Ends it with all its descendants, and only then gives up its seat.
    pub(super) async fn end(mut self) {
        self.pipes.close_input();
        self.tree.end().await;
    }
}

fn too_long() -> Output {
    Output::Event(Event::info(format!("The engine wrote a line of over {} MiB, which is skipped.", LINE_BYTES >> 20)))
}
