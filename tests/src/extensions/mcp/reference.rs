//! The real `@modelcontextprotocol/server-everything`, and the official SDK, over both transports.

use std::process::Stdio;

use jucode_testkit::*;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::extensions::Bench;
use crate::extensions::web_fetch::Site;
use crate::support::{assert_has, says};

const MODERN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/extensions/mcp/modern.mjs");

async fn use_its_tools(bench: &mut Bench, transport: &str) {
    let servers = bench.servers(json!([{"name": "all", "transport": transport, "state": "connected"}])).await;
    assert!(servers[0]["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == "get-sum"), "{servers}");

    let card = bench.call("mcp__all__get-sum", json!({"a": 2, "b": 40})).await;
    assert_has(&card, json!({"server": "all", "tool": "get-sum", "is_error": false}));
    says(card["for_model"].clone(), "42");
    let request = bench.last_request();
    let sum = request["tools"].as_array().unwrap().iter().find(|it| it["function"]["name"] == "mcp__all__get-sum");
    assert_has(
        &sum.unwrap()["function"]["parameters"],
        json!({"properties": {"a": {"type": "number"}}, "required": ["a", "b"]}),
    );

    let card = bench.call("mcp__all__get-sum", json!({"a": "two", "b": 1})).await;
    assert_has(&card, json!({"is_error": true}));
    says(card["error"].clone(), "expected number");
    says(bench.call("mcp__all__get-sum", json!({"a": 1})).await["error"].take(), "missing field `b`");
    says(bench.call("mcp__all__get-resource-links", json!({"count": 1})).await["text"].take(), "demo://");
    says(bench.call("mcp__all__get-resource-reference", json!({})).await["text"].take(), "plaintext resource");

    let slow = bench.begin("mcp__all__trigger-long-running-operation", json!({"duration": 600, "steps": 2})).await;
    bench.client.take(json!({"type": "tool_start", "name": "mcp__all__trigger-long-running-operation"})).await;
    bench.op("interrupt", json!({})).await;
    bench.client.finish(&slow, "interrupted").await;
    says(bench.call("mcp__all__echo", json!({"message": "项目"})).await["text"].take(), "项目");
}

#[tokio::test]
async fn over_stdio_it_works_with_its_own_secrets_and_none_of_ours_and_ends_with_the_session() {
    let program = real_engines().join("mcp-server-everything");
    let env =
        json!({"SHOP_TOKEN": "shop-token-0123456789", "SHOP_CONNECTION": "host=db pw=0123456789", "SHOP_PORT": 81});
    let mut bench = Bench::with_servers(json!([{"name": "all", "command": program, "env": env}]), "full-access").await;
    use_its_tools(&mut bench, "stdio").await;

    let seen: Value =
        serde_json::from_str(bench.call("mcp__all__get-env", json!({})).await["text"].as_str().unwrap()).unwrap();
    assert_has(
        &seen,
        json!({"SHOP_TOKEN": "[redacted]", "SHOP_CONNECTION": "[redacted]", "SHOP_PORT": "81", "SCRIPTED_KEY": null}),
    );
    bench.assert_nowhere("0123456789");

    let card = bench.call("mcp__all__get-tiny-image", json!({})).await;
    assert_has(&card, json!({"mime": "image/png"}));
    says(bench.last_request(), &format!("data:image/png;base64,{}", card["base64"].as_str().unwrap()));

    assert_eq!(bench.daemon.running(program.to_str().unwrap()), 1);
    bench.op("session_close", json!({})).await;
    eventually("the server ends", || bench.daemon.running(program.to_str().unwrap()) == 0).await;
}

/// Starts a server that prints its port, and gives its URL.
async fn listening(arguments: &[&str]) -> (Child, String) {
    let mut server = Command::new("node");
    server.args(arguments).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    let mut server = server.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.as_mut().unwrap()).lines();
    loop {
        let line = within("the server listens", lines.next_line()).await.unwrap().unwrap();
        if let Some(port) = line.strip_prefix("port ") {
            return (server, format!("http://127.0.0.1:{port}/mcp"));
        }
    }
}

#[tokio::test]
async fn a_server_that_refuses_the_old_handshake_gets_the_new_one() {
    let (_server, url) = listening(&[MODERN, "http"]).await;
    let rows = json!([{"name": "near", "command": "node", "args": [MODERN]}, {"name": "far", "url": url}]);
    let mut bench = Bench::with_servers(rows, "full-access").await;
    bench.servers(json!([{"state": "connected"}, {"state": "connected"}])).await;
    for (at, name) in ["near", "far"].into_iter().enumerate() {
        assert_has(&bench.call(&format!("mcp__{name}__grow"), json!({})).await, json!({"text": "grew"}));
        bench.servers_where(|servers| servers[at].to_string().contains("grown")).await;
    }
}

#[tokio::test]
async fn a_redirect_within_the_server_is_followed_but_not_in_circles() {
    let (_server, url) = listening(&[MODERN, "http"]).await;
    let site = Site::start(&[("/circle", "307 Moved\r\nlocation: /circle", b"")]).await;
    let (moved, circle) = (url.replace("/mcp", "/moved"), site.url("/circle"));
    let rows = json!([{"name": "moved", "url": moved}, {"name": "circle", "url": circle}]);
    let mut bench = Bench::with_servers(rows, "full-access").await;
    says(bench.servers(json!([{"state": "connected"}, {"state": "failed"}])).await, "307");
    assert_has(&bench.call("mcp__moved__grow", json!({})).await, json!({"text": "grew"}));
}

#[tokio::test]
async fn over_http_it_works_and_its_loss_is_noticed() {
    let on_loopback = concat!(env!("CARGO_MANIFEST_DIR"), "/src/extensions/mcp/loopback.mjs");
    let program = real_engines().join("mcp-server-everything");
    let (mut server, url) = listening(&["--import", on_loopback, program.to_str().unwrap(), "streamableHttp"]).await;
    let row = json!({"name": "all", "transport": "http", "url": url});
    let mut bench = Bench::with_servers(json!([row]), "full-access").await;
    use_its_tools(&mut bench, "http").await;

    server.kill().await.unwrap();
    assert_has(&bench.call("mcp__all__echo", json!({"message": "anyone?"})).await, json!({"is_error": true}));
    says(bench.servers(json!([{"state": "failed"}])).await, "can't reach it");
}

#[tokio::test]
async fn headers_go_to_the_server_and_nowhere_else() {
    let elsewhere = Site::start(&[]).await;
    let site = Site::start(&[
        ("/locked", "401 No\r\nwww-authenticate: Bearer", b""),
        ("/rude", "400 No", b"what is token-0123456789 or query-0123456789?"),
        ("/moved", &format!("307 Moved\r\nlocation: {}", elsewhere.url("/mcp")), b""),
    ])
    .await;
    let row = |name: &str| {
        let headers = json!({"Authorization": "Bearer token-0123456789", "X-Team": "blue"});
        json!({"name": name, "url": site.url(&format!("/{name}?key=query-0123456789")), "headers": headers})
    };
    let mut bench = Bench::with_servers(json!([row("locked"), row("rude"), row("moved")]), "manual").await;
    let servers = bench.servers(json!([{"state": "failed"}, {"state": "failed"}, {"state": "failed"}])).await;
    says(servers[0]["error"].clone(), "`Authorization`");
    says(servers[1]["error"].clone(), "what is [redacted]");
    says(servers[2]["error"].clone(), "307");
    says(site.requests().remove(0), "authorization: Bearer token-0123456789\r\n");
    says(site.requests().remove(0), "x-team: blue\r\n");
    assert!(elsewhere.requests().is_empty());
    bench.assert_nowhere("0123456789");
}
