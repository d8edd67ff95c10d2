//! The ops that only some engines take: MCP servers, tasks, subagents and permission rules.

use jucode_engine::{
    EngineOp,
    child::{Output, json::text},
};
use jucode_protocol::{Error, Event, PermissionRule};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, control::Asked, mcp::MCP_SIGN_IN};
use crate::archive;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Rules {
    rules: Vec<Value>,
    workspace_directories: Vec<Value>,
}

impl Claude {
    pub(super) fn op(&mut self, op: EngineOp) {
        match op {
            EngineOp::StopTask { task_id } => self.stop_task(&task_id),
            EngineOp::TaskOutput { task_id } => {
                let request = json!({"subtype": "get_task_output", "task_id": task_id});
                self.ask(Asked::TaskOutput(task_id), request);
            }
            EngineOp::McpList => self.list_servers(),
            EngineOp::McpToggle { name, enabled } => {
                self.ask(Asked::ServerChange, json!({"subtype": "mcp_toggle", "serverName": name, "enabled": enabled}));
            }
            EngineOp::McpReconnect { name } => {
                self.ask(Asked::ServerChange, json!({"subtype": "mcp_reconnect", "serverName": name}));
            }
            EngineOp::McpLogin { .. } => self.out.push(Output::Failure(Error::bad_request(MCP_SIGN_IN))),
            EngineOp::McpChanged { .. } => {}
            EngineOp::AgentRuns => self.emit(self.tasks.runs.event()),
            EngineOp::SubagentTranscript { agent_id } => {
                let folder = self.folder.join(self.conversation.as_str());
                self.out.push(Output::Read(Box::new(move || archive::subagent_transcript(&folder, agent_id))));
            }
            EngineOp::PermissionRules => self.ask(Asked::Rules, json!({"subtype": "list_permission_rules"})),
        }
    }

    pub(super) fn show_task_output(&mut self, task_id: String, answer: Result<Value, String>) {
        let (error, answer) = (answer.as_ref().err().cloned(), answer.unwrap_or_default());
        let (output, truncated) = (text(&answer["output"]).to_owned(), answer["truncated"] == true);
        self.emit(Event::TaskOutput { task_id, output, truncated, error });
    }

    pub(super) fn show_rules(&mut self, state: Rules) {
        let rule = |rule: &Value| {
            let [behavior, source, rule, editability] =
                ["behavior", "source", "rule", "editability"].map(|field| text(&rule[field]).to_owned());
            PermissionRule { behavior, source, rule, editability }
        };
        let directories =
            state.workspace_directories.iter().map(|it| it.as_str().unwrap_or(text(&it["path"])).to_owned());
        self.emit(Event::PermissionRules {
            rules: state.rules.iter().map(rule).collect(),
            directories: directories.collect(),
        });
    }
}
