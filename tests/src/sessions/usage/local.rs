//! The sums by day, project, channel, model and engine.

use jiff::Timestamp;

use super::*;

fn at(time: &str) -> u64 {
    time.parse::<Timestamp>().unwrap().as_millisecond() as u64
}

/// A daemon with this ledger, for which it is noon on 10 January 2027 in UTC.
async fn at_noon(rows: &[Value]) -> Daemon {
    let mut daemon = Daemon::new().await;
    let clock = daemon.home.join("clock");
    fs::write(&clock, (at("2027-01-10T12:00Z") as i64 - Timestamp::now().as_millisecond()).to_string()).unwrap();
    write_ledger(&daemon, rows);
    daemon.env("JUCODE_CLOCK_FILE", clock).start().await;
    daemon
}

#[tokio::test]
async fn turns_are_summed_on_the_client_s_days() {
    let large = json!({
        "cwd": "/b", "engine": "claude", "model": "n", "channel_kind": "jucode", "channel": "jucode",
        "input_tokens": 1000, "estimated_cost_usd": 0.5,
    });
    let daemon = at_noon(&[
        row("t-1", at("2027-01-09T17:00Z"), json!({})),
        row("t-2", at("2027-01-10T09:00Z"), large),
        row("t-old", at("2026-06-01T00:00Z"), json!({"taken_up": true})),
        row("t-3", at("2027-01-09T15:00Z"), json!({"taken_up": true})),
    ])
    .await;
    let mut client = daemon.connect().await;
    assert_has(
        &client.call("usage_local", json!({})).await,
        json!({
            "totals": {"turns": 3, "input_tokens": 1200, "estimated_cost_usd": 0.5, "unpriced_requests": 2},
            "days": [{"day": "2027-01-09", "turns": 2, "estimated_cost_usd": null}, {"day": "2027-01-10", "turns": 1}],
            "by_project": [{"cwd": "/b", "input_tokens": 1000}, {"cwd": "/a", "output_tokens": 20}],
            "by_channel": [{"channel_kind": "jucode", "channel": "jucode"}, {"channel_kind": "third_party", "turns": 2}],
            "by_model": [{"model": "n"}, {"model": "m"}],
            "by_engine": [{"engine": "claude"}, {"engine": "jucode"}],
        }),
    );
    let in_beijing = client.call("usage_local", json!({"days": 1, "tz_offset": -480})).await;
    assert_has(&in_beijing["days"], json!([{"day": "2027-01-10", "turns": 2}]));
    for fields in [json!({"days": 0}), json!({"days": 9999}), json!({"tz_offset": -28_800})] {
        assert_eq!(client.refusal("usage_local", fields).await["code"], "bad_request");
    }
}

#[tokio::test]
async fn damage_in_a_large_ledger_is_told_with_the_sums() {
    let mut rows: Vec<_> = (0..1500).map(|n| row(&format!("t-{n}"), at("2027-01-10T09:00Z"), json!({}))).collect();
    rows.insert(1, json!("no row"));
    let daemon = at_noon(&rows).await;
    let usage = daemon.connect().await.call("usage_local", json!({})).await;
    assert_eq!(usage["totals"]["turns"], 1500);
    assert!(usage["warnings"][0].as_str().unwrap().contains("usage.jsonl is damaged at line 2"), "{usage}");
}

#[tokio::test]
async fn desktop_s_days_are_imported_once() {
    // As an import that a crash cut off leaves it.
    let cut_off = json!({"legacy": true, "day": "2027-01-09", "input_tokens": 70, "output_tokens": 7});
    let mut daemon = at_noon(&[row("t-1", at("2027-01-09T17:00Z"), json!({})), cut_off]).await;
    let mut client = daemon.connect().await;
    let part = json!({"in": 70, "out": 7});
    let day = json!({"in": 70, "out": 7, "prov": {"openai": part}, "models": {"m": part}, "agents": {"codex": part}});
    let days = json!({"days": {"2027-01-09": day, "2020-01-01": day}});
    let device = daemon.pair(&mut client, "phone").await;
    let refusal = daemon.connect_as(&device).await.unwrap().refusal("usage_import_legacy", days.clone()).await;
    assert_eq!(refusal["code"], "forbidden");
    let refusal = client.refusal("usage_import_legacy", json!({"days": {"2027-01-08": day, "2027-02-30": day}})).await;
    assert!(refusal["message"].as_str().unwrap().contains("2027-02-30"));

    assert_eq!(client.call("usage_import_legacy", days.clone()).await["imported"], true);
    daemon.crash().await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    assert_eq!(client.call("usage_import_legacy", days).await["imported"], false);
    assert_has(
        &client.call("usage_local", json!({})).await,
        json!({
            "days": [{"day": "2027-01-09", "turns": 1, "input_tokens": 170, "output_tokens": 17}],
            "by_project": [{"input_tokens": 100}],
            "by_channel": [{"channel": "p"}, {"channel_kind": "legacy", "channel": "openai", "input_tokens": 70}],
            "by_model": [{"model": "m", "input_tokens": 170}],
            "by_engine": [{"engine": "jucode"}, {"engine": "codex"}],
            "warnings": null,
        }),
    );
}
