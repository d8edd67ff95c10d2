//! Servers that die, hang, flood or overreach, and calls that are cut short.

use jucode_testkit::*;
use serde_json::json;

use super::{FAKE, fake};
use crate::extensions::{Bench, infos};
use crate::support::{assert_has, says};

#[tokio::test]
async fn dead_mute_and_flooding_servers_leave_the_session_working() {
    let (mut dead, mut late) = (fake("dead", &["dead"]), fake("late", &["mute", "late"]));
    dead["env"] = json!({"SHOP_TOKEN": "t-0123456789", "SHOP_CONNECTION": "user:0123456789"});
    late["timeout_seconds"] = 1.into();
    let missing = json!({"name": "missing", "command": "no-such-program"});
    let rows = json!([missing, dead, late, fake("mute", &["mute"]), fake("flood", &["flood"])]);
    let mut bench = Bench::with_servers(rows, "full-access").await;

    let told = infos(&bench.client.turn(&bench.session, &[say("hello")]).await);
    says(told.as_str(), "mute is still connecting");
    says(told, "missing is not available");
    let states = ["failed", "failed", "failed", "connecting", "connected"].map(|state| json!({"state": state}));
    let servers = bench.servers(json!(states)).await;
    says(servers[0]["error"].clone(), "can't start `no-such-program`");
    says(servers[1]["error"].clone(), "exit status: 3). Its last words: no luck with [redacted] and [redacted]");
    says(servers[2]["error"].clone(), "within 1 s");
    eventually("the late server is ended", || bench.daemon.running("late") == 0).await;

    assert_has(&bench.call("mcp__flood__work", json!({})).await, json!({"text": "did work"}));
    says(bench.call("mcp__dead__work", json!({})).await["error"].take(), "dead is failed");
    bench.assert_nowhere("0123456789");
}

#[tokio::test]
async fn results_and_errors_reach_the_model_and_a_changed_list_is_followed() {
    let mut bench = Bench::with_shop("full-access").await;
    assert_has(&bench.call("mcp__shop__odd_name", json!({})).await, json!({"for_model": "did odd.name"}));
    let failed = json!({"is_error": true, "error": "out of stock", "for_model": "Error: out of stock"});
    assert_has(&bench.call("mcp__shop__fail", json!({})).await, failed);
    says(bench.call("mcp__shop__refuse", json!({})).await["error"].take(), "-32602: no such order");

    let long = bench.call("mcp__shop__long", json!({})).await;
    let text = long["for_model"].as_str().unwrap();
    assert!(text.len() < 30_000 && text.starts_with("first") && text.ends_with("last \u{fffd}"), "{text:.100}");
    let saved = text.split_once("is in ").unwrap().1.split_once(" …").unwrap().0;
    assert_eq!(std::fs::read_to_string(saved).unwrap().lines().count(), 30_002);

    let steps = [tool("mcp__shop__grow", json!({})), gate("listed").then(tool("mcp__shop__grown", json!({}))), echo()];
    let turn = bench.client.start(&bench.session, &steps).await;
    bench.servers_where(|servers| servers.to_string().contains("grown")).await;
    bench.daemon.model.open("listed");
    assert_eq!(text_of(&bench.client.finish(&turn, "completed").await), "did grown");
    let offered = bench.offered();
    assert!(
        offered.contains(&"mcp__shop__grown".into()) && !offered.contains(&"mcp__shop__work".into()),
        "{offered:?}"
    );
}

#[tokio::test]
async fn an_interrupt_tells_the_server_and_a_lost_server_comes_back_with_the_next_turn() {
    let mut bench = Bench::with_shop("full-access").await;
    let turn = bench.begin("mcp__shop__hang", json!({})).await;
    eventually("the call arrives", || bench.heard("\"hang\"") == 1).await;
    bench.op("interrupt", json!({})).await;
    bench.client.finish(&turn, "interrupted").await;
    eventually("the server is told", || bench.heard("notifications/cancelled") == 1).await;

    for (tool, cause) in [("die", "exit status: 7"), ("huge", "over 16 MiB")] {
        says(bench.call(&format!("mcp__shop__{tool}"), json!({})).await["error"].take(), "all, some or none");
        says(bench.servers(json!([{"state": "failed"}])).await, cause);
        let frames = bench.client.turn(&bench.session, &[say("again")]).await;
        // A turn waits for the server's tools, unless this machine is so slow that it says that it can't.
        assert!(bench.offered().contains(&"mcp__shop__work".into()) || infos(&frames).contains("still connecting"));
        bench.servers(json!([{"state": "connected"}])).await;
        assert_eq!(bench.heard(&format!("\"{tool}\"")), 1, "a call is never repeated");
    }
}

#[tokio::test]
async fn a_call_that_takes_too_long_is_given_up() {
    // It starts at once on any machine, as it must with a second to do it in.
    let script = r#"while read -r line; do id=${line#*\"id\":}; id=${id%%[,\}]*}; case $line in
        *'"initialize"'*) result='"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"","version":""}';;
        *tools/list*) result='"tools":[{"name":"hang","inputSchema":{}}]';;
        *) echo "$line" >> heard.jsonl; continue;; esac; echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":{$result}}"; done"#;
    let row = json!({"name": "shop", "command": "sh", "args": ["-c", script], "timeout_seconds": 3});
    let mut bench = Bench::with_servers(json!([row]), "full-access").await;
    bench.servers(json!([{"state": "connected"}])).await;
    says(bench.call("mcp__shop__hang", json!({})).await["error"].take(), "within 3 s");
    eventually("the server is told", || bench.heard("notifications/cancelled") == 1).await;
}

#[tokio::test]
async fn a_crash_leaves_a_call_uncertain_and_no_server_behind() {
    let mut bench = Bench::with_servers(json!([fake("shop", &["plain", "first"])]), "full-access").await;
    bench.servers(json!([{"state": "connected"}])).await;
    bench.begin("mcp__shop__hang", json!({})).await;
    eventually("the call arrives", || bench.heard("\"hang\"") == 1).await;
    bench.daemon.crash().await;
    bench.daemon.configure(json!({"mcp_servers": []})).start().await;

    let mut client = bench.daemon.connect().await;
    client.transcript(&bench.session).await;
    client.take(json!({"type": "tool_uncertain", "name": "mcp__shop__hang"})).await;
    assert_eq!(client.row(&bench.session).await["state"], "blocked");
    assert_eq!((bench.daemon.running(FAKE), bench.heard("\"hang\"")), (0, 1));
}

#[tokio::test]
async fn at_most_250_tools_are_offered_and_a_flawed_one_costs_only_itself() {
    let many = |name, count| fake(name, &["many", count]);
    let rows = json!([many("a", "200"), many("b", "45"), many("c", "251"), fake("d", &["flawed"])]);
    let mut bench = Bench::with_servers(rows, "full-access").await;
    let servers =
        bench.servers(json!(["connected", "failed", "failed", "connected"].map(|it| json!({"state": it})))).await;
    says(servers[1]["error"].clone(), "45 tools, but a model is offered at most 250");
    says(servers[2]["error"].clone(), "over 250 tools");
    assert_has(&servers[3], json!({"tools": [{"name": "work"}, {"name": "bare"}]}));
    says(servers[3]["error"].clone(), "left out 2");
    bench.client.turn(&bench.session, &[say("hello")]).await;
    assert_eq!(bench.offered().iter().filter(|name| name.starts_with("mcp__")).count(), 202);

    bench.op("mcp_toggle", json!({"name": "a", "enabled": false})).await;
    bench.servers(json!([{"state": "disabled"}, {"state": "connected"}, {}, {}])).await;
}

#[tokio::test]
async fn the_mode_and_the_read_only_hint_decide_who_asks() {
    let mut bench = Bench::with_shop("manual").await;
    let turn = bench.begin("mcp__shop__look", json!({"at": "shelf"})).await;
    assert_has(&bench.decide("deny").await, json!({"name": "mcp__shop__look", "summary": r#"{"at":"shelf"}"#}));
    assert_has(&bench.card(&turn).await, json!({"is_error": true}));
    assert_eq!(bench.heard("tools/call"), 0);

    bench.op("set_approval_mode", json!({"mode": "auto-edit"})).await;
    assert_has(&bench.call("mcp__shop__look", json!({})).await, json!({"text": "did look"}));
    let turn = bench.begin("mcp__shop__work", json!({})).await;
    bench.decide("allow").await;
    assert_has(&bench.card(&turn).await, json!({"text": "did work"}));

    bench.op("unwatch", json!({})).await;
    let action = bench.call("mcp__shop__work", json!({"n": 2})).await["action"].take();
    assert_eq!(bench.heard("\"n\":2"), 0);
    bench.op("decide_action", json!({"action": action, "decision": "allow"})).await;
    says(bench.outcome_of_action().await, "did work");
    assert_eq!(bench.heard("\"n\":2"), 1);
}
