//! MCP servers: their state, their tools and their questions.

use jucode_testkit::tool;
use serde_json::{Value, json};

use super::begin_with;
use crate::engines::support::{answer, assert_has, cards, mcp_server, told};

fn with_servers(config: &str) -> String {
    let shop = json!(mcp_server());
    format!(
        "{config}\n[mcp_servers]\nbroken = {{ command = 'no-such-program' }}\n\
         off = {{ command = 'true', enabled = false }}\nshop = {{ command = 'node', args = [{shop}] }}\n"
    )
}

#[tokio::test]
async fn servers_are_listed_and_a_tool_asks_for_approval() {
    let (daemon, mut client, session) = begin_with("manual", with_servers).await;
    let tools = json!([{"name": "order"}, {"name": "ping", "description": "Answers pong"}]);
    let shop = json!({"name": "shop", "transport": "stdio", "state": "connected", "tools": tools});
    let servers = json!([{"name": "broken", "state": "failed"}, {"name": "off", "state": "disabled"}, shop]);
    client.take(json!({"type": "mcp_servers", "servers": servers})).await;

    let ping = || tool("mcp__shop::ping", json!({}));
    let execution = client.start(&session, &[ping(), ping()]).await;
    let card = answer(&mut client, &session, json!({"decision": "allow", "always": true})).await;
    assert_has(&card, json!({"name": "mcp__shop__ping", "scopes": ["session"], "questions": null}));
    let frames = client.finish(&execution, "completed").await;
    assert_has(&json!(cards(&frames)), json!([{"content": "pong"}, {"content": "pong"}]));

    for (op, fields) in
        [("mcp_list", json!({"session": session})), ("mcp_reconnect", json!({"session": session, "name": "shop"}))]
    {
        let mut client = daemon.connect().await;
        client.send(op, fields).await;
        client.take(json!({"type": "mcp_servers", "servers": servers})).await;
    }
    for (op, name, words) in
        [("mcp_reconnect", "none", "no MCP server `none`"), ("mcp_login", "shop", "sign in to shop")]
    {
        client.send(op, json!({"session": session, "name": name})).await;
        told(&mut client, "error", words).await;
    }
}

#[tokio::test]
async fn a_form_waits_for_a_person_even_in_full_access_and_a_wrong_answer_asks_again() {
    let (_daemon, mut client, session) = begin_with("full-access", with_servers).await;
    let execution =
        client.start(&session, &[tool("mcp__shop::ping", json!({})), tool("mcp__shop::order", json!({}))]).await;
    let order = |count| json!({"decision": "allow", "answers": {"Size": "large", "How many?": count, "A gift?": "No"}});
    let card = answer(&mut client, &session, order("a few")).await;
    assert_has(&card, json!({"name": "mcp_elicitation", "summary": "shop: Your order"}));
    told(&mut client, "error", "`How many?` must be a whole number").await;
    answer(&mut client, &session, order("3")).await;

    let frames = client.finish(&execution, "completed").await;
    let received: Value = serde_json::from_str(cards(&frames)[1]["content"].as_str().unwrap()).unwrap();
    assert_has(&received, json!({"action": "accept", "content": {"size": "large", "count": 3, "gift": false}}));
}
