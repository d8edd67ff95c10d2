//! Claude Code's own MCP servers.

use std::fs;

use super::*;
use crate::engines::support::mcp_server;

#[tokio::test]
async fn a_server_is_listed_asks_its_question_and_is_switched() {
    let (daemon, _) = daemon().await;
    let shop = json!({"command": "node", "args": [mcp_server()], "alwaysLoad": true});
    fs::write(daemon.home.join(".claude.json"), json!({"mcpServers": {"shop": shop}}).to_string()).unwrap();
    let mut chat = Chat::with(daemon, json!({})).await;
    let connected = json!({"name": "shop", "transport": "stdio", "state": "connected", "tools": [{"name": "order"}, {"name": "ping"}]});
    chat.event("mcp_servers", json!({"servers": [connected]})).await;
    let execution = chat.start(&[tool("mcp__shop__order", json!({})), echo()]).await;
    let card = chat.event("approval_request", json!({"name": "mcp__shop__order"})).await;
    chat.allow(&card, json!({})).await;

    let card = chat.event("approval_request", json!({"name": "mcp_elicitation", "summary": "shop: Your order"})).await;
    let size = json!({"question": "Size", "options": [{"label": "small"}, {"label": "large"}]});
    assert_has(&card["questions"], json!([size, {"question": "How many?", "options": []}, {"question": "A gift?"}]));
    let order = |count| json!({"answers": {"Size": "large", "How many?": count, "A gift?": "No"}});
    chat.allow(&card, order("a few")).await;
    told(&mut chat.client, "error", "`How many?` must be a whole number").await;
    let card = chat.card().await;
    chat.allow(&card, order("3")).await;
    let received = cards(&chat.finish(&execution).await)[0]["text"].take();
    let content = json!({"size": "large", "count": 3, "gift": false});
    assert_has(
        &serde_json::from_str(received.as_str().unwrap()).unwrap(),
        json!({"action": "accept", "content": content}),
    );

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
