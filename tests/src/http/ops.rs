//! Ops, rights, failures, paging and metrics.

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{Api, expect};

#[tokio::test]
async fn an_op_has_the_reply_that_a_socket_gets() {
    let daemon = Daemon::started().await;
    let (api, mut client) = (Api::of(&daemon), daemon.connect().await);
    let session = api.session().await;
    assert_eq!(api.call("session_meta", json!({"session": session, "title": "Named"})).await, json!({"type": "ok"}));
    client.take(json!({"type": "sessions", "sessions": [{"title": "Named", "watchers": 0}]})).await;
    assert_eq!(api.post("ops/ping", "").await.json(), json!({"type": "pong"}));

    // One that is answered at once, and a slow one.
    fs::write(daemon.project.join("notes.txt"), "项").unwrap();
    for (op, mut fields) in
        [("session_list", json!({})), ("fs_read", json!({"path": daemon.project.join("notes.txt")}))]
    {
        let on_socket = client.call(op, fields.clone()).await;
        fields["id"] = on_socket["id"].clone();
        assert_eq!(api.call(op, fields).await, on_socket);
    }
    let admitted = api.call("user_message", json!({"session": session, "content": "hello"})).await;
    client.finish(admitted["execution_id"].as_str().unwrap(), "completed").await;
}

#[tokio::test]
async fn every_failure_has_one_shape_and_is_in_the_log() {
    let daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let (too_deep, too_long) = ("[".repeat(200), " ".repeat((8 << 20) + 1));
    for (method, route, body, status, code, words) in [
        ("POST", "ops/fly", "", 404, "unknown_op", "`fly`"),
        ("POST", "ops/watch", "", 400, "bad_request", "WebSocket"),
        ("POST", "ops/ping", "{", 400, "bad_request", "not JSON"),
        ("POST", "ops/ping", "[]", 400, "bad_request", "JSON object"),
        ("POST", "ops/ping", &too_deep, 413, "too_large", "128"),
        ("POST", "ops/ping", &too_long, 413, "too_large", "8192 KiB"),
        ("POST", "ops/session_close", r#"{"session": 7}"#, 400, "bad_request", "session"),
        ("POST", "ops/session_close", r#"{"session": "gone"}"#, 404, "not_found", "no such session"),
        ("POST", "ops/push_test", "", 403, "forbidden", "paired device"),
        ("POST", "ops/pair_link", "", 503, "unavailable", "relay"),
        ("POST", "ops/%FF", "", 400, "bad_request", "UTF-8"),
        ("GET", "ops/ping", "", 405, "bad_request", "method"),
        ("GET", "sessions?cursor=nonsense", "", 400, "bad_request", "`cursor`"),
        ("GET", "sessions?limit=0", "", 400, "bad_request", "`limit`"),
        ("GET", "sessions?limit=many", "", 400, "bad_request", "limit"),
        ("GET", "sessions?limt=2", "", 400, "bad_request", "`limt`"),
        ("GET", "sessions/..%2F..%2Fx/admissions/k", "", 400, "bad_request", "id"),
        ("GET", "sessions/gone/admissions/k?wait=3601", "", 400, "bad_request", "at most 3600"),
        ("GET", "nothing", "", 404, "not_found", "route"),
    ] {
        let response = api.send(method, route, &[], body).await;
        let request_id = response.header("x-request-id").unwrap_or_default().to_owned();
        let failure = expect(response, status, json!({"code": code, "request_id": request_id}));
        assert_eq!(failure.as_object().unwrap().len(), 3);
        assert!(failure["error"].as_str().unwrap().contains(words), "{route}: {failure}");
        assert_eq!(daemon.log().matches(&request_id).count(), 1, "{route}");
    }
}

#[tokio::test]
async fn a_device_has_its_rights_until_it_is_revoked() {
    let daemon = Daemon::started().await;
    let device = daemon.pair(&mut daemon.connect().await, "phone").await;
    let (local, phone) = (Api::of(&daemon), Api { daemon: &daemon, token: device["token"].as_str() });
    expect(phone.post("ops/pair_start", "").await, 403, json!({"code": "forbidden"}));
    let with_program = json!({"cwd": daemon.project, "engine": "acp", "options": {"command": "true"}});
    expect(phone.post("ops/session_create", &with_program.to_string()).await, 403, json!({"code": "forbidden"}));

    let (route, message) = (format!("sessions/{}/messages?wait=60", phone.session().await), script("go", &[stall()]));
    let revoke = async {
        daemon.model.request(Recorded::has_tools).await;
        local.call("device_revoke", json!({"device": device["device"]})).await
    };
    let (waited, _) = tokio::join!(phone.post(&route, &message), revoke);
    assert_eq!(waited.header("www-authenticate"), Some("Bearer"));
    expect(waited, 401, json!({"code": "forbidden"}));
    expect(phone.get("sessions").await, 401, json!({"code": "forbidden"}));
}

#[tokio::test]
async fn a_token_that_is_replaced_while_the_body_comes_runs_nothing() {
    let daemon = Daemon::started().await;
    let (api, body) = (Api::of(&daemon), json!({"cwd": daemon.project}).to_string());
    let head = format!(
        "POST /api/v1/ops/session_create HTTP/1.1\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\
         Expect: 100-continue\r\nConnection: close\r\n\r\n",
        daemon.token(),
        body.len()
    );
    let (mut slow, mut answer) = (TcpStream::connect(daemon.address()).await.unwrap(), String::new());
    slow.write_all(head.as_bytes()).await.unwrap();
    within("the daemon asks for the body", slow.read_u8()).await.unwrap();
    api.call("token_rotate", json!({})).await;
    slow.write_all(body.as_bytes()).await.unwrap();
    within("a response", slow.read_to_string(&mut answer)).await.unwrap();
    assert!(answer.contains("HTTP/1.1 401"), "{answer}");
    expect(api.get("sessions").await, 200, json!({"sessions": []}));
}

#[tokio::test]
async fn the_op_that_stops_the_daemon_is_answered() {
    let mut daemon = Daemon::started().await;
    assert_eq!(Api::of(&daemon).call("restart_when_idle", json!({})).await, json!({"type": "ok"}));
    assert!(daemon.exited().await.success());
}

#[tokio::test]
async fn pages_hold_while_sessions_come_go_and_work_and_the_daemon_restarts() {
    let mut daemon = Daemon::started().await;
    let (api, mut made) = (Api::of(&daemon), Vec::new());
    for _ in 0..6 {
        made.push(api.session().await);
    }
    let rows = |numbers: &[usize]| Value::from_iter(numbers.iter().map(|&at| json!({"session": made[at]})));
    let next = |page: Value| format!("sessions?limit=2&cursor={}", page["next_cursor"].as_str().unwrap());
    let first = expect(api.get("sessions?limit=2").await, 200, json!({"sessions": rows(&[5, 4]), "has_more": true}));

    // The cursor's own row goes, and so does one that is still to come.
    for at in [4, 2] {
        api.call("session_delete", json!({"session": made[at]})).await;
    }
    api.session().await;
    expect(api.post(&format!("sessions/{}/messages?wait=60", made[0]), "hello").await, 200, json!({}));
    let second = expect(api.get(&next(first)).await, 200, json!({"sessions": rows(&[3, 1]), "has_more": true}));

    daemon.crash().await;
    daemon.start().await;
    let last = json!({"sessions": rows(&[0]), "has_more": false, "next_cursor": null});
    expect(Api::of(&daemon).get(&next(second)).await, 200, last);
}

#[tokio::test]
async fn metrics_count_sessions_turns_and_answers() {
    let daemon = Daemon::started().await;
    let api = Api::of(&daemon);
    let (failed, closed) = (api.session().await, api.session().await);
    api.post(&format!("sessions/{failed}/messages?wait=60"), &script("go", &[fail(400)])).await;
    api.call("session_close", json!({"session": closed})).await;
    api.post("ops/fly", "").await;
    let text = api.get("metrics").await.body;
    for line in [
        r#"jucode_sessions{state="failed"} 1"#,
        r#"jucode_sessions{state="idle"} 1"#,
        r#"jucode_sessions{state="running"} 0"#,
        "jucode_open_sessions 1",
        "jucode_clients 0",
        r#"jucode_turns_total{outcome="failed"} 1"#,
        r#"jucode_turns_total{outcome="completed"} 0"#,
        r#"jucode_http_responses_total{status="200"} 4"#,
        r#"jucode_http_responses_total{status="404"} 1"#,
    ] {
        assert!(text.lines().any(|given| given == line), "no {line} in\n{text}");
    }
}
