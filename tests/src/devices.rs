//! Pairing, a device's rights, and taking them away.

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

use crate::sessions::append;

const FOREIGN: [&str; 2] = ["Host: elsewhere.example", "Origin: https://elsewhere.example"];

async fn offer(daemon: &Daemon, route: &str, code: &Value) -> Response {
    daemon.http(&format!("POST /api/{route}"), &FOREIGN, &json!({"code": code}).to_string()).await
}

async fn cli(daemon: &Daemon, arguments: &[&str]) -> String {
    let output = daemon.cli(arguments).await;
    assert!(output.status.success(), "{output:?}");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// What a camera reads from the half blocks that a command printed.
fn scan(shown: &str) -> String {
    const PIXELS: usize = 4;
    let rows: Vec<Vec<char>> =
        shown.lines().take_while(|row| !row.is_empty()).map(|row| row.chars().collect()).collect();
    let brightness = |x: usize, y: usize| match (rows[y / PIXELS / 2][x / PIXELS], y / PIXELS % 2) {
        ('█', _) | ('▀', 0) | ('▄', 1) => 0,
        _ => 255,
    };
    let mut image =
        rqrr::PreparedImage::prepare_from_greyscale(rows[0].len() * PIXELS, rows.len() * 2 * PIXELS, brightness);
    image.detect_grids()[0].decode().unwrap().1
}

#[tokio::test]
async fn a_device_drives_sessions_but_not_the_daemon() {
    let daemon = Daemon::started().await;
    let mut local = daemon.connect().await;
    let device = daemon.pair(&mut local, &format!(" {}\n", "机".repeat(70))).await;
    local.take(json!({"type": "devices", "devices": [{"id": device["device"], "name": "机".repeat(60)}]})).await;
    assert!(
        !fs::read_to_string(daemon.state().join("devices.jsonl")).unwrap().contains(device["token"].as_str().unwrap())
    );

    let mut phone = daemon.connect_as(&device).await.unwrap();
    assert_eq!(phone.hello["role"], "device");
    let session = phone.session(&daemon.project).await;
    phone.turn(&session, &[say("hello")]).await;
    // With no fields: the refusal comes before they are read.
    for op in [
        "pair_start",
        "login_start",
        "device_list",
        "device_revoke",
        "token_rotate",
        "restart_when_idle",
        "mcp_toggle",
        "doctor",
        "daemon_status",
    ] {
        assert_eq!(phone.refusal(op, json!({})).await["code"], "forbidden", "{op}");
    }
    daemon.pair(&mut local, "another").await;
    phone.call("ping", json!({})).await;
    assert!(phone.frames.iter().all(|frame| frame["type"] != "devices"));
}

#[tokio::test]
async fn a_foreign_page_gets_nothing_and_cannot_guess() {
    let mut daemon = Daemon::new().await;
    daemon.env("JUCODE_LOG", "trace").start().await;
    let code = daemon.connect().await.call("pair_start", json!({})).await["code"].take();
    let upgrade = [FOREIGN[0], FOREIGN[1], "Upgrade: websocket", "Connection: upgrade"];
    assert_eq!(daemon.http("GET /", &upgrade, "").await.status, 401);
    for path in ["/api/sessions", "/api", "/token", "/../daemon/token"] {
        let response = daemon.http(&format!("GET {path}"), &FOREIGN, "").await;
        assert!(!response.body.contains(&daemon.token()) && response.header("access-control-allow-origin").is_none());
    }
    assert_eq!(daemon.http("GET /api/sessions", &[], "").await.json()["code"], "not_found");
    assert_eq!(daemon.http("OPTIONS /api/pair", &FOREIGN, "").await.header("access-control-allow-origin"), Some("*"));
    assert_eq!(daemon.http("POST /api/pair", &[], "{").await.status, 400);

    let mut statuses = Vec::new();
    for _ in 0..20 {
        statuses.push(offer(&daemon, "pair", &json!("WRONG234")).await.status);
    }
    assert_eq!(statuses, [[403; 10], [429; 10]].concat());
    assert_eq!(offer(&daemon, "pair", &code).await.status, 429);
    assert!([code.as_str().unwrap(), "WRONG234", &daemon.token()].iter().all(|secret| !daemon.log().contains(secret)));
}

#[tokio::test]
async fn one_code_sent_twice_at_once_makes_one_device() {
    let daemon = Daemon::started().await;
    let mut local = daemon.connect().await;
    let code = local.call("pair_start", json!({})).await["code"].take();
    let typed = json!(format!(" {} ", code.as_str().unwrap().to_lowercase()));
    let (first, second) = tokio::join!(offer(&daemon, "pair", &code), offer(&daemon, "pair", &typed));
    assert_eq!(first.status + second.status, 200 + 403);
    assert!(contains(&local.call("device_list", json!({})).await["devices"], &json!([{"name": "device"}])));
}

#[tokio::test]
async fn a_revocation_after_a_torn_line_holds() {
    let mut daemon = Daemon::started().await;
    let mut local = daemon.connect().await;
    let (lost, kept) = (daemon.pair(&mut local, "lost").await, daemon.pair(&mut local, "kept").await);
    daemon.crash().await;
    append(&daemon.state().join("devices.jsonl"), "{\"kind\":\"pai");
    daemon.start().await;
    let mut phone = daemon.connect_as(&lost).await.unwrap();
    assert!(cli(&daemon, &["devices", "revoke", "lost"]).await.contains("jucode token rotate"));
    assert_eq!(phone.closed().await, 1008);

    daemon.crash().await;
    daemon.start().await;
    assert_eq!(daemon.connect_as(&lost).await.unwrap_err(), 401);
    daemon.connect_as(&kept).await.unwrap();
    let listed = cli(&daemon, &["devices"]).await;
    assert!(listed.contains("kept") && !listed.contains("lost"), "{listed}");
}

#[tokio::test]
async fn devices_before_a_damaged_line_must_pair_again() {
    let mut daemon = Daemon::started().await;
    let before = daemon.pair(&mut daemon.connect().await, "before").await;
    daemon.crash().await;
    append(&daemon.state().join("devices.jsonl"), &format!("{}\n", "\0".repeat(512)));
    daemon.start().await;
    let after = daemon.pair(&mut daemon.connect().await, "after").await;
    daemon.crash().await;
    daemon.start().await;
    assert_eq!(daemon.connect_as(&before).await.unwrap_err(), 401);
    let warning = daemon.connect_as(&after).await.unwrap().hello["warnings"][0].to_string();
    assert!(warning.contains("devices.jsonl is damaged at line 2") && warning.contains("pair again"), "{warning}");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_failed_write_neither_pairs_nor_revokes() {
    let daemon = Daemon::started().await;
    let mut local = daemon.connect().await;
    let device = daemon.pair(&mut local, "phone").await;
    let code = local.call("pair_start", json!({})).await["code"].take();
    crate::sessions::limit_file_size(&daemon, Some(1));
    assert_eq!(local.refusal("device_revoke", json!({"device": device["device"]})).await["code"], "unavailable");
    assert_eq!(offer(&daemon, "pair", &code).await.status, 503);
    crate::sessions::limit_file_size(&daemon, None);
    assert_eq!(offer(&daemon, "pair", &code).await.status, 200);
    local.take(json!({"type": "devices", "devices": [{"name": "phone"}, {"name": "device"}]})).await;
}

#[tokio::test]
async fn rotating_the_token_ends_all_that_the_old_one_gave() {
    let mut daemon = Daemon::started().await;
    let (old, mut local) = (daemon.token(), daemon.connect().await);
    let mut phone = daemon.connect_as(&daemon.pair(&mut local, "phone").await).await.unwrap();
    let (pairing, login) = (local.call("pair_start", json!({})).await, local.call("login_start", json!({})).await);
    cli(&daemon, &["token", "rotate"]).await;

    assert_eq!(local.closed().await, 1008);
    assert_eq!(Client::connect(daemon.address(), &old, "").await.unwrap_err(), 401);
    assert_eq!(offer(&daemon, "pair", &pairing["code"]).await.status, 403);
    assert_eq!(offer(&daemon, "login", &login["code"]).await.status, 403);
    phone.call("ping", json!({})).await;
    daemon.connect().await;

    let second = daemon.token();
    daemon.signal(Signal::TERM).await;
    cli(&daemon, &["token", "rotate"]).await;
    assert!(daemon.token().len() == 64 && daemon.token() != second);
}

#[tokio::test]
async fn the_shell_gives_links_that_work_once() {
    let daemon = Daemon::started().await;
    let shown = cli(&daemon, &["pair", "--url", "https://box.example/agent/"]).await;
    let code = shown.lines().find_map(|line| line.strip_prefix("https://box.example/agent/remote?pair=")).unwrap();
    assert_eq!(scan(&shown), format!("https://box.example/agent/remote?pair={code}"));
    assert_eq!(offer(&daemon, "login", &json!(code)).await.status, 403);
    assert_eq!(offer(&daemon, "pair", &json!(code)).await.status, 200);
    assert!(!daemon.cli(&["pair", "--url", "https://box.example/remote?pair=OLD"]).await.status.success());
    assert!(cli(&daemon, &["pair"]).await.contains("A phone can't reach"));

    let link = cli(&daemon, &["open", "--print"]).await;
    let code = json!(link.trim().strip_prefix(&format!("http://{}/remote#login=", daemon.address())).unwrap());
    let signed_in = offer(&daemon, "login", &code).await;
    assert_eq!(signed_in.header("access-control-allow-origin"), None);
    assert_eq!(offer(&daemon, "login", &code).await.status, 403);
    for (token, authenticated) in [(signed_in.json()["token"].as_str().unwrap(), true), ("wrong", false)] {
        let status = daemon.http("GET /api/v1/auth/status", &[&format!("Authorization: Bearer {token}")], "").await;
        assert_eq!(status.json(), json!({"authenticated": authenticated}));
    }
}
