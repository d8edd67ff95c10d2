//! Runs an engine that is another program, spoken to in lines on its standard input and output.
//!
//! A [`Program`] says how to start it, and a [`Translator`] speaks its protocol with no I/O of its own. The driver
//! does the rest: it owns the process tree, makes an interrupt stick, reports a crash, stops an idle process, and
//! starts another when one is needed.

mod beside;
mod cells;
mod command;
mod driver;
mod form;
pub mod json;
mod limits;
mod locate;
mod loopback;
mod mcp;
mod orders;
mod pipes;
mod pool;
mod process;
mod relay;
pub mod rpc;
pub mod saved;
mod slash;
mod start;
mod terms;
mod translate;
mod updates;

use std::sync::Arc;

use jucode_config::Home;
use jucode_protocol::{Confinement, EngineInfo, Result};

pub use self::{
    beside::lifecycle,
    cells::LentResult,
    command::is_secret,
    form::Form,
    limits::{Act, Judgement, Limits},
    locate::{Executable, variable},
    loopback::LentServer,
    mcp::{LENT_SERVER, McpAnswer},
    pool::Pool,
    relay::shown_card,
    slash::{Commands, command_info},
    terms::{LentTools, Terms},
    translate::{Invocation, Order, Output, Program, Prompt, PromptImage, Ready, Translator},
};
use crate::{Abilities, Archive, BoxFuture, Engine, Handover, Setup, Started, TuiCommand};

/// Makes an engine of a program.
pub struct ChildEngine {
    program: Arc<dyn Program>,
    pool: Pool,
}

impl ChildEngine {
    /// Engines with the same pool share its limit on live processes.
    pub fn new(program: impl Program, pool: &Pool) -> Self {
        Self { program: Arc::new(program), pool: pool.clone() }
    }
}

impl Engine for ChildEngine {
    fn name(&self) -> &'static str {
        self.program.name()
    }

    fn abilities(&self) -> Abilities {
        Abilities { own_approvals: true, ..self.program.abilities() }
    }

    fn describe(&self, home: &Home) -> EngineInfo {
        self.program.describe(home)
    }

    fn archive(&self) -> Option<&dyn Archive> {
        self.program.archive()
    }

    fn check_confinement(&self, confinement: &Confinement) -> Result<()> {
        Limits::check(confinement)
    }

    fn tui(&self, handover: &Handover) -> Result<TuiCommand> {
        command::tui(&*self.program, handover)
    }

    fn start(&self, setup: Setup) -> BoxFuture<Result<Started>> {
        Box::pin(start::start(self.program.clone(), self.pool.clone(), setup))
    }
}
