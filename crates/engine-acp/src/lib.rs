//! Any agent that speaks version 1 of the Agent Client Protocol, as an engine.
//!
//! Agents differ in what they leave out and in what they add, so each field is read by itself: one that is missing or
//! odd costs only what it would have shown.

mod agent;
mod changes;
mod content;
mod handshake;
mod permissions;
#[cfg(test)]
mod schema;
mod settings;
mod tool;
mod turn;
mod updates;

use jucode_config::Home;
use jucode_engine::{
    Abilities, Folder, Setup,
    child::{Executable, Invocation, Program, Terms, Translator},
};
use jucode_protocol::{EngineInfo, Error, Result};

use crate::agent::{Agent, Start};

/// The program that a session's `command` names.
pub struct Acp;

impl Program for Acp {
    fn name(&self) -> &'static str {
        "acp"
    }

    fn abilities(&self) -> Abilities {
        Abilities { plan_mode: true, local_only: true, ..Abilities::default() }
    }

    fn describe(&self, _: &Home) -> EngineInfo {
        let detail = "Runs the agent that the options `command` and `args` name.".to_owned();
        EngineInfo { ready: true, detail, ..EngineInfo::default() }
    }

    fn borrows_over_http(&self) -> bool {
        true
    }

    fn launch(&self, setup: &Setup, terms: &Terms) -> Result<(Invocation, Box<dyn Translator>)> {
        let program = &setup.options.program;
        let name = program.command.clone().filter(|name| !name.trim().is_empty()).ok_or_else(|| {
            Error::bad_request("the engine `acp` needs the option `command`, such as `opencode` with `args` [\"acp\"]")
        })?;
        let bookmark = setup.session.as_ref().map(|session| Folder::of(&setup.home, session).bookmark());
        let start = Start {
            command: name.clone(),
            is_new: setup.session.is_none(),
            is_named: setup.title.is_some(),
            session: setup.session.clone().map_or_else(|| jucode_store::random_hex(16).parse(), Ok)?,
            bookmark: bookmark.transpose()?.flatten(),
            cwd: setup.cwd.clone(),
            options: setup.options.clone(),
            lent: terms.server.clone(),
        };
        let install = "Install the agent, or give its whole path as `command` and its arguments as `args`.";
        let executable = Executable { name, variable: None, install };
        let invocation = Invocation { executable, args: program.args.clone().unwrap_or_default(), env: Vec::new() };
        Ok((invocation, Box::new(Agent::new(start))))
    }
}
