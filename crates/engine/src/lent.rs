//! Tools and prompt text that the host lends an engine.

use jucode_protocol::SessionId;
use serde::Deserialize;
use serde_json::Value;

use crate::BoxFuture;

/// What an agent's session has beyond any other. No call asks a person: each acts only inside the daemon.
pub trait Lent: Send + Sync {
    /// The tools, which never change.
    fn tools(&self) -> &[LentTool];

    /// If so, the built-in engine offers and runs none of its own.
    fn are_the_only_tools(&self) -> bool {
        false
    }

    /// What follows the engine's own system prompt. It is asked afresh at each turn.
    fn prompt(&self) -> BoxFuture<String>;

    /// What a call would do. It changes nothing and does not block.
    fn preview(&self, call: &LentCall) -> Preview;

    /// Runs a call, and gives a JSON object. An error is worded for the model. It returns soon, so wait for it even in
    /// an interrupt.
    fn call(&self, call: LentCall) -> BoxFuture<Result<Value, String>>;
}

/// A tool as the model is told of it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct LentTool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// A call of a lent tool.
#[derive(Debug, Clone, PartialEq)]
pub struct LentCall {
    /// The session's id, as in [`crate::Started`], even after the engine has moved on to another.
    pub session: SessionId,
    /// A [`LentTool`]'s name.
    pub tool: String,
    pub arguments: Value,
}

/// What a call would do.
#[derive(Debug, Clone, PartialEq)]
pub struct Preview {
    /// What it acts on, for people.
    pub summary: String,
    /// If so, a crash before its end leaves it uncertain.
    pub side_effects: bool,
}
