//! Ops that the session only passes on to an engine that takes them.

use jucode_engine::{Command, EngineOp};
use jucode_protocol::*;

use super::Actor;

macro_rules! engine_ops {
    ($($handler:ident: $op:ident $({ $($field:ident),* })?,)*) => {
        impl Actor {
            $(pub(super) async fn $handler(&mut self, op: $op) -> Result<Done> {
                let $op { $($($field,)*)? .. } = op;
                self.check_ability($op::NAME)?;
                self.reopen().await?;
                self.pass_to_engine(Command::Op(EngineOp::$op $({ $($field),* })?))
            })*
        }
    };
}

engine_ops! {
    stop_task: StopTask { task_id },
    task_output: TaskOutput { task_id },
    mcp_list: McpList,
    mcp_reconnect: McpReconnect { name },
    mcp_login: McpLogin { name },
    permission_rules: PermissionRules,
}

impl Actor {
    pub(super) fn check_ability(&self, op: &str) -> Result<()> {
        match self.abilities.ops.contains(&op) {
            true => Ok(()),
            false => Err(Error::bad_request(format!("the engine `{}` does not take `{op}`", self.place.engine))),
        }
    }

    /// For the commands that a client can send without end.
    pub(super) fn pass_to_engine(&self, command: Command) -> Result<Done> {
        match self.engine_has_room() && self.tell_engine(command) {
            true => Ok(Done {}),
            false => Err(Error::rate_limited("the engine is still busy with earlier commands")),
        }
    }
}
