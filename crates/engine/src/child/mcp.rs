//! The lent tools as an MCP server has them, whatever carries its messages.

use serde_json::{Value, json};

use super::{LentResult, LentTools, json::text, rpc};

/// The server's name.
pub const LENT_SERVER: &str = "jucode";

/// What becomes of a message.
pub enum McpAnswer {
    /// The response's `result` or `error`, and its value.
    Now(&'static str, Value),
    /// The response waits for this call.
    Call { tool: String, arguments: Value },
}

impl LentTools {
    /// Takes one JSON-RPC message of an MCP client.
    pub fn answer_mcp(&self, message: &Value) -> McpAnswer {
        let params = &message["params"];
        let result = match text(&message["method"]) {
            "initialize" => json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": LENT_SERVER, "version": env!("CARGO_PKG_VERSION")},
            }),
            "tools/list" => json!({"tools": self.list().iter().map(|tool| json!({
                "name": tool.name,
                "description": tool.description,
                "inputSchema": tool.parameters,
                "_meta": {"anthropic/alwaysLoad": true},
            })).collect::<Vec<_>>()}),
            "tools/call" => {
                let arguments = params.get("arguments").cloned().unwrap_or_else(|| json!({}));
                return McpAnswer::Call { tool: text(&params["name"]).to_owned(), arguments };
            }
            method if method == "ping" || message["id"].is_null() => json!({}),
            _ => return McpAnswer::Now("error", json!({"code": rpc::METHOD_NOT_FOUND, "message": "Method not found"})),
        };
        McpAnswer::Now("result", result)
    }
}

impl LentResult {
    /// As the result of `tools/call`.
    pub fn to_mcp(&self) -> Value {
        let plots = self.plots.iter().map(|plot| json!({"type": "image", "mimeType": plot.mime, "data": plot.base64}));
        let content: Vec<_> = [json!({"type": "text", "text": self.text})].into_iter().chain(plots).collect();
        json!({"content": content, "isError": self.is_error})
    }
}
