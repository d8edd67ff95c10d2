//! Claude Code's own MCP servers.

use std::fs;

use super::*;

/// Its one tool asks the user to fill in a form, and returns what it is told.
const SERVER: &str = r#"
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const properties = {
  size: { type: "string", title: "Which size?", enum: ["s", "l"], enumNames: ["Small", "Large"] },
  count: { type: "integer" },
  gift: { type: "boolean" },
};
let call;
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "shop", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    send({ id, result: { tools: [{ name: "order", inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    call = id;
    const requestedSchema = { type: "object", properties };
    send({ id: "form", method: "elicitation/create", params: { message: "Your order", requestedSchema } });
  } else if (id === "form") {
    send({ id: call, result: { content: [{ type: "text", text: JSON.stringify(result) }] } });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "no such method" } });
  }
});
"#;

#[tokio::test]
async fn a_server_is_listed_asks_its_question_and_is_switched() {
    let (daemon, _) = daemon().await;
    let shop = json!({"command": "node", "args": ["-e", SERVER], "alwaysLoad": true});
    fs::write(daemon.home.join(".claude.json"), json!({"mcpServers": {"shop": shop}}).to_string()).unwrap();
    let mut chat = Chat::with(daemon, json!({})).await;
    let execution = chat.start(&[tool("mcp__shop__order", json!({})), echo()]).await;
    let connected = json!({"name": "shop", "transport": "stdio", "state": "connected", "tools": [{"name": "order"}]});
    chat.event("mcp_servers", json!({"servers": [connected]})).await;
    let card = chat.event("approval_request", json!({"name": "mcp__shop__order"})).await;
    chat.allow(&card, json!({})).await;

    let card = chat.event("approval_request", json!({"name": "mcp_elicitation", "summary": "shop: Your order"})).await;
    let size = json!({"question": "Which size?", "options": [{"label": "Small"}, {"label": "Large"}]});
    assert_has(&card["questions"], json!([size, {"question": "count", "options": []}, {"question": "gift"}]));
    chat.allow(&card, json!({"answers": {"Which size?": "Large", "count": "3", "gift": "No"}})).await;
    let told = outputs(&chat.finish(&execution).await)[0]["text"].take();
    let content = json!({"size": "l", "count": 3, "gift": false});
    assert_has(&serde_json::from_str(told.as_str().unwrap()).unwrap(), json!({"action": "accept", "content": content}));

    chat.reload().await;
    chat.event("mcp_servers", json!({})).await;
    for (op, fields, state) in [
        ("mcp_list", json!({}), "connected"),
        ("mcp_toggle", json!({"name": "shop", "enabled": false}), "disabled"),
        ("mcp_toggle", json!({"name": "shop", "enabled": true}), "connected"),
        ("mcp_reconnect", json!({"name": "shop"}), "connected"),
    ] {
        chat.send(op, fields).await;
        assert_eq!(chat.event("mcp_servers", json!({})).await["servers"][0]["state"], state, "{op}");
    }
    chat.send("mcp_reconnect", json!({"name": "none"})).await;
    assert!(chat.message("error").await.contains("none"));
}
