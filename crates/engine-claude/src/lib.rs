//! Claude Code as an engine: its command line, a translator for its stream, and a reader of the files that it keeps.

mod archive;
mod cards;
mod confine;
mod gateway;
mod launch;
mod message;
mod runs;
mod tolerant;
mod translator;

use std::path::Path;

use jucode_config::Home;
use jucode_engine::{
    Abilities, Archive, Handover, Record, SavedConversation, Setup, Wanted,
    child::{Invocation, Program, Terms, Translator},
};
use jucode_protocol::{EngineInfo, ProgramOptions, Result, SessionId};

use crate::archive::Projects;

/// The names that stand for the newest model of each family.
const MODEL_ALIASES: [&str; 5] = ["default", "opus", "fable", "sonnet", "haiku"];

/// The `claude` program.
pub struct ClaudeCode;

impl Program for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn abilities(&self) -> Abilities {
        let ops = &[
            "steer",
            "stop_task",
            "task_output",
            "mcp_list",
            "mcp_toggle",
            "mcp_reconnect",
            "agent_runs",
            "subagent_transcript",
            "permission_rules",
            "session_tui",
            "set_gateway",
        ];
        Abilities { ops, plan_mode: true, agents: true, ..Abilities::default() }
    }

    fn prices_whole_turns(&self) -> bool {
        true
    }

    fn describe(&self, home: &Home) -> EngineInfo {
        EngineInfo { models: MODEL_ALIASES.map(str::to_owned).into(), ..launch::executable().describe(home) }
    }

    fn archive(&self) -> Option<&dyn Archive> {
        Some(self)
    }

    fn launch(&self, setup: &Setup, terms: &Terms) -> Result<(Invocation, Box<dyn Translator>)> {
        let (invocation, start) = launch::prepare(setup, terms)?;
        Ok((invocation, Box::new(translator::Claude::new(start, terms))))
    }

    fn fixes_brief(&self) -> bool {
        true
    }

    fn tui(&self, handover: &Handover) -> Result<(Invocation, Option<SessionId>)> {
        launch::tui(handover).map(|(invocation, conversation)| (invocation, Some(conversation)))
    }
}

impl Archive for ClaudeCode {
    fn list(&self, home: &Home, cwd: &Path) -> Vec<SavedConversation> {
        archive::list(&Projects::of(home, cwd, &ProgramOptions::default()).folder(cwd), cwd)
    }

    fn read(&self, wanted: &Wanted) -> Result<Option<Vec<Record>>> {
        let folder = Projects::of(&wanted.home, &wanted.cwd, &wanted.program).folder(&wanted.cwd);
        archive::records(&archive::file(&folder, &wanted.engine_session), wanted.changed_after)
    }
}
