//! The gateway's charges.

use super::*;

const CHARGES: &str = "/v1/oauth/agent-usage/charges";

fn billed(turn: &str, requests: u64) -> Value {
    row(turn, 1000, json!({"channel_kind": "jucode", "requests": requests}))
}

async fn signed_in_with(rows: &[Value]) -> (Daemon, Gateway, Client) {
    let mut daemon = Daemon::new().await;
    let gateway = Gateway::signed_in(&mut daemon).await;
    write_ledger(&daemon, rows);
    daemon.start().await;
    let client = daemon.connect().await;
    (daemon, gateway, client)
}

#[tokio::test]
async fn points_settle_by_turn_and_stay_apart_from_dollars() {
    let own = row("t-own", 2000, json!({"estimated_cost_usd": 0.25}));
    let (daemon, gateway, mut client) = signed_in_with(&[billed("t-1", 2), billed("t-2", 3), own]).await;
    let unsettled = json!({"gateway_cost": null, "pending_requests": 5, "gateway_requests": 5, "input_tokens": 300});
    assert_has(&usage_of(&mut client, "s1").await, json!({"totals": unsettled, "billing_error": null}));
    assert_eq!(gateway.requests(CHARGES)[0].body, json!({"turn_ids": ["t-1", "t-2"]}));

    let item = |turn, cost, requests| json!({"turn_id": turn, "cost": cost, "requests": requests});
    let items = [item("t-1", "1.50", 3), item("t-2", "2", 1), item("t-own", "9", 1)];
    gateway.reply(CHARGES, 200, json!({"items": items}));
    assert_has(
        &usage_of(&mut client, "s1").await,
        json!({
            "totals": {"gateway_cost": 3.5, "estimated_cost_usd": 0.25, "pending_requests": 2},
            "turns": [{"gateway_cost": 1.5, "pending_requests": 0}, {"gateway_cost": 2.0}, {"gateway_cost": null}],
        }),
    );

    for (status, body, words) in [
        (503, json!({"error": {"message": "billing is down"}}), "billing is down"),
        (200, json!({"items": [item("t-1", "much", 1)]}), "no number"),
    ] {
        gateway.reply(CHARGES, status, body);
        let usage = usage_of(&mut client, "s1").await;
        assert_has(&usage["totals"], unsettled.clone());
        assert!(usage["billing_error"].as_str().unwrap().contains(words), "{usage}");
    }
    fs::remove_file(daemon.home.join(".jucode/auth.json")).unwrap();
    assert!(usage_of(&mut client, "s1").await["billing_error"].as_str().unwrap().contains("jucode login"));
}

#[tokio::test]
async fn a_running_turn_is_charged_by_the_id_in_its_events() {
    let mut daemon = Daemon::new().await;
    let gateway = Gateway::signed_in(&mut daemon).await;
    daemon.configure(json!({"provider": "jucode", "base_url": null, "api_key_env": null})).start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    client.start(&session, &[ls(), gate("held")]).await;
    let turn = client.take(json!({"type": "usage", "billing_gateway": true})).await["billing_turn"].take();
    gateway.reply(CHARGES, 200, json!({"items": [{"turn_id": turn, "cost": "0.125", "requests": 1}]}));
    let charged = json!({"turn_id": turn, "gateway_cost": 0.125, "pending_requests": 0, "running": true});
    assert_has(&usage_of(&mut client, &session).await["turns"], json!([charged]));
}

#[tokio::test]
async fn many_turns_are_asked_for_in_pages() {
    let rows: Vec<_> = (0..2001).map(|number| billed(&format!("t-{number}"), 1)).collect();
    let (_daemon, gateway, mut client) = signed_in_with(&rows).await;
    gateway.answer_json(CHARGES, |request| {
        let item = |turn| json!({"turn_id": turn, "cost": "0.5", "requests": 1});
        (200, json!({"items": request.body["turn_ids"].as_array().unwrap().iter().map(item).collect::<Vec<_>>()}))
    });
    assert_has(&usage_of(&mut client, "s1").await["totals"], json!({"gateway_cost": 1000.5, "pending_requests": 0}));
    assert_eq!(gateway.requests(CHARGES).len(), 2);
}

#[tokio::test]
async fn a_billing_server_that_never_answers_holds_nothing_up() {
    // More than a connection's slow ops.
    const LOOKUPS: usize = 20;
    let (_daemon, gateway, mut client) = signed_in_with(&[billed("t-1", 1)]).await;
    gateway.hold(CHARGES);
    for _ in 0..LOOKUPS {
        client.send("session_usage", json!({"session": "s1"})).await;
    }
    client.call("ping", json!({})).await;
    assert!(client.frames.iter().all(|frame| frame["type"] != "session_usage"));
    let late = json!({
        "type": "session_usage",
        "totals": {"input_tokens": 100, "gateway_cost": null, "pending_requests": 1},
        "billing_error": "The JuCode gateway did not answer in time.",
    });
    for _ in 0..LOOKUPS {
        client.take(late.clone()).await;
    }
}
