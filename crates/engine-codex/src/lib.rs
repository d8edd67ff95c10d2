//! Codex as an engine: a translator for `codex app-server`, and a reader of the conversations that it saves.

mod approvals;
mod archive;
mod calls;
mod card;
mod commands;
mod confine;
mod failure;
mod gateway;
mod guard;
mod handshake;
mod item;
mod lent;
mod mcp;
mod reply;
mod settings;
mod subagents;
mod translator;
mod tui;
mod turn;
mod usage;

use jucode_config::Home;
use jucode_engine::{
    Abilities, Archive, Handover, Setup,
    child::{Executable, Invocation, Program, Terms, Translator},
};
use jucode_protocol::{EngineInfo, Result, SessionId};

const OPS: &[&str] = &[
    "steer",
    "agent_runs",
    "subagent_transcript",
    "mcp_list",
    "mcp_reconnect",
    "mcp_login",
    "stop_task",
    "task_output",
    "session_tui",
    "set_gateway",
];

/// The `codex` program.
pub struct Codex;

impl Program for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn abilities(&self) -> Abilities {
        Abilities { ops: OPS, plan_mode: true, agents: true, ..Abilities::default() }
    }

    fn describe(&self, home: &Home) -> EngineInfo {
        executable().describe(home)
    }

    fn archive(&self) -> Option<&dyn Archive> {
        Some(self)
    }

    fn launch(&self, setup: &Setup, terms: &Terms) -> Result<(Invocation, Box<dyn Translator>)> {
        let mut args = vec!["app-server".to_owned()];
        let confined = terms.limits.as_ref().map(|limits| confine::confine(setup, limits, &mut args)).transpose()?;
        let mut invocation = Invocation { executable: executable(), args, env: Vec::new() };
        gateway::apply(terms.pass.as_deref(), &mut invocation);
        Ok((invocation, Box::new(translator::AppServer::new(setup, terms, confined))))
    }

    fn tui(&self, handover: &Handover) -> Result<(Invocation, Option<SessionId>)> {
        let (mut invocation, thread) = tui::invocation(handover);
        gateway::apply(handover.pass.as_deref(), &mut invocation);
        Ok((invocation, thread))
    }
}

fn executable() -> Executable {
    Executable {
        name: "codex".to_owned(),
        variable: Some("CODEX_BIN"),
        install: "Install it with `npm install -g @openai/codex`, or name it in CODEX_BIN.",
    }
}
