//! The host's brief and tools. The tools are an MCP server that Claude Code reaches over the control channel.

use jucode_engine::child::{LENT_SERVER, LentResult, LentTools, McpAnswer, Output, Prompt};
use serde_json::{Map, Value, json};

use super::Claude;
use crate::cards::{Call, LENT_PREFIX};

#[derive(Default)]
pub(super) struct Lending {
    pub(super) tools: LentTools,
    /// As the model last read it.
    brief: String,
    /// A newer one, which goes with the next message.
    unread: Option<String>,
}

impl Lending {
    pub(super) fn new(tools: LentTools, brief: String) -> Self {
        Self { tools, brief, unread: None }
    }

    /// Adds to `initialize`. The brief and the tools' instructions name the tools plainly, so that must work too.
    pub(super) fn offer(&self, request: &mut Value, is_first: bool) {
        if !self.tools.list().is_empty() {
            let alias = |name: &String| (name.clone(), json!(format!("{LENT_PREFIX}{name}")));
            request["toolAliases"] =
                self.tools.list().iter().map(|tool| alias(&tool.name)).collect::<Map<_, _>>().into();
            request["sdkMcpServers"] = json!([LENT_SERVER]);
        }
        if is_first && !self.brief.is_empty() {
            // Or a resumed conversation would keep its first brief for good.
            (request["appendSystemPrompt"], request["systemPromptSnapshot"]) = (json!(self.brief), json!(false));
        }
    }

    /// The system prompt is fixed for the process, which stays while it has background work.
    pub(super) fn renew(&mut self, brief: String) {
        self.unread = (brief != self.brief).then_some(brief);
    }

    pub(super) fn add_unread(&mut self, prompt: &mut Prompt) {
        if let Some(brief) = self.unread.take_if(|_| !prompt.text.starts_with('/')) {
            prompt.text +=
                &format!("\n\n<system-reminder>\nThis replaces your earlier brief.\n\n{brief}\n</system-reminder>");
            self.brief = brief;
        }
    }

    /// Whether this is a lent tool, under either of its names.
    pub(super) fn has(&self, tool: &str) -> bool {
        self.tools.has(tool.strip_prefix(LENT_PREFIX).unwrap_or(tool))
    }
}

impl Claude {
    /// Gives a call of a lent tool its full name, and returns what it acts on.
    pub(super) fn lent_summary(&self, call: &mut Call) -> Option<String> {
        let summary = self.lending.tools.summary(&self.conversation, call.name(), &call.input)?;
        call.tool = format!("{LENT_PREFIX}{}", call.name());
        Some(summary)
    }

    pub(super) fn serve_lent(&mut self, request: Value, message: &Value) {
        let token = json!([request, message["id"]]);
        match self.lending.tools.answer_mcp(message) {
            McpAnswer::Now(field, value) => self.answer_lent(&token, field, value),
            McpAnswer::Call { tool, arguments } => self.out.push(Output::Call { token, tool, arguments }),
        }
    }

    pub(super) fn lent_called(&mut self, token: &Value, result: LentResult) {
        self.answer_lent(token, "result", result.to_mcp());
    }

    fn answer_lent(&mut self, token: &Value, field: &str, value: Value) {
        let id = if token[1].is_null() { &json!(0) } else { &token[1] };
        self.respond(&token[0], json!({"mcp_response": {"jsonrpc": "2.0", "id": id, field: value}}));
    }
}
