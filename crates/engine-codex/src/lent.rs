//! The host's brief and tools. The tools are dynamic ones, which a thread keeps from its start.

use jucode_engine::child::{LentResult, LentTools, Output, rpc};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    guard::{ESCALATE, escalate_tool},
    translator::AppServer,
};

#[derive(Default)]
pub(crate) struct Lending {
    pub(crate) tools: LentTools,
    pub(crate) brief: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ToolCall {
    thread_id: String,
    tool: String,
    arguments: Value,
}

impl AppServer {
    /// For `thread/start`.
    pub(crate) fn dynamic_tools(&self) -> Vec<Value> {
        let lent = self.lending.tools.list().iter().map(|tool| {
            json!({ "type": "function", "name": tool.name, "description": tool.description, "inputSchema": tool.parameters })
        });
        // A thread keeps its tools for good, and only an agent's is still confined after a start gate.
        let confined = self.settings.confined.as_ref().filter(|it| !it.held || self.lending.tools.are_an_agents());
        lent.chain(confined.map(|_| escalate_tool())).collect()
    }

    /// For `turn/start`. Codex shows the model each part when it changes, and again after a compaction.
    pub(crate) fn add_context(&self, turn: &mut Value) {
        let notes = self.settings.confined.as_ref().map(|confined| confined.notes()).unwrap_or_default();
        for (name, text) in [("brief", &self.lending.brief), ("limits", &notes)] {
            if !text.is_empty() {
                turn["additionalContext"][name] = json!({ "kind": "application", "value": text });
            }
        }
    }

    pub(crate) fn tool_called(&mut self, request: Value, ToolCall { thread_id, tool, arguments }: ToolCall) {
        if tool == ESCALATE && self.settings.confined.is_some() {
            self.escalate(request, thread_id, &arguments);
        } else {
            self.out.push(Output::Call { token: request, tool, arguments });
        }
    }

    pub(crate) fn answer_tool(&mut self, request: &Value, result: impl Into<LentResult>) {
        let LentResult { text, plots, is_error } = result.into();
        let urls = plots.iter().map(|plot| format!("data:{};base64,{}", plot.mime, plot.base64));
        let plots = urls.map(|url| json!({ "type": "inputImage", "imageUrl": url }));
        let items: Vec<_> = [json!({ "type": "inputText", "text": text })].into_iter().chain(plots).collect();
        let answer = json!({ "success": !is_error, "contentItems": items });
        self.out.push(Output::Line(rpc::response(request, answer)));
    }
}
