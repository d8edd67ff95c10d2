//! Sending a message once, and waiting for what comes of it.

use jucode_testkit::*;
use serde_json::json;

use super::{Api, expect};

#[tokio::test]
async fn a_message_runs_once_and_its_result_outlives_later_turns_and_a_crash() {
    let mut daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let session = api.session().await;
    let route = format!("sessions/{session}/messages?wait=60");
    let message = script("go", &[say("Looking.").then(tool("ls", json!({}))), say("四")]);
    let result = json!({"type": "admission", "state": "completed", "dedupe_key": "a/b 1", "reply": "四"});
    let first = expect(api.send("POST", &route, &["Idempotency-Key: a/b 1"], &message).await, 200, result.clone());
    assert_eq!(first["duplicate"], false);
    let later = expect(api.post(&route, &script("more", &[say("五")])).await, 200, json!({"reply": "五"}));

    daemon.crash().await;
    daemon.start().await;
    let (api, admissions) = (Api::of(&daemon), format!("sessions/{session}/admissions"));
    let again = expect(api.post(&format!("{route}&dedupe_key=a/b+1"), &message).await, 200, result.clone());
    assert_eq!((&again["duplicate"], &again["execution_id"]), (&json!(true), &first["execution_id"]));
    expect(api.get(&format!("{admissions}/a%2Fb%201")).await, 200, result);
    let made_up = later["dedupe_key"].as_str().unwrap();
    expect(api.get(&format!("{admissions}/{made_up}")).await, 200, json!({"reply": "五"}));
    expect(api.get(&format!("{admissions}/never?wait=60")).await, 200, json!({"state": "unknown"}));
    assert_eq!(daemon.model.turn_requests().len(), 3);
}

#[tokio::test]
async fn a_wait_ends_with_its_own_turn_or_its_time() {
    let daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let session = api.session().await;
    let send = async |query: &str, step| {
        api.post(&format!("sessions/{session}/messages?{query}"), &script("go", &[step])).await
    };
    let running = json!({"state": "running", "session_state": "running", "reply": null});
    expect(send("dedupe_key=a", gate("a").then(say("first"))).await, 202, json!({"reply": null}));
    daemon.model.reached("a").await;
    expect(send("dedupe_key=a&wait=1", say("again")).await, 202, running);
    expect(send("dedupe_key=b", gate("b").then(say("second"))).await, 202, json!({"state": "queued"}));
    let third = expect(send("dedupe_key=c", say("third")).await, 202, json!({"state": "queued"}));

    let result = async |key: &str| api.get(&format!("sessions/{session}/admissions/{key}?wait=60")).await;
    let withdraw = async {
        api.until_listeners(1).await;
        api.call("unqueue", json!({"session": session, "execution_id": third["execution_id"]})).await
    };
    expect(tokio::join!(result("c"), withdraw).0, 200, json!({"state": "withdrawn", "reply": null}));
    let go_on = async {
        api.until_listeners(1).await;
        daemon.model.open("a");
        daemon.model.reached("b").await;
        daemon.model.open("b");
    };
    expect(tokio::join!(result("b"), go_on).0, 200, json!({"state": "completed", "reply": "second"}));
}

#[tokio::test]
async fn a_result_says_why_a_turn_failed_and_what_it_deferred() {
    let daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let session = api.session().await;
    let route = format!("sessions/{session}/messages?wait=60");
    let failed = api.post(&route, &script("go", &[fail_saying(400, "no such model")])).await;
    assert!(expect(failed, 200, json!({"state": "failed"}))["reason"].as_str().unwrap().contains("no such model"));

    // A request that waits does not attend, so no card holds the turn up.
    api.call("set_approval_mode", json!({"session": session, "mode": "manual"})).await;
    let asked = api.post(&route, &script("go", &[bash("touch ran"), say("Waiting.")])).await;
    let action = api.call("actions_list", json!({})).await["actions"][0]["id"].take();
    expect(asked, 200, json!({"state": "completed", "reply": "Waiting.", "reason": null, "actions": [action]}));
    api.call("decide_action", json!({"session": session, "action": action, "decision": "allow"})).await;
    eventually("the action runs", || daemon.project.join("ran").exists()).await;
}

#[tokio::test]
async fn a_caller_that_hangs_up_leaves_the_turn_running() {
    let daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let session = api.session().await;
    let route = format!("sessions/{session}/messages?dedupe_key=k&wait=60");
    let message = script("go", &[gate("g").then(say("done"))]);
    tokio::select! {
        early = api.post(&route, &message) => panic!("{early:?}"),
        () = api.until_listeners(1) => {}
    }
    api.until_listeners(0).await;
    daemon.model.open("g");
    expect(api.post(&route, &message).await, 200, json!({"reply": "done", "duplicate": true}));
}

#[tokio::test]
async fn a_daemon_that_stops_tells_those_who_wait_to_ask_again() {
    let mut daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let messages = format!("sessions/{}/messages", api.session().await);
    api.post(&messages, &script("first", &[gate("never")])).await;
    daemon.model.reached("never").await;
    let (route, message) = (format!("{messages}?dedupe_key=k&wait=60"), script("second", &[say("done")]));
    let stop = async {
        api.until_listeners(1).await;
        let pid = rustix::process::Pid::from_raw(daemon.pid() as i32).unwrap();
        rustix::process::kill_process(pid, Signal::TERM).unwrap();
    };
    expect(tokio::join!(api.post(&route, &message), stop).0, 503, json!({"error": "the daemon is stopping"}));
    daemon.exited().await;
    daemon.start().await;
    expect(Api::of(&daemon).post(&route, &message).await, 200, json!({"reply": "done", "duplicate": true}));
}

#[tokio::test]
async fn a_webhook_that_is_delivered_twice_wakes_an_agent_once() {
    let daemon = Daemon::started().await;
    let (api, mut client) = (Api::of(&daemon), daemon.connect().await);
    api.call("agent_create", json!({"agent": "ops", "cwd": daemon.project, "role": "On call."})).await;
    let payload = r#"{"alert": "disk full", "session": "not ours"}"#;
    let headers = ["Content-Type: application/json", "Idempotency-Key: delivery-1"];
    let deliver = || api.send("POST", "agents/ops/messages", &headers, payload);
    let id = expect(deliver().await, 202, json!({"duplicate": false}))["message"].take();
    expect(deliver().await, 202, json!({"duplicate": true}));

    let session = client.take(json!({"type": "message_delivered", "id": id})).await["session"].take();
    let result = format!("sessions/{}/admissions/{}?wait=60", session.as_str().unwrap(), id.as_str().unwrap());
    expect(api.get(&result).await, 200, json!({"state": "completed", "reply": "ok"}));
    assert!(daemon.model.turn_requests()[0].user_messages().iter().any(|text| text.ends_with(payload)));
    assert_eq!(api.call("message_list", json!({})).await["messages"].as_array().unwrap().len(), 1);
    expect(api.post("agents/nobody/messages", payload).await, 404, json!({"code": "not_found"}));
}
