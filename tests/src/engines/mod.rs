//! Claude Code, Codex and ACP agents: the real programs, and a puppet for what those can't be made to do.

mod acp;
mod agents;
mod artifacts;
mod cells;
pub(crate) mod claude;
pub(crate) mod codex;
mod cost;
mod dispatch;
mod driver;
mod gateway;
mod start_gate;
mod support;
mod table;
mod tui;
