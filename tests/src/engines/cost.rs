//! What the turns of the real Claude Code and Codex are estimated to cost.

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{claude, codex, support::*};

async fn turns_of(client: &mut Client, session: &str) -> Value {
    client.call("session_usage", json!({"session": session})).await["turns"].take()
}

#[tokio::test]
async fn codex_is_priced_by_config_json_as_it_stands_at_each_request() {
    let (mut daemon, fields) = codex::daemon().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = create(&daemon, &mut client, &fields).await;
    let priced = json!([{"name": "scripted", "input_cost": 10, "cached_input_cost": 5, "output_cost": 100}]);
    for settings in [json!({}), json!({"models": ["scripted"], "jucode_models": priced}), json!({"models": [{}]})] {
        daemon.configure(settings);
        client.turn(&session, &[say("ok")]).await;
    }
    let unknown = json!({"estimated_cost_usd": null, "unpriced_requests": 1});
    let known = json!({"estimated_cost_usd": 0.0018, "unpriced_requests": 0});
    assert_has(&turns_of(&mut client, &session).await, json!([unknown, known, unknown]));
}

#[tokio::test]
async fn a_turn_of_claude_is_unpriced_and_not_free_until_it_has_its_result() {
    let (mut daemon, fields) = claude::daemon().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = create(&daemon, &mut client, &fields).await;
    client.start(&session, &[claude::shell("pwd"), say("a").then(gate("cut"))]).await;
    client.take(json!({"type": "usage"})).await;
    let unknown = json!({"input_tokens": USAGE.input, "estimated_cost_usd": null, "unpriced_requests": 1});
    assert_has(&turns_of(&mut client, &session).await, json!([unknown]));

    daemon.crash().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    client.turn(&session, &[claude::shell("pwd"), say("done")]).await;
    let turns = turns_of(&mut client, &session).await;
    assert_has(&turns, json!([{"estimated_cost_usd": null}, {"unpriced_requests": 0}]));
    assert!(turns[1]["estimated_cost_usd"].as_f64().unwrap() > 0.0);
}
