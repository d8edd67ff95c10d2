//! A language's kernel: started by the first job that needs it, lent to one job at a time, and ended once.

use std::{future::pending, time::Duration};

use jucode_kernels::{Died, Kernel, Launch, Outcome, Step};
use jucode_protocol::{Error, Event, KernelState, KernelStatus, Language};
use jucode_store::blocking;
use tokio::time::{Instant, sleep_until};

use super::{Halt, Runner};
use crate::{
    Terms,
    book::{Line, Lineage},
    installed::{self, LANGUAGES},
};

/// A cell that goes on after an interrupt gets another so often, and so many in all. Then its kernel is ended.
const INTERRUPT_PAUSE: Duration = Duration::from_secs(2);
const INTERRUPTS: u32 = 3;
const NEW_TERMS: &str = "The sandbox's settings have changed, so this runs in a new kernel.";
const NO_SANDBOX: &str = "No sandbox can run here, so the kernel has all the user's rights.";

pub(super) struct Slot {
    pub(super) lineage: Lineage,
    state: KernelState,
    /// There is one exactly while the state is idle.
    idle: Option<Box<Started>>,
}

/// A kernel, and the terms that it started under.
pub(super) struct Started {
    kernel: Kernel,
    terms: Terms,
}

/// Why a job has no kernel, or no longer has.
pub(super) enum Loss {
    Halted(Halt),
    /// It was ended because its cell would not stop.
    Stubborn,
    Failed(String),
}

impl From<Halt> for Loss {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl From<Died> for Loss {
    fn from(died: Died) -> Self {
        Self::Failed(died.to_string())
    }
}

impl From<Error> for Loss {
    fn from(error: Error) -> Self {
        Self::Failed(error.message)
    }
}

impl Slot {
    pub(super) fn new(lineage: Lineage) -> Self {
        Self { lineage, state: KernelState::Off, idle: None }
    }

    pub(super) fn is_on(&self) -> bool {
        self.state != KernelState::Off
    }
}

/// Waits until a kernel dies between cells.
pub(super) async fn idle_death([python, r]: &mut [Slot; 2]) -> Language {
    let death = async |slot: &mut Slot| match &mut slot.idle {
        Some(started) => while started.kernel.next().await.is_ok() {},
        None => pending().await,
    };
    tokio::select! {
        () = death(python) => Language::Python,
        () = death(r) => Language::R,
    }
}

impl Runner {
    pub(super) fn status(&self, language: Language) -> KernelStatus {
        let Slot { state, lineage, .. } = &self.slots[language as usize];
        KernelStatus { language, state: *state, install: None, recoverable: lineage.lost > 0 }
    }

    async fn enter(&mut self, language: Language, state: KernelState) {
        self.slots[language as usize].state = state;
        self.emit(Event::KernelStatus(self.status(language))).await;
    }

    /// Whether the next job would find the variables of the last.
    pub(super) fn has_kernel(&self, language: Language, terms: &Terms) -> bool {
        self.slots[language as usize].idle.as_ref().is_some_and(|idle| terms.are_met_by(&idle.terms))
    }

    /// Takes the kernel for a job, which must then call [`Runner::give_back`].
    pub(super) async fn borrow(&mut self, language: Language, terms: &Terms) -> Result<Box<Started>, Loss> {
        if !self.has_kernel(language, terms) && self.slots[language as usize].is_on() {
            self.say(NEW_TERMS);
            self.end_idle_kernel(language).await;
        }
        let started = match self.slots[language as usize].idle.take() {
            Some(started) => started,
            None => self.start(language, terms).await?,
        };
        self.enter(language, KernelState::Busy).await;
        Ok(started)
    }

    async fn start(&mut self, language: Language, terms: &Terms) -> Result<Box<Started>, Loss> {
        self.enter(language, KernelState::Starting).await;
        let (site, hidden_variables) = (self.setting.site.clone(), self.setting.hidden_variables.clone());
        let (terms, processes) = (terms.clone(), self.setting.processes.clone());
        let wanted = terms.clone();
        let launch = blocking(move || -> Result<_, Error> {
            let spec = installed::find(language, &site.home, &site.cwd)?;
            let sandbox = wanted.sandbox(&site)?.map(|sandbox| (sandbox, wanted.confinement));
            Ok(Launch { spec, site, sandbox, hidden_variables })
        });
        let launch = launch.await?;
        if launch.sandbox.is_none() && terms.wants_sandbox() {
            self.say(NO_SANDBOX);
        }
        let kernel = self.attend(Box::pin(Kernel::start(launch, &processes))).await??;
        Ok(Box::new(Started { kernel, terms }))
    }

    /// Runs code to its end, and says too whether it was told to stop. A running cell gets the outputs.
    pub(super) async fn execute(&mut self, started: &mut Started, code: &str) -> Result<(Outcome, bool), Loss> {
        let kernel = &mut started.kernel;
        kernel.begin(code);
        self.note_start().await;
        let (mut interrupts, mut again_at) = (0, None);
        loop {
            let next = async {
                tokio::select! {
                    biased;
                    () = sleep_until(again_at.unwrap_or_else(Instant::now)), if again_at.is_some() => None,
                    step = kernel.next() => Some(step),
                }
            };
            match self.attend(next).await {
                Ok(Some(step)) => match step? {
                    Step::Finished(outcome) => return Ok((outcome, interrupts > 0)),
                    step => self.take_step(step).await,
                },
                Ok(None) if interrupts == INTERRUPTS => return Err(Loss::Stubborn),
                Err(Halt::Interrupt) if interrupts > 0 => {}
                Ok(None) | Err(Halt::Interrupt) => {
                    kernel.interrupt();
                    (interrupts, again_at) = (interrupts + 1, Some(Instant::now() + INTERRUPT_PAUSE));
                }
                Err(halt) => return Err(halt.into()),
            }
        }
    }

    /// Ends a job's use of a kernel, and after a loss the kernel too.
    pub(super) async fn give_back(&mut self, language: Language, started: Option<Box<Started>>, loss: Option<&Loss>) {
        if matches!(loss, Some(Loss::Halted(Halt::Restart))) {
            self.abandon(language).await;
        }
        match started {
            Some(started) if loss.is_none() => {
                self.slots[language as usize].idle = Some(started);
                self.enter(language, KernelState::Idle).await;
            }
            started => self.end_kernel(language, started).await,
        }
    }

    /// Returns a halt if a job has the kernel, since that job must end it.
    pub(super) async fn restart(&mut self, language: Language) -> Option<Halt> {
        if matches!(self.slots[language as usize].state, KernelState::Starting | KernelState::Busy) {
            return Some(Halt::Restart);
        }
        self.abandon(language).await;
        self.end_idle_kernel(language).await;
        None
    }

    async fn abandon(&mut self, language: Language) {
        self.slots[language as usize].lineage.abandon();
        self.note(Line::Restarted { language }).await;
    }

    pub(super) async fn end_idle_kernel(&mut self, language: Language) {
        if let Some(started) = self.slots[language as usize].idle.take() {
            self.end_kernel(language, Some(started)).await;
        }
    }

    pub(super) async fn end_kernels(&mut self) {
        for language in LANGUAGES {
            self.end_idle_kernel(language).await;
        }
        // One that was given up while it started may still be on its way out.
        self.setting.processes.end().await;
    }

    async fn end_kernel(&mut self, language: Language, started: Option<Box<Started>>) {
        if let Some(started) = started {
            started.kernel.end().await;
        }
        self.slots[language as usize].lineage.lose();
        self.enter(language, KernelState::Off).await;
    }
}
