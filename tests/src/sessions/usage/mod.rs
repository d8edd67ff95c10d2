//! What sessions, scheduled tasks and the whole computer have used.

mod billing;
mod local;

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

#[track_caller]
fn assert_has(value: &Value, pattern: Value) {
    assert!(contains(value, &pattern), "{value:#}\nlacks {pattern:#}");
}

fn ls() -> Step {
    tool("ls", json!({}))
}

async fn usage_of(client: &mut Client, session: &str) -> Value {
    client.call("session_usage", json!({"session": session})).await
}

/// A row of one request, with these fields changed.
fn row(turn: &str, ended_at: u64, changes: Value) -> Value {
    let mut row = json!({
        "turn_id": turn, "session": "s1", "engine": "jucode", "cwd": "/a", "started_at": ended_at, "ended_at": ended_at,
        "requests": 1, "model": "m", "channel_kind": "third_party", "channel": "p", "upload": false,
        "input_tokens": 100, "output_tokens": 10,
    });
    row.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    row
}

fn write_ledger(daemon: &Daemon, rows: &[Value]) {
    fs::create_dir_all(daemon.state()).unwrap();
    fs::write(daemon.state().join("usage.jsonl"), rows.iter().map(|row| format!("{row}\n")).collect::<String>())
        .unwrap();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_turn_that_a_full_disk_kept_out_of_the_ledger_counts_after_a_crash() {
    let mut daemon = Daemon::new().await;
    write_ledger(&daemon, &vec![row("old", 1, json!({})); 200]);
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    // The journal is shorter, so it alone can grow.
    super::limit_file_size(&daemon, Some(fs::metadata(daemon.state().join("usage.jsonl")).unwrap().len()));
    client.turn(&session, &[]).await;
    client.take(json!({"type": "error", "code": "unavailable"})).await;
    for _ in 0..2 {
        client = super::after_crash(&mut daemon).await;
        assert_has(&usage_of(&mut client, &session).await["totals"], json!({"turns": 1, "input_tokens": 100}));
    }
}

#[tokio::test]
async fn counts_too_large_to_add_up_fail_no_turn() {
    let (_daemon, mut client, session) = super::in_mode("full-access").await;
    let usage = json!({"prompt_tokens": u64::MAX, "completion_tokens": u64::MAX});
    let chunk = json!({"choices": [{"delta": {"content": "hi"}, "finish_reason": "stop"}], "usage": usage});
    client.turn(&session, &[respond(200, &format!("data: {chunk}\n\n"))]).await;
    client.turn(&session, &[]).await;
    assert_has(&usage_of(&mut client, &session).await["totals"], json!({"turns": 2, "output_tokens": u64::MAX}));
    client.call("usage_local", json!({})).await;
}

#[tokio::test]
async fn a_turn_counts_once_while_it_runs_after_it_ends_and_after_a_crash() {
    let mut daemon = Daemon::new().await;
    let gateway = Gateway::signed_in(&mut daemon).await;
    let prices = json!({"name": "scripted", "input_cost": 10, "cached_input_cost": 5, "output_cost": 100});
    daemon.configure(json!({"models": [prices]})).start().await;
    let mut client = daemon.connect().await;
    let (session, other) = (client.session(&daemon.project).await, client.session(&daemon.project).await);
    client.turn(&other, &[say("not counted")]).await;

    let execution = client.start(&session, &[ls(), gate("first").then(say("done"))]).await;
    let event = client.take(json!({"type": "usage", "session": session, "billing_gateway": false})).await;
    let live = json!({"turn_id": event["billing_turn"], "session": session, "input_tokens": 100, "running": true});
    assert_has(
        &usage_of(&mut client, &session).await,
        json!({"totals": {"turns": 1, "running": true}, "turns": [live]}),
    );
    assert_has(&client.call("usage_local", json!({})).await["totals"], json!({"turns": 2, "input_tokens": 200}));
    daemon.model.open("first");
    client.finish(&execution, "completed").await;
    let ended = json!({"turn_id": event["billing_turn"], "input_tokens": 200, "running": false});
    assert_has(&usage_of(&mut client, &session).await["turns"], json!([ended]));

    client.start(&session, &[ls(), gate("cut")]).await;
    daemon.model.reached("cut").await;
    for _ in 0..2 {
        daemon.crash().await;
        daemon.start().await;
    }
    let mut client = daemon.connect().await;
    // Answered only once the session is recovered.
    client.transcript(&session).await;
    let usage = usage_of(&mut client, &session).await;
    let totals = json!({
        "turns": 2, "input_tokens": 300, "cached_input_tokens": 120, "output_tokens": 30, "running": false,
        "gateway_cost": null, "gateway_requests": 0, "pending_requests": 0, "unpriced_requests": 0,
    });
    assert_has(&usage, json!({"totals": totals, "sessions": [totals], "turns": [ended, {}], "billing_error": null}));
    assert!((usage["totals"]["estimated_cost_usd"].as_f64().unwrap() - 0.0054).abs() < 1e-9);
    assert!(usage["sessions"][0]["started_at"].is_u64());
    assert!(gateway.requests("/").is_empty(), "the gateway hears only of its own turns");
}

#[tokio::test]
async fn an_earlier_program_s_rows_count_and_what_is_unknown_is_null() {
    let mut daemon = Daemon::new().await;
    let unpriced = row("t-2", 2000, json!({"requests": 3, "model": null}));
    write_ledger(
        &daemon,
        &[
            unpriced.clone(),
            row("t-3", 3000, json!({"session": "s2", "cwd": r#""session":"s1""#})),
            row("t-1", 1000, json!({"estimated_cost_usd": 0.5, "taken_up": true})),
            unpriced,
        ],
    );
    daemon.start().await;
    let mut client = daemon.connect().await;
    assert_has(
        &usage_of(&mut client, "s1").await,
        json!({
            "session": "s1",
            "totals": {"turns": 2, "input_tokens": 200, "estimated_cost_usd": 0.5, "unpriced_requests": 3},
            "sessions": [{"session": "s1", "started_at": 1000}],
            "turns": [{"turn_id": "t-1"}, {"turn_id": "t-2", "estimated_cost_usd": null}],
        }),
    );
    let nothing = json!({"totals": {"turns": 0, "estimated_cost_usd": null, "gateway_cost": null}, "turns": []});
    assert_has(&usage_of(&mut client, "unknown").await, nothing.clone());
    assert_has(&client.call("schedule_usage", json!({"schedule": "sch-0"})).await, nothing);
}

#[tokio::test]
async fn a_task_s_sessions_count_once_with_their_follow_ups() {
    let mut daemon = Daemon::new().await;
    let clock = daemon.home.join("clock");
    daemon.env("JUCODE_CLOCK_FILE", &clock).start().await;
    let mut client = daemon.connect().await;
    client.call("agent_create", json!({"agent": "ops", "cwd": daemon.project, "role": "Checks."})).await;
    let mut runs = Vec::new();
    for new_session in [true, false] {
        let task = json!({
            "agent": "ops", "name": "n", "prompt": "look", "repeat": "daily", "time": "04:00", "enabled": false,
            "new_session": new_session,
        });
        let id = client.call("schedule_save", json!({"schedule": task})).await["schedule"]["id"].take();
        let mut sessions = Vec::new();
        for run in 0..2 {
            // Two runs of a task within a second are one.
            fs::write(&clock, ((runs.len() * 2 + run) * 2000).to_string()).unwrap();
            client.call("schedule_run", json!({"schedule": id})).await;
            let session = client.take(json!({"type": "message_delivered"})).await["session"].take();
            client.take(json!({"type": "turn_ended", "session": session})).await;
            sessions.push(session);
        }
        runs.push((id, sessions));
    }
    let [(fresh, apart), (reusing, together)] = &runs[..] else { unreachable!() };
    assert_eq!(together[0], together[1]);
    client.turn(together[0].as_str().unwrap(), &[say("a follow-up")]).await;
    client.call("schedule_delete", json!({"schedule": reusing})).await;

    let usage = client.call("schedule_usage", json!({"schedule": reusing})).await;
    let totals = &usage_of(&mut client, together[0].as_str().unwrap()).await["totals"];
    assert!(totals["turns"].as_u64().unwrap() >= 3, "{totals}");
    assert_has(&usage, json!({"schedule": reusing, "totals": totals, "sessions": [{"session": together[0]}]}));
    let usage = client.call("schedule_usage", json!({"schedule": fresh})).await;
    assert_has(&usage["sessions"], json!([{"session": apart[0], "turns": 1}, {"session": apart[1]}]));
}
