//! `mcp_servers` in config.json, and the ops that change it.

use std::fs;

use jucode_testkit::*;
use serde_json::json;

use super::{FAKE, fake};
use crate::extensions::{Bench, infos};
use crate::support::{assert_has, says};

#[tokio::test]
async fn bad_rows_are_skipped_and_named_once() {
    let off = json!({"name": "off", "command": "node", "enabled": false, "oauth": {"client_id": "c"}});
    let rows = json!([
        {"name": "a b", "command": "x"}, {"name": "bare"}, 7, off, off,
        {"name": "old", "transport": "sse", "url": "http://127.0.0.1"},
        {"name": "keyed", "transport": "http", "url": "ftp://me:0123456789@127.0.0.1"},
    ]);
    let mut bench = Bench::with_servers(rows, "manual").await;
    bench.servers(json!([{"name": "off", "state": "disabled"}])).await;
    let told = infos(&bench.client.turn(&bench.session, &[say("hello")]).await);
    for cause in ["\"a b\"", "`command` is missing", "number 3", "an earlier row", "stdio or http", "`url` must be"] {
        says(told.as_str(), cause);
    }
    assert_eq!(infos(&bench.client.turn(&bench.session, &[say("again")]).await), "");
    says(bench.command("/mcp", "info").await, "off (stdio): disabled\nThe MCP server \"a b\"");
    bench.assert_nowhere("0123456789");
}

#[tokio::test]
async fn a_change_is_saved_around_what_the_user_wrote_and_reaches_every_open_session() {
    let mut bench = Bench::start(Daemon::new().await, "full-access").await;
    let (other, closed) =
        (bench.client.session(&bench.daemon.project).await, bench.client.session(&bench.daemon.project).await);
    bench.client.call("session_close", json!({"session": closed})).await;
    let path = bench.daemon.home.join(".jucode/config.json");
    let own = "{\n  // mine\n  \"theme\": \"dark\",\n  \"mcp_servers\": [\n    // the shop\n    \
        {\"name\": \"shop\", \"command\": \"old\", /* why */ \"owner\": \"me\", \"enabled\": false},\n    {\"name\": \"bad\"}\n  ],\n";
    fs::write(&path, fs::read_to_string(&path).unwrap().replacen('{', own, 1)).unwrap();
    let saved = || fs::read_to_string(&path).unwrap();

    assert_has(&bench.client.call("mcp_set", json!({"server": fake("shop", &[])})).await, json!({"type": "mcp_saved"}));
    bench.servers(json!([{"name": "shop", "state": "connected"}])).await;
    bench.client.take(json!({"type": "mcp_servers", "session": other, "servers": [{"state": "connected"}]})).await;
    ["// mine", "\"theme\"", "// the shop", "/* why */", "\"owner\"", "\"bad\"", FAKE]
        .into_iter()
        .for_each(|kept| says(saved(), kept));
    assert_eq!((bench.daemon.running(FAKE), &bench.client.row(&closed).await["open"]), (2, &json!(false)));

    bench.op("mcp_reconnect", json!({"name": "shop"})).await;
    eventually("it connects again", || bench.heard("\"initialize\"") == 3).await;
    bench.op("mcp_toggle", json!({"name": "shop", "enabled": false})).await;
    bench.servers(json!([{"state": "disabled"}])).await;
    says(saved(), "\"enabled\": false");
    eventually("both sessions' servers end", || bench.daemon.running(FAKE) == 0).await;

    let oauth = json!({"client_id": "client-7"});
    bench
        .op("mcp_set", json!({"server": {"name": "new", "url": "http://127.0.0.1", "oauth": oauth, "enabled": false}}))
        .await;
    bench.client.send("mcp_remove", json!({"name": "shop"})).await;
    bench.client.take(json!({"type": "mcp_saved", "id": null})).await;
    bench.servers(json!([{"name": "new", "transport": "http"}])).await;
    assert!(saved().contains("client-7") && saved().contains("// mine") && !saved().contains(FAKE), "{}", saved());

    let before = saved();
    for (op, fields, code) in [
        ("mcp_set", json!({"server": {"name": "../x", "command": "node"}}), "bad_request"),
        (
            "mcp_set",
            json!({"server": {"name": "x", "url": "http://127.0.0.1", "headers": {"a": "b\r\nc: d"}}}),
            "bad_request",
        ),
        ("mcp_set", json!({"server": fake("x", &[]), "session": "nobody"}), "not_found"),
        ("mcp_remove", json!({"name": "shop"}), "not_found"),
        ("mcp_toggle", json!({"name": "shop", "enabled": true}), "not_found"),
    ] {
        assert_has(&bench.client.refusal(op, fields).await, json!({"code": code}));
    }
    assert_eq!(saved(), before);
    fs::write(&path, "{\"mcp_servers\": [").unwrap();
    says(bench.client.refusal("mcp_set", json!({"server": fake("x", &[])})).await, "config.json");
    assert_eq!(saved(), "{\"mcp_servers\": [");
}

#[tokio::test]
async fn servers_keyed_by_name_are_read_and_changed_in_that_form() {
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"mcpServers": {"shop": {"type": "stdio", "command": "node", "args": [FAKE]}}}));
    let mut bench = Bench::start(daemon, "manual").await;
    bench.servers(json!([{"name": "shop", "state": "connected"}])).await;
    bench.op("mcp_set", json!({"server": {"name": "more", "command": "x", "enabled": false}})).await;
    bench.op("mcp_remove", json!({"name": "shop"})).await;
    bench.servers(json!([{"name": "more"}])).await;
    let saved = fs::read(bench.daemon.home.join(".jucode/config.json")).unwrap();
    let saved: serde_json::Value = serde_json::from_slice(&saved).unwrap();
    assert_eq!(saved["mcpServers"], json!({"more": {"command": "x", "enabled": false}}));
}

#[tokio::test]
async fn a_session_may_have_servers_of_its_own_or_none_and_only_a_local_client_names_a_program() {
    let mut bench = Bench::with_shop("manual").await;
    let mut own = fake("own", &[]);
    own["env"] = json!({"ANY": "s3cr3t"});
    let create = |options| json!({"cwd": bench.daemon.project, "options": options});
    let (with_own, without) = (create(json!({"mcp_servers": [own]})), create(json!({"mcp": false})));

    let device = bench.daemon.pair(&mut bench.client, "phone").await;
    let mut phone = bench.daemon.connect_as(&device).await.unwrap();
    let change = json!({"session": bench.session, "server": own, "name": "shop", "enabled": false});
    for (op, fields) in
        [("session_create", &with_own), ("mcp_set", &change), ("mcp_remove", &change), ("mcp_toggle", &change)]
    {
        assert_has(&phone.refusal(op, fields.clone()).await, json!({"code": "forbidden"}));
    }

    bench.session = bench.client.call("session_create", with_own).await["session"].as_str().unwrap().to_owned();
    bench.servers(json!([{"name": "shop"}, {"name": "own", "state": "connected"}])).await;
    bench.op("mcp_toggle", json!({"name": "own", "enabled": false})).await;
    bench.servers(json!([{"name": "shop"}, {"name": "own", "state": "disabled"}])).await;
    bench.assert_nowhere("s3cr3t");
    assert!(!fs::read_to_string(bench.daemon.home.join(".jucode/config.json")).unwrap().contains("own"));

    bench.session = bench.client.call("session_create", without).await["session"].as_str().unwrap().to_owned();
    bench.servers(json!([])).await;
    says(bench.command("/mcp", "info").await, "turned off");
    bench.op("session_close", json!({})).await;
    bench.op("mcp_list", json!({})).await;
    bench.servers(json!([{"name": "shop", "state": "connected"}])).await;
}
